package vision

import (
	"math"

	"github.com/opkiln/opkiln/compute"
	"github.com/opkiln/opkiln/internal/geom"
	"github.com/opkiln/opkiln/internal/scratch"
	"github.com/opkiln/opkiln/internal/simd"
	"github.com/opkiln/opkiln/internal/strided"
	"github.com/opkiln/opkiln/internal/taps"
	"github.com/opkiln/opkiln/internal/work"
	"github.com/opkiln/opkiln/ops/internal/call"
	"github.com/opkiln/opkiln/tensor"
)

// Maxima are the results of RoIAlignMax, all of one dtype and shape.
type Maxima struct {
	Values *tensor.Tensor
	X, Y   *tensor.Tensor // where on the map each value was sampled, before clamping
}

// RoIAlignMax is RoIAlign with the largest sample of each bin, the first among
// equals. A bin with no samples gives −math.MaxFloat32 at (−1, −1). Tensors of dst
// that are nil are allocated.
//
// It picks an index, so it computes in float32 (float64 for float64) also under a
// Reference context.
func RoIAlignMax(cx *compute.Context, dst Maxima, x, boxes *tensor.Tensor, p RoIAlignParams) (Maxima, error) {
	c := call.BeginAnywhere(cx, "vision.RoIAlignMax")
	defer c.Close()
	if dst.Values = pooledOutput(&c, dst.Values, x, boxes, &p); !c.Failed() {
		dst.X = c.Output("dst.X", dst.X, x.DType(), dst.Values.Shape()...)
		dst.Y = c.Output("dst.Y", dst.Y, x.DType(), dst.Values.Shape()...)
	}
	switch p.checkSampling(&c, x); {
	case c.Failed():
	case c.OnDevice():
		c.Offload(p.job(dst, x, boxes, false))
	case x.DType() == tensor.Float64:
		findMaxima[float64](&c, dst, x, boxes, &p)
	default:
		findMaxima[float32](&c, dst, x, boxes, &p)
	}
	return call.Results(&c, dst)
}

// A maxSearch is a call of RoIAlignMax in progress.
type maxSearch[T simd.Float] struct {
	cx *compute.Context
	grid
	channels          int
	src, best, xs, ys []T
}

func findMaxima[T simd.Float](c *call.Call, dst Maxima, x, boxes *tensor.Tensor, p *RoIAlignParams) {
	regions, cx := regionsOf[T, T](c, dst.Values, x, boxes, p), c.Context
	if c.Failed() || dst.Values.Len() == 0 {
		return
	}
	s := &maxSearch[T]{
		cx, newGrid(dst.Values, x), x.Shape()[3], call.Values[T](c, x),
		call.Staging[T](c, dst.Values, x), call.Staging[T](c, dst.X, x, dst.Values), call.Staging[T](c, dst.Y, x, dst.Values, dst.X),
	}
	const chunkValues = 1 << 14
	c.Note(work.Ranges(cx, len(regions), work.Chunks(chunkValues, s.binRows*s.binCols*s.channels), func(lo, hi int) {
		frame := work.Frame(cx)
		for box := lo; box < hi; box++ {
			s.searchBox(&frame, box, &regions[box])
			frame.Close()
		}
	}))
	call.Flush(c, dst.Values, s.best)
	call.Flush(c, dst.X, s.xs)
	call.Flush(c, dst.Y, s.ys)
}

func (s *maxSearch[T]) searchBox(frame *scratch.Frame, box int, r *region[T, T]) {
	kernels, n := simd.For[T](), s.channels
	ys, xs := scratch.Take[T](frame, r.y.exact.Samples), scratch.Take[T](frame, r.x.exact.Samples)
	sample, list := scratch.Take[T](frame, n), taps.NewList[T](frame, 1, 4)
	for bin := range s.binRows * s.binCols {
		at := (box*s.binRows*s.binCols + bin) * n
		best, bestX, bestY := s.best[at:][:n], s.xs[at:][:n], s.ys[at:][:n]
		strided.Fill(best, -math.MaxFloat32)
		strided.Fill(bestX, -1)
		strided.Fill(bestY, -1)
		xs = rivals(xs, r.x.exact, bin%s.binCols, s.width)
		for _, y := range rivals(ys, r.y.exact, bin/s.binCols, s.height) {
			if s.cx.Err() != nil { // one bin can have millions of samples
				return
			}
			for _, x := range xs {
				corners := list
				if onMap(&s.grid, y, x) {
					addSample(&corners, &s.grid, r.image*s.height*s.width, y, x, 1)
				}
				corners.Counts = append(corners.Counts, int32(len(corners.Rows)))
				corners.Apply(sample, s.src, n, false)
				kernels.KeepGreater(best, bestX, bestY, sample, x, y)
			}
		}
	}
}

// rivals returns the coordinates of a bin's samples that can win: of a run that is
// off the map, and so all 0, only the first.
func rivals[T simd.Float](buffer []T, bins geom.Bins[T], bin, size int) []T {
	kept, wasOff := buffer[:0], false
	for k := range bins.Samples {
		at := bins.Sample(bin, k)
		off := !geom.OnMap(at, size)
		if !off || !wasOff {
			kept = append(kept, at)
		}
		wasOff = off
	}
	return kept
}
