package simd

import (
	"math"
	"slices"
)

const (
	// WinogradWidth is the most squares that one transform takes.
	WinogradWidth = 128
	// WinogradSpare is the length of a transform's scratch memory.
	WinogradSpare = maxSide * maxSide * WinogradWidth

	maxSide = 6
)

// WinogradKernels each replace n squares X by M·X·Mᵀ, for one of the WinogradMatrices.
// The squares are interleaved: element e of square i, in row-major order, is
// src[from[e] + i] and becomes dst[to[e] + i]. They prefetch what a later call needs,
// srcAhead and dstAhead values further on.
type WinogradKernels[T Float] struct {
	// Input and Filter read Outside elements from zeros.
	Input, Filter func(dst []T, to []int, src []T, from []int, zeros, spare []T, n, srcAhead, dstAhead int)

	// Output skips Outside elements, and stores v of square i as scale·v + bias[i], clamped to bounds.
	// It leaves in spare[0] the sum of the squares of all it read, and in spare[1] that of all such v.
	Output func(dst []T, to []int, src []T, from []int, bias, spare []T, n, srcAhead, dstAhead int, scale T, bounds *[2]T)
}

// WinogradMatrices correlate d with three taps g, as Output·((Filter·g) ⊙ (Input·d)).
type WinogradMatrices struct{ Input, Filter, Output [][]float64 }

// Winograd holds F(2,3) and F(4,3). The points of the second round less than the usual
// ±1 and ±2, and still leave Input and Output exact in binary.
var Winograd = [2]WinogradMatrices{toomCook(0, 1, -1), toomCook(0, 0.625, -0.625, 1.5, -1.5)}

// toomCook returns the matrices that interpolate at the points and at infinity.
func toomCook(points ...float64) (m WinogradMatrices) {
	side := len(points) + 1
	withRoots := func(roots []float64) []float64 {
		polynomial := make([]float64, side)
		polynomial[0] = 1
		for _, root := range roots {
			lower := 0.0
			for i, c := range polynomial {
				polynomial[i], lower = lower-root*c, c
			}
		}
		return polynomial
	}
	m.Output = make([][]float64, side-2)
	for i, p := range points {
		others, norm := slices.Concat(points[:i], points[i+1:]), 1.0
		for _, q := range others {
			norm *= p - q
		}
		m.Input, m.Filter = append(m.Input, withRoots(others)), append(m.Filter, []float64{1 / norm, p / norm, p * p / norm})
		for power := range m.Output {
			m.Output[power] = append(m.Output[power], math.Pow(p, float64(power)))
		}
	}
	m.Input, m.Filter = append(m.Input, withRoots(points)), append(m.Filter, []float64{0, 0, 1})
	for power := range m.Output {
		m.Output[power] = append(m.Output[power], 0)
	}
	m.Output[side-3][side-1] = 1
	return m
}

func plainWinograd[T Float](m *WinogradMatrices) WinogradKernels[T] {
	transform := func(matrix [][]float64) func(dst []T, to []int, src []T, from []int, zeros, spare []T, n, _, _ int) {
		return func(dst []T, to []int, src []T, from []int, zeros, spare []T, n, _, _ int) {
			sandwich(matrix, src, from, zeros, spare, n, func(e int, values []T) { copy(dst[to[e]:], values) })
		}
	}
	output := func(dst []T, to []int, src []T, from []int, bias, spare []T, n, _, _ int, scale T, bounds *[2]T) {
		var read, written T
		for _, offset := range from {
			for _, v := range src[offset:][:n] {
				read += v * v
			}
		}
		sandwich(m.Output, src, from, nil, spare, n, func(e int, values []T) {
			for i := 0; i < n && to[e] != Outside; i++ {
				dst[to[e]+i], written = bounded(scale*values[i]+bias[i], bounds), written+values[i]*values[i]
			}
		})
		spare[0], spare[1] = read, written
	}
	return WinogradKernels[T]{transform(m.Input), transform(m.Filter), output}
}

// sandwich yields each element of M·X·Mᵀ, for all n squares at once.
func sandwich[T Float](m [][]float64, src []T, from []int, zeros, spare []T, n int, yield func(e int, values []T)) {
	out, in := len(m), len(m[0])
	combine := func(sums []T, weights []float64, term func(k int) []T) {
		clear(sums)
		for k, weight := range weights {
			if weight != 0 {
				for i, v := range term(k)[:len(sums)] {
					sums[i] += T(weight) * v
				}
			}
		}
	}
	for j := range out {
		for i := range in {
			combine(spare[i*n:][:n], m[j], func(k int) []T { return pieceAt(src, zeros, from[i*in+k]) })
		}
		for i, values := 0, spare[in*n:][:n]; i < out; i++ {
			combine(values, m[i], func(k int) []T { return spare[k*n:] })
			yield(i*out+j, values)
		}
	}
}
