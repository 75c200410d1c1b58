package opinfo

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/opkiln/opkiln/opinfo/internal/tree"
)

func (e *Entry) readCANN(section *tree.Node) (err error) {
	if err := section.Expect(tree.Object, section.Key); err != nil {
		return err
	}
	e.Name, e.Imply = section.Key, TBE
	left := map[string]*tree.Node{} // the groups that nothing has read yet
	for _, group := range section.Items {
		if err := group.Expect(tree.Object, e.Name+"."+group.Key); err != nil {
			return err
		}
		left[group.Key] = group
	}
	if left["opInfo"] != nil {
		e.Imply, e.TypeSets = AiCPU, true
	}
	if e.Inputs, err = e.readCANNParams("input", left); err != nil {
		return err
	}
	if e.Outputs, err = e.readCANNParams("output", left); err != nil {
		return err
	}
	if err := e.readCANNAttrs(left); err != nil {
		return err
	}
	for _, group := range section.Items {
		if left[group.Key] == nil {
			continue
		}
		e.checkLeftOver(group)
		for _, member := range group.Items {
			if name := group.Key + "." + member.Key; name != "attr.list" {
				if err := readKey(e, entryKeys, e, &e.Extra, name, member); err != nil {
					return err
				}
			}
		}
	}
	return nil
}

// withoutRepeats returns a copy of a section in which only the last value of each key is left.
func (e *Entry) withoutRepeats(section *tree.Node) *tree.Node {
	pruned := &tree.Node{Kind: tree.Object, Line: section.Line, Key: section.Key}
	for _, group := range section.Items {
		kept, at := &tree.Node{Kind: tree.Object, Line: group.Line, Key: group.Key}, map[string]int{}
		for _, member := range group.Items {
			if i, repeated := at[member.Key]; repeated {
				e.unread(member.Line, RepeatedKey, "%.40s.%.40s is repeated, and replaces that of line %d", group.Key, member.Key, kept.Items[i].Line)
				kept.Items[i] = member
			} else {
				at[member.Key] = len(kept.Items)
				kept.Add(member)
			}
		}
		pruned.Add(kept)
	}
	return pruned
}

// readCANNParams reads numbered groups up to the first gap, as CANN does.
func (e *Entry) readCANNParams(side string, left map[string]*tree.Node) (params []Param, _ error) {
	for i := 0; ; i++ {
		var p Param
		name := side + strconv.Itoa(i)
		for _, t := range []ParamType{Dynamic, Optional} {
			if e.TypeSets && left[name] == nil && left[string(t)+"_"+name] != nil {
				name, p.Type = string(t)+"_"+name, t
			}
		}
		group := left[name]
		if group == nil {
			return params, nil
		}
		delete(left, name)
		if err := e.readParam(&p, group, e.TypeSets); err != nil {
			return nil, err
		}
		if !e.TypeSets && group.Get("paramType") == nil {
			e.flaw(group.Line, MissingKey, "%s has no paramType", name)
		}
		params = append(params, p)
	}
}

func (e *Entry) readCANNAttrs(left map[string]*tree.Node) error {
	list := left["attr"].Get("list")
	if list == nil {
		return nil
	}
	names, err := texts(list)
	for _, name := range names {
		a := Attr{Name: name, ParamType: Required, source: list}
		if group := left["attr_"+name]; group != nil {
			err = cmp.Or(err, e.readAttr(&a, group, 0))
			delete(left, group.Key)
		}
		e.Attrs = append(e.Attrs, a)
	}
	return err
}

