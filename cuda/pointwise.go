package cuda

import (
	"github.com/opkiln/opkiln/cuda/internal/kernels"
	"github.com/opkiln/opkiln/internal/job"
	"github.com/opkiln/opkiln/internal/simd"
	"github.com/opkiln/opkiln/tensor"
)

func (r *run) formula(j *job.Map) {
	inputs := j.Inputs
	if len(inputs) > kernels.MaxInputs { // only a sum has so many, and it is rounded once
		dtype := byWidth(tensor.Float32, tensor.Float64, j.Dst)
		if j.Dst.DType().IsInteger() {
			dtype = j.Dst.DType()
		}
		partial := r.temporary(dtype, j.Dst.Shape(), nil)
		for len(inputs) > kernels.MaxInputs {
			r.apply(j, partial, inputs[:kernels.MaxInputs]...)
			inputs = append([]*tensor.Tensor{partial}, inputs[kernels.MaxInputs:]...)
		}
	}
	r.apply(j, j.Dst, inputs...)
}

// apply computes the formula of j on other tensors.
func (r *run) apply(j *job.Map, dst *tensor.Tensor, inputs ...*tensor.Tensor) {
	switch s := r.sweep(dst, inputs...); {
	case dst.DType().IsInteger():
		whole := func(i int) uint64 { return uint64(int64(j.Params[i])) }
		r.spread(&kernels.IntegerMap{Sweep: s, Formula: j.Formula, Params: [3]uint64{whole(0), whole(1), whole(2)}}, s.Threads)
	case dst.DType() == tensor.Float64:
		r.spread(&kernels.FloatMap[float64]{Sweep: s, Formula: j.Formula, Params: j.Params}, s.Threads)
	default:
		r.spread(&kernels.FloatMap[float32]{Sweep: s, Formula: j.Formula, Params: paramsAs[float32](j.Params)}, s.Threads)
	}
}

func paramsAs[T simd.Float](p [3]float64) [3]T { return [3]T{T(p[0]), T(p[1]), T(p[2])} }

func (r *run) complexFormula(j *job.ComplexMap) {
	x := j.X
	if x.Len() == 0 {
		return
	}
	if overlapsAny(j.Dst, x) { // the second pass must still see the first one's input
		x = r.copyOf(x, x.DType(), x.Shape(), nil)
	}
	pass := func(dst *tensor.Tensor, k *kernels.ComplexMap) {
		k.Sweep = r.sweep(dst, r.part(x, 0), r.part(x, 1))
		r.spread(k, k.Sweep.Threads)
	}
	if !j.Dst.DType().IsComplex() {
		pass(j.Dst, &kernels.ComplexMap{Modulus: true})
		return
	}
	pass(r.part(j.Dst, 0), &kernels.ComplexMap{Params: [3]float64{real(j.Alpha), -imag(j.Alpha), real(j.Beta)}})
	pass(r.part(j.Dst, 1), &kernels.ComplexMap{Params: [3]float64{imag(j.Alpha), real(j.Alpha), imag(j.Beta)}})
}

func (r *run) logspace(j *job.Logspace) {
	r.spread(&kernels.Logspace{Dst: r.output(must(j.Dst.Slice(0, 0, j.Series.Steps))), Series: j.Series}, j.Series.Steps)
}
