package taps

import (
	"math"

	"github.com/opkiln/opkiln/internal/scratch"
	"github.com/opkiln/opkiln/internal/simd"
)

// A Source is images whose pixels are rows. They are read where they lie or, if there is a Copy, in excerpts.
type Source[T simd.Float] struct {
	simd.Rows[T]

	// Copy writes a rectangle of pixels, row by row. Its top is counted through all images.
	Copy            func(dst []T, top, left, height, width int)
	Width, Channels int
}

// Holding returns rows that include some pixels of one image, and changes the pixels' numbers to match. −1 stays.
func (s *Source[T]) Holding(frame *scratch.Frame, pixels []int32) simd.Rows[T] {
	if s.Copy == nil {
		return s.Rows
	}
	width := uint32(s.Width)
	top, bottom, left, right := uint32(math.MaxUint32), uint32(0), width, uint32(0)
	for _, pixel := range pixels {
		if pixel >= 0 {
			row, col := uint32(pixel)/width, uint32(pixel)%width
			top, bottom, left, right = min(top, row), max(bottom, row), min(left, col), max(right, col)
		}
	}
	if top > bottom {
		return simd.RowsOf[T](nil)
	}
	rows, cols := bottom-top+1, right-left+1
	for i, pixel := range pixels {
		if pixel >= 0 {
			pixels[i] = int32((uint32(pixel)/width-top)*cols + uint32(pixel)%width - left)
		}
	}
	excerpt := scratch.Take[T](frame, int(rows*cols)*s.Channels)
	s.Copy(excerpt, int(top), int(left), int(rows), int(cols))
	return simd.RowsOf(excerpt)
}
