package vision

import (
	"math"

	"github.com/opkiln/opkiln/internal/scratch"
	"github.com/opkiln/opkiln/internal/simd"
	"github.com/opkiln/opkiln/internal/strided"
	"github.com/opkiln/opkiln/ops/internal/call"
	"github.com/opkiln/opkiln/tensor"
)

// everywhere is the coverage of an operator that reads all of a map.
const everywhere = math.MaxFloat64

// wantsExcerpts reports whether converting a whole map would cost more than converting so many pixels.
func wantsExcerpts[T simd.Float](x *tensor.Tensor, covered float64) bool {
	return !call.IsDense[T](x) && covered < float64(strided.Count(x.Shape()[:3]))
}

// excerpts returns a taps.Map.Excerpt for a map of any dtype and strides. It
// converts the rectangle around the given pixels, which lie in one image.
func excerpts[T simd.Float](x *tensor.Tensor) func(*scratch.Frame, []int32) []T {
	height, width, channels := x.Shape()[1], uint32(x.Shape()[2]), x.Shape()[3]
	whole := strided.Broadcast(x.Bytes(), x.DType().Size(), x.Shape(), x.Strides(), x.Rank())
	return func(frame *scratch.Frame, pixels []int32) []T {
		if len(pixels) == 0 {
			return nil
		}
		// Rows are numbered through all images.
		top, bottom, left, right := uint32(math.MaxUint32), uint32(0), width, uint32(0)
		for _, pixel := range pixels {
			row, col := uint32(pixel)/width, uint32(pixel)%width
			top, bottom, left, right = min(top, row), max(bottom, row), min(left, col), max(right, col)
		}
		cols := right - left + 1
		for i, pixel := range pixels {
			pixels[i] = int32((uint32(pixel)/width-top)*cols + uint32(pixel)%width - left)
		}
		shape := []int{1, int(bottom - top + 1), int(cols), channels}
		part := whole.At([]int{int(top) / height, int(top) % height, int(left)})
		values := scratch.Take[T](frame, strided.Count(shape))
		tensor.Decode(values, x.DType(), part.Gather(frame, shape))
		return values
	}
}
