// Package fmath is package math for either float type. Here each function works in
// float64 and rounds once; in a GPU kernel it is CUDA's own function for that type.
package fmath

import "math"

// Float is a type in which to compute.
type Float interface{ float32 | float64 }

// Abs returns |x|.
func Abs[T Float](x T) T { return T(math.Abs(float64(x))) }

// Copysign returns x with the sign of y.
func Copysign[T Float](x, y T) T { return T(math.Copysign(float64(x), float64(y))) }

// Erfc returns 1 − erf x.
func Erfc[T Float](x T) T { return T(math.Erfc(float64(x))) }

// Exp returns e^x.
func Exp[T Float](x T) T { return T(math.Exp(float64(x))) }

// Expm1 returns e^x − 1.
func Expm1[T Float](x T) T { return T(math.Expm1(float64(x))) }

// FMA returns x·y + z without rounding the product.
func FMA[T Float](x, y, z T) T { return T(math.FMA(float64(x), float64(y), float64(z))) }

// Greatest returns the largest finite T.
func Greatest[T Float]() T {
	if greatest := math.MaxFloat64; float64(T(greatest)) == greatest {
		return T(greatest)
	}
	return math.MaxFloat32
}

// Lgamma returns ln |Γ(x)|, which as in C is +∞ at both infinities.
func Lgamma[T Float](x T) T {
	if math.IsInf(float64(x), -1) {
		return -x
	}
	if size := math.Abs(float64(x)); size < 0x1p-1022 { // math.Lgamma would pass it to math.Log
		return T(-Log(size))
	}
	y, _ := math.Lgamma(float64(x))
	return T(y)
}

// Log returns ln x. It scales subnormals first, as math.Log misreads them on amd64.
func Log[T Float](x T) T {
	if float64(x) < 0x1p-1022 {
		return T(math.Log(float64(x)*0x1p54) - 54*math.Ln2)
	}
	return T(math.Log(float64(x)))
}

// Log1p returns ln(1 + x).
func Log1p[T Float](x T) T { return T(math.Log1p(float64(x))) }

// Log2 is exact at powers of two and, unlike math.Log2, accurate just above 1.
func Log2[T Float](x T) T {
	if x > 1 && x < 2 {
		return T(math.Log(float64(x)) * math.Log2E)
	}
	return T(math.Log2(float64(x)))
}

// Log10 returns the logarithm to base 10.
func Log10[T Float](x T) T { return T(Log(float64(x)) / math.Ln10) }

// Sqrt returns √x.
func Sqrt[T Float](x T) T { return T(math.Sqrt(float64(x))) }

// Tanh returns the hyperbolic tangent.
func Tanh[T Float](x T) T { return T(math.Tanh(float64(x))) }
