package simd

import "encoding/binary"

// WordKernels work on the whole 8-byte words of dst, whatever these hold.
type WordKernels struct {
	// Fill sets each word to a pattern.
	Fill func(dst []byte, pattern uint64)

	// Spread fills one row of so many bytes with each pattern. It may write up to SpreadSlack bytes more.
	Spread func(dst []byte, patterns []uint64, row int)

	// AddPacked adds the integers packed in a and b. tops has the top bit of each
	// set. Those bits are added apart, so that no carry reaches a neighbour.
	AddPacked func(dst, a, b []byte, tops uint64)
}

// SpreadSlack is the size of the widest vector.
const SpreadSlack = 64

func plainWords() WordKernels {
	order := binary.LittleEndian
	return WordKernels{
		Fill: func(dst []byte, pattern uint64) {
			for ; len(dst) >= 8; dst = dst[8:] {
				order.PutUint64(dst, pattern)
			}
		},
		Spread: func(dst []byte, patterns []uint64, row int) {
			for r, pattern := range patterns {
				for at := 0; at < row; at += 8 {
					order.PutUint64(dst[r*row+at:], pattern)
				}
			}
		},
		AddPacked: func(dst, a, b []byte, tops uint64) {
			for at := 0; at+8 <= len(dst); at += 8 {
				x, y := order.Uint64(a[at:]), order.Uint64(b[at:])
				order.PutUint64(dst[at:], (x&^tops+y&^tops)^(x^y)&tops)
			}
		},
	}
}

// Repeat returns a word full of copies of the low size bytes of v.
func Repeat(v uint64, size int) uint64 {
	v &= 1<<(8*size) - 1
	for bits := 8 * size; bits < 64; bits *= 2 {
		v |= v << bits
	}
	return v
}
