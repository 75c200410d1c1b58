package vision

import (
	"fmt"

	"github.com/opkiln/opkiln/compute"
	"github.com/opkiln/opkiln/internal/geom"
	"github.com/opkiln/opkiln/internal/scratch"
	"github.com/opkiln/opkiln/internal/simd"
	"github.com/opkiln/opkiln/internal/work"
	"github.com/opkiln/opkiln/ops/internal/call"
	"github.com/opkiln/opkiln/tensor"
)

func attend(c *call.Call, dst *tensor.Tensor, in *Attention) {
	switch {
	case c.Failed():
	case c.Wide(dst.DType()):
		attendAs[float64](c, dst, in)
	default:
		attendAs[float32](c, dst, in)
	}
}

func attendBackward(c *call.Call, dst *AttentionGrads, grad *tensor.Tensor, in *Attention) {
	switch {
	case c.Failed():
	case c.Wide(grad.DType()):
		attendBackwardAs[float64](c, dst, grad, in)
	default:
		attendBackwardAs[float32](c, dst, grad, in)
	}
}

func attendAs[T simd.Float](c *call.Call, dst *tensor.Tensor, in *Attention) {
	a := newAttending[T](c, in)
	if c.Failed() {
		return
	}
	out := call.Writing[T](c, dst, in.Value, in.Locations, in.Weights)
	if a.isEmpty {
		out.Clear()
	} else {
		c.Note(work.Run(a.cx, a.queryChunks(), attentionSums[T]{a, call.Rows[T](c, in.Value, a.channels), out}))
	}
	call.FlushStream(c, dst, out)
}

// attending is what both directions know of a call.
type attending[T simd.Float] struct {
	cx      *compute.Context
	kernels *simd.SamplingKernels[T]
	locate  func(rows []int32, weights, xs, ys, attention []T, levels []int32, n int)

	images, pixels, queries, heads, channels int
	samples                                  int  // of one query and head
	batchQueries                             int  // how many are listed at a time
	isEmpty                                  bool // no value is sampled

	levels               []int32 // as simd.Locate takes them
	locations, attention simd.Stream[T]
}

func newAttending[T simd.Float](c *call.Call, in *Attention) *attending[T] {
	shapes, starts := call.Values[int32](c, in.SpatialShapes), call.Values[int32](c, in.LevelStarts)
	value, points := in.Value.Shape(), in.Weights.Shape()[4]
	if checkLevels(c, shapes, starts, value[1]); c.Failed() || in.Value.Len() == 0 || in.Weights.Len() == 0 {
		return &attending[T]{isEmpty: true}
	}
	a := &attending[T]{
		cx: c.Context, kernels: &simd.For[T]().SamplingKernels, locate: simd.For[T]().Locate,
		images: value[0], pixels: value[1], queries: in.Weights.Shape()[1], heads: value[2], channels: value[3], samples: len(starts) * points,
		locations: call.Reading[T](c, in.Locations), attention: call.Reading[T](c, in.Weights),
	}
	const batchSamples, batchValues = 256, 1 << 16 // the taps stay in L1, and a call into assembly is short
	a.batchQueries = min(work.Chunks(min(batchSamples, work.Chunks(batchValues, a.channels)), a.samples), a.queries)
	if in.Value.DType() != tensor.Float64 && (c.Context.IsReference() || a.pixels > simd.MaxLocated) {
		a.locate = simd.Locate[float32, T]
	}
	a.levels = scratch.Zeros[int32](&c.Frame, 3*a.samples)
	for k := range a.samples {
		if l := k / points; shapes[2*l] > 0 && shapes[2*l+1] > 0 {
			a.levels[k], a.levels[a.samples+k], a.levels[2*a.samples+k] = shapes[2*l], shapes[2*l+1], starts[l]
		}
	}
	return a
}

// checkLevels requires the levels to lie one after another within so many pixels.
func checkLevels(c *call.Call, shapes, starts []int32, pixels int) {
	for l, next := 0, 0; l < len(starts) && !c.Failed(); l++ {
		level := geom.Level{Height: int(shapes[2*l]), Width: int(shapes[2*l+1]), Start: int(starts[l])}
		switch {
		case level.Follows(next, pixels):
			next += level.Height * level.Width
		case level.Start != next:
			c.Reject("LevelStarts", fmt.Sprintf("%d at [%d], the number of pixels before that level", next, l), level.Start)
		default:
			c.Reject("SpatialShapes", fmt.Sprintf("a size at [%d] that fits the remaining %d pixels", l, pixels-next), shapes[2*l:][:2])
		}
	}
}

// chunkBatches is how many batches a thread takes at a time, when it has all heads of their queries.
const chunkBatches = 2

func (a *attending[T]) queryChunks() int {
	return a.images * work.Chunks(a.queries, chunkBatches*a.batchQueries)
}

// walkChunk returns the batches of one of the queryChunks.
func (a *attending[T]) walkChunk(frame *scratch.Frame, i int) queryBatch[T] {
	size, ofImage := chunkBatches*a.batchQueries, a.queryChunks()/a.images
	first := i % ofImage * size
	return a.walk(frame, i/ofImage, stretch{first, min(size, a.queries-first)}, stretch{0, a.heads})
}

// attentionSums is DeformableAttention in progress.
type attentionSums[T simd.Float] struct {
	*attending[T]
	value simd.Rows[T]
	out   simd.Stream[T]
}

func (a attentionSums[T]) Chunk(i int) {
	frame, stride := work.Frame(a.cx), a.heads*a.channels
	defer frame.Close()
	out := a.out.Buffered(&frame, a.batchQueries*stride)
	for b := a.walkChunk(&frame, i); b.next(); {
		sums := out.Room(b.result*a.channels, b.queryCount*stride)
		for head := range a.heads {
			b.list(head)
			a.value.GatherPadded(sums[head*a.channels:], a.value.From((b.source+head)*a.channels), stride, b.padding, 4*a.samples, b.rows, b.weights)
		}
		out.Commit(b.result*a.channels, sums)
	}
}
