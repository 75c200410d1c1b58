package conv

import (
	"github.com/opkiln/opkiln/internal/gemm"
	"github.com/opkiln/opkiln/internal/memory"
	"github.com/opkiln/opkiln/internal/scratch"
	"github.com/opkiln/opkiln/tensor"
)

// Transposed, the pixels are the product's columns, as suits images with their channels first.
var pointwiseKnobs = []knob{{"transposed", []int{0, 1}}}

func declinesPointwise(p *Problem, k knobs) string {
	s := p.forward()
	switch {
	case s.taps() != 1 || p.Before != [MaxRank]int{} || p.After != [MaxRank]int{} || p.Groups != 1:
		return "needs a filter of one tap, no padding and one group"
	case p.Kind == BackwardInput && !s.isPointwise():
		return "needs strides of 1 for the input's gradient"
	case k[0] == 1 && p.Bias != nil && p.Side != nil:
		return "cannot add both a bias and a side input when transposed"
	}
	return declinesIndirect(p, k)
}

func pointwiseNeeds(m machine, _ *Problem, s pass, k knobs) (shared, perThread int) {
	if k[0] == 1 {
		return 0, gemm.Scratch(s.co, s.pixels(), s.ci, m.lanes)
	}
	return 0, gemm.Scratch(s.pixels(), s.co, s.ci, m.lanes)
}

// pointwise hands a filter of one tap to package gemm, which takes operands in any layout and dtype.
func (r *run[T]) pointwise() {
	result, last := r.Result(), r.Rank()+1
	if !r.inPlace(r.Problem, r.method) {
		values := scratch.Take[T](&r.frame, result.Len())
		result = wrap(values, result)
		defer r.flush(values)
	}
	x, _ := r.Operands()
	g := gemm.Product[T]{M: 1, N: r.channels, K: x.Shape()[last], Alpha: r.scale, Rank: last, A: byPixel(x), D: byPixel(result)}
	for i, stride := range r.Stride[:r.Rank()] {
		g.A.Steps[i+1] *= stride
	}
	g.B = gemm.Matrix{Bytes: r.W.Bytes(), DType: r.W.DType(), RowStride: r.W.Strides()[last], ColStride: r.W.Strides()[0]}
	if g.A.Fixed, g.B.Fixed = r.Formats[0], r.Formats[1]; r.Kind == BackwardInput {
		g.B = g.B.Transposed()
	}
	if r.Side != nil {
		g.C, g.Beta = byPixel(r.Side), T(r.SideScale)
	}
	copy(g.Batch[:], result.Shape()[:last])
	g.FoldBatch()

	addsBias := r.Bias != nil
	if r.knobs[0] == 1 {
		if addsBias {
			g.C, g.Beta, addsBias = gemm.Matrix{Bytes: memory.Cast[byte](r.bias), DType: r.dtype, ColStride: 1}, 1, false
		}
		g.Transpose()
	}
	if ones := (&[3]T{1, 1}); addsBias || r.activate != nil {
		g.Finish = func(values []T, col int) {
			if addsBias {
				r.add(values, values, r.bias[col:], nil, ones)
			}
			if r.activate != nil {
				r.activate(values, values, nil, nil, &r.activation)
			}
		}
	}
	_ = gemm.Run(r.cx, &g)
}

// byPixel describes an image as a batch of matrices of one row.
func byPixel(t *tensor.Tensor) gemm.Matrix {
	m := gemm.Matrix{Bytes: t.Bytes(), DType: t.DType(), ColStride: t.Strides()[t.Rank()-1]}
	copy(m.Steps[:], t.Strides()[:t.Rank()-1])
	return m
}
