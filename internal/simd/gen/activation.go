package main

import (
	"math"

	"github.com/opkiln/opkiln/internal/simd/gen/vec"
)

// gated returns v·σ(t), where e is exp(−|t|) and v is finite if t < 0. A factor of 2 moves
// into the power, so that no step overflows when the result does not.
func gated(v, t vec.Vec, e exponential) vec.Vec {
	negative := t.Less(0)
	half := v.Mul(0.5)
	return negative.Select(e.times(half), v).Div(e.plusOne()).Ldexp(negative.Select(e.power.Add(1), 0))
}

func expNegAbs(x vec.Vec) exponential { return exp(x.Abs().Min(expLimit).Neg()) }

func sigmoid(x vec.Vec) vec.Vec {
	e := exp(x.Clamp(-expLimit, 20).Abs().Neg()).value() // σ(20) rounds to 1
	return x.Less(0).Select(e, 1).Div(e.Add(1))
}

func silu(x vec.Vec) vec.Vec { return gated(x.Max(-expLimit), x, expNegAbs(x)) }

// gate is v·σ(t) = v/(1 + e^−t). Each lane's own t decides its formula, so neighbours do not change its bits.
func gate(v, t vec.Vec) vec.Vec {
	const overflows = -87                  // e^−t soon does below here
	e := exp(t.Clamp(overflows, 20).Neg()) // σ(20) rounds to 1
	scale := e.power.Exp2()
	result := v.Div(scale.MulAdd(e.excess, scale.Add(1)))
	t.Kernel().If(t.Less(overflows).Any(), func() {
		for i := range t.Parts() { // rare, so it spares registers and not time
			t, result := t.Part(i), result.Part(i)
			result.Set(t.Less(overflows).Select(closedGate(v.Part(i), t), result))
		}
	})
	return result
}

// closedGate is gate for a t so low that σ(t) is e^t. That is taken as 0 below −expLimit.
func closedGate(v, t vec.Vec) vec.Vec {
	v, e := v.Mul(t.Less(-expLimit).Select(0, 0.5)), expNegAbs(t) // halved, so that no step overflows
	return v.Mul(e.excess.Add(1)).Ldexp(e.power.Add(1))
}

func logSigmoid(x vec.Vec) vec.Vec {
	e := exp(x.Clamp(-20, expLimit).Abs().Neg()).value()
	return x.Min(0).Sub(log1pUnit(e))
}

func tanh(x vec.Vec) vec.Vec {
	a := x.Abs().Min(10) // tanh 10 rounds to 1
	grown := exp(a.Add(a))
	scale := grown.power.Exp2()
	e := scale.MulAdd(grown.excess, scale.Sub(1))
	return e.Div(e.Add(2)).Or(x.Sign())
}

// gelu is max(x, 0) − a·Φ(−a) for a = |x|, and a·Φ(−a) = w·P(w − ½)·exp(−a²/2)
// for w = a/(a + 3). The tail keeps its relative accuracy because a² is carried
// with its rounding error.
func gelu(x vec.Vec) vec.Vec {
	a := x.Clamp(-14.5, 6).Abs() // beyond these, the tail rounds away
	w := a.Div(a.Add(3))
	half := a.Mul(-0.5) // the exponential comes first, as it need not wait for the divider
	square := half.Mul(a)
	e := exp(square, half.MulSub(a, square))
	// P on a ≤ 14.5: 3.7e-8.
	p := w.Sub(0.5).Poly(0.7290837, -1.018664, 0.9200668, -0.37808698, -0.16728407, 0.222405,
		0.06403612, -0.12418693, -0.04921821, 0.034019597)
	// Take back most of w's rounding error. The factor roughly follows d(w·P)/dw / (a + 3).
	residual := a.SubProduct(w, 3).SubProduct(w, a)
	g := p.MulAdd(w, residual.Mul(p.MulAdd(0.4, -0.2)))
	return x.Max(0).Sub(e.times(g).Ldexp(e.power))
}

// geluTanh is x·σ(t) for t = x·(c₁ + c₃·x²). An error in t is a relative error
// of the result, and |t| reaches 100, so each step carries its rounding error.
func geluTanh(x vec.Vec) vec.Vec {
	const limit = 10.9 // |t| is then 110
	c1, c1Tail := split(-2*math.Sqrt(2/math.Pi), 20)
	c3, c3Tail := split(-2*math.Sqrt(2/math.Pi)*0.044715, 24)
	a := x.Abs().Min(limit)
	square := a.Mul(a)
	factor := square.MulAdd(c3, c1)
	factorTail := square.MulAdd(c3, a.Kernel().Const(c1).Sub(factor))
	factorTail.AddProduct(a.MulSub(a, square), c3)
	factorTail.AddProduct(square, c3Tail)
	t := a.Mul(factor)
	tail := a.MulAdd(factorTail.Add(c1Tail), a.MulSub(factor, t))
	return gated(x.Max(-limit), x, exp(t, tail))
}
