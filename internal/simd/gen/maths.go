package main

import (
	"math"

	"github.com/opkiln/opkiln/internal/simd/gen/vec"
)

// These functions are for F32 lanes. Polynomials are minimax fits. Each comment gives the function, the interval and
// the largest error, relative unless it says otherwise.

// split returns v as a part of at most the given number of bits, so that small
// multiples of it are exact, and the rest.
func split(v float64, bits int) (head, tail float64) {
	fraction, exponent := math.Frexp(v)
	head = math.Ldexp(math.Round(math.Ldexp(fraction, bits)), exponent-bits)
	return head, v - head
}

// An exponential is (1 + excess)·2^power. Keeping the parts lets a
// formula scale last, and so stay accurate where e^x alone would be subnormal.
type exponential struct{ excess, power vec.Vec }

// expLimit bounds the argument of exp: e^−120 is 0 in float32 even when multiplied
// by 120, and 2^±174 is within the reach of Ldexp.
const expLimit = 120

// exp takes |x| ≤ expLimit, and optionally a small correction to x.
func exp(x vec.Vec, correction ...vec.Vec) exponential {
	const shifter = 0x1.8p23 // adding it rounds to an integer
	head, tail := split(math.Ln2, 15)
	power := x.MulAdd(math.Log2E, shifter).Sub(shifter)
	r := x.SubProduct(power, head)
	if len(correction) > 0 {
		r = r.Add(correction[0].SubProduct(power, tail))
	} else {
		r = r.SubProduct(power, tail)
	}
	// e^r − 1 = r + r²·P(r) on |r| ≤ ln(2)/2: 1.4e-8.
	p := r.Poly(0.49999997, 0.16666546, 0.041667435, 0.008366259, 0.0013870646)
	return exponential{r.Mul(r).MulAdd(p, r), power}
}

func (e exponential) value() vec.Vec { return e.excess.Add(1).Ldexp(e.power) }

// plusOne returns 1 + e without forming a subnormal, which is very slow on Intel.
func (e exponential) plusOne() vec.Vec { return e.excess.Add(1).MulAdd(e.power.Max(-60).Exp2(), 1) }

func (e exponential) times(v vec.Vec) vec.Vec { return v.MulAdd(e.excess, v) }

func (e exponential) minusOne() vec.Vec {
	scale := e.power.Sub(1).Exp2() // halved, as the greatest power does not exist
	half := scale.MulAdd(e.excess, scale.Sub(0.5))
	return half.Add(half)
}

// expm1 returns e^x − 1, which in float32 is −1 below x = −20 and infinite above 89.
func expm1(x vec.Vec) vec.Vec { return exp(x.Clamp(-20, 89)).minusOne() }

// logParts takes the parts of x from Frexp, and returns k and l such that ln x = k·ln 2 + l.
func logParts(mantissa, exponent vec.Vec) (k, l vec.Vec) {
	f := mantissa.Sub(1)
	// ln(1+f) = f + f²·P(f) on [−1/4, 1/2]: 2.8e-8.
	p := f.Poly(-0.5000006, 0.3333355, -0.24993494, 0.19977106, -0.16822092, 0.14983027, -0.12069934, 0.054172292)
	return exponent, f.Mul(f).MulAdd(p, f)
}

// log1pUnit returns ln(1+f) for 0 ≤ f ≤ 1.
func log1pUnit(f vec.Vec) vec.Vec {
	// ln(1+f) = f + f²·P(f) on [0, 1]: 5.3e-9.
	p := f.Poly(-0.4999993, 0.33330464, -0.24958019, 0.19692102, -0.1534488, 0.10661128, -0.05745723, 0.020086242, -0.0032904686)
	return f.Mul(f).MulAdd(p, f)
}

// lgamma first finds ln Γ as h·t + rest, for a = |x|:
//
//	a ≥ 3:      Stirling's series, with h = a − ½
//	½ ≤ a < 3:  d·(d−1)·g(d) for d = a − 1, which is exact at the zeros 1 and 2
//	a < ½:      the same for d = a, which is ln Γ(a) + ln a
//
// One more logarithm then removes that ln a and, for x < 0, applies the reflection
// formula ln |Γ(x)| = −ln Γ(a) − ln(a·|sin πa|/π).
//
// The steps keep few values alive, so that two vectors fit in 16 registers.
func lgamma(k *vec.Kernel, load func() vec.Vec) vec.Vec {
	x := vec.Cheap(k, load)
	// With the clamp, an infinity is a pole or overflows.
	magnitude := vec.Cheap(k, func() vec.Vec { return x().Clamp(-0x1p23, math.MaxFloat32).Abs() })
	a := magnitude()
	small := vec.Cheap(k, func() vec.Mask { return a.Less(0.5) })
	large := vec.Cheap(k, func() vec.Mask { return a.AtLeast(3) })

	r := a.Sub(a.Round()).Abs()
	square := r.Mul(r)
	// sin(πr)/π = r + r³·P(r²) on [0, ½]: 6.3e-9.
	sine := square.Poly(-1.6449333, 0.81171584, -0.19044311, 0.024715358).MulAdd(square.Mul(r), r)
	positive, negative := small().Select(a, 1), small().Select(sine, sine.Mul(a))
	power, rest := logParts(x().Less(0).Select(negative, positive).Frexp())

	a = magnitude()
	a = large().Or(small()).Select(a, a.Sub(1)) // now d, unless large
	variable := vec.Cheap(k, func() vec.Vec { return large().Select(1, a.Sub(0.25)).Div(large().Select(a, a.Add(1.75))) })
	v := variable()
	// The series' tail in v = 1/a, on a ≥ 3: 3.2e-9, absolute.
	tail := v.Mul(v).Poly(0.08333327, -0.0027728083, 0.00069723144).MulAdd(v, math.Log(2*math.Pi)/2-0.5)
	exponent, l := logParts(a.FrexpNormal())
	tail.AddProduct(l, a.Sub(0.5))
	rest = power.MulAdd(math.Ln2, large().Select(tail.Add(rest), rest))
	// g in v = (d − ¼)/(d + 7/4), on −½ ≤ d ≤ 2: 3.1e-8.
	t := large().Select(exponent.MulAdd(math.Ln2, -1), variable().Poly(0.52411646, -0.3691167, 0.009148187, -0.06278364,
		-0.0064140656, -0.020828959, -0.005995893, -0.009841861, -0.008232291, -0.006579208))
	h := large().Select(a.Sub(0.5), a.MulSub(a, a))

	// The large terms, which cancel near the negative zeros, meet in the last fused step.
	return h.Xor(x().Sign()).MulSub(t, x().AtLeast(3).Select(rest.Neg(), rest))
}
