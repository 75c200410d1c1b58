package catalog

import (
	"math"
	"slices"

	"github.com/opkiln/opkiln/internal/geom"
	"github.com/opkiln/opkiln/tensor"
	"github.com/opkiln/opkiln/verify/cases/schema"
	"github.com/opkiln/opkiln/verify/draft"
)

func generateRotatedRoIAlign(g *draft.Case) {
	p, image, pooled := chooseRotated(g)
	g.Node.RoiAlignRotatedForwardParam = p
	g.Input("features", g.DType(), image, draft.Uniform(-1, 2)).NHWC()
	addRotatedRoIs(g, p, image, pooled[0])
	g.Output("output", g.DType(), pooled).NHWC()
}

func generateRotatedRoIAlignBackward(g *draft.Case) {
	p, image, pooled := chooseRotated(g)
	g.Node.RoiAlignRotatedBackwardParam = &schema.RoiAlignRotatedBackwardParam{
		PooledHeight: p.PooledHeight, PooledWidth: p.PooledWidth, SampleRatio: p.SampleRatio,
		SpatialScale: p.SpatialScale, Aligned: p.Aligned, Clockwise: p.Clockwise,
	}
	g.Input("top_grad", g.DType(), pooled, draft.Uniform(-1, 2)).NHWC()
	addRotatedRoIs(g, p, image, pooled[0])
	g.Output("bottom_grad", g.DType(), image).NHWC()
}

func chooseRotated(g *draft.Case) (p *schema.RoiAlignRotatedForwardParam, image, pooled []int) {
	channels, boxes := g.Size("C", 1100), g.Count("R", 40)
	pooled = []int{boxes, g.Size("PH", 7), g.Size("PW", 7), channels}
	g.Budget(1 << 17 / channels)
	return &schema.RoiAlignRotatedForwardParam{
		PooledHeight: new(int32(pooled[1])), PooledWidth: new(int32(pooled[2])), SampleRatio: new(draft.Pick[int32](g, "sample_ratio", 1, 2, 3, 0, 0)),
		SpatialScale: new(g.Scalar("spatial_scale", 0.1, 2, 1, 0.25, 0.0625)), Aligned: new(g.Flag("aligned")), Clockwise: new(g.Flag("clockwise")),
	}, []int{g.Size("N", 3), g.Size("H", 24), g.Size("W", 24), channels}, pooled
}

// addRotatedRoIs draws boxes that may cross the map's edges or be smaller than a pixel.
// Rounding cannot change how many samples they have, or which are on the map.
func addRotatedRoIs(g *draft.Case, p rotatedMessage, image []int, count int) {
	t, height, width := tiltingOf(p), float64(image[1]), float64(image[2])
	rois := g.Rows("rois", g.DType(), count, func(r *draft.Rand) []float64 {
		angle := r.Uniform(-4, 4)
		if r.Chance(0.1) {
			angle = float64(r.Int(-2, 2)) * math.Pi / 2
		}
		return []float64{
			float64(r.Int(0, image[0]-1)), r.Uniform(-1, width+1) / t.Scale, r.Uniform(-1, height+1) / t.Scale,
			r.Uniform(0.1, width+1) / t.Scale, r.Uniform(0.1, height+1) / t.Scale, angle,
		}
	}, func(box []float64) bool {
		r, _ := t.Region(box[1], box[2], box[3], box[4], box[5])
		isClear := t.Ratio > 0 || draft.Fractional(r.Rows.Size) && draft.Fractional(r.Cols.Size)
		for i := range t.BinRows * r.Rows.Samples {
			for j := range t.BinCols * r.Cols.Samples {
				y, x := r.At(r.Rows.Sample(i/r.Rows.Samples, i%r.Rows.Samples), r.Cols.Sample(j/r.Cols.Samples, j%r.Cols.Samples))
				isClear = isClear && clearOfEdges(y, image[1]) && clearOfEdges(x, image[2])
			}
		}
		return isClear
	})
	g.Data("rois", g.DType(), []int{count, 6}, rois)
}

func generateAttention(g *draft.Case) {
	_, _, result := addAttentionInputs(g)
	g.Node.MsDeformAttnForwardParam = &schema.MsDeformAttnForwardParam{Im2ColStep: new(int32(result[0]))}
	g.Output("output", g.DType(), result)
}

