package pointwise

import (
	"fmt"
	"slices"

	"github.com/opkiln/opkiln/compute"
	"github.com/opkiln/opkiln/internal/job"
	"github.com/opkiln/opkiln/internal/memory"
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

// apply computes a formula into a float destination. With more than two inputs,
// Add folds over them. A device takes integers too.
func apply(c *call.Call, f call.Formula, dst *tensor.Tensor, inputs ...*tensor.Tensor) {
	if c.Failed() {
		return
	}
	if c.OnDevice() {
		c.Offload(&job.Map{Formula: f.Kind, Params: call.Params[float64](f, dst.DType()), Dst: dst, Inputs: slices.Clone(inputs)})
		return
	}
	dtype, fold := dst.DType(), f.Kind == simd.Add && len(inputs) > 2
	switch fused := fusedMap(f.Kind, dtype); {
	case c.Wide(dtype):
		applyMap(c, working[float64](), simd.Best.F64.Map[f.Kind], f, fold, dst, inputs)
	case fused != nil && !fold:
		applyMap(c, format[uint16]{dtype: dtype}, fused, f, fold, dst, inputs)
	default:
		applyMap(c, working[float32](), simd.Best.F32.Map[f.Kind], f, fold, dst, inputs)
	}
}

func fusedMap(kind simd.Formula, dtype tensor.DType) simd.Map[uint16, float32] {
	switch dtype {
	case tensor.Float16:
		return simd.Best.F16.Map[kind]
	case tensor.BFloat16:
		return simd.Best.BF16.Map[kind]
	default:
		return nil
	}
}

func applyMap[S any, T simd.Float](c *call.Call, values format[S], kernel simd.Map[S, T], f call.Formula, fold bool,
	dst *tensor.Tensor, inputs []*tensor.Tensor,
) {
	params := call.Params[T](f, dst.DType())
	s := sweep[S]{format: values, fold: fold, loop: func(dst, a, b, c []S) { kernel(dst, a, b, c, &params) }}
	s.run(c, dst, inputs...)
}

// applyInt32 computes a formula whose parameters are truncated, by the given loop unless a device does.
func applyInt32(c *call.Call, f call.Formula, body func(p [3]int32) loop[int32], dst *tensor.Tensor, inputs ...*tensor.Tensor) {
	var whole [3]int32
	tensor.Decode(whole[:], tensor.Float64, memory.Cast[byte](f.Params[:]))
	if c.OnDevice() {
		tensor.Encode(memory.Cast[byte](f.Params[:]), tensor.Float64, whole[:])
		c.Offload(&job.Map{Formula: f.Kind, Params: f.Params, Dst: dst, Inputs: slices.Clone(inputs)})
		return
	}
	applyLoop(c, body(whole), dst, inputs...)
}

// applyLoop computes a loop written in Go, for integers and complex numbers.
func applyLoop[T tensor.Working](c *call.Call, body loop[T], dst *tensor.Tensor, inputs ...*tensor.Tensor) {
	s := sweep[T]{format: working[T](), loop: body}
	s.run(c, dst, inputs...)
}
