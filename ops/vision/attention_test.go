package vision_test

import (
	"fmt"
	"math"
	"slices"
	"testing"

	"github.com/opkiln/opkiln/compute"
	"github.com/opkiln/opkiln/internal/tensortest"
	"github.com/opkiln/opkiln/ops/vision"
	"github.com/opkiln/opkiln/tensor"
)

// withLevels returns an Attention that has only its levels, and their number of pixels.
func withLevels(shapes ...int32) (in vision.Attention, pixels int) {
	var starts []int32
	for shape := range slices.Chunk(shapes, 2) {
		starts, pixels = append(starts, int32(pixels)), pixels+int(shape[0]*shape[1])
	}
	return vision.Attention{SpatialShapes: tensor.Must(tensor.Of(shapes, len(starts), 2)), LevelStarts: tensor.Must(tensor.Of(starts))}, pixels
}

// newAttention returns random inputs, now and then with an axis of length 0, and a gradient.
func newAttention(r tensortest.Rand, dtype tensor.DType, queries int) (_ vision.Attention, grad *tensor.Tensor) {
	size := func(choices ...int) int { return min(r.IntN(30), 1) * tensortest.Pick(r, choices...) }
	n, m, c, l, p := size(1, 2), size(1, 2, 3), size(1, 5, 32, 50), size(1, 2, 4), size(1, 4, 5)
	var shapes []int32
	for range 2 * l {
		shapes = append(shapes, int32(size(1, 2, 5, 8)))
	}
	in, pixels := withLevels(shapes...)
	in.Value = r.Uniform(dtype, -1, 1, n, pixels, m, c)
	in.Locations, in.Weights = r.Uniform(dtype, -0.3, 1.3, n, queries, m, l, p, 2), r.Uniform(dtype, -1, 1, n, queries, m, l, p)
	return in, r.Uniform(dtype, -1, 1, n, queries, m, c)
}

// eachSample visits each channel of each sample, before its weight, with every location moved.
func eachSample(in vision.Attention, dx, dy float64, visit func(sample, result int, value float64)) {
	values, shapes, starts := tensortest.Values(in.Value), tensortest.Values(in.SpatialShapes), tensortest.Values(in.LevelStarts)
	locations, shape, channels := tensortest.Values(in.Locations), in.Weights.Shape(), in.Value.Shape()[3]
	for i := range in.Weights.Len() {
		level, row := i/shape[4]%shape[3], i/shape[4]/shape[3]
		height, width, first := shapes[2*level], shapes[2*level+1], row/shape[2]/shape[1]*in.Value.Shape()[1]+int(starts[level])
		for c := range channels {
			visit(i, row*channels+c, tents((locations[2*i+1]+dy)*height-0.5, (locations[2*i]+dx)*width-0.5, int(height), int(width), func(pixel int) float64 {
				return values[((first+pixel)*shape[2]+row%shape[2])*channels+c]
			}))
		}
	}
}

func TestAttentionFollowsTheDefinition(t *testing.T) {
	tensortest.Seeds(t, 100, func(t *testing.T, r tensortest.Rand) {
		in, dst := newAttention(r, tensortest.Pick(r, tensortest.Floats...), tensortest.Pick(r, 0, 1, 3, 7, 40))
		want, weights := make([]float64, dst.Len()), tensortest.Values(in.Weights)
		eachSample(in, 0, 0, func(sample, result int, value float64) { want[result] += weights[sample] * value })
		tensortest.Close(t, tensor.Must(vision.DeformableAttention(r.Context(), dst, in)), want, 1e-5)
	})
}

func TestAttentionGradients(t *testing.T) {
	tensortest.Seeds(t, 80, func(t *testing.T, r tensortest.Rand) {
		in, grad := newAttention(r, tensortest.Pick(r, tensortest.Floats...), tensortest.Pick(r, 0, 1, 3, 20))
		dirty := func(like *tensor.Tensor) *tensor.Tensor { return r.Uniform(like.DType(), 1, 2, like.Shape()...) }
		dst := vision.AttentionGrads{Value: dirty(in.Value), Locations: dirty(in.Locations), Weights: dirty(in.Weights)}
		if _, err := vision.DeformableAttentionBackward(r.Context(), dst, grad, in); err != nil {
			t.Fatal(err)
		}
		grads, weights := tensortest.Values(grad), tensortest.Values(in.Weights)
		losses := func(dx, dy float64) []float64 {
			sums := make([]float64, len(weights))
			eachSample(in, dx, dy, func(sample, result int, value float64) { sums[sample] += grads[result] * value })
			return sums
		}
		// Differences are taken to the right, as half values often lie on a pixel's centre.
		const step = 1e-8
		here, right, below := losses(0, 0), losses(step, 0), losses(0, step)
		slopes, got := make([]float64, 2*len(weights)), tensortest.Values(dst.Locations)
		for i, weight := range weights {
			if here[i] != 0 || got[2*i] != 0 || got[2*i+1] != 0 { // exactly a pixel off the level, the slope is 0
				slopes[2*i], slopes[2*i+1] = weight*(right[i]-here[i])/step, weight*(below[i]-here[i])/step
			}
		}
		tensortest.Close(t, dst.Weights, here, 2e-5)
		tensortest.Close(t, dst.Locations, slopes, 2e-4)
		if grad.DType() == tensor.Float64 {
			expectAdjoint(t, in.Value, tensor.Must(vision.DeformableAttention(nil, nil, in)), grad, dst.Value)
		}
	})
}

