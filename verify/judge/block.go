package judge

import (
	"math"
	"sync"

	"github.com/opkiln/opkiln/internal/memory"
	"github.com/opkiln/opkiln/internal/work"
	"github.com/opkiln/opkiln/tensor"
)

const (
	blockLen = 1024          // scalars; both sides of a block fit the first-level cache
	chunkLen = 64 * blockLen // scalars per parallel task
)

// A block is a stretch of both tensors, widened to float64.
type block struct {
	start int // in scalars, within the piece
	b, r  []float64

	// Room for what the vector kernels make of it, which would otherwise escape to the heap.
	found      survey
	divergence [1]float64
	sums       [16]float64
}

var blocks = sync.Pool{New: func() any {
	values := memory.Cast[float64](memory.Alloc(2 * 8 * blockLen))
	return &block{b: values[:blockLen], r: values[blockLen:]}
}}

// load fills k with the scalars from start on.
func (c *comparison) load(k *block, start int) {
	n := min(blockLen, c.scalars-start)
	k.start, k.b, k.r = start, k.b[:n], k.r[:n]
	tensor.Read(k.b, c.Baseline, start/c.parts)
	if c.forged != nil {
		c.forged(k)
		return
	}
	tensor.Read(k.r, c.Result, start/c.parts)
	if c.Mode == Upstream && c.dtype.IsInteger() && c.dtype.Size() >= 4 {
		for i := range k.b {
			k.b[i], k.r[i] = float64(float32(k.b[i])), float64(float32(k.r[i]))
		}
	}
}

// eachChunk returns one T per chunk of the piece, which visit has been shown with each of the chunk's blocks in turn.
// Chunks depend on the length alone, so merging them in order is deterministic.
func eachChunk[T any](c *comparison, visit func(state *T, k *block)) ([]T, error) {
	states := make([]T, work.Chunks(c.scalars, chunkLen))
	return states, work.For(c.cx, len(states), func(i int) {
		k := blocks.Get().(*block)
		defer blocks.Put(k)
		var state T // not states[i], which shares a cache line with other threads' states
		for start := i * chunkLen; start < min((i+1)*chunkLen, c.scalars); start += blockLen {
			c.load(k, start)
			visit(&state, k)
		}
		states[i] = state
	})
}

func finite(x float64) bool { return x-x == 0 } //nolint:gocritic,staticcheck // NaN for NaN and ±Inf

// scrub zeroes both sides wherever one is not finite. It counts those places, and
// the ones among them that disagree; first is the earliest of the latter.
func (c *comparison) scrub(k *block) (nonFinite, mismatched, first int) {
	for i, b := range k.b {
		r := k.r[i]
		if finite(b) && finite(r) {
			continue
		}
		nonFinite++
		k.b[i], k.r[i] = 0, 0
		if !c.matches(b, r) {
			if mismatched++; mismatched == 1 {
				first = c.base + k.start + i
			}
		}
	}
	return nonFinite, mismatched, first
}

// matches reports whether b and r, not both finite, agree.
func (c *comparison) matches(b, r float64) bool {
	nanB, nanR := math.IsNaN(b), math.IsNaN(r)
	switch {
	case b == r || nanB && nanR:
		return true
	case !c.LooseNaNInf || c.Mode == Upstream && c.criteria.exact(c.parts):
		return false
	case finite(b):
		return c.Mode == Upstream
	}
	return nanB && !finite(r) || nanR
}

// rounded reports whether widening to float64 may have rounded values of this magnitude.
func (c *comparison) rounded(magnitude float64) bool {
	return c.Mode == Default && c.forged == nil && c.dtype.IsInteger() && magnitude >= 1<<52
}

// distances overwrites k.r with |r − b|, subtracting as integers where float64 could round them.
func (c *comparison) distances(k *block) []float64 {
	wide := func(t *tensor.Tensor) bool { return t.DType() == tensor.Int64 || t.DType() == tensor.Uint64 }
	var b, r []uint64
	if c.Mode == Default && wide(c.Baseline) && wide(c.Result) {
		b, r = make([]uint64, len(k.b)), make([]uint64, len(k.r))
		tensor.Read(memory.Cast[int64](b), c.Baseline, k.start)
		tensor.Read(memory.Cast[int64](r), c.Result, k.start)
	}
	for i := range k.b {
		if b != nil && (k.b[i] < 0) == (k.r[i] < 0) {
			k.r[i] = float64(max(b[i], r[i]) - min(b[i], r[i]))
		} else {
			k.r[i] = math.Abs(k.r[i] - k.b[i])
		}
	}
	return k.r
}
