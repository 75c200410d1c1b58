package selection

import (
	"fmt"
	"slices"

	"github.com/opkiln/opkiln/compute"
	"github.com/opkiln/opkiln/opinfo"
	"github.com/opkiln/opkiln/opinfo/internal/device"
	"github.com/opkiln/opkiln/tensor"
	"github.com/opkiln/opkiln/tensor/numfmt"
)

// check fails unless t has the form. That needs a known shape.
func (f Form) check(name string, t *tensor.Tensor) error {
	if dtype, _ := tensor.ParseDType(f.DType); t == nil || t.DType() != dtype || f.Shape == nil || !slices.Equal(t.Shape(), f.Shape) {
		return fmt.Errorf("%s is %v, expected %v with a known shape", name, t, f)
	}
	return nil
}

// Apply converts a tensor that has the form s.From. The result may share its memory.
func (s *Step) Apply(cx *compute.Context, t *tensor.Tensor) (_ *tensor.Tensor, err error) {
	if err := s.From.check(s.Tensor, t); err != nil {
		return nil, err
	}
	switch {
	case s.Kind == Reshape && len(s.To.Shape) > len(s.From.Shape):
		return s.lift.Raise(cx, t)
	case s.Kind == Reshape:
		return s.lift.Lower(cx, t, s.To.Shape)
	}
	// Blocks are longer for bytes, so a Cast may have to lay the tensor out anew.
	moves := s.Kind == TransData || !slices.Equal(s.From.Shape, s.To.Shape)
	if moves && s.From.Format != opinfo.DefaultFormat {
		t, err = device.Unpack(cx, t, s.From.Format, s.lifted)
	}
	if err == nil && s.Kind == Cast {
		dtype, _ := tensor.ParseDType(s.To.DType)
		t, err = tensor.CastTo(cx, dtype, t, numfmt.Rounding{})
	}
	if err == nil && moves && s.To.Format != opinfo.DefaultFormat {
		return device.Pack(cx, t, s.To.Format)
	}
	return t, err
}

// A Kernel computes a node. It gets the inputs in the dtypes and formats of the chosen row, with nil for a dropped
// one, and fills outputs that are made for it likewise. A node without a row has plain tensors.
type Kernel func(c *Choice, inputs, outputs []*tensor.Tensor) error

// Run carries the plan out on real tensors: it makes each conversion once, and calls kernel for each node.
// The inputs lie as the graph declares them, and the graph's outputs come back plain. All shapes must be known.
// Like Minimize, it must not run twice at once on plans of one graph.
func (p *Plan) Run(cx *compute.Context, inputs map[string]*tensor.Tensor, kernel Kernel) (map[string]*tensor.Tensor, error) {
	r := &run{Plan: p, cx: cx, tensors: map[*value]*tensor.Tensor{}, converted: make([]*tensor.Tensor, len(p.Steps))}
	for _, v := range p.network.values {
		if v.owner.node < 0 || v.Weight {
			r.tensors[v] = inputs[v.Name]
			if err := v.tariff.formOf(v.made(nil)).public().check("the input "+v.Name, inputs[v.Name]); err != nil {
				return nil, err
			}
		}
	}
	for _, v := range p.network.vertices {
		if err := r.node(v, kernel); err != nil {
			return nil, fmt.Errorf("node %s: %w", v.Name, err)
		}
	}
	outputs := map[string]*tensor.Tensor{}
	for v, step := range p.exits {
		t, err := r.result(v, step)
		if outputs[v.Name] = t; err != nil {
			return nil, fmt.Errorf("output %s: %w", v.Name, err)
		}
	}
	return outputs, nil
}

type run struct {
	*Plan
	cx        *compute.Context
	tensors   map[*value]*tensor.Tensor
	converted []*tensor.Tensor // by step
}

func (r *run) node(v *vertex, kernel Kernel) (err error) {
	tensors := make([]*tensor.Tensor, len(v.values))
	for at, t := range v.values {
		if step, fed := r.feeds[port{v.index, at}]; fed {
			tensors[at], err = r.result(t, step)
		} else if at >= len(v.Inputs) {
			f := t.tariff.formOf(r.made(t))
			if f.estimated {
				return fmt.Errorf("the shape of %s in %s is not known", t.Name, f.format)
			}
			dtype, _ := tensor.ParseDType(f.dtype)
			tensors[at], err = tensor.New(dtype, f.stored...)
			r.tensors[t] = tensors[at]
		}
		if err != nil {
			return err
		}
	}
	return kernel(&r.Choices[v.index], tensors[:len(v.Inputs)], tensors[len(v.Inputs):])
}

// result returns a value after a step, or as it was made for -1.
func (r *run) result(v *value, step int) (*tensor.Tensor, error) {
	if step < 0 {
		return r.tensors[v], nil
	}
	if r.converted[step] != nil {
		return r.converted[step], nil
	}
	t, err := r.result(v, r.Steps[step].After)
	if err == nil {
		r.converted[step], err = r.Steps[step].Apply(r.cx, t)
	}
	return r.converted[step], err
}
