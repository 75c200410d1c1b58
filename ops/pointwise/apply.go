package pointwise

import (
	"fmt"
	"math"
	"slices"

	"github.com/opkiln/opkiln/compute"
	"github.com/opkiln/opkiln/internal/job"
	"github.com/opkiln/opkiln/internal/simd"
	"github.com/opkiln/opkiln/ops/internal/call"
	"github.com/opkiln/opkiln/tensor"
)

// unary is a whole operator that applies a formula to one float tensor.
func unary(cx *compute.Context, op string, f call.Formula, dst, x *tensor.Tensor) (*tensor.Tensor, error) {
	c := call.BeginAnywhere(cx, op)
	defer c.Close()
	c.Input("x", x, call.Floats...)
	dst = outputLike(&c, dst, x)
	apply(&c, f, dst, x)
	return c.Result(dst)
}

// outputLike checks or makes a destination with x's dtype and shape.
func outputLike(c *call.Call, dst, x *tensor.Tensor) *tensor.Tensor {
	if c.Failed() {
		return nil
	}
	return c.Output("dst", dst, x.DType(), x.Shape()...)
}

// broadcastOutput checks or makes a destination to which all inputs broadcast. One
// that the caller supplies may be larger than they need.
func broadcastOutput(c *call.Call, dst *tensor.Tensor, inputs ...*tensor.Tensor) *tensor.Tensor {
	if c.Failed() {
		return nil
	}
	var buffer [tensor.MaxRank]int
	shape := buffer[:0]
	for _, t := range inputs {
		wider, ok := tensor.BroadcastShape(buffer[:], shape, t.Shape())
		if !ok {
			c.Reject("inputs", "shapes that broadcast together", fmt.Sprint(slices.Clone(inputs)))
			return nil
		}
		if shape = wider; dst != nil && !t.BroadcastsTo(dst.Shape()) {
			c.Reject("dst", fmt.Sprint("a shape to which ", t.Shape(), " broadcasts"), dst.Shape())
		}
	}
	if dst != nil {
		shape = dst.Shape()
	}
	return c.Output("dst", dst, inputs[0].DType(), shape...)
}

// apply computes a formula into a float or int32 destination. With more than two inputs,
// Add folds over them. A device takes other integers too.
func apply(c *call.Call, f call.Formula, dst *tensor.Tensor, inputs ...*tensor.Tensor) {
	if c.Failed() {
		return
	}
	dtype := dst.DType()
	if c.OnDevice() {
		params := call.Params[float64](f, dtype)
		if dtype == tensor.Int32 {
			whole := truncated(f.Params)
			params = [3]float64{float64(whole[0]), float64(whole[1]), float64(whole[2])}
		}
		c.Offload(&job.Map{Formula: f.Kind, Params: params, Dst: dst, Inputs: slices.Clone(inputs)})
		return
	}
	if f.Kind == simd.Add && len(inputs) == 3 {
		f.Kind, f.Params[2] = simd.AddPlus, 1
	}
	fold := len(inputs) > 3
	switch fused := call.HalfKernels(dtype); {
	case dtype == tensor.Int32:
		loop[int32, int32]{format: format[int32]{dtype: dtype}, kernel: simd.Best.Int32Map[f.Kind], params: truncated(f.Params), fold: fold}.run(c, dst, inputs...)
	case c.Wide(dtype):
		floatLoop(f, dtype, asFloat64, simd.Best.F64.Map[f.Kind], simd.Best.F64.DivRows, asFloat64, fold).run(c, dst, inputs...)
	case fused != nil && fused.Map[f.Kind] != nil && !fold:
		floatLoop(f, dtype, format[uint16]{dtype: dtype}, fused.Map[f.Kind], fused.DivRows, asFloat32, fold).run(c, dst, inputs...)
	default:
		floatLoop(f, dtype, asFloat32, simd.Best.F32.Map[f.Kind], simd.Best.F32.DivRows, asFloat32, fold).run(c, dst, inputs...)
	}
}

// floatLoop gives division alone a kernel for columns: the divider, which bounds it, would rest while one is spread.
func floatLoop[S any, T simd.Float](f call.Formula, dtype tensor.DType, as format[S], kernel simd.Map[S, T], divRows simd.RowMap[S, T], column format[T], fold bool) loop[S, T] {
	if f.Kind != simd.Div {
		divRows = nil
	}
	return loop[S, T]{as, kernel, call.Params[T](f, dtype), fold, divRows, column.decode}
}

// truncated converts as tensor.Convert does.
func truncated(params [3]float64) (whole [3]int32) {
	for i, v := range params {
		if !math.IsNaN(v) {
			whole[i] = int32(min(max(v, math.MinInt32), math.MaxInt32))
		}
	}
	return whole
}
