package vision

import (
	"math"

	"github.com/opkiln/opkiln/internal/gemm"
	"github.com/opkiln/opkiln/internal/geom"
	"github.com/opkiln/opkiln/internal/memory"
	"github.com/opkiln/opkiln/internal/scratch"
	"github.com/opkiln/opkiln/internal/simd"
	"github.com/opkiln/opkiln/internal/taps"
	"github.com/opkiln/opkiln/internal/work"
	"github.com/opkiln/opkiln/ops/internal/call"
	"github.com/opkiln/opkiln/tensor"
)

// A deformAdjoint is DeformConvBackwardData in progress.
type deformAdjoint[T simd.Float] struct {
	deformWave[T]
	gradX, gradOffset, gradMask []T
	corners                     cornerList[T] // of the wave, by offset group
}

func deformBackwardData[T simd.Float](c *call.Call, dst *DeformConvDataGrads, grad *tensor.Tensor, in *DeformConvInputs, p *DeformConvParams) {
	staging := func(t *tensor.Tensor) []T { return call.Staging[T](c, t, grad, in.X, in.Offset, in.Mask, in.Weight) }
	a := &deformAdjoint[T]{deformWave: newDeformWave[T](c, grad, in, p), gradX: staging(dst.X), gradOffset: staging(dst.Offset)}
	if dst.Mask != nil {
		a.gradMask = staging(dst.Mask)
	}
	if c.Note(clearAll(a.cx, a.gradX)); a.most == 0 {
		clear(a.gradOffset)
		clear(a.gradMask)
	}
	a.corners = newCornerList[T](&c.Frame, a.OffsetGroups*a.most*a.taps)
	filter := call.Values[T](c, in.Weight)
	for a.next() {
		grads, columns, weights, batch, n := a.operands(filter)
		c.Note(gemm.Run(a.cx, &gemm.Product[T]{M: a.count, N: n, K: a.co, A: grads, B: weights, D: columns, Alpha: 1, Rank: 2, Batch: batch}))
		c.Note(work.RunRanges(a.cx, a.count, a.callPixels(), a))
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

// Range lists the samples of some of the wave's pixels, and gives their offsets and masks their gradients.
func (a *deformAdjoint[T]) Range(lo, hi int) {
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
	return work.Run(a.cx, owners, channelOwners[T]{a, owners, line})
}

// channelOwners each scatter an equal share of whole cache lines.
type channelOwners[T simd.Float] struct {
	*deformAdjoint[T]
	owners, line int
}

func (a channelOwners[T]) Chunk(i int) {
	a.eachOffsetGroup(evenPart(a.channels, a.line, a.owners, i), a.scatter)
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
	outside, run := scratch.Zeros[T](&frame, own.count), a.callPixels()
	for lo := 0; lo < a.count; lo += run {
		l := a.samplesOf(group, lo, min(a.count, lo+run))
		a.kernels.ScatterPadded(a.columns[lo*a.taps*a.channels+own.first:], fromChannel(a.gradX, own.first), a.channels, outside, 4, l.rows, l.weights)
	}
}
