package vision

import (
	"github.com/opkiln/opkiln/compute"
	"github.com/opkiln/opkiln/internal/scratch"
	"github.com/opkiln/opkiln/internal/simd"
	"github.com/opkiln/opkiln/internal/taps"
	"github.com/opkiln/opkiln/internal/work"
	"github.com/opkiln/opkiln/ops/internal/call"
	"github.com/opkiln/opkiln/tensor"
)

// RoIPoolParams are the parameters of RoIPool.
type RoIPoolParams struct {
	// Each box is cut into so many bins. Both may be 0 when dst.Values is given.
	PooledHeight, PooledWidth int

	// SpatialScale takes box coordinates to the map's. It is above 0.
	SpatialScale float64
}

// RoIPool pools boxes [R, 5] of (image, x1, y1, x2, y2) out of a float map x, into
// [R, PooledHeight, PooledWidth, C]. The scaled corners are rounded to a box's first and last
// pixel, and each bin takes every pixel that it touches.
//
// A value is its bin's largest, the first among equals, and its index is that pixel's y·W + x.
// A NaN wins only as the first of its bin. A bin that is off the map gives 0 and −1.
// Boxes are as for RoIAlign; an inverted one is the pixel at (x1, y1).
func RoIPool(cx *compute.Context, dst Indexed, x, boxes *tensor.Tensor, p RoIPoolParams) (Indexed, error) {
	c := call.Begin(cx, "vision.RoIPool")
	defer c.Close()
	dst.Values = pooledOutput(&c, dst.Values, x, boxes, &RoIAlignParams{PooledHeight: p.PooledHeight, PooledWidth: p.PooledWidth})
	dst = dst.withIndices(&c)
	switch checkScale(&c, p.SpatialScale, x); {
	case c.Failed():
	case x.DType() == tensor.Float64:
		poolLargest[float64](&c, dst, x, boxes, p.SpatialScale)
	default: // nothing is rounded, so this is the reference too
		poolLargest[float32](&c, dst, x, boxes, p.SpatialScale)
	}
	return call.Results(&c, dst)
}

func poolLargest[T simd.Float](c *call.Call, dst Indexed, x, boxes *tensor.Tensor, scale float64) {
	s, cx, channels := cellsOf(c, dst.Values, x, boxes, scale, true), c.Context, x.Shape()[3]
	if c.Failed() || dst.Values.Len() == 0 {
		return
	}
	var whole []T
	var excerpt func(*scratch.Frame, []int32) []T
	if wantsExcerpts[T](x, s.coverage()) {
		excerpt = excerpts[T](x)
	} else {
		whole = call.Values[T](c, x)
	}
	best, winners := call.Staging[T](c, dst.Values, x), call.Staging[int32](c, dst.Indices, x, dst.Values)
	const chunkValues = 1 << 16
	largest, bins := simd.For[T]().LargestRows, s.binRows*s.binCols
	c.Note(work.Ranges(cx, len(s.images), work.Chunks(chunkValues, bins*channels), func(lo, hi int) {
		frame := work.Frame(cx)
		for box := lo; box < hi; box++ {
			counts, rows, names := s.rivals(&frame, box)
			src := whole
			if excerpt != nil {
				src = excerpt(&frame, rows)
			}
			for bin := 0; bin < bins; { // a short call at a time, as assembly cannot be preempted
				first, taken := bin, 0
				for ; bin < bins && (taken+bin-first)*channels < 4*chunkValues; bin++ {
					taken += int(counts[bin])
				}
				at := (box*bins + first) * channels
				largest(best[at:], winners[at:], src, channels, counts[first:bin], rows, names)
				rows, names = rows[taken:], names[taken:]
			}
			frame.Close()
		}
	}))
	call.Flush(c, dst.Values, best)
	call.Flush(c, dst.Indices, winners)
}

// rivals lists the pixels of a box's bins, numbered through all images and within their own.
func (s *cells) rivals(frame *scratch.Frame, box int) (counts, rows, names []int32) {
	counts, rows = scratch.Take[int32](frame, s.binRows*s.binCols)[:0], scratch.Take[int32](frame, s.pixels(box))
	names = scratch.Take[int32](frame, len(rows))[:0]
	ys, xs := s.of(box)
	for _, y := range ys {
		for _, x := range xs {
			counts, names = append(counts, (y.hi-y.lo)*(x.hi-x.lo)), s.appendBin(names, y, x, 0, 1)
		}
	}
	for i, name := range names {
		rows[i] = int32(s.images[box]*s.height*s.width) + name
	}
	return counts, rows, names
}

// RoIPoolBackward adds each element of grad [R, PH, PW, C] to the pixel of dst [N, H, W, C] that
// RoIPool's indices name, unless that is −1. Of the boxes it reads the image numbers alone.
// dst gives the size of the map, so it must not be nil. It is overwritten.
func RoIPoolBackward(cx *compute.Context, dst, grad, boxes, indices *tensor.Tensor) (*tensor.Tensor, error) {
	c := call.Begin(cx, "vision.RoIPoolBackward")
	defer c.Close()
	switch checkBackward(&c, dst, grad, boxes); {
	case c.Failed():
	case c.Wide(dst.DType()):
		returnToWinners[float64](&c, dst, grad, boxes, indices)
	default:
		returnToWinners[float32](&c, dst, grad, boxes, indices)
	}
	return c.Result(dst)
}

func returnToWinners[T simd.Float](c *call.Call, dst, grad, boxes, indices *tensor.Tensor) {
	pixels, channels := dst.Shape()[1]*dst.Shape()[2], dst.Shape()[3]
	images, winners := imagesOf[T](c, boxes, dst), indicesOf(c, indices, grad, -1, pixels)
	if c.Failed() || dst.Len() == 0 {
		return
	}
	grads, out, bins, cx := call.Values[T](c, grad), call.Staging[T](c, dst, grad, indices), grad.Shape()[1]*grad.Shape()[2], c.Context
	scatter := taps.Scatter[T]{
		Dst: out, Images: dst.Shape()[0], Width: channels, Items: len(images) * bins,
		Reach: func(bin int) taps.Span { return taps.SpanOf(winners[bin*channels:][:channels]) },
	}
	c.Note(scatter.Run(cx, func(s *taps.Strip[T]) {
		for box, image := range images {
			if image != s.Image || cx.Err() != nil {
				continue
			}
			for bin := box * bins; bin < (box+1)*bins; bin++ {
				if s.Takes(bin) {
					s.AddAt(grads[bin*channels:], winners[bin*channels:])
				}
			}
		}
	}))
	call.Flush(c, dst, out)
}
