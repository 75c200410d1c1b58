package pointwise

import (
	"github.com/opkiln/opkiln/compute"
	"github.com/opkiln/opkiln/internal/simd"
	"github.com/opkiln/opkiln/ops/internal/call"
	"github.com/opkiln/opkiln/tensor"
)

var sqrtTypes = call.FloatsAnd(tensor.Int32)

// Sqrt computes √x for floats, correctly rounded, and for int32, which gives
// float32. It is NaN below −0.
func Sqrt(cx *compute.Context, dst, x *tensor.Tensor) (*tensor.Tensor, error) {
	c := call.BeginAnywhere(cx, "pointwise.Sqrt")
	defer c.Close()
	if c.Input("x", x, sqrtTypes...); c.Failed() {
		return c.Result(nil)
	}
	dtype := x.DType()
	if dtype == tensor.Int32 {
		dtype = tensor.Float32
	}
	dst = c.Output("dst", dst, dtype, x.Shape()...)
	apply(&c, call.NewFormula(simd.Sqrt), dst, x)
	return c.Result(dst)
}

// SqrtBackward computes the gradient grad/(2y) of Sqrt from its result y. All three
// tensors have one float dtype and one shape.
func SqrtBackward(cx *compute.Context, dst, y, grad *tensor.Tensor) (*tensor.Tensor, error) {
	c := call.BeginAnywhere(cx, "pointwise.SqrtBackward")
	defer c.Close()
	c.Input("y", y, call.Floats...)
	if c.Like("grad", grad, y); c.Failed() {
		return c.Result(nil)
	}
	c.Shape("grad", grad, y.Shape()...)
	dst = outputLike(&c, dst, y)
	apply(&c, call.NewFormula(simd.HalfQuotient), dst, grad, y)
	return c.Result(dst)
}
