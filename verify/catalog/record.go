package catalog

import (
	"fmt"
	"slices"

	"github.com/opkiln/opkiln/compute"
	"github.com/opkiln/opkiln/tensor"
	"github.com/opkiln/opkiln/verify/cases/schema"
)

// This file holds the shorthands in which records are written.

func required(name, shape string) Operand { return Operand{Name: name, Shape: shape} }
func optional(name, shape string) Operand { return Operand{Name: name, Shape: shape, Optional: true} }
func repeated(name, shape string) Operand { return Operand{Name: name, Shape: shape, Repeated: true} }

var (
	anyX, yLikeX = []Operand{required("x", "any")}, []Operand{required("y", "as x")}

	fullFloats   = []tensor.DType{tensor.Float32, tensor.Float64}
	numericTypes = floats(tensor.Bool, tensor.Int8, tensor.Int16, tensor.Int32, tensor.Int64,
		tensor.Uint8, tensor.Uint16, tensor.Uint32, tensor.Uint64, tensor.Complex32, tensor.Complex64, tensor.Complex128)
)

// floats returns the float dtypes, followed by others.
func floats(others ...tensor.DType) []tensor.DType {
	return append([]tensor.DType{tensor.Float16, tensor.BFloat16, tensor.Float32, tensor.Float64}, others...)
}

// perOutput is the cost of so many operations for each element of the first output.
func perOutput(flops int) func(*Call) int {
	return func(c *Call) int { return flops * c.Out[0].Len() }
}

// perInput is the cost of so many operations for each element of an input.
func perInput(position, flops int) func(*Call) int {
	return func(c *Call) int { return flops * c.In[position].Len() }
}

// uncounted is the cost of an operator whose arithmetic depends on the data.
func uncounted(*Call) int { return 0 }

// valuesOf returns the elements of a small, real tensor in row-major order.
func valuesOf(t *tensor.Tensor) []float64 {
	values := make([]float64, t.Len())
	tensor.Read(values, t, 0)
	return values
}

// flagged deals optional tensors, which a case lists without gaps, to the flags that ask for them.
// The result has an entry for each flag, nil if that is unset. cause names the parameters behind the flags.
func flagged(tensors []*tensor.Tensor, cause string, flags ...bool) ([]*tensor.Tensor, error) {
	tensors = slices.DeleteFunc(slices.Clone(tensors), func(t *tensor.Tensor) bool { return t == nil })
	dealt, wanted := make([]*tensor.Tensor, len(flags)), 0
	for i, set := range flags {
		if set {
			dealt[i] = at(tensors, wanted)
			wanted++
		}
	}
	if wanted != len(tensors) {
		return dealt, fmt.Errorf("got %d optional tensors, expected %d by %s", len(tensors), wanted, cause)
	}
	return dealt, nil
}

// at returns a tensor, or nil if the case leaves it out.
func at(tensors []*tensor.Tensor, i int) *tensor.Tensor {
	if i >= len(tensors) {
		return nil
	}
	return tensors[i]
}

// extentOf returns the size of an axis, or 0 if t lacks it. The library then refuses t.
func extentOf(t *tensor.Tensor, axis int) int {
	if axis >= t.Rank() {
		return 0
	}
	return t.Shape()[axis]
}

// errOf drops the destination that a library call returns, as a case always supplies it.
func errOf[T any](_ T, err error) error { return err }

// unary binds a library call that takes one input and no parameters.
func unary(f func(cx *compute.Context, dst, x *tensor.Tensor) (*tensor.Tensor, error)) func(*Call) (Kernel, error) {
	return func(c *Call) (Kernel, error) {
		return func(cx *compute.Context) error { return errOf(f(cx, c.Out[0], c.In[0])) }, nil
	}
}

// binary is unary for two inputs.
func binary(f func(cx *compute.Context, dst, a, b *tensor.Tensor) (*tensor.Tensor, error)) func(*Call) (Kernel, error) {
	return func(c *Call) (Kernel, error) {
		return func(cx *compute.Context) error { return errOf(f(cx, c.Out[0], c.In[0], c.In[1])) }, nil
	}
}

// unaryWith makes the kernel of a library call that takes one input and parameters.
func unaryWith[P any](c *Call, f func(cx *compute.Context, dst, x *tensor.Tensor, p P) (*tensor.Tensor, error), p P) Kernel {
	return func(cx *compute.Context) error { return errOf(f(cx, c.Out[0], c.In[0], p)) }
}

// binaryWith is unaryWith for two inputs.
func binaryWith[P any](c *Call, f func(cx *compute.Context, dst, a, b *tensor.Tensor, p P) (*tensor.Tensor, error), p P) Kernel {
	return func(cx *compute.Context) error { return errOf(f(cx, c.Out[0], c.In[0], c.In[1], p)) }
}

func overwritesLastInput(n *schema.Node) Traits {
	return Traits{InPlace: map[int]int{0: len(n.GetInput()) - 1}}
}

// inPlace makes the kernel of a library call that updates its outputs. An output that is laid out unlike
// its input is not that input's storage, so the kernel first copies that.
func inPlace(c *Call, update Kernel) (Kernel, error) {
	sources, kernel := c.Op.traits(c.Node).InPlace, update
	for i, out := range c.Out {
		k, updated := sources[i]
		if !updated || c.In[k] == out {
			continue
		}
		in, rest := c.In[k], kernel
		if in == nil || out == nil || in.DType() != out.DType() || !slices.Equal(in.Shape(), out.Shape()) {
			return nil, fmt.Errorf("outputs[%d] is %v, but it updates inputs[%d], which is %v", i, out, k, in)
		}
		kernel = func(cx *compute.Context) error {
			if err := tensor.Copy(cx, out, in); err != nil {
				return err
			}
			return rest(cx)
		}
	}
	return kernel, nil
}

// onlyPlacesWrong is the Tied of an operator whose first output is extremes, and whose others say where they lie.
func onlyPlacesWrong(_ *Call, wrong []bool) bool { return !wrong[0] }
