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
	case dst.DType().IsFloat() || dst.DType() == tensor.Int32 || c.OnDevice():
		apply(&c, call.NewFormula(simd.Add, 1, 1), dst, inputs...)
	default:
		tops := simd.Repeat(1<<(8*dst.DType().Size()-1), dst.DType().Size())
		loop[byte, uint64]{format: format[byte]{dtype: dst.DType()}, kernel: addPacked, params: [3]uint64{tops}, fold: len(inputs) > 2}.run(&c, dst, inputs...)
	}
	return c.Result(dst)
}

// addPacked takes the top bits of the integers in a word for its parameter.
func addPacked(dst, a, b, _ []byte, tops *[3]uint64) {
	simd.Best.AddPacked(dst, a, b, tops[0])
	if done := len(dst) &^ 7; done < len(dst) {
		last := make([]byte, 16)
		copy(last[:8], a[done:])
		copy(last[8:], b[done:])
		simd.Best.AddPacked(last[:8], last, last[8:], tops[0])
		copy(dst[done:], last)
	}
}
