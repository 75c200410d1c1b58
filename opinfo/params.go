package opinfo

import (
	"cmp"
	"strings"

	"github.com/opkiln/opkiln/opinfo/internal/tree"
)

// readEach reads an array of objects.
func readEach[T any](list *tree.Node, read func(into *T, n *tree.Node, position int) error) (items []T, _ error) {
	if list.IsNull() {
		return nil, nil
	}
	if err := list.Expect(tree.Array, list.Key); err != nil {
		return nil, err
	}
	for i, n := range list.Items {
		if err := n.Expect(tree.Object, "an item of "+list.Key); err != nil {
			return nil, err
		}
		items = append(items, *new(T))
		if err := read(&items[i], n, i); err != nil {
			return nil, err
		}
	}
	return items, nil
}

// texts reads an array of strings, or a comma list.
func texts(n *tree.Node) (list []string, _ error) {
	if n.Kind == tree.String {
		return splitList(n.Text), nil
	}
	if err := n.Expect(tree.Array, cmp.Or(n.Key, "a cell")); err != nil {
		return nil, err
	}
	for _, text := range n.Items {
		if err := text.Expect(tree.String, "an item of "+cmp.Or(n.Key, "a cell")); err != nil {
			return nil, err
		}
		list = append(list, text.Text)
	}
	return list, nil
}

// readParam reads an input or output of any dialect. With byType, its dtypes may be under the key "type".
func (e *Entry) readParam(p *Param, n *tree.Node, byType bool) (err error) {
	p.source = n
	for _, member := range n.Items {
		switch {
		case member.Key == "index" && e.Dialect == MindSpore:
		case member.Key == "dtype", member.Key == "type" && byType:
			p.DTypes, err = texts(member)
		case member.Key == "format":
			p.Formats, err = texts(member)
		case member.Key == "unknownshape_format":
			p.UnknownShapeFormats, err = texts(member)
		default:
			err = readKey(e, paramKeys, p, &p.Extra, member.Key, member)
		}
		if err != nil {
			return err
		}
	}
	p.Type, p.DTypes = ownParamType(p.Type), mapped(p.DTypes, ownDType)
	p.Formats, p.UnknownShapeFormats = orNone(mapped(p.Formats, ownFormat)), orNone(mapped(p.UnknownShapeFormats, ownFormat))
	return nil
}

func ownParamType(t ParamType) ParamType {
	if lower := ParamType(strings.ToLower(string(t))); lower == Optional || lower == Dynamic || lower == Required {
		return lower
	}
	return cmp.Or(t, Required)
}

func (e *Entry) readAttr(a *Attr, n *tree.Node, _ int) error {
	a.source = n
	for _, member := range n.Items {
		if err := readKey(e, attrKeys, a, &a.Extra, member.Key, member); err != nil {
			return err
		}
	}
	a.ParamType = ownParamType(a.ParamType)
	return nil
}
