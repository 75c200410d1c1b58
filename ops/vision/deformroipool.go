package vision

import (
	"math"

	"github.com/opkiln/opkiln/compute"
	"github.com/opkiln/opkiln/ops/internal/call"
	"github.com/opkiln/opkiln/tensor"
)

// DeformRoIPoolParams are the parameters of DeformRoIPool and its backward pass.
type DeformRoIPoolParams struct {
	// These are as in RoIAlignParams. If the backward pass is given sizes, they are the gradient's.
	PooledHeight, PooledWidth int
	SpatialScale              float64
	SamplingRatio             int

	// Gamma scales the offsets. It is finite, and usually 0.1.
	Gamma float64
}

// DeformRoIPoolGrads are the results of DeformRoIPoolBackward.
type DeformRoIPoolGrads struct{ X, Offsets *tensor.Tensor }

// DeformRoIPool is aligned RoIAlign in which each bin moves: by Gamma times the box's width times
// offsets[r, 0, i, j] in x, and by Gamma times its height times offsets[r, 1, i, j] in y. offsets
// [R, 2, PH, PW] may be nil. A bin whose offset is not finite is 0.
func DeformRoIPool(cx *compute.Context, dst, x, boxes, offsets *tensor.Tensor, p DeformRoIPoolParams) (*tensor.Tensor, error) {
	c := call.Begin(cx, "vision.DeformRoIPool")
	defer c.Close()
	dst = pooledOutput(&c, dst, x, boxes, p.unmoved())
	p.pool(&c, &movedCall{pooled: dst, x: x, boxes: boxes, offsets: offsets})
	return c.Result(dst)
}

// DeformRoIPoolBackward returns the gradients of DeformRoIPool, given grad [R, PH, PW, C]. Tensors of
// dst that are nil are allocated; Offsets is nil exactly if offsets is.
//
// The gradient of the offsets is that of mmcv and MLU-OPS. It is the true one for samples within
// the outermost centres. In the pixel before the first centre it extrapolates the first two
// pixels, and from the last centre on it is 0.
func DeformRoIPoolBackward(cx *compute.Context, dst DeformRoIPoolGrads, grad, x, boxes, offsets *tensor.Tensor, p DeformRoIPoolParams) (DeformRoIPoolGrads, error) {
	c := call.Begin(cx, "vision.DeformRoIPoolBackward")
	defer c.Close()
	checkMap(&c, "x", x, boxes)
	if checkBackward(&c, x, grad, boxes); c.Failed() {
		return DeformRoIPoolGrads{}, c.Err()
	}
	if p.PooledHeight != 0 || p.PooledWidth != 0 {
		c.Shape("grad", grad, boxes.Shape()[0], p.PooledHeight, p.PooledWidth, x.Shape()[3])
	}
	dst.X = c.Output("dst.X", dst.X, x.DType(), x.Shape()...)
	if offsets != nil {
		dst.Offsets = c.Output("dst.Offsets", dst.Offsets, x.DType(), grad.Shape()[0], 2, grad.Shape()[1], grad.Shape()[2])
	} else {
		call.Require(&c, dst.Offsets == nil, "dst.Offsets", "nil, as there are no offsets", dst.Offsets)
	}
	p.pool(&c, &movedCall{grad, x, boxes, offsets, dst})
	return call.Results(&c, dst)
}

// A movedCall is the tensors of either direction. Only a backward pass has grads.
type movedCall struct {
	pooled, x, boxes, offsets *tensor.Tensor
	grads                     DeformRoIPoolGrads
}

func (p *DeformRoIPoolParams) unmoved() *RoIAlignParams {
	return &RoIAlignParams{p.PooledHeight, p.PooledWidth, p.SpatialScale, p.SamplingRatio, true}
}

func (p *DeformRoIPoolParams) pool(c *call.Call, t *movedCall) {
	if p.unmoved().checkSampling(c, t.x); c.Failed() {
		return
	}
	call.Require(c, math.Abs(call.Scalar(p.Gamma, t.x.DType())) <= math.MaxFloat64, "Gamma", "a finite number", p.Gamma)
	if t.offsets != nil {
		c.Like("offsets", t.offsets, t.x)
		c.Shape("offsets", t.offsets, t.pooled.Shape()[0], 2, t.pooled.Shape()[1], t.pooled.Shape()[2])
	}
	switch {
	case c.Failed():
	case t.offsets == nil && t.grads.X == nil:
		average(c, t.pooled, t.x, t.boxes, p.unmoved(), false)
	case t.offsets == nil:
		average(c, t.pooled, t.grads.X, t.boxes, p.unmoved(), true)
	case t.x.DType() == tensor.Float64:
		averageMoved[float64, float64](c, t, p)
	case c.Wide(t.x.DType()):
		averageMoved[float32, float64](c, t, p)
	default:
		averageMoved[float32, float32](c, t, p)
	}
}
