package vision

import (
	"math"

	"github.com/opkiln/opkiln/internal/geom"
	"github.com/opkiln/opkiln/internal/simd"
	"github.com/opkiln/opkiln/internal/taps"
	"github.com/opkiln/opkiln/internal/work"
	"github.com/opkiln/opkiln/ops/internal/call"
	"github.com/opkiln/opkiln/tensor"
)

// averageMoved picks samples in I and weighs them in T.
func averageMoved[I, T simd.Float](c *call.Call, t *movedCall, p *DeformRoIPoolParams) {
	c.SerialIfTiny(t.pooled, t.x)
	m := &movedMeans[I, T]{
		binMeans[I, T]{placeBoxes[I, T](c, t.pooled, t.x, t.boxes, p.unmoved())},
		call.Values[I](c, t.offsets), I(p.Gamma),
	}
	if c.Failed() {
		return
	}
	linear := taps.Map[T]{Lister: m, GroupRows: m.binRows * m.binCols, Order: nearbyOrder(&c.Frame, m.regions, m.width)}
	if t.grads.X == nil {
		applyTaps(c, linear, t.pooled, t.x, m.coverage(), false, t.offsets)
		return
	}
	slopes := call.Staging[T](c, t.grads.Offsets, t.pooled, t.x, t.offsets, t.grads.X)
	grad := packed(c, t.pooled)
	if grad.Len() == 0 {
		clear(slopes)
	} else {
		const chunkValues = 1 << 14
		s := offsetSlopes[I, T]{m, slopes, call.Values[T](c, t.x), call.Reading[T](c, grad), t.x.Shape()[3], linear.Order}
		c.Note(work.RunRanges(m.cx, len(m.regions), work.Chunks(chunkValues, linear.GroupRows*s.channels), s))
	}
	applyTaps(c, linear, grad, t.grads.X, everywhere, true, t.offsets)
	call.Flush(c, t.grads.Offsets, slopes)
}

// packed returns a row-major copy of a tensor that is read twice, unless it is so already.
func packed(c *call.Call, t *tensor.Tensor) *tensor.Tensor {
	if t.IsContiguous() {
		return t
	}
	return tensor.Must(tensor.FromBytes(t.DType(), call.Bytes(c, t), t.Shape(), nil))
}

// movedMeans lists the taps of DeformRoIPool as binMeans does, but each bin has axes of its own.
type movedMeans[I, T simd.Float] struct {
	binMeans[I, T]
	offsets []I
	gamma   I
}

// reach returns how far an offset of 1 moves a bin.
func reach[T simd.Float](axis geom.Bins[T], bins int, gamma T) T {
	return gamma * (axis.Size * T(bins))
}

func (s side[I, T]) moved(bins int, gamma, offset I) side[I, T] {
	s.rough.Start += I(reach(s.rough, bins, gamma) * offset)
	s.exact.Start += T(reach(s.exact, bins, T(gamma)) * T(offset))
	return s
}

// axes returns those of a box as one of its bins has them.
func (m *movedMeans[I, T]) axes(box, bin int) (y, x side[I, T]) {
	r, bins := &m.regions[box], m.binRows*m.binCols
	return r.y.moved(m.binRows, m.gamma, m.offsets[(2*box+1)*bins+bin]), r.x.moved(m.binCols, m.gamma, m.offsets[2*box*bins+bin])
}

// binPixels bounds the taps along each axis of a bin.
func (m *movedMeans[I, T]) binPixels(box int) (rows, cols int) {
	along := func(s *side[I, T], size int) int {
		return s.maxPixels(1, int(min(math.Abs(float64(s.exact.Size))+2, float64(size))))
	}
	return along(&m.regions[box].y, m.height), along(&m.regions[box].x, m.width)
}

func (m *movedMeans[I, T]) MaxTaps(box int) int {
	rows, cols := m.binPixels(box)
	return m.binRows * m.binCols * rows * cols
}

// coverage allows for offsets up to 1.
func (m *movedMeans[I, T]) coverage() float64 {
	growth := 1 + 2*float64(max(m.gamma, -m.gamma))
	return m.binMeans.coverage() * growth * growth
}

func (m *movedMeans[I, T]) List(box int, to taps.List[T]) taps.List[T] {
	frame := work.Frame(m.cx)
	defer frame.Close()
	height, width := m.binPixels(box)
	noYs, noXs := taps.NewList[T](&frame, 1, height), taps.NewList[T](&frame, 1, width)
	for bin := range m.binRows * m.binCols {
		ys, xs := noYs, noXs
		y, x := m.axes(box, bin)
		y.addMean(&ys, bin/m.binCols, m.height)
		x.addMean(&xs, bin%m.binCols, m.width)
		m.rowStarts(ys.Rows, m.regions[box].image)
		rows, weights := to.Row(len(ys.Rows) * len(xs.Rows))
		outer(rows, weights, ys.Rows, ys.Weights, xs.Rows, xs.Weights)
	}
	return to
}
