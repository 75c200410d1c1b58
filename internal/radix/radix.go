// Package radix sorts by integer keys in linear time.
package radix

import (
	"math"
	"math/bits"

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

// fewItems is how many items are faster to sort by insertion.
const fewItems = 32

// Sort orders items by keys below 2^keyBits, keeping the order of equal ones. The
// result is in items or in memory from frame.
func Sort(frame *scratch.Frame, items []Item, keyBits int) []Item {
	return sortOn(1, frame, items, keyBits)
}

// sortOn is Sort on so many threads at most.
func sortOn(threads int, frame *scratch.Frame, items []Item, keyBits int) []Item {
	if len(items) <= fewItems {
		insert(items, math.MaxInt)
		return items
	}
	// The leading bits decide nearly all of the order when keys are well spread, and
	// insertion does the rest. If that proves slow, all bits are used after all.
	low := max(0, keyBits-2*min(widestDigit, bits.Len(uint(len(items)))-2))
	if items = byBits(threads, frame, items, low, keyBits); low > 0 && !insert(items, 2*len(items)) {
		items = byBits(threads, frame, items, 0, keyBits)
	}
	return items
}

// widestDigit keeps the counters and the lines being written within L1.
const widestDigit = 11

// byBits sorts by the bits of the keys from low up to high.
func byBits(threads int, frame *scratch.Frame, items []Item, low, high int) []Item {
	widest := min(widestDigit, bits.Len(uint(len(items))))
	passes := (high - low + widest - 1) / widest
	digitBits := (high - low + passes - 1) / passes
	const leastPart = 1 << 14
	parts := max(1, min(threads, len(items)/leastPart))
	spare, starts := scratch.Take[Item](frame, len(items)), scratch.Take[uint32](frame, parts<<digitBits)
	for shift := low; shift < high; shift += digitBits {
		if parts == 1 {
			distribute(spare, items, starts, uint(32+shift))
		} else {
			distributeInParts(spare, items, starts, uint(32+shift), parts)
		}
		items, spare = spare, items
	}
	return items
}

// insert is insertion sort, and reports whether it finished within about so many moves.
func insert(items []Item, moves int) bool {
	for i := 1; i < len(items) && moves >= 0; i++ {
		if it := items[i]; it.Key() < items[i-1].Key() {
			at := i
			for ; at > 0 && it.Key() < items[at-1].Key(); at-- {
				items[at] = items[at-1]
			}
			items[at], moves = it, moves-(i-at)
		}
	}
	return moves >= 0
}

// SortDescending orders items by the scores that their values index, highest
// first, keeping the order of equal ones. NaN comes last.
func SortDescending[T float32 | float64](frame *scratch.Frame, items []Item, scores []T) []Item {
	if memory.SizeOf[T]() == 4 {
		for i, it := range items {
			v := float32(scores[it.Value()]) + 0 // −0 becomes 0
			items[i] = NewItem(uint32(descending(uint64(math.Float32bits(v))<<32, math.IsNaN(float64(v)))>>32), it.Value())
		}
		return sortSpan(frame, items)
	}
	for _, shift := range [2]int{0, 32} {
		for i, it := range items {
			v := float64(scores[it.Value()]) + 0
			items[i] = NewItem(uint32(descending(math.Float64bits(v), math.IsNaN(v))>>shift), it.Value())
		}
		items = sortSpan(frame, items)
	}
	return items
}

// sortSpan is Sort with the keys counted from the least, which takes fewer bits.
func sortSpan(frame *scratch.Frame, items []Item) []Item {
	least, greatest := Item(math.MaxUint64), Item(0)
	for _, it := range items {
		least, greatest = min(least, it), max(greatest, it)
	}
	base := NewItem(least.Key(), 0)
	for i := range items {
		items[i] -= base
	}
	return Sort(frame, items, max(1, bits.Len32(greatest.Key()-least.Key())))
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
