package vision

import (
	"github.com/opkiln/opkiln/compute"
	"github.com/opkiln/opkiln/internal/geom"
	"github.com/opkiln/opkiln/internal/job"
	"github.com/opkiln/opkiln/internal/simd"
	"github.com/opkiln/opkiln/internal/taps"
	"github.com/opkiln/opkiln/ops/internal/call"
	"github.com/opkiln/opkiln/tensor"
)

// RoIAlignParams are the parameters of RoIAlign and its kin.
type RoIAlignParams struct {
	// Each box is cut into so many bins. They may be 0 when dst is given, and the
	// backward passes take them from the gradient.
	PooledHeight, PooledWidth int

	// SpatialScale takes box coordinates to the map's. It is above 0.
	SpatialScale float64

	// SamplingRatio is the number of samples along each side of a bin. With 0 or
	// less, it is that side's length rounded up.
	SamplingRatio int

	// Aligned moves boxes half a pixel towards the origin. Without it, a box is at
	// least one pixel a side.
	Aligned bool
}

// RoIAlign pools boxes [R, 5] of (image, x1, y1, x2, y2) out of a float map x,
// into [R, PooledHeight, PooledWidth, C]. A bin is the mean of its bilinear
// samples. Those more than a pixel off the map count as 0.
//
// Boxes have x's dtype and are finite, and their image numbers, truncated, lie in
// [0, N). An inverted box is sampled as it is.
func RoIAlign(cx *compute.Context, dst, x, boxes *tensor.Tensor, p RoIAlignParams) (*tensor.Tensor, error) {
	c := call.BeginAnywhere(cx, "vision.RoIAlign")
	defer c.Close()
	dst = pooledOutput(&c, dst, x, boxes, &p)
	average(&c, dst, x, boxes, &p, false)
	return c.Result(dst)
}

// RoIAlignBackward is the adjoint of RoIAlign: it spreads grad [R, PH, PW, C] over
// dst [N, H, W, C]. dst gives the size of the map, so it must not be nil.
func RoIAlignBackward(cx *compute.Context, dst, grad, boxes *tensor.Tensor, p RoIAlignParams) (*tensor.Tensor, error) {
	c := call.BeginAnywhere(cx, "vision.RoIAlignBackward")
	defer c.Close()
	checkBackward(&c, dst, grad, boxes)
	average(&c, grad, dst, boxes, &p, true)
	return c.Result(dst)
}

func (p *RoIAlignParams) checkSampling(c *call.Call, x *tensor.Tensor) {
	checkScale(c, p.SpatialScale, x)
	call.Require(c, p.SamplingRatio <= geom.MaxSamples, "SamplingRatio", "65536 at most", p.SamplingRatio)
}

func (p *RoIAlignParams) job(pooled Maxima, x, boxes *tensor.Tensor, backward bool) *job.RoIAlign {
	return &job.RoIAlign{
		Pooled: pooled.Values, X: pooled.X, Y: pooled.Y, Map: x, Boxes: boxes, Backward: backward,
		Aligned: p.Aligned, Scale: p.SpatialScale, SamplingRatio: p.SamplingRatio,
	}
}

// average computes pooled from the map x, or backward, x from pooled.
func average(c *call.Call, pooled, x, boxes *tensor.Tensor, p *RoIAlignParams, backward bool) {
	switch p.checkSampling(c, x); {
	case c.Failed():
	case c.OnDevice():
		c.Offload(p.job(Maxima{Values: pooled}, x, boxes, backward))
	case x.DType() == tensor.Float64:
		averageAs[float64, float64](c, pooled, x, boxes, p, backward)
	case c.Wide(x.DType()):
		averageAs[float32, float64](c, pooled, x, boxes, p, backward)
	default:
		averageAs[float32, float32](c, pooled, x, boxes, p, backward)
	}
}

// averageAs picks samples in I and weighs them in T.
func averageAs[I, T simd.Float](c *call.Call, pooled, x, boxes *tensor.Tensor, p *RoIAlignParams, backward bool) {
	bins := &binMeans[I, T]{placeBoxes[I, T](c, pooled, x, boxes, p)}
	if c.Failed() {
		return
	}
	m := taps.Map[T]{Lister: bins, GroupRows: bins.binRows * bins.binCols}
	if !backward {
		m.Order = nearbyOrder(&c.Frame, bins.regions, bins.width)
	}
	applyTaps(c, m, pooled, x, bins.coverage(), backward, nil)
}
