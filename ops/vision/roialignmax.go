package vision

import (
	"github.com/opkiln/opkiln/compute"
	"github.com/opkiln/opkiln/internal/geom"
	"github.com/opkiln/opkiln/internal/scratch"
	"github.com/opkiln/opkiln/internal/simd"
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
	binMeans[T, T]
	channels int
	src      taps.Source[T]
	results  [3]simd.Stream[T] // the values, and their y and x
}

func findMaxima[T simd.Float](c *call.Call, dst Maxima, x, boxes *tensor.Tensor, p *RoIAlignParams) {
	const chunkValues = 1 << 14
	regions := regionsOf[T, T](c, dst.Values, x, boxes, p)
	if c.Failed() || dst.Values.Len() == 0 {
		return
	}
	m := maxSearch[T]{binMeans: binMeans[T, T]{c.Context, newGrid(dst.Values, x), regions}, channels: x.Shape()[3]}
	m.src = openMap[T](c, x, m.coverage())
	tensors := [3]*tensor.Tensor{dst.Values, dst.Y, dst.X}
	for i, t := range tensors {
		m.results[i] = call.Writing[T](c, t, x, tensors[(i+1)%3], tensors[(i+2)%3])
	}
	c.Note(work.RunRanges(m.cx, len(regions), work.Chunks(chunkValues, m.binRows*m.binCols*m.channels), m))
	for i, t := range tensors {
		call.FlushStream(c, t, m.results[i])
	}
}

func (m maxSearch[T]) Range(lo, hi int) {
	frame := work.Frame(m.cx)
	for box := lo; box < hi; box++ {
		contest := m.newContest(&frame, &m.regions[box])
		contest.run(box * m.binRows * m.binCols)
		frame.Close()
	}
}

// A contest finds the maxima of one box. It lists the samples of several bins at a time, or of a part of one.
type contest[T simd.Float] struct {
	maxSearch[T] // with buffers of its own
	*region[T, T]
	samples[T, T]
	rivalYs, rivalXs []T
	listed           int
	heats            []heat
}

// A heat is so many listed samples of a bin.
type heat struct{ bin, count, resume int }

func (m *maxSearch[T]) newContest(frame *scratch.Frame, r *region[T, T]) contest[T] {
	const mostListed = 1 << 10
	down, across, bins := r.y.exact.Samples, r.x.exact.Samples, min(m.binRows*m.binCols, mostListed)
	c := contest[T]{
		maxSearch: *m, region: r, samples: newSamples[T, T](frame, &m.grid, min(bins*down*across, mostListed)),
		rivalYs: scratch.Take[T](frame, down), rivalXs: scratch.Take[T](frame, across), heats: scratch.Take[heat](frame, bins)[:0],
	}
	for i := range c.results {
		c.results[i] = c.results[i].Buffered(frame, m.channels)
	}
	return c
}

// run takes the number of the box's first bin.
func (c *contest[T]) run(first int) {
	for bin := range c.binRows * c.binCols {
		if len(c.heats) == cap(c.heats) {
			c.decide()
		}
		c.heats = append(c.heats, heat{bin: first + bin})
		xs := rivals(c.rivalXs, c.x.exact, bin%c.binCols, c.width)
		for _, y := range rivals(c.rivalYs, c.y.exact, bin/c.binCols, c.height) {
			if c.cx.Err() != nil { // one bin can have millions of samples
				return
			}
			for _, x := range xs {
				if c.listed == len(c.ys) {
					c.decide()
					c.heats = append(c.heats, heat{bin: first + bin, resume: 1})
				}
				c.ys[c.listed], c.xs[c.listed] = y, x
				c.listed++
				c.heats[len(c.heats)-1].count++
			}
		}
	}
	c.decide()
}

// decide compares the listed samples, and empties the list.
func (c *contest[T]) decide() {
	frame, n := work.Frame(c.cx), c.channels
	defer frame.Close()
	rows, weights := c.list(c.listed, c.image*c.height*c.width, 1)
	src, at := c.src.Holding(&frame, rows), 0
	for _, h := range c.heats {
		best, ys, xs := c.results[0].Room(h.bin*n, n), c.results[1].Room(h.bin*n, n), c.results[2].Room(h.bin*n, n)
		src.LargestPlace(best, ys, xs, src.Bytes, n, rows[4*at:][:4*h.count], weights[4*at:], c.ys[at:], c.xs[at:], h.resume)
		for i, values := range [3][]T{best, ys, xs} {
			c.results[i].Commit(h.bin*n, values)
		}
		at += h.count
	}
	c.listed, c.heats = 0, c.heats[:0]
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
