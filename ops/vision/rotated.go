package vision

import (
	"math"

	"github.com/opkiln/opkiln/compute"
	"github.com/opkiln/opkiln/internal/geom"
	"github.com/opkiln/opkiln/internal/job"
	"github.com/opkiln/opkiln/ops/internal/call"
	"github.com/opkiln/opkiln/tensor"
)

// RoIAlignRotatedParams are the parameters of RoIAlignRotated and its backward pass.
type RoIAlignRotatedParams struct {
	// Each box is cut into so many bins. Both may be 0 when dst or the gradient gives them.
	PooledHeight, PooledWidth int

	// SpatialScale takes box coordinates to the map's. It is 0 or more.
	SpatialScale float64

	// SamplingRatio is the number of samples along each side of a bin, 1024 at most.
	// With 0, it is that side's length rounded up.
	SamplingRatio int

	// Aligned moves boxes half a pixel towards the origin. Without it, a box is at
	// least one pixel a side.
	Aligned bool

	// Clockwise negates the angles.
	Clockwise bool
}

// RoIAlignRotated is RoIAlign for boxes [R, 6] of (image, centre x, centre y, width,
// height, angle in radians). The point of a box that is q along its width and p
// along its height lies p·sin + q·cos to the right of its centre, and p·cos − q·sin below.
//
// Boxes are finite, with at most 2^20 samples in a bin. If Aligned, no size is negative.
func RoIAlignRotated(cx *compute.Context, dst, x, boxes *tensor.Tensor, p RoIAlignRotatedParams) (*tensor.Tensor, error) {
	c := call.BeginAnywhere(cx, "vision.RoIAlignRotated")
	defer c.Close()
	if rows, cols := checkRotated(&c, "x", x, boxes, &p, dst != nil); !c.Failed() {
		dst = c.Output("dst", dst, x.DType(), boxes.Shape()[0], rows, cols, x.Shape()[3])
		checkRows(&c, "dst", dst)
	}
	if c.OnDevice() {
		c.Offload(p.job(dst, x, boxes, false))
	} else {
		averageRotated(&c, dst, x, boxes, &p, false)
	}
	return c.Result(dst)
}

// RoIAlignRotatedBackward is the adjoint of RoIAlignRotated: it spreads grad
// [R, PH, PW, C] over dst [N, H, W, C]. dst gives the size of the map, so it must not be nil.
func RoIAlignRotatedBackward(cx *compute.Context, dst, grad, boxes *tensor.Tensor, p RoIAlignRotatedParams) (*tensor.Tensor, error) {
	c := call.BeginAnywhere(cx, "vision.RoIAlignRotatedBackward")
	defer c.Close()
	rows, cols := checkRotated(&c, "dst", dst, boxes, &p, true)
	if c.Like("grad", grad, dst); !c.Failed() {
		c.Shape("grad", grad, boxes.Shape()[0], rows, cols, dst.Shape()[3])
		checkRows(&c, "grad", grad)
	}
	if c.OnDevice() {
		c.Offload(p.job(grad, dst, boxes, true))
	} else {
		averageRotated(&c, grad, dst, boxes, &p, true)
	}
	return c.Result(dst)
}

func (p *RoIAlignRotatedParams) job(pooled, x, boxes *tensor.Tensor, backward bool) *job.RoIAlign {
	return &job.RoIAlign{
		Pooled: pooled, Map: x, Boxes: boxes, Backward: backward, Rotated: true, Clockwise: p.Clockwise,
		Aligned: p.Aligned, Scale: p.SpatialScale, SamplingRatio: p.SamplingRatio,
	}
}

// checkRotated returns the bins of a box, as checkBins does.
func checkRotated(c *call.Call, arg string, x, boxes *tensor.Tensor, p *RoIAlignRotatedParams, given bool) (rows, cols int) {
	checkFeatures(c, arg, x)
	c.Like("boxes", boxes, x)
	if c.Shape("boxes", boxes, call.Any, 6); c.Failed() {
		return 0, 0
	}
	scale := call.Scalar(p.SpatialScale, x.DType())
	call.Require(c, scale >= 0 && scale <= math.MaxFloat64, "SpatialScale", "a finite number, 0 or more", p.SpatialScale)
	call.Require(c, p.SamplingRatio >= 0 && p.SamplingRatio <= mostUnmerged, "SamplingRatio", "0 to 1024", p.SamplingRatio)
	return checkBins(c, p.PooledHeight, p.PooledWidth, given)
}

// tiltingOf returns the parameters of a call whose pooled tensor has been checked.
func tiltingOf[T geom.Float](pooled *tensor.Tensor, p *RoIAlignRotatedParams) geom.Tilting[T] {
	return geom.Tilting[T]{
		Scale: T(call.Scalar(p.SpatialScale, pooled.DType())), BinRows: pooled.Shape()[1], BinCols: pooled.Shape()[2],
		Ratio: p.SamplingRatio, Aligned: p.Aligned, Clockwise: p.Clockwise,
	}
}

// mostUnmerged bounds the SamplingRatio of an operator whose work grows as its square.
const mostUnmerged = 1024
