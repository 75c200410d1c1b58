package fft

import (
	"github.com/opkiln/opkiln/internal/memory"
	"github.com/opkiln/opkiln/internal/simd"
	"github.com/opkiln/opkiln/internal/work"
)

// A stockham transforms rows, or strips of columns, in a pass for each radix. Every pass reads and writes whole vectors
// of neighbours, and sorts a digit of the index into place, so none is spent on reordering. The first reads the
// source and the last writes the result; between them the data alternates between two buffers.
type stockham[T simd.Float] struct {
	rowSize
	n       int
	inverse bool
	scale   T
	lanes   int
	passes  []pass[T]
}

// A pass splits each of done interleaved transforms, of length radix·count, into radix of length count.
type pass[T simd.Float] struct {
	radix, count, done int
	turned             bool
	kernel             simd.Butterflies[T]
	twiddles           []T
}

// isTurned reports whether a pass puts successive butterflies of one transform in the lanes, as it has no neighbours.
func isTurned(count, width int) bool { return width == 1 && count > 1 }

// newStockham plans for strips of at most width columns. A width of 1 is for rows.
func newStockham[T simd.Float](n, width int, inverse bool, scale float64) *stockham[T] {
	k := simd.For[T]()
	s := &stockham[T]{n: n, inverse: inverse, scale: T(scale), lanes: k.Lanes}
	done := 1
	for _, r := range chooseRadices[T](n, width) {
		p := pass[T]{radix: r, count: n / done / r, done: done, kernel: k.Radix[r]}
		block := 1 // of butterflies whose twiddles are side by side
		if p.turned = isTurned(p.count, done*width); p.turned {
			p.kernel, block = k.FirstRadix[r], k.Lanes/2
		}
		if p.count > 1 {
			p.twiddles = table[T](work.Chunks(p.count, block)*block*(r-1), func(i int) complex128 {
				butterfly, output := i/(block*(r-1))*block+i%block, i/block%(r-1)+1
				return root(butterfly*output, r*p.count, inverse)
			})
		}
		s.passes, done = append(s.passes, p), done*r
	}
	s.rowSize = rowSize{src: 2 * n, dst: 2 * n, spare: min(len(s.passes)-1, 2) * wholeLines(2*n*width)}
	return s
}

func (s *stockham[T]) run(t task, dst, src, spare []T, rows int) {
	s.strips(t, dst, src, spare, rows, 2, 2)
}

// strips transforms the columns in the first width values of some matrices, whose lines are pitch values apart. dst may be src.
func (s *stockham[T]) strips(t task, dst, src, spare []T, matrices, width, pitch int) {
	buffer, share := wholeLines(s.n*width), t.nextBytes/len(s.passes)
	for i := range s.passes {
		p, last := &s.passes[i], i == len(s.passes)-1
		line := p.done * width
		layout := simd.FFTPass{
			Rows: matrices, Count: p.count, Width: line,
			SrcRow: buffer, SrcStep: line, SrcStride: p.count * line,
			DstRow: buffer, DstStep: p.radix * line, DstStride: line,
		}
		if i == 0 {
			layout.SrcRow, layout.SrcStep, layout.SrcStride = s.n*pitch, pitch, p.count*pitch
		}
		if p.turned {
			layout.Count, layout.Width = 1, 2*p.count
		}
		to := dst
		if last {
			layout.DstRow, layout.DstStep, layout.DstStride = s.n*pitch, pitch, p.done*pitch
			if width < pitch {
				layout.Count, layout.Width, layout.SrcStep = p.done, width, width
			}
		} else {
			to = spare[i%2*matrices*buffer:]
		}
		if s.inverse {
			layout.SrcWrap, layout.SrcStride = p.radix*layout.SrcStride, -layout.SrcStride
		}
		layout.AheadSrc, layout.AheadDst = memory.Address(src), memory.Address(src)
		if share > 0 {
			layout.AheadSrc, layout.AheadDst = t.nextSrc+uintptr(i*share), t.nextDst+uintptr(i*share)
			layout.AheadStep = uintptr(share / (matrices * layout.Count * work.Chunks(layout.Width, s.lanes)))
		}
		p.kernel(to, src, p.twiddles, s.scale, layout)
		src = to
	}
}
