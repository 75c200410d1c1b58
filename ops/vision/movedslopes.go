package vision

import (
	"github.com/opkiln/opkiln/internal/geom"
	"github.com/opkiln/opkiln/internal/radix"
	"github.com/opkiln/opkiln/internal/scratch"
	"github.com/opkiln/opkiln/internal/simd"
	"github.com/opkiln/opkiln/internal/work"
)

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

// offsetSlopes computes the gradient of DeformRoIPool's offsets. Its ranges are of boxes.
type offsetSlopes[I, T simd.Float] struct {
	*movedMeans[I, T]
	dst, src []T
	grads    simd.Stream[T]
	channels int
	order    []radix.Item // may be nil
}

func (m offsetSlopes[I, T]) Range(lo, hi int) {
	for box := lo; box < hi; box++ {
		if m.order != nil {
			m.ofBox(m.order[box].Value())
		} else {
			m.ofBox(box)
		}
	}
}

// ofBox takes the dot product of a bin's gradient with each of its pixels once, and both axes weigh those.
func (m *offsetSlopes[I, T]) ofBox(box int) {
	frame, r, dot, bins := work.Frame(m.cx), &m.regions[box], simd.For[T]().DotPadded, m.binRows*m.binCols
	defer frame.Close()
	height, width := m.binPixels(box)
	ys, xs := scratch.Take[slopeTap[T]](&frame, height), scratch.Take[slopeTap[T]](&frame, width)
	rows, dots, grads := scratch.Take[int32](&frame, height*width), scratch.Take[T](&frame, height*width), m.grads.Buffered(&frame, m.channels)
	share := 1 / T(max(r.y.exact.Samples*r.x.exact.Samples, 1))
	for bin := range bins {
		y, x := m.axes(box, bin)
		ys, xs, rows = y.slopeTaps(ys[:0], bin/m.binCols, m.height), x.slopeTaps(xs[:0], bin%m.binCols, m.width), rows[:0]
		for _, row := range ys {
			for _, col := range xs {
				rows = append(rows, int32((r.image*m.height+row.pixel)*m.width+col.pixel))
			}
		}
		if len(rows) > 0 {
			g := grads.Read((box*bins+bin)*m.channels, m.channels)
			dot(g, m.src, m.channels, g, len(rows), rows, dots) // no row is padding
		}
		dy, dx := weighSlopes(ys, xs, dots)
		m.dst[2*box*bins+bin] = reach(r.x.exact, m.binCols, T(m.gamma)) * share * dx
		m.dst[(2*box+1)*bins+bin] = reach(r.y.exact, m.binRows, T(m.gamma)) * share * dy
	}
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
