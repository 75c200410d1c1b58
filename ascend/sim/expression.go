package sim

import (
	"github.com/opkiln/opkiln/ascend/ir"
	"github.com/opkiln/opkiln/tensor"
)

// expression compiles an operation that is neither a call nor control flow.
func expression(in *instruction) func(*core) {
	switch in.Code {
	case ir.Construct, ir.Collect:
		return construct(in)
	case ir.Member:
		return member(in)
	case ir.Declare, ir.Load:
		return assignment(in.Result.Type, in.result, in.args[0])
	case ir.Store:
		assign, isScalar := assignment(in.Args[0].Type, in.args[0], in.args[1]), in.Args[0].Type.Kind == ir.ScalarKind
		return func(c *core) {
			if !isScalar || c.bits(0) != c.bits(1) {
				c.changes++
			}
			assign(c)
		}
	case ir.Choose:
		sides := [2]func(*core){assignment(in.Result.Type, in.result, in.args[2]), assignment(in.Result.Type, in.result, in.args[1])}
		return func(c *core) { sides[c.bits(0)](c) }
	case ir.Offset:
		return func(c *core) { c.result().view = c.advance(c.arg(0).view, c.int(1)) }
	}
	from, to := in.Args[0].Type.Elem, in.Result.Type.Elem
	if in.Result.Type.Kind == ir.PointerKind {
		return func(c *core) { c.result().view = c.arg(0).view.as(to) }
	}
	if !in.Code.IsBinary() {
		f := unary(in.Code, to, from)
		return func(c *core) { c.result().bits = f(c, c.bits(0)) }
	}
	f, x, y, result := arithmetic(in.Code, from), in.args[0], in.args[1], in.result
	return func(c *core) { c.registers[result].bits = f(c, c.registers[x].bits, c.registers[y].bits) }
}

func assignment(t ir.Type, to, from int) func(*core) {
	if t.Kind == ir.ScalarKind {
		return func(c *core) { c.registers[to].bits = c.registers[from].bits }
	}
	return func(c *core) { c.registers[to].view = c.registers[from].view }
}

func unary(code ir.Code, to, from tensor.DType) func(c *core, x uint64) uint64 {
	switch {
	case code == ir.Convert:
		return func(c *core, x uint64) uint64 {
			y, kept := ir.ConvertScalar(to, from, x)
			if !kept && ir.IsFloat(from) && to != tensor.Bool {
				c.fail(Arithmetic, nil, "cannot make %v of %s", to, ir.FormatScalar(from, x))
			}
			return y
		}
	case code == ir.Bitcast:
		return func(_ *core, x uint64) uint64 { return ir.Wrap(to, x) }
	case code == ir.Not && to == tensor.Bool:
		return func(_ *core, x uint64) uint64 { return x ^ 1 }
	case code == ir.Not:
		return func(_ *core, x uint64) uint64 { return ir.Wrap(to, ^x) }
	case ir.IsFloat(to):
		return func(_ *core, x uint64) uint64 { return x ^ 1<<(8*to.Size()-1) }
	}
	minus := arithmetic(ir.Minus, to)
	return func(c *core, x uint64) uint64 { return minus(c, 0, x) }
}

// construct flattens its arguments into words.
func construct(in *instruction) func(*core) {
	var checks []func(*core)
	fields := in.Result.Type.Fields
	for i, arg := range in.Args {
		if arg != nil {
			checks = checkFit(checks, in, i, in.Result.Type.Name+"."+fields[i].Name, fields[i].Type)
		}
	}
	return func(c *core) {
		for _, check := range checks {
			check(c)
		}
		words := c.result().words[:0]
		for i, arg := range in.Args {
			switch {
			case arg == nil && fields[i].Type.IsTensor():
				words = append(words, 0) // no value has that register
			case arg == nil:
				words = append(words, fields[i].Default)
			case arg.Type.IsTensor():
				words = append(words, uint64(in.args[i]))
			case arg.Type.Fields != nil:
				words = append(words, c.words(i)...)
			default:
				words = append(words, c.bits(i))
			}
		}
		c.result().words = words
	}
}

func member(in *instruction) func(*core) {
	start := wordsIn(in.Args[0].Type.Fields[:in.Field])
	end := start + wordsIn(in.Args[0].Type.Fields[in.Field:][:1])
	return func(c *core) {
		// A call that the other kind of core runs has left no words.
		if words := c.words(0); words != nil {
			c.result().bits, c.result().words = words[start], words[start:end]
			if in.Result.Type.IsTensor() {
				c.result().view = c.registers[words[start]].view
			}
		}
	}
}

func wordsIn(fields []ir.Field) (n int) {
	for _, f := range fields {
		n += max(1, wordsIn(f.Type.Fields))
	}
	return n
}
