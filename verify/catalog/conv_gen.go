package catalog

import (
	"math"
	"slices"

	"google.golang.org/protobuf/proto"

	"github.com/opkiln/opkiln/internal/strided"
	"github.com/opkiln/opkiln/ops/dense"
	"github.com/opkiln/opkiln/verify/cases/schema"
	"github.com/opkiln/opkiln/verify/draft"
)

// A convTensor is one of a convolution's three tensors, as a case will hold it.
type convTensor struct {
	shape  []int
	layout schema.TensorLayout
}

// convStyles are the families of shapes for which kernels have separate paths.
var convStyles = []string{"any", "any", "1x1", "3x3", "3x3", "depthwise"}

func generateConv(g *draft.Case, kind dense.ConvKind, op *Op) {
	x, w, y := drawConvShapes(g)
	co, more := w[0], &schema.ConvolutionParam{}
	// The terms of an average sum. This list and the next have an entry for each kind.
	depth := strided.Count(y) * strided.Count(w[1:]) / max(1, strided.Count([][]int{y, x, w}[kind]))
	images := draft.Pick(g, "layout", dense.ChannelsLast, dense.ChannelsLast, dense.ChannelsFirst)
	filter := draft.Pick(g, "layout of w", images, images, dense.ChannelsLast, dense.ChannelsFirst, dense.TapsFirst)
	tensors := [][3]convTensor{
		{inLayout(x, images), inLayout(w, filter), inLayout(y, images)},
		{inLayout(y, images), inLayout(w, filter), inLayout(x, images)},
		{inLayout(x, images), inLayout(y, images), inLayout(w, filter)},
	}[kind]
	dtype, result := drawFactors(g, depth, tensors[0].shape, tensors[1].shape), tensors[2]
	for i, input := range g.Node.Input {
		input.Id, input.Layout = &op.Inputs[i].Name, &tensors[i].layout
	}
	if g.Chance("has result_scale", 0.2) {
		more.ResultScale = new(float64(g.Scalar("result_scale", -2, 2, 0.5, -1)))
	}
	if kind == dense.ConvForward {
		fused := g.Chance("fused", 0.35)
		hasSide := fused && g.Flag("has z")
		if g.Flag("has bias") {
			g.Input("bias", dtype, []int{co}, draft.Uniform(-2, 2))
		} else if hasSide {
			g.Null()
		}
		if hasSide {
			more.SideInputScale = new(float64(g.Scalar("side_input_scale", -2, 2, 1, 0)))
			g.Input("z", dtype, result.shape, draft.Any(dtype)).As(result.layout)
		}
		if fused {
			drawConvActivation(g, more, depth)
		}
	}
	if proto.Size(more) > 0 {
		proto.SetExtension(g.Node, schema.E_ConvolutionParam, more)
	}
	g.Output(op.Outputs[0].Name, dtype, result.shape).As(result.layout)
}

func drawConvActivation(g *draft.Case, more *schema.ConvolutionParam, depth int) {
	more.Activation = new(draft.Enum[schema.ConvolutionParam_Activation](g, "activation"))
	if a := more.GetActivation(); a == schema.ConvolutionParam_RELU_X || a == schema.ConvolutionParam_BAND_PASS || a == schema.ConvolutionParam_LEAKY_RELU {
		more.ActivationX = new(float64(g.Scalar("activation_x", 0.1, 4, 1, 0.25)))
	}
	if depth > 16 { // keep the sums where the activation is not flat
		more.ResultScale = new(float64(float32(more.GetResultScale() * 4 / math.Sqrt(float64(depth)))))
	}
}

// drawConvShapes sets the geometry, and returns the shapes with their channels last.
func drawConvShapes(g *draft.Case) (x, w, y []int) {
	g.Budget(1 << 19)
	style, rank := draft.Pick(g, "style", convStyles...), draft.Pick(g, "spatial rank", 2, 2, 2, 3)
	var groups, ci, co int
	if style == "depthwise" {
		groups, ci, co = g.Size("G", 300), 1, draft.Pick(g, "multiplier", 1, 1, 1, 2, 3)
	} else {
		groups, ci, co = draft.Pick(g, "G", 1, 1, 1, 1, 2, 3), g.Size("Ci/G", 300), g.Size("Co/G", 200)
	}
	p := &schema.ConvolutionForwardParam{Dimnb: new(int32(rank + 2)), GroupCount: new(int32(groups))}
	g.Node.ConvolutionForwardParam = p
	batch := g.Count("N", 3)
	x, w, y = []int{batch}, []int{groups * co}, []int{batch}
	for i, axis := range []string{"D", "H", "W"}[3-rank:] {
		taps, stride, dilation, before, after := 3, 1, 1, 0, 0
		switch {
		case style == "1x1":
			taps, stride = 1, draft.Pick(g, "stride "+axis, 1, 1, 1, 2)
		case style != "3x3" || axis == "D":
			taps, stride = draft.Pick(g, "K"+axis, 1, 2, 3, 3, 3, 4, 5, 7-2*(rank-2)), draft.Pick(g, "stride "+axis, 1, 1, 1, 2, 2, 3)
			fallthrough
		default:
			dilation, before = draft.Pick(g, "dilation "+axis, 1, 1, 1, 1, 2, 3), draft.Pick(g, "pad before "+axis, 0, taps/2, taps/2, taps)
			after = draft.Pick(g, "pad after "+axis, before, before, 0, 1, 2)
		}
		reach := dilation*(taps-1) + 1
		size := max(0, reach-before-after-1) + g.Size(axis, []int{40, 40, 6}[rank-1-i]/(rank-1))
		x, w, y = append(x, size), append(w, taps), append(y, (size+before+after-reach)/stride+1)
		p.Pad, p.Stride, p.Dilation = append(p.Pad, int32(before), int32(after)), append(p.Stride, int32(stride)), append(p.Dilation, int32(dilation))
	}
	return append(x, groups*ci), append(w, ci), append(y, groups*co)
}

// inLayout arranges a shape that has its channels last. The tag of TapsFirst is for 2-D filters only.
func inLayout(shape []int, layout dense.ConvLayout) convTensor {
	last := len(shape) - 1
	switch {
	case layout == dense.TapsFirst && last == 3:
		return convTensor{slices.Concat(shape[1:], shape[:1]), schema.TensorLayout_LAYOUT_HWCN}
	case layout == dense.ChannelsFirst:
		tags := []schema.TensorLayout{schema.TensorLayout_LAYOUT_NCHW, schema.TensorLayout_LAYOUT_NCDHW}
		return convTensor{slices.Concat(shape[:1], shape[last:], shape[1:last]), tags[last-3]}
	}
	return convTensor{shape, []schema.TensorLayout{schema.TensorLayout_LAYOUT_NHWC, schema.TensorLayout_LAYOUT_NDHWC}[last-3]}
}
