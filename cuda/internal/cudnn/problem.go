package cudnn

import (
	"errors"
	"fmt"
	"slices"

	"github.com/opkiln/opkiln/tensor"
)

// A Kind says which of a convolution's three tensors is computed from the other two.
type Kind uint8

// The kinds of convolution.
const (
	Forward        Kind = iota // writes Output
	BackwardInput              // writes Input; both it and Output are gradients
	BackwardFilter             // writes Filter; both it and Output are gradients
)

// An Activation is the last step of a fused convolution.
type Activation uint8

// The activations.
const (
	None Activation = iota
	Relu
	ClippedRelu // Relu6 and ReluX: at most Problem.Clip
	LeakyRelu   // Problem.Slope times what is negative
	Elu
	Sigmoid
	Tanh
)

// A Shape gives a tensor's extents and its strides in elements, both in logical order: batch, channel, spatial axes.
// For a filter that is output channel, input channel within the group, spatial axes, and it must be dense with its
// input channels second or last.
type Shape struct{ Dims, Strides []int }

// A Problem is a cross-correlation over two or three spatial axes. The input's channels over the filter's give the
// number of groups. Forward can be fused:
//
//	output = activation(Scale·conv(input, filter) + SideScale·side + bias)
//
// cuDNN's precompiled engines want a bias, with None or Relu. For other graphs it may suggest nothing, or only its
// generic engine 0.
type Problem struct {
	Kind                  Kind
	DType                 tensor.DType // of every tensor. Sums are float32, or float64 for Float64
	Input, Filter, Output Shape
	Alignment             int // in bytes, a power of two that divides every address; 16 or more admits every engine

	PadBefore, PadAfter, Strides, Dilations []int // per spatial axis

	Scale       float64
	SideScale   float64 // if not 0, there is a side input laid out like the output
	Bias        bool    // one dense value per output channel
	Activation  Activation
	Clip, Slope float64

	AllowTF32 bool
}

func (p *Problem) fused() bool { return p.SideScale != 0 || p.Bias || p.Activation != None }

func (p *Problem) validate() error {
	spatial := len(p.Strides)
	if _, ok := dataTypes[p.DType]; !ok {
		return fmt.Errorf("%w for %v", ErrNoEngine, p.DType)
	}
	switch {
	case p.Kind > BackwardFilter || p.Activation > Tanh:
		return fmt.Errorf("unknown kind %d or activation %d", p.Kind, p.Activation)
	case spatial != 2 && spatial != 3:
		return fmt.Errorf("%w for %d spatial axes", ErrNoEngine, spatial)
	case len(p.PadBefore) != spatial || len(p.PadAfter) != spatial || len(p.Dilations) != spatial:
		return fmt.Errorf("padding and dilations need %d values each, like the strides", spatial)
	case p.Alignment < p.DType.Size() || p.Alignment&(p.Alignment-1) != 0:
		return fmt.Errorf("the alignment %d is not a power of two that holds a %v", p.Alignment, p.DType)
	case p.Kind != Forward && p.fused():
		return errors.New("only a forward convolution can be fused")
	case min(slices.Min(p.PadBefore), slices.Min(p.PadAfter)) < 0:
		return fmt.Errorf("%w for negative padding", ErrNoEngine)
	}
	for _, s := range []Shape{p.Input, p.Filter, p.Output} {
		if len(s.Dims) != spatial+2 || len(s.Strides) != spatial+2 {
			return fmt.Errorf("the shape %v with strides %v does not have %d axes", s.Dims, s.Strides, spatial+2)
		}
		if slices.Min(s.Dims) < 1 {
			return fmt.Errorf("%w for the empty shape %v", ErrNoEngine, s.Dims)
		}
	}
	// Engines accept other strides, but cuDNN documents only these two layouts of a filter.
	if !p.Filter.isDense(false) && !p.Filter.isDense(true) {
		return fmt.Errorf("%w for a filter of shape %v with strides %v", ErrNoEngine, p.Filter.Dims, p.Filter.Strides)
	}
	return nil
}

// admits says why an engine is less precise than the problem allows, if it is. PyTorch and XLA draw the same line.
func (p *Problem) admits(notes Notes) error {
	switch {
	case notes&DownConvertsInputs != 0:
		return fmt.Errorf("%w: it rounds its inputs to a narrower type", ErrNoEngine)
	case notes&TensorCore != 0 && p.DType == tensor.Float32 && !p.AllowTF32:
		return fmt.Errorf("%w: it uses TF32, which was not allowed", ErrNoEngine)
	}
	return nil
}

// settleLayout reports whether channels come last. cuDNN tells a layout from all the strides, even those of axes of
// one element, which a caller may give any value. So a dense tensor gets exactly its layout's strides, and one that
// fits both layouts follows the others.
func (p *Problem) settleLayout() (channelsLast bool) {
	shapes := []*Shape{&p.Input, &p.Filter, &p.Output}
	allDense := func(last bool) bool {
		return !slices.ContainsFunc(shapes, func(s *Shape) bool { return !s.isDense(last) })
	}
	channelsLast = p.Input.Strides[1] == 1 && p.Input.Strides[len(p.Input.Dims)-1] >= p.Input.Dims[1]
	if !allDense(channelsLast) && allDense(!channelsLast) {
		channelsLast = !channelsLast
	}
	for _, s := range shapes {
		for _, last := range []bool{!channelsLast, channelsLast} {
			if s.isDense(last) {
				*s = dense(s.Dims, last)
			}
		}
	}
	return channelsLast
}

func (s Shape) isDense(channelsLast bool) bool {
	other := dense(s.Dims, channelsLast)
	for axis, extent := range s.Dims {
		if extent > 1 && s.Strides[axis] != other.Strides[axis] {
			return false
		}
	}
	return true
}

func dense(dims []int, channelsLast bool) Shape {
	order := []int{0, 1, 2, 3, 4}[:len(dims)] // slowest first
	if channelsLast {
		order = append(slices.Delete(order, 1, 2), 1)
	}
	strides, step := make([]int, len(dims)), 1
	for _, axis := range slices.Backward(order) {
		strides[axis] = step
		step *= dims[axis]
	}
	return Shape{dims, strides}
}
