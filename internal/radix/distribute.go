package radix

import (
	"github.com/opkiln/opkiln/compute"
	"github.com/opkiln/opkiln/internal/work"
)

// distribute is one counting sort, by the digit at shift. len(starts) is a power of two.
func distribute(dst, src []Item, starts []uint32, shift uint) {
	countDigits(starts, src, shift)
	total := uint32(0)
	for digit, count := range starts {
		starts[digit], total = total, total+count
	}
	place(dst, src, starts, shift)
}

// distributeInParts is distribute with a thread, and a share of starts, for each part of src.
func distributeInParts(dst, src []Item, starts []uint32, shift uint, parts int) {
	cx, digits := &compute.Context{Threads: parts}, len(starts)/parts // nothing cancels it, so For cannot fail
	part := func(i int) []Item { return src[i*len(src)/parts : (i+1)*len(src)/parts] }
	_ = work.For(cx, parts, func(i int) { countDigits(starts[i*digits:][:digits], part(i), shift) })
	total := uint32(0)
	for digit := range digits {
		for at := digit; at < len(starts); at += digits {
			starts[at], total = total, total+starts[at]
		}
	}
	_ = work.For(cx, parts, func(i int) { place(dst, part(i), starts[i*digits:][:digits], shift) })
}

func countDigits(counts []uint32, src []Item, shift uint) {
	clear(counts)
	mask := Item(len(counts) - 1)
	for _, it := range src {
		counts[it>>(shift&63)&mask]++
	}
}

func place(dst, src []Item, starts []uint32, shift uint) {
	mask := Item(len(starts) - 1)
	for _, it := range src {
		digit := it >> (shift & 63) & mask
		at := starts[digit]
		starts[digit], dst[at] = at+1, it
	}
}
