package kernels

import (
	"flag"
	"math"
	"testing"

	"github.com/opkiln/opkiln/internal/simd"
	"github.com/opkiln/opkiln/tensor"
)

var stride = flag.Uint64("stride", 4099, "test every n-th float32 for accuracy; 1 tests all")

// ulps returns the error of got, before any rounding, in the last places of a format.
func ulps(got, want float64, fractionBits, leastExponent int) float64 {
	if got == want || math.IsNaN(got) && math.IsNaN(want) || math.IsInf(got, 1) && want > math.MaxFloat32 {
		return 0
	}
	if math.IsNaN(got-want) || math.IsInf(want, 0) {
		return math.Inf(1)
	}
	return math.Ldexp(math.Abs(got-want), fractionBits-max(math.Ilogb(want), leastExponent))
}

func exact(f simd.Formula, x float32) float64 {
	return simd.Evaluate(f, float64(x), 0, 0, [3]float64{})
}

// eachFloat32 visits the ends of the formulas' ranges with their neighbours, and then every stride-th bit pattern.
func eachFloat32(visit func(x float32)) {
	for _, end := range []float32{0, 0x1p-126, 0.75, 1, 2, 3, 4, 7, 9, 14, 0x1p23, float32(math.Inf(1))} {
		for step := range uint32(2001) {
			x := math.Float32frombits(math.Float32bits(end) + step - 1000)
			visit(x)
			visit(-x)
		}
	}
	for bits := uint64(0); bits <= math.MaxUint32; bits += *stride {
		visit(math.Float32frombits(uint32(bits)))
	}
}

func TestLgammaKeepsTheLibrarysBounds(t *testing.T) {
	var worst, worstNearZero float64
	eachFloat32(func(x float32) {
		got, want := float64(lgamma(x)), exact(simd.Lgamma, x)
		if x < -2 && math.Abs(want) < 2 {
			worstNearZero = max(worstNearZero, math.Abs(got-want))
		} else {
			worst = max(worst, ulps(got, want, 23, -126))
		}
	})
	if t.Logf("%.2f ULP, or %.2g near the negative zeros", worst, worstNearZero); !(worst <= 4 && worstNearZero <= 6e-7) {
		t.Error("want 4 ULP, or 6e-7")
	}
}

// TestHalfGELURoundsAlmostCorrectly takes every half value and, as an epilogue does, float32 values too.
func TestHalfGELURoundsAlmostCorrectly(t *testing.T) {
	for dtype, format := range map[tensor.DType][2]int{tensor.Float16: {10, -14}, tensor.BFloat16: {7, -126}} {
		worst := 0.0
		visit := func(x float32) {
			worst = max(worst, ulps(float64(halfGELU(x)), exact(simd.GELU, x), format[0], format[1]))
		}
		for bits := range 1 << 16 {
			var x [1]float32
			tensor.Decode(x[:], dtype, []byte{byte(bits), byte(bits >> 8)})
			visit(x[0])
		}
		eachFloat32(visit)
		if t.Logf("%v: %.3f ULP before rounding", dtype, worst); !(worst <= 0.06) {
			t.Errorf("%v: want 0.06 ULP", dtype)
		}
	}
}
