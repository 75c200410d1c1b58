package strided

import (
	"encoding/binary"

	"github.com/opkiln/opkiln/internal/memory"
	"github.com/opkiln/opkiln/internal/simd"
)

// Copy moves the elements of one tile, of a shape that is not empty, between two
// views of the same width that share no memory.
func Copy(shape []int, dst, src View) {
	views := [2]View{dst, src}
	s := Join(shape, views[:])
	switch dst.Width {
	case 1:
		copyAs[uint8](&s, &views)
	case 2:
		copyAs[uint16](&s, &views)
	case 4:
		copyAs[uint32](&s, &views)
	case 8:
		copyAs[[2]uint32](&s, &views) // complex64 is aligned to 4 bytes only
	default:
		copyAs[[2]uint64](&s, &views)
	}
}

// A plane is the two innermost loops of a copy.
type plane struct {
	rows, cols     int
	dstRow, dstCol int
	srcRow, srcCol int
	srcStart       int // the source's steps may be negative, so its slice cannot start there
}

func copyAs[E any](s *Space, views *[2]View) {
	dst, src := &views[0], &views[1]
	last := s.Rank - 1
	p := plane{rows: 1, cols: s.Shape[last], dstCol: dst.Strides[last], srcCol: src.Strides[last]}
	outer := 0
	if last > 0 {
		outer = last - 1
		// With the source's fastest dimension as its rows, a plane is a transposition.
		if axis := fastest(s.Shape[:s.Rank], src); axis != last && !s.Ordered {
			s.swap(axis, outer, views[:])
		}
		p.rows, p.dstRow, p.srcRow = s.Shape[outer], dst.Strides[outer], src.Strides[outer]
	}
	var index Dims
	from := memory.Cast[E](src.Bytes)
	for more := true; more; more = Next(index[:outer], s.Shape[:outer]) {
		to := memory.Cast[E](dst.From(index[:outer]))
		p.srcStart = src.offset(index[:outer])
		if s.Ordered {
			copyRows(to, from, p)
		} else {
			copyPlane(to, from, p)
		}
	}
}

// shortRow is the length under which a row costs more to start than to move.
const shortRow = 8

func copyPlane[E any](dst, src []E, p plane) {
	switch width := memory.SizeOf[E](); {
	case width <= 8 && p.dstCol == 1 && p.srcRow == 1 && p.srcCol > 1 && min(p.rows, p.cols) >= simd.TransposeSide(width):
		transpose(dst, src[p.srcStart:], p)
	case p.cols < shortRow && p.rows > p.cols:
		copyRows(dst, src, plane{p.cols, p.rows, p.dstCol, p.dstRow, p.srcCol, p.srcRow, p.srcStart})
	default:
		copyRows(dst, src, p)
	}
}

func copyRows[E any](dst, src []E, p plane) {
	for r := range p.rows {
		to, from := dst[r*p.dstRow:], p.srcStart+r*p.srcRow
		switch {
		case p.dstCol == 1 && p.srcCol == 1:
			copy(to[:p.cols], src[from:])
		case p.dstCol == 1 && p.srcCol == 0:
			Fill(to[:p.cols], src[from])
		default:
			copyLine(to, src, p.cols, p.dstCol, from, p.srcCol)
		}
	}
}

// copyLine stays apart from its caller, whose variables would crowd its own out of the registers.
//
//go:noinline
func copyLine[E any](dst, src []E, n, dstStep, from, srcStep int) {
	for to := 0; n > 0; n, to, from = n-1, to+dstStep, from+srcStep {
		dst[to] = src[from]
	}
}

// transpose covers a plane with whole blocks. The last block along each side
// overlaps its neighbour, which is cheaper than an edge of scalar moves.
func transpose[E any](dst, src []E, p plane) {
	block := simd.TransposeSide(memory.SizeOf[E]())
	for _, rows := range wholeBlocks(p.rows, block) {
		for _, cols := range wholeBlocks(p.cols, block) {
			if rows.length > 0 && cols.length > 0 {
				simd.Transpose(simd.Best, dst[rows.start*p.dstRow+cols.start:], p.dstRow,
					src[cols.start*p.srcCol+rows.start:], p.srcCol, cols.length, rows.length)
			}
		}
	}
}

type interval struct{ start, length int }

func wholeBlocks(n, block int) [2]interval {
	if n%block == 0 {
		return [2]interval{{0, n}}
	}
	return [2]interval{{0, n - n%block}, {n - block, block}}
}

// Fill sets every element of s to v. The size of E is a power of two.
func Fill[E any](s []E, v E) {
	done := 0
	if size := memory.SizeOf[E](); size <= 8 && len(s) >= shortRow*2 {
		s[0] = v
		bytes := memory.Cast[byte](s)
		simd.Best.Fill(bytes, simd.Repeat(binary.LittleEndian.Uint64(bytes), size))
		done = len(bytes) &^ 7 / size
	}
	for i := done; i < len(s); i++ {
		s[i] = v
	}
}
