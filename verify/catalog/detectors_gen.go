package catalog

import (
	"math"
	"slices"

	"github.com/opkiln/opkiln/internal/geom"
	"github.com/opkiln/opkiln/tensor"
	"github.com/opkiln/opkiln/verify/cases/schema"
	"github.com/opkiln/opkiln/verify/draft"
)

func generateProposals(g *draft.Case) {
	g.Budget(400)
	dtype, w, h, a, images := g.DType(), g.Size("W", 20), g.Size("H", 20), g.Size("A", 9), g.Int("N", 1, 3)
	n := h * w * a
	p := &schema.GenerateProposalsV2Param{
		PreNmsTopN: new(int32(draft.Pick(g, "pre_nms_top_n", 0, n+3, n/2+1, n/8+1))), PostNmsTopN: new(int32(draft.Pick(g, "post_nms_top_n", n, n+2, n/5+1))),
		NmsThresh: iouThreshold(g), MinSize: new(draft.Pick[float32](g, "min_size", 0.1, 0.1, 4.5, 12.5, 30.5)), Eta: new(float32(1)),
		PixelOffset: new(g.Flag("pixel_offset")),
	}
	g.Node.GenerateProposalsV2Param = p
	side := 40 + float64(6*math.Sqrt(float64(n)))
	anchors := g.Rows("anchors", dtype, n, func(r *draft.Rand) []float64 {
		return corners([]float64{r.Uniform(0, side), r.Uniform(0, side), r.Uniform(8, 32), r.Uniform(8, 32)})
	}, nil)
	variances := g.Draw("variances", dtype, 4*n, draft.Uniform(0.5, 1))
	sizes := g.Draw("im_shape", dtype, 2*images, draft.Integers(int(side*0.8), int(side*1.2)))
	shift := draft.Pick(g, "negative scores", 0, 0, 0, -1.0)
	var scores, deltas []float64
	for size := range slices.Chunk(sizes, 2) {
		deltas = append(deltas, drawDeltas(g, p, anchors, variances, size)...)
		for _, score := range drawScores(g, n, true) {
			scores = append(scores, math.Copysign(score, shift))
		}
	}
	g.Data("scores", dtype, []int{images, h, w, a}, scores)
	g.Data("deltas", dtype, []int{images, h, w, 4 * a}, deltas)
	g.Data("anchors", dtype, []int{h, w, a, 4}, anchors)
	g.Data("variances", dtype, []int{h, w, a, 4}, variances)
	g.Data("im_shape", dtype, []int{images, 2}, sizes)
	g.Output("rois", dtype, []int{images * int(p.GetPostNmsTopN()), 4})
	g.Output("roi_scores", dtype, []int{images * int(p.GetPostNmsTopN()), 1}).ExactIf(true)
	g.Output("counts", tensor.Int32, []int{images})
	g.Output("total", tensor.Int32, []int{1})
}

// drawDeltas draws an image's deltas, so that no side is near the least size and no IoU near the threshold.
func drawDeltas(g *draft.Case, p *schema.GenerateProposalsV2Param, anchors, variances, size []float64) []float64 {
	const sideMargin = 0.01
	offset, least := 0.0, max(float64(p.GetMinSize()), 1)
	if p.GetPixelOffset() {
		offset = 1
	}
	var placed []placedBox
	return g.Rows("deltas", g.DType(), len(anchors)/4, func(r *draft.Rand) []float64 {
		d := []float64{r.Uniform(-0.5, 0.5), r.Uniform(-0.5, 0.5), r.Uniform(-0.7, 0.7), r.Uniform(-0.7, 0.7)}
		if r.Chance(0.03) { // beyond the most growth, and far enough off for that to show
			axis := r.Int(0, 1)
			d[axis], d[axis+2] = 31.25/variances[4*len(placed)+axis], 9
		}
		return d
	}, func(d []float64) bool {
		a, v := anchors[4*len(placed):], variances[4*len(placed):]
		x1, x2 := geom.Regress(a[0], a[2], d[0]*v[0], d[2]*v[2], offset, size[1])
		y1, y2 := geom.Regress(a[1], a[3], d[1]*v[1], d[3]*v[3], offset, size[0])
		for _, side := range []float64{x2 - x1, y2 - y1} {
			if side != 0 && math.Abs(side+offset-least) < sideMargin { // one clipped to nothing is exact
				return false
			}
		}
		box := placedBox{geom.NewBox(x1, y1, x2, y2, offset), offset}
		return admit(&placed, box, func(other placedBox) bool {
			return !(math.Abs(box.iou(other)-float64(p.GetNmsThresh())) < draft.Margin)
		})
	})
}

