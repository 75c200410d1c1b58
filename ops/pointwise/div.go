package pointwise

import (
	"github.com/opkiln/opkiln/compute"
	"github.com/opkiln/opkiln/internal/simd"
	"github.com/opkiln/opkiln/ops/internal/call"
	"github.com/opkiln/opkiln/tensor"
)

// Div computes x/y for floats, correctly rounded. Both broadcast to dst.
func Div(cx *compute.Context, dst, x, y *tensor.Tensor) (*tensor.Tensor, error) {
	c := call.BeginAnywhere(cx, "pointwise.Div")
	defer c.Close()
	c.Input("x", x, call.Floats...)
	c.Like("y", y, x)
	dst = broadcastOutput(&c, dst, x, y)
	apply(&c, call.NewFormula(simd.Div), dst, x, y)
	return c.Result(dst)
}
