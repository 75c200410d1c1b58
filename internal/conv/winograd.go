package conv

import (
	"math"
	"sync/atomic"

	"github.com/opkiln/opkiln/internal/gemm"
	"github.com/opkiln/opkiln/internal/memory"
	"github.com/opkiln/opkiln/internal/scratch"
	"github.com/opkiln/opkiln/internal/simd"
	"github.com/opkiln/opkiln/internal/work"
)

// winograd transforms tiles of the height and width, multiplies them by the transformed filter
// at each position of a tile, and transforms back. Taps along the depth are more terms of the
// sums. A task takes some tiles through all three steps.
type winograd[T simd.Float] struct {
	*run[T]
	tiling
	transforms *simd.WinogradKernels[T]
	y, x       []T
	weights    []T // for each position, the panels
	zeros      []T
	grid       grid
	rows       [simd.TileRows]int // the offsets of a strip of transformed tiles

	doubtful []atomic.Bool // for each pixel
	doubts   atomic.Bool
}

func (r *run[T]) winograd(s pass, y, x []T, size tileSize) {
	c := &winograd[T]{
		run: r, tiling: r.tiling(&s, size), transforms: &r.kernels.Winograd[size.index()], y: y, x: x,
		zeros: scratch.Zeros[T](&r.passFrame, simd.WinogradWidth), doubtful: scratch.Zeros[atomic.Bool](&r.passFrame, s.pixels()),
	}
	c.weights = r.packed(winograd2+size.index(), &s, size.positions()*c.positionSize(), c.transformFilter)
	for i := range c.rows {
		c.rows[i] = i * c.depth
	}
	c.grid = r.cut(c.units(), c.most(r.knobs), c.tiles.pixels() < s.groups*s.co, float64(c.tiles.pixels())*float64(len(c.weights)))
	r.each(c.grid.tasks(), c.task)
	if c.doubts.Load() {
		r.indirect(s, y, x, indirectDefaults, c.doubtful)
	}
}

func (c *winograd[T]) transformFilter(dst []T, f *filter[T]) {
	const taps = 9
	ci, slabs := c.tiles.ci, c.tiles.axes[0].taps.count
	c.each(c.tiles.groups*c.panels.perGroup*slabs, func(n int) {
		frame := work.Frame(c.cx)
		defer frame.Close()
		p, slab := c.panels.at(n/slabs), n%slabs
		size := ci * p.width
		plain, spare := scratch.Take[T](&frame, taps*size), scratch.Take[T](&frame, simd.WinogradSpare)
		from, to := multiples(&frame, taps, size), multiples(&frame, c.size.positions(), c.positionSize())
		f.pack(plain, &p, f.taps[slab*taps:][:taps], ci)
		for at := 0; at < size; at += simd.WinogradWidth {
			c.transforms.Filter(dst[p.start*c.depth+slab*size+at:], to, plain[at:], from, c.zeros, spare,
				min(simd.WinogradWidth, size-at), simd.WinogradWidth, simd.WinogradWidth)
		}
	})
}

func multiples(frame *scratch.Frame, n, step int) []int {
	offsets := scratch.Take[int](frame, n)
	for i := range offsets {
		offsets[i] = i * step
	}
	return offsets
}

// A batch is a task's tiles, and the memory for them.
type batch[T simd.Float] struct {
	first, tiles int
	// slots has one more than there are positions. The inputs at a position lie in the slot
	// after its own, so that its products replace inputs that have just been used.
	slots   []T
	starts  []int // of the slots
	offsets []int
	spare   []T
	ahead   *[4]uintptr
}

func (c *winograd[T]) task(n int) {
	frame := work.Frame(c.cx)
	defer frame.Close()
	var b batch[T]
	b.first, b.tiles = gemm.Share(c.tiles.pixels(), simd.TileRows, c.grid.rows, n%c.grid.rows)
	band, bands := gemm.Share(c.units().cols, 1, c.grid.cols, n/c.grid.rows)
	slot := c.slotSize(b.tiles) + memory.CacheLine/memory.SizeOf[T]() // so that the slots do not compete for the same sets
	b.slots, b.starts = scratch.Take[T](&frame, (c.size.positions()+1)*slot), multiples(&frame, c.size.positions()+1, slot)
	b.offsets, b.spare = scratch.Take[int](&frame, c.tiles.taps()), scratch.Take[T](&frame, simd.WinogradSpare)
	b.ahead = &scratch.Take[[4]uintptr](&frame, 1)[0]
	for end := band + bands; band < end && c.cx.Err() == nil; {
		group := band / c.bandsPerGroup
		next := min(end, (group+1)*c.bandsPerGroup)
		lo, hi := band%c.bandsPerGroup*c.panelsPerBand, min(c.panels.perGroup, (next-group*c.bandsPerGroup)*c.panelsPerBand)
		col := lo * c.panels.width
		cols := min(c.tiles.co, hi*c.panels.width) - col
		c.transformInput(&b, group)
		c.multiply(&b, group*c.panels.perGroup+lo, hi-lo, c.padded(cols))
		c.transformOutput(&b, group*c.tiles.co+col, cols)
		band = next
	}
}

