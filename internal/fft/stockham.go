package fft

import (
	"github.com/opkiln/opkiln/internal/simd"
	"github.com/opkiln/opkiln/internal/work"
)

// A stockham transforms rows, or strips of columns, in a pass for each radix. Every pass reads and writes whole vectors
// of neighbours, and sorts a digit of the index into place, so none is spent on reordering. The first reads the
// source and the last writes the result; between them the data alternates between two buffers.
type stockham[T simd.Float] struct {
	rowSize
	n      int
	buffer int // values in a buffer, for each matrix
	scale  T
	passes []pass[T]
}

// A pass splits each of done interleaved transforms, of length radix·count, into radix of length count.
type pass[T simd.Float] struct {
	simd.FFTPass
	kernel   simd.Butterflies[T]
	twiddles []T
	vectors  int // of butterflies, in one matrix
}

// isTurned reports whether a pass puts successive butterflies of one transform in the lanes, as it has no neighbours.
func isTurned(count, width int) bool { return width == 1 && count > 1 }

// fetchDistance returns how many values ahead of the source and the result a pass fetches from L2, or 0 for not at all.
func fetchDistance[T simd.Float](n, width, pitch int) int {
	switch {
	case width < pitch:
		return pitch // the next line of a strip
	case pitch == 2:
		return min(n*pitch, fitting[T](fetchBytes, 1))
	default:
		return 0 // the lines are neighbours, and mostly in L1
	}
}

func newStockhamRows[T simd.Float](n int, inverse bool, scale float64) *stockham[T] {
	return newStockham[T](n, 2, 2, inverse, scale)
}

// newStockham plans for the columns in the first width values of matrices, whose lines are pitch values apart.
func newStockham[T simd.Float](n, width, pitch int, inverse bool, scale float64) *stockham[T] {
	k := simd.For[T]()
	s := &stockham[T]{n: n, buffer: work.Chunks(n*width, k.Lanes) * k.Lanes, scale: T(scale)}
	radices, _ := chooseRadices[T](n, width/2, pitch/2)
	done, ahead := 1, fetchDistance[T](n, width, pitch)
	for _, r := range radices {
		count, line := n/done/r, done*width
		p := pass[T]{kernel: k.Radix[r], FFTPass: simd.FFTPass{
			Count: count, Width: line,
			SrcRow: s.buffer, SrcStep: line, SrcStride: count * line,
			DstRow: s.buffer, DstStep: r * line, DstStride: line,
		}}
		if done == 1 {
			p.SrcRow, p.SrcStep, p.SrcStride, p.SrcAhead = n*pitch, pitch, count*pitch, ahead
		}
		if count == 1 {
			p.DstRow, p.DstStep, p.DstStride, p.DstAhead = n*pitch, pitch, done*pitch, ahead
			if width < pitch {
				p.Count, p.Width, p.SrcStep = done, width, width
			}
		}
		if inverse {
			p.SrcWrap, p.SrcStride = r*p.SrcStride, -p.SrcStride
		}
		block := 1 // of butterflies whose twiddles are side by side
		if isTurned(count, done*pitch/2) {
			p.kernel, p.Count, p.Width, block = k.FirstRadix[r], 1, 2*count, k.Lanes/2
		}
		if count > 1 {
			p.twiddles = twiddleTable[T](r, count, block, inverse)
		}
		p.vectors = p.Count * work.Chunks(p.Width, k.Lanes)
		s.passes, done = append(s.passes, p), done*r
	}
	s.rowSize = rowSize{src: n * pitch, dst: n * pitch, spare: min(len(s.passes)-1, 2) * s.buffer}
	return s
}

// run takes each matrix for a row.
func (s *stockham[T]) run(t task, dst, src, spare []T, matrices int) {
	t.divide(len(s.passes))
	for i := range s.passes {
		p, to := &s.passes[i], dst
		if i < len(s.passes)-1 {
			to = spare[i%2*matrices*s.buffer:]
		}
		nextDst, nextSrc, step := t.fetch(matrices * p.vectors)
		p.kernel(to, src, p.twiddles, s.scale, &p.FFTPass, matrices, nextDst, nextSrc, step)
		src = to
	}
}
