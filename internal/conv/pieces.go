package conv

import (
	"github.com/opkiln/opkiln/internal/scratch"
	"github.com/opkiln/opkiln/internal/simd"
)

// longestPiece bounds the values of several taps that are read as one piece. It fits the shortest slice.
const longestPiece = 128

// joined returns how many taps are one piece of memory, unless they meet padding.
func (s *pass) joined() int {
	if w := &s.axes[2]; s.groups == 1 && w.dilation == 1 && w.taps.count*s.ci <= longestPiece {
		return w.taps.count
	}
	return 1
}

// asideSize returns the most values that so many pixels read from elsewhere than the input.
func (s *pass) asideSize(pixels int) int {
	if s.joined() == 1 {
		return s.ci
	}
	w := &s.axes[2]
	lo, hi := w.interior()
	atEdges := min(pixels, (pixels/w.out+2)*(w.out-max(0, hi-lo)))
	return (s.joined() + atEdges*s.taps()) * s.ci
}

// A locator makes the tables through which kernels find the pieces of x that each pixel meets.
type locator[T simd.Float] struct {
	s      pass
	x      []T
	lo, hi [MaxRank]int // the interior
	joined int          // how many taps make a piece
	pieces []int        // where they lie in the interior, from a pixel's origin; nil if there is none
}

func newLocator[T simd.Float](frame *scratch.Frame, given *pass, x []T, joined int) locator[T] {
	l := locator[T]{s: *given, x: x, joined: joined}
	s := &l.s
	if s.isPointwise() { // all pixels make one row
		row := &s.axes[2]
		row.in, row.out = s.pixels(), s.pixels()
		s.batch, s.axes[0].in, s.axes[0].out, s.axes[1].in, s.axes[1].out = 1, 1, 1, 1, 1
	}
	for i := range s.axes {
		l.lo[i], l.hi[i] = s.axes[i].interior()
	}
	if first := (pixel{0, l.lo[0], l.lo[1], l.lo[2]}); l.isInterior(first, 1) {
		l.pieces = s.locateEvery(l.joined, scratch.Take[int](frame, s.taps()), first)
		for i := range l.pieces {
			l.pieces[i] -= s.origin(first)
		}
	}
	return l
}

// isInterior reports whether so many pixels from p on meet no padding.
func (l *locator[T]) isInterior(p pixel, pixels int) bool {
	return p.d >= l.lo[0] && p.d < l.hi[0] && p.h >= l.lo[1] && p.h < l.hi[1] && p.w >= l.lo[2] && p.w+pixels <= l.hi[2]
}

// newAside returns the zeros of a piece, with room for what locate appends for so many pixels.
func (l *locator[T]) newAside(frame *scratch.Frame, pixels int) []T {
	aside := scratch.Take[T](frame, l.s.asideSize(pixels))[:l.joined*l.s.ci]
	clear(aside)
	return aside
}

// locate sets every step-th entry of a table to where p has its next piece. Those that are
// partly padding are put together at the end of aside, which it returns.
func (l *locator[T]) locate(table []int, step int, p pixel, aside []T) []T {
	s := &l.s
	if l.isInterior(p, 1) {
		origin := s.origin(p)
		for i, piece := range l.pieces {
			table[i*step] = origin + piece
		}
		return aside
	}
	if l.joined == 1 {
		s.locate(table, step, p)
		return aside
	}
	d, h, w := &s.axes[0], &s.axes[1], &s.axes[2]
	start, next := w.at(p.w, 0), 0
	lo, hi := max(0, start), min(w.in, start+l.joined)
	for kd := range d.taps.count {
		for kh := range h.taps.count {
			id, ih := d.at(p.d, kd), h.at(p.h, kh)
			switch row := ((p.n*d.in+id)*h.in + ih) * w.in; {
			case !d.has(id) || !h.has(ih) || lo >= hi:
				table[next] = simd.Outside
			case hi-lo == l.joined:
				table[next] = (row + start) * s.ci
			default:
				at := len(aside)
				table[next], aside = ^at, aside[:at+l.joined*s.ci]
				clear(aside[at:])
				copy(aside[at+(lo-start)*s.ci:], l.x[(row+lo)*s.ci:(row+hi)*s.ci])
			}
			next += step
		}
	}
	return aside
}

// locateByPiece fills a table that has, for each piece, an entry for each of so many pixels from p on. It moves p past them.
func (l *locator[T]) locateByPiece(table []int, pixels int, p *pixel, aside []T) []T {
	s := &l.s
	step := s.axes[2].stride * s.groups * s.ci
	for done := 0; done < pixels; {
		n := 1
		if l.isInterior(*p, 1) {
			n = min(pixels-done, l.hi[2]-p.w)
			origin := s.origin(*p)
			for i, piece := range l.pieces {
				entries := table[i*pixels+done:][:n]
				for j := range entries {
					entries[j] = origin + piece + j*step
				}
			}
		} else {
			aside = l.locate(table[done:], pixels, *p, aside)
		}
		s.advance(p, n)
		done += n
	}
	return aside
}
