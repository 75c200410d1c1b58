package conv

import (
	"sync/atomic"

	"github.com/opkiln/opkiln/internal/gemm"
	"github.com/opkiln/opkiln/internal/scratch"
	"github.com/opkiln/opkiln/internal/simd"
	"github.com/opkiln/opkiln/internal/work"
)

var (
	indirectKnobs    = []knob{{"depth", []int{640, 160, 1280}}, {"pixels", []int{240, 48, 960}}}
	indirectDefaults = defaults(indirectKnobs)
)

const (
	// blockPerLane sizes a task's slice of the filter, in values, so that it and the next fit in L2.
	blockPerLane = 6 << 10
	// mostOffsets bounds a task's table.
	mostOffsets = 1 << 15
)

func declinesIndirect(p *Problem, _ knobs) string {
	if p.Kind == BackwardFilter {
		return "does not compute the filter's gradient"
	}
	return ""
}

// stripsPerTask returns the most strips that a task takes.
func stripsPerTask(s *pass, k knobs) int {
	return max(1, min(k[1], mostOffsets/s.taps())/simd.TileRows)
}

func indirectNeeds(m *machine, _ *Problem, s *pass, k knobs) (shared, perThread int) {
	return s.groups * m.padded(s.co) * s.taps() * s.ci, m.ints(stripsPerTask(s, k) * simd.TileRows * s.taps())
}

// ints returns how many values take the room of n ints.
func (m *machine) ints(n int) int { return n * 8 / m.dtype.Size() }

// indirect is a matrix product with a row for each pixel, whose terms the kernel fetches
// through a table of offsets. A task owns some strips of simd.TileRows pixels, and some
// panels. It keeps a slice of the packed filter in L2 while all its strips pass.
type indirect[T simd.Float] struct {
	*run[T]
	s           pass
	y, x        []T
	weights     []T
	zeros       []T
	only        []atomic.Bool // if not nil, strips with none of these pixels are left alone
	panels      panels
	grid        grid
	slices      []slice
	lo, hi      [MaxRank]int // the interior
	joined      int          // how many taps are one piece of memory there
	fromOrigins []int        // the table of every strip within one row of the interior
	reach       int          // from a pixel's origin to its last tap
}

// A slice is some terms of each sum: whole taps, or some channels of one.
type slice struct{ tap, taps, channel, channels int }

// A strip is simd.TileRows adjacent pixels, or those that are left.
type strip struct {
	origin, nextOrigin int
	interior, wanted   bool
}

func (r *run[T]) indirect(s pass, y, x []T, k knobs, only []atomic.Bool) {
	if s.isPointwise() { // all pixels make one row
		row := &s.axes[2]
		row.in, row.out = s.pixels(), s.pixels()
		s.batch, s.axes[0].in, s.axes[0].out, s.axes[1].in, s.axes[1].out = 1, 1, 1, 1, 1
	}
	c := &indirect[T]{run: r, s: s, y: y, x: x, only: only, panels: r.panels(&s), zeros: scratch.Zeros[T](&r.passFrame, min(s.ci, k[0]))}
	depth, units := s.taps()*s.ci, grid{work.Chunks(s.pixels(), simd.TileRows), s.groups * c.panels.perGroup}
	c.weights = r.packed(indirectGEMM, &s, s.groups*c.panels.padded*depth, func(dst []T, f *filter[T]) {
		r.each(units.cols, func(i int) {
			p := c.panels.at(i)
			f.pack(dst[p.start*depth:], &p, f.taps, s.ci)
		})
	})
	c.surveyInterior(k[0])
	c.slice(k[0])
	most := grid{stripsPerTask(&s, k), max(1, r.lanes*blockPerLane/(min(depth, k[0])*c.panels.width))}
	c.grid = r.cut(units, most, s.pixels() < s.groups*s.co, float64(s.pixels())*float64(len(c.weights)))
	r.each(c.grid.tasks(), c.task)
}

func (c *indirect[T]) surveyInterior(deepest int) {
	s, w := &c.s, &c.s.axes[2]
	for i := range s.axes {
		c.lo[i], c.hi[i] = s.axes[i].interior()
	}
	if c.joined = 1; s.groups == 1 && w.dilation == 1 && w.taps.count*s.ci <= deepest {
		c.joined = w.taps.count
	}
	first := pixel{0, c.lo[0], c.lo[1], c.lo[2]}
	if !c.isInterior(first) {
		return
	}
	taps := scratch.Take[int](&c.passFrame, s.taps())
	s.locate(taps, 1, first)
	c.reach, c.fromOrigins = taps[len(taps)-1]-taps[0], scratch.Take[int](&c.passFrame, len(taps)/c.joined*simd.TileRows)
	for i := range c.fromOrigins {
		c.fromOrigins[i] = taps[i/simd.TileRows*c.joined] - taps[0] + i%simd.TileRows*w.stride*s.groups*s.ci
	}
}

func (c *indirect[T]) isInterior(p pixel) bool {
	return p.d >= c.lo[0] && p.d < c.hi[0] && p.h >= c.lo[1] && p.h < c.hi[1] && p.w >= c.lo[2] && p.w+simd.TileRows <= c.hi[2]
}

