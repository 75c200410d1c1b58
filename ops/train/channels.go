package train

import (
	"iter"

	"github.com/opkiln/opkiln/compute"
	"github.com/opkiln/opkiln/internal/scratch"
	"github.com/opkiln/opkiln/internal/simd"
	"github.com/opkiln/opkiln/internal/work"
	"github.com/opkiln/opkiln/ops/internal/call"
	"github.com/opkiln/opkiln/tensor"
)

// checkMap requires float activations, and returns how many channels they have.
func checkMap(c *call.Call, x *tensor.Tensor) (channels int) {
	if c.Input("x", x, call.Floats...); !c.Failed() {
		call.Require(c, x.Rank() >= 2, "x", "a rank of 2 or more, with the channels last", x)
	}
	if c.Failed() {
		return 0
	}
	return x.Shape()[x.Rank()-1]
}

// checkGradient is checkMap, for activations and their gradient.
func checkGradient(c *call.Call, dy, x *tensor.Tensor) (channels int) {
	channels = checkMap(c, x)
	if c.Like("dy", dy, x); !c.Failed() {
		c.Shape("dy", dy, x.Shape()...)
	}
	return channels
}

// statistic checks a float32 or float64 input, and returns a copy of its values.
func statistic(c *call.Call, arg string, t *tensor.Tensor, shape ...int) []float64 {
	c.Input(arg, t, fullFloats...)
	return copyOf(c, arg, t, shape...)
}

// optional is statistic for any float dtype. If t is nil, each channel has the fallback.
func optional(c *call.Call, arg string, t *tensor.Tensor, channels int, fallback float64) []float64 {
	if t != nil || c.Failed() {
		c.Input(arg, t, call.Floats...)
		return copyOf(c, arg, t, channels)
	}
	values := scratch.Take[float64](&c.Frame, channels)
	for i := range values {
		values[i] = fallback
	}
	return values
}

func copyOf(c *call.Call, arg string, t *tensor.Tensor, shape ...int) []float64 {
	if c.Shape(arg, t, shape...); c.Failed() {
		return nil
	}
	values := scratch.Take[float64](&c.Frame, t.Len())
	tensor.Read(values, t, 0)
	return values
}

// statisticOutput checks a float32 or float64 destination, or makes one as precise as source and at least float32.
func statisticOutput(c *call.Call, arg string, dst, source *tensor.Tensor, channels int) *tensor.Tensor {
	switch {
	case c.Failed():
		return nil
	case dst != nil:
		c.Input(arg, dst, fullFloats...)
		c.Shape(arg, dst, channels)
		return dst
	case source.DType() == tensor.Float64:
		return c.Output(arg, nil, tensor.Float64, channels)
	}
	return c.Output(arg, nil, tensor.Float32, channels)
}

// A grid cuts channels-last elements into lines of about the same length, however many channels
// there are: short rows join into one line, and long ones are cut into panels. What a tile needs
// for each of its columns then fills whole vectors, and stays in the first-level cache.
type grid struct {
	len, channels int
	width         int // of a line: some whole rows
	panel, panels int // the columns of a tile, and the tiles across a line
	band, bands   int // the elements of a tile's lines, and the tiles down
}

// newGrid takes a tensor that is not empty.
func newGrid(x *tensor.Tensor) grid {
	const (
		shortest, widest = 512, 1024
		vector           = 16
		tileLen          = 128 << 10
		mostBands        = 128 // each has sums of its own
	)
	g := grid{len: x.Len(), channels: x.Shape()[x.Rank()-1]}
	g.width = min(work.Chunks(shortest, g.channels)*g.channels, g.len)
	g.panel = work.Chunks(work.Chunks(g.width, work.Chunks(g.width, widest)), vector) * vector
	g.panels = work.Chunks(g.width, g.panel)
	g.band = max(tileLen/g.panel, work.Chunks(work.Chunks(g.len, g.width), mostBands)) * g.width
	g.bands = work.Chunks(g.len, g.band)
	return g
}

