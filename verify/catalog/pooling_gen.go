package catalog

import (
	"fmt"
	"math"
	"slices"

	"github.com/opkiln/opkiln/internal/geom"
	"github.com/opkiln/opkiln/internal/strided"
	"github.com/opkiln/opkiln/ops/vision"
	"github.com/opkiln/opkiln/tensor"
	"github.com/opkiln/opkiln/verify/cases/schema"
	"github.com/opkiln/opkiln/verify/draft"
)

func generateRoIPool(g *draft.Case) {
	scale, image, pooled, values := chooseRoIPool(g)
	g.Node.RoiPoolingForwardParam = &schema.RoiPoolingForwardParam{SpatialScale: &scale}
	g.Input("input", g.DType(), image, values).NHWC()
	g.Data("rois", g.DType(), []int{pooled[0], 5}, snappedRoIs(g, float64(scale), image, pooled))
	g.Output("output", g.DType(), pooled).NHWC()
	g.Output("argmax", tensor.Int32, pooled).NHWC()
}

func generateRoIPoolBackward(g *draft.Case) {
	scale, image, pooled, values := chooseRoIPool(g)
	g.Node.RoiPoolingBackwardParam = &schema.RoiPoolingBackwardParam{SpatialScale: &scale}
	dtype, roiShape, rois := g.DType(), []int{pooled[0], 5}, snappedRoIs(g, float64(scale), image, pooled)
	g.Input("grads", dtype, pooled, draft.Uniform(-1, 2)).NHWC()
	g.Data("rois", dtype, roiShape, rois)
	input, p := g.Draw("input", dtype, strided.Count(image), values), vision.RoIPoolParams{SpatialScale: float64(scale)}
	found, err := vision.RoIPool(nil, vision.Indexed{Values: draft.Dense(dtype, pooled, nil)}, draft.Dense(dtype, image, input), draft.Dense(dtype, roiShape, rois), p)
	if g.Check(err) {
		g.Data("argmax", tensor.Int32, pooled, valuesOf(found.Indices)).NHWC()
	}
	g.Output("grads_image", dtype, image).NHWC()
}

func chooseRoIPool(g *draft.Case) (scale float32, image, pooled []int, values draft.Values) {
	image, pooled = choosePooling(g, 1100, 1<<16)
	return g.Scalar("spatial_scale", 0.1, 1, 1, 0.25, 0.0625), image, pooled,
		draft.Pick(g, "input", draft.Uniform(-1, 2), draft.Uniform(-2, -1), draft.Integers(-3, 3))
}

// choosePooling returns the shapes of a map and of what is pooled from it. room is the budget of the map.
func choosePooling(g *draft.Case, maxChannels, room int) (image, pooled []int) {
	channels, boxes := g.Size("C", maxChannels), g.Count("R", 40)
	pooled = []int{boxes, g.Size("PH", 7), g.Size("PW", 7), channels}
	g.Budget(room / channels)
	return []int{g.Size("N", 3), g.Size("H", 24), g.Size("W", 24), channels}, pooled
}

// drawSpan draws one side of a box, which may cross the edges of an axis, be smaller than a pixel, or be inverted.
func drawSpan(r *draft.Rand, size int, scale, inverted float64) (from, to float64) {
	from = r.Uniform(-1.5, float64(size))
	to = from + r.Uniform(0.1, float64(size)+1)
	if r.Chance(inverted) {
		from, to = to, from
	}
	return from / scale, to / scale
}

// drawUprightRoIs draws rows of (image, x1, y1, x2, y2), each side of which isClear accepts.
func drawUprightRoIs(g *draft.Case, scale, inverted float64, image, pooled []int, isClear func(from, to float64, bins, size int) bool) []float64 {
	return g.Rows("rois", g.DType(), pooled[0], func(r *draft.Rand) []float64 {
		x1, x2 := drawSpan(r, image[2], scale, inverted)
		y1, y2 := drawSpan(r, image[1], scale, inverted)
		return []float64{float64(r.Int(0, image[0]-1)), x1, y1, x2, y2}
	}, func(box []float64) bool {
		return isClear(box[1], box[3], pooled[2], image[2]) && isClear(box[2], box[4], pooled[1], image[1])
	})
}

// snappedRoIs have the same bins in exact arithmetic as in either precision.
func snappedRoIs(g *draft.Case, scale float64, image, pooled []int) []float64 {
	return drawUprightRoIs(g, scale, 0.04, image, pooled, func(from, to float64, bins, _ int) bool {
		first, last := float64(from*scale), float64(to*scale)
		isClear, length := draft.Fractional(first+0.5) && draft.Fractional(last+0.5), max(math.Round(last)-math.Round(first)+1, 1)
		for i := 1; i <= bins; i++ {
			if edge := float64(i) * length / float64(bins); edge == math.Floor(edge) {
				isClear = isClear && float64(i)*(length/float64(bins)) == edge && float32(i)*(float32(length)/float32(bins)) == float32(edge)
			}
		}
		return isClear
	})
}

func generatePSRoIPool(g *draft.Case) {
	p, image, pooled := choosePSRoIPool(g)
	g.Node.PsroipoolForwardParam = p
	g.Input("input", g.DType(), image, draft.Uniform(-1, 2)).NHWC()
	addScaledRoIs(g, float64(p.GetSpatialScale()), image, pooled)
	g.Output("output", g.DType(), pooled).NHWC()
	g.Output("mapping_channel", tensor.Int32, pooled).NHWC()
}

