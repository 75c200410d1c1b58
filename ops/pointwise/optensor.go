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
	if f := call.NewFormula(formulas[len(inputs)-2], alpha1, alpha2, beta); dst.DType() == tensor.Int32 {
		applyInt32(&k, f, func(whole [3]int32) loop[int32] { return opInt32(p.Op == Mul, whole[0], whole[1], whole[2]) }, dst, inputs...)
	} else {
		apply(&k, f, dst, inputs...)
	}
	return k.Result(dst)
}

func opInt32(multiply bool, alpha1, alpha2, beta int32) loop[int32] {
	return func(dst, a, b, c []int32) {
		weight := beta
		if c == nil {
			c, weight = a, 0
		}
		a, b, c = a[:len(dst)], b[:len(dst)], c[:len(dst)]
		if multiply {
			for i := range dst {
				dst[i] = alpha1*alpha2*a[i]*b[i] + weight*c[i]
			}
			return
		}
		for i := range dst {
			dst[i] = alpha1*a[i] + alpha2*b[i] + weight*c[i]
		}
	}
}
