package fft

import (
	"math"

	"github.com/opkiln/opkiln/internal/memory"
	"github.com/opkiln/opkiln/internal/simd"
	"github.com/opkiln/opkiln/internal/work"
)

// root returns e^(−2πi·k/n), or its conjugate for an inverse transform. The angle is first folded into an octant in
// whole numbers, so the parts are good to their last place, and exact on the axes.
func root(k, n int, inverse bool) complex128 {
	k %= n
	quarter := (8*k + n) / (2 * n) // the nearest axis
	sin, cos := math.Sincos(math.Pi / 2 * (float64(4*k-quarter*n) / float64(n)))
	for range quarter {
		cos, sin = -sin, cos
	}
	if inverse {
		return complex(cos, sin)
	}
	return complex(cos, -sin)
}

// table returns n complex numbers, from the start of a cache line.
func table[T simd.Float](n int, number func(i int) complex128) []T {
	values := memory.Cast[T](memory.Alloc(2 * n * memory.SizeOf[T]()))
	for i := range n {
		simd.SetComplex(values, 2*i, number(i))
	}
	return values
}

// twiddleTable returns the factors of all outputs but the first, for count butterflies of a radix. For each
// block of so many butterflies it goes through the outputs, and has those of the block side by side.
func twiddleTable[T simd.Float](radix, count, block int, inverse bool) []T {
	return table[T](work.Chunks(count, block)*block*(radix-1), func(i int) complex128 {
		butterfly, output := i/(block*(radix-1))*block+i%block, i/block%(radix-1)+1
		return root(butterfly*output, radix*count, inverse)
	})
}
