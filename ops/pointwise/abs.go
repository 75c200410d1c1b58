package pointwise

import (
	"github.com/opkiln/opkiln/compute"
	"github.com/opkiln/opkiln/internal/fmath"
	"github.com/opkiln/opkiln/internal/job"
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
	case dtype.IsFloat() || (dtype == tensor.Int32 && c.OnDevice()):
		apply(&c, call.NewFormula(simd.Abs), dst, x)
	case c.OnDevice():
		c.Offload(&job.ComplexMap{Dst: dst, X: x})
	case dtype == tensor.Int32:
		applyLoop(&c, absInt32, dst, x)
	case c.Wide(dtype):
		applyLoop(&c, modulus[float64], dst, x)
	default:
		applyLoop(&c, modulus[float32], dst, x)
	}
	return c.Result(dst)
}

func absInt32(dst, x, _, _ []int32) {
	for i, v := range x[:len(dst)] {
		dst[i] = max(v, -v)
	}
}

func modulus[T simd.Float](dst, x, _, _ []T) {
	for i := range dst {
		dst[i] = T(fmath.Modulus(float64(x[2*i]), float64(x[2*i+1])))
	}
}