func (c *winograd[T]) transformInput(b *batch[T], group int) {
	s, positions := &c.tiles, c.size.positions()
	nextTile := int(c.size) * s.groups * s.ci
	for i, tile := 0, s.pixel(b.first); i < b.tiles; i++ {
		s.locate(b.offsets, 1, c.corner(tile))
		for slab := range s.axes[0].taps.count {
			for at := 0; at < s.ci; at += simd.WinogradWidth {
				c.transforms.Input(b.slots[i*c.depth+slab*s.ci+at:], b.starts[1:], c.x[group*s.ci+at:], b.offsets[slab*positions:][:positions],
					c.zeros, b.spare, min(simd.WinogradWidth, s.ci-at), nextTile, c.depth)
			}
		}
		s.advance(&tile, 1)
	}
}

// multiply keeps a slice of a panel in L1 while all tiles pass. Meanwhile the kernels fetch
// the next slice, and the inputs of the next position.
func (c *winograd[T]) multiply(b *batch[T], firstPanel, panels, ld int) {
	strips, slices := work.Chunks(b.tiles, simd.TileRows), work.Chunks(c.depth, c.knobs[1])
	deepest, inputShare := work.Chunks(c.depth, slices), work.Chunks(b.tiles*c.depth, panels*slices*strips)
	left := c.panels.at(firstPanel)
	for position := range c.size.positions() {
		products, inputs := b.slots[b.starts[position]:], b.slots[b.starts[position+1]:]
		nextInput := b.starts[position+1] + b.starts[1]
		for j := range panels {
			p := c.panels.at(firstPanel + j)
			share := work.Chunks(deepest*p.width, strips)
			for term := 0; term < c.depth; term += deepest {
				terms, at := min(deepest, c.depth-term), position*c.positionSize()+p.start*c.depth+term*p.width
				next := at + terms*p.width
				if j == panels-1 && term+terms == c.depth {
					next = (position+1)*c.positionSize() + left.start*c.depth
				}
				for row := 0; row < b.tiles; row += simd.TileRows {
					sums := products[row*ld+p.col-left.col:]
					init, ldInit := sums, ld
					if term == 0 {
						init, ldInit = c.zeros, 0
					}
					b.ahead[0], b.ahead[1] = stretchOf(c.weights, next, share)
					b.ahead[2], b.ahead[3] = stretchOf(b.slots, nextInput, inputShare)
					next, nextInput = next+share, nextInput+inputShare
					c.kernels.Indirect[min(simd.TileRows, b.tiles-row)-1][p.vectors-1](sums, ld, inputs[row*c.depth+term:], nil, c.rows[:], terms,
						c.weights[at:], p.width, 1, init, ldInit, nil, b.ahead)
				}
			}
		}
	}
}

func (c *winograd[T]) transformOutput(b *batch[T], col, cols int) {
	ld, band := c.padded(cols), c.panelsPerBand*c.panels.width
	targets := b.offsets[:c.outputs.taps()]
	for i, tile := 0, c.tiles.pixel(b.first); i < b.tiles; i++ {
		c.outputs.locate(targets, 1, c.corner(tile))
		inside, sound := 0, true
		for _, target := range targets {
			if target != simd.Outside {
				inside++
			}
		}
		for at := 0; at < cols; at += band {
			c.transforms.Output(c.y[col+at:], targets, b.slots[i*ld+at:], b.starts[:c.size.positions()], c.bias[col+at:], b.spare,
				min(band, cols-at), ld, int(c.size)*c.channels, c.scale, &c.bounds)
			sound = sound && c.size.isSound(float64(b.spare[0]), float64(b.spare[1]), inside)
		}
		for _, target := range targets {
			switch {
			case target == simd.Outside:
			case sound:
				c.finish(c.y, target+col, 1, cols)
			default:
				c.doubtful[target/c.channels].Store(true)
				c.doubts.Store(true)
			}
		}
		c.tiles.advance(&tile, 1)
	}
}

// mostCancellation is how many times smaller than usual, beside the products that they are
// summed from, a tile's outputs may be. Their relative error grows by as much.
const mostCancellation = 4

// isSound reports whether so many outputs of a tile can stand, given the sums of the squares of
// their products and of themselves. A NaN or an infinity spreads over the whole tile, and
// cancellation magnifies its rounding errors: such tiles are computed again, directly.
func (size tileSize) isSound(products, outputs float64, count int) bool {
	return !math.IsInf(outputs, 0) && products*float64(count) <= outputs*usualGain[size.index()]*mostCancellation*mostCancellation
}

// usualGain is the sum of the squares of a tile's products over the square of one output, for uncorrelated data.
var usualGain = func() (gains [len(simd.Winograd)]float64) {
	squares := func(row []float64) (sum float64) {
		for _, v := range row {
			sum += v * v
		}
		return sum
	}
	for i, m := range simd.Winograd {
		for position := range m.Input {
			gains[i] += squares(m.Input[position]) * squares(m.Filter[position]) / 3
		}
		gains[i] *= gains[i]
	}
	return gains
}()
