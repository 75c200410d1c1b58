// Package claims joins registries to opkiln's own operators: it makes a test case of each row that a registry
// claims, and a registry of what the catalog claims.
package claims

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/opkiln/opkiln/opinfo"
	"github.com/opkiln/opkiln/tensor"
	"github.com/opkiln/opkiln/verify/cases"
	"github.com/opkiln/opkiln/verify/catalog"
	"github.com/opkiln/opkiln/verify/draft"
)

// Catalog describes opkiln's operators as entries for the CPU. Their rows are the dtypes and layouts that their
// generators draw, so each is one that tests cover.
func Catalog() (*opinfo.Registry, error) {
	r := &opinfo.Registry{Path: "catalog"}
	for _, op := range catalog.All() {
		b := opinfo.New(op.Name, opinfo.CPU)
		for _, o := range op.Inputs {
			b.Input(o.Name, paramType(o))
		}
		for _, o := range op.Outputs {
			b.Output(o.Name, paramType(o))
		}
		b.With(func(e *opinfo.Entry) { e.Attrs = attrsOf(op) })
		for _, dtype := range op.DTypes {
			rows, err := rowsOf(op, dtype)
			if err != nil {
				return nil, err
			}
			for _, row := range rows {
				b.Row(row...)
			}
		}
		if err := r.Register(b); err != nil {
			return nil, err
		}
	}
	return r, nil
}

func paramType(o catalog.Operand) opinfo.ParamType {
	switch {
	case o.Repeated:
		return opinfo.Dynamic
	case o.Optional:
		return opinfo.Optional
	}
	return opinfo.Required
}

func attrsOf(op *catalog.Op) (attrs []opinfo.Attr) {
	for _, field := range op.Describe().Fields {
		kind, repeated := strings.CutPrefix(field.Type, "repeated ")
		switch {
		case kind == "message":
			continue
		case strings.Contains(kind, "int"):
			kind = "int"
		case kind == "double":
			kind = "float"
		case kind != "float" && kind != "bool":
			kind = "str"
		}
		if repeated {
			kind = "list" + strings.ToUpper(kind[:1]) + kind[1:]
		}
		a := opinfo.Attr{Name: field.Name, Type: kind, ParamType: opinfo.Optional, Value: strings.Join(field.Values, ",")}
		if field.Default != "" {
			a.Default = &field.Default
		}
		attrs = append(attrs, a)
	}
	return attrs
}

// rowsOf finds the rows for a dtype of the main operand. It draws the simplest case, and then makes each of its
// choices in other ways, and goes on from every case that shows a new row.
func rowsOf(op *catalog.Op, dtype tensor.DType) ([]opinfo.Row, error) {
	const otherValues = 3
	var rows []opinfo.Row
	seen, pending := map[string]bool{}, []map[string]int{{}}
	for i := 0; i < len(pending); i++ {
		drawn, err := op.Draw(draft.Recipe{Simplest: true, Set: pending[i], DTypes: []tensor.DType{dtype}})
		for deal := 1; errors.Is(err, draft.ErrRejected) && deal < 20; deal++ {
			drawn, err = op.Draw(draft.Recipe{Simplest: true, Set: pending[i], DTypes: []tensor.DType{dtype}, Deal: deal})
		}
		if errors.Is(err, draft.ErrRejected) && i > 0 {
			continue
		} else if err != nil {
			return nil, err
		}
		row := rowOf(op, drawn.Case)
		if seen[row.Text(0)] {
			continue
		}
		seen[row.Text(0)], rows = true, merged(rows, row)
		for _, choice := range drawn.Choices {
			for value := 1; value <= otherValues && pending[i][choice.Name] == 0; value++ {
				set := maps.Clone(pending[i])
				set[choice.Name] = value
				pending = append(pending, set)
			}
		}
	}
	return completed(op, rows, dtype)
}

// rowOf returns the row of a case, with empty cells for the operands that it lacks.
func rowOf(op *catalog.Op, c *cases.Case) opinfo.Row {
	row := make(opinfo.Row, len(op.Inputs)+len(op.Outputs))
	for i, at := range operandsOf(op, c) {
		if t := tensorsOf(c)[i]; !t.Null {
			row[at] = opinfo.Cell{DType: t.DType.String(), Format: formatOf(t)}
		}
	}
	return row
}

func tensorsOf(c *cases.Case) []*cases.Tensor { return slices.Concat(c.Inputs, c.Outputs) }

// operandsOf returns the operand that each tensor of a case stands for, counting the outputs after the inputs.
func operandsOf(op *catalog.Op, c *cases.Case) (positions []int) {
	side := func(operands []catalog.Operand, tensors []*cases.Tensor, first int) {
		for i, t := range tensors {
			at := slices.IndexFunc(operands, func(o catalog.Operand) bool { return o.Name == t.ID })
			if at < 0 {
				at = min(i, len(operands)-1)
			}
			positions = append(positions, first+at)
		}
	}
	side(op.Inputs, c.Inputs, 0)
	side(op.Outputs, c.Outputs, len(op.Inputs))
	return positions
}

// formatOf returns the format that a tensor's layout tag stands for.
func formatOf(t *cases.Tensor) string {
	if format, known := opinfo.FormatName(strings.TrimPrefix(t.Layout.String(), "LAYOUT_")); known {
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
func completed(op *catalog.Op, rows []opinfo.Row, dtype tensor.DType) (whole []opinfo.Row, _ error) {
	operands := slices.Concat(op.Inputs, op.Outputs)
	for _, row := range rows {
		for i := range row {
			for _, other := range rows {
				row[i] = cmp.Or(row[i], other[i])
			}
			if row[i].DType == "" && !operands[i].Optional {
				return nil, fmt.Errorf("no case of %s has %s", op.Name, operands[i].Name)
			}
			row[i] = cmp.Or(row[i], opinfo.Cell{DType: dtype.String(), Format: opinfo.DefaultFormat})
		}
		whole = merged(whole, row)
	}
	return whole, nil
}