// slice cuts the sums evenly. Short slices also keep their rounding errors small.
func (c *indirect[T]) slice(deepest int) {
	taps, ci := c.s.taps(), c.s.ci
	byTaps, byChannels := work.Chunks(taps/c.joined, max(1, deepest/(c.joined*ci))), work.Chunks(ci, deepest)
	c.slices = scratch.Take[slice](&c.passFrame, byTaps*byChannels)
	for i := range c.slices {
		s := &c.slices[i]
		s.tap, s.taps = gemm.Share(taps, c.joined, byTaps, i/byChannels)
		s.channel, s.channels = gemm.Share(ci, 1, byChannels, i%byChannels)
	}
}

// survey describes the strips from a pixel on, and fills the tables of those that need their own.
func (c *indirect[T]) survey(strips []strip, tables []int, first, pixels int) {
	s, p := &c.s, c.s.pixel(first)
	for i := range strips {
		rows := min(simd.TileRows, pixels-i*simd.TileRows)
		t := strip{origin: s.origin(p), interior: c.isInterior(p), wanted: c.only == nil}
		for row := 0; row < rows && !t.wanted; row++ {
			t.wanted = c.only[first+i*simd.TileRows+row].Load()
		}
		if t.interior {
			s.advance(&p, rows)
		} else {
			for row := range rows {
				s.locate(tables[i*s.taps()*simd.TileRows+row:], simd.TileRows, p)
				s.advance(&p, 1)
			}
		}
		t.nextOrigin = s.origin(p)
		strips[i] = t
	}
}

func (c *indirect[T]) task(n int) {
	frame := work.Frame(c.cx)
	defer frame.Close()
	s := &c.s
	first, pixels := gemm.Share(s.pixels(), simd.TileRows, c.grid.rows, n/c.grid.cols)
	firstPanel, count := gemm.Share(s.groups*c.panels.perGroup, 1, c.grid.cols, n%c.grid.cols)
	b := block{
		first: first, pixels: pixels, ahead: &scratch.Take[[4]uintptr](&frame, 1)[0],
		strips: scratch.Take[strip](&frame, work.Chunks(pixels, simd.TileRows)), panels: scratch.Take[panel](&frame, count),
	}
	b.tables = scratch.Take[int](&frame, len(b.strips)*simd.TileRows*s.taps())
	for i := range b.panels {
		b.panels[i] = c.panels.at(firstPanel + i)
	}
	c.survey(b.strips, b.tables, first, pixels)
	for i := 0; i < len(c.slices) && c.cx.Err() == nil; i++ {
		c.sweep(&b, i)
	}
}

// A block is the part of the result that one task owns.
type block struct {
	first, pixels int
	strips        []strip
	tables        []int
	panels        []panel
	ahead         *[4]uintptr
}

// sweep adds slice n to a block. Meanwhile the kernels fetch the weights that come next, and the next strip's new inputs.
func (c *indirect[T]) sweep(b *block, n int) {
	s, part, last := &c.s, c.slices[n], n == len(c.slices)-1
	taps, depth, terms, term := s.taps(), s.taps()*s.ci, part.taps*part.channels, part.tap*s.ci+part.channel
	left, right := &b.panels[0], &b.panels[len(b.panels)-1]
	firstCol, endCol := left.group*s.co+left.col, right.group*s.co+right.col+right.cols
	var bounds *[2]T
	nextPanels, nextTerm := 0, term+terms
	if last {
		nextPanels, nextTerm = right.start+right.width-left.start, 0
	}
	if last && c.Activation != None {
		bounds = &c.bounds
	}
	*b.ahead = [4]uintptr{}
	share := work.Chunks(terms, len(b.strips))
	span := work.Chunks(simd.TileRows*s.axes[2].stride*s.groups*s.ci, len(b.panels))
	for i, t := range b.strips {
		if !t.wanted {
			continue
		}
		x, run := c.x, part.channels
		offsets := b.tables[(i*taps+part.tap)*simd.TileRows:][:part.taps*simd.TileRows]
		if t.interior {
			x, run = x[t.origin:], run*c.joined
			offsets = c.fromOrigins[part.tap/c.joined*simd.TileRows:][:part.taps/c.joined*simd.TileRows]
		}
		rows, at := min(simd.TileRows, b.pixels-i*simd.TileRows), (b.first+i*simd.TileRows)*c.channels
		for j := range b.panels {
			p := &b.panels[j]
			col := p.group*s.co + p.col
			y := c.y[at+col:]
			init, ldInit := y, c.channels
			if n == 0 {
				init, ldInit = c.bias[col:], 0
			}
			if len(c.slices) > 1 || c.grid.cols > 1 {
				b.ahead[0], b.ahead[1] = stretchOf(c.weights, (p.start+nextPanels)*depth+(nextTerm+i*share)*p.width, share*p.width)
			}
			if len(c.slices) == 1 {
				b.ahead[2], b.ahead[3] = stretchOf(c.x, t.nextOrigin+c.reach+j*span, span)
			}
			c.kernels.Indirect[rows-1][p.vectors-1](y, c.channels, x[p.group*s.ci+part.channel:], c.zeros, offsets, run,
				c.weights[p.start*depth+term*p.width:], p.cols, c.scale, init, ldInit, bounds, b.ahead)
		}
		if last {
			c.finish(c.y, at+firstCol, rows, endCol-firstCol)
		}
	}
}
