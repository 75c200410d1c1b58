package diagnose

import (
	"iter"
	"math/bits"
)

// A bitmap is a set of element numbers.
type bitmap []uint64

func newBitmap(n int) bitmap { return make(bitmap, (n+63)/64) }

func (b bitmap) set(i int)      { b[i/64] |= 1 << (i % 64) }
func (b bitmap) has(i int) bool { return b[i/64]>>(i%64)&1 != 0 }

// all yields the members in order.
func (b bitmap) all() iter.Seq[int] {
	return func(yield func(int) bool) {
		for at, word := range b {
			for ; word != 0; word &= word - 1 {
				if !yield(64*at + bits.TrailingZeros64(word)) {
					return
				}
			}
		}
	}
}

// count returns how many members lie in [lo, hi).
func (b bitmap) count(lo, hi int) (n int) {
	for lo < hi {
		width := min(64-lo%64, hi-lo)
		n += bits.OnesCount64(b[lo/64] >> (lo % 64) << (64 - width))
		lo += width
	}
	return n
}

// nth returns the member that k others, from lo on, come before. There must be one.
func (b bitmap) nth(lo, k int) int {
	at, word := lo/64, b[lo/64]>>(lo%64)<<(lo%64)
	for bits.OnesCount64(word) <= k {
		k, at, word = k-bits.OnesCount64(word), at+1, b[at+1]
	}
	for range k {
		word &= word - 1
	}
	return 64*at + bits.TrailingZeros64(word)
}

// merge adds the members of another set that lie in [lo, lo+n), less lo.
func (b bitmap) merge(other bitmap, lo, n int) {
	for i := 0; i < n; i += 64 {
		at, width := lo+i, min(64, n-i)
		word := other[at/64] >> (at % 64)
		if at%64+width > 64 {
			word |= other[at/64+1] << (64 - at%64)
		}
		b[i/64] |= word << (64 - width) >> (64 - width)
	}
}
