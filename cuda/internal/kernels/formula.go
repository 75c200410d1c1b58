package kernels

import (
	"math"

	"github.com/opkiln/opkiln/cuda/internal/gpu"
	"github.com/opkiln/opkiln/internal/fmath"
	"github.com/opkiln/opkiln/internal/simd"
	"github.com/opkiln/opkiln/tensor"
)

// Polynomials here are minimax fits. Each comment gives the function, the interval and the largest relative error.

// evaluate is simd.Evaluate for a result of the given dtype. It has its own way with the two formulas
// for which CUDA's functions take longer than the memory does.
func evaluate[T Float](f simd.Formula, result tensor.DType, a, b, c T, p [3]T) T {
	switch {
	case f == simd.GELU && (result == tensor.Float16 || result == tensor.BFloat16):
		return T(halfGELU(float32(a)))
	case f == simd.Lgamma && result != tensor.Float64:
		return T(lgamma(float32(a)))
	}
	return simd.Evaluate(f, a, b, c, p)
}

// coefficients are those of a polynomial, from the constant up.
type coefficients [14]float32

// at returns the value of the polynomial of the first n.
func (c coefficients) at(n int, x float32) float32 {
	sum := c[n-1]
	for i := range len(c) {
		if i < n-1 {
			sum = fmath.FMA(sum, x, c[n-2-i])
		}
	}
	return sum
}

// halfGELU is max(x, 0) − a·Φ(−a) for a = |x|, with the precision that a half type can show.
func halfGELU(x float32) float32 {
	a := min(fmath.Abs(x), 14) // beyond, the tail rounds away even in bfloat16
	// Φ(−a) = 2^P(a): 7.6e-6 up to 5, and 1.5e-4 beyond, where float16 is subnormal.
	power := coefficients{
		-1, -1.1512922, -0.4581909, -0.0544123, 0.008838532, -0.0010564262, 8.783587e-05, -4.743163e-06, 1.4825059e-07, -2.0240787e-09,
	}.at(10, a)
	return fmath.FMA(-a, gpu.Exp2(power), max(x, 0))
}

const (
	leastNormal = 0x1p-126
	nearPole    = 0.75 // below it, ln Γ(a) is found as ln Γ(a + 1) − ln a
)

// lgamma returns ln |Γ(x)|.
func lgamma(x float32) float32 {
	a := min(fmath.Abs(x), math.MaxFloat32) // an infinity then overflows, or is a pole
	k, l := logParts(a)
	u, v, rest := lgammaParts(a, k, l)
	switch {
	case x >= leastNormal:
		return fmath.FMA(u, v, rest)
	case a < leastNormal:
		return -fmath.Log(a)
	case a < nearPole: // the rest is −ln a, which cancels below
		k, l, rest = 0, 0, 0
	}

	// The reflection formula: ln |Γ(−a)| = −ln Γ(a) − ln a − ln(|sin πa|/π).
	const whole = 0x1p23 // adding it rounds to an integer, and all numbers above it are integers
	a = min(a, whole)
	r := fmath.Abs(a - (a + whole - whole))
	if r == 0 {
		return float32(math.Inf(1))
	}
	// sin(πr)/π = r + r³·P(r²) on r ≤ ½: 7.6e-11.
	p := coefficients{-1.644934, 0.811742, -0.19074538, 0.026104743, -0.0022154797}.at(5, r*r)
	kSine, lSine := logParts(fmath.FMA(p, r*r*r, r))
	product := float32(u * v) // near the zeros it cancels with the multiples of ln 2, so its rounding error is kept
	return -fmath.FMA(k+kSine, math.Ln2, product) - (fmath.FMA(u, v, -product) + rest + (l + lSine))
}

// lgammaParts takes a normal a above 0 with its logParts, and returns ln Γ(a) as u·v + rest.
// It has no else, as a warp with values from both ranges would take both branches anyway.
func lgammaParts(a, k, l float32) (u, v, rest float32) {
	d := a - 1
	if a < nearPole {
		d, rest = a, fmath.FMA(k, -math.Ln2, -l)
	}
	// ln Γ(1 + d) = d·(d − 1)·P(d − 1) on −¼ ≤ d ≤ 2: 3e-8.
	u, v = fmath.FMA(d, d, -d), coefficients{
		0.42278433, -0.10031741, 0.032965314, -0.0123809995, 0.004994957, -0.0021327175, 0.0009311019,
		-0.00032540975, 0.000154187, -0.00021171449, 5.8348163e-05, 8.351719e-05, 6.394592e-06, -3.6315276e-05,
	}.at(14, d-1)

	// Stirling's series is (a − ½)·(ln a − 1) + (ln 2π − 1)/2 + r·P(r²) for r = 1/a, on a ≥ 3: 1.2e-9.
	r := gpu.Reciprocal(a)
	tail := fmath.FMA(coefficients{0.083333164, -0.0027699366, 0.0006792465}.at(3, r*r), r, 0.41893853)
	if a >= 3 {
		return a - 0.5, fmath.FMA(k, math.Ln2, -1), fmath.FMA(a-0.5, l, tail)
	}
	return u, v, rest
}

// logParts returns k and l such that ln a = k·ln 2 + l, for a normal a above 0.
func logParts(a float32) (k, l float32) {
	const twoThirds, exponentBits = 0x3f2aaaab, 0xff800000
	exponent := (math.Float32bits(a) - twoThirds) & exponentBits
	f := math.Float32frombits(math.Float32bits(a)-exponent) - 1
	// ln(1 + f) = f + f²·P(f) on |f| ≤ ⅓: 2.7e-8.
	p := coefficients{-0.49999937, 0.333332, -0.2500775, 0.20011073, -0.1641703, 0.13997135, -0.15383598, 0.14020583}.at(8, f)
	return float32(int32(exponent)) * 0x1p-23, fmath.FMA(f*f, p, f)
}
