package vision

import (
	"github.com/opkiln/opkiln/internal/geom"
	"github.com/opkiln/opkiln/internal/scratch"
	"github.com/opkiln/opkiln/internal/simd"
	"github.com/opkiln/opkiln/internal/work"
)

// A contest finds the maxima of one box. It lists the samples of several bins at a time, or of a part of one.
type contest[T simd.Float] struct {
	maxSearch[T] // with buffers of its own
	*region[T, T]
	samples[T, T]
	rivalYs, rivalXs []T
	listed           int
	heats            []heat
}

// A heat is so many listed samples of a bin. resume is 1 unless they are its first.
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
