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
	r := remainder(x, power, twoPart{head, tail}, correction)
	// e^r − 1 = r + r²·P(r) on |r| ≤ ln(2)/2: 1.4e-8.
	p := r.Poly(0.49999997, 0.16666546, 0.041667435, 0.008366259, 0.0013870646)
	return exponential{r.Mul(r).MulAdd(p, r), power}
}

// remainder returns x − power·lnOfTwo, plus the correction if there is one.
func remainder(x, power vec.Vec, lnOfTwo twoPart, correction []vec.Vec) vec.Vec {
	r := x.SubProduct(power, lnOfTwo.head)
	if len(correction) > 0 {
		return r.Add(correction[0].SubProduct(power, lnOfTwo.tail))
	}
	return r.SubProduct(power, lnOfTwo.tail)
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
