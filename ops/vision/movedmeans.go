package vision

import (
	"math"

	"github.com/opkiln/opkiln/internal/geom"
	"github.com/opkiln/opkiln/internal/radix"
	"github.com/opkiln/opkiln/internal/scratch"
	"github.com/opkiln/opkiln/internal/simd"
	"github.com/opkiln/opkiln/internal/taps"
	"github.com/opkiln/opkiln/internal/work"
	"github.com/opkiln/opkiln/ops/internal/call"
)

// averageMoved picks samples in I and weighs them in T.
func averageMoved[I, T simd.Float](c *call.Call, t *movedCall, p *DeformRoIPoolParams) {
	m := &movedMeans[I, T]{
		binMeans[I, T]{c.Context, newGrid(t.pooled, t.x), regionsOf[I, T](c, t.pooled, t.x, t.boxes, p.unmoved())},
		call.Values[I](c, t.offsets), I(p.Gamma),
	}
	if c.Failed() {
		return
	}
	linear := taps.Map[T]{Lister: m, GroupRows: m.binRows * m.binCols, Order: nearbyOrder(&c.Frame, m.regions, m.width)}
	if t.grads.X == nil {
		applyTaps(c, &linear, t.pooled, t.x, m.coverage(), false, t.offsets)
		return
	}
	slopes := call.Staging[T](c, t.grads.Offsets, t.pooled, t.x, t.offsets, t.grads.X)
	if t.pooled.Len() == 0 {
		clear(slopes)
	} else {
		c.Note(m.findSlopes(slopes, call.Values[T](c, t.pooled), call.Values[T](c, t.x), t.x.Shape()[3], linear.Order))
	}
	applyTaps(c, &linear, t.pooled, t.grads.X, everywhere, true, t.offsets)
	call.Flush(c, t.grads.Offsets, slopes)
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

// A slopeTap is a pixel of one axis, with its share in a bin's samples and in their slopes.
type slopeTap[T simd.Float] struct {
	pixel        int
	level, slope T
}

// slopeTaps appends those of a bin.
func (s *side[I, T]) slopeTaps(to []slopeTap[T], bin, size int) []slopeTap[T] {
	for k, count, dense := 0, 1, s.isDense(); k < s.exact.Samples; k += count {
		at, exact := s.rough.Sample(bin, s.upwards(k)), s.exact.Sample(bin, s.upwards(k))
		if dense {
			count, exact = s.runFrom(bin, k, size)
		}
		if !geom.OnMap(at, size) {
			continue
		}
		blend := geom.ClampedBlend(at, size)
		if blend.Low == blend.High { // both shares cancel
			continue
		}
		if len(to) == 0 || to[len(to)-1].pixel < blend.Low {
			to = append(to, slopeTap[T]{pixel: blend.Low})
		}
		if to[len(to)-1].pixel < blend.High {
			to = append(to, slopeTap[T]{pixel: blend.High})
		}
		low, high, n := &to[len(to)-2], &to[len(to)-1], T(count)
		beyond := n * (exact - T(blend.Low))
		low.level, low.slope, high.level, high.slope = low.level+n-beyond, low.slope-n, high.level+beyond, high.slope+n
	}
	return to
}

// findSlopes computes the gradient of the offsets. A bin takes the dot product of its
// gradient with each of its pixels once, and both axes weigh those.
func (m *movedMeans[I, T]) findSlopes(dst, grad, src []T, channels int, order []radix.Item) error {
	const chunkValues = 1 << 16
	dot, bins := simd.For[T]().DotPadded, m.binRows*m.binCols
	return work.Ranges(m.cx, len(m.regions), work.Chunks(chunkValues, bins*channels), func(lo, hi int) {
		frame := work.Frame(m.cx)
		for i := lo; i < hi; i++ {
			box := i
			if order != nil {
				box = order[i].Value()
			}
			r := &m.regions[box]
			height, width := m.binPixels(box)
			ys, xs := scratch.Take[slopeTap[T]](&frame, height), scratch.Take[slopeTap[T]](&frame, width)
			rows, dots := scratch.Take[int32](&frame, height*width), scratch.Take[T](&frame, height*width)
			share := 1 / T(max(r.y.exact.Samples*r.x.exact.Samples, 1))
			for bin := range bins {
				y, x := m.axes(box, bin)
				ys, xs, rows = y.slopeTaps(ys[:0], bin/m.binCols, m.height), x.slopeTaps(xs[:0], bin%m.binCols, m.width), rows[:0]
				for _, row := range ys {
					for _, col := range xs {
						rows = append(rows, int32((r.image*m.height+row.pixel)*m.width+col.pixel))
					}
				}
				if g := grad[(box*bins+bin)*channels:][:channels]; len(rows) > 0 {
					dot(g, src, channels, g, len(rows), rows, dots) // no row is padding
				}
				dy, dx := weighSlopes(ys, xs, dots)
				dst[2*box*bins+bin] = reach(r.x.exact, m.binCols, T(m.gamma)) * share * dx
				dst[(2*box+1)*bins+bin] = reach(r.y.exact, m.binRows, T(m.gamma)) * share * dy
			}
			frame.Close()
		}
	})
}

func weighSlopes[T simd.Float](ys, xs []slopeTap[T], dots []T) (dy, dx T) {
	for i, y := range ys {
		var level, slope T
		for j, x := range xs {
			level, slope = level+x.level*dots[i*len(xs)+j], slope+x.slope*dots[i*len(xs)+j]
		}
		dy, dx = dy+y.slope*level, dx+y.level*slope
	}
	return dy, dx
}
