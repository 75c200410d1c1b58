package main

import (
	"math"

	"github.com/opkiln/opkiln/internal/simd/gen/vec"
)

// These functions are for F64 lanes. Their results judge those of F32 lanes, so exp and log use no fitted polynomial: each
// is a Taylor series, cut off where its terms fall below 2^−55 of the result.

// A twoPart is a constant whose head times any exponent is exact.
type twoPart struct{ head, tail float64 }

var (
	lnOfTwo    = twoPart{0x1.62e42feep-1, math.Ln2 - 0x1.62e42feep-1}
	log10OfTwo = twoPart{0x1.34413508p-2, math.Ln2/math.Ln10 - 0x1.34413508p-2}
)

// wideExpLimit bounds the argument of wideExp: e^−760 is 0 even when multiplied by 760.
const wideExpLimit = 760

// wideExp takes |x| ≤ wideExpLimit, and optionally a small correction to x.
func wideExp(x vec.Vec, correction ...vec.Vec) exponential {
	const shifter = 0x1.8p52 // adding it rounds to an integer
	power := x.MulAdd(math.Log2E, shifter).Sub(shifter)
	r := remainder(x, power, lnOfTwo, correction)
	var series []float64
	for n, factorial := 2.0, 1.0; n <= 13; n++ {
		factorial *= n
		series = append(series, 1/factorial)
	}
	return exponential{r.Mul(r).MulAdd(r.Poly(series...), r), power}
}

// wideDecay returns e^−|x|.
func wideDecay(x vec.Vec) vec.Vec { return wideExp(x.Abs().Min(wideExpLimit).Neg()).value() }

// wideExpm1 returns e^x − 1, which is −1 below x = −40 and infinite above 710.
func wideExpm1(x vec.Vec) vec.Vec { return wideExp(x.Clamp(-40, 710)).minusOne().Or(x.Sign()) }

// logExcess returns ln(1+f) − f, for −¼ ≤ f ≤ ½. With s = f/(2+f), ln(1+f) = 2s + 2s³/3 + 2s⁵/5 + …,
// and 2s = f − s·f keeps the rounding error of s out of the leading term.
func logExcess(f vec.Vec) vec.Vec {
	var series []float64
	for n := 3.0; n <= 23; n += 2 {
		series = append(series, 2/n)
	}
	s := f.Div(f.Add(2))
	square := s.Mul(s)
	return square.MulSub(square.Poly(series...), f).Mul(s)
}

// wideLogParts is logParts.
func wideLogParts(mantissa, exponent vec.Vec) (k, l vec.Vec) {
	f := mantissa.Sub(1)
	return exponent, logExcess(f).Add(f)
}

// wideLog returns factor·ln(1+f) + power·ofTwo, for −¼ ≤ f ≤ ½.
func wideLog(f, power vec.Vec, factor float64, ofTwo twoPart) vec.Vec {
	sum := logExcess(f)
	if factor != 1 {
		sum = sum.Mul(factor)
	}
	if ofTwo.tail != 0 { // the power may be infinite
		sum.AddProduct(power, ofTwo.tail)
	}
	sum.AddProduct(f, factor)
	sum.AddProduct(power, ofTwo.head)
	return sum
}

func wideLogarithm(factor float64, ofTwo twoPart) func(operands) vec.Vec {
	return func(o operands) vec.Vec {
		mantissa, exponent := o.a().Frexp()
		return wideLog(mantissa.Sub(1), exponent, factor, ofTwo)
	}
}

// wideLog1pUnit returns ln(1+x) for 0 ≤ x ≤ 1. Above ½, 1 + x is 2·(1 + (x−1)/2), with no rounding.
func wideLog1pUnit(x vec.Vec) vec.Vec {
	large := x.Greater(0.5)
	return wideLog(large.Select(x.MulSub(0.5, 0.5), x), large.Select(1, 0), 1, lnOfTwo)
}

func wideSigmoid(x vec.Vec) vec.Vec {
	e := wideDecay(x)
	return x.Less(0).Select(e, 1).Div(e.Add(1))
}

// wideGELU is as gelu, with Φ(−a) = P(t)/(a + ¾)·exp(−a²/2) for t = (a − 5)/(a + 5).
func wideGELU(o operands) vec.Vec {
	a := o.a().Clamp(-38.9, 9).Abs() // beyond these, the tail rounds away
	// P interpolates at Chebyshev's nodes, on a ≤ 39: 2e-17.
	p := a.Sub(5).Div(a.Add(5)).Poly(
		0.4422860036062862, -0.05568789301800582, 0.002013165454462405, 0.030223321701236934, -0.038364881037337435,
		0.030390438366382885, -0.017418258040134072, 0.0071167117454169326, -0.0017309600332496855, -2.5777519648167874e-05,
		0.00019744107317314083, -5.38483646371677e-05, -1.1557574061176553e-05, 9.378724772742689e-06, 9.981255683077298e-08,
		-1.3708460701429877e-06, 1.0543752382412883e-07, 2.0875528777178762e-07, -1.9209109061682615e-08, -3.350901709449533e-08,
		-1.0407527551267166e-10, 4.180433151751319e-09, 8.301163268729723e-10,
	)
	g, half := p.Div(a.Add(0.75)).Mul(a), a.Mul(-0.5)
	square := half.Mul(a)
	e := wideExp(square, half.MulSub(a, square))
	return o.a().Max(0).Sub(e.times(g).Ldexp(e.power))
}

// wideFormulas follow simd.Evaluate step by step, but for the first two.
var wideFormulas = []formula{
	{name: "Lgamma", body: wideGamma.lgamma},
	{name: "GELU", body: wideGELU},
	{name: "HalfQuotient", body: func(o operands) vec.Vec { return o.a().Div(o.b()).Mul(0.5) }},
	{name: "Log", body: wideLogarithm(1, lnOfTwo)},
	{name: "Log2", body: wideLogarithm(math.Log2E, twoPart{head: 1})},
	{name: "Log10", body: wideLogarithm(math.Log10E, log10OfTwo)},
	{name: "Sigmoid", body: unary(wideSigmoid)},
	{name: "LogSigmoid", body: func(o operands) vec.Vec {
		tail := wideLog1pUnit(wideDecay(o.a()))
		return o.a().Min(0).Sub(tail)
	}},
	{name: "SiLU", body: func(o operands) vec.Vec { return wideSigmoid(o.a()).Mul(o.a().Max(-math.MaxFloat64)) }},
	{name: "Tanh", body: func(o operands) vec.Vec {
		e := wideExpm1(o.a().Abs().Min(20).Mul(2)) // tanh 20 rounds to 1
		return e.Div(e.Add(2)).Or(o.a().Sign())
	}},
	{name: "GELUTanh", body: func(o operands) vec.Vec {
		x := o.a()
		t := x.Add(x.Mul(0.044715).Mul(x).Mul(x)).Mul(2 * math.Sqrt2 / math.SqrtPi)
		return wideSigmoid(t).Mul(o.a().Max(-math.MaxFloat64))
	}},
	{name: "Gate", body: func(o operands) vec.Vec { return wideSigmoid(o.b()).Mul(o.a()) }},
	{name: "ELU", body: elu(wideExpm1)},
}
