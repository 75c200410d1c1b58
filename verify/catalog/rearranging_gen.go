package catalog

import (
	"math"

	"github.com/opkiln/opkiln/tensor"
	"github.com/opkiln/opkiln/verify/cases/schema"
	"github.com/opkiln/opkiln/verify/draft"
)

func generateRotatedFilter(g *draft.Case) {
	k, orientations, copies := draft.Pick(g, "K", 1, 3, 3), 1<<g.Int("log2 O", 0, 5), draft.Pick(g, "R", 2, 4, 8)
	weights := orientations * k * k
	g.Budget(1 << 15 / (weights * copies))
	b, a := g.Size("B", 300), g.Size("A", 40)
	indices, r := make([]float64, weights*copies), g.Rand("indices")
	for column := range copies {
		for e, place := range r.Perm(weights) {
			indices[e*copies+column] = float64(place + 1)
		}
	}
	g.Input("input", g.DType(), []int{a, b, orientations, k, k}, draft.Any(g.DType()))
	g.Data("indices", tensor.Int32, []int{orientations, k, k, copies}, indices)
	g.Output("output", g.DType(), []int{a * copies, b * orientations, k, k})
}

func generatePSAMask(g *draft.Case) {
	p, masks, maps := choosePSAMask(g)
	g.Node.PsamaskForwardParam = p
	g.Input("x", g.DType(), masks, draft.Any(g.DType())).NHWC()
	g.Output("y", g.DType(), maps).NHWC()
}

func generatePSAMaskBackward(g *draft.Case) {
	p, masks, maps := choosePSAMask(g)
	g.Node.PsamaskBackwardParam = &schema.PsamaskBackwardParam{HMask: p.HMask, WMask: p.WMask, PsaType: p.PsaType}
	g.Input("dy", g.DType(), maps, draft.Any(g.DType())).NHWC()
	g.Output("dx", g.DType(), masks).NHWC()
}

// choosePSAMask draws masks that may be even, or larger than any pixel needs.
func choosePSAMask(g *draft.Case) (p *schema.PsamaskForwardParam, masks, maps []int) {
	g.Budget(160)
	width, height, images := g.Size("W", 40), g.Size("H", 20), g.Count("N", 3)
	h, w := g.Int("h_mask", 1, 2*height+1), g.Int("w_mask", 1, 2*width+1)
	return &schema.PsamaskForwardParam{HMask: new(int32(h)), WMask: new(int32(w)), PsaType: new(int32(g.Int("psa_type", 0, 1)))},
		[]int{images, height, width, h * w}, []int{images, height, width, height * width}
}

func generateMaskedIm2Col(g *draft.Case) {
	kh, kw := draft.Pick(g, "kernel_h", 1, 2, 3, 3, 5), draft.Pick(g, "kernel_w", 1, 2, 3, 3, 5)
	g.Node.MaskedIm2ColForwardParam = &schema.MaskedIm2ColForwardParam{
		KernelH: new(int32(kh)), KernelW: new(int32(kw)), PadH: new(int32(g.Int("pad_h", 0, kh-1))), PadW: new(int32(g.Int("pad_w", 0, kw-1))),
	}
	g.Budget(1 << 15 / (kh * kw))
	count, channels := g.Count("M", 1100), g.Size("C", 100)
	g.Budget(1 << 15 / channels)
	height, width := g.Size("H", 30), g.Size("W", 30)
	g.Input("feature", g.DType(), []int{1, channels, height, width}, draft.Any(g.DType())).As(schema.TensorLayout_LAYOUT_NCHW)
	g.Input("mask_h_idx", tensor.Int32, []int{count}, draft.Integers(-1, height))
	g.Input("mask_w_idx", tensor.Int32, []int{count}, draft.Integers(-1, width))
	g.Output("data_col", g.DType(), []int{channels * kh * kw, count})
}

// generateMaskedCol2Im chooses no pixel twice, as devices then differ.
func generateMaskedCol2Im(g *draft.Case) {
	g.Budget(1 << 15)
	channels, height, width := g.Size("C", 300), g.Size("H", 40), g.Size("W", 40)
	g.Budget(height * width)
	count := min(g.Count("M", 1100), height*width)
	rows, cols := make([]float64, count), make([]float64, count)
	for i, pixel := range g.Rand("pixels").Perm(height * width)[:count] {
		rows[i], cols[i] = float64(pixel/width), float64(pixel%width)
	}
	g.Input("col", g.DType(), []int{channels, count}, draft.Any(g.DType()))
	g.Data("mask_h_idx", tensor.Int32, []int{count}, rows)
	g.Data("mask_w_idx", tensor.Int32, []int{count}, cols)
	g.Output("im", g.DType(), []int{1, channels, height, width}).As(schema.TensorLayout_LAYOUT_NCHW)
}

func generateTINShift(input, output string) func(*draft.Case) {
	return func(g *draft.Case) {
		g.Budget(1 << 15)
		frames, groups, share, places, clips := g.Count("T", 16), g.Size("G", 8), g.Size("C per group", 40), g.Size("S", 1100), g.Size("N", 3)
		shape, reach := []int{clips, frames, groups * share, places}, frames/2+1
		g.Input(input, g.DType(), shape, draft.Any(g.DType()))
		g.Input("shifts", tensor.Int32, []int{clips, groups}, draft.Integers(-reach, reach).OrAFew(math.MinInt32, math.MaxInt32, float64(frames)))
		g.Output(output, g.DType(), shape)
	}
}
