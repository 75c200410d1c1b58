package simd

import "github.com/opkiln/opkiln/internal/memory"

// TransposeBlock is the multiple of rows and columns that Transpose32 takes.
const TransposeBlock = 16

// TransposeSide is TransposeBlock for elements of any width up to 8 bytes.
func TransposeSide(width int) int { return 4 * TransposeBlock / width }

// transposeKernels are Transpose32 for the other widths.
type transposeKernels struct {
	transpose8  func(dst []uint8, dstStride int, src []uint8, srcStride, rows, cols int)
	transpose16 func(dst []uint16, dstStride int, src []uint16, srcStride, rows, cols int)
	transpose64 func(dst [][2]uint32, dstStride int, src [][2]uint32, srcStride, rows, cols int)
}

func plainTransposes() transposeKernels {
	return transposeKernels{transposeAs[uint8], transposeAs[uint16], transposeAs[[2]uint32]}
}

// Transpose is t.Transpose32 for elements of 1, 2, 4 or 8 bytes.
func Transpose[E any](t *Table, dst []E, dstStride int, src []E, srcStride, rows, cols int) {
	switch memory.SizeOf[E]() {
	case 1:
		t.transpose8(memory.Cast[uint8](dst), dstStride, memory.Cast[uint8](src), srcStride, rows, cols)
	case 2:
		t.transpose16(memory.Cast[uint16](dst), dstStride, memory.Cast[uint16](src), srcStride, rows, cols)
	case 4:
		t.Transpose32(memory.Cast[uint32](dst), dstStride, memory.Cast[uint32](src), srcStride, rows, cols)
	default:
		t.transpose64(memory.Cast[[2]uint32](dst), dstStride, memory.Cast[[2]uint32](src), srcStride, rows, cols)
	}
}

var transposeGo = transposeAs[uint32]

func transposeAs[E any](dst []E, dstStride int, src []E, srcStride, rows, cols int) {
	for c := range cols {
		line := dst[c*dstStride:][:rows]
		for r := range line {
			line[r] = src[r*srcStride+c]
		}
	}
}
