package catalog

import (
	"cmp"
	"errors"
	"fmt"

	"google.golang.org/protobuf/proto"

	"github.com/opkiln/opkiln/compute"
	"github.com/opkiln/opkiln/ops/dense"
	"github.com/opkiln/opkiln/tensor"
	"github.com/opkiln/opkiln/tensor/numfmt"
	"github.com/opkiln/opkiln/verify/cases/schema"
	"github.com/opkiln/opkiln/verify/draft"
)

const (
	convInput  = "[N, (D,) H, W, Ci], or as its layout tag says"
	convFilter = "[Co, (Kd,) Kh, Kw, Ci/G], or as its layout tag says"
	convOutput = "[N, (Do,) Ho, Wo, Co], in the other image's layout"

	convGradient = `

convolution_forward_param describes the forward convolution, and layouts, quantised
operands and [opkiln.convolution_param] are as for it, but without the side input
and the activation. This operator extends the format.`
)

var convOps = []*Op{convRecord(dense.ConvForward, dense.Conv, Op{
	Name:    "convolution_forward",
	Summary: "2-D or 3-D convolution with a fused epilogue",
	Contract: `y = activation(result_scale*conv(x, w) + side_input_scale*z + bias). The filter is not
flipped, and padding is real zeros. pad holds a before and an after for each spatial
dim. The layout tags give the order of dims: NHWC, NCHW, NDHWC or NCDHW, and for w
also HWCN.

The extension [opkiln.convolution_param] holds result_scale, side_input_scale,
activation, activation_x and a backend_config to replay. z is read only if its scale
is not 0; without a bias, a NULL tensor keeps its place. Operands are quantised as
for matmul, with cast_mode in the place of quant_mode. BY_CHANNEL is invalid.`,
	Inputs:  []Operand{required("x", convInput), required("w", convFilter), optional("bias", "Co elements"), optional("z", "as y")},
	Outputs: []Operand{required("y", convOutput)},
}), convRecord(dense.ConvInputGradient, dense.ConvBackwardInput, Op{
	Name:     "convolution_backward_input",
	Summary:  "Gradient of a convolution's input",
	Contract: `dx = result_scale times the sum of dy*w over all outputs and taps that meet an input.` + convGradient,
	Inputs:   []Operand{required("dy", convOutput), required("w", convFilter)},
	Outputs:  []Operand{required("dx", convInput)},
}), convRecord(dense.ConvFilterGradient, dense.ConvBackwardFilter, Op{
	Name:     "convolution_backward_filter",
	Summary:  "Gradient of a convolution's filter",
	Contract: `dw = result_scale times the sum of x*dy over all outputs, with padding as real zeros.` + convGradient,
	Inputs:   []Operand{required("x", convInput), required("dy", convOutput)},
	Outputs:  []Operand{required("dw", convFilter)},
})}

type convFunc = func(cx *compute.Context, dst, a, b *tensor.Tensor, p dense.ConvParams) (*tensor.Tensor, error)

// convRecord fills in what the three operators share.
func convRecord(kind dense.ConvKind, f convFunc, op Op) *Op {
	op.DTypes, op.Params, op.Staged = floats(tensor.Int8, tensor.Int16), "convolution_forward_param", true
	op.Fields = map[string]string{"Groups": "group_count", "Side": "z", "SideScale": "side_input_scale", "Config": "backend_config"}
	op.Traits = func(n *schema.Node) Traits {
		return Traits{Fit: convFits(n.GetConvolutionForwardParam().GetCastMode())}
	}
	op.Generate = func(g *draft.Case) { generateConv(g, kind, &op) }
	op.FLOPs = func(c *Call) int {
		_, w, y := convRoles(kind, c.In, c.Out)
		_, filter, _ := convRoles(kind, c.Node.GetInput(), c.Node.GetOutput())
		co := w.Shape()[0]
		if filter.GetLayout() == schema.TensorLayout_LAYOUT_HWCN {
			co = w.Shape()[w.Rank()-1]
		}
		return 2 * y.Len() * (w.Len() / max(co, 1))
	}
	op.Bind = func(c *Call) (Kernel, error) {
		params, err := ConvParams(kind, c)
		params.Plan = new(dense.ConvPlan) // the first run fills it
		return binaryWith(c, f, params), err
	}
	op.Algorithms = func(c *Call) ([]Algorithm, error) {
		params, err := ConvParams(kind, c)
		if err != nil {
			return nil, err
		}
		found, err := dense.ConvAlgorithms(nil, kind, c.Out[0], c.In[0], c.In[1], params)
		list := make([]Algorithm, len(found))
		for i, a := range found {
			list[i] = Algorithm{ID: a.Config.String(), Name: a.Name, Workspace: a.Config.Workspace, Declined: a.Declined}
		}
		return list, c.Op.Explain(err)
	}
	return &op
}

