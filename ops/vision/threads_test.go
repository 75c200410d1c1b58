package vision_test

import (
	"math"
	"slices"
	"testing"

	"github.com/opkiln/opkiln/compute"
	"github.com/opkiln/opkiln/internal/tensortest"
	"github.com/opkiln/opkiln/ops/vision"
	"github.com/opkiln/opkiln/tensor"
)

// One image with few channels is cut into bands, whose edges many samples straddle.
func TestScattersInBandsOfOneImage(t *testing.T) {
	tensortest.Seeds(t, 12, func(t *testing.T, r tensortest.Rand) {
		const count = 30
		height, width, channels := 1+r.IntN(40), 1+r.IntN(12), 4*tensortest.Pick(r, 1, 5, 12)
		x, corners := r.Uniform(tensor.Float32, -1, 1, 1, height, width, channels), r.Uniform(tensor.Float32, -3, float64(height+2), 1, count, 4)
		var rows []float64
		for box := range slices.Chunk(tensortest.Values(corners), 4) {
			rows = append(rows, 0, box[0]/4, box[1], box[0]/4+3, box[1]+box[3]/3)
		}
		boxes, steps := r.Holding(tensor.Float32, rows, count, 5), vision.BorderAlignParams{PoolSize: tensortest.Pick(r, 3, 50)}
		pooled := poolOK(vision.RoIPool(nil, vision.Indexed{}, x, boxes, vision.RoIPoolParams{PooledHeight: 3, PooledWidth: 2, SpatialScale: 1}))
		maxima := poolOK(vision.RoIAlignMax(nil, vision.Maxima{}, x, boxes, vision.RoIAlignParams{PooledHeight: 3, PooledWidth: 2, SpatialScale: 1, SamplingRatio: 2}))
		borders := poolOK(vision.BorderAlign(nil, vision.Indexed{}, x, corners, steps))
		tensor.Data[float32](maxima.Y)[0], tensor.Data[float32](maxima.Values)[channels] = float32(math.NaN()), float32(math.Inf(1))
		for _, pass := range []func(cx *compute.Context, dst *tensor.Tensor) (*tensor.Tensor, error){
			func(cx *compute.Context, dst *tensor.Tensor) (*tensor.Tensor, error) {
				return vision.RoIPoolBackward(cx, dst, pooled.Values, boxes, pooled.Indices)
			},
			func(cx *compute.Context, dst *tensor.Tensor) (*tensor.Tensor, error) {
				return vision.RoIAlignMaxBackward(cx, dst, maxima.Values, boxes, maxima)
			},
			func(cx *compute.Context, dst *tensor.Tensor) (*tensor.Tensor, error) {
				return vision.BorderAlignBackward(cx, dst, borders.Values, corners, borders.Indices, steps)
			},
		} {
			tensortest.SameOnManyThreads(t, func(cx *compute.Context) (*tensor.Tensor, error) { return pass(cx, noise(r, x.Shape()...)) })
		}
	})
}
