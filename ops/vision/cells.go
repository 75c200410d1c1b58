package vision

import (
	"fmt"

	"github.com/opkiln/opkiln/internal/geom"
	"github.com/opkiln/opkiln/internal/scratch"
	"github.com/opkiln/opkiln/internal/simd"
	"github.com/opkiln/opkiln/internal/work"
	"github.com/opkiln/opkiln/ops/internal/call"
	"github.com/opkiln/opkiln/tensor"
)

// A run is the pixels [lo, hi) of an axis.
type run struct{ lo, hi int32 }

// cells are boxes whose bins are rectangles of whole pixels.
type cells struct {
	grid
	images []int
	runs   []run // for each box, of each row of bins and then of each column
}

// cellsOf checks the boxes and places them on the map, with geom.SnappedCells or else geom.ScaledCells.
func cellsOf(c *call.Call, pooled, x, boxes *tensor.Tensor, scale float64, snapped bool) cells {
	s := cells{grid: newGrid(pooled, x), images: scratch.Take[int](&c.Frame, boxes.Shape()[0])}
	if pooled.Len() == 0 {
		s.binRows, s.binCols = 0, 0
	}
	s.runs = scratch.Take[run](&c.Frame, len(s.images)*(s.binRows+s.binCols))
	if x.DType() == tensor.Float64 {
		placeCells(c, &s, x, boxes, scale, snapped)
	} else {
		placeCells(c, &s, x, boxes, float32(scale), snapped)
	}
	return s
}

func placeCells[I simd.Float](c *call.Call, s *cells, x, boxes *tensor.Tensor, scale I, snapped bool) {
	const chunkRuns = 1 << 10
	values, cut := call.Values[I](c, boxes), geom.ScaledCells[I]
	if snapped {
		cut = geom.SnappedCells[I]
	}
	axes := scratch.Take[[2]geom.Cells[I]](&c.Frame, len(s.images))
	for i := 0; i < len(s.images) && !c.Failed(); i++ {
		box := values[5*i:][:5]
		y, validY := cut(box[2], box[4], scale, s.binRows)
		across, validX := cut(box[1], box[3], scale, s.binCols)
		if s.images[i], axes[i] = imageOf(c, box, i, x), [2]geom.Cells[I]{y, across}; !validY || !validX {
			c.Reject(fmt.Sprintf("boxes[%d]", i), "finite corners and sides", box)
		}
	}
	if !c.Failed() {
		c.Note(work.RunRanges(c.Context, len(axes), work.Chunks(chunkRuns, s.binRows+s.binCols+1), cellPlacer[I]{*s, axes}))
	}
}

// A cellPlacer finds the runs of boxes, given how their y and x are cut.
type cellPlacer[I simd.Float] struct {
	cells
	axes [][2]geom.Cells[I]
}

func (p cellPlacer[I]) Range(lo, hi int) {
	place := func(runs []run, axis geom.Cells[I], size int) {
		for bin := range runs {
			first, end := axis.Pixels(bin, size)
			runs[bin] = run{int32(first), int32(end)}
		}
	}
	for box := lo; box < hi; box++ {
		ys, xs := p.of(box)
		place(ys, p.axes[box][0], p.height)
		place(xs, p.axes[box][1], p.width)
	}
}

// of returns the rows and the columns of a box's bins.
func (s *cells) of(box int) (ys, xs []run) {
	runs := s.runs[box*(s.binRows+s.binCols):]
	return runs[:s.binRows], runs[s.binRows:][:s.binCols]
}

// pixels counts those of all of a box's bins.
func (s *cells) pixels(box int) int {
	total := func(runs []run) (n int) {
		for _, r := range runs {
			n += int(r.hi - r.lo)
		}
		return n
	}
	ys, xs := s.of(box)
	return total(ys) * total(xs)
}

// coverage counts the pixels of all bins.
func (s *cells) coverage() (pixels float64) {
	for box := range s.images {
		pixels += float64(s.pixels(box))
	}
	return pixels
}
