package simd

import "github.com/opkiln/opkiln/internal/half"

// HalfKernels holds the primitives of one 16-bit float format.
type HalfKernels struct {
	// Widen and Narrow convert len(dst) values, with the bits that package half gives.
	Widen  func(dst []float32, src []uint16)
	Narrow func(dst []uint16, src []float32)

	// Map holds Widen, the float32 Map and Narrow as one loop. In the plain table it is all nil.
	Map [formulaCount]Map[uint16, float32]

	// DivRows is fused in the same way, and nil in the plain table. Its column holds widened values of the format.
	DivRows RowMap[uint16, float32]

	// Folders are those of float32, after Widen.
	Folders [foldCount]Folder[uint16, float64]
}

func plainFloat16() HalfKernels {
	return HalfKernels{Widen: each(half.FromFloat16), Narrow: each(half.ToFloat16), Folders: plainHalfFolders(half.FromFloat16)}
}

func plainBFloat16() HalfKernels {
	return HalfKernels{Widen: each(half.FromBFloat16), Narrow: each(half.ToBFloat16), Folders: plainHalfFolders(half.FromBFloat16)}
}

// Number is any type that Go converts to any other.
type Number interface {
	~int8 | ~int16 | ~int32 | ~int64 | ~uint8 | ~uint16 | ~uint32 | ~uint64 | ~float32 | ~float64
}

// Convert is Go's own conversion of len(dst) values.
func Convert[To, From Number](dst []To, src []From) {
	for i, v := range src[:len(dst)] {
		dst[i] = To(v)
	}
}

func each[To, From any](f func(From) To) func([]To, []From) {
	return func(dst []To, src []From) {
		for i, v := range src[:len(dst)] {
			dst[i] = f(v)
		}
	}
}
