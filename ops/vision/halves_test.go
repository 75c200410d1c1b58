package vision_test

import (
	"slices"
	"testing"

	"github.com/opkiln/opkiln/internal/tensortest"
	"github.com/opkiln/opkiln/ops/vision"
	"github.com/opkiln/opkiln/tensor"
)

// A halfCall runs some operators on the tensors that in makes of its arguments, and returns their results.
type halfCall func(in func(*tensor.Tensor) *tensor.Tensor) []*tensor.Tensor

// expectRoundedOnce requires halves to give the results of float32, rounded.
func expectRoundedOnce(t *testing.T, run halfCall) {
	t.Helper()
	converted := func(dtype tensor.DType, x *tensor.Tensor) *tensor.Tensor {
		dst := tensor.Must(tensor.New(dtype, x.Shape()...))
		return tensor.Must(dst, tensor.Convert(nil, dst, x))
	}
	singles := run(func(x *tensor.Tensor) *tensor.Tensor { return converted(tensor.Float32, x) })
	for i, got := range run(func(x *tensor.Tensor) *tensor.Tensor { return x }) {
		if !slices.Equal(tensortest.Values(got), tensortest.Values(converted(got.DType(), singles[i]))) {
			t.Errorf("result %d, %v, is not that of float32", i, got)
		}
	}
}

func TestHalvesAreRoundedOnce(t *testing.T) {
	tensortest.Seeds(t, 16, func(t *testing.T, r tensortest.Rand) {
		dtype, count, channels := tensortest.Pick(r, tensor.Float16, tensor.BFloat16), tensortest.Pick(r, 1, 6), tensortest.Pick(r, 4, 32, 96, 544)
		s := newScene(r, dtype, count)
		n, h, w := s.x.Shape()[0], 1+r.IntN(6), 1+r.IntN(6)
		x, grad := r.Uniform(dtype, -1, 1, n, h, w, channels), r.Uniform(dtype, -1, 1, count, s.PooledHeight, s.PooledWidth, channels)
		corners, mask, fine := r.Uniform(dtype, -2, 8, n, 3, 4), r.Uniform(dtype, -1, 1, n, 2*h, 2*w, 9), r.Uniform(dtype, -1, 1, n, 2*h, 2*w, channels)
		attention, attended := newAttention(r, dtype, tensortest.Pick(r, 1, 40))
		s.SamplingRatio = 2
		expectRoundedOnce(t, func(in func(*tensor.Tensor) *tensor.Tensor) []*tensor.Tensor {
			blank, a := func() *tensor.Tensor { return in(r.Blank(dtype, x.Shape()...)) }, attention
			a.Value, a.Locations, a.Weights = in(a.Value), in(a.Locations), in(a.Weights)
			steps, doubling := vision.BorderAlignParams{PoolSize: 3}, vision.CARAFEParams{KernelSize: 3, Groups: 1, ScaleFactor: 2}
			maxima := poolOK(vision.RoIAlignMax(nil, vision.Maxima{}, in(x), in(s.boxes), s.RoIAlignParams))
			pooled := poolOK(vision.RoIPool(nil, vision.Indexed{}, in(x), in(s.boxes), s.roiPoolParams()))
			borders := poolOK(vision.BorderAlign(nil, vision.Indexed{}, in(x), in(corners), steps))
			grads := poolOK(vision.DeformableAttentionBackward(nil, vision.AttentionGrads{}, in(attended), a))
			return []*tensor.Tensor{
				maxima.Values, maxima.X, maxima.Y, pooled.Values, pooled.Indices, borders.Values, borders.Indices, grads.Value, grads.Locations, grads.Weights,
				tensor.Must(vision.RoIAlign(nil, in(r.Blank(dtype, grad.Shape()...)), in(x), in(s.boxes), s.RoIAlignParams)),
				tensor.Must(vision.RoIAlignBackward(nil, blank(), in(grad), in(s.boxes), s.RoIAlignParams)),
				tensor.Must(vision.RoIPoolBackward(nil, blank(), in(grad), in(s.boxes), pooled.Indices)),
				poolOK(vision.PSRoIPool(nil, vision.Indexed{}, in(x), in(s.boxes), vision.PSRoIPoolParams{GroupSize: 2, SpatialScale: 1})).Values,
				tensor.Must(vision.CARAFE(nil, nil, in(x), in(mask), doubling)),
				poolOK(vision.CARAFEBackward(nil, vision.CARAFEGrads{}, in(fine), in(x), in(mask), doubling)).X,
				tensor.Must(vision.DeformableAttention(nil, nil, a)),
			}
		})
	})
}

// The backward pass cannot hold all these taps at a time, and so adds to its result.
func TestHalvesAreRoundedOnceAfterManyTaps(t *testing.T) {
	const count, side = 5, 512
	r := tensortest.NewRand(0)
	boxes, grad := r.Holding(tensor.Float16, slices.Repeat([]float64{0, 4, 4, 7, 7, 0.5}, count), count, 6), r.Uniform(tensor.Float16, 0, 1, count, 1, 1, 8)
	expectRoundedOnce(t, func(in func(*tensor.Tensor) *tensor.Tensor) []*tensor.Tensor {
		p := vision.RoIAlignRotatedParams{SpatialScale: 1, SamplingRatio: side}
		return []*tensor.Tensor{tensor.Must(vision.RoIAlignRotatedBackward(nil, in(r.Blank(tensor.Float16, 1, 8, 8, 8)), in(grad), in(boxes), p))}
	})
}

func TestHalvesInPlace(t *testing.T) {
	r, p := tensortest.NewRand(0), vision.RotatedFeatureAlignParams{SpatialScale: 1, Points: 5}
	x, boxes := tensor.Must(tensor.New(tensor.Float16, 1, 9, 7, 16)), r.Uniform(tensor.Float16, 0, 8, 1, 9, 7, 5)
	tensor.Encode(x.Bytes(), x.DType(), tensor.Data[float32](noise(r, x.Len())))
	want := tensortest.Values(tensor.Must(vision.RotatedFeatureAlign(nil, nil, x, boxes, p)))
	tensortest.Close(t, tensor.Must(vision.RotatedFeatureAlign(nil, x, x, boxes, p)), want, 0)
}
