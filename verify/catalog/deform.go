package catalog

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/opkiln/opkiln/compute"
	"github.com/opkiln/opkiln/ops/vision"
	"github.com/opkiln/opkiln/tensor"
	"github.com/opkiln/opkiln/verify/cases/schema"
)

var (
	dcnSampled = []Operand{
		required("input", "[N, H, W, C]"), required("offset", "[N, Ho, Wo, D*KH*KW*2]: y, x"), optional("mask", "[N, Ho, Wo, D*KH*KW]"),
	}
	dcnWeight = required("weight", "[Co, KH, KW, C/G]")
	dcnGrad   = required("grad_output", "[N, Ho, Wo, Co]")
	dcnFields = map[string]string{
		"X": "input", "grad": "grad_output", "Groups": "conv_group", "OffsetGroups": "deformable_group", "dst.X": "output grad_input",
		"dst.Offset": "output grad_offset", "dst.Mask": "output grad_mask", "dst.Weight": "output grad_weight", "dst.Bias": "output grad_bias",
	}
)

var dcnOps = []*Op{{
	Name:    "dcn_forward",
	Summary: "Deformable convolution",
	Contract: `A convolution in G = conv_group groups, with pad (top, bottom, left, right), stride and
dilation. Each tap moves by its offset, reads input bilinearly, and is multiplied by its mask.
Each of D = deformable_group groups of channels has its own offsets and mask. Pixels beyond
the edges are 0, as is a sample whose offset is not finite. Of four inputs, the last is bias
if it has one dimension. im2col_step has no effect.`,
	Inputs:     append(slices.Clip(dcnSampled), dcnWeight, optional("bias", "[Co]")),
	InputForms: [][]int{{0, 1, 3}, {0, 1, 2, 3}, {0, 1, 2, 3, 4}},
	Outputs:    []Operand{required("output", "[N, Ho, Wo, Co]")},
	DTypes:     floats(),
	Staged:     true,
	Params:     "dcn_param",
	Fields:     dcnFields,
	FLOPs:      func(c *Call) int { return dcnFLOPs(dcnForwardInputs(c).Weight, c.In[0], c.Out[0], 1) },
	Generate:   generateDCN,
	Bind: func(c *Call) (Kernel, error) {
		in := dcnForwardInputs(c)
		p, err := dcnParams(c)
		return func(cx *compute.Context) error { return errOf(vision.DeformConv(cx, c.Out[0], in, p)) }, err
	},
}, {
	Name:    "dcn_backward_data",
	Summary: "Gradients of dcn_forward in input, offset and mask",
	Contract: `grad_input is the adjoint. For a sample on a row or column of pixels, grad_offset is the
slope towards the next one; for one a pixel or more off the map, it is 0. grad_mask is there
exactly if mask is. The outputs are overwritten, not added to.`,
	Inputs:     append(slices.Clip(dcnSampled), dcnWeight, dcnGrad),
	InputForms: [][]int{{0, 1, 3, 4}, {0, 1, 2, 3, 4}},
	Outputs:    []Operand{required("grad_input", "as input"), required("grad_offset", "as offset"), optional("grad_mask", "as mask")},
	DTypes:     floats(),
	Staged:     true,
	Params:     "dcn_param",
	Fields:     dcnFields,
	FLOPs:      func(c *Call) int { return dcnFLOPs(c.In[len(c.In)-2], c.In[0], c.In[len(c.In)-1], 2) },
	Generate:   generateDCNBackwardData,
	Bind: func(c *Call) (Kernel, error) {
		t, _ := c.byOperand()
		in, dst := vision.DeformConvInputs{X: t[0], Offset: t[1], Mask: t[2], Weight: t[3]}, vision.DeformConvDataGrads{X: c.Out[0], Offset: c.Out[1], Mask: at(c.Out, 2)}
		p, err := dcnParams(c)
		return func(cx *compute.Context) error {
			return errOf(vision.DeformConvBackwardData(cx, dst, t[4], in, p))
		}, err
	},
}, {
	Name:       "dcn_backward_weight",
	Summary:    "Gradients of dcn_forward in weight and bias",
	Contract:   `The adjoints. The kernel's size is that of grad_weight. The outputs are overwritten, not added to.`,
	Inputs:     append(slices.Clip(dcnSampled), dcnGrad),
	InputForms: [][]int{{0, 1, 3}, {0, 1, 2, 3}},
	Outputs:    []Operand{required("grad_weight", "[Co, KH, KW, C/G]"), optional("grad_bias", "[Co]")},
	DTypes:     floats(),
	Staged:     true,
	Params:     "dcn_param",
	Fields:     dcnFields,
	FLOPs:      func(c *Call) int { return dcnFLOPs(c.Out[0], c.In[0], c.In[len(c.In)-1], 1) },
	Generate:   generateDCNBackwardWeight,
	Bind: func(c *Call) (Kernel, error) {
		t, _ := c.byOperand()
		in := vision.DeformConvInputs{X: t[0], Offset: t[1], Mask: t[2], Weight: c.Out[0]}
		dst := vision.DeformConvWeightGrads{Weight: c.Out[0], Bias: at(c.Out, 1)}
		p, err := dcnParams(c)
		return func(cx *compute.Context) error {
			return errOf(vision.DeformConvBackwardWeight(cx, dst, t[3], in, p))
		}, err
	},
}}

func dcnForwardInputs(c *Call) vision.DeformConvInputs {
	t, _ := c.byOperand()
	if len(c.In) == 4 && t[3].Rank() == 1 {
		return vision.DeformConvInputs{X: t[0], Offset: t[1], Weight: t[2], Bias: t[3]}
	}
	return vision.DeformConvInputs{X: t[0], Offset: t[1], Mask: t[2], Weight: t[3], Bias: t[4]}
}

func dcnParams(c *Call) (p vision.DeformConvParams, err error) {
	m := c.Node.GetDcnParam()
	read := func(name string, to []int, least int32, from ...int32) {
		if len(from) != len(to) || slices.Min(from) < least {
			err = cmp.Or(err, fmt.Errorf("%s is %v, expected %d of at least %d", name, from, len(to), least))
			return
		}
		for i, v := range from {
			to[i] = int(v)
		}
	}
	if m != nil && m.Dimnb != nil && m.GetDimnb() != 4 {
		err = fmt.Errorf("dimnb is %d, expected 4", m.GetDimnb())
	}
	if m != nil && m.ComputeType != nil && m.GetComputeType() != schema.DataType_DTYPE_FLOAT {
		err = fmt.Errorf("compute_type is %v, expected DTYPE_FLOAT", m.GetComputeType())
	}
	var groups [2]int
	read("pad", p.Pad[:], 0, m.GetPad()...)
	read("stride", p.Stride[:], 1, m.GetStride()...)
	read("dilation", p.Dilation[:], 1, m.GetDilation()...)
	read("conv_group", groups[:1], 1, m.GetConvGroup())
	read("deformable_group", groups[1:], 1, m.GetDeformableGroup())
	p.Groups, p.OffsetGroups = groups[0], groups[1]
	return p, err
}

// dcnFLOPs counts one matrix product, and so many passes over the bilinear samples.
func dcnFLOPs(weight, input, output *tensor.Tensor, passes int) int {
	w, y := weight.Shape(), output.Shape()
	return y[0] * y[1] * y[2] * (2*weight.Len() + passes*bilinearFLOPs*w[1]*w[2]*input.Shape()[3])
}
