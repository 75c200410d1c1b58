// Package boxes holds operators on upright and rotated boxes. Package ops states
// the conventions of all calls.
//
// An upright box is (x1, y1, x2, y2). A rotated box is (cx, cy, w, h, θ), with θ
// in radians and the corners (cx + u·cos θ − v·sin θ, cy + u·sin θ + v·cos θ) for
// u = ±w/2, v = ±h/2. It overlaps nothing if its area is below 1e-14, if it has a
// NaN or an infinity, or if a coordinate or size exceeds 1e18.
//
// Suppression picks indices, so it compares in float32 (float64 for float64
// boxes) also under a Reference context, which only does without the spatial index.
package boxes

import (
	"github.com/opkiln/opkiln/compute"
	"github.com/opkiln/opkiln/internal/job"
	"github.com/opkiln/opkiln/ops/internal/call"
	"github.com/opkiln/opkiln/tensor"
)

// A Ratio is what an intersection is divided by.
type Ratio uint8

// The ratios.
const (
	IoU Ratio = iota // the union
	IoF              // the area of the first box
)

// OverlapParams are the parameters of Overlaps.
type OverlapParams struct {
	Ratio   Ratio
	Aligned bool // pair a[i] with b[i] only

	// Offset is added to every side: 1 if coordinates are inclusive pixel numbers.
	// It is also the least denominator.
	Offset int
}

// Overlaps computes the overlap of each upright box of a [M, 4] with each of
// b [N, 4], as [M, N], or as [M] if aligned. Inverted boxes are taken as they are,
// and 0/0 is NaN.
func Overlaps(cx *compute.Context, dst, a, b *tensor.Tensor, p OverlapParams) (*tensor.Tensor, error) {
	c := call.BeginAnywhere(cx, "boxes.Overlaps")
	defer c.Close()
	call.Require(&c, p.Offset == 0 || p.Offset == 1, "Offset", "0 or 1", p.Offset)
	return overlaps(&c, dst, a, b, pairs{p, false})
}

// RotatedOverlapParams are the parameters of RotatedOverlaps.
type RotatedOverlapParams struct {
	Ratio   Ratio
	Aligned bool // pair a[i] with b[i] only
}

// RotatedOverlaps computes the overlap of each rotated box of a [M, 5] with each of
// b [N, 5], as [M, N], or as [M] if aligned. Results lie in [0, 1] and are exactly
// 0 for boxes that are apart. Shared and nearly parallel edges are no special case:
// the error is a few ULP of 1, times the ratio of a box's length to its width.
func RotatedOverlaps(cx *compute.Context, dst, a, b *tensor.Tensor, p RotatedOverlapParams) (*tensor.Tensor, error) {
	c := call.BeginAnywhere(cx, "boxes.RotatedOverlaps")
	defer c.Close()
	return overlaps(&c, dst, a, b, pairs{OverlapParams{Ratio: p.Ratio, Aligned: p.Aligned}, true})
}

func overlaps(c *call.Call, dst, a, b *tensor.Tensor, p pairs) (*tensor.Tensor, error) {
	call.Require(c, p.Ratio <= IoF, "Ratio", "IoU or IoF", p.Ratio)
	c.Input("a", a, call.Floats...)
	c.Like("b", b, a)
	c.Shape("a", a, call.Any, p.width())
	if c.Shape("b", b, call.Any, p.width()); c.Failed() {
		return c.Result(nil)
	}
	m, n := a.Shape()[0], b.Shape()[0]
	switch {
	case !p.Aligned:
		dst = c.Output("dst", dst, a.DType(), m, n)
	case m+n == 0 && dst != nil && dst.Len() == 0: // MLU-OPS gives this result the shape [0, 1]
	default:
		c.Shape("b", b, m, p.width())
		dst = c.Output("dst", dst, a.DType(), m)
	}
	switch {
	case c.Failed() || dst.Len() == 0:
	case c.OnDevice():
		c.Offload(&job.Overlaps{Dst: dst, A: a, B: b, Rotated: p.rotated, Aligned: p.Aligned, ByFirst: p.Ratio == IoF, Offset: float64(p.Offset)})
	case c.Wide(a.DType()):
		comparePairs[float64](c, dst, a, b, p)
	default:
		comparePairs[float32](c, dst, a, b, p)
	}
	return c.Result(dst)
}
