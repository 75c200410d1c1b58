package autosync

import (
	"slices"

	"github.com/opkiln/opkiln/ascend/ir"
	"github.com/opkiln/opkiln/tensor"
)

func id(n int) *ir.Value { return ir.Constant(tensor.Int32, uint64(n)) }

func flag(call *ir.Call, event ir.Event, id *ir.Value, pos ir.Pos) *ir.Op {
	return &ir.Op{Call: call, Args: []*ir.Value{ir.Enumerator(event), id}, Pos: pos}
}

func (f fence) ops(n int, pos ir.Pos) []*ir.Op {
	if f.from == f.to {
		return []*ir.Op{{Call: ir.PipeBarrier, Args: []*ir.Value{ir.Enumerator(f.to)}, Pos: pos}}
	}
	event, _ := ir.EventBetween(f.from, f.to)
	return []*ir.Op{flag(ir.SetFlag, event, id(n), pos), flag(ir.WaitFlag, event, id(n), pos)}
}

// rewrite puts the tokens and fences into the kernel. Each has the position of the statement that it serves.
func (p *pass) rewrite() {
	before, after := map[*ir.Op][]*ir.Op{}, map[*ir.Op][]*ir.Op{}
	for _, t := range p.tokens {
		loop, first, last := t.loop.op(), t.region.Ops[t.wait], t.region.Ops[t.set]
		for n := range t.ids {
			before[loop] = append(before[loop], flag(ir.SetFlag, t.event, id(t.firstID+n), loop.Pos))
			after[loop] = append(after[loop], flag(ir.WaitFlag, t.event, id(t.firstID+n), loop.Pos))
		}
		chosen, ops := p.idOf(t, first.Pos)
		before[first] = slices.Concat(before[first], ops, []*ir.Op{flag(ir.WaitFlag, t.event, chosen, first.Pos)})
		after[last] = append(after[last], flag(ir.SetFlag, t.event, chosen, last.Pos))
	}
	for op, fences := range p.fences {
		for _, f := range fences {
			event, _ := ir.EventBetween(f.from, f.to)
			before[op] = append(before[op], f.ops(p.fenceID(event), op.Pos)...)
		}
	}
	var splice func(r *ir.Region)
	splice = func(r *ir.Region) {
		var ops []*ir.Op
		for _, op := range r.Ops {
			for _, inner := range op.Regions {
				splice(inner)
			}
			ops = append(append(append(ops, before[op]...), op), after[op]...)
		}
		r.Ops = ops
	}
	splice(p.body)
}

// idOf returns a token's id in the present turn, and the operations that compute it.
func (p *pass) idOf(t *token, pos ir.Pos) (chosen *ir.Value, ops []*ir.Op) {
	if t.selector == nil {
		return id(t.firstID), nil
	}
	compute := func(code ir.Code, args ...*ir.Value) *ir.Value {
		op := &ir.Op{Code: code, Args: args, Pos: pos}
		op.Result, ops = p.kernel.NewValue(ir.ScalarOf(tensor.Int32), op, t.region), append(ops, op)
		return op.Result
	}
	if chosen = t.selector; chosen.Type.Elem != tensor.Int32 {
		chosen = compute(ir.Convert, chosen)
	}
	chosen = compute(ir.Plus, chosen, id(t.firstID))
	chosen.Name = "eventId"
	return chosen, ops
}
