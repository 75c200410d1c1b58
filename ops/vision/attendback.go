package vision

import (
	"math"

	"github.com/opkiln/opkiln/internal/scratch"
	"github.com/opkiln/opkiln/internal/simd"
	"github.com/opkiln/opkiln/internal/taps"
	"github.com/opkiln/opkiln/internal/work"
	"github.com/opkiln/opkiln/ops/internal/call"
	"github.com/opkiln/opkiln/tensor"
)

// An attentionAdjoint is DeformableAttentionBackward in progress.
type attentionAdjoint[T simd.Float] struct {
	*attending[T]
	grads, value                          simd.Stream[T]
	gradValue, gradLocations, gradWeights simd.Stream[T]
}

// attendBackwardAs gives each head to a thread, which works in planes of its own or, if the samples are too few to
// repay those, in place. If heads are too few for the threads, it shares out the queries and sorts their taps by
// pixel. A sum has the same order in all three ways.
func attendBackwardAs[T simd.Float](c *call.Call, dst *AttentionGrads, grad *tensor.Tensor, in *Attention) {
	c.SerialIfTiny(grad, in.Value, in.Locations)
	a := attentionAdjoint[T]{attending: newAttending[T](c, in)}
	if c.Failed() {
		return
	}
	owners := a.images * a.heads
	sorts := taps.SortingPays(c.Context, owners) && owners*max(a.pixels, a.queries) <= math.MaxInt32
	inPlanes := !sorts && a.queries*a.samples >= a.pixels
	if inPlanes {
		a.grads, a.value, a.gradValue = call.Reading[T](c, grad), call.Reading[T](c, in.Value), call.Writing[T](c, dst.Value, grad, in.Value, in.Locations, in.Weights)
	} else {
		a.grads, a.value = simd.StreamOf(call.Values[T](c, grad)), simd.StreamOf(call.Values[T](c, in.Value))
		a.gradValue = simd.StreamOf(call.Staging[T](c, dst.Value, grad, in.Value, in.Locations, in.Weights))
	}
	a.gradLocations = call.Writing[T](c, dst.Locations, grad, in.Value, in.Locations, in.Weights, dst.Value)
	a.gradWeights = call.Writing[T](c, dst.Weights, grad, in.Value, in.Locations, in.Weights, dst.Value, dst.Locations)
	switch {
	case a.isEmpty:
		a.gradValue.Clear()
		a.gradLocations.Clear()
		a.gradWeights.Clear()
	case sorts:
		c.Note(sortedAttention[T]{a}.run())
	case inPlanes:
		c.Note(work.Run(a.cx, owners, headsInPlanes[T]{a}))
	default:
		c.Note(clearAll(a.cx, a.gradValue.Values))
		c.Note(work.Run(a.cx, owners, headsInPlace[T]{a}))
	}
	call.FlushStream(c, dst.Value, a.gradValue)
	call.FlushStream(c, dst.Locations, a.gradLocations)
	call.FlushStream(c, dst.Weights, a.gradWeights)
}

// buffer readies a copy of a for one goroutine's batches of so many heads.
func (a *attentionAdjoint[T]) buffer(frame *scratch.Frame, heads int) {
	a.gradLocations, a.gradWeights = a.gradLocations.Buffered(frame, 2*heads*a.samples), a.gradWeights.Buffered(frame, heads*a.samples)
}

// slopesInPlace replaces the samples of a head by their gradients, once their taps are listed.
func (a *attentionAdjoint[T]) slopesInPlace(b *queryBatch[T], head int) {
	n := a.channels
	a.kernels.DotPadded(a.grads.Values[(b.result+head)*n:], a.value.Values[(b.source+head)*n:], a.heads*n, b.padding, 4*a.samples, b.rows, b.weights)
	b.slopes(head)
}

// headsInPlace has a chunk for each head of each image.
type headsInPlace[T simd.Float] struct{ attentionAdjoint[T] }

func (a headsInPlace[T]) Chunk(i int) {
	frame, n := work.Frame(a.cx), a.channels
	defer frame.Close()
	a.buffer(&frame, 1)
	offLevel := scratch.Zeros[T](&frame, n)
	for b := a.walk(&frame, i/a.heads, stretch{0, a.queries}, stretch{i % a.heads, 1}); b.next(); {
		b.list(0)
		a.kernels.ScatterPadded(a.grads.Values[b.result*n:], a.gradValue.Values[b.source*n:], a.heads*n, offLevel, 4*a.samples, b.rows, b.weights)
		a.slopesInPlace(&b, 0)
		b.store(&a.gradLocations, &a.gradWeights)
	}
}

