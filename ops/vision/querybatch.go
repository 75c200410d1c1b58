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

// store writes the batch's samples where they came from, in other tensors.
func (b *queryBatch[T]) store(locations, attention []T) {
	b.eachRow(locations, attention, storeSamples[T])
}

// applyHead lists the taps of a head, runs a kernel on them, and returns the head's samples.
func (b *queryBatch[T]) applyHead(head int, kernel simd.PaddedKernel[T], results, source []T) (xs, ys, shares []T) {
	n := b.queryCount * b.samples
	xs, ys, shares = b.xs[head*n:][:n], b.ys[head*n:][:n], b.shares[head*n:][:n]
	b.locate(b.rows, b.weights, xs, ys, shares, b.levels, b.samples)
	results, source = results[(b.result+head)*b.channels:], source[(b.source+head)*b.channels:]
	kernel(results, source, b.heads*b.channels, b.padding, 4*b.samples, b.rows[:4*n], b.weights)
	return xs, ys, shares
}

func (b *queryBatch[T]) apply(kernel simd.PaddedKernel[T], results, source []T) {
	for head := range b.headCount {
		b.applyHead(head, kernel, results, source)
	}
}

// differentiate replaces the samples' locations and weights by their gradients.
func (b *queryBatch[T]) differentiate(grads []T) {
	for head := range b.headCount {
		xs, ys, shares := b.applyHead(head, b.kernels.DotPadded, grads, b.value)
		b.kernels.Slopes(b.weights, xs, ys, shares, b.levels, b.samples)
	}
}
