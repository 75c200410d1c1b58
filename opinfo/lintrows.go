package opinfo

import "github.com/opkiln/opkiln/opinfo/internal/tree"

// A column is one of a parameter's lists.
type column struct {
	key    string
	items  []string
	source *tree.Node
}

func (p *Param) columns() []column {
	return []column{
		{"dtype", p.DTypes, memberOf(p.source, "dtype", "type")},
		{"format", p.Formats, memberOf(p.source, "format", "type")},
		{"unknownshape_format", p.UnknownShapeFormats, memberOf(p.source, "unknownshape_format")},
	}
}

// tableRows returns the rows that were read from a MindSpore table, or nil if the entry has none.
func (e *Entry) tableRows() (rows []*tree.Node) {
	if table := e.source.Get("dtype_format"); table != nil && e.Dialect == MindSpore {
		for _, row := range table.Items {
			if len(row.Items) == len(e.Inputs)+len(e.Outputs) {
				rows = append(rows, row)
			}
		}
	}
	return rows
}

// lintNames checks the dtypes and formats of the parameter at a position.
func (e *Entry) lintNames(at int, p *Param, table []*tree.Node) {
	for i, c := range p.columns() {
		name, rule, reported := FormatName, UnknownFormat, map[string]bool{"": !e.Dialect.isCANN()}
		if i == 0 {
			name, rule = DTypeName, UnknownDType
		}
		for k, text := range c.items {
			if _, known := name(text); known || reported[text] {
				continue
			}
			source := itemOf(c.source, k)
			if reported[text] = true; k < len(table) && i < 2 {
				source = itemOf(itemOf(table[k], at), i)
			}
			e.flaw(lineOf(source), rule, "%s.%s has the unknown name %.40q", e.label(at), c.key, text)
		}
	}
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
				e.flaw(lineOf(c.source), UnequalLists, "%s.%s has length %d, but other lists have %d", e.label(i), c.key, n, usual)
			case n > 0 || e.DynamicFormat || e.Dialect == MindSpore && usual > 0 && c.key != "dtype":
			case c.key == "dtype", c.key == "format" && e.Pattern() == Common && (formats || e.Dialect.isCANN() && p.UnknownShapeFormats == nil):
				e.flaw(lineOf(c.source), MissingKey, "%s has no %s", e.label(i), c.key)
			}
		}
	}
}

func (e *Entry) lintRepeats(table []*tree.Node) {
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
			source := itemOf(params[0].columns()[0].source, k)
			if k < len(table) {
				source = table[k]
			}
			e.flaw(lineOf(source), RepeatedRow, "row %d repeats row %d: %.200s", k, earlier, text)
		} else {
			first[string(key)] = k
		}
	}
}
