package xla

import (
	"math"
	"slices"

	"google.golang.org/protobuf/proto"

	"github.com/opkiln/opkiln/verify/cases/schema"
)

// A precision is an element type, and the DIFF1 and DIFF2 that it allows. These leave room for
// Winograd and FFT algorithms, and for long sums in the type that a device accumulates in.
type precision struct {
	dtype     schema.DataType
	tolerance float64
}

var precisions = map[string]precision{
	"f64":  {schema.DataType_DTYPE_DOUBLE, 1e-11},
	"f32":  {schema.DataType_DTYPE_FLOAT, 1e-4},
	"f16":  {schema.DataType_DTYPE_HALF, 3e-3},
	"bf16": {schema.DataType_DTYPE_BFLOAT16, 1e-2},
}

// XLA's text has no X for ReluX and BandPass, and GELU has no counterpart.
var caseActivations = map[string]schema.ConvolutionParam_Activation{
	"knone": schema.ConvolutionParam_NONE, "ksigmoid": schema.ConvolutionParam_SIGMOID, "ktanh": schema.ConvolutionParam_TANH,
	"krelu": schema.ConvolutionParam_RELU, "krelu6": schema.ConvolutionParam_RELU6,
	"kelu": schema.ConvolutionParam_ELU, "kleakyrelu": schema.ConvolutionParam_LEAKY_RELU,
}

var opNames = map[Kind]string{
	Forward: "convolution_forward", Fused: "convolution_forward",
	BackwardInput: "convolution_backward_input", BackwardFilter: "convolution_backward_filter",
}

// Node returns a case with the instruction's shapes, memory layouts and epilogue, on random data, without its Config.
// The error matches errors.ErrUnsupported if the instruction is valid but has no such case.
func (c *Conv) Node() (*schema.Node, error) {
	if c.Err != nil {
		return nil, c.Err
	}
	p, known := precisions[c.Result.Element]
	for _, operand := range c.Operands {
		if !known || operand.Element != c.Result.Element {
			return nil, unsupported("%.12s from %.12s; expected one of f16, bf16, f32 and f64 throughout", c.Result.Element, operand.Element)
		}
	}
	g, err := c.geometry()
	if err != nil {
		return nil, err
	}
	epilogue, err := c.epilogue()
	if err != nil {
		return nil, err
	}
	node := &schema.Node{OpName: new(opNames[g.kind]), ConvolutionForwardParam: g.param()}
	if proto.Size(epilogue) > 0 {
		proto.SetExtension(node, schema.E_ConvolutionParam, epilogue)
	}
	if c.Result.Element == "f32" && !c.HighestPrecision {
		node.ConvolutionForwardParam.AllowTf32, p.tolerance = new(int32(1)), precisions["f16"].tolerance // as many bits
	}
	c.addTensors(node, &g, p.dtype)

	// In a large tensor, a few wrong elements hardly move the averages. The results are about 1 in size.
	const outlier = 20
	largest := outlier * p.tolerance * max(1, math.Abs(c.ResultScale), math.Abs(c.SideInputScale))
	node.TestParam = &schema.TestParam{
		ErrorFunc:      []schema.EvaluationCriterion{schema.EvaluationCriterion_DIFF1, schema.EvaluationCriterion_DIFF2, schema.EvaluationCriterion_DIFF3_2},
		ErrorThreshold: []float64{p.tolerance, p.tolerance, largest},
	}
	return node, nil
}

func (c *Conv) epilogue() (*schema.ConvolutionParam, error) {
	p := &schema.ConvolutionParam{}
	if c.ResultScale == 0 {
		return nil, unsupported("conv_result_scale is 0 or missing, so any algorithm would seem right")
	}
	if c.ResultScale != 1 {
		p.ResultScale = new(c.ResultScale)
	}
	if c.Kind != Fused {
		return p, nil
	}
	activation, known := caseActivations[c.Activation]
	if !known {
		return nil, unsupported("the activation %s", c.Activation)
	}
	if activation != schema.ConvolutionParam_NONE {
		p.Activation = &activation
	}
	if activation == schema.ConvolutionParam_LEAKY_RELU {
		p.ActivationX = new(c.LeakyReLUAlpha)
	}
	if len(c.Operands) > 3 {
		p.SideInputScale = new(c.SideInputScale)
	}
	return p, nil
}

func (g *geometry) param() *schema.ConvolutionForwardParam {
	p := &schema.ConvolutionForwardParam{Dimnb: new(int32(len(g.window) + 2)), GroupCount: new(int32(g.groups))}
	for _, w := range g.window {
		p.Pad = append(p.Pad, int32(min(w.PadLow, maxExtent)), int32(min(w.PadHigh, maxExtent)))
		p.Stride, p.Dilation = append(p.Stride, int32(w.Stride)), append(p.Dilation, int32(w.FilterDilation))
	}
	return p
}

func (c *Conv) addTensors(node *schema.Node, g *geometry, dtype schema.DataType) {
	names := map[Kind][3]string{BackwardInput: {"dx", "w", "dy"}, BackwardFilter: {"x", "dw", "dy"}, Forward: {"x", "w", "y"}, Fused: {"x", "w", "y"}}[g.kind]
	channelsLast := g.tensors[input][1].order == 0
	describe := func(name string, role int) *schema.Tensor {
		a := g.tensors[role]
		tags := []schema.TensorLayout{schema.TensorLayout_LAYOUT_NCHW, schema.TensorLayout_LAYOUT_NCDHW}
		if channelsLast {
			a, tags = slices.Concat(a[:1], a[2:], a[1:2]), []schema.TensorLayout{schema.TensorLayout_LAYOUT_NHWC, schema.TensorLayout_LAYOUT_NDHWC}
		}
		dims, strides := a.shape()
		return &schema.Tensor{Id: &name, Dtype: &dtype, Layout: &tags[len(g.window)-2], Shape: &schema.Shape{Dims: dims, DimStride: strides}}
	}
	draw := func(t *schema.Tensor, bound float64) {
		t.RandomData = &schema.RandomData{
			Seed: new(int32(len(node.Input) + 1)), Distribution: schema.RandomDistribution_UNIFORM.Enum(),
			LowerBound: new(float32(-bound)), UpperBound: new(float32(bound)),
		}
		node.Input = append(node.Input, t)
	}
	roles := g.kind.roles()
	draw(describe(names[roles[0]], roles[0]), 1)
	// Results of about 1 neither overflow a half nor saturate an activation.
	draw(describe(names[roles[1]], roles[1]), math.Sqrt(3/g.termsPerResult()))
	if len(c.Operands) > 2 {
		shape := &schema.Shape{Dims: []int64{int64(g.tensors[filter][0].extent)}}
		draw(&schema.Tensor{Id: new("bias"), Dtype: &dtype, Layout: schema.TensorLayout_LAYOUT_ARRAY.Enum(), Shape: shape}, 1)
	}
	if len(c.Operands) > 3 {
		draw(describe("z", output), 1)
	}
	node.Output = []*schema.Tensor{describe(names[roles[2]], roles[2])}
}

// termsPerResult is about how many products each element of the result sums.
func (g *geometry) termsPerResult() float64 {
	size := func(a array) float64 {
		n := 1.0
		for _, x := range a {
			n *= float64(max(x.extent, 1))
		}
		return n
	}
	products := size(g.tensors[output]) * size(g.tensors[filter][1:])
	return max(products/size(g.tensors[g.kind.roles()[2]]), 1)
}
