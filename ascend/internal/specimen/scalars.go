package specimen

import (
	"math/rand/v2"

	"github.com/opkiln/opkiln/ascend/ir"
	"github.com/opkiln/opkiln/tensor"
)

// Slots is the number of results of a Program.
const Slots = 16

var (
	integers = []tensor.DType{
		tensor.Int8, tensor.Int16, tensor.Int32, tensor.Int32, tensor.Int64, tensor.Uint8, tensor.Uint16, tensor.Uint32, tensor.Uint64,
	}
	scalars = append([]tensor.DType{tensor.Bool, tensor.Float32}, integers...)
	// Names that clash with each other, with C++, and with those that an emitter makes up.
	names = []string{"", "", "", "x", "x2", "i", "value", "int", "half", "out", "NULL", "size_t", "a__b"}
)

// Program returns a kernel of scalar arithmetic, loops, branches and jumps. It takes Slots of int64 in GM
// and an int32. It ends soon, but may overflow, which the simulator finds.
func Program(name string, seed uint64) (*ir.Kernel, error) {
	return ir.Build(name, ir.Vector, ir.Pos{File: "specimen.go", Line: 1}, func(b *ir.Builder) {
		p := &program{Builder: b, Rand: rand.New(rand.NewPCG(seed, 0)), out: b.Invoke(ir.NewGlobal, tensor.Int64)}
		b.Invoke(ir.SetGlobalBuffer, tensor.Invalid, p.out, b.Param("out", ir.Type{Kind: ir.PointerKind, Elem: tensor.Int64}))
		p.values = []*ir.Value{b.Param("n", ir.ScalarOf(tensor.Int32))}
		p.block(3, 14)
	})
}

type program struct {
	*ir.Builder
	*rand.Rand
	out               *ir.Value
	values, variables []*ir.Value // those in scope
	inLoop            bool
}

func (p *program) block(depth, length int) {
	values, variables := len(p.values), len(p.variables)
	for range 1 + p.IntN(length) {
		p.statement(depth)
	}
	for _, v := range p.variables[variables:] {
		p.record(p.Load(v))
	}
	p.values, p.variables = p.values[:values], p.variables[:variables]
}

func (p *program) statement(depth int) {
	switch kind := p.IntN(9); {
	case kind == 0:
		v := p.Declare(p.expression(pick(p.Rand, scalars), 2))
		v.Name, p.variables = pick(p.Rand, names), append(p.variables, v)
	case kind <= 2 && len(p.variables) > 0:
		v := pick(p.Rand, p.variables)
		before := p.Load(v) // to be used after the change
		p.Store(v, p.combine(p.Load(v), 2))
		p.values = append(p.values, before)
	case kind == 3:
		v := p.expression(pick(p.Rand, scalars), 3)
		v.Name, p.values = pick(p.Rand, names), append(p.values, v)
	case kind == 4 && depth > 0:
		p.loop(depth - 1)
	case (kind == 5 || kind == 6) && depth > 0:
		p.If(p.expression(tensor.Bool, 2), p.side(depth-1), p.side(depth-1))
	default:
		p.record(p.expression(pick(p.Rand, scalars), 4))
	}
}

func (p *program) side(depth int) func() {
	return func() {
		if p.IntN(3) > 0 {
			p.block(depth, 3)
		}
		if kind := p.IntN(12); p.inLoop && kind < 6 {
			p.Jump([]ir.Code{ir.Break, ir.Continue}[kind%2])
		} else if kind == 6 {
			p.Jump(ir.Return)
		}
	}
}

func (p *program) loop(depth int) {
	t, outer := pick(p.Rand, integers), p.inLoop
	body := func() {
		p.inLoop = true
		p.block(depth, 6)
		p.inLoop = outer
	}
	limit := p.Binary(ir.And, p.expression(t, 1), ir.Constant(t, 7))
	if p.IntN(2) == 0 {
		p.For(ir.Constant(t, p.Uint64N(2)), limit, ir.Constant(t, 1+p.Uint64N(2)), func(index *ir.Value) {
			p.values = append(p.values, index)
			body()
			p.values = p.values[:len(p.values)-1]
		})
		return
	}
	turns := p.Declare(ir.Constant(t, 0))
	count := func() { p.Store(turns, p.Binary(ir.Plus, p.Load(turns), ir.Constant(t, 1))) }
	if p.IntN(2) == 0 {
		p.While(func() *ir.Value { return p.Binary(ir.Less, p.Load(turns), limit) }, func() { count(); body() })
		return
	}
	p.While(func() *ir.Value {
		count()
		if p.IntN(4) == 0 {
			p.If(p.expression(tensor.Bool, 2), func() { p.Jump(ir.Return) }, nil)
		}
		return p.Binary(ir.Less, p.Load(turns), limit)
	}, body)
}

