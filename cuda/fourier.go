package cuda

import (
	"slices"

	"github.com/opkiln/opkiln/cuda/internal/kernels"
	"github.com/opkiln/opkiln/internal/job"
	"github.com/opkiln/opkiln/internal/memory"
	"github.com/opkiln/opkiln/internal/simd"
	"github.com/opkiln/opkiln/internal/strided"
	"github.com/opkiln/opkiln/tensor"
)

type fftKey struct {
	lengths     [3]int // the last rank of them; the others are 1
	rank, batch int
	in, out     tensor.DType
}

// working returns the dtype in which cuFFT takes t. It has half types only for powers of two, and rounds at each stage.
func working(t *tensor.Tensor) tensor.DType {
	if t.DType().IsComplex() {
		return byWidth(tensor.Complex64, tensor.Complex128, t)
	}
	return byWidth(tensor.Float32, tensor.Float64, t)
}

func (r *run) transform(j *job.FFT) {
	rank := len(j.Lengths)
	batch := j.Dst.Shape()[:j.Dst.Rank()-rank]
	key := fftKey{[3]int{1, 1, 1}, rank, strided.Count(batch), working(j.Src), working(j.Dst)}
	copy(key.lengths[3-rank:], j.Lengths)
	toReal, shape := !key.out.IsComplex(), slices.Concat(batch, j.Lengths)
	if toReal {
		shape[len(shape)-1] = shape[len(shape)-1]/2 + 1
	}
	usable := func(t *tensor.Tensor) bool {
		return t.DType() == working(t) && t.IsContiguous() && isAligned(t, 2*t.DType().Part().Size())
	}
	src, dst := j.Src, j.Dst
	if toReal || !usable(src) || !slices.Equal(src.Shape(), shape) { // a transform to real overwrites its input
		src = r.fitted(src, key.in, shape)
	}
	if toReal {
		byWidth(symmetrise[float32], symmetrise[float64], src)(r, src, key)
	}
	if !usable(dst) || overlapsAny(dst, src) {
		dst = r.temporary(key.out, dst.Shape(), nil)
	}

	if strided.Count(j.Lengths) == 1 { // cuFFT refuses a transform of one element
		r.clear(addresses(dst))
		r.convert(r.leadingParts(dst, src), r.leadingParts(src, dst))
	} else {
		workspace, exec := r.vendor("cuFFT").transformer(key)
		check(exec(pointer(addresses(dst)), pointer(addresses(src)), pointer(r.scratch(workspace)), j.Inverse))
	}
	if j.Scale != 1 || dst != j.Dst {
		r.apply(&job.Map{Formula: simd.Affine, Params: [3]float64{j.Scale}}, r.parts(j.Dst), r.parts(dst))
	}
}

// leadingParts returns t or, if only t is complex, its real parts.
func (r *run) leadingParts(t, other *tensor.Tensor) *tensor.Tensor {
	if t.DType().IsComplex() && !other.DType().IsComplex() {
		return r.part(t, 0)
	}
	return t
}

// fitted returns a dense copy of t, cut or padded with zeros to a shape.
func (r *run) fitted(t *tensor.Tensor, dtype tensor.DType, shape []int) *tensor.Tensor {
	whole := r.temporary(dtype, shape, nil)
	common := whole
	for axis, size := range shape {
		size = min(size, t.Shape()[axis])
		common, t = must(common.Slice(axis, 0, size)), must(t.Slice(axis, 0, size))
	}
	if common.Len() < whole.Len() {
		r.clear(addresses(whole))
	}
	r.convert(common, t)
	return whole
}

func symmetrise[T kernels.Float](r *run, spectrum *tensor.Tensor, key fftKey) {
	k := &kernels.Hermitian[T]{Parts: memory.Cast[T](addresses(spectrum)), Batch: key.batch, Outer: key.lengths[0], Inner: key.lengths[1], Length: key.lengths[2]}
	r.spread(k, 2*k.Batch*k.Outer*k.Inner)
}
