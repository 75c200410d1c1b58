package simd

// TransposeBlock is the multiple of rows and columns that Transpose32 takes.
const TransposeBlock = 16

func transposeGo(dst []uint32, dstStride int, src []uint32, srcStride, rows, cols int) {
	for c := range cols {
		line := dst[c*dstStride:][:rows]
		for r := range line {
			line[r] = src[r*srcStride+c]
		}
	}
}
