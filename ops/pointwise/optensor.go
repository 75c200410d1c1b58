package pointwise

import (
	"github.com/opkiln/opkiln/compute"
	"github.com/opkiln/opkiln/internal/simd"
	"github.com/opkiln/opkiln/ops/internal/call"
	"github.com/opkiln/opkiln/tensor"
)

// An Op is how OpTensor combines two values.
type Op uint8

// The operations.
const (
	Add Op = iota
	Sub
	Mul
)

// OpTensorParams are the parameters of OpTensor. The three factors default to 1.
type OpTensorParams struct {
	Op                   Op
	Alpha1, Alpha2, Beta *float64
}

var opTensorTypes = call.FloatsAnd(tensor.Int32)

// OpTensor computes Op(Alpha1·a, Alpha2·b) + Beta·c for floats and int32. a and b
// broadcast to dst. c has dst's shape; if it is nil or Beta is 0, it is not read.
//
// For int32 the factors are truncated and results wrap. In float32 the error is
// within 4 ULP of the largest term, if no step overflows or is subnormal.
func OpTensor(cx *compute.Context, dst, a, b, c *tensor.Tensor, p OpTensorParams) (*tensor.Tensor, error) {
	k := call.BeginAnywhere(cx, "pointwise.OpTensor")
	defer k.Close()
	k.Input("a", a, opTensorTypes...)
	k.Like("b", b, a)
	call.Require(&k, p.Op <= Mul, "Op", "Add, Sub or Mul", p.Op)
	inputs := append(make([]*tensor.Tensor, 0, 3), a, b)
	if c != nil {
		k.Like("c", c, a)
		inputs = append(inputs, c)
	}
	if dst = broadcastOutput(&k, dst, inputs...); k.Failed() {
		return k.Result(nil)
	}
	if c != nil {
		k.Shape("c", c, dst.Shape()...)
	}

	alpha1, alpha2, beta := call.Or(p.Alpha1, 1), call.Or(p.Alpha2, 1), call.Or(p.Beta, 1)
	if p.Op == Sub {
		alpha2 = -alpha2
	}
	if beta == 0 {
		inputs = inputs[:2]
	}
	formulas := [2]simd.Formula{simd.Add, simd.AddPlus}
	if p.Op == Mul {
		formulas = [2]simd.Formula{simd.Mul, simd.MulPlus}
	}
	apply(&k, call.NewFormula(formulas[len(inputs)-2], alpha1, alpha2, beta), dst, inputs...)
	return k.Result(dst)
}
