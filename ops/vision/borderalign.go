package vision

import (
	"math"

	"github.com/opkiln/opkiln/compute"
	"github.com/opkiln/opkiln/internal/geom"
	"github.com/opkiln/opkiln/internal/scratch"
	"github.com/opkiln/opkiln/internal/simd"
	"github.com/opkiln/opkiln/internal/taps"
	"github.com/opkiln/opkiln/internal/work"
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
	if !c.Failed() {
		spread := instance(&c, dst, spreadBorders[float32, float32], spreadBorders[float32, float64], spreadBorders[float64, float64])
		spread(&c, dst, grad, boxes, indices, p)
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

// borders lists the taps of BorderAlign. It picks samples in I and weighs them in T.
type borders[I, T simd.Float] struct {
	grid
	boxes          []I
	ofImage, steps int
	points         []int32 // 0 to steps
}

func newBorders[I, T simd.Float](c *call.Call, x, boxes *tensor.Tensor, p BorderAlignParams) *borders[I, T] {
	points := scratch.Take[int32](&c.Frame, p.PoolSize+1)
	for t := range points {
		points[t] = int32(t)
	}
	return &borders[I, T]{grid{height: x.Shape()[1], width: x.Shape()[2]}, call.Values[I](c, boxes), boxes.Shape()[1], p.PoolSize, points}
}

// list replaces the taps in a list by those of some points of a side, as a simd.SampleKernel takes
// them, in the image that starts at the given pixel.
func (b *borders[I, T]) list(to *taps.List[T], image, box, side int, points []int32) {
	at := b.boxes[4*box:][:4]
	rough := geom.Rect[I]{X1: at[0], Y1: at[1], X2: at[2], Y2: at[3]}
	exact := geom.Rect[T]{X1: T(at[0]), Y1: T(at[1]), X2: T(at[2]), Y2: T(at[3])}
	to.Rows, to.Weights = to.Rows[:0], to.Weights[:0]
	for _, t := range points {
		if y, x := geom.BorderPoint(rough, side, int(t), b.steps); onMap(&b.grid, y, x) {
			y, x := geom.BorderPoint(exact, side, int(t), b.steps)
			addSample(to, &b.grid, image, y, x, 1)
		} else {
			addNoSample(to)
		}
	}
}

// reach bounds the y of a box's points, with room for their rounding.
func (b *borders[I, T]) reach(box int) (top, bottom float64) {
	y1, y2 := float64(b.boxes[4*box+1]), float64(b.boxes[4*box+3])
	slack := 1e-6 * (math.Abs(y1) + math.Abs(y2))
	return min(y1, y2) - slack, max(y1, y2) + slack
}

func searchBorders[T simd.Float](c *call.Call, dst Indexed, x, boxes *tensor.Tensor, p BorderAlignParams) {
	b, src, cx := newBorders[T, T](c, x, boxes, p), call.Values[T](c, x), c.Context
	best, winners := call.Staging[T](c, dst.Values, x, boxes), call.Staging[int32](c, dst.Indices, x, boxes, dst.Values)
	const chunkSamples = 1 << 20
	largest, channels := simd.For[T]().LargestSample, x.Shape()[3]/boxSides
	c.Note(work.Ranges(cx, len(b.boxes)/4, work.Chunks(chunkSamples, boxSides*channels*(b.steps+1)), func(lo, hi int) {
		frame := work.Frame(cx)
		defer frame.Close()
		list := taps.NewList[T](&frame, 0, 4*(b.steps+1))
		for box := lo; box < hi; box++ {
			for side := range boxSides {
				b.list(&list, box/b.ofImage*b.height*b.width, box, side, b.points)
				at := (box*boxSides + side) * channels
				largest(best[at:][:channels], winners[at:], src[min(side*channels, len(src)):], boxSides*channels, list.Rows, list.Weights)
			}
		}
	}))
	call.Flush(c, dst.Values, best)
	call.Flush(c, dst.Indices, winners)
}

func spreadBorders[I, T simd.Float](c *call.Call, dst, grad, boxes, indices *tensor.Tensor, p BorderAlignParams) {
	winners := indicesOf(c, indices, grad, 0, p.PoolSize+1)
	if c.Failed() || dst.Len() == 0 {
		return
	}
	c.SerialIfTiny(dst, grad)
	b, grads, out := newBorders[I, T](c, dst, boxes, p), call.Values[T](c, grad), call.Staging[T](c, dst, grad, boxes, indices)
	spread, cx, stride, channels := simd.For[T]().SpreadWinners, c.Context, dst.Shape()[3], grad.Shape()[3]
	c.Note(sampleScatter(out, dst, len(b.boxes)/4, b.reach).Run(cx, func(s *taps.Strip[T]) {
		frame := work.Frame(cx)
		defer frame.Close()
		list := taps.NewList[T](&frame, 0, 4*min(len(b.points), channels))
		for box := s.Image * b.ofImage; box < (s.Image+1)*b.ofImage && cx.Err() == nil; box++ {
			for side := s.Lo / channels; side*channels < s.Hi && s.Takes(box); side++ {
				lo, hi := max(s.Lo, side*channels), min(s.Hi, (side+1)*channels)
				points, won := b.points, winners[box*stride+lo:box*stride+hi]
				if len(won) < len(points) { // list only each channel's own point
					points, won = won, points
				}
				b.list(&list, 0, box, side, points)
				keepSamples(s, list.Rows)
				spread(grads[box*stride+lo:box*stride+hi], won, s.Values[lo-s.Lo:], s.Stride, list.Rows, list.Weights)
			}
		}
	}))
	call.Flush(c, dst, out)
}
