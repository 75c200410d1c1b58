package simd

import (
	"math"

	"github.com/opkiln/opkiln/internal/fmath"
)

// A Map computes dst[i] from a[i], b[i] and c[i], for values stored as S. Inputs
// that the formula does not use may be nil, and dst may be one of the inputs.
type Map[S, T any] func(dst, a, b, c []S, params *[3]T)

// A Formula is a function of up to three values a, b and c, and parameters p.
type Formula uint8

// The formulas; Evaluate defines each.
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

// Evaluate defines the formulas. The plain kernels and the GPU's compute it as it
// stands; the vector approximations share no arithmetic with it, and are tested against it.
func Evaluate[T Float](f Formula, a, b, c T, p [3]T) T {
	switch f {
	case Abs:
		return fmath.Abs(a)
	case Sqrt:
		return fmath.Sqrt(a)
	case Clamp:
		return min(max(a, p[0]), p[1])
	case Div:
		return a / b
	case HalfQuotient:
		return a / b / 2
	case Log:
		return fmath.Log(a)
	case Log2:
		return fmath.Log2(a)
	case Log10:
		return fmath.Log10(a)
	case Lgamma:
		return fmath.Lgamma(a)
	case Sigmoid:
		return sigmoid(a)
	case LogSigmoid:
		return min(a, 0) - fmath.Log1p(fmath.Exp(-fmath.Abs(a)))
	case SiLU:
		return finiteBelow(a) * sigmoid(a)
	case Tanh:
		return fmath.Tanh(a)
	case GELU:
		return finiteBelow(a) * (fmath.Erfc(a*(-1/math.Sqrt2)) / 2)
	case GELUTanh: // (1 + tanh u)/2 is σ(2u)
		return finiteBelow(a) * sigmoid(2*math.Sqrt2/math.SqrtPi*(a+T(0.044715*a*a*a)))
	case Gate:
		return a * sigmoid(b)
	case ELU:
		return pick(a > 0, a*p[0], fmath.Expm1(a*p[2])*p[1])
	case Leaky:
		return pick(a > 0, min(a, p[1]), a*p[0])
	case MaxScaled:
		return pick(a*p[0] > a, a*p[0], a)
	case HardSigmoid:
		return min(max(a*p[0]+p[1], 0), 1)
	case HardSwish:
		return finiteBelow(a) * (min(max(a+3, 0), 6) / 6)
	case HardShrink:
		return pick(fmath.Abs(a) <= p[0], 0, a)
	case SoftShrink:
		return fmath.Copysign(max(fmath.Abs(a)-p[0], 0), a)
	default:
		return Polynomial(f, a, b, c, p)
	}
}

// A RowMap is a Map of two inputs, of which the second has one value for each row of the first.
type RowMap[S, T any] func(dst, a []S, column []T, row int)

// Polynomial defines the formulas that integers take too.
func Polynomial[T Float | uint64](f Formula, a, b, c T, p [3]T) T {
	switch f {
	case Affine:
		return a*p[0] + p[1]
	case Add:
		return a*p[0] + b*p[1]
	case Mul:
		return a * p[0] * (b * p[1])
	case AddPlus:
		return a*p[0] + b*p[1] + c*p[2]
	default: // MulPlus
		return T(a*p[0]*(b*p[1])) + c*p[2]
	}
}

func pick[T Float](condition bool, yes, no T) T {
	if condition {
		return yes
	}
	return no
}

// finiteBelow makes x·gate(x) reach its limit of 0 at −∞, where the product is NaN.
func finiteBelow[T Float](x T) T { return max(x, -fmath.Greatest[T]()) }

func sigmoid[T Float](x T) T {
	e := fmath.Exp(-fmath.Abs(x))
	return pick(x < 0, e, 1) / (1 + e)
}

func plainMaps[T Float]() (maps [formulaCount]Map[T, T]) {
	for f := range formulaCount {
		maps[f] = func(dst, a, b, c []T, p *[3]T) {
			wide := [3]float64{float64(p[0]), float64(p[1]), float64(p[2])}
			b, c = orElse(b, a), orElse(c, a)
			for i := range dst {
				dst[i] = T(Evaluate(f, float64(a[i]), float64(b[i]), float64(c[i]), wide))
			}
		}
	}
	return maps
}

func plainInt32Maps() (maps [formulaCount]Map[int32, int32]) {
	maps[Abs] = func(dst, a, _, _ []int32, _ *[3]int32) {
		for i, v := range a[:len(dst)] {
			dst[i] = max(v, -v)
		}
	}
	for _, f := range []Formula{Affine, Add, Mul, AddPlus, MulPlus} {
		maps[f] = func(dst, a, b, c []int32, p *[3]int32) {
			wide := [3]uint64{uint64(p[0]), uint64(p[1]), uint64(p[2])}
			b, c = orElse(b, a), orElse(c, a)
			for i := range dst {
				dst[i] = int32(Polynomial(f, uint64(a[i]), uint64(b[i]), uint64(c[i]), wide))
			}
		}
	}
	return maps
}

// orElse gives an input that the formula does not use something to read.
func orElse[T any](input, other []T) []T {
	if input == nil {
		return other
	}
	return input
}
