package diagnose

import (
	"math"

	"github.com/opkiln/opkiln/internal/scratch"
	"github.com/opkiln/opkiln/internal/work"
	"github.com/opkiln/opkiln/tensor"
)

const (
	blockLen = 512            // elements; all of a block fits the first-level cache
	chunkLen = 128 * blockLen // elements for each parallel task
)

// A block is a stretch of elements, from a multiple of 64 on.
type block struct {
	start int
	// For each element, the magnitude of the baseline, and the distance of the result from it.
	sizes, distances []float64
}

// sweep returns a T for each chunk of the elements, which visit has been shown with each of its blocks in turn.
// Chunks depend on the length alone, so merging them in order gives the same bits on any number of threads.
func sweep[T any](f *Failure, visit func(state *T, k block)) []T {
	states := make([]T, work.Chunks(f.n, chunkLen))
	f.inChunks(f.n, func(lo, hi int) {
		frame := scratch.Open(nil)
		defer frame.Close()
		parts := partsOf(f.Baseline.DType())
		b, r := scratch.Take[float64](&frame, blockLen*parts), scratch.Take[float64](&frame, blockLen*parts)
		var state T // not one of states, which shares a cache line with other threads'
		for start := lo; start < hi; start += blockLen {
			n := min(blockLen, hi-start)
			tensor.Read(b, f.Baseline, start)
			tensor.Read(r, f.Result, start)
			measure(b[:n*parts], r, parts)
			visit(&state, block{start, b[:n], r[:n]})
		}
		states[lo/chunkLen] = state
	})
	return states
}

// inChunks covers the numbers below n, in parallel.
func (f *Failure) inChunks(n int, visit func(lo, hi int)) {
	_ = work.Ranges(&f.cx, n, chunkLen, visit) // that context cannot be cancelled
}

// measure overwrites the scalars of both sides with the sizes and the distances of their elements.
func measure(b, r []float64, parts int) {
	if parts == 2 {
		for i := range len(b) / 2 {
			x, y := complex(b[2*i], b[2*i+1]), complex(r[2*i], r[2*i+1])
			b[i], r[i] = magnitude(x), distance(x, y)
		}
		return
	}
	r = r[:len(b)]
	for i, x := range b {
		d := math.Abs(r[i] - x)
		if math.IsNaN(d) {
			d = apart(x, r[i])
		}
		b[i], r[i] = math.Abs(x), d
	}
}

// partsOf counts the scalars of an element.
func partsOf(dtype tensor.DType) int { return dtype.Size() / dtype.Part().Size() }
