// Package spatial finds the boxes near a box, the points near a point, and the points in a box.
package spatial

import (
	"math"
	"math/bits"

	"github.com/opkiln/opkiln/internal/geom"
	"github.com/opkiln/opkiln/internal/radix"
	"github.com/opkiln/opkiln/internal/scratch"
)

// CurveOrder returns the indices of boxes, as the values of the items, along a
// Z-shaped curve through their centres. Neighbours in it are mostly close in space.
func CurveOrder[T geom.Float](frame *scratch.Frame, boxes []geom.Box[T]) []radix.Item {
	items := scratch.Take[radix.Item](frame, len(boxes))
	if len(boxes) == 0 {
		return items
	}
	// A few boxes to a cell take one pass to sort. Beyond that, finer cells cost no more.
	axisBits := (bits.Len(uint(len(boxes))) - 1) / 2
	if axisBits > 5 {
		axisBits = min(axisBits+1, 11)
	}
	x := newAxis(boxes, axisBits, func(b *geom.Box[T]) T { return b.X1 + b.X2 })
	y := newAxis(boxes, axisBits, func(b *geom.Box[T]) T { return b.Y1 + b.Y2 })
	for i := range boxes {
		b := &boxes[i]
		items[i] = radix.NewItem(x.cell(b.X1+b.X2)|y.cell(b.Y1+b.Y2)<<1, i)
	}
	return radix.Sort(frame, items, max(1, 2*axisBits))
}

// An axis cuts a range of coordinates into cells.
type axis[T geom.Float] struct {
	start, scale T
	last         int64
}

// newAxis takes the range from a sample without its extremes, so that a few
// distant boxes do not push all others into one cell.
func newAxis[T geom.Float](boxes []geom.Box[T], cellBits int, coordinate func(*geom.Box[T]) T) axis[T] {
	const samples = 32
	infinity := T(math.Inf(1))
	least, low, high, greatest := infinity, infinity, -infinity, -infinity
	for i := range samples {
		v := coordinate(&boxes[i*len(boxes)/samples])
		if v < low {
			least, low = min(least, v), max(least, v)
		}
		if v > high {
			greatest, high = max(greatest, v), min(greatest, v)
		}
	}
	cells, margin := T(int(1)<<cellBits), (high-low)/16
	return axis[T]{low - margin, cells / (high - low + 2*margin), 1<<cellBits - 1}
}

// cell returns the number of v's cell, with its bits spread to the even positions.
func (a axis[T]) cell(v T) uint32 {
	// Whatever a conversion makes of NaN or of a value out of range, it is some cell.
	return spread[min(max(int64((v-a.start)*a.scale), 0), a.last)&(maxCells-1)]
}

const maxCells = 1 << 11

var spread = func() (table [maxCells]uint32) {
	for i := range table {
		table[i] = table[i>>1]<<2 | uint32(i&1)
	}
	return table
}()
