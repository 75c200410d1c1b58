package opinfo

import (
	"cmp"
	"slices"
	"strings"
)

// A Cell is what a row says of one tensor. An empty string is decided later.
type Cell struct {
	DType  string `json:"dtype"`
	Format string `json:"format"`
}

func (c Cell) String() string { return strings.TrimSpace(cmp.Or(c.DType, "any") + " " + c.Format) }

// A Row has a cell for each input and then for each output.
type Row []Cell

// Text spells the row out, as in "float16 NC1HWC0 -> float16 NC1HWC0".
func (r Row) Text(inputs int) string {
	sides := [2][]string{}
	for i, cell := range r {
		side := sideOf(i, inputs)
		sides[side] = append(sides[side], cell.String())
	}
	return strings.TrimSpace(strings.Join(sides[0], ", ") + " -> " + strings.Join(sides[1], ", "))
}

// sideOf is 0 for the position of an input, and 1 for that of an output.
func sideOf(i, inputs int) int { return min(max(i-inputs+1, 0), 1) }

// maxSetCells bounds the table that type sets are spelled out as.
const maxSetCells = 1 << 14

// Rows returns the table. If lists differ in length, the shortest counts.
//
// Type sets have no table. Rows then gives the combinations in which tensors with the same set have
// the same dtype, and stops at 16,384 cells.
func (e *Entry) Rows() []Row { return e.rows(func(p *Param) []string { return p.Formats }) }

// DynamicRows returns the table of the implementation for dynamic shapes, or nil if it has none of its own.
func (e *Entry) DynamicRows() []Row {
	if !slices.ContainsFunc(e.Params(), func(p *Param) bool { return len(p.UnknownShapeFormats) > 0 }) {
		return nil
	}
	return e.rows(func(p *Param) []string { return p.UnknownShapeFormats })
}

func (e *Entry) rows(formats func(*Param) []string) []Row {
	params := e.Params()
	if e.TypeSets {
		return combinations(params)
	}
	count := 0
	for _, p := range params {
		if len(p.DTypes) == 0 {
			return nil
		}
		for _, n := range []int{len(p.DTypes), len(formats(p))} {
			if n > 0 && (count == 0 || n < count) {
				count = n
			}
		}
	}
	rows, cells := make([]Row, count), make([]Cell, count*len(params))
	for k := range rows {
		rows[k], cells = cells[:len(params):len(params)], cells[len(params):]
		for i, p := range params {
			rows[k][i] = Cell{p.DTypes[k], item(formats(p), k)}
		}
	}
	return rows
}

func combinations(params []*Param) (rows []Row) {
	var sets [][]string
	setOf, known := make([]int, len(params)), map[string]int{}
	for i, p := range params {
		key := strings.Join(slices.Sorted(slices.Values(p.DTypes)), ",")
		if _, ok := known[key]; !ok {
			known[key], sets = len(sets), append(sets, p.DTypes)
		}
		setOf[i] = known[key]
	}
	picks := make([]int, len(sets))
	for more := len(params) > 0; more && len(rows)*len(params) < maxSetCells; {
		row := make(Row, len(params))
		for i, p := range params {
			row[i] = Cell{item(sets[setOf[i]], picks[setOf[i]]), cmp.Or(item(p.Formats, 0), DefaultFormat)}
		}
		rows, more = append(rows, row), false
		for s := len(sets) - 1; s >= 0 && !more; s-- {
			picks[s] = (picks[s] + 1) % max(len(sets[s]), 1)
			more = picks[s] > 0
		}
	}
	return rows
}

func item(list []string, k int) string {
	if k < len(list) {
		return list[k]
	}
	return ""
}

// DTypes returns the dtypes that the entry names, in the order of their first use.
func (e *Entry) DTypes() []string { return e.named(func(p *Param) []string { return p.DTypes }) }

// Formats returns the formats that the entry names, in the order of their first use.
func (e *Entry) Formats() []string {
	return e.named(func(p *Param) []string { return slices.Concat(p.Formats, p.UnknownShapeFormats) })
}

func (e *Entry) named(list func(*Param) []string) []string {
	var names []string
	for _, p := range e.Params() {
		names = append(names, list(p)...)
	}
	return distinct(names)
}

// distinct drops repeated and empty names.
func distinct(names []string) []string {
	seen, kept := map[string]bool{"": true}, []string{}
	for _, name := range names {
		if !seen[name] {
			seen[name], kept = true, append(kept, name)
		}
	}
	return kept
}

// orNone returns nil for a list of nothing but empty items.
func orNone(list []string) []string {
	if slices.ContainsFunc(list, func(s string) bool { return s != "" }) {
		return list
	}
	return nil
}
