package fft

import (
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
		if inverse {
			scale *= 2
		}
		whole := newComplexRows[T](n, inverse, scale)
		size.spare, size.together = wholeLines(2*n)+whole.size().spare, whole.size().together
		return &oddReal[T]{size, n, inverse, whole}
	}
	half := newComplexRows[T](n/2, inverse, 1)
	size.spare, size.together = wholeLines(n)+half.size().spare, half.size().together
	weight, turn := scale/2, complex(0, -scale/2)
	if inverse {
		weight, turn = scale, complex(0, scale)
	}
	together := simd.For[T]().Lanes / 2
	twiddles := table[T](n/4+together, func(k int) complex128 { return turn * root(k+1, n, inverse) })
	even := &evenReal[T]{size, n, inverse, half, T(scale), T(weight), twiddles}
	if n/2 > together && prefersAbreast[T](n/2, realRegrouping) {
		return newAbreast(even, n/2, inverse, 1)
	}
	return even
}

// An evenReal takes a real row, as it lies, for a complex one of half the length. Bins k and n/2−k of that spectrum
// give the same two of the real row's, and the reverse.
type evenReal[T simd.Float] struct {
	rowSize
	n             int
	inverse       bool
	half          rowTransform[T]
	scale, weight T
	twiddles      []T // for bins 1 to n/4, and a vector more
}

func (e *evenReal[T]) run(t task, dst, src, spare []T, rows int) {
	n := e.n
	packed, spare := spare[:rows*n], spare[rows*wholeLines(n):]
	if e.inverse {
		e.mirror(t.cx, packed, src, n, e.src, rows)
		e.packEnds(packed, n, src, rows)
		e.half.run(t, dst, packed, spare, rows)
		return
	}
	e.half.run(t, packed, src, spare, rows)
	e.mirror(t.cx, dst, packed, e.dst, n, rows)
	e.unpackEnds(dst, packed, n, rows)
}

// packEnds makes the first number of each half-length row from its first and last bin. Those numbers are step values apart.
func (e *evenReal[T]) packEnds(packed []T, step int, src []T, rows int) {
	n, scale := e.n, e.scale
	for row := range rows {
		first, last := src[row*(n+2)], src[row*(n+2)+n]
		packed[row*step], packed[row*step+1] = (first+last)*scale, (first-last)*scale
	}
}

func (e *evenReal[T]) unpackEnds(dst, packed []T, step, rows int) {
	n, scale := e.n, e.scale
	for row := range rows {
		evens, odds, bins := packed[row*step], packed[row*step+1], dst[row*(n+2):]
		bins[0], bins[1], bins[n], bins[n+1] = (evens+odds)*scale, 0, (evens-odds)*scale, 0
	}
}

// mirror converts all bins but the first and the last.
func (e *evenReal[T]) mirror(cx *compute.Context, dst, src []T, dstRow, srcRow, rows int) {
	switch width, piece := e.n/4*2, fitting[T](chunkBytes, 1); {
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

// An oddReal goes through a complex transform of the whole length. In the inverse one, a bin
// and its conjugate add the same to the real parts, so the bin counts twice and the conjugate is left out.
type oddReal[T simd.Float] struct {
	rowSize
	n       int
	inverse bool
	whole   rowTransform[T]
}

func (o *oddReal[T]) run(t task, dst, src, spare []T, rows int) {
	k, size, piece := simd.For[T](), 2*o.n, fitting[T](chunkBytes, 1)
	full, spare := spare[:rows*size], spare[rows*wholeLines(size):]
	if o.inverse {
		for row := range rows {
			bins := full[row*size:][:size]
			clear(bins[copy(bins, src[row*o.src:][:o.src]):])
			bins[0], bins[1] = bins[0]/2, 0
		}
		o.whole.run(t, full, full, spare, rows)
		for lo := 0; lo < rows*o.n; lo += piece {
			k.RealParts(dst[lo:min(lo+piece, rows*o.n)], full[2*lo:])
		}
		return
	}
	for lo := 0; lo < rows*o.n; lo += piece {
		k.FromReal(full[2*lo:], src[lo:min(lo+piece, rows*o.n)])
	}
	o.whole.run(t, full, full, spare, rows)
	for row := range rows {
		copy(dst[row*o.dst:][:o.dst], full[row*size:])
		dst[row*o.dst+1] = 0
	}
}
