package fft

import (
	"math"

	"github.com/opkiln/opkiln/internal/simd"
	"github.com/opkiln/opkiln/internal/work"
)

// isSmooth reports whether n is a product of radices that have kernels.
func isSmooth[T simd.Float](n int) bool {
	for r, kernel := range &simd.For[T]().Radix {
		for kernel != nil && n%r == 0 {
			n /= r
		}
	}
	return n == 1
}

// paddedLength returns the length of the transforms that make one of length n: n itself if it is smooth, else the
// least that holds a convolution of n numbers and is a power of two times a small odd number.
func paddedLength[T simd.Float](n int) int {
	if isSmooth[T](n) {
		return n
	}
	best := math.MaxInt
	for _, length := range []int{16, 3 * 16, 5 * 16, 7 * 16, 9 * 16, 15 * 16} {
		for length < 2*n-1 {
			length *= 2
		}
		best = min(best, length)
	}
	return best
}

// chooseRadices returns the radices whose passes, in that order, transform a smooth length n > 1 with the fewest
// instructions. What counts most is that vectors are full, and then that passes are few.
func chooseRadices[T simd.Float](n, width, pitch int) (radices []int, instructions float64) {
	type choice struct {
		radix int
		cost  float64
	}
	k := simd.For[T]()
	best := map[int]choice{1: {}} // by the length that is left
	var cheapest func(left int) float64
	cheapest = func(left int) float64 {
		if c, known := best[left]; known {
			return c.cost
		}
		c := choice{cost: math.Inf(1)}
		for r, kernel := range &k.Radix {
			if kernel != nil && left%r == 0 {
				if cost := passCost(r, left/r, n/left*width, k.Lanes/2, isTurned(left/r, n/left*pitch)) + cheapest(left/r); cost < c.cost {
					c = choice{r, cost}
				}
			}
		}
		best[left] = c
		return c.cost
	}
	instructions = cheapest(n)
	for ; n > 1; n /= best[n].radix {
		radices = append(radices, best[n].radix)
	}
	return radices, instructions
}

// What it costs to take rows abreast and apart again, in instructions for each vector. Real rows save most of a pass.
const complexRegrouping, realRegrouping = 11, 3

// prefersAbreast reports whether rows of n numbers are faster in groups than one by one.
func prefersAbreast[T simd.Float](n int, regrouping float64) bool {
	lanes := simd.For[T]().Lanes
	if !isSmooth[T](n) || n > fitting[T](abreastBytes, lanes) {
		return false
	}
	_, single := chooseRadices[T](n, 1, 1)
	_, group := chooseRadices[T](n, lanes/2, lanes/2)
	return group+regrouping*float64(n) < single*float64(lanes/2)
}

// passCost estimates the vector instructions in a pass of count × width butterflies, with so many in a vector.
func passCost(radix, count, width, perVector int, turned bool) float64 {
	const loop, move, twiddle, turn = 12, 3, 3, 3 // for a butterfly, and then for each of its numbers
	each := float64(move)
	for left, prime := radix, 2; left > 1; {
		if left%prime != 0 {
			prime++
			continue
		}
		each += 0.5 + 0.5*float64(prime)
		left /= prime
	}
	if count > 1 {
		each += twiddle
	}
	cost := loop + each*float64(radix)
	if turned {
		return float64(work.Chunks(count, perVector)) * (cost + float64(turn*perVector*work.Chunks(radix, perVector)))
	}
	return float64(count*work.Chunks(width, perVector)) * cost
}
