package catalog

import (
	"github.com/opkiln/opkiln/internal/strided"
	"github.com/opkiln/opkiln/verify/cases/schema"
	"github.com/opkiln/opkiln/verify/draft"
)

// dcnShapes are those of a deformable convolution. mask is nil if it has none.
type dcnShapes struct{ input, offset, mask, weight, output []int }

func generateDCN(g *draft.Case) {
	s := addDCNSampled(g)
	g.Input("weight", g.DType(), s.weight, draft.Uniform(-0.5, 1)).NHWC()
	if g.Flag("bias") {
		g.Input("bias", g.DType(), s.weight[:1], draft.Uniform(-1, 2))
	}
	g.Output("output", g.DType(), s.output).NHWC()
}

func generateDCNBackwardData(g *draft.Case) {
	s := addDCNSampled(g)
	g.Input("weight", g.DType(), s.weight, draft.Uniform(-0.5, 1)).NHWC()
	g.Input("grad_output", g.DType(), s.output, draft.Uniform(-1, 2)).NHWC()
	g.Output("grad_input", g.DType(), s.input).NHWC()
	g.Output("grad_offset", g.DType(), s.offset).NHWC()
	if s.mask != nil {
		g.Output("grad_mask", g.DType(), s.mask).NHWC()
	}
}

func generateDCNBackwardWeight(g *draft.Case) {
	s := addDCNSampled(g)
	g.Input("grad_output", g.DType(), s.output, draft.Uniform(-1, 2)).NHWC()
	g.Output("grad_weight", g.DType(), s.weight).NHWC()
	if g.Flag("bias") {
		g.Output("grad_bias", g.DType(), s.weight[:1])
	}
}

// addDCNSampled adds input, offset and mask. The two numbers of groups need not divide each
// other. Some samples are off the map, and none is on a row or column of pixels, where the slope jumps.
func addDCNSampled(g *draft.Case) (s dcnShapes) {
	groups, offsetGroups := draft.Pick(g, "conv_group", 1, 1, 1, 2, 3, 4), draft.Pick(g, "deformable_group", 1, 1, 2, 3, 4)
	unit := groups
	for unit%offsetGroups != 0 {
		unit += groups
	}
	kernel := []int{draft.Pick(g, "KH", 1, 2, 3, 3), draft.Pick(g, "KW", 1, 2, 3, 3, 5)}
	taps := kernel[0] * kernel[1]
	g.Budget(1 << 15 / (taps * unit))
	channels, outputs := unit*g.Size("C", 600/unit), groups*g.Size("Co per group", 150)
	g.Budget(1 << 14 / max(channels, outputs, 2*taps*offsetGroups))
	s.output = []int{0, g.Size("Ho", 14), g.Size("Wo", 20), outputs}
	images := g.Size("N", 3)
	s.output[0], s.input, s.weight = images, []int{images, 0, 0, channels}, []int{outputs, kernel[0], kernel[1], channels / groups}

	p := &schema.DCNParam{
		Dimnb: new(int32(4)), DeformableGroup: new(int32(offsetGroups)), ConvGroup: new(int32(groups)), Im2ColStep: new(int32(images)),
		ComputeType: schema.DataType_DTYPE_FLOAT.Enum(),
	}
	for axis, name := range []string{"h", "w"} {
		stride, dilation := draft.Pick(g, "stride "+name, 1, 1, 2, 3), draft.Pick(g, "dilation "+name, 1, 1, 2)
		padded := (s.output[1+axis]-1)*stride + dilation*(kernel[axis]-1) + 1 + g.Int("spare "+name, 0, stride-1)
		before := g.Int("pad before "+name, 0, min(2, (padded-1)/2))
		after := before
		if g.Chance("uneven pads "+name, 0.25) {
			after = g.Int("pad after "+name, 0, min(2, (padded-1)/2))
		}
		s.input[1+axis] = padded - before - after
		p.Pad, p.Stride, p.Dilation = append(p.Pad, int32(before), int32(after)), append(p.Stride, int32(stride)), append(p.Dilation, int32(dilation))
	}
	g.Node.DcnParam = p

	s.offset = []int{images, s.output[1], s.output[2], 2 * offsetGroups * taps}
	g.Input("input", g.DType(), s.input, draft.Uniform(-1, 2)).NHWC()
	g.Data("offset", g.DType(), s.offset, g.Rows("offset", g.DType(), strided.Count(s.offset)/2, func(r *draft.Rand) []float64 {
		dy, dx := min(3, float64(s.input[1])/2), min(3, float64(s.input[2])/2)
		return []float64{r.Uniform(-dy, dy), r.Uniform(-dx, dx)}
	}, func(by []float64) bool { return draft.Fractional(by[0]) && draft.Fractional(by[1]) })).NHWC()
	if g.Flag("mask") {
		s.mask = []int{images, s.output[1], s.output[2], offsetGroups * taps}
		g.Input("mask", g.DType(), s.mask, draft.Uniform(-0.25, 1)).NHWC()
	}
	return s
}
