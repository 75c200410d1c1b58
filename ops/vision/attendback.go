package vision

import (
	"math"

	"github.com/opkiln/opkiln/internal/scratch"
	"github.com/opkiln/opkiln/internal/simd"
	"github.com/opkiln/opkiln/internal/taps"
	"github.com/opkiln/opkiln/internal/work"
)

// An attentionAdjoint is DeformableAttentionBackward in progress.
type attentionAdjoint[T simd.Float] struct {
	*attending[T]
	grads, gradValue, gradLocations, gradWeights []T
}

// run gives each head to a thread, unless heads are too few for the threads, or samples too few to repay a
// head's planes. It then shares out the queries, and sorts their taps by pixel. Each sum has the same order either way.
func (a *attentionAdjoint[T]) run() error {
	owners := a.images * a.heads
	sorts := taps.SortingPays(a.cx, owners) || a.queries*a.samples < 2*a.pixels
	if !sorts || owners*max(a.pixels, a.queries) > math.MaxInt32 {
		return work.For(a.cx, owners, func(i int) { a.ofHead(i/a.heads, i%a.heads) })
	}
	err := a.byQueries(func(b *queryBatch[T]) {
		for head := range b.headCount {
			b.applyToValues(head, a.kernels.DotPadded, a.grads)
			b.slopes(head)
		}
		b.eachRow(a.gradLocations, a.gradWeights, storeSamples[T])
	})
	if err != nil {
		return err
	}
	m := taps.Map[T]{Lister: a, Groups: a.images * a.queries, GroupRows: a.heads, SourceRows: owners * a.pixels, Width: a.channels}
	return m.Transpose(a.cx, a.gradValue, a.grads)
}

// MaxTaps and List make a taps.Lister, whose groups are the queries of all images.
func (a *attentionAdjoint[T]) MaxTaps(int) int { return 4 * a.heads * a.samples }

func (a *attentionAdjoint[T]) List(query int, to taps.List[T]) taps.List[T] {
	a.walk(query/a.queries, query%a.queries, query%a.queries+1, 0, a.heads, func(b *queryBatch[T]) {
		for head := range b.headCount {
			b.list(head)
			to.PaddedRow(b.rows, b.weights, b.source+head, a.heads)
		}
	})
	return to
}

// ofHead computes all gradients of one head of an image, from one listing of its taps. Its values and their
// gradient get planes of their own, as its part of a tensor falls in only a few sets of the cache.
func (a *attentionAdjoint[T]) ofHead(image, head int) {
	frame, n := work.Frame(a.cx), a.channels
	defer frame.Close()
	values, sums := scratch.Take[T](&frame, a.pixels*n), scratch.Zeros[T](&frame, a.pixels*n)
	grads, offLevel, first := scratch.Take[T](&frame, a.batchQueries*n), scratch.Zeros[T](&frame, n), image*a.pixels*a.heads+head
	a.eachPixel(a.value, first, func(pixel int, row []T) { copy(values[pixel*n:], row) })
	a.walk(image, 0, a.queries, head, 1, func(b *queryBatch[T]) {
		next := b.result + b.queryCount*a.heads
		for query := range b.queryCount {
			copy(grads[query*n:][:n], a.grads[(b.result+query*a.heads)*n:])
		}
		a.prefetch(a.gradLocations, b.result, b.queryCount, 2*a.samples)
		a.prefetch(a.gradWeights, b.result, b.queryCount, a.samples)
		b.list(0)
		a.prefetch(a.grads, next, b.queryCount, n)
		a.kernels.ScatterPadded(grads, sums, n, offLevel, 4*a.samples, b.rows, b.weights)
		a.prefetch(a.locations, next, b.queryCount, 2*a.samples)
		a.prefetch(a.attention, next, b.queryCount, a.samples)
		a.kernels.DotPadded(grads, values, n, b.padding, 4*a.samples, b.rows, b.weights)
		b.slopes(0)
		b.eachRow(a.gradLocations, a.gradWeights, storeSamples[T])
	})
	a.eachPixel(a.gradValue, first, func(pixel int, row []T) { copy(row, sums[pixel*n:]) })
}

// eachPixel visits one head's rows of a tensor of the values' shape, from the first on.
func (a *attentionAdjoint[T]) eachPixel(tensor []T, first int, visit func(pixel int, row []T)) {
	const ahead = 16
	for pixel := range a.pixels {
		row := first + pixel*a.heads
		if pixel%ahead == 0 {
			a.prefetch(tensor, row+ahead*a.heads, ahead, a.channels)
		}
		visit(pixel, tensor[row*a.channels:][:a.channels])
	}
}

// prefetch asks for some rows of one head, which lie too far apart for the processor to foresee.
func (a *attentionAdjoint[T]) prefetch(tensor []T, first, count, width int) {
	a.kernels.Prefetch(tensor[min(first*width, len(tensor)):], a.heads*width, width, count)
}
