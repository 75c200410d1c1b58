package vision

import (
	"github.com/opkiln/opkiln/compute"
	"github.com/opkiln/opkiln/internal/geom"
	"github.com/opkiln/opkiln/ops/internal/call"
	"github.com/opkiln/opkiln/tensor"
)

// BorderAlignParams are the parameters of BorderAlign and its backward pass.
type BorderAlignParams struct {
	// PoolSize is the number of steps along each side of a box, 1 to 65536.
	PoolSize int
}

// boxSides are the top, the left, the bottom and the right.
const boxSides = 4

// BorderAlign pools the sides of boxes [N, K, 4] of (x1, y1, x2, y2), in pixels, out of a float map
// x [N, H, W, 4·C], into [N, K, 4, C], as BorderDet does. The top, left, bottom and right each read
// their own C channels, at the points 0 to PoolSize: the first two from (x1, y1), the others from (x2, y2).
//
// A value is the largest bilinear sample, the first among equals, and its index is that point.
// A sample is 0 if it is more than a pixel off the map, or its place is not finite. A NaN wins
// only at point 0.
//
// It picks an index, so it computes in float32 (float64 for float64) also under a Reference context.
func BorderAlign(cx *compute.Context, dst Indexed, x, boxes *tensor.Tensor, p BorderAlignParams) (Indexed, error) {
	c := call.Begin(cx, "vision.BorderAlign")
	defer c.Close()
	if p.check(&c, "x", x, boxes); !c.Failed() {
		dst.Values = c.Output("dst", dst.Values, x.DType(), x.Shape()[0], boxes.Shape()[1], boxSides, x.Shape()[3]/boxSides)
	}
	switch dst = dst.withIndices(&c); {
	case c.Failed() || dst.Values.Len() == 0:
	case x.DType() == tensor.Float64:
		searchBorders[float64](&c, dst, x, boxes, p)
	default:
		searchBorders[float32](&c, dst, x, boxes, p)
	}
	return call.Results(&c, dst)
}

// BorderAlignBackward spreads each element of grad [N, K, 4, C] over the pixels of dst [N, H, W, 4·C]
// around the point that BorderAlign's indices name. dst gives the size of the map, so it must not be nil.
func BorderAlignBackward(cx *compute.Context, dst, grad, boxes, indices *tensor.Tensor, p BorderAlignParams) (*tensor.Tensor, error) {
	c := call.Begin(cx, "vision.BorderAlignBackward")
	defer c.Close()
	p.check(&c, "dst", dst, boxes)
	if c.Like("grad", grad, dst); !c.Failed() {
		c.Shape("grad", grad, dst.Shape()[0], boxes.Shape()[1], boxSides, dst.Shape()[3]/boxSides)
	}
	switch {
	case c.Failed():
	case dst.DType() == tensor.Float64:
		spreadBorders[float64, float64](&c, dst, grad, boxes, indices, p)
	case c.Wide(dst.DType()):
		spreadBorders[float32, float64](&c, dst, grad, boxes, indices, p)
	default:
		spreadBorders[float32, float32](&c, dst, grad, boxes, indices, p)
	}
	return c.Result(dst)
}

func (p BorderAlignParams) check(c *call.Call, arg string, x, boxes *tensor.Tensor) {
	checkFeatures(c, arg, x)
	call.Require(c, p.PoolSize > 0 && p.PoolSize <= geom.MaxSamples, "PoolSize", "1 to 65536", p.PoolSize)
	if c.Like("boxes", boxes, x); !c.Failed() {
		c.Shape("boxes", boxes, x.Shape()[0], call.Any, 4)
		call.Require(c, x.Shape()[3]%boxSides == 0, arg, "a multiple of 4 channels", x.Shape()[3])
	}
}
