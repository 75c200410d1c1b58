package opinfo

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/opkiln/opkiln/opinfo/internal/tree"
)

// Lint returns the findings, by line.
func (r *Registry) Lint() []Finding {
	findings, overruled := slices.Clone(r.flaws), r.Overruled()
	for _, e := range r.Entries {
		findings = append(findings, e.Lint()...)
		if winner := overruled[e]; winner != nil && r.Dialect.isCANN() {
			findings = append(findings, Finding{e.Path, winner.Line, e.Name, RepeatedEntry, fmt.Sprintf("the section is repeated, and replaces that of line %d", e.Line), false})
		} else if winner != nil {
			findings = append(findings, Finding{e.Path, e.Line, e.Name, RepeatedEntry, fmt.Sprintf("the entry is repeated, and that of line %d stays", winner.Line), false})
		}
	}
	slices.SortStableFunc(findings, func(a, b Finding) int { return cmp.Compare(a.Line, b.Line) })
	return findings
}

// Lint returns the findings within one entry.
func (e *Entry) Lint() []Finding {
	checked := *e
	checked.flaws = slices.Clone(e.flaws)
	checked.lintKind()
	table := e.tableRows()
	for i, p := range e.Params() {
		checked.lintParam(e.label(i), p)
		checked.lintNames(i, p, table)
	}
	if !e.TypeSets {
		checked.lintLengths()
		checked.lintRepeats(table)
	}
	checked.lintAttrs()
	for i := range checked.flaws {
		checked.flaws[i].Path, checked.flaws[i].Op = e.Path, e.Name
	}
	return checked.flaws
}

// memberOf returns the first of the keys that n has, or else n, which may be nil.
func memberOf(n *tree.Node, keys ...string) *tree.Node {
	for _, key := range keys {
		if member := n.Get(key); member != nil {
			return member
		}
	}
	return n
}

// lineOf returns the line of memberOf, or 0.
func lineOf(n *tree.Node, keys ...string) int {
	if n == nil {
		return 0
	}
	return memberOf(n, keys...).Line
}

// itemOf returns item k of an array, or else n, which may be nil.
func itemOf(n *tree.Node, k int) *tree.Node {
	if n != nil && n.Kind == tree.Array && k < len(n.Items) {
		return n.Items[k]
	}
	return n
}

func (e *Entry) lintKind() {
	if e.Imply == AKG && !slices.Contains([]string{"AiCore", "CUDA", "CPU"}, e.Processor) {
		e.flaw(lineOf(e.source, "processor"), BadValue, "processor is %.40q, expected AiCore, CUDA or CPU", e.Processor)
	}
	if e.Pattern() == Common && e.OpPattern != "" && e.OpPattern != "rangeAgnostic" {
		e.flaw(lineOf(e.source, "op", "op_pattern"), BadValue, "the pattern %.40q counts as none; expected formatAgnostic, broadcast or reduce", e.OpPattern)
	}
}

func (e *Entry) lintParam(label string, p *Param) {
	if p.Name == "" {
		e.flaw(lineOf(p.source), MissingKey, "%s has no name", label)
	}
	if t := ownParamType(p.Type); t != Required && t != Optional && t != Dynamic {
		e.flaw(lineOf(p.source, "paramType", "param_type"), BadValue, "%s.paramType is %.40q, expected required, optional or dynamic", label, t)
	}
	if !slices.Contains([]string{"", "ignored", "optional", "required"}, p.ValueDepend) {
		e.flaw(lineOf(p.source, "valueDepend", "value_depend"), BadValue, "%s.valueDepend is %.40q, expected ignored, optional or required", label, p.ValueDepend)
	}
	if strings.Trim(p.ReshapeType, "NCDHW") != "" {
		e.flaw(lineOf(p.source, "reshapeType", "reshape_type"), BadValue, "%s.reshapeType is %.40q, expected letters of NCDHW", label, p.ReshapeType)
	}
}

func (e *Entry) lintAttrs() {
	seen := map[string]bool{}
	for _, a := range e.Attrs {
		line := lineOf(a.source, "defaultValue", "default_value")
		value, err := a.defaultNode()
		switch {
		case seen[a.Name]:
			e.flaw(lineOf(a.source), BadValue, "attribute %.40s is listed twice", a.Name)
		case a.Name == "" || a.Type == "":
			e.flaw(lineOf(a.source), MissingKey, "attribute %.40q has no name or no type", a.Name)
		case !slices.Contains(attrTypes, a.Type):
			e.flaw(lineOf(a.source, "type"), BadValue, "attribute %.40s has the unknown type %.40q", a.Name, a.Type)
		case err != nil:
			e.flaw(line, BadDefault, "attribute %.40s: %v", a.Name, err)
		case value != nil && value.Kind != tree.Array && a.Value != "" && a.Value != "all" && !slices.ContainsFunc(splitList(a.Value), func(text string) bool {
			allowed := parseValue(a.Type, text)
			return allowed != nil && allowed.Text == value.Text
		}):
			e.flaw(line, BadDefault, "attribute %.40s: the default %.40q is not among its values, %.80s", a.Name, *a.Default, a.Value)
		}
		if t := ownParamType(a.ParamType); t != Required && t != Optional {
			e.flaw(lineOf(a.source, "paramType", "param_type"), BadValue, "attribute %.40s has paramType %.40q, expected required or optional", a.Name, t)
		}
		seen[a.Name] = true
	}
}
