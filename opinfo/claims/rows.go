package claims

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/opkiln/opkiln/opinfo"
	"github.com/opkiln/opkiln/tensor"
	"github.com/opkiln/opkiln/verify/cases"
	"github.com/opkiln/opkiln/verify/cases/schema"
	"github.com/opkiln/opkiln/verify/catalog"
	"github.com/opkiln/opkiln/verify/draft"
)

// A survey finds the rows that an operator's generator draws for one dtype of the main operand.
type survey struct {
	op    *catalog.Op
	dtype tensor.DType
}

// A move sets some of a generator's choices. The others are the simplest.
type move = map[string]int

func joined(a, b move) move {
	both := maps.Clone(a)
	maps.Copy(both, b)
	return both
}

// rowsOf finds the moves that change the simplest case's row, and then tries them together.
func rowsOf(op *catalog.Op, dtype tensor.DType) (rows []opinfo.Row) {
	s := survey{op, dtype}
	simplest, choices := s.draw(move{})
	moves := s.moves(move{}, simplest, choices, nil, 2)
	seen, queued, pending := map[string]bool{}, map[string]bool{}, []move{{}}
	for i := 0; i < len(pending); i++ {
		if row, _ := s.draw(pending[i]); row != nil && !seen[row.Text(0)] {
			seen[row.Text(0)], rows = true, merged(rows, row)
			for _, m := range moves {
				next := joined(pending[i], m)
				if key := fmt.Sprint(next); !queued[key] { // many orders of moves lead to one case
					queued[key], pending = true, append(pending, next)
				}
			}
		}
	}
	return completed(rows, dtype)
}

// moves varies each choice of a case, but for those known before, and in turn the choices that come up then.
func (s survey) moves(from move, row opinfo.Row, choices, known []draft.Choice, depth int) (found []move) {
	const otherValues = 4
	seen := map[string]bool{row.Text(0): true}
	for _, choice := range choices {
		if slices.ContainsFunc(known, func(c draft.Choice) bool { return c.Name == choice.Name }) {
			continue
		}
		for value := 1; value <= otherValues; value++ {
			m := joined(from, move{choice.Name: value})
			next, made := s.draw(m)
			if !slices.Contains(made, draft.Choice{Name: choice.Name, Value: value}) {
				break
			}
			tried := choices
			if !seen[next.Text(0)] {
				seen[next.Text(0)], found, tried = true, append(found, m), nil // in a new row, any choice may matter
			}
			if depth > 1 {
				found = append(found, s.moves(m, next, made, tried, depth-1)...)
			}
		}
	}
	return found
}

// draw returns the row of a case, with empty cells for the operands that it lacks, or nil if it has none.
func (s survey) draw(m move) (opinfo.Row, []draft.Choice) {
	const deals = 8
	for deal := range deals {
		g := draft.New(s.op.Name, s.op.DTypes, draft.Recipe{Simplest: true, Set: m, Deal: deal, DTypes: []tensor.DType{s.dtype}})
		if s.op.Generate(g); !g.Check(nil) {
			continue
		}
		row, tensors := make(opinfo.Row, len(s.op.Inputs)+len(s.op.Outputs)), slices.Concat(g.Node.Input, g.Node.Output)
		for i, at := range operandsOf(s.op, g.Node) {
			if t := tensors[i]; t.GetId() != "NULL" {
				row[at] = opinfo.Cell{DType: cases.DType(t.GetDtype()).String(), Format: formatOf(t.GetLayout())}
			}
		}
		return row, g.Choices()
	}
	return nil, nil
}

// operandsOf returns the operand that each tensor of a case stands for, counting the outputs after the inputs.
func operandsOf(op *catalog.Op, n *schema.Node) (positions []int) {
	side := func(operands []catalog.Operand, tensors []*schema.Tensor, first int) {
		for i, t := range tensors {
			at := slices.IndexFunc(operands, func(o catalog.Operand) bool { return o.Name == t.GetId() })
			if at < 0 {
				at = min(i, len(operands)-1)
			}
			positions = append(positions, first+at)
		}
	}
	side(op.Inputs, n.Input, 0)
	side(op.Outputs, n.Output, len(op.Inputs))
	return positions
}

// formatOf returns the format that a layout tag stands for.
func formatOf(tag schema.TensorLayout) string {
	if format, known := opinfo.FormatName(strings.TrimPrefix(tag.String(), "LAYOUT_")); known {
		return format
	}
	return opinfo.DefaultFormat
}

// merged adds a row, or fills it into one that agrees with it wherever both have a cell.
func merged(rows []opinfo.Row, row opinfo.Row) []opinfo.Row {
	agrees := func(a, b opinfo.Cell) bool { return a == b || a.DType == "" || b.DType == "" }
	for _, other := range rows {
		if slices.EqualFunc(row, other, agrees) {
			for i := range other {
				other[i] = cmp.Or(other[i], row[i])
			}
			return rows
		}
	}
	return append(rows, row)
}

// completed fills the cells of optional operands that a row's cases lacked, from the first row that has them.
// A placeholder that no case fills gets the main dtype.
func completed(rows []opinfo.Row, dtype tensor.DType) (whole []opinfo.Row) {
	for _, row := range rows {
		for i := range row {
			for _, other := range rows {
				row[i] = cmp.Or(row[i], other[i])
			}
			row[i] = cmp.Or(row[i], opinfo.Cell{DType: dtype.String(), Format: opinfo.DefaultFormat})
		}
		whole = merged(whole, row)
	}
	return whole
}