// convRoles finds the forward convolution's three tensors among a case's.
func convRoles[T any](kind dense.ConvKind, in, out []T) (x, w, y T) {
	switch kind {
	case dense.ConvInputGradient:
		return out[0], in[1], in[0]
	case dense.ConvFilterGradient:
		return in[0], out[0], in[1]
	default:
		return in[0], in[1], out[0]
	}
}

func convFits(mode schema.ConvolutionCastMode) []numfmt.FixedMode {
	switch mode {
	case schema.ConvolutionCastMode_MLUOP_NO_QUANTIZE:
		return nil
	case schema.ConvolutionCastMode_MLUOP_OFFLINE_ASYMMETRIC_QUANTIZE:
		return operandFits(schema.QuantizeMode_QUANTIZE_POSITION_SCALE_OFFSET)
	default:
		return operandFits(schema.QuantizeMode_QUANTIZE_POSITION_SCALE)
	}
}

// ConvParams returns the parameters of a call of one of the three convolutions.
func ConvParams(kind dense.ConvKind, c *Call) (params dense.ConvParams, err error) {
	p := c.Node.GetConvolutionForwardParam()
	switch {
	case p == nil:
		return params, errors.New("convolution_forward_param is missing")
	case int(p.GetDimnb()) != c.In[0].Rank():
		return params, fmt.Errorf("dimnb is %d, but %s has rank %d", p.GetDimnb(), c.Op.Inputs[0].Name, c.In[0].Rank())
	case p.GetGroupCount() < 1:
		return params, fmt.Errorf("group_count is %d, expected 1 or more", p.GetGroupCount())
	case p.GetCastMode() == schema.ConvolutionCastMode_MLUOP_OFFLINE_QUANTIZE_BY_CHANNEL:
		return params, fmt.Errorf("cast_mode is %v, but a tensor has only one position, scale and offset", p.GetCastMode())
	}
	more, _ := proto.GetExtension(c.Node, schema.E_ConvolutionParam).(*schema.ConvolutionParam)
	params = dense.ConvParams{
		Pad: intsAs[int](p.GetPad()), Stride: intsAs[int](p.GetStride()), Dilation: intsAs[int](p.GetDilation()), Groups: int(p.GetGroupCount()),
		Scale: new(more.GetResultScale()), Bias: at(c.In, 2), Side: at(c.In, 3), SideScale: more.GetSideInputScale(),
		Activation: dense.ConvActivation(more.GetActivation()), AllowTF32: p.GetAllowTf32() != 0,
		Quantization: dense.Quantization{A: c.Formats[0], B: c.Formats[1]},
	}
	if more != nil {
		params.ActivationX = more.ActivationX
	}
	if text := cmp.Or(c.Algorithm, more.GetBackendConfig()); text != "" {
		config, err := dense.ParseConvConfig(text)
		if err != nil {
			return params, err
		}
		params.Config = &config
	}
	params.Layout, params.FilterLayout, err = convLayouts(kind, c)
	return params, cmp.Or(err, floatResult(c))
}

var convTags = map[schema.TensorLayout]dense.ConvLayout{
	schema.TensorLayout_LAYOUT_NHWC: dense.ChannelsLast, schema.TensorLayout_LAYOUT_NDHWC: dense.ChannelsLast,
	schema.TensorLayout_LAYOUT_NCHW: dense.ChannelsFirst, schema.TensorLayout_LAYOUT_NCDHW: dense.ChannelsFirst,
	schema.TensorLayout_LAYOUT_HWCN: dense.TapsFirst,
}

func convLayouts(kind dense.ConvKind, c *Call) (images, filter dense.ConvLayout, err error) {
	x, w, y := convRoles(kind, c.Node.GetInput(), c.Node.GetOutput())
	refuse := func(t *schema.Tensor, expected any) error {
		return fmt.Errorf("the layout of %.60q is %v, expected %v", t.GetId(), t.GetLayout(), expected)
	}
	images, known := convTags[x.GetLayout()]
	if !known || images == dense.TapsFirst {
		return 0, 0, refuse(x, "NHWC, NCHW, NDHWC or NCDHW")
	}
	if filter, known = convTags[w.GetLayout()]; !known {
		return 0, 0, refuse(w, "NHWC, NCHW, NDHWC, NCDHW or HWCN")
	}
	alike := []*schema.Tensor{y}
	if at(c.In, 3) != nil {
		alike = append(alike, c.Node.GetInput()[3])
	}
	for _, t := range alike {
		if layout, known := convTags[t.GetLayout()]; !known || layout != images {
			return 0, 0, refuse(t, x.GetLayout())
		}
	}
	return images, filter, nil
}
