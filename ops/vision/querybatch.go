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

// samplesOf returns the samples of one of the batch's heads.
func (b *queryBatch[T]) samplesOf(head int) (xs, ys, shares []T) {
	n := b.queryCount * b.samples
	return b.xs[head*n:][:n], b.ys[head*n:][:n], b.shares[head*n:][:n]
}

// apply lists the taps of a head, and runs a kernel on them.
func (b *queryBatch[T]) apply(head int, kernel simd.PaddedKernel[T], results, source []T, stride int) {
	xs, ys, shares := b.samplesOf(head)
	b.locate(b.rows, b.weights, xs, ys, shares, b.levels, b.samples)
	kernel(results, source, stride, b.padding, 4*b.samples, b.rows[:4*len(xs)], b.weights)
}

// applyToValues is apply, for a tensor of the result's shape.
func (b *queryBatch[T]) applyToValues(head int, kernel simd.PaddedKernel[T], results []T) {
	b.apply(head, kernel, results[(b.result+head)*b.channels:], b.value[(b.source+head)*b.channels:], b.heads*b.channels)
}

func (b *queryBatch[T]) gather(out []T) {
	for head := range b.headCount {
		b.applyToValues(head, b.kernels.GatherPadded, out)
	}
}

// scatter adds the batch's grads to a plane for each head. room holds those of one head.
func (b *queryBatch[T]) scatter(planes, grads, room []T) {
	for head := range b.headCount {
		for query := range b.queryCount {
			copy(room[query*b.channels:][:b.channels], grads[(b.result+query*b.heads+head)*b.channels:])
		}
		b.apply(head, b.kernels.ScatterPadded, room, planes[head*b.pixels*b.channels:], b.channels)
	}
}

// differentiate replaces the samples' locations and weights by their gradients.
func (b *queryBatch[T]) differentiate(grads []T) {
	for head := range b.headCount {
		b.applyToValues(head, b.kernels.DotPadded, grads)
		xs, ys, shares := b.samplesOf(head)
		b.kernels.Slopes(b.weights, xs, ys, shares, b.levels, b.samples)
	}
}
