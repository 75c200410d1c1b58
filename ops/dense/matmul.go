package dense

import (
	"github.com/opkiln/opkiln/compute"
	"github.com/opkiln/opkiln/ops"
	"github.com/opkiln/opkiln/ops/internal/call"
	"github.com/opkiln/opkiln/tensor"
)

// MatMulParams are the parameters of MatMul. The zero value is the plain product.
type MatMulParams struct {
	TransA, TransB bool // the operand is stored transposed

	Alpha *float64 // default 1
	Beta  float64
	C     *tensor.Tensor // of dst's dtype and shape, and may be dst; not read if Beta is 0

	// Each of these has dst's dtype and one element for each column.
	Bias, Scale, Shift *tensor.Tensor
	Activation         ops.Activation // any but GLU

	Quantization Quantization
	AllowTF32    bool // lets a GPU round float32 operands to 11 bits
}

// MatMul multiplies a [M, K] by b [K, N] and applies an epilogue while the result
// is in the cache:
//
//	dst = Activation((Alpha·a·b + Beta·C + Bias)·Scale + Shift)
//
// Terms that are nil are dropped. a and b have one float dtype, which is dst's, or
// are quantised.
func MatMul(cx *compute.Context, dst, a, b *tensor.Tensor, params MatMulParams) (*tensor.Tensor, error) {
	c := call.BeginAnywhere(cx, "dense.MatMul")
	defer c.Close()
	p := product{
		a: a, b: b, dst: dst, transA: params.TransA, transB: params.TransB,
		quantization: params.Quantization, alpha: call.Or(params.Alpha, 1), allowTF32: params.AllowTF32,
	}
	dtype := p.checkOperands(&c, 2)
	p.epilogue = checkEpilogue(&c, &params, dtype, p.n)
	p.dst = c.Output("dst", dst, dtype, p.m, p.n)
	p.addTerm(&c, params.Beta, params.C)
	p.run(&c)
	return c.Result(p.dst)
}
