package fft

import (
	"math/bits"
	"math/cmplx"

	"github.com/opkiln/opkiln/compute"
	"github.com/opkiln/opkiln/internal/simd"
)

// A chirp transforms a row of any length by Bluestein's method. As 2jk = j² + k² − (k−j)², the transform is a
// convolution between two multiplications by e^(∓πi·j²/n), and the convolution may be padded to a smooth length.
type chirp[T simd.Float] struct {
	rowSize
	forward, backward rowTransform[T]
	wave              []T
	filter            []T // the spectrum of the conjugate wave, with all scaling
}

func newChirp[T simd.Float](n int, inverse bool, scale float64) *chirp[T] {
	padded := paddedLength[T](n)
	wave := table[float64](n, func(j int) complex128 {
		high, low := bits.Mul(uint(j), uint(j))
		return root(int(bits.Rem(high, low, uint(2*n))), 2*n, inverse)
	})
	// The filter is transformed in float64, so that it adds only one rounding to the error.
	filter := table[float64](padded, func(j int) complex128 {
		if j = min(j, padded-j); j < n {
			return cmplx.Conj(simd.Complex(wave, 2*j))
		}
		return 0
	})
	transformRows(&compute.Context{Threads: 1}, newComplexRows[float64](padded, false, scale/float64(padded)), filter, filter)
	c := &chirp[T]{
		forward: newComplexRows[T](padded, false, 1), backward: newComplexRows[T](padded, true, 1),
		wave: rounded[T](wave), filter: rounded[T](filter),
	}
	c.rowSize = rowSize{src: 2 * n, dst: 2 * n, spare: 2*padded + c.forward.size().spare, together: c.forward.size().together}
	return c
}

func rounded[T simd.Float](values []float64) []T {
	return table[T](len(values)/2, func(i int) complex128 { return simd.Complex(values, 2*i) })
}

func (c *chirp[T]) run(t task, dst, src, spare []T, rows int) {
	size := len(c.filter)
	padded, spare := spare[:rows*size], spare[rows*size:]
	for row := range rows {
		values := padded[row*size:][:size]
		multiply(t.cx, values[:c.src], src[row*c.src:], c.wave)
		clear(values[c.src:])
	}
	c.forward.run(task{cx: t.cx}, padded, padded, spare, rows)
	for row := range rows {
		values := padded[row*size:][:size]
		multiply(t.cx, values, values, c.filter)
	}
	c.backward.run(t, padded, padded, spare, rows)
	for row := range rows {
		multiply(t.cx, dst[row*c.dst:][:c.dst], padded[row*size:], c.wave)
	}
}
