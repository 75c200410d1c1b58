package catalog

import (
	"fmt"
	"math"
	"slices"

	"github.com/opkiln/opkiln/internal/geom"
	"github.com/opkiln/opkiln/internal/strided"
	"github.com/opkiln/opkiln/verify/cases/schema"
	"github.com/opkiln/opkiln/verify/draft"
)

func generateRoICrop(g *draft.Case) {
	image, crops := chooseRoICrop(g)
	g.Input("input", g.DType(), image, draft.Uniform(-1, 2)).NHWC()
	addCropGrid(g, crops)
	g.Output("output", g.DType(), crops).NHWC()
}

func generateRoICropBackward(g *draft.Case) {
	image, crops := chooseRoICrop(g)
	g.Input("grad_output", g.DType(), crops, draft.Uniform(-1, 2)).NHWC()
	addCropGrid(g, crops)
	g.Output("grad_input", g.DType(), image).NHWC()
}

func chooseRoICrop(g *draft.Case) (image, crops []int) {
	image, crops = choosePooling(g, 1100, 1<<16)
	crops[0] = (crops[0] + image[0] - 1) / image[0] * image[0]
	return image, crops
}

func addCropGrid(g *draft.Case, crops []int) {
	reach := draft.Pick(g, "grid", 1, 1, 1.4)
	g.Input("grid", g.DType(), []int{crops[0], crops[1], crops[2], 2}, draft.Uniform(-reach, reach).Or(-1, 0, 1))
}

func generateDeformRoIPool(g *draft.Case) {
	p, image, pooled := chooseDeformRoIPool(g)
	g.Node.DeformRoiPoolForwardParam = p
	g.Input("input", g.DType(), image, draft.Uniform(-1, 2)).NHWC()
	addMovedRoIs(g, p, image, pooled)
	g.Output("output", g.DType(), pooled).NHWC()
}

func generateDeformRoIPoolBackward(g *draft.Case) {
	p, image, pooled := chooseDeformRoIPool(g)
	g.Node.DeformRoiPoolBackwardParam = &schema.DeformRoiPoolBackwardParam{
		PooledHeight: p.PooledHeight, PooledWidth: p.PooledWidth, SpatialScale: p.SpatialScale, SamplingRatio: p.SamplingRatio, Gamma: p.Gamma,
	}
	g.Input("grad_output", g.DType(), pooled, draft.Uniform(-1, 2)).NHWC()
	g.Input("input", g.DType(), image, draft.Uniform(-1, 2)).NHWC()
	offsets := addMovedRoIs(g, p, image, pooled)
	g.Output("grad_input", g.DType(), image).NHWC()
	if offsets != nil {
		g.Output("grad_offset", g.DType(), offsets)
	}
}

func chooseDeformRoIPool(g *draft.Case) (p *schema.DeformRoiPoolForwardParam, image, pooled []int) {
	image, pooled = choosePooling(g, 1100, 1<<16)
	return &schema.DeformRoiPoolForwardParam{
		PooledHeight: new(int32(pooled[1])), PooledWidth: new(int32(pooled[2])), SamplingRatio: new(draft.Pick[int32](g, "sampling_ratio", 1, 2, 3, 0, 0)),
		SpatialScale: new(g.Scalar("spatial_scale", 0.1, 2, 1, 0.25, 0.0625)), Gamma: new(g.Scalar("gamma", 0.05, 0.5, 0.1)),
	}, image, pooled
}

// addMovedRoIs adds boxes and perhaps offsets, whose shape it returns. A moved sample is never on a
// row or column of pixels, where the slope jumps.
func addMovedRoIs(g *draft.Case, p deformRoIPoolMessage, image, pooled []int) (offsetShape []int) {
	r := roiAlignDraft{RoIAlignParams: unmovedParams(p)}
	rois := drawUprightRoIs(g, r.SpatialScale, 0, image, pooled, func(from, to float64, bins, size int) bool {
		_, isClear := r.samples(from, to, bins, size)
		return isClear && from < to
	})
	g.Data("rois", g.DType(), []int{pooled[0], 5}, rois)
	if !g.Chance("offset", 0.75) {
		return nil
	}
	var offsets []float64
	for i := range 2 * len(rois) / 5 {
		box, axis := rois[i/2*5:], i%2 // x comes first
		samples, _ := r.samples(box[1+axis], box[3+axis], pooled[2-axis], image[2-axis])
		reach := float64(p.GetGamma()) * (box[3+axis] - box[1+axis]) * r.SpatialScale
		for bin := range pooled[1] * pooled[2] {
			unmoved := samples[[]int{bin % pooled[2], bin / pooled[2]}[axis]]
			offsets = append(offsets, g.Rows(fmt.Sprint("offset ", len(offsets)), g.DType(), 1, func(random *draft.Rand) []float64 {
				return []float64{random.Uniform(-1, 1)}
			}, func(offset []float64) bool {
				return !slices.ContainsFunc(unmoved, func(at float64) bool { return !draft.Fractional(at + float64(reach*offset[0])) })
			})...)
		}
	}
	offsetShape = []int{pooled[0], 2, pooled[1], pooled[2]}
	g.Data("offset", g.DType(), offsetShape, offsets)
	return offsetShape
}

func generateFeatureAlign(g *draft.Case) {
	p, image := addFeatureAlignInputs(g, "input")
	g.Node.RotatedFeatureAlignForwardParam = p
	g.Output("output", g.DType(), image).NHWC()
}

func generateFeatureAlignBackward(g *draft.Case) {
	p, image := addFeatureAlignInputs(g, "top_output")
	g.Node.RotatedFeatureAlignBackwardParam = &schema.RotatedFeatureAlignBackwardParam{SpatialScale: p.SpatialScale, Points: p.Points}
	g.Output("bottom_input", g.DType(), image).NHWC()
}

func addFeatureAlignInputs(g *draft.Case, name string) (p *schema.RotatedFeatureAlignForwardParam, image []int) {
	p = &schema.RotatedFeatureAlignForwardParam{
		SpatialScale: new(g.Scalar("spatial_scale", 0.1, 2, 1, 0.125)), Points: new(draft.Pick[int32](g, "points", 1, 5, 5)),
	}
	channels := g.Size("C", 1100)
	g.Budget(1 << 15 / channels)
	width, height, scale := g.Size("W", 24), g.Size("H", 24), float64(p.GetSpatialScale())
	image = []int{g.Count("N", 3), height, width, channels}
	g.Input(name, g.DType(), image, draft.Uniform(-1, 2)).NHWC()
	g.Data("bboxes", g.DType(), []int{image[0], height, width, 5}, g.Rows("bboxes", g.DType(), strided.Count(image[:3]), func(r *draft.Rand) []float64 {
		h, w := float64(height), float64(width)
		return []float64{r.Uniform(-1.5, h+0.5) / scale, r.Uniform(-1.5, w+0.5) / scale, r.Uniform(0, w) / scale, r.Uniform(0, h) / scale, r.Uniform(-4, 4)}
	}, func(at []float64) bool {
		box := geom.Rotated[float64]{Y: at[0], X: at[1], HalfW: at[2] / 2, HalfH: at[3] / 2, Cos: math.Cos(at[4]), Sin: math.Sin(at[4])}
		for point := range int(p.GetPoints()) {
			if y, x := geom.KeyPoint(box, point); !clearOfEdges(float64(y*scale), height) || !clearOfEdges(float64(x*scale), width) {
				return false
			}
		}
		return true
	}))
	return p, image
}
