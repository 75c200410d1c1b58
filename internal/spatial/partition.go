package spatial

import (
	"math"
	"math/bits"

	"github.com/opkiln/opkiln/internal/radix"
)

// ascending maps floats to integers in the same order, and both zeros to one.
func ascending(v float32) uint32 {
	b := math.Float32bits(v + 0)
	return b ^ (uint32(int32(b)>>31) | 1<<31)
}

// partition puts at k the item that sorts there, and the lesser ones before it. All differ.
func partition(items []radix.Item, k int) {
	random := uint64(len(items))
	for len(items) > 1 {
		random = random*6364136223846793005 + 1442695040888963407
		n := uint64(len(items))
		a, b := random>>32*n>>32, uint64(uint32(random>>8))*n>>32
		if items[a] > items[b] {
			a, b = b, a
		}
		if 2*k > len(items) { // of two random items, take the one on k's side
			a = b
		}
		switch at := divide(items, int(a)); {
		case k < at:
			items = items[:at]
		case k > at:
			items, k = items[at+1:], k-at-1
		default:
			return
		}
	}
}

// divide puts the items that are less than one before it, and returns its new place.
// No branch depends on the data.
func divide(items []radix.Item, pivot int) (at int) {
	last, limit := len(items)-1, items[pivot]
	items[pivot] = items[last]
	for i, item := range items[:last] {
		items[i], items[at] = items[at], item
		_, less := bits.Sub64(uint64(item), uint64(limit), 0)
		at += int(less)
	}
	items[last], items[at] = items[at], limit
	return at
}