func generateAttentionBackward(g *draft.Case) {
	value, weights, result := addAttentionInputs(g)
	g.Node.MsDeformAttnBackwardParam = &schema.MsDeformAttnBackwardParam{Im2ColStep: new(int32(result[0]))}
	g.Input("grad_output", g.DType(), result, draft.Uniform(-1, 2))
	g.Output("grad_value", g.DType(), value)
	g.Output("grad_sampling_loc", g.DType(), slices.Concat(weights, []int{2}))
	g.Output("grad_attn_weight", g.DType(), weights)
}

// addAttentionInputs returns three shapes. Some locations are off their level, and none is on a
// row or column of pixels, where the slope jumps.
func addAttentionInputs(g *draft.Case) (value, weights, result []int) {
	g.Budget(1 << 15)
	channels, queries, points, levels, heads, images := g.Size("C", 300), g.Size("Q", 300), g.Size("P", 9), g.Size("L", 5), g.Size("M", 8), g.Size("N", 3)
	var sizes, starts []float64
	pixels := 0
	for range levels {
		g.Budget(1 << 15 / (channels * heads * images * levels))
		height, width := g.Size("H", 20), g.Size("W", 20)
		sizes, starts, pixels = append(sizes, float64(height), float64(width)), append(starts, float64(pixels)), pixels+height*width
	}
	value, weights = []int{images, pixels, heads, channels}, []int{images, queries, heads, levels, points}
	byLevel := make([][]float64, levels)
	for l := range byLevel {
		byLevel[l] = g.Rows("sampling_loc", g.DType(), images*queries*heads*points, func(r *draft.Rand) []float64 {
			return []float64{r.Uniform(-0.15, 1.15), r.Uniform(-0.15, 1.15)}
		}, func(at []float64) bool {
			return draft.Fractional(geom.Located(at[0], int(sizes[2*l+1]))) && draft.Fractional(geom.Located(at[1], int(sizes[2*l])))
		})
	}
	var locations []float64
	for i := range images * queries * heads * levels {
		locations = append(locations, byLevel[i%levels][i/levels*2*points:][:2*points]...)
	}
	g.Input("value", g.DType(), value, draft.Uniform(-1, 2))
	g.Data("spatial_shapes", tensor.Int32, []int{levels, 2}, sizes)
	g.Data("level_start_index", tensor.Int32, []int{levels}, starts)
	g.Data("sampling_loc", g.DType(), slices.Concat(weights, []int{2}), locations)
	g.Input("attn_weight", g.DType(), weights, draft.Uniform(-0.25, 1))
	return value, weights, []int{images, queries, heads, channels}
}

func generateCARAFE(g *draft.Case) {
	_, _, result := addCARAFEInputs(g)
	g.Output("output", g.DType(), result).NHWC()
}

func generateCARAFEBackward(g *draft.Case) {
	input, mask, result := addCARAFEInputs(g)
	g.Input("grad_output", g.DType(), result, draft.Uniform(-1, 2)).NHWC()
	g.Output("grad_input", g.DType(), input).NHWC()
	g.Output("grad_mask", g.DType(), mask).NHWC()
}

// addCARAFEInputs returns three shapes. A window may be larger than the map.
func addCARAFEInputs(g *draft.Case) (input, mask, result []int) {
	k, scale, groups := draft.Pick(g, "kernel_size", 1, 3, 3, 5, 5, 7), draft.Pick(g, "scale_factor", 1, 2, 2, 3, 4, 5), draft.Pick(g, "group_size", 1, 1, 2, 3, 8)
	g.Node.CarafeParam = &schema.CarafeParam{Dimnb: new(int32(4)), KernelSize: new(int32(k)), GroupSize: new(int32(groups)), ScaleFactor: new(int32(scale))}
	channels := groups * g.Size("C per group", 1100/groups)
	g.Budget(1 << 15 / (scale * scale * max(channels, groups*k*k)))
	width, height, images := g.Size("W", 24), g.Size("H", 24), g.Count("N", 3)
	input, mask = []int{images, height, width, channels}, []int{images, scale * height, scale * width, groups * k * k}
	g.Input("input", g.DType(), input, draft.Uniform(-1, 2)).NHWC()
	g.Input("mask", g.DType(), mask, draft.Uniform(-0.25, 1)).NHWC()
	return input, mask, []int{images, scale * height, scale * width, channels}
}
