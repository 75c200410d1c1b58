package dense

import (
	"fmt"

	"github.com/opkiln/opkiln/internal/simd"
	"github.com/opkiln/opkiln/ops"
	"github.com/opkiln/opkiln/ops/internal/call"
	"github.com/opkiln/opkiln/tensor"
)

// An epilogue is activation((t + bias)·scale + shift), by column, without the
// terms that are nil.
type epilogue struct {
	bias, scale, shift *tensor.Tensor
	activation         call.Formula
	activates          bool
}

func checkEpilogue(c *call.Call, p *MatMulParams, dtype tensor.DType, columns int) epilogue {
	vector := func(arg string, t *tensor.Tensor) *tensor.Tensor {
		if t == nil {
			return nil
		}
		if c.Input(arg, t, dtype); t.Len() != columns {
			c.Reject(arg, fmt.Sprint(columns, " elements, one for each column"), t)
		}
		return t
	}
	call.Require(c, p.Activation.Mode != ops.GLU, "Activation", "a mode that keeps the shape", ops.GLU)
	return epilogue{
		vector("Bias", p.Bias), vector("Scale", p.Scale), vector("Shift", p.Shift),
		c.Activation(&p.Activation), p.Activation.Mode != ops.Identity,
	}
}

// finisher returns e as a gemm.Product takes it.
func finisher[T simd.Float](c *call.Call, e *epilogue, dtype tensor.DType) func(values []T, col int) {
	type step struct {
		kernel simd.Map[T, T]
		column []T
		params [3]T
	}
	var steps []step
	maps := &simd.For[T]().Map
	byColumn := func(kind simd.Formula, t *tensor.Tensor) {
		if t != nil {
			steps = append(steps, step{maps[kind], call.Values[T](c, t), [3]T{1, 1}})
		}
	}
	byColumn(simd.Add, e.bias)
	byColumn(simd.Mul, e.scale)
	byColumn(simd.Add, e.shift)
	if e.activates {
		steps = append(steps, step{kernel: maps[e.activation.Kind], params: call.Params[T](e.activation, dtype)})
	}
	if steps == nil {
		return nil
	}
	all := steps
	return func(values []T, col int) {
		for i := range all {
			s := &all[i]
			var column []T
			if s.column != nil {
				column = s.column[col:]
			}
			s.kernel(values, values, column, nil, &s.params)
		}
	}
}
