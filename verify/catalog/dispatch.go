package catalog

import (
	"fmt"

	"github.com/opkiln/opkiln/compute"
	"github.com/opkiln/opkiln/ops/train"
	"github.com/opkiln/opkiln/tensor"
)

var (
	dispatchGates     = required("gates", "[S]")
	dispatchIndices   = required("indices", "[S], int32")
	dispatchLocations = required("locations", "[S], int32")
	dispatchSamples   = required("input", "[S, H]")
	dispatchRows      = required("dispatch", "[E*P, H]")
	dispatchFields    = map[string]string{"x": "input", "grad": "dispatch", "Experts": "num_experts"}
)

var dispatchOps = []*Op{{
	Name:    "moe_dispatch_forward",
	Summary: "Send samples to the rows of their experts",
	Contract: `S, P, H and E are samples, capacity, hidden and num_experts. Sample i has the row
indices[i]*P + locations[i], unless either is out of range, when it is dropped. That row
becomes gates[i]*input[i]; if samples share it, the last wins. Other rows keep their values.`,
	Inputs:   []Operand{dispatchGates, dispatchIndices, dispatchLocations, dispatchSamples, dispatchRows},
	Outputs:  []Operand{required("dispatch", "the input, updated")},
	DTypes:   floats(),
	Params:   "moe_dispatch_forward_param",
	Fields:   dispatchFields,
	FLOPs:    perInput(3, 1),
	Traits:   overwritesLastInput,
	Generate: generateDispatch,
	Bind: func(c *Call) (Kernel, error) {
		r, err := routingOf(c.Node.GetMoeDispatchForwardParam(), c.In[1], c.In[2], c.In[3])
		if err != nil {
			return nil, err
		}
		return inPlace(c, func(cx *compute.Context) error { return train.Dispatch(cx, c.Out[0], c.In[0], c.In[3], r) })
	},
}, {
	Name:     "moe_dispatch_backward_data",
	Summary:  "Gradient of moe_dispatch_forward's input",
	Contract: `dispatch is the incoming gradient. Row i is gates[i] times the row of sample i, or 0 if that is dropped.`,
	Inputs:   []Operand{dispatchGates, dispatchIndices, dispatchLocations, dispatchRows},
	Outputs:  []Operand{required("grad_input", "[S, H]")},
	DTypes:   floats(),
	Params:   "moe_dispatch_backward_data_param",
	Fields:   dispatchFields,
	FLOPs:    perOutput(1),
	Generate: generateDispatchBackwardData,
	Bind: func(c *Call) (Kernel, error) {
		r, err := routingOf(c.Node.GetMoeDispatchBackwardDataParam(), c.In[1], c.In[2], c.Out[0])
		return func(cx *compute.Context) error {
			return errOf(train.DispatchBackwardData(cx, c.Out[0], c.In[3], c.In[0], r))
		}, err
	},
}, {
	Name:    "moe_dispatch_backward_gate",
	Summary: "Gradient of moe_dispatch_forward's gates",
	Contract: `dispatch is the incoming gradient. Element i is the dot product of input[i] and the row of
sample i, or 0 if that is dropped.`,
	Inputs:   []Operand{dispatchIndices, dispatchLocations, dispatchSamples, dispatchRows},
	Outputs:  []Operand{required("grad_gates", "[S]")},
	DTypes:   floats(),
	Params:   "moe_dispatch_backward_gate_param",
	Fields:   dispatchFields,
	FLOPs:    perInput(2, 2),
	Generate: generateDispatchBackwardGate,
	Bind: func(c *Call) (Kernel, error) {
		r, err := routingOf(c.Node.GetMoeDispatchBackwardGateParam(), c.In[0], c.In[1], c.In[2])
		return func(cx *compute.Context) error {
			return errOf(train.DispatchBackwardGate(cx, c.Out[0], c.In[3], c.In[2], r))
		}, err
	},
}}

// dispatchMessage is what the parameters of the three operators have in common.
type dispatchMessage interface {
	GetSamples() int32
	GetCapacity() int32
	GetHidden() int32
	GetNumExperts() int32
}

// routingOf also checks the two parameters that the library takes from the shape of the samples.
func routingOf(m dispatchMessage, indices, locations, samples *tensor.Tensor) (r train.Routing, err error) {
	if shape := samples.Shape(); len(shape) != 2 || shape[0] != int(m.GetSamples()) || shape[1] != int(m.GetHidden()) {
		err = fmt.Errorf("samples and hidden are %d and %d, but the samples have the shape %v", m.GetSamples(), m.GetHidden(), shape)
	}
	return train.Routing{Indices: indices, Locations: locations, Experts: int(m.GetNumExperts()), Capacity: int(m.GetCapacity())}, err
}
