package radix

import (
	"math/bits"

	"github.com/opkiln/opkiln/internal/memory"
	"github.com/opkiln/opkiln/internal/scratch"
)

// Group sorts the positions of keys below a bound by key. Those of negative keys come first.
// The positions that hold key k are order[starts[k]:starts[k+1]], ascending.
func Group(frame *scratch.Frame, keys []int32, bound int) (starts, order []int32) {
	// Negative keys count as −1, so that no branch depends on the data. next[k+2] counts key k, and
	// after the sums next[k+1] is its start, which the placing moves on to its end.
	next, order := scratch.Zeros[int32](frame, bound+2), scratch.Take[int32](frame, len(keys))
	for _, key := range keys {
		next[int(max(key, -1))+2]++
	}
	for k := 1; k < len(next); k++ {
		next[k] += next[k-1]
	}
	for i, key := range keys {
		at := &next[int(max(key, -1))+1]
		order[*at] = int32(i)
		*at++
	}
	return next[:bound+1], order
}

// SortRows orders items by the rows that their values index, lexicographically, keeping the order
// of equal ones. Those rows hold nothing negative.
func SortRows(frame *scratch.Frame, items []Item, rows []int32, width int) []Item {
	sizes := scratch.Take[int](frame, width) // in bits
	for column := range sizes {
		all := int32(0)
		for _, it := range items {
			all |= rows[it.Value()*width+column]
		}
		sizes[column] = bits.Len32(uint32(all))
	}
	for end := width; end > 0; { // as many columns at a time as fit a key, from the last
		first, keyBits := end, 0
		for ; first > 0 && keyBits+sizes[first-1] <= 32; first-- {
			keyBits += sizes[first-1]
		}
		for i, it := range items {
			key := uint32(0)
			for column, v := range rows[it.Value()*width:][first:end] {
				key = key<<(sizes[first+column]&31) | uint32(v)
			}
			items[i] = NewItem(key, it.Value())
		}
		items, end = Sort(frame, items, max(1, keyBits)), first
	}
	return items
}

// SortNumbers orders numbers from 0 to below 2^keyBits. The result is in numbers or in memory from frame.
func SortNumbers(frame *scratch.Frame, numbers []int64, keyBits int) []int64 {
	items := memory.Cast[Item](numbers)
	swapHalves(items)
	items = Sort(frame, items, max(1, min(keyBits, 32)))
	if swapHalves(items); keyBits > 32 {
		items = Sort(frame, items, keyBits-32)
	}
	return memory.Cast[int64](items)
}

func swapHalves(items []Item) {
	for i, it := range items {
		items[i] = it<<32 | it>>32
	}
}