func generatePriors(g *draft.Case) {
	dtype, sizes, ratios := g.DType(), g.Int("S", 1, 3), g.Int("R", 1, 5)
	g.Budget(1 << 11)
	w, h := g.Count("width", 140), g.Count("height", 140)
	stepW, stepH := g.Scalar("step_w", 2, 40, 8), g.Scalar("step_h", 2, 40, 8)
	p := &schema.PriorBoxParam{
		Height: new(int32(h)), Width: new(int32(w)), StepH: &stepH, StepW: &stepW, Offset: new(g.Scalar("offset", 0, 1, 0.5)),
		ImHeight: new(int32(stepH*float32(h)) + int32(g.Int("im_height", 1, 60))), ImWidth: new(int32(stepW*float32(w)) + int32(g.Int("im_width", 1, 60))),
		Flip: new(g.Flag("flip")), Clip: new(g.Flag("clip")), MinMaxAspectRatiosOrder: new(g.Flag("min_max_aspect_ratios_order")),
	}
	g.Node.PriorBoxParam = p
	aspects := g.Rows("aspect_ratios", dtype, ratios, func(r *draft.Rand) []float64 { return []float64{r.Uniform(0.3, 3)} },
		func(ratio []float64) bool { return draft.Clear(ratio[0], 1) })
	if p.GetMinMaxAspectRatiosOrder() || g.Flag("square") {
		aspects[g.Int("square's place", 0, ratios-1)] = 1
	}
	maxSizes := draft.Pick(g, "max_sizes", 0, sizes)
	g.Input("min_sizes", dtype, []int{sizes}, draft.Uniform(4, 30))
	g.Data("aspect_ratios", dtype, []int{ratios}, aspects).Contiguous()
	g.Input("variances", dtype, []int{4}, draft.Uniform(0.05, 0.3))
	g.Input("max_sizes", dtype, []int{maxSizes}, draft.Uniform(32, 80))
	g.Output("boxes", dtype, []int{h, w, sizes*ratios + maxSizes, 4})
	g.Output("box_variances", dtype, []int{h, w, sizes*ratios + maxSizes, 4}).ExactIf(true)
}

func generateYOLO(g *draft.Case) {
	g.Budget(1 << 13)
	dtype, w, h, classes, anchors, images := g.DType(), g.Size("W", 100), g.Size("H", 100), g.Size("class_num", 90), g.Size("S", 5), g.Size("N", 3)
	p := &schema.YoloBoxParam{
		ClassNum: new(int32(classes)), ConfThresh: new(g.Scalar("conf_thresh", 0.1, 0.7, 0.01)), DownsampleRatio: new(draft.Pick[int32](g, "downsample_ratio", 8, 16, 32, 5)),
		ClipBbox: new(g.Flag("clip_bbox")), ScaleXY: new(g.Scalar("scale_x_y", 1, 2, 1)), IouAware: new(g.Flag("iou_aware")),
		IouAwareFactor: new(g.Scalar("iou_aware_factor", 0, 1, 0.5, 0, 1)),
	}
	g.Node.YoloBoxParam = p
	cells, channels, share := h*w, anchors*(5+classes), 0.0
	if p.GetIouAware() {
		channels, share = channels+anchors, float64(p.GetIouAwareFactor())
	}
	x := g.Draw("x", dtype, images*channels*cells, draft.Uniform(-2.5, 2.5))
	for task := range images * anchors {
		image, anchor := task/anchors, task%anchors
		iou, objectness := x[(image*channels+anchor)*cells:], x[((image+1)*channels-(anchors-anchor)*(5+classes)+4)*cells:]
		logits := g.Rows("confidence", dtype, cells, func(r *draft.Rand) []float64 { return []float64{r.Uniform(-6, 4), r.Uniform(-3, 3)} }, func(l []float64) bool {
			return draft.Clear(math.Pow(1+math.Exp(-l[0]), share-1)*math.Pow(1+math.Exp(-l[1]), -share), float64(p.GetConfThresh()))
		})
		for cell := range cells {
			objectness[cell] = logits[2*cell]
			if p.GetIouAware() {
				iou[cell] = logits[2*cell+1]
			}
		}
	}
	g.Data("x", dtype, []int{images, channels, h, w}, x)
	g.Input("img_size", tensor.Int32, []int{images, 2}, draft.Integers(60, 640))
	g.Input("anchors", tensor.Int32, []int{2 * anchors}, draft.Integers(2, 30))
	g.Output("boxes", dtype, []int{images, anchors, 4, cells})
	g.Output("scores", dtype, []int{images, anchors, classes, cells})
}
