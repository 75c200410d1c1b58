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

func indirectNeeds(m machine, _ *Problem, s pass, k knobs) (shared, perThread int) {
	pixels := stripsPerTask(&s, k) * simd.TileRows
	return s.groups * m.padded(s.co) * s.taps() * s.ci, m.ints(pixels*s.taps()) + s.asideSize(pixels)
}

// ints returns how many values take the room of n ints.
func (m *machine) ints(n int) int { return n * 8 / m.dtype.Size() }

// indirect is a matrix product with a row for each pixel, whose terms the kernel fetches
// through a table of offsets. A task owns some strips of simd.TileRows pixels, and some
// panels. It keeps a slice of the packed filter in L2 while all its strips pass.
type indirect[T simd.Float] struct {
	*run[T]
	locator[T]
	y           []T
	weights     []T
	only        []atomic.Bool // if not nil, strips with none of these pixels are left alone
	panels      panels
	grid        grid
	slices      []slice
	fromOrigins []int // the table of every strip within one row of the interior
	longest     int   // the most strips of a leg
	reach       int   // from a pixel's origin to its last tap
}

// A slice is some terms of each sum: whole taps, or some channels of one.
type slice struct{ tap, taps, channel, channels int }

func (r *run[T]) indirect(s pass, y, x []T, k knobs, only []atomic.Bool) {
	c := scratch.Borrow[indirect[T]](&indirects)
	defer scratch.Return(&indirects, c)
	c.run, c.locator, c.y, c.only, c.panels = r, newLocator(&r.passFrame, &s, x, s.joined()), y, only, r.panels(&s)
	depth, units := s.taps()*s.ci, grid{work.Chunks(s.pixels(), simd.TileRows), s.groups * c.panels.perGroup}
	c.weights = r.packed(indirectGEMM, &s, s.groups*c.panels.padded*depth, func(dst []T, f *filter[T]) {
		r.each(units.cols, func(i int) {
			p := c.panels.at(i)
			f.pack(dst[p.start*depth:], &p, f.taps, c.s.ci)
		})
	})
	c.surveyInterior()
	c.slice(k[0])
	most := grid{stripsPerTask(&s, k), max(1, r.lanes*blockPerLane/(min(depth, k[0])*c.panels.width))}
	c.grid = r.cut(units, most, s.pixels() < s.groups*s.co, float64(s.pixels())*float64(len(c.weights)))
	if c.longest = 1; depth <= min(k[0], shallow) && only == nil && len(c.weights) <= r.lanes*blockPerLane {
		c.longest = legStrips
	}
	_ = work.Run(r.cx, c.grid.tasks(), c)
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

// Chunk is a task.
func (c *indirect[T]) Chunk(n int) {
	frame := work.Frame(c.cx)
	defer frame.Close()
	s := &c.s
	first, pixels := gemm.Share(s.pixels(), simd.TileRows, c.grid.rows, n/c.grid.cols)
	firstPanel, count := gemm.Share(s.groups*c.panels.perGroup, 1, c.grid.cols, n%c.grid.cols)
	b := block[T]{first: first, pixels: pixels, ahead: &scratch.Take[[4]uintptr](&frame, 1)[0], panels: scratch.Take[panel](&frame, count)}
	for i := range b.panels {
		b.panels[i] = c.panels.at(firstPanel + i)
	}
	c.survey(&frame, &b)
	for i := 0; i < len(c.slices) && len(b.legs) > 0 && c.cx.Err() == nil; i++ {
		c.sweep(&b, i)
	}
}

// A block is the part of the result that one task owns.
type block[T simd.Float] struct {
	first, pixels int
	legs          []leg
	tables        []int
	aside         []T // zeros, and then the pieces that are partly padding
	panels        []panel
	ahead         *[4]uintptr
}

// sweep adds slice n to a block. Meanwhile the kernels fetch the weights that come next, and the next strip's new inputs.
func (c *indirect[T]) sweep(b *block[T], n int) {
	s, part, last := &c.s, c.slices[n], n == len(c.slices)-1
	depth, terms, term := s.taps()*s.ci, part.taps*part.channels, part.tap*s.ci+part.channel
	firstPiece, pieces, run := part.tap/c.joined*simd.TileRows, part.taps/c.joined*simd.TileRows, part.channels*c.joined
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
	share, lda := work.Chunks(terms, len(b.legs)), s.axes[2].stride*s.groups*s.ci
	span := work.Chunks(simd.TileRows*lda, len(b.panels))
	for i := range b.legs {
		l := &b.legs[i]
		x, offsets := c.x, c.fromOrigins
		if l.table == interior {
			x = x[l.origin:]
		} else {
			offsets = b.tables[l.table:]
		}
		at := l.first * c.channels
		for j := range b.panels {
			p := &b.panels[j]
			col := p.group*s.co + p.col
			y, a, weights := c.y[at+col:], x[p.group*s.ci+part.channel:], c.weights[p.start*depth+term*p.width:]
			if strips := l.pixels / simd.TileRows; strips > 1 {
				walk, end := stretchOf(c.x, l.nextOrigin+c.reach+j*strips*span, strips*span)
				step := min(simd.AheadBytes, work.Chunks(int(end-walk), max(1, strips*len(c.pieces)*(run/4))))
				c.kernels.Strips[p.vectors-1](y, c.channels, a, lda, c.pieces, run, weights, p.cols, strips, c.scale, c.bias[col:], bounds, walk, uintptr(step))
				continue
			}
			init, ldInit := y, c.channels
			if n == 0 {
				init, ldInit = c.bias[col:], 0
			}
			if len(c.slices) > 1 || c.grid.cols > 1 {
				b.ahead[0], b.ahead[1] = stretchOf(c.weights, (p.start+nextPanels)*depth+(nextTerm+i*share)*p.width, share*p.width)
			}
			if len(c.slices) == 1 {
				b.ahead[2], b.ahead[3] = stretchOf(c.x, l.nextOrigin+c.reach+j*span, span)
			}
			c.kernels.Indirect[l.pixels-1][p.vectors-1](y, c.channels, a, b.aside, offsets[firstPiece:][:pieces], run,
				weights, p.cols, c.scale, init, ldInit, bounds, b.ahead)
		}
		if last {
			c.finish(c.y, at+firstCol, l.pixels, endCol-firstCol)
		}
	}
}
