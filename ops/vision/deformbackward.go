package vision

import (
	"github.com/opkiln/opkiln/internal/gemm"
	"github.com/opkiln/opkiln/internal/memory"
	"github.com/opkiln/opkiln/internal/scratch"
	"github.com/opkiln/opkiln/internal/simd"
	"github.com/opkiln/opkiln/internal/strided"
	"github.com/opkiln/opkiln/internal/work"
	"github.com/opkiln/opkiln/ops/internal/call"
	"github.com/opkiln/opkiln/tensor"
)

// A deformWave is the columns of some pixels, or their gradient. The backward passes
// take one wave after another, and all threads work on each.
type deformWave[T simd.Float] struct {
	deformation[T]
	stretch
	most           int // pixels
	columns, grads []T
}

func newDeformWave[T simd.Float](c *call.Call, grad *tensor.Tensor, in *DeformConvInputs, p *DeformConvParams) deformWave[T] {
	const waveValues, mostPixels = 1 << 20, 2048
	c.SerialIfTiny(grad, in.X, in.Offset, in.Weight)
	w := deformWave[T]{deformation: newDeformation[T](c, in, p), grads: call.Values[T](c, grad)}
	if w.pixels > 0 && w.channels > 0 && w.co > 0 {
		w.most = work.Chunks(w.pixels, work.Chunks(w.pixels, min(mostPixels, work.Chunks(waveValues, w.taps*w.channels))))
		w.columns = scratch.Take[T](&c.Frame, w.most*w.taps*w.channels)
	}
	return w
}

// next moves on to the following pixels, and reports whether there are any.
func (w *deformWave[T]) next() bool {
	w.stretch = stretch{w.end(), min(w.most, w.pixels-w.end())}
	return w.count > 0 && w.cx.Err() == nil
}

// callPixels is the most pixels of one call into assembly.
func (w *deformWave[T]) callPixels() int {
	const runValues = 1 << 15
	return work.Chunks(runValues, w.taps*max(w.channels, 16*w.OffsetGroups))
}

// operands returns the wave's grads [pixels, co] and columns [pixels, n], and the filter
// [co, n], as matrices in a batch of groups and taps. With one group, the taps are a part of n.
func (w *deformWave[T]) operands(filter []T) (grads, columns, weights gemm.Matrix, batch strided.Dims, n int) {
	matrix := func(values []T, rowStride, groupStep, tapStep int) gemm.Matrix {
		return gemm.Matrix{
			Bytes: memory.Cast[byte](values), DType: tensor.DTypeOf[T](), RowStride: rowStride, ColStride: 1, Steps: strided.Dims{groupStep, tapStep},
		}
	}
	outputs, depth := w.Groups*w.co, w.taps*w.ci
	if batch, n = (strided.Dims{w.Groups, w.taps}), w.ci; w.Groups == 1 {
		batch[1], n = 1, depth
	}
	return matrix(w.grads[w.first*outputs:], outputs, w.co, 0), matrix(w.columns, w.taps*w.channels, w.ci, w.channels),
		matrix(filter, depth, w.co*depth, w.ci), batch, n
}

func deformBackwardWeight[T simd.Float](c *call.Call, dst *DeformConvWeightGrads, grad *tensor.Tensor, in *DeformConvInputs, p *DeformConvParams) {
	w, filter := newDeformWave[T](c, grad, in, p), call.Staging[T](c, dst.Weight, grad, in.X, in.Offset, in.Mask)
	if w.most == 0 {
		clear(filter)
	}
	for beta := T(0); w.next(); beta = 1 {
		c.Note(work.RunRanges(w.cx, w.count, w.callPixels(), columnFiller[T]{w}))
		grads, columns, weights, batch, n := w.operands(filter)
		c.Note(gemm.Run(w.cx, &gemm.Product[T]{
			M: w.co, N: n, K: w.count, A: grads.Transposed(), B: columns, C: weights, D: weights, Alpha: 1, Beta: beta, Rank: 2, Batch: batch,
		}))
	}
	c.Note(w.cx.Err())
	if dst.Bias != nil {
		call.Flush(c, dst.Bias, w.biasGrad(c))
	}
	call.Flush(c, dst.Weight, filter)
}

// A columnFiller samples ranges of the wave's pixels.
type columnFiller[T simd.Float] struct{ deformWave[T] }

func (w columnFiller[T]) Range(lo, hi int) {
	frame := work.Frame(w.cx)
	defer frame.Close()
	room := newCornerList[T](&frame, (hi-lo)*w.taps)
	w.sample(w.columns[lo*w.taps*w.channels:], &room, stretch{w.first + lo, hi - lo}, stretch{0, w.taps}, stretch{0, w.channels})
}

// biasGrad sums the grads over all pixels.
func (w *deformWave[T]) biasGrad(c *call.Call) []float64 {
	const lineChannels = 16
	sums, grads, pixels := scratch.Zeros[float64](&c.Frame, w.Groups*w.co), w.grads, w.pixels
	c.Note(work.Ranges(w.cx, len(sums), lineChannels*max(1, len(sums)/(lineChannels*work.Threads(w.cx))), func(lo, hi int) {
		own := sums[lo:hi]
		for pixel := range pixels {
			for i, v := range grads[pixel*len(sums)+lo:][:len(own)] {
				own[i] += float64(v)
			}
		}
	}))
	return sums
}
