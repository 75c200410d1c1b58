package pointwise

import (
	"github.com/opkiln/opkiln/compute"
	"github.com/opkiln/opkiln/internal/scratch"
	"github.com/opkiln/opkiln/ops/internal/call"
	"github.com/opkiln/opkiln/tensor"
)

var fillTypes = call.FloatsAnd(tensor.Bool, tensor.Int8, tensor.Int16, tensor.Int32, tensor.Int64,
	tensor.Uint8, tensor.Uint16, tensor.Uint32, tensor.Uint64)

// Fill sets every element of dst, which must not be nil, to value as tensor.Convert
// would: rounded for floats, truncated and saturated for integers, "not 0" for bool.
func Fill(cx *compute.Context, dst *tensor.Tensor, value float64) (*tensor.Tensor, error) {
	c := call.BeginAnywhere(cx, "pointwise.Fill")
	defer c.Close()
	if c.Input("dst", dst, fillTypes...); c.Failed() {
		return c.Result(nil)
	}
	raw := scratch.Take[byte](&c.Frame, dst.DType().Size())
	tensor.Encode(raw, dst.DType(), []float64{value})
	c.Note(tensor.Copy(cx, dst, tensor.Must(tensor.FromBytes(dst.DType(), raw, nil, nil))))
	return c.Result(dst)
}

// FillWith sets every element of dst to the bits of value, a tensor of one element
// and of dst's dtype. It takes every dtype, and values that a float64 cannot hold.
func FillWith(cx *compute.Context, dst, value *tensor.Tensor) (*tensor.Tensor, error) {
	c := call.BeginAnywhere(cx, "pointwise.FillWith")
	defer c.Close()
	call.Require(&c, dst != nil, "dst", "a tensor", "nil")
	if c.Like("value", value, dst); c.Failed() {
		return c.Result(nil)
	}
	if call.Require(&c, value.Len() == 1, "value", "one element", value); !c.Failed() {
		c.Note(tensor.Copy(cx, dst, tensor.Must(value.Reshape())))
	}
	return c.Result(dst)
}
