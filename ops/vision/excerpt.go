package vision

import (
	"math"

	"github.com/opkiln/opkiln/internal/memory"
	"github.com/opkiln/opkiln/internal/simd"
	"github.com/opkiln/opkiln/internal/strided"
	"github.com/opkiln/opkiln/internal/taps"
	"github.com/opkiln/opkiln/internal/work"
	"github.com/opkiln/opkiln/ops/internal/call"
	"github.com/opkiln/opkiln/tensor"
)

// everywhere is the coverage of an operator that reads all of a map.
const everywhere = math.MaxFloat64

// openMap returns a map as a source. One that would have to be copied is read in excerpts, if those cover fewer pixels.
func openMap[T simd.Float](c *call.Call, x *tensor.Tensor, covered float64) taps.Source[T] {
	if few := covered < float64(strided.Count(x.Shape()[:3])); !few || !needsCopy[T](x) {
		return taps.Source[T]{Rows: call.Rows[T](c, x, x.Shape()[3])}
	}
	cx := c.Context
	return taps.Source[T]{Width: x.Shape()[2], Channels: x.Shape()[3], Copy: func(dst []T, top, left, height, width int) {
		frame, whole, shape := work.Frame(cx), call.View(x), []int{1, height, width, x.Shape()[3]}
		defer frame.Close()
		if part := whole.At([]int{top / x.Shape()[1], top % x.Shape()[1], left}); x.DType() == tensor.DTypeOf[T]() {
			strided.Copy(shape, strided.Dense(memory.Cast[byte](dst), part.Width, shape), part)
		} else {
			tensor.Decode(dst, x.DType(), part.Gather(&frame, shape))
		}
	}}
}

// needsCopy reports whether the kernels cannot read a map where it lies.
func needsCopy[T simd.Float](x *tensor.Tensor) bool {
	return !x.IsContiguous() || !call.ReadsAsStored[T](x, x.Shape()[3])
}
