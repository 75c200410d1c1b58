package vision

import (
	"github.com/opkiln/opkiln/internal/memory"
	"github.com/opkiln/opkiln/internal/scratch"
	"github.com/opkiln/opkiln/internal/simd"
	"github.com/opkiln/opkiln/internal/work"
)

// A queryBatch is the samples of some consecutive heads, for some consecutive queries.
type queryBatch[T simd.Float] struct {
	*attending[T]
	result, source        int // the first row of each, where a row is one head's channels
	queryCount, headCount int

	xs, ys, shares []T // by head, query and sample

	// The taps of one head.
	rows             []int32
	weights, padding []T
}

// walk visits the batches of some queries and heads of an image.
func (a *attending[T]) walk(image, firstQuery, endQuery, head, heads int, visit func(*queryBatch[T])) {
	frame, n := work.Frame(a.cx), a.batchQueries*a.samples
	defer frame.Close()
	b := &queryBatch[T]{
		attending: a, source: image*a.pixels*a.heads + head, headCount: heads,
		xs: scratch.Take[T](&frame, heads*n), ys: scratch.Take[T](&frame, heads*n), shares: scratch.Take[T](&frame, heads*n),
		rows: scratch.Take[int32](&frame, 4*n), weights: scratch.Take[T](&frame, 4*n), padding: scratch.Zeros[T](&frame, a.channels),
	}
	for query := firstQuery; query < endQuery && a.cx.Err() == nil; query += a.batchQueries {
		b.result, b.queryCount = (image*a.queries+query)*a.heads+head, min(a.batchQueries, endQuery-query)
		b.eachRow(a.locations, a.attention, loadSamples[T])
		visit(b)
	}
}

// eachRow pairs the batch's samples with their places in two tensors, in the tensors' order.
func (b *queryBatch[T]) eachRow(locations, attention []T, move func(pairs [][2]T, attention, xs, ys, shares []T)) {
	pairs, n := memory.Cast[[2]T](locations), b.samples
	for query := range b.queryCount {
		for head := range b.headCount {
			outside, inside := (b.result+query*b.heads+head)*n, (head*b.queryCount+query)*n
			move(pairs[outside:outside+n], attention[outside:], b.xs[inside:], b.ys[inside:], b.shares[inside:])
		}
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

// applyToValues lists the taps of a head, and runs a kernel on them with a tensor of the result's shape.
func (b *queryBatch[T]) applyToValues(head int, kernel simd.PaddedKernel[T], results []T) {
	b.list(head)
	kernel(results[(b.result+head)*b.channels:], b.value[(b.source+head)*b.channels:], b.heads*b.channels, b.padding, 4*b.samples, b.rows, b.weights)
}

func (b *queryBatch[T]) gather(out []T) {
	for head := range b.headCount {
		b.applyToValues(head, b.kernels.GatherPadded, out)
	}
}

// slopes replaces a head's locations and weights by their gradients, once a DotPadded has replaced its taps' weights.
func (b *queryBatch[T]) slopes(head int) {
	xs, ys, shares := b.samplesOf(head)
	b.kernels.Slopes(b.weights, xs, ys, shares, b.levels, b.samples)
}
