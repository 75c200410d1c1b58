package cuda

import (
	"cmp"

	"github.com/opkiln/opkiln/cuda/internal/cudnn"
	"github.com/opkiln/opkiln/cuda/internal/driver"
	"github.com/opkiln/opkiln/cuda/internal/gpu"
	"github.com/opkiln/opkiln/internal/conv"
	"github.com/opkiln/opkiln/internal/gemm"
	"github.com/opkiln/opkiln/internal/job"
	"github.com/opkiln/opkiln/internal/strided"
	"github.com/opkiln/opkiln/tensor"
)

// A convKey is a convolution as cuDNN gets it, with all its tensors dense in one layout.
type convKey struct {
	kind                            conv.Kind
	dtype                           tensor.DType
	rank                            int // of the tensors
	x, w, y                         [conv.MaxRank + 2]int
	channelsFirst                   bool
	before, after, stride, dilation [conv.MaxRank]int
	allowTF32                       bool
	scale                           float64

	bias            bool // one that cuDNN could add
	addends         bool // any bias or side input
	sideScale, coef float64
	activation      conv.Activation

	choice string // or "" for the default
}

func (r *run) convolve(j *job.Conv) {
	p := j.Problem
	dst, e := p.Result(), epilogue{alpha: 1, beta: p.SideScale, addend: p.Side, bias: p.Bias}
	if p.Activation != conv.None {
		e.activation = &job.Map{}
		e.activation.Formula, e.activation.Params = p.Formula()
	}
	if p.IsTrivial() {
		if j.List {
			check(unsupported("an empty convolution has no engines"))
		}
		r.finish(dst, e)
		return
	}
	library, key := r.vendor("cuDNN"), keyOf(p)
	if p.Alpha() == 0 {
		e.alpha = 0
	}
	if j.List {
		j.Candidates = library.candidates(key)
		return
	}
	form, workspace, exec := library.convolver(key, p.Choice)
	key = key.as(form)

	laidOut := func(t *tensor.Tensor) *tensor.Tensor {
		if key.holds(t) {
			return t
		}
		return r.copyOf(t, key.dtype, t.Shape(), key.strides(t.Shape()))
	}
	a, b := p.Operands()
	if a = r.factor(a, p.Formats[0], key.dtype); key.before != p.Before || key.after != p.After {
		a = r.padded(a, p, key)
	}
	a, b = laidOut(a), laidOut(r.factor(b, p.Formats[1], key.dtype))
	e.sums = dst
	if !key.holds(dst) || overlapsAny(dst, a, b, p.Side, p.Bias) {
		e.sums = r.temporary(key.dtype, dst.Shape(), key.strides(dst.Shape()))
	}
	at := func(t *tensor.Tensor) driver.Ptr { return pointer(addresses(t)) }
	buffers := [...]cudnn.Buffers{
		conv.Forward:        {Input: at(a), Filter: at(b), Output: at(e.sums)},
		conv.BackwardInput:  {Output: at(a), Filter: at(b), Input: at(e.sums)},
		conv.BackwardFilter: {Input: at(a), Output: at(b), Filter: at(e.sums)},
	}[p.Kind]
	if workspace > 0 {
		buffers.Workspace = pointer(r.scratch(workspace))
	}
	if form.isFused() {
		e.bias, e.addend = nil, nil
		if buffers.Bias = at(laidOut(r.vector(p.Bias))); p.Side != nil {
			buffers.Side = at(laidOut(p.Side))
		}
	}
	check(exec(buffers))
	if form == whole {
		e.activation = nil
	}
	switch {
	case e.addend != nil || e.bias != nil || e.activation != nil || e.alpha != 1:
		r.finish(dst, e)
	case e.sums != dst:
		r.convert(dst, e.sums)
	}
}

// padded returns x with the zeros around it that the key leaves out of the problem's padding.
func (r *run) padded(x *tensor.Tensor, p *conv.Problem, key convKey) *tensor.Tensor {
	shape := key.x[:key.rank]
	all := r.temporary(key.dtype, shape, key.strides(shape))
	r.clear(addresses(all))
	inner := all
	for i := range p.Rank() {
		start := p.Before[i] - key.before[i]
		inner = must(inner.Slice(i+1, start, start+x.Shape()[i+1]))
	}
	r.convert(inner, x)
	return all
}

func keyOf(p *conv.Problem) convKey {
	a, _ := p.Operands()
	k := convKey{
		kind: p.Kind, dtype: a.DType(), rank: p.X.Rank(), before: p.Before, after: p.After, stride: p.Stride, dilation: p.Dilation,
		allowTF32: p.AllowTF32, scale: cmp.Or(p.Alpha(), 1), // at 0, cuDNN might skip a NaN
		addends: p.Bias != nil || p.Side != nil, sideScale: p.SideScale, activation: p.Activation, coef: p.Coef,
	}
	copy(k.x[:], p.X.Shape())
	copy(k.w[:], p.W.Shape())
	copy(k.y[:], p.Y.Shape())
	if p.Kind == conv.BackwardFilter { // most of cuDNN's engines get it wrong with uneven padding, so the excess goes into X
		for i := range p.Rank() {
			even := min(p.Before[i], p.After[i])
			k.before[i], k.after[i], k.x[i+1] = even, even, k.x[i+1]+p.Before[i]+p.After[i]-2*even
		}
	}
	if p.Formats[0].Bits > 0 || p.Formats[1].Bits > 0 {
		k.dtype, k.allowTF32 = byWidth(tensor.Float32, tensor.Float64, p.Result()), false
		if gemm.IsExtreme(k.scale) {
			k.dtype = tensor.Float64
		}
	}
	k.bias = p.Bias != nil && k.dtype == p.Result().DType() && p.Alpha() != 0
	// Take the layout that leaves less to copy.
	inPlace := func(first bool) (elements int) {
		k.channelsFirst = first
		for _, t := range []*tensor.Tensor{p.X, p.W, p.Y} {
			if k.holds(t) {
				elements += t.Len()
			}
		}
		return elements
	}
	k.channelsFirst = inPlace(true) > inPlace(false)
	return k
}

// strides returns those of a dense tensor whose shape has the channels last.
func (k convKey) strides(shape []int) []int {
	last, strides := len(shape)-1, make([]int, len(shape))
	if strided.RowMajor(strides, shape); k.channelsFirst && last > 0 {
		strided.RowMajor(strides[1:last], shape[1:last])
		strides[last] = strided.Count(shape[1:last])
	}
	return strides
}

// holds reports whether cuDNN can use t where it lies.
func (k convKey) holds(t *tensor.Tensor) bool {
	for axis, stride := range k.strides(t.Shape()) {
		if t.Shape()[axis] > 1 && t.Strides()[axis] != stride {
			return false
		}
	}
	return t.DType() == k.dtype && isAligned(t, gpu.MaxAccess)
}
