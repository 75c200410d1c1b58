package pointwise

import (
	"math"

	"github.com/opkiln/opkiln/compute"
	"github.com/opkiln/opkiln/internal/fmath"
	"github.com/opkiln/opkiln/internal/job"
	"github.com/opkiln/opkiln/internal/memory"
	"github.com/opkiln/opkiln/internal/simd"
	"github.com/opkiln/opkiln/ops/internal/call"
	"github.com/opkiln/opkiln/tensor"
)

var absTypes = call.FloatsAnd(tensor.Int32, tensor.Complex32, tensor.Complex64, tensor.Complex128)

// Abs computes |x| for floats, int32 and complex numbers. The modulus of a complex
// number has the dtype of its parts, and no step of it overflows. The least int32
// stays as it is.
func Abs(cx *compute.Context, dst, x *tensor.Tensor) (*tensor.Tensor, error) {
	c := call.BeginAnywhere(cx, "pointwise.Abs")
	defer c.Close()
	if c.Input("x", x, absTypes...); c.Failed() {
		return c.Result(nil)
	}
	dst = c.Output("dst", dst, x.DType().Part(), x.Shape()...)
	switch dtype := x.DType(); {
	case !dtype.IsComplex():
		apply(&c, call.NewFormula(simd.Abs), dst, x)
	case c.OnDevice():
		c.Offload(&job.ComplexMap{Dst: dst, X: x})
	case c.Wide(dtype):
		loop[float64, float64]{format: asFloat64, kernel: wideModulus}.run(&c, dst, x)
	default:
		loop[float32, float32]{format: asFloat32, kernel: modulus}.run(&c, dst, x)
	}
	return c.Result(dst)
}

func wideModulus(dst, x, _, _ []float64, _ *[3]float64) {
	for i := range dst {
		dst[i] = fmath.Modulus(x[2*i], x[2*i+1])
	}
}

// modulus squares in float64, where that is exact and cannot overflow.
func modulus(dst, x, _, _ []float32, _ *[3]float32) {
	for i, z := range memory.Cast[[2]float32](x)[:len(dst)] {
		re, im := float64(z[0]), float64(z[1])
		length := math.Sqrt(re*re + im*im)
		if math.IsNaN(length) { // an infinite part wins over NaN
			length = math.Hypot(re, im)
		}
		dst[i] = float32(length)
	}
}
