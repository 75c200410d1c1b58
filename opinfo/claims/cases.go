package claims

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/opkiln/opkiln/opinfo"
	"github.com/opkiln/opkiln/tensor"
	"github.com/opkiln/opkiln/verify/cases"
	"github.com/opkiln/opkiln/verify/catalog"
	"github.com/opkiln/opkiln/verify/draft"
	"github.com/opkiln/opkiln/verify/gen"
)

// A Claim is one row of an entry.
type Claim struct {
	Entry   *opinfo.Entry
	Number  int
	Dynamic bool // the row is one of the implementation for dynamic shapes
	Row     opinfo.Row

	mapping mapping
	// columns has the place in the row of each of our operands, or -1.
	columns []int
}

// ErrUnmapped is the cause when none of opkiln's operators computes what an entry does.
var ErrUnmapped = errors.New("opkiln has no such operator")

// Of returns the claims of an entry, taken for the operator of the given name: one of the catalog, or of Mapped.
func Of(e *opinfo.Entry, name string) (claims []Claim, _ error) {
	m, ok := mappingOf(name)
	if !ok {
		return nil, ErrUnmapped
	}
	columns, err := m.columns(e)
	if err != nil {
		return nil, err
	}
	rows := e.Rows()
	for k, row := range rows {
		claims = append(claims, Claim{e, k, false, row, m, columns})
	}
	for k, row := range e.DynamicRows() {
		withdrawn := slices.ContainsFunc(row, func(c opinfo.Cell) bool { return c.Format == "NULL" })
		if !withdrawn && (k >= len(rows) || !slices.Equal(row, rows[k])) {
			claims = append(claims, Claim{e, k, true, row, m, columns})
		}
	}
	if claims == nil && e.DynamicFormat {
		return nil, errors.New("its rows come from the operator's code")
	} else if claims == nil {
		return nil, errors.New("the entry lists no rows")
	}
	return claims, nil
}

func (m mapping) columns(e *opinfo.Entry) (columns []int, _ error) {
	op := catalog.Find(m.op)
	for i, o := range op.Inputs {
		if i < min(m.inputs, len(e.Inputs)) {
			columns = append(columns, i)
		} else if columns = append(columns, -1); !o.Optional {
			return nil, fmt.Errorf("the entry has no input for %s of %s", o.Name, op.Name)
		}
	}
	for i, o := range op.Outputs {
		if i < len(e.Outputs) {
			columns = append(columns, len(e.Inputs)+i)
		} else if columns = append(columns, -1); !o.Optional {
			return nil, fmt.Errorf("the entry has no output for %s of %s", o.Name, op.Name)
		}
	}
	for _, p := range slices.Concat(e.Inputs[min(m.inputs+m.parameters, len(e.Inputs)):], e.Outputs[min(len(op.Outputs), len(e.Outputs)):]) {
		if p.Type != opinfo.Optional {
			return nil, fmt.Errorf("%s has nothing for the entry's %.40s", op.Name, p.Name)
		}
	}
	return columns, nil
}

// Op returns the name of our operator.
func (c Claim) Op() string { return c.mapping.op }

// Case makes a fair case with the row's dtypes, in shapes that suit its formats. The case has no Path yet.
// The error matches errors.ErrUnsupported if our operator cannot compute the row.
func (c Claim) Case(ctx context.Context, seed uint64) (*gen.Case, error) {
	const tries = 400
	op, dtypes, err := c.operator()
	if err != nil {
		return nil, err
	}
	set := map[string]int{draft.StridedChoice: 0, draft.SpecialChoice: 0}
	for _, name := range c.mapping.simplest {
		set[name] = 0
	}
	seeds := draft.NewRand(seed, fmt.Sprint(c.Entry.Name, c.Number, c.Dynamic))
	for range tries {
		recipe := draft.Recipe{Seed: seeds.Uint64(), Set: set, DTypes: dtypes}
		drawn, err := op.Draw(recipe)
		if err == nil && !c.suits(op, drawn.Case) {
			continue
		}
		var made *gen.Case
		if err == nil {
			made, err = gen.Options{}.Build(ctx, op, recipe)
		}
		switch {
		case ctx.Err() != nil:
			return nil, ctx.Err()
		case err == nil:
			return made, nil
		case !errors.Is(err, draft.ErrRejected):
			return nil, unsupported{op.Explain(err)}
		}
	}
	return nil, unsupported{fmt.Errorf("%s has no case with these dtypes and formats", op.Name)}
}

type unsupported struct{ error }

func (unsupported) Is(target error) bool { return target == errors.ErrUnsupported }

// operator returns our record with the generator for the row, and the dtypes that its main operand may have.
func (c Claim) operator() (*catalog.Op, []tensor.DType, error) {
	op := *catalog.Find(c.mapping.op)
	var r request
	for _, column := range c.columns {
		if column < 0 {
			continue
		}
		dtype, err := tensor.ParseDType(c.Row[column].DType)
		if err != nil || !dtype.IsNumeric() {
			return nil, nil, unsupported{fmt.Errorf("opkiln does not compute in %.40q", c.Row[column].DType)}
		}
		r.dtypes, r.formats = append(r.dtypes, dtype), append(r.formats, c.Row[column].Format)
	}
	main := r.dtypes
	if own := catalog.Find(c.Entry.Name) != nil; !own {
		main = main[:1]
		// Our integer products are of quantised codes, and a registry's are not.
		if op.Family == "dense" && !main[0].IsFloat() {
			return nil, nil, unsupported{fmt.Errorf("%s has no plain %v arithmetic", op.Name, main[0])}
		}
	}
	dtypes := slices.DeleteFunc(slices.Clone(op.DTypes), func(d tensor.DType) bool { return !slices.Contains(main, d) })
	if len(dtypes) == 0 {
		return nil, nil, unsupported{fmt.Errorf("%s does not take %v", op.Name, main[0])}
	}
	if draw := c.mapping.draw; draw != nil {
		op.Generate = func(g *draft.Case) { draw(g, r) }
	}
	return &op, dtypes, nil
}

// suits reports whether a case is one of the row, and has something to compute.
func (c Claim) suits(op *catalog.Op, drawn *cases.Case) bool {
	tensors, params := slices.Concat(drawn.Inputs, drawn.Outputs), c.Entry.Params()
	for i, at := range operandsOf(op, drawn.Node) {
		t, column := tensors[i], c.columns[at]
		if t.Null {
			continue
		}
		if column < 0 || t.Len == 0 || t.OnChip != tensor.Invalid {
			return false
		}
		if dtype, _ := tensor.ParseDType(c.Row[column].DType); dtype != t.DType {
			return false
		}
		if _, ok := place(t, c.Row[column].Format, params[column].ReshapeType); !ok {
			return false
		}
	}
	return true
}
