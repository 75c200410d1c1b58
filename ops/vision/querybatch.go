package vision

import (
	"github.com/opkiln/opkiln/internal/memory"
	"github.com/opkiln/opkiln/internal/scratch"
	"github.com/opkiln/opkiln/internal/simd"
)

// A queryBatch is the samples of some consecutive heads, for some consecutive queries of an image.
type queryBatch[T simd.Float] struct {
	*attending[T]
	result, source        int // the first row of each, where a row is one head's channels
	queryCount, headCount int
	queriesLeft           int // after these

	pairs, scalars simd.Stream[T] // the locations and the attention
	xs, ys, shares []T            // by head, query and sample

	// The taps of one head.
	rows             []int32
	weights, padding []T
}

// walk returns the batch before the first of some queries and heads.
func (a *attending[T]) walk(frame *scratch.Frame, image int, queries, heads stretch) queryBatch[T] {
	n, ofQuery := a.batchQueries*a.samples, heads.count*a.samples
	return queryBatch[T]{
		attending: a, result: (image*a.queries+queries.first)*a.heads + heads.first, source: image*a.pixels*a.heads + heads.first,
		headCount: heads.count, queriesLeft: queries.count, pairs: a.locations.Buffered(frame, 2*ofQuery), scalars: a.attention.Buffered(frame, ofQuery),
		xs: scratch.Take[T](frame, heads.count*n), ys: scratch.Take[T](frame, heads.count*n), shares: scratch.Take[T](frame, heads.count*n),
		rows: scratch.Take[int32](frame, 4*n), weights: scratch.Take[T](frame, 4*n), padding: scratch.Zeros[T](frame, a.channels),
	}
}

// next loads the following batch, and reports whether there is one.
func (b *queryBatch[T]) next() bool {
	b.result, b.queryCount = b.result+b.queryCount*b.heads, min(b.batchQueries, b.queriesLeft)
	b.queriesLeft -= b.queryCount
	n := b.samples
	for query := range b.queryCount {
		at := (b.result + query*b.heads) * n
		pairs, attention := memory.Cast[[2]T](b.pairs.Read(2*at, 2*b.headCount*n)), b.scalars.Read(at, b.headCount*n)
		for head := range b.headCount {
			own := (head*b.queryCount + query) * n
			loadSamples(pairs[head*n:][:n], attention[head*n:], b.xs[own:], b.ys[own:], b.shares[own:])
		}
	}
	return b.queryCount > 0 && b.cx.Err() == nil
}

// store is the reverse of that loading, into streams whose buffers hold a query's samples.
func (b *queryBatch[T]) store(locations, attention *simd.Stream[T]) {
	n := b.samples
	for query := range b.queryCount {
		at := (b.result + query*b.heads) * n
		pairs, scalars := locations.Room(2*at, 2*b.headCount*n), attention.Room(at, b.headCount*n)
		for head := range b.headCount {
			own := (head*b.queryCount + query) * n
			storeSamples(memory.Cast[[2]T](pairs)[head*n:][:n], scalars[head*n:], b.xs[own:], b.ys[own:], b.shares[own:])
		}
		locations.Commit(2*at, pairs)
		attention.Commit(at, scalars)
	}
}

func loadSamples[T simd.Float](pairs [][2]T, attention, xs, ys, shares []T) {
	attention, xs, ys, shares = attention[:len(pairs)], xs[:len(pairs)], ys[:len(pairs)], shares[:len(pairs)]
	for k := range pairs {
		xs[k], ys[k], shares[k] = pairs[k][0], pairs[k][1], attention[k]
	}
}

func storeSamples[T simd.Float](pairs [][2]T, attention, xs, ys, shares []T) {
	attention, xs, ys, shares = attention[:len(pairs)], xs[:len(pairs)], ys[:len(pairs)], shares[:len(pairs)]
	for k := range pairs {
		pairs[k][0], pairs[k][1], attention[k] = xs[k], ys[k], shares[k]
	}
}

// samplesOf returns the samples of one of the batch's heads.
func (b *queryBatch[T]) samplesOf(head int) (xs, ys, shares []T) {
	n := b.queryCount * b.samples
	return b.xs[head*n:][:n], b.ys[head*n:][:n], b.shares[head*n:][:n]
}

// list sets rows and weights to the taps of a head.
func (b *queryBatch[T]) list(head int) {
	xs, ys, shares := b.samplesOf(head)
	b.rows = b.rows[:4*len(xs)]
	b.locate(b.rows, b.weights, xs, ys, shares, b.levels, b.samples)
}

// slopes replaces a head's locations and weights by their gradients, once a DotPadded has replaced its taps' weights.
func (b *queryBatch[T]) slopes(head int) {
	xs, ys, shares := b.samplesOf(head)
	b.kernels.Slopes(b.weights, xs, ys, shares, b.levels, b.samples)
}
