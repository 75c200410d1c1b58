package cuda

import (
	"github.com/opkiln/opkiln/cuda/internal/cudnn"
	"github.com/opkiln/opkiln/cuda/internal/driver"
	"github.com/opkiln/opkiln/internal/conv"
	"github.com/opkiln/opkiln/internal/job"
	"github.com/opkiln/opkiln/tensor"
)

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