func TestAttentionOnAnyThreads(t *testing.T) {
	tensortest.Seeds(t, 12, func(t *testing.T, r tensortest.Rand) {
		in, grad := newAttention(r, tensor.Float32, tensortest.Pick(r, 2, 700))
		for pass := range 4 {
			run := func(cx *compute.Context) (*tensor.Tensor, error) {
				if pass == 3 {
					return vision.DeformableAttention(cx, nil, in)
				}
				dst, err := vision.DeformableAttentionBackward(cx, vision.AttentionGrads{}, grad, in)
				return []*tensor.Tensor{dst.Value, dst.Locations, dst.Weights}[pass], err
			}
			tensortest.SameOnManyThreads(t, run)
			tensortest.Close(t, tensor.Must(run(nil)), tensortest.Values(tensor.Must(run(&compute.Context{Reference: true}))), 1e-3)
		}
	})
}

// Such samples read nothing, so not even the level's NaN reaches a result.
func TestLocationsFarOffTheLevel(t *testing.T) {
	nan, inf := float32(math.NaN()), float32(math.Inf(1))
	in, _ := withLevels(1, 1)
	in.Value, in.Weights = tensor.Must(tensor.Of([]float32{nan}, 1, 1, 1, 1)), tensor.Must(tensor.Of([]float32{1, 2, 3, 4, 5}, 1, 1, 1, 1, 5))
	in.Locations = tensor.Must(tensor.Of([]float32{nan, 0.5, 0.5, inf, -inf, nan, 3e38, 0.5, 0.5, -0.5}, 1, 1, 1, 1, 5, 2))
	for _, cx := range []*compute.Context{nil, {Reference: true}} {
		dst, err := vision.DeformableAttentionBackward(cx, vision.AttentionGrads{}, tensor.Must(tensor.Of([]float32{1}, 1, 1, 1, 1)), in)
		for _, got := range []*tensor.Tensor{tensor.Must(vision.DeformableAttention(cx, nil, in)), tensor.Must(dst.Value, err), dst.Locations, dst.Weights} {
			tensortest.Close(t, got, make([]float64, got.Len()), 0)
		}
	}
}

func TestPixelsAfterTheLastLevelAreNotRead(t *testing.T) {
	in := attention
	in.Value = tensor.Must(tensor.Of([]float32{1, 2, 3, 4, float32(math.NaN())}, 1, 5, 1, 1))
	tensortest.Close(t, tensor.Must(vision.DeformableAttention(nil, nil, in)), []float64{5}, 0)
	dst := vision.AttentionGrads{Value: tensor.Must(tensor.Of([]float32{9, 9, 9, 9, 9}, 1, 5, 1, 1))}
	poolOK(vision.DeformableAttentionBackward(nil, dst, tensor.Must(tensor.Of([]float32{1}, 1, 1, 1, 1)), in))
	tensortest.Close(t, dst.Value, []float64{0.5, 0.5, 0.5, 0.5, 0}, 0)
}

// The vector kernel numbers pixels in float32, and leaves so large a level to the plain one.
func TestLastPixelOfAHugeLevel(t *testing.T) {
	in, pixels := withLevels(4096, 2048)
	in.Value, in.Weights = tensor.Must(tensor.New(tensor.Float32, 1, pixels, 1, 1)), tensor.Must(tensor.Of([]float32{1}, 1, 1, 1, 1, 1))
	in.Locations = tensor.Must(tensor.Of([]float32{1, 1}, 1, 1, 1, 1, 1, 2))
	tensor.Data[float32](in.Value)[pixels-1] = 8
	tensortest.Close(t, tensor.Must(vision.DeformableAttention(nil, nil, in)), []float64{2}, 0)
}

