package cuda

import (
	"slices"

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

	fusible         bool // cuDNN could run the whole epilogue, which the next three describe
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
	c, key := r.card("cuDNN"), keyOf(p)
	if c.dnn == nil {
		c.dnn = must(cudnn.New(c.Context))
	}
	if j.List {
		j.Candidates = c.candidates(key)
		return
	}
	if p.Choice != nil {
		key.choice = configOf(p.Choice).String()
	}
	plan := c.convolutions.get(c, key, func() *convPlan { return c.planConvolution(key, p.Choice) })

	laidOut := func(t *tensor.Tensor) *tensor.Tensor {
		if key.holds(t) {
			return t
		}
		return r.copyOf(t, key.dtype, t.Shape(), key.strides(t.Shape()))
	}
	a, b := p.Operands()
	a, b = laidOut(r.factor(a, p.Formats[0], key.dtype)), laidOut(r.factor(b, p.Formats[1], key.dtype))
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
	if plan.Workspace > 0 {
		buffers.Workspace = pointer(r.scratch(plan.Workspace))
	}
	if plan.fused {
		if buffers.Bias = at(laidOut(r.vector(p.Bias))); p.Side != nil {
			buffers.Side = at(laidOut(p.Side))
		}
	}
	check(plan.Execute(buffers))
	switch {
	case !plan.fused && (p.Side != nil || p.Bias != nil || p.Activation != conv.None):
		r.finish(dst, e)
	case e.sums != dst:
		r.convert(dst, e.sums)
	}
}

func keyOf(p *conv.Problem) convKey {
	a, _ := p.Operands()
	k := convKey{
		kind: p.Kind, dtype: a.DType(), rank: p.X.Rank(), before: p.Before, after: p.After, stride: p.Stride, dilation: p.Dilation,
		allowTF32: p.AllowTF32, scale: p.Alpha(),
	}
	copy(k.x[:], p.X.Shape())
	copy(k.w[:], p.W.Shape())
	copy(k.y[:], p.Y.Shape())
	if p.Formats[0].Bits > 0 || p.Formats[1].Bits > 0 {
		k.dtype, k.allowTF32 = byWidth(tensor.Float32, tensor.Float64, p.Result()), false
		if gemm.IsExtreme(k.scale) {
			k.dtype = tensor.Float64
		}
	}
	if _, known := activations[p.Activation]; known && p.Bias != nil && k.dtype == p.Result().DType() {
		k.fusible, k.sideScale, k.activation, k.coef = true, p.SideScale, p.Activation, p.Coef
	}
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
func (k *convKey) strides(shape []int) []int {
	last, strides := len(shape)-1, make([]int, len(shape))
	if strided.RowMajor(strides, shape); k.channelsFirst && last > 0 {
		strided.RowMajor(strides[1:last], shape[1:last])
		strides[last] = strided.Count(shape[1:last])
	}
	return strides
}

// holds reports whether cuDNN can use t where it lies.
func (k *convKey) holds(t *tensor.Tensor) bool {
	for axis, stride := range k.strides(t.Shape()) {
		if t.Shape()[axis] > 1 && t.Strides()[axis] != stride {
			return false
		}
	}
	return t.DType() == k.dtype && isAligned(t, gpu.MaxAccess)
}

var activations = map[conv.Activation]cudnn.Activation{
	conv.None: cudnn.None, conv.Sigmoid: cudnn.Sigmoid, conv.Tanh: cudnn.Tanh, conv.Relu: cudnn.Relu,
	conv.Relu6: cudnn.ClippedRelu, conv.ReluX: cudnn.ClippedRelu, conv.Elu: cudnn.Elu, conv.LeakyRelu: cudnn.LeakyRelu,
}

// problem returns the convolution alone, or with its epilogue.
func (k *convKey) problem(fused bool) cudnn.Problem {
	spatial := k.rank - 2
	shape := func(dims []int) cudnn.Shape {
		channelsSecond := func(v []int) []int { return slices.Concat(v[:1], v[spatial+1:], v[1:spatial+1]) }
		return cudnn.Shape{Dims: channelsSecond(dims), Strides: channelsSecond(k.strides(dims))}
	}
	p := cudnn.Problem{
		Kind:  [...]cudnn.Kind{conv.Forward: cudnn.Forward, conv.BackwardInput: cudnn.BackwardInput, conv.BackwardFilter: cudnn.BackwardFilter}[k.kind],
		DType: k.dtype, Input: shape(k.x[:k.rank]), Filter: shape(k.w[:k.rank]), Output: shape(k.y[:k.rank]), Alignment: gpu.MaxAccess,
		PadBefore: k.before[:spatial], PadAfter: k.after[:spatial], Strides: k.stride[:spatial], Dilations: k.dilation[:spatial],
		Scale: k.scale, AllowTF32: k.allowTF32,
	}
	if fused {
		p.Bias, p.SideScale, p.Activation, p.Clip, p.Slope = true, k.sideScale, activations[k.activation], k.coef, k.coef
		if k.activation == conv.Relu6 {
			p.Clip = 6
		}
	}
	return p
}
