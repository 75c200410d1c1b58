package cuda

import (
	"math"

	"github.com/opkiln/opkiln/cuda/internal/kernels"
	"github.com/opkiln/opkiln/internal/job"
	"github.com/opkiln/opkiln/internal/simd"
	"github.com/opkiln/opkiln/tensor"
	"github.com/opkiln/opkiln/tensor/numfmt"
)

// An epilogue is activation((alpha·sums + beta·addend + bias)·scale + shift), without the terms that are nil.
// The last three tensors have an element for each place along the last axis.
type epilogue struct {
	alpha, beta                      float64
	sums, addend, bias, scale, shift *tensor.Tensor
	activation                       *job.Map
}

func (r *run) finish(dst *tensor.Tensor, e epilogue) {
	byWidth(finish[float32], finish[float64], dst, e.sums)(r, dst, e)
}

func finish[T kernels.Float](r *run, dst *tensor.Tensor, e epilogue) {
	k := &kernels.Epilogue[T]{
		Sweep:   r.sweep(dst, e.sums, e.addend, r.vector(e.bias), r.vector(e.scale), r.vector(e.shift)),
		Formula: simd.Clamp, Params: paramsAs[T]([3]float64{math.Inf(-1), math.Inf(1)}),
	}
	if e.sums != nil {
		k.Alpha = T(e.alpha)
	}
	if e.addend != nil {
		k.Beta = T(e.beta)
	}
	if e.activation != nil {
		k.Formula, k.Params = e.activation.Formula, paramsAs[T](e.activation.Params)
	}
	r.spread(k, k.Sweep.Threads)
}

// vector returns the elements of t, which may be nil, along one dense axis.
func (r *run) vector(t *tensor.Tensor) *tensor.Tensor {
	if t == nil {
		return nil
	}
	return r.view(r.input(t).Bytes, t.DType(), []int{t.Len()}, nil)
}

// factor returns an operand in the dtype in which it is multiplied: if it is quantised, as its codes less their offset.
func (r *run) factor(t *tensor.Tensor, format numfmt.Fixed, dtype tensor.DType) *tensor.Tensor {
	switch {
	case format.Bits > 0:
		codes := r.temporary(dtype, t.Shape(), nil)
		k := &kernels.Codes{Sweep: planSweep(codes, t), Quantize: t.DType().IsFloat(), Format: format}
		r.spread(k, k.Sweep.Threads)
		return codes
	case t.DType() != dtype:
		return r.copyOf(t, dtype, t.Shape(), nil)
	}
	return t
}
