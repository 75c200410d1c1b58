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
	case !x.DType().IsComplex():
		apply(&c, call.NewFormula(simd.Affine, real(p.Alpha), real(p.Beta)), dst, x)
	case c.OnDevice():
		c.Offload(&job.ComplexMap{Alpha: alpha, Beta: beta, Dst: dst, X: x})
	case x.DType() == tensor.Complex128:
		loop[float64, complex128]{format: asFloat64, kernel: complexAffine[float64], params: [3]complex128{alpha, beta}}.run(&c, dst, x)
	default:
		loop[float32, complex128]{format: asFloat32, kernel: complexAffine[float32], params: [3]complex128{alpha, beta}}.run(&c, dst, x)
	}
	return c.Result(dst)
}

// complexAffine works in float64 for every T, as the parts of a product cancel.
func complexAffine[T simd.Float](dst, x, _, _ []T, p *[3]complex128) {
	alpha, beta := p[0], p[1]
	for i := 0; i+1 < len(dst); i += 2 {
		y := alpha*complex(float64(x[i]), float64(x[i+1])) + beta
		dst[i], dst[i+1] = T(real(y)), T(imag(y))
	}
}