func TestBadAttentionArguments(t *testing.T) {
	zeros := func(shape ...int) *tensor.Tensor { return tensor.Must(tensor.New(tensor.Float32, shape...)) }
	pair := func(a, b int32) *tensor.Tensor { return tensor.Must(tensor.Of([]int32{2, 2, a, b}, 2, 2)) }
	good, pixels := withLevels(2, 2, 1, 3)
	good.Value, good.Locations, good.Weights = zeros(1, pixels, 2, 3), zeros(1, 5, 2, 2, 4, 2), zeros(1, 5, 2, 2, 4)
	for word, spoil := range map[string]func(*vision.Attention){
		"remaining 3 pixels": func(in *vision.Attention) { in.SpatialShapes = pair(2, 2) },
		"[-1 -1]":            func(in *vision.Attention) { in.SpatialShapes = pair(-1, -1) },
		"[65536 65536]":      func(in *vision.Attention) { in.SpatialShapes = pair(1<<16, 1<<16) },
		"LevelStarts":        func(in *vision.Attention) { in.LevelStarts = tensor.Must(tensor.Of([]int32{0, 3})) },
		"int32":              func(in *vision.Attention) { in.SpatialShapes = zeros(2, 2) },
		"[1 * 2 2 * 2]":      func(in *vision.Attention) { in.Locations = zeros(1, 5, 2, 3, 4, 2) },
		"Weights":            func(in *vision.Attention) { in.Weights = zeros(1, 5, 2, 2, 3) },
		"Value":              func(in *vision.Attention) { in.Value = nil },
	} {
		in := good
		spoil(&in)
		_, err := vision.DeformableAttention(nil, nil, in)
		tensortest.Refused(t, err, "vision.DeformableAttention", word)
		_, err = vision.DeformableAttentionBackward(nil, vision.AttentionGrads{}, zeros(1, 5, 2, 3), in)
		tensortest.Refused(t, err, word)
	}
	_, err := vision.DeformableAttentionBackward(nil, vision.AttentionGrads{}, zeros(1, 5, 6), good)
	tensortest.Refused(t, err, "grad", "[1 5 2 3]")
}

// One level of 2×2 pixels, sampled once in its middle.
var attention = vision.Attention{
	Value:         tensor.Must(tensor.Of([]float32{1, 2, 3, 4}, 1, 4, 1, 1)),
	SpatialShapes: tensor.Must(tensor.Of([]int32{2, 2}, 1, 2)),
	LevelStarts:   tensor.Must(tensor.Of([]int32{0})),
	Locations:     tensor.Must(tensor.Of([]float32{0.5, 0.5}, 1, 1, 1, 1, 1, 2)),
	Weights:       tensor.Must(tensor.Of([]float32{2}, 1, 1, 1, 1, 1)),
}

func ExampleDeformableAttention() {
	y, err := vision.DeformableAttention(nil, nil, attention)
	fmt.Println(tensor.Data[float32](y), err)
	// Output: [5] <nil>
}

func ExampleDeformableAttentionBackward() {
	grads, err := vision.DeformableAttentionBackward(nil, vision.AttentionGrads{}, tensor.Must(tensor.Of([]float32{1}, 1, 1, 1, 1)), attention)
	fmt.Println(tensor.Data[float32](grads.Value), tensor.Data[float32](grads.Locations), tensor.Data[float32](grads.Weights), err)
	// Output: [0.5 0.5 0.5 0.5] [4 8] [2.5] <nil>
}

// An encoder layer of Deformable DETR: each pixel is a query, and samples around itself.
func BenchmarkDeformableAttention(b *testing.B) {
	r, shapes := tensortest.NewRand(0), []int32{100, 134, 50, 67, 25, 34, 13, 17}
	in, pixels := withLevels(shapes...)
	var locations []float32
	around := func(pixel, size, levelSize int32) float32 {
		return (float32(pixel)+0.5)/float32(size) + 2*float32(r.NormFloat64())/float32(levelSize)
	}
	for own := range slices.Chunk(shapes, 2) {
		for i := range own[0] * own[1] * 8 * 4 * 4 {
			pixel, level := i/128, shapes[i/4%4*2:]
			locations = append(locations, around(pixel%own[1], own[1], level[1]), around(pixel/own[1], own[0], level[0]))
		}
	}
	in.Value, in.Locations, in.Weights = noise(r, 1, pixels, 8, 32), tensor.Must(tensor.Of(locations, 1, pixels, 8, 4, 4, 2)), noise(r, 1, pixels, 8, 4, 4)
	benchmarkAttention(b, r, in)
}

func benchmarkAttention(b *testing.B, r tensortest.Rand, in vision.Attention) {
	y := tensor.Must(vision.DeformableAttention(nil, nil, in))
	dst := vision.AttentionGrads{Value: noise(r, in.Value.Shape()...), Locations: noise(r, in.Locations.Shape()...), Weights: noise(r, in.Weights.Shape()...)}
	benchmarkPass(b, "forward", func() (*tensor.Tensor, error) { return vision.DeformableAttention(nil, y, in) })
	benchmarkPass(b, "backward", func() (vision.AttentionGrads, error) { return vision.DeformableAttentionBackward(nil, dst, y, in) })
}

// A decoder layer has 300 queries, which sample anywhere.
func BenchmarkDeformableAttentionOfADecoder(b *testing.B) {
	r := tensortest.NewRand(0)
	in, pixels := withLevels(100, 134, 50, 67, 25, 34, 13, 17)
	in.Value, in.Locations, in.Weights = noise(r, 1, pixels, 8, 32), noise(r, 1, 300, 8, 4, 4, 2), noise(r, 1, 300, 8, 4, 4)
	benchmarkAttention(b, r, in)
}
