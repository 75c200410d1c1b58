package fft

import (
	"math/cmplx"

	"github.com/opkiln/opkiln/compute"
	"github.com/opkiln/opkiln/internal/simd"
)

// newRealRows returns the transform from n real values to n/2+1 complex numbers, or its inverse.
func newRealRows[T simd.Float](n int, inverse bool, scale float64) rowTransform[T] {
	size := rowSize{src: n, dst: 2 * (n/2 + 1)}
	if inverse {
		size.src, size.dst = size.dst, size.src
	}
	if n%2 == 1 {
		whole := newComplexRows[T](n, inverse, scale)
		size.spare = wholeLines(2*n) + whole.size().spare
		return &oddReal[T]{size, n, inverse, whole}
	}
	half := newComplexRows[T](n/2, inverse, 1)
	size.spare = wholeLines(n) + half.size().spare
	weight, turn := scale/2, complex(0, -scale/2)
	if inverse {
		weight, turn = scale, complex(0, scale)
	}
	twiddles := table[T](n/4, func(k int) complex128 { return turn * root(k+1, n, inverse) })
	return &evenReal[T]{size, n, inverse, half, T(scale), T(weight), twiddles}
}

// An evenReal takes a real row, as it lies, for a complex one of half the length. Bins k and n/2−k of that spectrum
// give the same two of the real row's, and the reverse.
type evenReal[T simd.Float] struct {
	rowSize
	n             int
	inverse       bool
	half          rowTransform[T]
	scale, weight T
	twiddles      []T // for bins 1 to n/4
}

func (e *evenReal[T]) run(t task, dst, src, spare []T, rows int) {
	n := e.n
	packed, spare := spare[:rows*n], spare[rows*wholeLines(n):]
	if e.inverse {
		e.mirror(t.cx, packed, src, n, e.src, rows)
		for row := range rows {
			first, last := src[row*e.src], src[row*e.src+n]
			packed[row*n], packed[row*n+1] = (first+last)*e.scale, (first-last)*e.scale
		}
		e.half.run(t, dst, packed, spare, rows)
		return
	}
	e.half.run(t, packed, src, spare, rows)
	e.mirror(t.cx, dst, packed, e.dst, n, rows)
	for row := range rows {
		evens, odds, bins := packed[row*n], packed[row*n+1], dst[row*e.dst:]
		bins[0], bins[1], bins[n], bins[n+1] = (evens+odds)*e.scale, 0, (evens-odds)*e.scale, 0
	}
}

// mirror converts all bins but the first and the last.
func (e *evenReal[T]) mirror(cx *compute.Context, dst, src []T, dstRow, srcRow, rows int) {
	switch width, piece := len(e.twiddles), fitting[T](chunkBytes, 1); {
	case width > piece:
		spread(cx, width, piece, func(lo, hi int) { e.mirrorRange(dst, src, dstRow, srcRow, rows, lo, hi) })
	case width > 0:
		e.mirrorRange(dst, src, dstRow, srcRow, rows, 0, width)
	}
}

func (e *evenReal[T]) mirrorRange(dst, src []T, dstRow, srcRow, rows, lo, hi int) {
	at := 2 + lo
	layout := simd.FFTMirror{Rows: rows, Width: hi - lo, Span: e.n - 2*at, SrcRow: srcRow, DstRow: dstRow}
	if k := simd.For[T](); layout.Width >= k.Lanes {
		k.Mirror(dst[at:], src[at:], e.twiddles[lo:], e.weight, layout)
	} else {
		simd.MirrorGo(dst[at:], src[at:], e.twiddles[lo:], e.weight, layout)
	}
}

// An oddReal goes through a complex transform of the whole length.
type oddReal[T simd.Float] struct {
	rowSize
	n       int
	inverse bool
	whole   rowTransform[T]
}

func (o *oddReal[T]) run(t task, dst, src, spare []T, rows int) {
	size := 2 * o.n
	full, spare := spare[:rows*size], spare[rows*wholeLines(size):]
	if o.inverse {
		for row := range rows {
			bins := full[row*size:][:size]
			copy(bins, src[row*o.src:][:o.src])
			bins[1] = 0
			for i := 2; i < o.src; i += 2 {
				simd.SetComplex(bins, size-i, cmplx.Conj(simd.Complex(bins, i)))
			}
		}
		o.whole.run(t, full, full, spare, rows)
		for i := range dst[:rows*o.n] {
			dst[i] = full[2*i]
		}
		return
	}
	for i, v := range src[:rows*o.n] {
		full[2*i], full[2*i+1] = v, 0
	}
	o.whole.run(t, full, full, spare, rows)
	for row := range rows {
		copy(dst[row*o.dst:][:o.dst], full[row*size:])
		dst[row*o.dst+1] = 0
	}
}
