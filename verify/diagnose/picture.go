package diagnose

import (
	"encoding/binary"
	"fmt"
	"math"
	"math/bits"
	"slices"

	"github.com/opkiln/opkiln/tensor"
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
	p := &Picture{RowAxes: "one row", ColumnAxes: fmt.Sprintf("all %d elements", f.n), ULPs: f.ulps()}
	width := max(f.n, 1)
	switch {
	case len(f.axes) > 1:
		last := f.axes[0]
		width, p.ColumnAxes = last.size, fmt.Sprintf("axis %d (%d)", last.number, last.size)
		p.RowAxes = fmt.Sprintf("axes 0 to %d %v", last.number-1, f.Baseline.Shape()[:last.number])
		if len(f.axes) == 3 { // the flat one is the third
			p.RowAxes = fmt.Sprintf("axis %d (%d)", f.axes[1].number, f.axes[1].size)
		}
	case f.n > maxCells:
		width = max(maxCells, 1<<bits.Len(uint(f.n-1)/maxCells))
		p.RowAxes, p.ColumnAxes = fmt.Sprintf("index / %d", width), fmt.Sprintf("index mod %d", width)
	}
	height := (f.n + width - 1) / width
	p.Rows, p.Columns = min(height, maxCells), min(width, maxCells)
	wrong, all := make([]int, p.Rows*p.Columns), make([]int, p.Rows*p.Columns)
	for row := range height {
		for column := range p.Columns {
			edge := func(column int) int { return min(row*width+column*width/p.Columns, f.n) }
			cell, lo, hi := row*p.Rows/height*p.Columns+column, edge(column), edge(column+1)
			wrong[cell] += f.wrong.count(lo, hi)
			all[cell] += hi - lo
		}
	}
	p.Wrong = make([]byte, len(wrong))
	for cell, n := range wrong {
		if n > 0 {
			p.Wrong[cell] = byte(max(255*n/all[cell], 1))
		}
	}
	return p
}

// ulps returns the histogram of errors, in which each part of a complex element counts.
func (f *Failure) ulps() []int {
	dtype := f.Baseline.DType().Part()
	size, counts, used := dtype.Size(), make([]int, 65), 1
	b, r := f.Baseline.Bytes(), f.Result.Bytes()
	expected, got := scalars[dtype](b), scalars[dtype](r)
	for i := range len(b) / size {
		switch nanB, nanR := math.IsNaN(expected(i)), math.IsNaN(got(i)); {
		case nanB && nanR:
			counts[0]++
		case !nanB && !nanR:
			x, y := ordinal(dtype, b[i*size:][:size]), ordinal(dtype, r[i*size:][:size])
			k := bits.Len64(max(x, y) - min(x, y))
			counts[k]++
			used = max(used, k+1)
		}
	}
	return slices.Clone(counts[:used])
}

// ordinal numbers the values of a dtype in order, so that neighbours differ by 1. Both zeros have one number.
func ordinal(dtype tensor.DType, scalar []byte) uint64 {
	var word [8]byte
	copy(word[:], scalar)
	x, sign := binary.LittleEndian.Uint64(word[:]), uint64(1)<<(8*len(scalar)-1)
	switch {
	case dtype.IsFloat() && x&sign != 0:
		return sign - x&^sign
	case dtype >= tensor.Uint8 && dtype <= tensor.Uint64:
		return x
	}
	return x ^ sign
}
