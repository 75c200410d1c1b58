package pointwise

import (
	"github.com/opkiln/opkiln/compute"
	"github.com/opkiln/opkiln/internal/simd"
	"github.com/opkiln/opkiln/ops/internal/call"
	"github.com/opkiln/opkiln/tensor"
)

var addNTypes = call.FloatsAnd(tensor.Int8, tensor.Int16, tensor.Int32, tensor.Int64, tensor.Uint8)

// AddN sums one or more tensors of one dtype, which all broadcast to dst. Floats
// are added in order and rounded to dst once, so the error in float32 is below
// len(inputs)·2^−24·Σ|x|. Integers wrap.
func AddN(cx *compute.Context, dst *tensor.Tensor, inputs ...*tensor.Tensor) (*tensor.Tensor, error) {
	c := call.BeginAnywhere(cx, "pointwise.AddN")
	defer c.Close()
	if call.Require(&c, len(inputs) > 0, "inputs", "at least one", 0); c.Failed() {
		return c.Result(nil)
	}
	c.Input("inputs", inputs[0], addNTypes...)
	for _, t := range inputs[1:] {
		c.Like("inputs", t, inputs[0])
	}
	switch dst = broadcastOutput(&c, dst, inputs...); {
	case c.Failed():
	case len(inputs) == 1:
		c.Note(tensor.Copy(cx, dst, inputs[0]))
	case dst.DType().IsFloat() || c.OnDevice():
		apply(&c, call.NewFormula(simd.Add, 1, 1), dst, inputs...)
	default:
		s := sweep[byte]{format: format[byte]{dtype: dst.DType()}, fold: len(inputs) > 2, loop: addIntegers(dst.DType().Size())}
		s.run(&c, dst, inputs...)
	}
	return c.Result(dst)
}

func addIntegers(size int) loop[byte] {
	tops := simd.Repeat(1<<(8*size-1), size)
	return func(dst, a, b, _ []byte) {
		simd.Best.AddPacked(dst, a, b, tops)
		if done := len(dst) &^ 7; done < len(dst) {
			last := make([]byte, 16)
			copy(last[:8], a[done:])
			copy(last[8:], b[done:])
			simd.Best.AddPacked(last[:8], last, last[8:], tops)
			copy(dst[done:], last)
		}
	}
}
