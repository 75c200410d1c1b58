// Package dense holds matrix products, convolution and Fourier transforms. Package ops
// states the conventions of all calls. Sums are accumulated in float32, or in float64 for float64 tensors.
package dense

import (
	"fmt"
	"slices"

	"github.com/opkiln/opkiln/internal/gemm"
	"github.com/opkiln/opkiln/internal/job"
	"github.com/opkiln/opkiln/internal/memory"
	"github.com/opkiln/opkiln/internal/scratch"
	"github.com/opkiln/opkiln/internal/simd"
	"github.com/opkiln/opkiln/internal/strided"
	"github.com/opkiln/opkiln/ops/internal/call"
	"github.com/opkiln/opkiln/tensor"
)

// A product is the checked arguments of a matrix product.
type product struct {
	a, b, c, dst   *tensor.Tensor // c is nil if it is not read
	transA, transB bool
	allowTF32      bool
	quantization   Quantization
	alpha, beta    float64
	m, n, k        int
	epilogue       epilogue
}

// checkOperands finds the sizes of the product, and returns the dtype of its result.
func (p *product) checkOperands(c *call.Call, maxRank int) tensor.DType {
	c.Input("a", p.a, operandTypes...)
	c.Input("b", p.b, operandTypes...)
	if c.Failed() {
		return tensor.Invalid
	}
	want := "rank 2"
	if maxRank > 2 {
		want = "rank 2 or more"
	}
	call.Require(c, p.a.Rank() >= 2 && p.a.Rank() <= maxRank, "a", want, p.a)
	call.Require(c, p.b.Rank() >= 2 && p.b.Rank() <= maxRank, "b", want, p.b)
	dtype := p.quantization.check(c, p.dst, p.a, p.b, "b")
	if c.Failed() {
		return tensor.Invalid
	}
	var depth int
	p.m, p.k = lastTwo(p.a.Shape(), p.transA)
	if depth, p.n = lastTwo(p.b.Shape(), p.transB); depth != p.k {
		c.Reject("b", fmt.Sprint("a depth of ", p.k, ", as in a"), fmt.Sprint(depth, " in ", p.b))
	}
	return dtype
}

func lastTwo(dims []int, swap bool) (rows, cols int) {
	rows, cols = dims[len(dims)-2], dims[len(dims)-1]
	if swap {
		return cols, rows
	}
	return rows, cols
}

func (p *product) run(c *call.Call) {
	if c.Failed() || p.dst.Len() == 0 {
		return
	}
	p.alpha = call.Scalar(p.alpha, p.dst.DType()) * p.quantization.A.Step() * p.quantization.B.Step()
	switch wide := c.Wide(p.dst.DType()) || gemm.IsExtreme(p.alpha); {
	case c.OnDevice():
		c.Offload(p.job(wide))
	case wide:
		multiply[float64](c, p)
	default:
		multiply[float32](c, p)
	}
}

func (p *product) job(wide bool) *job.Product {
	dtype, e := p.dst.DType(), &p.epilogue
	j := &job.Product{
		Dst: p.dst, A: p.a, B: p.b, C: p.c, TransA: p.transA, TransB: p.transB, FormatA: p.quantization.A, FormatB: p.quantization.B,
		Depth: p.k, Alpha: p.alpha, Beta: call.Scalar(p.beta, dtype), Bias: e.bias, Scale: e.scale, Shift: e.shift, Wide: wide, AllowTF32: p.allowTF32,
	}
	if e.activates {
		j.Activation = &job.Map{Formula: e.activation.Kind, Params: call.Params[float64](e.activation, dtype)}
	}
	return j
}

func multiply[T simd.Float](c *call.Call, p *product) {
	rank, target := p.dst.Rank(), p.dst
	if p.needsCopy() {
		values := scratch.Take[T](&c.Frame, p.dst.Len())
		target = tensor.Must(tensor.Of(values, p.dst.Shape()...))
		defer call.Flush(c, p.dst, values)
	}
	g := gemm.Product[T]{M: p.m, N: p.n, K: p.k, Alpha: T(p.alpha), Rank: rank - 2, Finish: finisher[T](c, &p.epilogue, p.dst.DType())}
	copy(g.Batch[:], p.dst.Shape())
	g.A, g.B, g.D = matrix(p.a, rank, p.transA), matrix(p.b, rank, p.transB), matrix(target, rank, false)
	g.A.Fixed, g.B.Fixed = p.quantization.A, p.quantization.B
	if p.c != nil {
		g.C = matrix(p.c, rank, false)
		g.Beta = T(call.Scalar(p.beta, p.dst.DType()))
	}
	c.Note(gemm.Run(c.Context, &g))
}

// needsCopy reports whether the result cannot be written to dst as it is computed.
func (p *product) needsCopy() bool {
	inPlace := p.c != nil && memory.Address(p.c.Bytes()) == memory.Address(p.dst.Bytes()) && slices.Equal(p.c.Strides(), p.dst.Strides())
	return strided.MayOverlap(p.dst.Shape(), p.dst.Strides()) || (!inPlace && call.Overlaps(p.dst, p.c)) ||
		call.Overlaps(p.dst, p.a, p.b, p.epilogue.bias, p.epilogue.scale, p.epilogue.shift)
}

// matrix describes t's last two dimensions, and its steps along a batch of rank-2 dimensions.
func matrix(t *tensor.Tensor, rank int, transposed bool) gemm.Matrix {
	m := gemm.Matrix{Bytes: t.Bytes(), DType: t.DType(), Steps: strided.Broadcast(nil, 0, t.Shape(), t.Strides(), rank).Strides}
	m.RowStride, m.ColStride = lastTwo(t.Strides(), transposed)
	return m
}

// addTerm makes beta·term part of the product, once dst is known.
func (p *product) addTerm(c *call.Call, beta float64, term *tensor.Tensor) {
	if beta != 0 && !c.Failed() {
		c.Like("C", term, p.dst)
		c.Shape("C", term, p.dst.Shape()...)
		p.beta, p.c = beta, term
	}
}
