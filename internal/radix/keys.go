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

// SortRows returns the positions of the rows that hold nothing negative, in lexicographic order and
// else ascending. If whole, two items have the same key exactly if their rows are equal.
func SortRows(threads int, frame *scratch.Frame, rows [][3]int32) (items []Item, whole bool) {
	items = scratch.Take[Item](frame, len(rows))
	var first, second, third int32 // all the bits of each column
	n := 0
	for i := range rows {
		row := &rows[i]
		kept := ^((row[0] | row[1] | row[2]) >> 31) // all ones, or 0
		first, second, third = first|row[0]&kept, second|row[1]&kept, third|row[2]&kept
		items[n] = NewItem(0, i)
		n -= int(kept)
	}
	items = items[:n]
	sizes := [3]int{bits.Len32(uint32(first)), bits.Len32(uint32(second)), bits.Len32(uint32(third))}
	for column := 2; column >= 0; { // as many columns at a time as fit a key, from the last
		var places [3]uint32
		keyBits := 0
		for ; column >= 0 && keyBits+sizes[column] <= 32; column-- {
			places[column], keyBits = 1<<keyBits, keyBits+sizes[column]
		}
		for i, it := range items {
			row := &rows[it.Value()]
			items[i] = NewItem(uint32(row[0])*places[0]+uint32(row[1])*places[1]+uint32(row[2])*places[2], it.Value())
		}
		items = sortOn(threads, frame, items, max(1, keyBits))
	}
	return items, sizes[0]+sizes[1]+sizes[2] <= 32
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
