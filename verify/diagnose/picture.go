package diagnose

import (
	"fmt"
	"math/bits"

	"github.com/opkiln/opkiln/internal/strided"
	"github.com/opkiln/opkiln/verify/judge"
)

// A Picture shows where the errors of an output lie, and how large they are.
type Picture struct {
	// Wrong has Rows by Columns cells, each the share of its elements that are wrong, from 0 to 255.
	// Only a cell with no wrong element is 0.
	Rows, Columns       int
	Wrong               []byte
	RowAxes, ColumnAxes string // what each direction runs over, for people
	// ULPs[0] counts exact values, and ULPs[k] those off by 2^(k-1) to 2^k-1 units in the last place.
	// A NaN that meets a number is left out.
	ULPs []int
}

// maxCells is the most cells along a side of a Picture.
const maxCells = 64

// Picture draws the failure. Columns are the last axis and rows all others; a long vector is wrapped into rows.
func (f *Failure) Picture() *Picture {
	c := newCanvas(f.Baseline.Shape())
	c.paint(0, f.n, f.wrong.count)
	dtype := f.Baseline.DType().Part()
	ulps := judge.CountULPs(dtype, f.Baseline.Bytes(), f.Result.Bytes(), len(f.Result.Bytes())/dtype.Size())
	return c.finish(&ulps)
}

// A canvas is a Picture in the making.
type canvas struct {
	Picture
	width, height int // in elements
	wrong, all    []int
}

func newCanvas(shape []int) *canvas {
	n, axes := strided.Count(shape), axesOf(shape)
	c := &canvas{Picture: Picture{RowAxes: "one row", ColumnAxes: fmt.Sprintf("all %d elements", n)}, width: max(n, 1)}
	switch {
	case len(axes) > 1:
		last := axes[0]
		c.width, c.ColumnAxes = last.size, fmt.Sprintf("axis %d (%d)", last.number, last.size)
		c.RowAxes = fmt.Sprintf("axes 0 to %d %v", last.number-1, shape[:last.number])
		if len(axes) == 3 { // the flat one is the third
			c.RowAxes = fmt.Sprintf("axis %d (%d)", axes[1].number, axes[1].size)
		}
	case n > maxCells:
		c.width = max(maxCells, 1<<bits.Len(uint(n-1)/maxCells))
		c.RowAxes, c.ColumnAxes = fmt.Sprintf("index / %d", c.width), fmt.Sprintf("index mod %d", c.width)
	}
	c.height = (n + c.width - 1) / c.width
	c.Rows, c.Columns = min(c.height, maxCells), min(c.width, maxCells)
	c.wrong, c.all = make([]int, c.Rows*c.Columns), make([]int, c.Rows*c.Columns)
	return c
}

// paint takes in n elements from start on. wrong counts those among them, from 0 on, that are.
func (c *canvas) paint(start, n int, wrong func(lo, hi int) int) {
	for lo := 0; lo < n; {
		row, x := (start+lo)/c.width, (start+lo)%c.width
		for column := ((x+1)*c.Columns - 1) / c.width; column < c.Columns && lo < n; column++ {
			cell, hi := row*c.Rows/c.height*c.Columns+column, min(row*c.width+(column+1)*c.width/c.Columns-start, n)
			c.wrong[cell] += wrong(lo, hi)
			c.all[cell] += hi - lo
			lo = hi
		}
	}
}

func (c *canvas) finish(ulps *judge.ULPs) *Picture {
	c.Wrong, c.ULPs = make([]byte, len(c.wrong)), ulps.Histogram()
	for cell, n := range c.wrong {
		if n > 0 {
			c.Wrong[cell] = byte(max(255*n/c.all[cell], 1))
		}
	}
	return new(c.Picture)
}
