package vision

import (
	"math"

	"github.com/opkiln/opkiln/internal/gemm"
	"github.com/opkiln/opkiln/internal/geom"
	"github.com/opkiln/opkiln/internal/memory"
	"github.com/opkiln/opkiln/internal/scratch"
	"github.com/opkiln/opkiln/internal/simd"
	"github.com/opkiln/opkiln/internal/strided"
	"github.com/opkiln/opkiln/internal/taps"
	"github.com/opkiln/opkiln/internal/work"
	"github.com/opkiln/opkiln/ops/internal/call"
	"github.com/opkiln/opkiln/tensor"
)

// A deformWave is the columns of some pixels, or their gradient. The backward passes
// take one wave after another, and all threads work on each.
type deformWave[T simd.Float] struct {
	*deformation[T]
	stretch
	most           int // pixels
	columns, grads []T
}

func newDeformWave[T simd.Float](c *call.Call, grad *tensor.Tensor, in *DeformConvInputs, p *DeformConvParams) *deformWave[T] {
	const waveValues, mostPixels = 1 << 20, 2048
	c.SerialIfTiny(grad, in.X, in.Offset, in.Weight)
	w := &deformWave[T]{deformation: newDeformation[T](c, in, p), grads: call.Values[T](c, grad)}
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

// run is the most pixels of one call into assembly.
func (w *deformWave[T]) run() int {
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
		c.Note(work.Ranges(w.cx, w.count, w.run(), w.fill))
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

// fill samples some of the wave's pixels.
func (w *deformWave[T]) fill(lo, hi int) {
	frame := work.Frame(w.cx)
	defer frame.Close()
	room := newCornerList[T](&frame, (hi-lo)*w.taps)
	w.sample(w.columns[lo*w.taps*w.channels:], &room, stretch{w.first + lo, hi - lo}, stretch{0, w.taps}, stretch{0, w.channels})
}

// biasGrad sums the grads over all pixels.
func (w *deformWave[T]) biasGrad(c *call.Call) []float64 {
	const lineChannels = 16
	sums := scratch.Zeros[float64](&c.Frame, w.Groups*w.co)
	c.Note(work.Ranges(w.cx, len(sums), lineChannels*max(1, len(sums)/(lineChannels*work.Threads(w.cx))), func(lo, hi int) {
		own := sums[lo:hi]
		for pixel := range w.pixels {
			for i, v := range w.grads[pixel*len(sums)+lo:][:len(own)] {
				own[i] += float64(v)
			}
		}
	}))
	return sums
}

// A deformAdjoint is DeformConvBackwardData in progress.
type deformAdjoint[T simd.Float] struct {
	*deformWave[T]
	gradX, gradOffset, gradMask []T
	corners                     cornerList[T] // of the wave, by offset group
}

func deformBackwardData[T simd.Float](c *call.Call, dst *DeformConvDataGrads, grad *tensor.Tensor, in *DeformConvInputs, p *DeformConvParams) {
	staging := func(t *tensor.Tensor) []T { return call.Staging[T](c, t, grad, in.X, in.Offset, in.Mask, in.Weight) }
	a := &deformAdjoint[T]{deformWave: newDeformWave[T](c, grad, in, p), gradX: staging(dst.X), gradOffset: staging(dst.Offset)}
	if dst.Mask != nil {
		a.gradMask = staging(dst.Mask)
	}
	const clearValues = 1 << 16
	if c.Note(work.Ranges(a.cx, len(a.gradX), clearValues, func(lo, hi int) { clear(a.gradX[lo:hi]) })); a.most == 0 {
		clear(a.gradOffset)
		clear(a.gradMask)
	}
	a.corners = newCornerList[T](&c.Frame, a.OffsetGroups*a.most*a.taps)
	filter := call.Values[T](c, in.Weight)
	for a.next() {
		grads, columns, weights, batch, n := a.operands(filter)
		c.Note(gemm.Run(a.cx, &gemm.Product[T]{M: a.count, N: n, K: a.co, A: grads, B: weights, D: columns, Alpha: 1, Rank: 2, Batch: batch}))
		c.Note(work.Ranges(a.cx, a.count, a.run(), a.differentiate))
		c.Note(a.spread())
	}
	c.Note(a.cx.Err())
	call.Flush(c, dst.X, a.gradX)
	call.Flush(c, dst.Offset, a.gradOffset)
	if dst.Mask != nil {
		call.Flush(c, dst.Mask, a.gradMask)
	}
}

// samplesOf returns the samples of some of the wave's pixels in an offset group.
func (a *deformAdjoint[T]) samplesOf(group, lo, hi int) cornerList[T] {
	return a.corners.part((group*a.most+lo)*a.taps, (hi-lo)*a.taps)
}

// differentiate lists the samples of some of the wave's pixels, and gives their offsets and masks their gradients.
func (a *deformAdjoint[T]) differentiate(lo, hi int) {
	frame := work.Frame(a.cx)
	defer frame.Close()
	dots := scratch.Take[T](&frame, 4*(hi-lo)*a.taps)
	a.eachOffsetGroup(stretch{0, a.channels}, func(group int, own stretch) {
		l := a.samplesOf(group, lo, hi)
		a.list(l, group, stretch{a.first + lo, hi - lo}, stretch{0, a.taps})
		a.kernels.DotPadded(a.columns[lo*a.taps*a.channels+own.first:], fromChannel(a.x, own.first), a.channels, a.zeros[:own.count], 4, l.rows, dots)
		for pixel, n := a.first+lo, 0; pixel < a.first+hi; pixel++ {
			for at, end := a.sampleAt(pixel, group), n+a.taps; n < end; at, n = at+1, n+1 {
				value, dy, dx := geom.Padded[T]{U: l.fractions[n][0], V: l.fractions[n][1]}.Slopes([4]T(dots[4*n:]))
				if a.mask != nil {
					a.gradMask[at], dy, dx = value, dy*a.mask[at], dx*a.mask[at]
				}
				a.gradOffset[2*at], a.gradOffset[2*at+1] = dy, dx
			}
		}
	})
}

// spread adds the wave to the input's gradient. Threads share the channels or, if those are too few,
// the pixels. Each sum has the same order either way.
func (a *deformAdjoint[T]) spread() error {
	line := memory.CacheLine / memory.SizeOf[T]()
	owners, rows := min(work.Threads(a.cx), work.Chunks(a.channels, line)), len(a.gradX)/a.offsetChannels
	if taps.SortingPays(a.cx, owners) && rows <= math.MaxInt32 {
		m := taps.Map[T]{Lister: a, Groups: a.count, GroupRows: a.taps * a.OffsetGroups, SourceRows: rows, Width: a.offsetChannels}
		return m.AddTransposed(a.cx, a.gradX, a.columns)
	}
	return work.For(a.cx, owners, func(i int) { a.eachOffsetGroup(evenPart(a.channels, line, owners, i), a.scatter) })
}

// MaxTaps and List make a taps.Lister of the wave: a group is a pixel, and a row an offset group's channels.
func (a *deformAdjoint[T]) MaxTaps(int) int { return 4 * a.taps * a.OffsetGroups }

func (a *deformAdjoint[T]) List(pixel int, to taps.List[T]) taps.List[T] {
	for tap := range a.taps {
		for group := range a.OffsetGroups {
			l := a.corners.part((group*a.most+pixel)*a.taps+tap, 1)
			to.PaddedRow(l.rows, l.weights, group, a.OffsetGroups)
		}
	}
	return to
}

// scatter adds some channels of the wave to the input's gradient.
func (a *deformAdjoint[T]) scatter(group int, own stretch) {
	frame := work.Frame(a.cx)
	defer frame.Close()
	offMap, run := scratch.Zeros[T](&frame, own.count), a.run()
	for lo := 0; lo < a.count; lo += run {
		l := a.samplesOf(group, lo, min(a.count, lo+run))
		a.kernels.ScatterPadded(a.columns[lo*a.taps*a.channels+own.first:], fromChannel(a.gradX, own.first), a.channels, offMap, 4, l.rows, l.weights)
	}
}
