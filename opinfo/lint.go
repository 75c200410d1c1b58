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
	lines := e.cellLines()
	for i, p := range e.Params() {
		checked.lintParam(e.label(i), p, lines)
	}
	if !e.TypeSets {
		checked.lintLengths()
		checked.lintRepeats(lines)
	}
	checked.lintAttrs()
	for i := range checked.flaws {
		checked.flaws[i].Path, checked.flaws[i].Op = e.Path, e.Name
	}
	return checked.flaws
}

// lineOf returns the line of the first of the keys that n has, or else that of n, or 0.
func lineOf(n *tree.Node, keys ...string) int {
	for _, key := range keys {
		if member := n.Get(key); member != nil {
			return member.Line
		}
	}
	if n == nil {
		return 0
	}
	return n.Line
}

func (e *Entry) lintKind() {
	if e.Imply == AKG && !slices.Contains([]string{"AiCore", "CUDA", "CPU"}, e.Processor) {
		e.flaw(lineOf(e.source, "processor"), BadValue, "processor is %.40q, expected AiCore, CUDA or CPU", e.Processor)
	}
	if e.Pattern() == Common && e.OpPattern != "" && e.OpPattern != "rangeAgnostic" {
		e.flaw(lineOf(e.source, "op", "op_pattern"), BadValue, "the pattern %.40q counts as none; expected formatAgnostic, broadcast or reduce", e.OpPattern)
	}
}

// A column is one of a parameter's lists.
type column struct {
	key   string
	items []string
	line  int
}

func (p *Param) columns() []column {
	return []column{
		{"dtype", p.DTypes, lineOf(p.source, "dtype", "type")},
		{"format", p.Formats, lineOf(p.source, "format", "type")},
		{"unknownshape_format", p.UnknownShapeFormats, lineOf(p.source, "unknownshape_format")},
	}
}

// cellLines returns the line of each row of a MindSpore table, or nil if the entry has none.
func (e *Entry) cellLines() (lines []int) {
	if table := e.source.Get("dtype_format"); table != nil && e.Dialect == MindSpore {
		for _, row := range table.Items {
			if len(row.Items) == len(e.Inputs)+len(e.Outputs) {
				lines = append(lines, row.Line)
			}
		}
	}
	return lines
}

func (e *Entry) lintParam(label string, p *Param, lines []int) {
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
	for i, c := range p.columns() {
		name, rule, reported := FormatName, UnknownFormat, map[string]bool{"": !e.Dialect.isCANN()}
		if i == 0 {
			name, rule = DTypeName, UnknownDType
		}
		for k, text := range c.items {
			if _, known := name(text); !known && !reported[text] {
				reported[text] = true
				e.flaw(lineAt(lines, k, c.line), rule, "%s.%s has the unknown name %.40q", label, c.key, text)
			}
		}
	}
}

func lineAt(lines []int, k, otherwise int) int {
	if k < len(lines) {
		return lines[k]
	}
	return otherwise
}

// lintLengths blames the lists that differ from most.
func (e *Entry) lintLengths() {
	votes, usual, formats := map[int]int{}, 0, false
	for _, p := range e.Params() {
		formats = formats || len(p.Formats) > 0
		for _, c := range p.columns() {
			if n := len(c.items); n > 0 {
				if votes[n]++; votes[n] > votes[usual] {
					usual = n
				}
			}
		}
	}
	for i, p := range e.Params() {
		for _, c := range p.columns() {
			switch n := len(c.items); {
			case n > 0 && n != usual:
				e.flaw(c.line, UnequalLists, "%s.%s has length %d, but other lists have %d", e.label(i), c.key, n, usual)
			case n > 0 || e.DynamicFormat || e.Dialect == MindSpore && usual > 0 && c.key != "dtype":
			case c.key == "dtype", c.key == "format" && e.Pattern() == Common && (formats || e.Dialect.isCANN() && p.UnknownShapeFormats == nil):
				e.flaw(c.line, MissingKey, "%s has no %s", e.label(i), c.key)
			}
		}
	}
}

func (e *Entry) lintRepeats(lines []int) {
	rows, dynamic, params := e.Rows(), e.DynamicRows(), e.Params()
	if e.DynamicFormat && len(e.Formats()) == 0 { // the dtypes line up with formats in the operator's code
		return
	}
	first := map[string]int{}
	for k, row := range rows {
		text := row.Text(len(e.Inputs))
		key := []byte(text)
		if k < len(dynamic) {
			key = append(key, dynamic[k].Text(0)...)
		}
		for _, p := range params {
			key = append(append(key, '|'), item(p.Kinds, k)...)
		}
		if earlier, ok := first[string(key)]; ok {
			e.flaw(lineAt(lines, k, params[0].columns()[0].line), RepeatedRow, "row %d repeats row %d: %.200s", k, earlier, text)
		} else {
			first[string(key)] = k
		}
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
