package sim

import (
	"fmt"

	"github.com/opkiln/opkiln/ascend/ir"
)

// A program is a kernel as closures over a core's registers.
type program struct {
	body         step
	initial      []register // one for each value, the constants last
	instructions []*instruction
	err          error
}

// A register holds a value in the field for its kind.
type register struct {
	bits   uint64   // a scalar or an enumerator
	view   view     // a tensor or a pointer
	words  []uint64 // a struct or an array: its scalars, and the registers of its tensors
	object any
}

// An instruction is an operation with its values resolved to registers.
type instruction struct {
	*ir.Op
	index  int32
	args   []int
	result int
}

func (in *instruction) String() string { return fmt.Sprintf("%s at %v", in.Name(), in.Pos) }

// A step runs some operations. It returns the jump that ended them, or onward.
type step func(c *core) ir.Code

const onward = ir.Invoke

func compile(k *ir.Kernel) (*program, error) {
	p := &program{initial: make([]register, k.Values)}
	p.body = p.region(k.Body)
	return p, p.err
}

func (p *program) register(v *ir.Value) int {
	switch {
	case v == nil:
		return 0
	case v.IsConstant():
		p.initial = append(p.initial, register{bits: v.Bits})
		return len(p.initial) - 1
	}
	return v.ID
}

func (p *program) region(r *ir.Region) step {
	steps := make([]step, len(r.Ops))
	for i, op := range r.Ops {
		in := &instruction{Op: op, index: int32(len(p.instructions)), result: p.register(op.Result)}
		p.instructions = append(p.instructions, in)
		for _, arg := range op.Args {
			in.args = append(in.args, p.register(arg))
		}
		steps[i] = p.operation(in)
	}
	return func(c *core) ir.Code {
		for _, step := range steps {
			c.free[ir.PipeS]++
			c.busy[ir.PipeS]++
			if jump := step(c); jump != onward {
				return jump
			}
		}
		return onward
	}
}

func (p *program) operation(in *instruction) step {
	switch in.Code {
	case ir.Invoke:
		call := p.call(in)
		if in.Result == nil || in.Result.Type.IsTensor() {
			return call
		}
		return func(c *core) ir.Code { c.changes++; return call(c) }
	case ir.For:
		return countedLoop(in, p.region(in.Regions[0]))
	case ir.While:
		return conditionalLoop(in, p.region(in.Regions[0]), p.region(in.Regions[1]))
	case ir.If:
		sides := [2]step{1: p.region(in.Regions[0]), 0: p.region(in.Regions[1])}
		return func(c *core) ir.Code { return sides[c.registers[in.args[0]].bits](c) }
	case ir.Condition:
		return func(c *core) ir.Code { return [2]ir.Code{ir.Break, onward}[c.registers[in.args[0]].bits] }
	case ir.Break, ir.Continue, ir.Return:
		return func(*core) ir.Code { return in.Code }
	}
	evaluate := expression(in)
	return func(c *core) ir.Code {
		c.op = in
		evaluate(c)
		return onward
	}
}

func countedLoop(in *instruction, body step) step {
	t := in.Result.Type.Elem
	less, plus := comparison(ir.Less, t), arithmetic(ir.Plus, t)
	return func(c *core) ir.Code {
		c.op = in
		from, to, stride := c.bits(0), c.bits(1), c.bits(2)
		if less(c, 0, stride) == 0 && less(c, from, to) != 0 {
			c.fail(EndlessLoop, nil, "has the step %s, which is not positive", ir.FormatScalar(t, stride))
		}
		for i := from; less(c, i, to) != 0; i = plus(c, i, stride) {
			c.registers[in.result].bits = i
			if jump := body(c); jump == ir.Break || jump == ir.Return {
				return afterLoop(jump)
			}
			c.turn(in)
		}
		return onward
	}
}

func conditionalLoop(in *instruction, condition, body step) step {
	return func(c *core) ir.Code {
		for {
			before := c.changes
			jump := condition(c)
			if jump == onward {
				jump = body(c)
			}
			if jump == ir.Break || jump == ir.Return {
				return afterLoop(jump)
			}
			if c.turn(in); c.changes == before {
				c.fail(EndlessLoop, nil, "has made a turn that changes no variable, so every later turn is the same")
			}
		}
	}
}

func afterLoop(jump ir.Code) ir.Code {
	if jump == ir.Break {
		return onward
	}
	return jump
}
