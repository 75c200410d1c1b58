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

// A cellSearch is a call of RoIPool in progress.
type cellSearch[T simd.Float] struct {
	cells
	cx       *compute.Context
	channels int
	src      taps.Source[T]
	best     simd.Stream[T]
	winners  []int32
}

func poolLargest[T simd.Float](c *call.Call, dst Indexed, x, boxes *tensor.Tensor, scale float64) {
	const chunkValues = 1 << 16
	s := cellSearch[T]{cells: cellsOf(c, dst.Values, x, boxes, scale, true), cx: c.Context, channels: x.Shape()[3]}
	if c.Failed() || dst.Values.Len() == 0 {
		return
	}
	s.src = openMap[T](c, x, s.coverage())
	s.best, s.winners = call.Writing[T](c, dst.Values, x), call.Staging[int32](c, dst.Indices, x, dst.Values)
	c.Note(work.RunRanges(s.cx, len(s.images), work.Chunks(chunkValues, s.binRows*s.binCols*s.channels), s))
	call.FlushStream(c, dst.Values, s.best)
	call.Flush(c, dst.Indices, s.winners)
}

func (s cellSearch[T]) Range(lo, hi int) {
	const callValues, bufferValues = 1 << 18, 1 << 12 // assembly cannot be preempted; halves wait in L1
	frame, bins, most := work.Frame(s.cx), s.binRows*s.binCols, work.Chunks(bufferValues, s.channels)
	for box := lo; box < hi; box++ {
		counts, rows, names := s.rivals(&frame, box)
		src, out := s.src.Holding(&frame, rows), s.best.Buffered(&frame, most*s.channels)
		for bin := 0; bin < bins; {
			first, taken := bin, 0
			for ; bin < min(bins, first+most) && taken*s.channels < callValues; bin++ {
				taken += int(counts[bin])
			}
			at := (box*bins + first) * s.channels
			best := out.Room(at, (bin-first)*s.channels)
			src.LargestRows(best, s.winners[at:], src.Bytes, s.channels, counts[first:bin], rows, names)
			out.Commit(at, best)
			rows, names = rows[taken:], names[taken:]
		}
		frame.Close()
	}
}

// rivals lists the pixels of a box's bins, numbered through all images and within their own.
func (s *cells) rivals(frame *scratch.Frame, box int) (counts, rows, names []int32) {
	counts, rows = scratch.Take[int32](frame, s.binRows*s.binCols)[:0], scratch.Take[int32](frame, s.pixels(box))
	names = scratch.Take[int32](frame, len(rows))[:0]
	ys, xs := s.of(box)
	for _, y := range ys {
		for _, x := range xs {
			counts = append(counts, (y.hi-y.lo)*(x.hi-x.lo))
			for row := y.lo; row < y.hi; row++ {
				for col := x.lo; col < x.hi; col++ {
					names = append(names, row*int32(s.width)+col)
				}
			}
		}
	}
	for i, name := range names {
		rows[i] = int32(s.images[box]*s.height*s.width) + name
	}
	return counts, rows, names
}
