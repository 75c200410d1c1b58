package conv

import (
	"github.com/opkiln/opkiln/internal/scratch"
	"github.com/opkiln/opkiln/internal/simd"
	"github.com/opkiln/opkiln/internal/work"
)

// Sums of up to shallow terms do not repay a call for each strip, so a leg takes up to legStrips.
const shallow, legStrips = 320, 20

// A leg is the adjacent pixels of one call of a kernel: a strip of up to simd.TileRows, or
// several whole strips within one row of the interior.
type leg struct {
	first, pixels      int
	origin, nextOrigin int
	table              int // where its offsets start, or interior
}

const interior = -1

// surveyInterior prepares the table that the strips of the interior share.
func (c *indirect[T]) surveyInterior() {
	if c.pieces == nil {
		return
	}
	s := &c.s
	c.reach = c.pieces[len(c.pieces)-1] + (c.joined-1)*s.ci
	c.fromOrigins = scratch.Take[int](&c.passFrame, len(c.pieces)*simd.TileRows)
	for i := range c.fromOrigins {
		c.fromOrigins[i] = c.pieces[i/simd.TileRows] + i%simd.TileRows*s.axes[2].stride*s.groups*s.ci
	}
}

// survey cuts a block into legs, and fills the tables of those that need their own.
func (c *indirect[T]) survey(frame *scratch.Frame, b *block[T]) {
	s, strips := &c.s, work.Chunks(b.pixels, simd.TileRows)
	tableSize := s.taps() / c.joined * simd.TileRows
	b.legs, b.tables = scratch.Take[leg](frame, strips)[:0], scratch.Take[int](frame, strips*tableSize)
	b.aside = c.newAside(frame, b.pixels)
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
				b.aside = c.locate(b.tables[l.table+row:], simd.TileRows, p, b.aside)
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
