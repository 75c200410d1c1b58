// Package radix sorts by integer keys in linear time.
package radix

import (
	"cmp"
	"math"
	"math/bits"
	"slices"

	"github.com/opkiln/opkiln/internal/memory"
	"github.com/opkiln/opkiln/internal/scratch"
)

// An Item is a 32-bit key and a value that travels with it.
type Item uint64

// NewItem returns an item.
func NewItem(key uint32, value int) Item { return Item(key)<<32 | Item(uint32(value)) }

// Key returns what the item is sorted by.
func (it Item) Key() uint32 { return uint32(it >> 32) }

// Value returns what the item carries.
func (it Item) Value() int { return int(uint32(it)) }

// Sort orders items by keys below 2^keyBits, keeping the order of equal ones. The
// result is in items or in memory from frame.
func Sort(frame *scratch.Frame, items []Item, keyBits int) []Item {
	if len(items) <= 48 {
		slices.SortStableFunc(items, func(a, b Item) int { return cmp.Compare(a.Key(), b.Key()) })
		return items
	}
	// A digit has about as many values as there are items, within what L1 can serve.
	widest := min(11, bits.Len(uint(len(items)))+1)
	passes := (keyBits + widest - 1) / widest
	digitBits := (keyBits + passes - 1) / passes
	spare, starts := scratch.Take[Item](frame, len(items)), scratch.Take[uint32](frame, 1<<digitBits)
	for shift := 32; shift < 32+keyBits; shift += digitBits {
		distribute(spare, items, starts, uint(shift))
		items, spare = spare, items
	}
	return items
}

// distribute is one counting sort, by the digit at shift. len(starts) is a power of two.
func distribute(dst, src []Item, starts []uint32, shift uint) {
	clear(starts)
	mask := Item(len(starts) - 1)
	shift &= 63
	for _, it := range src {
		starts[it>>shift&mask]++
	}
	total := uint32(0)
	for digit, count := range starts {
		starts[digit], total = total, total+count
	}
	for _, it := range src {
		next := &starts[it>>shift&mask]
		dst[*next] = it
		*next++
	}
}

// SortDescending orders items by the scores that their values index, highest
// first, keeping the order of equal ones. NaN comes last.
func SortDescending[T float32 | float64](frame *scratch.Frame, items []Item, scores []T) []Item {
	rekey := func(key func(T) uint32) {
		for i, it := range items {
			items[i] = NewItem(key(scores[it.Value()]), it.Value())
		}
		items = Sort(frame, items, 32)
	}
	if memory.SizeOf[T]() == 4 {
		rekey(func(v T) uint32 { return uint32(descending(uint64(math.Float32bits(float32(v)+0))<<32, v != v) >> 32) })
		return items
	}
	rekey(func(v T) uint32 { return uint32(descending(math.Float64bits(float64(v)+0), v != v)) })
	rekey(func(v T) uint32 { return uint32(descending(math.Float64bits(float64(v)+0), v != v) >> 32) })
	return items
}

// descending maps the left-aligned bits of floats to integers in the opposite order.
func descending(bits uint64, nan bool) uint64 {
	switch {
	case nan:
		return math.MaxUint64
	case bits>>63 == 0:
		return bits ^ math.MaxInt64
	default:
		return bits
	}
}
