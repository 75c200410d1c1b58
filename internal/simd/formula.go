package simd

import "math"

// A Map computes dst[i] from a[i], b[i] and c[i], for values stored as S. Inputs
// that the formula does not use may be nil, and dst may be one of the inputs.
type Map[S any, T Float] func(dst, a, b, c []S, params *[3]T)

// A Formula is a function of up to three values a, b and c, and parameters p.
type Formula uint8

// The formulas; definitions gives each.
const (
	Abs Formula = iota
	Sqrt
	Affine
	Clamp
	Div
	Add
	Mul
	AddPlus
	MulPlus
	HalfQuotient
	Log
	Log2
	Log10
	Lgamma
	Sigmoid
	LogSigmoid
	SiLU
	Tanh
	GELU
	GELUTanh
	Gate
	ELU
	Leaky
	MaxScaled
	HardSigmoid
	HardSwish
	HardShrink
	SoftShrink
	formulaCount
)

type params = struct{ p0, p1, p2 float64 }

// definitions are what the float64 instances compute. They share no arithmetic
// with the vector approximations, which are tested against them.
var definitions = [formulaCount]func(a, b, c float64, p params) float64{
	Abs:          func(a, _, _ float64, _ params) float64 { return math.Abs(a) },
	Sqrt:         func(a, _, _ float64, _ params) float64 { return math.Sqrt(a) },
	Affine:       func(a, _, _ float64, p params) float64 { return a*p.p0 + p.p1 },
	Clamp:        func(a, _, _ float64, p params) float64 { return min(max(a, p.p0), p.p1) },
	Div:          func(a, b, _ float64, _ params) float64 { return a / b },
	Add:          func(a, b, _ float64, p params) float64 { return a*p.p0 + b*p.p1 },
	Mul:          func(a, b, _ float64, p params) float64 { return a * p.p0 * (b * p.p1) },
	AddPlus:      func(a, b, c float64, p params) float64 { return a*p.p0 + b*p.p1 + c*p.p2 },
	MulPlus:      func(a, b, c float64, p params) float64 { return a*p.p0*(b*p.p1) + c*p.p2 },
	HalfQuotient: func(a, b, _ float64, _ params) float64 { return a / b / 2 },
	Log:          func(a, _, _ float64, _ params) float64 { return log(a) },
	Log2:         func(a, _, _ float64, _ params) float64 { return log2(a) },
	Log10:        func(a, _, _ float64, _ params) float64 { return log(a) / math.Ln10 },
	Lgamma:       func(a, _, _ float64, _ params) float64 { return lgamma(a) },
	Sigmoid:      func(a, _, _ float64, _ params) float64 { return sigmoid(a) },
	LogSigmoid:   func(a, _, _ float64, _ params) float64 { return min(a, 0) - math.Log1p(math.Exp(-math.Abs(a))) },
	SiLU:         func(a, _, _ float64, _ params) float64 { return finiteBelow(a) * sigmoid(a) },
	Tanh:         func(a, _, _ float64, _ params) float64 { return math.Tanh(a) },
	GELU:         func(a, _, _ float64, _ params) float64 { return finiteBelow(a) * (math.Erfc(-a/math.Sqrt2) / 2) },
	GELUTanh: func(a, _, _ float64, _ params) float64 { // (1 + tanh u)/2 is σ(2u)
		return finiteBelow(a) * sigmoid(2*math.Sqrt2/math.SqrtPi*(a+0.044715*a*a*a))
	},
	Gate:        func(a, b, _ float64, _ params) float64 { return a * sigmoid(b) },
	ELU:         func(a, _, _ float64, p params) float64 { return pick(a > 0, a*p.p0, math.Expm1(a*p.p2)*p.p1) },
	Leaky:       func(a, _, _ float64, p params) float64 { return pick(a > 0, min(a, p.p1), a*p.p0) },
	MaxScaled:   func(a, _, _ float64, p params) float64 { return pick(a*p.p0 > a, a*p.p0, a) },
	HardSigmoid: func(a, _, _ float64, p params) float64 { return min(max(a*p.p0+p.p1, 0), 1) },
	HardSwish:   func(a, _, _ float64, _ params) float64 { return finiteBelow(a) * (min(max(a+3, 0), 6) / 6) },
	HardShrink:  func(a, _, _ float64, p params) float64 { return pick(math.Abs(a) <= p.p0, 0, a) },
	SoftShrink:  func(a, _, _ float64, p params) float64 { return math.Copysign(max(math.Abs(a)-p.p0, 0), a) },
}

func pick(condition bool, yes, no float64) float64 {
	if condition {
		return yes
	}
	return no
}

// finiteBelow makes x·gate(x) reach its limit of 0 at −∞, where the product is NaN.
func finiteBelow(x float64) float64 { return max(x, -math.MaxFloat64) }

func sigmoid(x float64) float64 {
	e := math.Exp(-math.Abs(x))
	return pick(x < 0, e, 1) / (1 + e)
}

// log scales subnormals first, as math.Log misreads them on amd64.
func log(x float64) float64 {
	if x < 0x1p-1022 {
		return math.Log(x*0x1p54) - 54*math.Ln2
	}
	return math.Log(x)
}

// log2 is exact at powers of two and, unlike math.Log2, accurate just above 1.
func log2(x float64) float64 { return pick(x > 1 && x < 2, math.Log(x)*math.Log2E, math.Log2(x)) }

func lgamma(x float64) float64 {
	y, _ := math.Lgamma(x)
	return pick(math.IsInf(x, -1), math.Inf(1), y)
}

func plainMaps[T Float]() (maps [formulaCount]Map[T, T]) {
	for i, f := range definitions {
		maps[i] = func(dst, a, b, c []T, p *[3]T) {
			wide := params{float64(p[0]), float64(p[1]), float64(p[2])}
			if b == nil {
				b = a
			}
			if c == nil {
				c = a
			}
			for i := range dst {
				dst[i] = T(f(float64(a[i]), float64(b[i]), float64(c[i]), wide))
			}
		}
	}
	return maps
}