// headsInPlanes is the same with copies of a head's values and of their gradient, as its part of a tensor
// falls in only a few sets of the cache.
type headsInPlanes[T simd.Float] struct{ attentionAdjoint[T] }

func (a headsInPlanes[T]) Chunk(i int) {
	frame, n := work.Frame(a.cx), a.channels
	defer frame.Close()
	a.buffer(&frame, 1)
	values, sums := scratch.Take[T](&frame, a.pixels*n), scratch.Zeros[T](&frame, a.pixels*n)
	grads, offLevel := scratch.Take[T](&frame, a.batchQueries*n), scratch.Zeros[T](&frame, n)
	b := a.walk(&frame, i/a.heads, stretch{0, a.queries}, stretch{i % a.heads, 1})
	a.eachPixel(&a.value, b.source, func(pixel, at int) { a.value.CopyTo(values[pixel*n:][:n], at) })
	for b.next() {
		next := b.result + b.queryCount*a.heads
		for query := range b.queryCount {
			a.grads.CopyTo(grads[query*n:][:n], (b.result+query*a.heads)*n)
		}
		a.prefetch(&a.gradLocations, b.result, b.queryCount, 2*a.samples)
		a.prefetch(&a.gradWeights, b.result, b.queryCount, a.samples)
		b.list(0)
		a.prefetch(&a.grads, next, b.queryCount, n)
		a.kernels.ScatterPadded(grads, sums, n, offLevel, 4*a.samples, b.rows, b.weights)
		a.prefetch(&a.locations, next, b.queryCount, 2*a.samples)
		a.prefetch(&a.attention, next, b.queryCount, a.samples)
		a.kernels.DotPadded(grads, values, n, b.padding, 4*a.samples, b.rows, b.weights)
		b.slopes(0)
		b.store(&a.gradLocations, &a.gradWeights)
	}
	a.eachPixel(&a.gradValue, b.source, func(pixel, at int) { a.gradValue.Write(at, sums[pixel*n:][:n]) })
}

// eachPixel visits where one head's rows start in a tensor of the values' shape, from the first on.
func (a *attending[T]) eachPixel(stream *simd.Stream[T], first int, visit func(pixel, at int)) {
	const ahead = 16
	for pixel := range a.pixels {
		row := first + pixel*a.heads
		if pixel%ahead == 0 {
			a.prefetch(stream, row+ahead*a.heads, ahead, a.channels)
		}
		visit(pixel, row*a.channels)
	}
}

// prefetch asks for some rows of one head, which lie too far apart for the processor to foresee.
func (a *attending[T]) prefetch(stream *simd.Stream[T], first, count, width int) {
	stream.Prefetch(first*width, a.heads*width, width, count)
}

// sortedAttention has the queryChunks, and is a taps.Lister whose groups are the queries of all images.
type sortedAttention[T simd.Float] struct{ attentionAdjoint[T] }

func (a sortedAttention[T]) run() error {
	if err := work.Run(a.cx, a.queryChunks(), a); err != nil {
		return err
	}
	m := taps.Map[T]{Lister: a, Groups: a.images * a.queries, GroupRows: a.heads, SourceRows: a.images * a.pixels * a.heads, Width: a.channels}
	return m.Transpose(a.cx, a.gradValue, simd.RowsOf(a.grads.Values))
}

func (a sortedAttention[T]) Chunk(i int) {
	frame := work.Frame(a.cx)
	defer frame.Close()
	a.buffer(&frame, a.heads)
	for b := a.walkChunk(&frame, i); b.next(); {
		for head := range a.heads {
			b.list(head)
			a.slopesInPlace(&b, head)
		}
		b.store(&a.gradLocations, &a.gradWeights)
	}
}

func (a sortedAttention[T]) MaxTaps(int) int { return 4 * a.heads * a.samples }

func (a sortedAttention[T]) List(query int, to taps.List[T]) taps.List[T] {
	frame := work.Frame(a.cx)
	defer frame.Close()
	for b := a.walk(&frame, query/a.queries, stretch{query % a.queries, 1}, stretch{0, a.heads}); b.next(); {
		for head := range a.heads {
			b.list(head)
			to.PaddedRow(b.rows, b.weights, b.source+head, a.heads)
		}
	}
	return to
}
