package simd

import "github.com/opkiln/opkiln/internal/memory"

// TransposeBlock is the multiple of rows and columns that Transpose32 takes.
const TransposeBlock = 16

// TransposeSide is the multiple of rows and columns that Transpose takes, for elements of up to 8 bytes.
func TransposeSide(width int) int { return 2 * TransposeBlock / width }

// narrowest has vectors of 32 bytes at most, so its kernels take blocks of half the side too.
var narrowest = func() *Table {
	sets := supportedSets()
	return newTable(sets[max(len(sets)-1, 0):])
}()

// transposeKernels are Transpose32 for the other widths, and for runs of elements.
type transposeKernels struct {
	transpose8  func(dst []uint8, dstStride int, src []uint8, srcStride, rows, cols int)
	transpose16 func(dst []uint16, dstStride int, src []uint16, srcStride, rows, cols int)
	transpose64 func(dst [][2]uint32, dstStride int, src [][2]uint32, srcStride, rows, cols int)

	moveRuns func(dst, src *byte, size, n, dstStep, srcStep, dstAhead, srcAhead int) // size is a vector or more

	everyOther [3]func(dst, src []byte) // for widths 1, 2 and 4; dst holds whole blocks, and src twice as much

	// Prefetch may start to fetch the memory that lies so many bytes ahead of data, which need not exist.
	Prefetch func(data []byte, ahead int)
}

func plainTransposes() transposeKernels {
	return transposeKernels{
		transposeAs[uint8], transposeAs[uint16], transposeAs[[2]uint32], moveRunsGo,
		[3]func(dst, src []byte){everyOtherGo[uint8], everyOtherGo[uint16], everyOtherGo[uint32]}, func([]byte, int) {},
	}
}

// Transpose is Transpose32 for elements of 1, 2, 4 or 8 bytes, and multiples of TransposeSide.
func Transpose[E any](dst []E, dstStride int, src []E, srcStride, rows, cols int) {
	t := Best
	if (rows|cols)&TransposeSide(memory.SizeOf[E]()) != 0 {
		t = narrowest
	}
	transposeWith(t, dst, dstStride, src, srcStride, rows, cols)
}

func transposeWith[E any](t *Table, dst []E, dstStride int, src []E, srcStride, rows, cols int) {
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
