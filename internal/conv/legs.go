package conv

import (
	"github.com/opkiln/opkiln/internal/scratch"
	"github.com/opkiln/opkiln/internal/simd"
	"github.com/opkiln/opkiln/internal/work"
)

const (
	// longestPiece bounds the values of several taps that are read as one piece. It fits the shortest slice.
	longestPiece = 128
	// Sums of up to shallow terms do not repay a call for each strip, so a leg takes up to legStrips.
	shallow, legStrips = 320, 20
)

// A leg is the adjacent pixels of one call of a kernel: a strip of up to simd.TileRows, or
// several whole strips within one row of the interior.
type leg struct {
	first, pixels      int
	origin, nextOrigin int
	table              int // where its offsets start, or interior
}

const interior = -1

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

func (c *indirect[T]) surveyInterior() {
	s := &c.s
	for i := range s.axes {
		c.lo[i], c.hi[i] = s.axes[i].interior()
	}
	c.joined = s.joined()
	first := pixel{0, c.lo[0], c.lo[1], c.lo[2]}
	if !c.isInterior(first, simd.TileRows) {
		return
	}
	c.pieces = s.locateEvery(c.joined, scratch.Take[int](&c.passFrame, s.taps()), first)
	for i := range c.pieces {
		c.pieces[i] -= s.origin(first)
	}
	c.reach = c.pieces[len(c.pieces)-1] + (c.joined-1)*s.ci
	c.fromOrigins = scratch.Take[int](&c.passFrame, len(c.pieces)*simd.TileRows)
	for i := range c.fromOrigins {
		c.fromOrigins[i] = c.pieces[i/simd.TileRows] + i%simd.TileRows*s.axes[2].stride*s.groups*s.ci
	}
}

// isInterior reports whether so many pixels from p on meet no padding.
func (c *indirect[T]) isInterior(p pixel, pixels int) bool {
	return p.d >= c.lo[0] && p.d < c.hi[0] && p.h >= c.lo[1] && p.h < c.hi[1] && p.w >= c.lo[2] && p.w+pixels <= c.hi[2]
}

// survey cuts a block into legs, and fills the tables of those that need their own.
func (c *indirect[T]) survey(frame *scratch.Frame, b *block[T]) {
	s, strips := &c.s, work.Chunks(b.pixels, simd.TileRows)
	tableSize := s.taps() / c.joined * simd.TileRows
	b.legs, b.tables = scratch.Take[leg](frame, strips)[:0], scratch.Take[int](frame, strips*tableSize)
	b.aside = scratch.Take[T](frame, s.asideSize(b.pixels))[:c.joined*s.ci]
	clear(b.aside)
	p, table := s.pixel(b.first), 0
	origin := s.origin(p)
	for first, end := b.first, b.first+b.pixels; first < end; {
		l := leg{first: first, pixels: min(simd.TileRows, end-first), origin: origin, table: interior}
		if c.isInterior(p, simd.TileRows) {
			l.pixels = max(l.pixels, min(c.longest, min(end-first, c.hi[2]-p.w)/simd.TileRows)*simd.TileRows)
			s.advance(&p, l.pixels)
		} else {
			l.table, table = table, table+tableSize
			for row := range l.pixels {
				c.locatePieces(b, b.tables[l.table+row:], p)
				s.advance(&p, 1)
			}
		}
		first, origin = first+l.pixels, s.origin(p)
		if l.nextOrigin = origin; c.isWanted(&l) {
			b.legs = append(b.legs, l)
		}
	}
}

func (c *indirect[T]) isWanted(l *leg) bool {
	for i := 0; i < l.pixels && c.only != nil; i++ {
		if c.only[l.first+i].Load() {
			return true
		}
	}
	return c.only == nil
}

// locatePieces fills p's column of a table. Pieces that are partly padding are put together aside.
func (c *indirect[T]) locatePieces(b *block[T], column []int, p pixel) {
	s := &c.s
	if c.pieces != nil && c.isInterior(p, 1) {
		origin := s.origin(p)
		for i, piece := range c.pieces {
			column[i*simd.TileRows] = origin + piece
		}
		return
	}
	if c.joined == 1 {
		s.locate(column, simd.TileRows, p)
		return
	}
	d, h, w := &s.axes[0], &s.axes[1], &s.axes[2]
	start, next := w.at(p.w, 0), 0
	lo, hi := max(0, start), min(w.in, start+c.joined)
	for kd := range d.taps.count {
		for kh := range h.taps.count {
			id, ih := d.at(p.d, kd), h.at(p.h, kh)
			switch row := ((p.n*d.in+id)*h.in + ih) * w.in; {
			case !d.has(id) || !h.has(ih) || lo >= hi:
				column[next] = simd.Outside
			case hi-lo == c.joined:
				column[next] = (row + start) * s.ci
			default:
				at := len(b.aside)
				column[next], b.aside = ^at, b.aside[:at+c.joined*s.ci]
				clear(b.aside[at:])
				copy(b.aside[at+(lo-start)*s.ci:], c.x[(row+lo)*s.ci:(row+hi)*s.ci])
			}
			next += simd.TileRows
		}
	}
}
