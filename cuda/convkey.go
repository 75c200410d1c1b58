package cuda

import (
	"cmp"

	"github.com/opkiln/opkiln/cuda/internal/gpu"
	"github.com/opkiln/opkiln/internal/conv"
	"github.com/opkiln/opkiln/internal/gemm"
	"github.com/opkiln/opkiln/internal/strided"
	"github.com/opkiln/opkiln/tensor"
)

// convAxes has a number for each axis of a convolution's tensor, with the channels last.
type convAxes = [conv.MaxRank + 2]int

// A convKey is a convolution as cuDNN gets it, with all its tensors dense in one layout.
type convKey struct {
	kind                            conv.Kind
	dtype                           tensor.DType
	rank                            int // of the tensors
	x, w, y                         convAxes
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

// denseStrides returns the strides of a shape in the key's layout.
func (k convKey) denseStrides(shape []int) (strides convAxes) {
	last := len(shape) - 1
	if strided.RowMajor(strides[:], shape); k.channelsFirst && last > 0 {
		strided.RowMajor(strides[1:], shape[1:last])
		strides[last] = strided.Count(shape[1:last])
	}
	return strides
}

// strides is denseStrides as a slice.
func (k convKey) strides(shape []int) []int {
	strides := k.denseStrides(shape)
	return strides[:len(shape)]
}

// holds reports whether cuDNN can use t where it lies.
func (k convKey) holds(t *tensor.Tensor) bool {
	dense := k.denseStrides(t.Shape())
	for axis, stride := range t.Strides() {
		if t.Shape()[axis] > 1 && stride != dense[axis] {
			return false
		}
	}
	return t.DType() == k.dtype && isAligned(t, gpu.MaxAccess)
}