// checkLeftOver notes a group that was meant to be read as a tensor or an attribute.
func (e *Entry) checkLeftOver(group *tree.Node) {
	stem := strings.TrimRight(group.Key, "0123456789")
	side := strings.TrimPrefix(strings.TrimPrefix(stem, "dynamic_"), "optional_")
	switch {
	case stem != group.Key && side == "input":
		e.flaw(group.Line, Numbering, "%s is never read, as the inputs end before input%d", group.Key, len(e.Inputs))
	case stem != group.Key && side == "output":
		e.flaw(group.Line, Numbering, "%s is never read, as the outputs end before output%d", group.Key, len(e.Outputs))
	case strings.HasPrefix(group.Key, "attr_"):
		e.flaw(group.Line, MissingKey, "%s is never read, as attr.list does not name it", group.Key)
	}
}

func (e *Entry) writeCANN() *tree.Node {
	section := tree.Group(e.Name)
	for i, p := range e.Params() {
		section.Add(e.cannParam(e.label(i), *p))
	}
	var names []string
	var dotted []*tree.Node
	for _, a := range e.Attrs {
		names = append(names, a.Name)
		a.ParamType, a.Value = ownParamType(a.ParamType), cmp.Or(a.Value, "all")
		for _, member := range withExtras(writeKeys(attrKeys, &a, CANNINI), a.Extra, CANNINI) {
			dotted = append(dotted, tree.Text("attr_"+a.Name+"."+member.Key, member.Text))
		}
	}
	if names != nil {
		dotted = slices.Insert(dotted, 0, tree.Text("attr.list", strings.Join(names, ",")))
	}
	dotted = withExtras(append(dotted, writeKeys(entryKeys, e, CANNINI)...), e.Extra, CANNINI)
	if e.Imply == AiCPU {
		dotted = append(dotted, tree.Text("opInfo.engine", "DNN_VM_AICPU"))
	}
	groups, written := map[string]*tree.Node{}, map[string]bool{}
	for _, group := range section.Items {
		groups[group.Key] = nil // a tensor's group takes no more keys
	}
	for _, member := range dotted {
		name, key, ok := tree.SplitKey(member.Key)
		group, known := groups[name]
		if !ok || known && group == nil || written[member.Key] {
			continue
		}
		if written[member.Key] = true; !known {
			group = tree.Group(name)
			groups[name] = group
			section.Add(group)
		}
		group.Add(tree.Text(key, member.Text))
	}
	return section
}

func (e *Entry) cannParam(name string, p Param) *tree.Node {
	p.Type = ownParamType(p.Type)
	var lists []*tree.Node
	list := func(key string, items []string, spell func(string) string) {
		if orNone(items) != nil {
			lists = append(lists, tree.Text(key, strings.Join(mapped(items, spell), ",")))
		}
	}
	if e.Imply == AiCPU {
		if p.Type == Dynamic {
			name = fmt.Sprint("dynamic_", name)
		}
		if p.Type != Optional {
			p.Type = ""
		}
		list("type", distinct(p.DTypes), aicpuDType)
		if formats := distinct(p.Formats); e.TypeSets || !slices.Equal(formats, []string{DefaultFormat}) {
			list("format", formats, cannFormat)
		}
	} else {
		list("dtype", p.DTypes, cannDType)
		list("format", p.Formats, cannFormat)
		if p.UnknownShapeFormats == nil && e.DynamicShapeSupport && e.Dialect == MindSpore {
			p.UnknownShapeFormats = p.Formats // MindSpore's one table serves both implementations
		}
		list("unknownshape_format", p.UnknownShapeFormats, cannFormat)
	}
	members := writeKeys(paramKeys, &p, CANNINI, "name")
	return tree.Group(name, withExtras(slices.Insert(members, 1, lists...), p.Extra, CANNINI)...)
}

// sortedKeys returns a copy of n with the keys of each object in order, as CANN's JSON has them.
func sortedKeys(n *tree.Node) *tree.Node {
	if n.Kind != tree.Object {
		return n
	}
	sorted := tree.Group(n.Key)
	for _, member := range n.Items {
		sorted.Add(sortedKeys(member))
	}
	slices.SortStableFunc(sorted.Items, func(a, b *tree.Node) int { return strings.Compare(a.Key, b.Key) })
	return sorted
}
