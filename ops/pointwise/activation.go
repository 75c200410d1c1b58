package pointwise

import (
	"github.com/opkiln/opkiln/compute"
	"github.com/opkiln/opkiln/ops"
	"github.com/opkiln/opkiln/ops/internal/call"
	"github.com/opkiln/opkiln/tensor"
)

// Activate applies an activation to floats. The result has x's shape, except that
// GLU halves one axis.
//
// A mode that multiplies x by a gate takes its limit of 0 at −∞. Near its lower
// corner, HardSigmoid with a Gamma that float32 cannot hold is within 6e-8·|Scale|
// and not 4 ULP. GLU in float32 takes σ(b) as 0 below b = −120.
func Activate(cx *compute.Context, dst, x *tensor.Tensor, a ops.Activation) (*tensor.Tensor, error) {
	c := call.BeginAnywhere(cx, "pointwise.Activate")
	defer c.Close()
	c.Input("x", x, call.Floats...)
	f := c.Activation(&a)
	if a.Mode != ops.GLU {
		dst = outputLike(&c, dst, x)
		apply(&c, f, dst, x)
		return c.Result(dst)
	}
	values, gates := halves(&c, x, call.Or(a.Axis, -1))
	dst = outputLike(&c, dst, values)
	apply(&c, f, dst, values, gates)
	return c.Result(dst)
}

func halves(c *call.Call, x *tensor.Tensor, axis int) (first, second *tensor.Tensor) {
	if c.Failed() {
		return nil, nil
	}
	if axis < -x.Rank() || axis >= x.Rank() {
		c.Reject("Axis", "an axis of "+x.String(), axis)
		return nil, nil
	}
	axis = (axis + x.Rank()) % x.Rank()
	size := x.Shape()[axis]
	call.Require(c, size%2 == 0, "x", "an even size along the axis that GLU halves", size)
	return tensor.Must(x.Slice(axis, 0, size/2)), tensor.Must(x.Slice(axis, size/2, size))
}
