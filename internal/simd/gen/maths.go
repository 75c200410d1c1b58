package main

import (
	"math"

	"github.com/opkiln/opkiln/internal/simd/gen/vec"
)

// Polynomials are minimax fits. Each comment gives the function, the interval and
// the largest error, relative unless it says otherwise.

// split returns v as a part of at most the given number of bits, so that small
// multiples of it are exact, and the rest.
func split(v float64, bits int) (head, tail float64) {
	fraction, exponent := math.Frexp(v)
	head = math.Ldexp(math.Round(math.Ldexp(fraction, bits)), exponent-bits)
	return head, v - head
}

// An exponential is (1 + excess)·2^power in F32 lanes. Keeping the parts lets a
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

func (e exponential) times(v vec.Vec) vec.Vec { return v.MulAdd(e.excess, v) }

// expm1 returns e^x − 1, which in float32 is −1 below x = −20 and infinite above 89.
func expm1(x vec.Vec) vec.Vec {
	e := exp(x.Clamp(-20, 89))
	scale := e.power.Sub(1).Exp2() // halved, as 2^128 does not exist
	half := scale.MulAdd(e.excess, scale.Sub(0.5))
	return half.Add(half)
}

// logParts returns k and l such that ln x = k·ln 2 + l, in F32 lanes.
func logParts(x vec.Vec) (k, l vec.Vec) {
	m, k := x.Frexp(0.75)
	f := m.Sub(1)
	// ln(1+f) = f + f²·P(f) on [−1/4, 1/2]: 2.8e-8.
	p := f.Poly(-0.5000006, 0.3333355, -0.24993494, 0.19977106, -0.16822092, 0.14983027, -0.12069934, 0.054172292)
	return k, f.Mul(f).MulAdd(p, f)
}

// log1pUnit returns ln(1+f) for 0 ≤ f ≤ 1, in F32 lanes.
func log1pUnit(f vec.Vec) vec.Vec {
	// ln(1+f) = f + f²·P(f) on [0, 1]: 5.3e-9.
	p := f.Poly(-0.4999993, 0.33330464, -0.24958019, 0.19692102, -0.1534488, 0.10661128, -0.05745723, 0.020086242, -0.0032904686)
	return f.Mul(f).MulAdd(p, f)
}

// logWide returns ln x in F64 lanes, just accurate enough for a float32 result.
func logWide(x vec.Vec) vec.Vec {
	m, k := x.Frexp(1)
	// ln m on [1, 2]: 7.1e-10, absolute.
	sum := m.Poly(-2.584911437590043, 7.06741714006443, -11.170448136715951, 13.86589658421924, -12.630802398125729,
		8.365387321333095, -3.9840887013657857, 1.330445607107136, -0.295915125147156, 0.03939532605483856, -0.0023761791278648736)
	sum.AddProduct(k, math.Ln2)
	return sum
}

// lgamma works in F64 lanes, since its terms cancel. For y = |x| and z = y + 27/8,
//
//	Γ(y+1) = z^(y+½)·e^−y·P(y)/Q(y),
//
// and with t = (y+½)·ln z − y the result is t + ln(P/(Q·y)) for x ≥ 0 and, by the
// reflection formula, −(t + ln(P·|sin πy|/(Q·π))) for x < 0.
func lgamma(x vec.Vec) vec.Vec {
	y := x.Abs().Min(math.MaxFloat32) // an infinity then overflows, or is a pole
	negative := x.Less(0)

	r := y.Sub(y.Round()).Abs()
	// sin(πr)/(πr) in r², on [0, ½]: 5.3e-9.
	sine := r.Mul(r).Poly(0.9999999946860056, -1.6449330815990113, 0.8117124043465129, -0.1904263831472844, 0.02468823791097512).Mul(r)

	// P/Q on [0, ∞): 2.3e-10·max(1, y/12). The fit cancels the error of logWide at
	// y = 1 and y = 2, which keeps the relative error small around those zeros.
	p := y.Poly(3.2902256272992947, 2.925416197729759, 0.8674510963275107, 0.08577210259541374).Mul(negative.Select(sine, 1))
	q := y.Add(6.022294960069222).MulAdd(y, 11.066824466829337).MulAdd(y, 6.044530445473897).Mul(negative.Select(1, y))
	ratio := p.Div(q)

	sum := logWide(y.Add(3.375)).MulSub(y.Add(0.5), y).Add(logWide(ratio))
	sum = negative.Select(sum.Neg(), sum)
	return sum.Abs().Less(1e-12).Select(0, sum) // only rounding noise at 1 and 2 is so small
}