// A tile is some columns of some lines.
type tile struct {
	grid
	index, column int // of its band, and of its first column
}

func (g grid) eachTile(c *call.Call, visit func(cx *compute.Context, t tile)) {
	c.Note(work.Stream(c.Context, g.bands*g.panels, tileVisits{g, c.Context, visit}))
}

type tileVisits struct {
	grid
	cx    *compute.Context
	visit func(*compute.Context, tile)
}

// Chunk visits one tile.
func (v tileVisits) Chunk(i int) { v.visit(v.cx, tile{v.grid, i / v.panels, i % v.panels * v.panel}) }

// lines yields the range of elements that the tile has of each line. The last may be short.
func (t tile) lines() iter.Seq2[int, int] {
	return func(yield func(lo, hi int) bool) {
		columns, end := min(t.panel, t.width-t.column), min((t.index+1)*t.band, t.len)
		for lo := t.index*t.band + t.column; lo < end && yield(lo, min(lo+columns, end)); {
			lo += t.width
		}
	}
}

// alongLine repeats a value for each channel to one for each column.
func alongLine[T simd.Float](c *call.Call, g grid, values []float64) []T {
	line := scratch.Take[T](&c.Frame, g.width)
	for at := 0; at < g.width; at += g.channels {
		simd.Convert(line[at:at+g.channels], values)
	}
	return line
}

// moments returns, for each channel, the sums of d = x − centre and of d². With a dy, they
// are those of dy and of dy·d. The sums are float64 on every backend.
func moments(c *call.Call, x, dy *tensor.Tensor, centre []float64) (sums, products []float64) {
	if x.DType() == tensor.Float64 {
		return momentsOf[float64](c, x, dy, centre)
	}
	return momentsOf[float32](c, x, dy, centre)
}

func momentsOf[T simd.Float](c *call.Call, x, dy *tensor.Tensor, centre []float64) (sums, products []float64) {
	g, k := newGrid(x), simd.For[T]()
	centres, byBand := alongLine[float64](c, g, centre), scratch.Zeros[float64](&c.Frame, 2*g.bands*g.channels)
	inputs, gradients := call.Reading[T](c, x), readingAny[T](c, dy)
	g.eachTile(c, func(cx *compute.Context, t tile) {
		frame := work.Frame(cx)
		defer frame.Close()
		sums, products := scratch.Zeros[float64](&frame, g.panel), scratch.Zeros[float64](&frame, g.panel)
		xs := inputs.Buffered(&frame, g.panel)
		if dy == nil {
			for lo, hi := range t.lines() {
				k.Moments(sums[:hi-lo], products, centres[t.column:], xs.Read(lo, hi-lo), g.width)
			}
		} else {
			dys := gradients.Buffered(&frame, g.panel)
			for lo, hi := range t.lines() {
				k.CrossMoments(sums[:hi-lo], products, centres[t.column:], xs.Read(lo, hi-lo), dys.Read(lo, hi-lo), g.width)
			}
		}
		own, columns := byBand[2*t.index*g.channels+t.column:], min(g.panel, g.width-t.column)
		addRows(own[:min(columns, g.channels)], sums[:columns])
		addRows(own[g.channels:][:min(columns, g.channels)], products[:columns])
	})
	addRows(byBand[:2*g.channels], byBand[2*g.channels:])
	return byBand[:g.channels], byBand[g.channels : 2*g.channels]
}

// readingAny is call.Reading for a tensor that may be nil.
func readingAny[T simd.Float](c *call.Call, t *tensor.Tensor) (values simd.Stream[T]) {
	if t != nil {
		values = call.Reading[T](c, t)
	}
	return values
}

// addRows adds to sums each of the rows of that length.
func addRows(sums, rows []float64) {
	for ; len(rows) > 0; rows = rows[len(sums):] {
		for i, v := range rows[:len(sums)] {
			sums[i] += v
		}
	}
}