func generatePSRoIPoolBackward(g *draft.Case) {
	p, image, pooled := choosePSRoIPool(g)
	g.Node.PsroipoolBackwardParam = &schema.PsRoiPoolBackwardParam{
		SpatialScale: p.SpatialScale, OutputDim: p.OutputDim, PooledHeight: p.PooledHeight, PooledWidth: p.PooledWidth,
	}
	g.Input("top_grad", g.DType(), pooled, draft.Uniform(-1, 2)).NHWC()
	if g.Chance("any mapping", 0.3) {
		g.Input("mapping_channel", tensor.Int32, pooled, draft.Integers(0, image[3]-1)).NHWC()
	} else {
		channels, bins, depth := make([]float64, strided.Count(pooled)), pooled[1]*pooled[2], pooled[3]
		for i := range channels {
			channels[i] = float64(i%depth*bins + i/depth%bins)
		}
		g.Data("mapping_channel", tensor.Int32, pooled, channels).NHWC()
	}
	addScaledRoIs(g, float64(p.GetSpatialScale()), image, pooled)
	g.Output("bottom_grad", g.DType(), image).NHWC()
}

func choosePSRoIPool(g *draft.Case) (p *schema.PsRoiPoolForwardParam, image, pooled []int) {
	size := draft.Pick(g, "group_size", 1, 2, 3, 3, 4, 7)
	depth, boxes := g.Size("output_dim", 1100/(size*size)), g.Count("R", 40)
	g.Budget(1 << 16 / (depth * size * size))
	return &schema.PsRoiPoolForwardParam{
		SpatialScale: new(g.Scalar("spatial_scale", 0.05, 0.9, 0.0625, 0.25, 1)), OutputDim: new(int32(depth)),
		GroupSize: new(int32(size)), PooledHeight: new(int32(size)), PooledWidth: new(int32(size)),
	}, []int{g.Size("N", 3), g.Size("H", 24), g.Size("W", 24), depth * size * size}, []int{boxes, size, size, depth}
}

// addScaledRoIs draws boxes whose bins have edges between pixels, or else exactly on one in both precisions.
func addScaledRoIs(g *draft.Case, scale float64, image, pooled []int) {
	g.Data("rois", g.DType(), []int{pooled[0], 5}, drawUprightRoIs(g, scale, 0.04, image, pooled, func(from, to float64, bins, _ int) bool {
		wide, _ := geom.ScaledCells(from, to, scale, bins)
		narrow, _ := geom.ScaledCells(float32(from), float32(to), float32(scale), bins)
		isExact, isClear := float64(narrow.Start) == wide.Start && float64(narrow.Size) == wide.Size, draft.Fractional(from+0.5) && draft.Fractional(to+0.5)
		for i := range bins + 1 {
			edge := float64(float64(i)*wide.Size) + wide.Start
			isClear = isClear && (draft.Fractional(edge) || isExact && edge == math.Floor(edge))
		}
		return isClear
	}))
}

func generateBorderAlign(g *draft.Case) {
	steps, image, pooled := chooseBorderAlign(g, 40) // every channel is a chance of a near tie
	input := g.Input("input", g.DType(), image, draft.Uniform(-1, 2)).NHWC()
	addBorderBoxes(g, steps, image, input.Values)
	g.Output("output", g.DType(), pooled).NHWC()
	g.Output("argmax_idx", tensor.Int32, pooled).NHWC()
}

func generateBorderAlignBackward(g *draft.Case) {
	steps, image, pooled := chooseBorderAlign(g, 300)
	g.Input("grad_output", g.DType(), pooled, draft.Uniform(-1, 2)).NHWC()
	addBorderBoxes(g, steps, image, nil)
	g.Input("argmax_idx", tensor.Int32, pooled, draft.Integers(0, steps)).NHWC()
	g.Output("grad_input", g.DType(), image).NHWC()
}

func chooseBorderAlign(g *draft.Case, maxChannels int) (steps int, image, pooled []int) {
	steps = draft.Pick(g, "pool_size", 1, 2, 3, 7, 10, 10)
	g.Node.BorderAlignParam = &schema.BorderAlignParam{PoolSize: new(int32(steps))}
	channels := g.Size("C", maxChannels)
	g.Budget(1 << 11 / channels)
	width, height, images := g.Size("W", 16), g.Size("H", 16), g.Size("N", 3)
	return steps, []int{images, height, width, 4 * channels}, []int{images, height * width, 4, channels}
}

// addBorderBoxes draws a box for each pixel. Given the input, it also keeps clear of near ties.
func addBorderBoxes(g *draft.Case, steps int, image []int, input []float64) {
	height, width, boxes := image[1], image[2], []float64(nil)
	for n := range image[0] {
		boxes = append(boxes, g.Rows(fmt.Sprint("boxes of image ", n), g.DType(), height*width, func(r *draft.Rand) []float64 {
			x1, x2 := drawSpan(r, width, 1, 0.1)
			y1, y2 := drawSpan(r, height, 1, 0.1)
			if r.Chance(0.05) {
				x2 = x1
			}
			return []float64{x1, y1, x2, y2}
		}, func(at []float64) bool {
			for side := range 4 {
				var ys, xs []float64
				for t := range steps + 1 {
					y, x := geom.BorderPoint(geom.Rect[float64]{X1: at[0], Y1: at[1], X2: at[2], Y2: at[3]}, side, t, steps)
					ys, xs = append(ys, y), append(xs, x)
					if !clearOfEdges(y, height) || !clearOfEdges(x, width) {
						return false
					}
				}
				if input != nil && !maximaAreClear(input, image, n, [][]float64{slices.Compact(ys)}, [][]float64{slices.Compact(xs)}) {
					return false
				}
			}
			return true
		})...)
	}
	g.Data("boxes", g.DType(), []int{image[0], height * width, 4}, boxes)
}

// clearOfEdges reports whether rounding cannot move a clamped sample on or off an axis.
func clearOfEdges(at float64, size int) bool { return draft.Clear(at, -1, float64(size)) }
