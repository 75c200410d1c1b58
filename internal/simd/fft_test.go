package simd

import (
	"math"
	"math/cmplx"
	"slices"
	"testing"

	"github.com/opkiln/opkiln/internal/memory"
)

func TestFFTKernels(t *testing.T) {
	eachTable(t, func(tr trial) {
		tryFFTKernels[float32](tr, 1e-4)
		tryFFTKernels[float64](tr, 1e-12)
	})
}

func tryFFTKernels[T Float](tr trial, tolerance float64) {
	k := kernelsOf[T](tr.table)
	// same runs a kernel and its definition on equal destinations, so that it also sees writes between the results.
	same := func(size int, kernel, definition func(dst []T), what ...any) {
		got := normals[T](tr, size)
		want := slices.Clone(got)
		kernel(got)
		definition(want)
		expectClose(tr, got, want, tolerance, what...)
	}
	for width := 2; width <= 2*k.Lanes+2; width += 2 {
		for r, kernel := range k.Radix {
			if kernel == nil {
				continue
			}
			pass, srcSize, dstSize := randomPass(tr, r, 1+tr.IntN(2), width)
			src, scale := normals[T](tr, srcSize), T(1+tr.IntN(2))
			twiddles := turns[T](tr, tr.IntN(2)*pass.Count*(r-1))
			same(dstSize, func(dst []T) { kernel(dst, src, twiddles, scale, pass) },
				func(dst []T) { radixGo[T](r)(dst, src, twiddles, scale, pass) }, "Radix", r, pass)

			pass, srcSize, _ = randomPass(tr, r, 1, width)
			src, twiddles = normals[T](tr, srcSize), turns[T](tr, (width+k.Lanes-1)/k.Lanes*k.Lanes/2*(r-1))
			same((pass.Rows-1)*pass.DstRow+r*width, func(dst []T) { k.FirstRadix[r](dst, src, twiddles, 1, pass) },
				func(dst []T) { firstRadixGo[T](r, k.Lanes)(dst, src, twiddles, 1, pass) }, "FirstRadix", r, pass)
		}

		a, b := normals[T](tr, width), turns[T](tr, width/2)
		same(width, func(dst []T) { k.MulComplex(dst, a, b) }, func(dst []T) { mulComplexGo(dst, a, b) }, "MulComplex", width)

		m := FFTMirror{Rows: 2, Width: k.Lanes + width - 2}
		m.Span = 2*m.Width + 2*tr.IntN(3)
		m.SrcRow, m.DstRow = m.Span+2, m.Span+6
		a, b = normals[T](tr, m.SrcRow+m.Span+2), turns[T](tr, m.Width/2)
		same(m.DstRow+m.Span+2, func(dst []T) { k.Mirror(dst, a, b, 0.5, m) }, func(dst []T) { MirrorGo(dst, a, b, 0.5, m) }, "Mirror", m)

		rows, cols := (1+tr.IntN(3))*k.Lanes/2, (1+tr.IntN(3))*k.Lanes/2
		to, from := 2*rows+width, 2*cols+width
		a = normals[T](tr, rows*from-width)
		same(cols*to-width, func(dst []T) { k.TransposeComplex(dst, to, a, from, rows, cols) },
			func(dst []T) { TransposeComplexGo(dst, to, a, from, rows, cols) }, "TransposeComplex", rows, cols)
	}
}

// randomPass returns a pass with gaps, in either direction, and how many values it spans.
func randomPass(tr trial, radix, count, width int) (p FFTPass, srcSize, dstSize int) {
	gap := 2 * tr.IntN(3)
	line := width + gap
	p = FFTPass{
		Rows: 1 + tr.IntN(2), Count: count, Width: width, AheadStep: memory.CacheLine,
		SrcRow: radix*count*line + 2, SrcStep: line, SrcStride: count * line,
		DstRow: radix*count*line + 4, DstStep: radix * line, DstStride: line,
	}
	if tr.IntN(2) == 0 {
		p.SrcWrap, p.SrcStride = radix*p.SrcStride, -p.SrcStride
	}
	return p, p.Rows*p.SrcRow - 2 - gap, p.Rows*p.DstRow - 4 - gap
}

// turns draws n complex numbers of modulus 1.
func turns[T Float](tr trial, n int) []T {
	values := normals[T](tr, 2*n)
	for i := range n {
		SetComplex(values, 2*i, cmplx.Rect(1, 2*math.Pi*tr.Float64()))
	}
	return values
}
