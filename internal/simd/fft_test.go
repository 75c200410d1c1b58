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
		tryAbreastKernels[float32](tr, 1e-4)
		tryAbreastKernels[float64](tr, 1e-12)
		tryRadixInPlace[float32](tr, 1e-4)
		tryRadixInPlace[float64](tr, 1e-12)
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
			rows := 1 + tr.IntN(2)
			pass, srcSize, dstSize := randomPass(tr, r, rows, 1+tr.IntN(2), width)
			src, scale := normals[T](tr, srcSize), T(1+tr.IntN(2))
			twiddles := turns[T](tr, tr.IntN(2)*pass.Count*(r-1))
			same(dstSize, func(dst []T) { kernel(dst, src, twiddles, scale, &pass, rows, 0, 0, memory.CacheLine) },
				func(dst []T) { radixGo[T](r)(dst, src, twiddles, scale, &pass, rows, 0, 0, 0) }, "Radix", r, pass)

			pass, srcSize, _ = randomPass(tr, r, rows, 1, width)
			src, twiddles = normals[T](tr, srcSize), turns[T](tr, (width+k.Lanes-1)/k.Lanes*k.Lanes/2*(r-1))
			same((rows-1)*pass.DstRow+r*width, func(dst []T) { k.FirstRadix[r](dst, src, twiddles, 1, &pass, rows, 0, 0, memory.CacheLine) },
				func(dst []T) { firstRadixGo[T](r, k.Lanes)(dst, src, twiddles, 1, &pass, rows, 0, 0, 0) }, "FirstRadix", r, pass)
		}

		a, b := normals[T](tr, width), turns[T](tr, width/2)
		same(width, func(dst []T) { k.MulComplex(dst, a, b) }, func(dst []T) { mulComplexGo(dst, a, b) }, "MulComplex", width)

		same(width, func(dst []T) { k.FromReal(dst, a[width/2:]) }, func(dst []T) { fromRealGo(dst, a[width/2:]) }, "FromReal", width)
		same(width/2, func(dst []T) { k.RealParts(dst, a) }, func(dst []T) { realPartsGo(dst, a) }, "RealParts", width)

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

func tryAbreastKernels[T Float](tr trial, tolerance float64) {
	k := kernelsOf[T](tr.table)
	plain, together := plainAbreast[T](k.Lanes), k.Lanes/2
	for n := 1; n <= 5*together; n++ {
		layout := FFTGroups{Groups: 1 + tr.IntN(2), Length: n, Pitch: 2 * (n + tr.IntN(3))}
		inRows, abreast, slack := (layout.Groups*together-1)*layout.Pitch+2*n, layout.Groups*n*k.Lanes, together*k.Lanes
		// Twiddles of the form that makes j and n−j the same pair, as a kernel may take both.
		twiddles := normals[T](tr, (n/2+together-1)/together*k.Lanes)
		for j := range len(twiddles) / 2 {
			SetComplex(twiddles, 2*j, -1i*cmplx.Rect(1, -math.Pi*float64(j+1)/float64(n)))
		}
		order := guarded(tr.T, tr.atEnd, make([]int32, (n+together-1)/together*together))
		for j, place := range tr.Perm(n) {
			order[j] = int32(place * k.Lanes)
		}
		same := func(name string, kernel, definition Regrouping[T], dstSize, dstSlack, srcSize int) {
			src, got := normals[T](tr, srcSize), normals[T](tr, dstSize+dstSlack)
			want := slices.Clone(got)
			kernel(got, src, twiddles, order, 0.5, layout, 0, 0, memory.CacheLine)
			definition(want, src, twiddles, order, 0.5, layout, 0, 0, 0)
			expectClose(tr, got, want[:dstSize], tolerance, name, layout)
		}
		same("Abreast", k.Abreast, plain.Abreast, abreast, slack, inRows)
		same("Apart", k.Apart, plain.Apart, inRows, 0, abreast)
		if n > together {
			same("MirrorAbreast", k.MirrorAbreast, plain.MirrorAbreast, abreast, 0, inRows)
			same("MirrorApart", k.MirrorApart, plain.MirrorApart, inRows, 0, abreast)
		}
	}
}

func tryRadixInPlace[T Float](tr trial, tolerance float64) {
	k := kernelsOf[T](tr.table)
	for r, kernel := range k.RadixInPlace {
		for count := 1; count <= 3 && k.Radix[r] != nil; count++ {
			blocks := 1 + tr.IntN(3)
			got, twiddles := normals[T](tr, blocks*r*count*k.Lanes), turns[T](tr, count*(r-1))
			want := slices.Clone(got)
			kernel(got, twiddles, blocks, count, 0, 0, memory.CacheLine)
			radixInPlaceGo[T](r, k.Lanes)(want, twiddles, blocks, count, 0, 0, 0)
			expectClose(tr, got, want, tolerance, "RadixInPlace", r, count)
		}
	}
}

// randomPass returns a pass with gaps, in either direction, and how many values it spans.
func randomPass(tr trial, radix, rows, count, width int) (p FFTPass, srcSize, dstSize int) {
	gap := 2 * tr.IntN(3)
	line := width + gap
	p = FFTPass{
		Count: count, Width: width, SrcAhead: gap << 10, DstAhead: gap << 10,
		SrcRow: radix*count*line + 2, SrcStep: line, SrcStride: count * line,
		DstRow: radix*count*line + 4, DstStep: radix * line, DstStride: line,
	}
	if tr.IntN(2) == 0 {
		p.SrcWrap, p.SrcStride = radix*p.SrcStride, -p.SrcStride
	}
	return p, rows*p.SrcRow - 2 - gap, rows*p.DstRow - 4 - gap
}

// turns draws n complex numbers of modulus 1.
func turns[T Float](tr trial, n int) []T {
	values := normals[T](tr, 2*n)
	for i := range n {
		SetComplex(values, 2*i, cmplx.Rect(1, 2*math.Pi*tr.Float64()))
	}
	return values
}
