package cuda

import (
	"slices"

	"github.com/opkiln/opkiln/cuda/internal/cudnn"
	"github.com/opkiln/opkiln/cuda/internal/gpu"
	"github.com/opkiln/opkiln/internal/conv"
	"github.com/opkiln/opkiln/tensor"
)

// A form says how much of a convolution is in cuDNN's graph. Our kernel does the rest.
// An engine's number means something only for one form. Stored configs hold these values.
type form int

const (
	whole   form = iota // with all of the epilogue, as XLA has it
	alone               // with none
	linear              // with the side input and the bias
	widened             // alone, on operands that are widened to float32
)

// formKnob is a knob of our own, which holds a form other than the natural one.
const formKnob = 1000

func (f form) isFused() bool { return f == whole || f == linear }

func (f form) String() string {
	return [...]string{whole: "", alone: "own epilogue", linear: "own activation", widened: "in float32, own epilogue"}[f]
}

var activations = map[conv.Activation]cudnn.Activation{
	conv.None: cudnn.None, conv.Sigmoid: cudnn.Sigmoid, conv.Tanh: cudnn.Tanh, conv.Relu: cudnn.Relu,
	conv.Relu6: cudnn.ClippedRelu, conv.ReluX: cudnn.ClippedRelu, conv.Elu: cudnn.Elu, conv.LeakyRelu: cudnn.LeakyRelu,
}

// natural returns the form that a config means without formKnob.
func (k convKey) natural() form {
	if _, known := activations[k.activation]; known && k.bias {
		return whole
	}
	return alone
}

func (k convKey) isHalf() bool { return k.dtype == tensor.Float16 || k.dtype == tensor.BFloat16 }

func (k convKey) allows(f form) bool {
	return f == k.natural() || f == alone || (f == linear && k.bias) || (f == widened && k.isHalf())
}

// safeForms lists the forms that give the library's results, the fastest first. cuDNN's activations
// may turn a NaN into a number, and a sum that is rounded to a half type before an addition can overflow or cancel.
func (k convKey) safeForms() (forms []form) {
	switch {
	case k.bias && k.activation == conv.None:
		forms = append(forms, whole)
	case k.bias && k.isHalf():
		forms = append(forms, linear)
	}
	if k.addends && k.isHalf() {
		return append(forms, widened)
	}
	return append(forms, alone)
}

// as returns the convolution that cuDNN sees in a form.
func (k convKey) as(f form) convKey {
	switch f {
	case linear:
		k.activation = conv.None
	case widened:
		k.dtype, k.allowTF32 = tensor.Float32, true // which holds every half value exactly
	}
	return k
}

func (k convKey) problem(f form) cudnn.Problem {
	k = k.as(f)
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
	if f.isFused() {
		p.Bias, p.SideScale, p.Activation, p.Clip, p.Slope = true, k.sideScale, activations[k.activation], k.coef, k.coef
		if k.activation == conv.Relu6 {
			p.Clip = 6
		}
	}
	return p
}
