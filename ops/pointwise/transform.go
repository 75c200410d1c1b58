package pointwise

import (
	"github.com/opkiln/opkiln/compute"
	"github.com/opkiln/opkiln/internal/job"
	"github.com/opkiln/opkiln/internal/simd"
	"github.com/opkiln/opkiln/ops/internal/call"
	"github.com/opkiln/opkiln/tensor"
)

// TransformParams are the parameters of Transform. Real dtypes use the real parts.
type TransformParams struct{ Alpha, Beta complex128 }

var transformTypes = call.FloatsAnd(tensor.Int32, tensor.Complex64, tensor.Complex128)

// Transform computes Alpha·x + Beta for floats, int32 and complex numbers. For
// int32 both are truncated and results wrap.
func Transform(cx *compute.Context, dst, x *tensor.Tensor, p TransformParams) (*tensor.Tensor, error) {
	c := call.BeginAnywhere(cx, "pointwise.Transform")
	defer c.Close()
	c.Input("x", x, transformTypes...)
	if dst = outputLike(&c, dst, x); c.Failed() {
		return c.Result(nil)
	}
	alpha, beta := p.Alpha, p.Beta
	if x.DType() == tensor.Complex64 {
		alpha, beta = complex128(complex64(alpha)), complex128(complex64(beta))
	}
	switch {
	case x.DType().IsFloat():
		apply(&c, call.NewFormula(simd.Affine, real(p.Alpha), real(p.Beta)), dst, x)
	case x.DType() == tensor.Int32:
		applyInt32(&c, call.NewFormula(simd.Affine, real(p.Alpha), real(p.Beta)), int32Affine, dst, x)
	case c.OnDevice():
		c.Offload(&job.ComplexMap{Alpha: alpha, Beta: beta, Dst: dst, X: x})
	case x.DType() == tensor.Complex128:
		applyLoop(&c, complexAffine[float64](alpha, beta), dst, x)
	default:
		applyLoop(&c, complexAffine[float32](alpha, beta), dst, x)
	}
	return c.Result(dst)
}

func int32Affine(p [3]int32) loop[int32] {
	alpha, beta := p[0], p[1]
	return func(dst, x, _, _ []int32) {
		for i, v := range x[:len(dst)] {
			dst[i] = alpha*v + beta
		}
	}
}

// complexAffine works in float64 for every T, as the parts of a product cancel.
func complexAffine[T simd.Float](alpha, beta complex128) loop[T] {
	return func(dst, x, _, _ []T) {
		for i := 0; i+1 < len(dst); i += 2 {
			y := alpha*complex(float64(x[i]), float64(x[i+1])) + beta
			dst[i], dst[i+1] = T(real(y)), T(imag(y))
		}
	}
}
