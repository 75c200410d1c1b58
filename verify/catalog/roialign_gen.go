package catalog

import (
	"math"
	"slices"

	"github.com/opkiln/opkiln/internal/geom"
	"github.com/opkiln/opkiln/internal/strided"
	"github.com/opkiln/opkiln/ops/vision"
	"github.com/opkiln/opkiln/verify/cases/schema"
	"github.com/opkiln/opkiln/verify/draft"
)

func generateRoIAlign(g *draft.Case) {
	r, dtype := chooseRoIAlign(g), g.DType()
	g.Node.RoialignParam = &schema.RoialignParam{
		PooledHeight: new(int32(r.pooled[1])), PooledWidth: new(int32(r.pooled[2])),
		SpatialScale: new(float32(r.SpatialScale)), SamplingRatio: new(int32(r.SamplingRatio)), Aligned: &r.Aligned, PoolMode: &r.mode,
	}
	input := g.Input("input", dtype, r.image, draft.Uniform(-1, 2)).NHWC()
	g.Data("boxes", dtype, []int{r.pooled[0], 5}, r.boxes(g, input.Values))
	g.Output("output", dtype, r.pooled).NHWC()
	if r.isMax() {
		g.Output("argmax_x", dtype, r.pooled).NHWC()
		g.Output("argmax_y", dtype, r.pooled).NHWC()
	}
}

func generateRoIAlignBackward(g *draft.Case) {
	r, dtype := chooseRoIAlign(g), g.DType()
	g.Node.RoiAlignBackwardParam = &schema.RoiAlignBackwardParam{
		SpatialScale: new(float32(r.SpatialScale)), SamplingRatio: new(int32(r.SamplingRatio)), Aligned: &r.Aligned, PoolMode: &r.mode,
	}
	input := g.Draw("input", dtype, strided.Count(r.image), draft.Uniform(-1, 2))
	boxShape, boxes := []int{r.pooled[0], 5}, r.boxes(g, input)
	g.Input("grads", dtype, r.pooled, draft.Uniform(-1, 2)).NHWC()
	g.Data("boxes", dtype, boxShape, boxes)
	g.Output("grads_image", dtype, r.image).NHWC()
	if !r.isMax() {
		return
	}
	into := vision.Maxima{Values: draft.Dense(dtype, r.pooled, nil)}
	found, err := vision.RoIAlignMax(nil, into, draft.Dense(dtype, r.image, input), draft.Dense(dtype, boxShape, boxes), r.RoIAlignParams)
	if g.Check(err) {
		g.Data("argmax_x", dtype, r.pooled, valuesOf(found.X)).NHWC()
		g.Data("argmax_y", dtype, r.pooled, valuesOf(found.Y)).NHWC()
	}
}

// A roiAlignDraft is what the two directions choose alike.
type roiAlignDraft struct {
	vision.RoIAlignParams
	mode          int32
	image, pooled []int
}

func (r *roiAlignDraft) isMax() bool { return r.mode == 0 }

func chooseRoIAlign(g *draft.Case) *roiAlignDraft {
	r := &roiAlignDraft{mode: draft.Pick[int32](g, "pool_mode", 1, 1, 0)}
	r.SpatialScale = float64(g.Scalar("spatial_scale", 0.1, 2, 1, 0.25, 0.0625))
	r.SamplingRatio, r.Aligned = draft.Pick(g, "sampling_ratio", 1, 2, 3, 0, -1), g.Flag("aligned")
	longest := 1100
	if r.isMax() { // every channel is a chance of a near tie
		longest = 70
	}
	r.image, r.pooled = choosePooling(g, longest, 1<<17)
	return r
}

// boxes draws boxes that may cross the map's edges, be smaller than a pixel, or be inverted.
func (r *roiAlignDraft) boxes(g *draft.Case, input []float64) []float64 {
	height, width := r.image[1], r.image[2]
	const inverted = 0.04
	return g.Rows("boxes", g.DType(), r.pooled[0], func(random *draft.Rand) []float64 {
		x1, x2 := drawSpan(random, width, r.SpatialScale, inverted)
		y1, y2 := drawSpan(random, height, r.SpatialScale, inverted)
		return []float64{float64(random.Int(0, r.image[0]-1)), x1, y1, x2, y2}
	}, func(box []float64) bool {
		xs, clearX := r.samples(box[1], box[3], r.pooled[2], width)
		ys, clearY := r.samples(box[2], box[4], r.pooled[1], height)
		return clearX && clearY && (!r.isMax() || maximaAreClear(input, r.image, int(box[0]), ys, xs))
	})
}

// samples returns the coordinates in each bin of one side of a box, and whether rounding cannot change
// how many there are or which are on the map.
func (r *roiAlignDraft) samples(from, to float64, bins, size int) (coordinates [][]float64, isClear bool) {
	start, length := float64(from*r.SpatialScale), float64((to-from)*r.SpatialScale)
	if r.Aligned {
		start -= 0.5
	} else {
		length = max(length, 1)
	}
	cut := geom.Bins[float64]{Start: start, Size: length / float64(bins), Samples: r.SamplingRatio}
	isClear = true
	if cut.Samples <= 0 {
		cut.Samples, isClear = int(math.Ceil(cut.Size)), draft.Fractional(cut.Size)
	}
	coordinates = make([][]float64, bins)
	for bin := range bins {
		for k := range cut.Samples {
			at := cut.Sample(bin, k)
			coordinates[bin], isClear = append(coordinates[bin], at), isClear && clearOfEdges(at, size)
		}
	}
	return coordinates, isClear
}

// maximaAreClear reports whether each bin's largest sample leads by more than rounding, in every channel of one image.
// Samples that read the same pixels in the same way are one rival: the first of them wins anywhere.
func maximaAreClear(maps []float64, shape []int, image int, ys, xs [][]float64) bool {
	const lead = 2e-5
	height, width, channels := shape[1], shape[2], shape[3]
	values := maps[image*height*width*channels:]
	type rival struct {
		pixels  [4]int
		weights [4]float64
	}
	for bin := range len(ys) * len(xs) {
		var rivals []rival
		for _, y := range ys[bin/len(xs)] {
			for _, x := range xs[bin%len(xs)] {
				var v rival
				if geom.OnMap(y, height) && geom.OnMap(x, width) {
					v.pixels, v.weights = geom.Bilinear(geom.ClampedBlend(y, height), geom.ClampedBlend(x, width), width)
				}
				if !slices.Contains(rivals, v) {
					rivals = append(rivals, v)
				}
			}
		}
		for c := range channels {
			best, second := math.Inf(-1), math.Inf(-1)
			for _, v := range rivals {
				var value float64
				for i, pixel := range v.pixels {
					value += float64(v.weights[i] * values[pixel*channels+c])
				}
				best, second = max(best, value), max(second, min(best, value))
			}
			if best-second < lead {
				return false
			}
		}
	}
	return true
}
