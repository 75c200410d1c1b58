package conv

import (
	"slices"

	"github.com/opkiln/opkiln/compute"
	"github.com/opkiln/opkiln/internal/gemm"
	"github.com/opkiln/opkiln/internal/memory"
	"github.com/opkiln/opkiln/internal/scratch"
	"github.com/opkiln/opkiln/internal/simd"
	"github.com/opkiln/opkiln/internal/strided"
	"github.com/opkiln/opkiln/internal/work"
	"github.com/opkiln/opkiln/tensor"
	"github.com/opkiln/opkiln/tensor/numfmt"
)

// stretch is how many values one thread takes at a time in a plain sweep.
const stretch = 1 << 14

// A machine is what a problem runs on.
type machine struct {
	dtype        tensor.DType // in which it computes
	lanes, panel int          // as in simd.GEMMKernels
	threads      int
	reference    bool
}

func machineFor(cx *compute.Context, p *Problem) machine {
	m := machine{tensor.Float32, simd.Best.F32.Lanes, simd.Best.F32.Panel, work.Threads(cx), cx.IsReference()}
	if m.reference || p.Result().DType() == tensor.Float64 || gemm.IsExtreme(p.Alpha()) {
		m.dtype, m.lanes, m.panel = tensor.Float64, simd.Best.F64.Lanes, simd.Best.F64.Panel
	}
	return m
}

// padded rounds n up to whole vectors.
func (m *machine) padded(n int) int { return work.Chunks(n, m.lanes) * m.lanes }

// holds reports whether t's own memory is dense values of the machine's type. format may be nil.
func (m *machine) holds(t *tensor.Tensor, format *numfmt.Fixed) bool {
	return t.DType() == m.dtype && t.IsContiguous() && (format == nil || format.Bits == 0)
}

// aliases reports whether the result shares memory with an input.
func (p *Problem) aliases() bool {
	a, b := p.Operands()
	for _, t := range [...]*tensor.Tensor{a, b, p.Side, p.Bias} {
		if t != nil && memory.Overlap(p.Result().Bytes(), t.Bytes()) {
			return true
		}
	}
	return false
}

// inPlace reports whether the result can be written to its tensor as it is computed.
func (m *machine) inPlace(p *Problem, how method) bool {
	result := p.Result()
	if how.algorithm == pointwiseGEMM && !p.IsTrivial() {
		return !p.aliases() && !strided.MayOverlap(result.Shape(), result.Strides())
	}
	return !p.aliases() && m.holds(result, nil)
}

// stagedImages returns how many values the copies take of the first operand, and of the result and the side input.
func (m *machine) stagedImages(p *Problem, how method) (first, result int) {
	if !m.inPlace(p, how) {
		result = p.Result().Len()
	}
	if how.algorithm == pointwiseGEMM {
		return 0, result
	}
	a, _ := p.Operands()
	if copies := p.copies(how); copies > 1 || !m.holds(a, &p.Formats[0]) {
		first = copies * a.Len()
	}
	if p.Side != nil && !m.holds(p.Side, nil) {
		result += p.Side.Len()
	}
	return first, result
}

// staged returns how many values the copies of tensors take at a time.
func (m *machine) staged(p *Problem, how method) int {
	first, result := m.stagedImages(p, how)
	values := first + result
	if m.slabRows(p, how) > 0 {
		values = m.threads * slabBytes / m.dtype.Size()
	}
	if _, b := p.Operands(); how.algorithm != pointwiseGEMM && !m.holds(b, &p.Formats[1]) {
		values += b.Len()
	}
	return values
}

// values returns t's elements in row-major order, to be read only. Those of a quantised
// tensor are its codes less their offset.
func (r *run[T]) values(t *tensor.Tensor, format *numfmt.Fixed) []T {
	if r.holds(t, format) {
		return tensor.Data[T](t)
	}
	values := scratch.Take[T](&r.frame, t.Len())
	if len(values) <= stretch {
		tensor.Read(values, t, 0)
	} else {
		r.convert(wrap(values, t), t)
	}
	if format != nil && format.Bits > 0 {
		_ = work.Ranges(r.cx, len(values), stretch, func(lo, hi int) { gemm.ToCodes(values[lo:hi], t.DType(), format) })
	}
	return values
}

// staging returns row-major memory in which to compute the result, for flush.
func (r *run[T]) staging() []T {
	if r.inPlace(r.Problem, r.method) {
		return tensor.Data[T](r.Result())
	}
	return scratch.Take[T](&r.frame, r.Result().Len())
}

func (r *run[T]) flush(values []T) {
	switch result := r.Result(); {
	case memory.Address(values) == memory.Address(result.Bytes()):
	case result.IsContiguous() && len(values) <= stretch && r.cx.Err() == nil:
		tensor.Encode(result.Bytes(), result.DType(), values)
	default:
		r.convert(result, wrap(values, result))
	}
}

func (r *run[T]) convert(dst, src *tensor.Tensor) { _ = tensor.Convert(r.cx, dst, src) }

func wrap[T simd.Float](values []T, like *tensor.Tensor) *tensor.Tensor {
	return tensor.Must(tensor.Strided(values, like.Shape(), nil))
}

// repeatChannels returns a view in which each element of t comes so many times.
func repeatChannels(t *tensor.Tensor, copies int) *tensor.Tensor {
	return tensor.Must(tensor.FromBytes(t.DType(), t.Bytes(), append(slices.Clone(t.Shape()), copies), append(slices.Clone(t.Strides()), 0)))
}
