// Package spatial finds the boxes near a box.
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
	// Have a few cells for each box.
	axisBits := min(bits.Len(uint(len(boxes)))/2, 11)
	if len(boxes) > 2048 {
		axisBits = 11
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
type axis[T geom.Float] struct{ start, scale, last T }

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
	return axis[T]{low - margin, cells / (high - low + 2*margin), cells - 1}
}

// cell returns the number of v's cell, with its bits spread to the even positions.
func (a *axis[T]) cell(v T) uint32 {
	at := (v - a.start) * a.scale
	if !(at > 0) { // NaN too
		at = 0
	}
	if at > a.last {
		at = a.last
	}
	n := int32(at)
	return uint32(spread[n&0xff]) | uint32(spread[n>>8&0xff])<<16
}

var spread = func() (table [256]uint16) {
	for i := range table {
		table[i] = table[i>>1]<<2 | uint16(i&1)
	}
	return table
}()
