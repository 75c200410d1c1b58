package conv

import (
	"math/bits"

	"github.com/opkiln/opkiln/internal/gemm"
	"github.com/opkiln/opkiln/internal/scratch"
	"github.com/opkiln/opkiln/internal/simd"
	"github.com/opkiln/opkiln/internal/strided"
	"github.com/opkiln/opkiln/internal/work"
)

var outerKnobs = []knob{{"pixels", []int{96, 48, 192}}}

const (
	// cellPerLane sizes a task's sums, in values, so that they stay in L2 beside the inputs.
	cellPerLane = 3 << 10
	// termUnit is whole tiles, and whole cache lines of the result.
	termUnit = 8 * simd.TileRows
	// A band has bandPixels or more, which repay adding up its sums. All bands have up to mostBandValues of those.
	bandPixels, mostBandValues = 1024, 1 << 21
)

// bands returns into how many the pixels are cut. It is a power of two, which threads share evenly.
func (m *machine) bands(s *pass) int {
	most := min(mostPartials, s.pixels()/bandPixels, mostBandValues/(s.groups*m.padded(s.co)*s.taps()*s.ci))
	return 1 << bits.Len(uint(most/2))
}

// pixelsAtOnce returns how many pixels a call of the kernel takes.
func pixelsAtOnce(s *pass, k knobs) int {
	return max(1, min(k[0], s.pixels(), mostOffsets/s.taps()))
}

func outerNeeds(m machine, _ *Problem, s pass, k knobs) (shared, perThread int) {
	pixels, sums := pixelsAtOnce(&s, k), s.groups*m.padded(s.co)*s.taps()*s.ci
	perThread = m.ints(pixels*s.taps()) + s.asideSize(pixels) + pixels*m.panel
	if bands := m.bands(&s); bands > 1 {
		return bands * sums, perThread
	}
	return 0, perThread + min(sums, m.lanes*cellPerLane)
}

// outer computes the filter's gradient as a sum over the pixels, of the inputs that each meets
// times its channels of dy. The kernel finds the inputs through a table, so none is copied. The
// sums have the layout of a packed filter. A task adds up one cell of them over one band of pixels.
type outer[T simd.Float] struct {
	*run[T]
	locator[T]
	dw, dy       []T
	panels       panels
	depth, bands int
	grid         grid
	partials     []T // the sums of each band, if there are several
}

// A cell is some terms of some panels.
type cell struct{ term, terms, panel, panels int }

func (r *run[T]) outer(dw []T) {
	s := r.forward()
	c := scratch.Borrow[outer[T]](&outers)
	defer scratch.Return(&outers, c)
	c.run, c.locator, c.dw, c.dy = r, newLocator(&r.frame, &s, r.operand(0), s.joined()), dw, r.operand(1)
	c.panels, c.depth, c.bands = r.panels(&s), s.taps()*s.ci, r.bands(&s)
	units, room := grid{work.Chunks(c.depth, termUnit), s.groups * c.panels.perGroup}, r.lanes*cellPerLane/c.panels.width/termUnit
	perBand := r.machine
	perBand.threads = work.Chunks(r.threads, c.bands)
	c.grid = perBand.cut(units, grid{room, max(1, room/units.rows)}, s.groups*s.co > c.depth, float64(s.pixels()/c.bands)*float64(len(dw)))
	if c.bands > 1 {
		c.partials = scratch.Take[T](&r.frame, c.bands*s.groups*c.panels.padded*c.depth)
	}
	_ = work.Run(r.cx, c.bands*c.grid.tasks(), c)
	if c.bands > 1 {
		r.each(c.grid.tasks(), c.addBands)
	}
}

func (c *outer[T]) cell(n int) (at cell) {
	at.term, at.terms = gemm.Share(c.depth, termUnit, c.grid.rows, n%c.grid.rows)
	at.panel, at.panels = gemm.Share(c.s.groups*c.panels.perGroup, 1, c.grid.cols, n/c.grid.rows)
	return at
}

// span returns where a cell's panels start among all, and their width together.
func (c *outer[T]) span(at cell) (start, width int) {
	first, last := c.panels.at(at.panel), c.panels.at(at.panel+at.panels-1)
	return first.start, last.start + last.width - first.start
}

// partial returns a cell's sums in one band, panel after panel.
func (c *outer[T]) partial(at cell, band int) []T {
	start, width := c.span(at)
	return c.partials[band*len(c.partials)/c.bands+start*c.depth+at.term*width:][:at.terms*width]
}

// Chunk is a task.
func (c *outer[T]) Chunk(n int) {
	frame := work.Frame(c.cx)
	defer frame.Close()
	at, band := c.cell(n%c.grid.tasks()), n/c.grid.tasks()
	if c.bands > 1 {
		sums := c.partial(at, band)
		clear(sums)
		c.sum(&frame, sums, at, band)
		return
	}
	_, width := c.span(at)
	sums := scratch.Zeros[T](&frame, at.terms*width)
	c.sum(&frame, sums, at, band)
	c.store(sums, at)
}

// sum keeps a few pixels of a panel of dy in L1 while the cell's terms pass.
func (c *outer[T]) sum(frame *scratch.Frame, sums []T, at cell, band int) {
	s, most := &c.s, pixelsAtOnce(&c.s, c.knobs)
	first, left := gemm.Share(s.pixels(), 1, c.bands, band)
	table, packed, zeros := scratch.Take[int](frame, most*s.taps()/c.joined), scratch.Take[T](frame, most*c.panel), c.newAside(frame, most)
	run, channels := c.joined*s.ci, s.groups*s.co
	for p, calls := s.pixel(first), work.Chunks(left, most); calls > 0 && c.cx.Err() == nil; calls-- {
		pixels, origin := work.Chunks(left, calls), s.origin(p)
		aside, to := c.locateByPiece(table, pixels, &p, zeros), sums
		ahead := s.origin(p) - origin
		for j := range at.panels {
			panel := c.panels.at(at.panel + j)
			c.kernels.Pack(packed, c.dy[first*channels+panel.group*s.co+panel.col:], channels, pixels, panel.cols)
			for piece, channel, terms := at.term/run, at.term%run, at.terms; terms > 0; piece, channel = piece+1, 0 {
				rows := min(terms, run-channel)
				c.kernels.Outer[panel.vectors-1](to, c.x[panel.group*s.ci+channel:], aside[channel:], table[piece*pixels:][:pixels], packed, rows, c.scale, ahead)
				to, terms = to[rows*panel.width:], terms-rows
			}
		}
		first, left = first+pixels, left-pixels
	}
}

func (c *outer[T]) addBands(n int) {
	at := c.cell(n)
	total, ones := c.partial(at, 0), &[3]T{1, 1}
	for band := 1; band < c.bands; band++ {
		c.add(total, total, c.partial(at, band), nil, ones)
	}
	c.store(total, at)
}

func (c *outer[T]) store(sums []T, at cell) {
	for j := range at.panels {
		p := c.panels.at(at.panel + j)
		strided.Copy([]int{p.cols, at.terms}, view(c.dw[(p.group*c.s.co+p.col)*c.depth+at.term:], c.depth, 1), view(sums, 1, p.width))
		sums = sums[at.terms*p.width:]
	}
}