// record mixes x into a slot, so that every value and their order show in the end.
func (p *program) record(x *ir.Value) {
	if x.Type.Elem == tensor.Float32 {
		x = p.Binary(ir.Times, x, ir.Constant(tensor.Float32, ir.FloatBits(tensor.Float32, 16)))
	}
	slot := ir.Constant(tensor.Uint64, p.Uint64N(Slots))
	scaled := p.Binary(ir.Times, p.Convert(p.Invoke(ir.GlobalGetValue, tensor.Invalid, p.out, slot), tensor.Uint64), ir.Constant(tensor.Uint64, 31))
	sum := p.Binary(ir.Plus, scaled, p.Convert(p.Convert(x, tensor.Int64), tensor.Uint64))
	p.Invoke(ir.GlobalSetValue, tensor.Invalid, p.out, slot, p.Convert(sum, tensor.Int64))
}

func (p *program) expression(t tensor.DType, depth int) *ir.Value {
	if depth == 0 {
		return p.leaf(t)
	}
	switch kind := p.IntN(8); {
	case kind == 0:
		return p.Choose(p.expression(tensor.Bool, depth-1), p.expression(t, depth-1), p.expression(t, depth-1))
	case kind == 1 && t != tensor.Float32:
		return p.Unary(ir.Not, p.expression(t, depth-1))
	case kind == 2 && t != tensor.Bool:
		return p.Unary(ir.Negate, p.expression(t, depth-1))
	case kind == 3:
		return p.Convert(p.expression(pick(p.Rand, integers), depth-1), t)
	case kind < 7 && t == tensor.Bool:
		of := pick(p.Rand, scalars[1:])
		return p.Binary(ir.Equal+ir.Code(p.IntN(6)), p.expression(of, depth-1), p.expression(of, depth-1))
	}
	return p.combine(p.expression(t, depth-1), depth-1)
}

// combine returns x with some other value of its type.
func (p *program) combine(x *ir.Value, depth int) *ir.Value {
	t := x.Type.Elem
	y, code := p.expression(t, depth), ir.Plus+ir.Code(p.IntN(int(ir.ShiftedRight)))
	switch {
	case t == tensor.Bool:
		code = pick(p.Rand, []ir.Code{ir.And, ir.Or, ir.Xor, ir.Equal, ir.NotEqual})
	case t == tensor.Float32:
		code = pick(p.Rand, []ir.Code{ir.Plus, ir.Minus, ir.Least, ir.Greatest})
	case code == ir.Quotient, code == ir.Remainder:
		y = p.Binary(ir.Or, y, ir.Constant(t, 1))
	case code == ir.ShiftedLeft, code == ir.ShiftedRight:
		y = p.Binary(ir.And, y, ir.Constant(t, 7))
	}
	return p.Binary(code, x, y)
}

func (p *program) leaf(t tensor.DType) *ir.Value {
	var v *ir.Value
	switch kind := p.IntN(6); {
	case kind < 2 && len(p.variables) > 0:
		v = p.Load(pick(p.Rand, p.variables))
	case kind < 4:
		v = p.values[len(p.values)-1-p.IntN(min(4, len(p.values)))]
	case t == tensor.Float32:
		return ir.Constant(t, ir.FloatBits(t, float64(p.IntN(200)-100)/7))
	default:
		bits := p.Uint64N(200) - 100
		if kind == 4 && (!ir.IsSigned(t) || t.Size() < 4) {
			bits = p.Uint64()
		}
		bits, _ = ir.ConvertScalar(t, tensor.Int64, bits)
		return ir.Constant(t, bits)
	}
	if v.Type.Elem == tensor.Float32 && t != tensor.Float32 {
		v = p.Convert(v, tensor.Int64)
	}
	return p.Convert(v, t)
}
