// Package array holds the operators that move, select and reduce elements.
//
// Those that only move them take every dtype but Int31, and keep each bit. All take any
// strides, and leave the gaps in a destination alone. A destination may share memory
// with an input, but must not hold an element twice.
package array

import (
	"github.com/opkiln/opkiln/internal/scratch"
	"github.com/opkiln/opkiln/internal/strided"
	"github.com/opkiln/opkiln/ops/internal/call"
	"github.com/opkiln/opkiln/tensor"
)

// movable lists the dtypes whose elements each lie in one piece.
var movable = call.FloatsAnd(tensor.Bool, tensor.Int8, tensor.Int16, tensor.Int32, tensor.Int64,
	tensor.Uint8, tensor.Uint16, tensor.Uint32, tensor.Uint64, tensor.Complex32, tensor.Complex64, tensor.Complex128,
	tensor.Float8E4M3FN, tensor.Float8E5M2, tensor.Float8E8M0, tensor.HiFloat8, tensor.Int8Q16,
	tensor.Int4x2, tensor.Float4E2M1x2, tensor.Float4E1M2x2)

// output is Call.Output for a destination with a place of its own for each element.
func output(c *call.Call, arg string, t *tensor.Tensor, dtype tensor.DType, shape ...int) *tensor.Tensor {
	t = c.Output(arg, t, dtype, shape...)
	if !c.Failed() && t.Len() > 0 && strided.Overlaps(t.Shape(), t.Strides()) {
		c.Reject(arg, "strides that give each element its own place", t.Strides())
	}
	return t
}

// axisOf checks an axis of x, and counts a negative one from the end.
func axisOf(c *call.Call, arg string, axis int, x *tensor.Tensor) int {
	call.Require(c, -x.Rank() <= axis && axis < x.Rank(), arg, "an axis of the input, from -rank to rank-1", axis)
	if axis < 0 {
		return axis + x.Rank()
	}
	return axis
}

// source returns a view of x's elements that writing to the destinations does not change.
func source(c *call.Call, x *tensor.Tensor, destinations ...*tensor.Tensor) strided.View {
	v := call.View(x)
	if call.Overlaps(x, destinations...) {
		v.Bytes = scratch.Take[byte](&c.Frame, len(v.Bytes))
		copy(v.Bytes, x.Bytes())
	}
	return v
}
