package cpp

import (
	"slices"

	"github.com/opkiln/opkiln/ascend/api/table"
	"github.com/opkiln/opkiln/ascend/ir"
	"github.com/opkiln/opkiln/tensor"
)

// A Plan is the way to build a parameter struct: a constructor's arguments, and then assignments.
type Plan struct {
	Preset  string // a constant of the headers that equals the struct, if there is one
	Args    []Part
	Assigns []Part
}

// A Part is the value for one leaf of a struct.
type Part struct {
	Path  string
	Value *ir.Value
	Type  ir.Type // to which the value is converted
}

// LongForm is the number of arguments from which a reader loses track of their meanings.
const LongForm = 8

// PlanOf returns how to build a struct of the API from its leaves, where nil stands for the default.
// A constexpr struct gets no assignments.
func PlanOf(t ir.Type, leaves []*ir.Value, constexpr bool) Plan {
	p := planner{record: t.API, parts: make([]Part, len(leaves)), needed: make([]bool, len(leaves))}
	for i, v := range leaves {
		f := t.Fields[i]
		if v == nil && !f.Type.IsTensor() {
			v = &ir.Value{Type: f.Type, Bits: f.Default}
		}
		p.parts[i] = Part{f.Name, v, f.Type}
		p.needed[i] = v != nil && (!v.IsConstant() || v.Bits != f.Default)
	}
	p.needUnset(t.API, 0)
	plan := Plan{Preset: p.preset()}
	bare := t.API.Kind == table.Aggregate || slices.ContainsFunc(t.API.Forms, func(form []string) bool { return len(form) == 0 })
	needed, found := len(p.rest(nil)), false
	for _, form := range p.forms(constexpr) {
		readable := len(form) < LongForm || constexpr || !bare || 2*needed > len(form) && t.API.Kind == table.Struct
		if readable && p.rest(form) == nil && (!found || len(form) < len(plan.Args)) {
			plan.Args, found = form, true
		}
	}
	if !found {
		plan.Assigns = p.rest(nil)
	}
	return plan
}

type planner struct {
	record *table.Type
	parts  []Part
	needed []bool // the leaves that the default constructor does not give
}

func (p *planner) needUnset(record *table.Type, first int) {
	for _, f := range record.Fields {
		at := first + f.First
		if f.Nested() && f.Preset == nil {
			p.needUnset(f.Type, at)
		}
		for i := at; f.Unset && i < at+f.Count; i++ {
			p.needed[i] = p.parts[i].Value != nil && f.Scalar != table.Handle
		}
	}
}

// rest returns the needed leaves that are not among a constructor's arguments.
func (p *planner) rest(form []Part) (rest []Part) {
	for i, part := range p.parts {
		if p.needed[i] && !slices.ContainsFunc(form, func(arg Part) bool { return arg.Path == part.Path }) {
			rest = append(rest, part)
		}
	}
	return rest
}

func (p *planner) preset() string {
	for _, preset := range p.record.Presets {
		if slices.EqualFunc(p.parts, p.record.Leaves, func(part Part, leaf table.Leaf) bool {
			want, set := preset.Values[leaf.Path]
			if !set {
				want = leaf.Default
			}
			return part.Value.IsConstant() && int64(part.Value.Bits) == want
		}) {
			return preset.Cpp
		}
	}
	return ""
}

// forms returns the arguments of each constructor that can carry its fields' values.
func (p *planner) forms(constexpr bool) (forms [][]Part) {
	if p.record.Kind == table.Aggregate {
		if !constexpr && slices.ContainsFunc(p.record.Fields, func(f table.Field) bool { return f.Nested() || f.Scalar == table.Handle }) {
			return nil
		}
		last := len(p.needed)
		for last > 0 && !p.needed[last-1] {
			last--
		}
		for _, f := range p.record.Fields {
			if f.Preset != nil && last > f.First { // once it is begun, its other members would not get the preset's values
				last = max(last, f.First+f.Count)
			}
		}
		return [][]Part{p.parts[:last]}
	}
	for _, names := range p.record.Forms {
		var form []Part
		for _, name := range names {
			if arg, ok := p.argument(name); ok {
				form = append(form, arg)
			}
		}
		if len(form) == len(names) {
			forms = append(forms, form)
		}
	}
	return forms
}

var argumentTypes = map[table.Scalar]tensor.DType{table.U8: tensor.Uint8, table.U16: tensor.Uint16, table.I64: tensor.Int64}

func (p *planner) argument(name string) (Part, bool) {
	f, _ := p.record.Field(name)
	part := p.parts[f.First]
	if f.Count != 1 || part.Value == nil {
		return part, false
	}
	if f.Arg == f.Scalar {
		return part, true
	}
	own := part.Type.Elem
	part.Type = ir.ScalarOf(argumentTypes[f.Arg])
	return part, part.Type.Elem.Size() >= own.Size() || part.Value.IsConstant() && ir.Fits(part.Type.Elem, own, part.Value.Bits)
}
