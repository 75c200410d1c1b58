package vec

import "fmt"

// A Vec is a value in one or more vector registers. An operation between values
// of one register and of several repeats the one. Wherever an operand has type
// any, it is a Vec or a numeric constant.
//
// Operations return a new value, apart from Set and Accumulate.
type Vec struct {
	k    *Kernel
	regs []Reg
}

// A Mask holds a truth value for each lane.
type Mask Vec

// Kernel returns the kernel to which v belongs.
func (v Vec) Kernel() *Kernel { return v.k }

// Parts returns how many registers v has.
func (v Vec) Parts() int { return len(v.regs) }

// Part returns register i of v. Changing it changes v.
func (v Vec) Part(i int) Vec { return Vec{v.k, v.regs[i : i+1]} }

// Split returns the first n registers of v, and the others.
func (v Vec) Split(n int) (first, rest Vec) { return Vec{v.k, v.regs[:n:n]}, Vec{v.k, v.regs[n:]} }

// Join returns the registers of all parts as one value.
func Join(parts ...Vec) Vec {
	all := Vec{k: parts[0].k}
	for _, part := range parts {
		all.regs = append(all.regs, part.regs...)
	}
	return all
}

func (v Vec) reg(i int) Reg { return v.regs[i%len(v.regs)] }

func (k *Kernel) value(operand any) Vec {
	switch v := operand.(type) {
	case Vec:
		return v
	case Mask:
		return Vec(v)
	case float64:
		return k.Const(v)
	case int:
		return k.Const(float64(v))
	}
	panic(fmt.Sprintf("vec: %T is not an operand", operand))
}

// into computes op in the registers of v, taking new ones where it has too few.
func (v Vec) into(op Op, operands ...any) Vec {
	args, width := make([]Vec, len(operands)), len(v.regs)
	for i, operand := range operands {
		args[i] = v.k.value(operand)
		width = max(width, len(args[i].regs))
	}
	for i := range width {
		switch {
		case i < len(v.regs):
		case op >= Less:
			v.regs = append(v.regs, v.k.NewMask())
		default:
			v.regs = append(v.regs, v.k.NewVector())
		}
		regs := make([]Reg, len(args))
		for j, arg := range args {
			regs[j] = arg.reg(i)
		}
		v.k.Do(op, v.regs[i], regs...)
	}
	return v
}

func (v Vec) apply(op Op, operands ...any) Vec { return Vec{k: v.k}.into(op, operands...) }

func (v Vec) each(f func(Reg) Reg) Vec {
	out := Vec{k: v.k}
	for _, r := range v.regs {
		out.regs = append(out.regs, f(r))
	}
	return out
}

// Set changes v in place, so that a loop or a branch can carry it.
func (v Vec) Set(to any) { v.into(Move, to) }

// Accumulate changes v in place to op(v, x).
func (v Vec) Accumulate(op Op, x any) { v.into(op, v, x) }

// AddProduct changes v in place to v + a·b, rounded once.
func (v Vec) AddProduct(a, b any) { v.into(MulAdd, a, b, v) }

// The operations of the same names.
func (v Vec) Add(x any) Vec       { return v.apply(Add, v, x) }
func (v Vec) Sub(x any) Vec       { return v.apply(Sub, v, x) }
func (v Vec) Mul(x any) Vec       { return v.apply(Mul, v, x) }
func (v Vec) Div(x any) Vec       { return v.apply(Div, v, x) }
func (v Vec) Sqrt() Vec           { return v.apply(Sqrt, v) }
func (v Vec) MulAdd(x, y any) Vec { return v.apply(MulAdd, v, x, y) }
func (v Vec) MulSub(x, y any) Vec { return v.apply(MulSub, v, x, y) }
func (v Vec) Min(x any) Vec       { return v.apply(Min, v, x) }
func (v Vec) Max(x any) Vec       { return v.apply(Max, v, x) }
func (v Vec) Round() Vec          { return v.apply(Round, v) }
func (v Vec) And(x any) Vec       { return v.apply(And, v, x) }
func (v Vec) Or(x any) Vec        { return v.apply(Or, v, x) }
func (v Vec) Xor(x any) Vec       { return v.apply(Xor, v, x) }
func (v Vec) AddInt(x any) Vec    { return v.apply(AddInt, v, x) }
func (v Vec) MulInt(x any) Vec    { return v.apply(MulInt, v, x) }

// SubProduct returns v − a·b, rounded once.
func (v Vec) SubProduct(a, b any) Vec { return v.apply(SubMul, a, b, v) }

// Shift is Machine.Shift.
func (v Vec) Shift(left int) Vec { return v.each(func(r Reg) Reg { return v.k.Shift(r, left) }) }

// Permute is Machine.Permute.
func (v Vec) Permute(source func(lane int) int) Vec {
	return v.each(func(r Reg) Reg { return v.k.Permute(r, source) })
}

// Clamp limits v to [lo, hi]. NaN stays.
func (v Vec) Clamp(lo, hi any) Vec { return v.Max(lo).Min(hi) }

func (k *Kernel) signBit() uint64 { return 1 << (8*k.Lane.Size() - 1) }

// Abs clears the sign bit.
func (v Vec) Abs() Vec { return v.And(v.k.Bits(v.k.signBit() - 1)) }

// Neg flips the sign bit.
func (v Vec) Neg() Vec { return v.Xor(v.k.Bits(v.k.signBit())) }

// Sign keeps only the sign bit, for Or and Xor.
func (v Vec) Sign() Vec { return v.And(v.k.Bits(v.k.signBit())) }

// Poly returns c[0] + c[1]·v + c[2]·v² + …, by Horner's rule.
func (v Vec) Poly(c ...float64) Vec {
	last := len(c) - 1
	sum := v.MulAdd(c[last], c[last-1])
	for i := last - 2; i >= 0; i-- {
		sum.into(MulAdd, sum, v, c[i])
	}
	return sum
}

// The comparisons of the same names.
func (v Vec) Less(x any) Mask      { return Mask(v.apply(Less, v, x)) }
func (v Vec) LessEqual(x any) Mask { return Mask(v.apply(LessEqual, v, x)) }
func (v Vec) Greater(x any) Mask   { return Mask(v.apply(Less, x, v)) }
func (v Vec) AtLeast(x any) Mask   { return Mask(v.apply(LessEqual, x, v)) }
func (v Vec) Equal(x any) Mask     { return Mask(v.apply(Equal, v, x)) }
func (v Vec) NotEqual(x any) Mask  { return Mask(v.apply(NotEqual, v, x)) }

// And is set where both masks are.
func (m Mask) And(other Mask) Mask { return Mask(Vec(m).apply(Both, m, other)) }

// Or is set where either mask is.
func (m Mask) Or(other Mask) Mask { return Mask(Vec(m).apply(Either, m, other)) }

// Select takes yes where m is set, and no elsewhere.
func (m Mask) Select(yes, no any) Vec { return Vec(m).apply(Select, m, yes, no) }

// Bits returns a scalar with bit i set for lane i, counting through all registers.
func (m Mask) Bits() Int {
	bits := Int{m.k, m.k.MaskBits(m.regs[0])}
	for i, r := range m.regs[1:] {
		bits.Or(Int{m.k, m.k.MaskBits(r)}.Shift((i + 1) * m.k.Lanes()))
	}
	return bits
}

// Any returns the test that some lane is set.
func (m Mask) Any() Test {
	some := Mask(Vec(m).Part(0))
	for i := 1; i < len(m.regs); i++ {
		some = some.Or(Mask(Vec(m).Part(i)))
	}
	return some.Bits().Is(Different, 0)
}
