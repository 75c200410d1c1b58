package sim

import (
	"cmp"
	"math"

	"github.com/opkiln/opkiln/ascend/ir"
	"github.com/opkiln/opkiln/tensor"
)

// A binary is an operation on the bits of two scalars.
type binary func(c *core, x, y uint64) uint64

func arithmetic(code ir.Code, t tensor.DType) binary {
	switch {
	case code.IsComparison():
		return comparison(code, t)
	case code == ir.Least || code == ir.Greatest:
		return extreme(code, t)
	case ir.IsFloat(t):
		// float64 has over twice the digits of any narrower float, so rounding twice does no harm.
		f := operator[float64](code)
		return func(_ *core, x, y uint64) uint64 { return ir.FloatBits(t, f(ir.Float(t, x), ir.Float(t, y))) }
	case ir.IsSigned(t):
		return integer[int64](code, t)
	}
	return integer[uint64](code, t)
}

func comparison(code ir.Code, t tensor.DType) binary {
	switch {
	case ir.IsFloat(t):
		holds := relation[float64](code)
		return func(_ *core, x, y uint64) uint64 { return ir.Truth(holds(ir.Float(t, x), ir.Float(t, y))) }
	case ir.IsSigned(t):
		holds := relation[int64](code)
		return func(_ *core, x, y uint64) uint64 { return ir.Truth(holds(int64(x), int64(y))) }
	}
	holds := relation[uint64](code)
	return func(_ *core, x, y uint64) uint64 { return ir.Truth(holds(x, y)) }
}

// extreme is x < y ? x : y, or x > y ? x : y.
func extreme(code ir.Code, t tensor.DType) binary {
	wins := comparison(ir.Less, t)
	if code == ir.Greatest {
		wins = comparison(ir.Greater, t)
	}
	return func(c *core, x, y uint64) uint64 {
		if wins(c, x, y) != 0 {
			return x
		}
		return y
	}
}

func relation[N cmp.Ordered](code ir.Code) func(x, y N) bool {
	return map[ir.Code]func(x, y N) bool{
		ir.Equal: func(x, y N) bool { return x == y }, ir.NotEqual: func(x, y N) bool { return x != y },
		ir.Less: func(x, y N) bool { return x < y }, ir.LessEqual: func(x, y N) bool { return x <= y },
		ir.Greater: func(x, y N) bool { return x > y }, ir.GreaterEqual: func(x, y N) bool { return x >= y },
	}[code]
}

func operator[N int64 | uint64 | float64](code ir.Code) func(x, y N) N {
	return map[ir.Code]func(x, y N) N{
		ir.Plus: func(x, y N) N { return x + y }, ir.Minus: func(x, y N) N { return x - y },
		ir.Times: func(x, y N) N { return x * y }, ir.Quotient: func(x, y N) N { return x / y },
	}[code]
}

func integerOperator[N int64 | uint64](code ir.Code) func(x, y N) N {
	if f := operator[N](code); f != nil {
		return f
	}
	return map[ir.Code]func(x, y N) N{
		ir.Remainder: func(x, y N) N { return x % y }, ir.Xor: func(x, y N) N { return x ^ y },
		ir.And: func(x, y N) N { return x & y }, ir.Or: func(x, y N) N { return x | y },
		ir.ShiftedLeft: func(x, y N) N { return x << y }, ir.ShiftedRight: func(x, y N) N { return x >> y },
	}[code]
}

// integer fails where C leaves the result undefined. C computes narrower types as int, and so they wrap.
func integer[N int64 | uint64](code ir.Code, t tensor.DType) binary {
	f, rough := integerOperator[N](code), operator[float64](code)
	divides, shifts := code == ir.Quotient || code == ir.Remainder, code == ir.ShiftedLeft || code == ir.ShiftedRight
	width := uint64(8 * max(4, t.Size()))
	return func(c *core, x, y uint64) uint64 {
		if divides && y == 0 || shifts && y >= width {
			c.undefined(code, t, x, y, "is undefined")
		}
		exact := f(N(x), N(y))
		result := ir.Wrap(t, uint64(exact))
		// A result that wraps at 64 bits is far from its estimate.
		if rough != nil && (t == tensor.Int32 && result != uint64(exact) ||
			t == tensor.Int64 && math.Abs(rough(float64(N(x)), float64(N(y)))-float64(exact)) > 1<<62) {
			c.undefined(code, t, x, y, "overflows "+t.String())
		}
		return result
	}
}

func (c *core) undefined(code ir.Code, t tensor.DType, x, y uint64, fault string) {
	c.fail(Arithmetic, nil, "computes %s %s %s, which %s", ir.FormatScalar(t, x), code.Operator(), ir.FormatScalar(t, y), fault)
}
