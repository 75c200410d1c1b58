package vision

import (
	"math"

	"github.com/opkiln/opkiln/compute"
	"github.com/opkiln/opkiln/internal/geom"
	"github.com/opkiln/opkiln/internal/simd"
	"github.com/opkiln/opkiln/internal/taps"
	"github.com/opkiln/opkiln/internal/work"
	"github.com/opkiln/opkiln/ops/internal/call"
	"github.com/opkiln/opkiln/tensor"
)

// RotatedFeatureAlignParams are the parameters of RotatedFeatureAlign and its backward pass.
type RotatedFeatureAlignParams struct {
	// SpatialScale takes box coordinates to the map's. It is above 0.
	SpatialScale float64

	// Points is 1 for the centre of a box, or 5 for that and its corners.
	Points int
}

// RotatedFeatureAlign adds to each pixel of a float map x the bilinear samples at the points of its
// own box, as R3Det does. boxes [N, H, W, 5] are (centre y, centre x, width, height, angle in
// radians). A sample is 0 if it is more than a pixel off the map, or its place is not finite.
func RotatedFeatureAlign(cx *compute.Context, dst, x, boxes *tensor.Tensor, p RotatedFeatureAlignParams) (*tensor.Tensor, error) {
	return p.align(call.Begin(cx, "vision.RotatedFeatureAlign"), dst, "x", x, boxes, false)
}

// RotatedFeatureAlignBackward is the adjoint of RotatedFeatureAlign.
func RotatedFeatureAlignBackward(cx *compute.Context, dst, grad, boxes *tensor.Tensor, p RotatedFeatureAlignParams) (*tensor.Tensor, error) {
	return p.align(call.Begin(cx, "vision.RotatedFeatureAlignBackward"), dst, "grad", grad, boxes, true)
}

func (p *RotatedFeatureAlignParams) align(c call.Call, dst *tensor.Tensor, arg string, src, boxes *tensor.Tensor, backward bool) (*tensor.Tensor, error) {
	defer c.Close()
	checkFeatures(&c, arg, src)
	checkScale(&c, p.SpatialScale, src)
	call.Require(&c, p.Points == 1 || p.Points == 5, "Points", "1 or 5", p.Points)
	if c.Like("boxes", boxes, src); !c.Failed() {
		c.Shape("boxes", boxes, src.Shape()[0], src.Shape()[1], src.Shape()[2], 5)
		dst = c.Output("dst", dst, src.DType(), src.Shape()...)
	}
	aligned, x := dst, src
	if backward {
		aligned, x = src, dst
	}
	switch {
	case c.Failed():
	case x.DType() == tensor.Float64:
		addKeyPoints[float64, float64](&c, aligned, x, boxes, p, backward)
	case c.Wide(x.DType()):
		addKeyPoints[float32, float64](&c, aligned, x, boxes, p, backward)
	default:
		addKeyPoints[float32, float32](&c, aligned, x, boxes, p, backward)
	}
	return c.Result(dst)
}

// addKeyPoints picks samples in I and weighs them in T.
func addKeyPoints[I, T simd.Float](c *call.Call, aligned, x, boxes *tensor.Tensor, p *RotatedFeatureAlignParams, backward bool) {
	s := &keyPoints[I, T]{c.Context, newGrid(aligned, x), call.Values[I](c, boxes), I(p.SpatialScale), p.Points}
	applyTaps(c, taps.Map[T]{Lister: s, GroupRows: s.width}, aligned, x, everywhere, backward, boxes)
}

// keyPoints lists the taps of RotatedFeatureAlign, a row of the map to a group.
type keyPoints[I, T simd.Float] struct {
	cx *compute.Context
	grid
	boxes  []I
	scale  I
	points int
}

func (k *keyPoints[I, T]) MaxTaps(int) int { return k.width * (1 + 4*k.points) }

func (k *keyPoints[I, T]) List(row int, to taps.List[T]) taps.List[T] {
	frame := work.Frame(k.cx)
	defer frame.Close()
	s, boxes := newSamples[I, T](&frame, &k.grid, k.width*k.points), k.boxes[5*row*k.width:][:5*k.width]
	if placeKeyPoints(s.ys, s.xs, boxes, T(k.scale), k.points); s.roughYs != nil {
		placeKeyPoints(s.roughYs, s.roughXs, boxes, k.scale, k.points)
	}
	rows, weights := s.list(len(s.ys), (row-row%k.height)*k.width, 1)
	for col := range k.width {
		to.Rows, to.Weights = append(to.Rows, int32(row*k.width+col)), append(to.Weights, 1)
		to.Counts = append(to.Counts, 1+to.AddSamples(rows[4*k.points*col:][:4*k.points], weights[4*k.points*col:]))
	}
	return to
}

// placeKeyPoints writes the places of so many points of each box.
func placeKeyPoints[I, T simd.Float](ys, xs []T, boxes []I, scale T, points int) {
	for i := range len(boxes) / 5 {
		box := boxes[5*i:][:5]
		scaled := geom.Rotated[T]{Y: T(T(box[0]) * scale), X: T(T(box[1]) * scale), HalfW: T(box[2]) * scale / 2, HalfH: T(box[3]) * scale / 2}
		if points > 1 {
			sin, cos := math.Sincos(float64(box[4]))
			scaled.Sin, scaled.Cos = T(sin), T(cos)
		}
		for point := range points {
			ys[i*points+point], xs[i*points+point] = geom.KeyPoint(scaled, point)
		}
	}
}
