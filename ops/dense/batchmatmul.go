package dense

import (
	"github.com/opkiln/opkiln/compute"
	"github.com/opkiln/opkiln/ops/internal/call"
	"github.com/opkiln/opkiln/tensor"
)

// BatchMatMulParams are the parameters of BatchMatMul. The zero value is the plain product.
type BatchMatMulParams struct {
	TransA, TransB bool // the operand's last two dimensions are swapped

	Alpha *float64 // default 1; 0 drops the product, even if it holds NaN
	Beta  float64
	C     *tensor.Tensor // of dst's dtype and shape, and may be dst; not read if Beta is 0

	Quantization Quantization
	AllowTF32    bool // lets a GPU round float32 operands to 11 bits
}

// BatchMatMul computes Alpha·a·b + Beta·C for a [..., M, K] and b [..., K, N],
// whose leading dimensions broadcast. The dtypes are as for MatMul.
func BatchMatMul(cx *compute.Context, dst, a, b *tensor.Tensor, params BatchMatMulParams) (*tensor.Tensor, error) {
	c := call.BeginAnywhere(cx, "dense.BatchMatMul")
	defer c.Close()
	p := product{
		a: a, b: b, dst: dst, transA: params.TransA, transB: params.TransB,
		quantization: params.Quantization, alpha: call.Or(params.Alpha, 1), allowTF32: params.AllowTF32,
	}
	dtype := p.checkOperands(&c, tensor.MaxRank)
	if c.Failed() {
		return c.Result(nil)
	}
	var buffer [tensor.MaxRank]int
	batch, ok := tensor.BroadcastShape(buffer[:], a.Shape()[:a.Rank()-2], b.Shape()[:b.Rank()-2])
	if !ok {
		c.Reject("b", "leading dimensions that broadcast with those of "+a.String(), b)
	}
	p.dst = c.Output("dst", dst, dtype, append(batch, p.m, p.n)...)
	p.addTerm(&c, params.Beta, params.C)
	if p.alpha == 0 {
		p.k = 0
	}
	p.run(&c)
	return c.Result(p.dst)
}
