package ascend

import (
	"github.com/opkiln/opkiln/ascend/ir"
	"github.com/opkiln/opkiln/tensor"
	"github.com/opkiln/opkiln/tensor/numfmt"
)

type (
	// Half is IEEE 754's float of 16 bits.
	Half = numfmt.Float16
	// BFloat16 is the upper half of a float32.
	BFloat16 = numfmt.BFloat16
)

// Integer is a type of integer.
type Integer interface {
	int8 | int16 | int32 | int64 | uint8 | uint16 | uint32 | uint64
}

// Element is a type that a tensor holds.
type Element interface {
	Integer | Half | BFloat16 | float32 | ir.Narrow
}

// Primitive is a type that a scalar holds.
type Primitive interface{ Element | bool }

// SizeOf returns the bytes in a T.
func SizeOf[T Primitive]() int { return dtypeOf[T]().Size() }

// A Scalar is a value that the device computes. Its arithmetic is C's. The other
// operand is a Go constant or has the same type: see [As].
type Scalar[T Primitive] struct{ handle }

type (
	// Int is the usual integer.
	Int = Scalar[int32]
	// Float is the usual float.
	Float = Scalar[float32]
	// Bool is a condition.
	Bool = Scalar[bool]
)

func (*Scalar[T]) parameterType() ir.Type { return ir.ScalarOf(dtypeOf[T]()) }
func (x *Scalar[T]) bind(h handle)        { x.handle = h }

// Const returns x as a Scalar, so that a Go constant can be on the left.
func Const[T Primitive](k *Builder, x Value) Scalar[T] {
	want := ir.ScalarOf(dtypeOf[T]())
	v := k.value(x, want, "a scalar")
	if !v.Type.Matches(want) {
		fail("expected %v, got %v: convert it with ascend.As", want, v.Type)
	}
	return Scalar[T]{handle{k, v}}
}

// As converts a scalar, or a field of a tiling, as static_cast does.
func As[T Primitive](x Value) Scalar[T] { return cast[T](x, (*ir.Builder).Convert) }

// Bitcast reads a scalar's bits as a T, which is as wide.
func Bitcast[T Primitive](x Value) Scalar[T] { return cast[T](x, (*ir.Builder).Bitcast) }

func cast[T Primitive](x Value, record func(*ir.Builder, *ir.Value, tensor.DType) *ir.Value) Scalar[T] {
	s, ok := x.(symbolic)
	if !ok || typeOf(x).Kind != ir.ScalarKind {
		fail("a %s is not a scalar of the kernel; ascend.Const makes one of a Go number", describe(x))
	}
	h := s.traced()
	return Scalar[T]{handle{h.k, record(h.k.at(), h.use(), dtypeOf[T]())}}
}

// Choose returns x if the condition holds, and else y. Both are computed.
func Choose[T Primitive](condition Bool, x, y Value) Scalar[T] {
	return Scalar[T]{choose(condition, Const[T](condition.k, x).handle, Const[T](condition.k, y).handle)}
}

func choose(condition Bool, x, y handle) handle {
	return handle{condition.k, condition.k.at().Choose(condition.use(), x.use(), y.use())}
}

// Named gives x its name in emitted code.
func (x Scalar[T]) Named(name string) Scalar[T] { x.name(name); return x }

func (x Scalar[T]) binary(code ir.Code, y Value) handle {
	return handle{x.k, x.k.at().Binary(code, x.use(), Const[T](x.k, y).v)}
}

func (x Scalar[T]) unary(code ir.Code) Scalar[T] {
	return Scalar[T]{handle{x.k, x.k.at().Unary(code, x.use())}}
}

// Add returns x + y.
func (x Scalar[T]) Add(y Value) Scalar[T] { return Scalar[T]{x.binary(ir.Plus, y)} }

// Sub returns x - y.
func (x Scalar[T]) Sub(y Value) Scalar[T] { return Scalar[T]{x.binary(ir.Minus, y)} }

// Mul returns x * y.
func (x Scalar[T]) Mul(y Value) Scalar[T] { return Scalar[T]{x.binary(ir.Times, y)} }

// Div returns x / y, truncated for integers.
func (x Scalar[T]) Div(y Value) Scalar[T] { return Scalar[T]{x.binary(ir.Quotient, y)} }

// Rem returns x % y, which has the sign of x.
func (x Scalar[T]) Rem(y Value) Scalar[T] { return Scalar[T]{x.binary(ir.Remainder, y)} }

// Min returns the lesser of x and y.
func (x Scalar[T]) Min(y Value) Scalar[T] { return Scalar[T]{x.binary(ir.Least, y)} }

// Max returns the greater of x and y.
func (x Scalar[T]) Max(y Value) Scalar[T] { return Scalar[T]{x.binary(ir.Greatest, y)} }

// And returns x & y, or for booleans x && y with both computed.
func (x Scalar[T]) And(y Value) Scalar[T] { return Scalar[T]{x.binary(ir.And, y)} }

// Or returns x | y, or for booleans x || y with both computed.
func (x Scalar[T]) Or(y Value) Scalar[T] { return Scalar[T]{x.binary(ir.Or, y)} }

// Xor returns x ^ y.
func (x Scalar[T]) Xor(y Value) Scalar[T] { return Scalar[T]{x.binary(ir.Xor, y)} }

// Shl returns x << y.
func (x Scalar[T]) Shl(y Value) Scalar[T] { return Scalar[T]{x.binary(ir.ShiftedLeft, y)} }

// Shr returns x >> y.
func (x Scalar[T]) Shr(y Value) Scalar[T] { return Scalar[T]{x.binary(ir.ShiftedRight, y)} }

// Neg returns -x.
func (x Scalar[T]) Neg() Scalar[T] { return x.unary(ir.Negate) }

// Not returns ~x, or for a boolean !x.
func (x Scalar[T]) Not() Scalar[T] { return x.unary(ir.Not) }

// CeilDiv returns x / y rounded up, for integers x ≥ 0 and y > 0.
func (x Scalar[T]) CeilDiv(y Value) Scalar[T] {
	divisor := Const[T](x.k, y)
	switch {
	case !ir.IsInteger(dtypeOf[T]()):
		fail("rounding up is not defined for %v", dtypeOf[T]())
	case divisor.v.IsConstant():
		return x.Add(int64(divisor.v.Bits) - 1).Div(divisor)
	}
	return x.Add(divisor.Sub(1)).Div(divisor)
}

// AlignUp returns the least multiple of y that is x or more, for integers x ≥ 0 and y > 0.
func (x Scalar[T]) AlignUp(y Value) Scalar[T] { return x.CeilDiv(y).Mul(y) }

// Eq returns x == y.
func (x Scalar[T]) Eq(y Value) Bool { return Bool{x.binary(ir.Equal, y)} }

// Ne returns x != y.
func (x Scalar[T]) Ne(y Value) Bool { return Bool{x.binary(ir.NotEqual, y)} }

// Lt returns x < y.
func (x Scalar[T]) Lt(y Value) Bool { return Bool{x.binary(ir.Less, y)} }

// Le returns x <= y.
func (x Scalar[T]) Le(y Value) Bool { return Bool{x.binary(ir.LessEqual, y)} }

// Gt returns x > y.
func (x Scalar[T]) Gt(y Value) Bool { return Bool{x.binary(ir.Greater, y)} }

// Ge returns x >= y.
func (x Scalar[T]) Ge(y Value) Bool { return Bool{x.binary(ir.GreaterEqual, y)} }
