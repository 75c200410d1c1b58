package vision

import (
	"math"

	"github.com/opkiln/opkiln/compute"
	"github.com/opkiln/opkiln/internal/geom"
	"github.com/opkiln/opkiln/internal/memory"
	"github.com/opkiln/opkiln/internal/scratch"
	"github.com/opkiln/opkiln/internal/simd"
	"github.com/opkiln/opkiln/internal/taps"
	"github.com/opkiln/opkiln/internal/work"
	"github.com/opkiln/opkiln/ops/internal/call"
	"github.com/opkiln/opkiln/tensor"
)

// borders are the boxes of BorderAlign, in either direction. It picks samples in I and weighs them in T.
type borders[I, T simd.Float] struct {
	cx *compute.Context
	grid
	boxes                    []geom.Rect[I]
	ofImage, steps, channels int     // channels are those of one side
	points                   []int32 // 0 to steps
}

func newBorders[I, T simd.Float](c *call.Call, x, boxes *tensor.Tensor, p BorderAlignParams) borders[I, T] {
	points := scratch.Take[int32](&c.Frame, p.PoolSize+1)
	for t := range points {
		points[t] = int32(t)
	}
	return borders[I, T]{
		c.Context, grid{height: x.Shape()[1], width: x.Shape()[2]}, memory.Cast[geom.Rect[I]](call.Values[I](c, boxes)),
		boxes.Shape()[1], p.PoolSize, x.Shape()[3] / boxSides, points,
	}
}

// place writes some points of a side into s, from sample at on.
func (b *borders[I, T]) place(s *samples[I, T], at, box, side int, points []int32) {
	r := b.boxes[box]
	placeBorder(s.ys[at:], s.xs[at:], geom.Rect[T]{X1: T(r.X1), Y1: T(r.Y1), X2: T(r.X2), Y2: T(r.Y2)}, side, points, b.steps)
	if s.roughYs != nil {
		placeBorder(s.roughYs[at:], s.roughXs[at:], r, side, points, b.steps)
	}
}

func placeBorder[T simd.Float](ys, xs []T, box geom.Rect[T], side int, points []int32, steps int) {
	ys, xs = ys[:len(points)], xs[:len(points)]
	for i, t := range points {
		ys[i], xs[i] = geom.BorderPoint(box, side, int(t), steps)
	}
}

// A borderSearch is a call of BorderAlign in progress.
type borderSearch[T simd.Float] struct {
	borders[T, T]
	src     simd.Rows[T]
	best    simd.Stream[T]
	winners []int32
}

func searchBorders[T simd.Float](c *call.Call, dst Indexed, x, boxes *tensor.Tensor, p BorderAlignParams) {
	const chunkValues = 1 << 16
	b := newBorders[T, T](c, x, boxes, p)
	s := borderSearch[T]{b, call.Rows[T](c, x, b.channels), call.Writing[T](c, dst.Values, x, boxes), call.Staging[int32](c, dst.Indices, x, boxes, dst.Values)}
	c.Note(work.RunRanges(b.cx, len(b.boxes), work.Chunks(chunkValues, boxSides*max(b.channels, 16)*len(b.points)), s))
	call.FlushStream(c, dst.Values, s.best)
	call.Flush(c, dst.Indices, s.winners)
}

func (b borderSearch[T]) Range(lo, hi int) {
	frame, n, stride := work.Frame(b.cx), len(b.points), boxSides*b.channels
	defer frame.Close()
	s, out := newSamples[T, T](&frame, &b.grid, boxSides*n), b.best.Buffered(&frame, stride)
	for box := lo; box < hi; box++ {
		for side := range boxSides {
			b.place(&s, side*n, box, side, b.points)
		}
		rows, weights := s.list(boxSides*n, box/b.ofImage*b.height*b.width, 1)
		best := out.Room(box*stride, stride)
		for side := range boxSides {
			first := side * b.channels
			b.src.LargestSample(best[first:][:b.channels], b.winners[box*stride+first:], b.src.From(first), stride, rows[4*n*side:][:4*n], weights[4*n*side:])
		}
		out.Commit(box*stride, best)
	}
}

// A borderSpreader is a call of BorderAlignBackward in progress. Its items are the boxes.
type borderSpreader[I, T simd.Float] struct {
	borders[I, T]
	grads   simd.Stream[T]
	winners []int32
}

func spreadBorders[I, T simd.Float](c *call.Call, dst, grad, boxes, indices *tensor.Tensor, p BorderAlignParams) {
	winners := indicesOf(c, indices, grad, 0, p.PoolSize+1)
	if c.Failed() || dst.Len() == 0 {
		return
	}
	c.SerialIfTiny(dst, grad)
	b := &borderSpreader[I, T]{newBorders[I, T](c, dst, boxes, p), call.Reading[T](c, grad), winners}
	scatterInto(c, dst, b, len(b.boxes), b.width+1, grad, boxes, indices)
}

// Reach leaves room for the rounding of the points.
func (b *borderSpreader[I, T]) Reach(box int) taps.Span {
	y1, y2 := float64(b.boxes[box].Y1), float64(b.boxes[box].Y2)
	slack := 1e-6 * (math.Abs(y1) + math.Abs(y2))
	return b.pixelsBetween(min(y1, y2)-slack, max(y1, y2)+slack)
}

func (b *borderSpreader[I, T]) Spread(strip taps.Strip[T]) {
	frame, spread, stride := work.Frame(b.cx), simd.For[T]().SpreadWinners, boxSides*b.channels
	defer frame.Close()
	s, in := newSamples[I, T](&frame, &b.grid, min(len(b.points), b.channels)), b.grads.Buffered(&frame, b.channels)
	for box := strip.Image * b.ofImage; box < (strip.Image+1)*b.ofImage && b.cx.Err() == nil; box++ {
		for side := strip.Lo / b.channels; side*b.channels < strip.Hi && strip.Takes(box); side++ {
			lo, hi := max(strip.Lo, side*b.channels), min(strip.Hi, (side+1)*b.channels)
			points, won := b.points, b.winners[box*stride+lo:box*stride+hi]
			if len(won) < len(points) { // list only each channel's own point
				points, won = won, points
			}
			b.place(&s, 0, box, side, points)
			rows, weights := s.listIn(&strip, len(points))
			spread(in.Read(box*stride+lo, hi-lo), won, strip.Values[lo-strip.Lo:], strip.Stride, rows, weights)
		}
	}
}
