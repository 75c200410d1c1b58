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

// poolSampler returns the clamping sampler of x, from its definition.
func poolSampler(x *tensor.Tensor) func(image, channel int, y, x float64) float64 {
	read, height, width := poolReader(x), float64(x.Shape()[1]), float64(x.Shape()[2])
	return func(image, channel int, y, x float64) float64 {
		if !(y >= -1 && y <= height && x >= -1 && x <= width) {
			return 0
		}
		return tents(min(max(y, 0), height-1), min(max(x, 0), width-1), int(height), int(width), func(pixel int) float64 { return read(image, channel, pixel) })
	}
}

// poolPlaces draws eighths from lo to hi, and now and then what is no place at all.
func poolPlaces(r tensortest.Rand, dtype tensor.DType, lo, hi int, shape ...int) *tensor.Tensor {
	values := make([]float64, tensor.Must(tensor.New(dtype, shape...)).Len())
	for i := range values {
		if values[i] = float64(8*lo+r.IntN(8*(hi-lo)+1)) / 8; r.IntN(50) == 0 {
			values[i] = tensortest.Pick(r, math.NaN(), math.Inf(1), math.Inf(-1))
		}
	}
	return r.Holding(dtype, values, shape...)
}

// poolMap returns a map that is sometimes empty.
func poolMap(r tensortest.Rand, dtype tensor.DType, channels int) *tensor.Tensor {
	shape := []int{1 + r.IntN(5), 1 + r.IntN(8), 1 + r.IntN(8), channels}
	if r.IntN(6) == 0 {
		shape[r.IntN(4)] = 0
	}
	return r.Uniform(dtype, -1, 1, shape...)
}

func TestRoICrop(t *testing.T) {
	tensortest.Seeds(t, 80, func(t *testing.T, r tensortest.Rand) {
		x, each := poolMap(r, tensortest.Pick(r, tensortest.Floats...), tensortest.Pick(r, 1, 19)), r.IntN(3)
		read, height, width := poolReader(x), x.Shape()[1], x.Shape()[2]
		rows := tensortest.Pick(r, 1, 3, 5, 260)
		grid := poolPlaces(r, x.DType(), -tensortest.Pick(r, 0, 2), tensortest.Pick(r, 0, 1, 2), each*x.Shape()[0], rows, 4, 2)
		var want []float64
		for at := range slices.Chunk(tensortest.Values(grid), 2) {
			for channel := range x.Shape()[3] {
				pixel := func(pixel int) float64 { return read(len(want)/(each*rows*4*x.Shape()[3]), channel, pixel) }
				want = append(want, tents((at[0]+1)*float64(height-1)/2, (at[1]+1)*float64(width-1)/2, height, width, pixel))
			}
		}
		got := tensor.Must(vision.RoICrop(r.Context(), nil, x, grid))
		if tensortest.Close(t, got, want, 1e-6); x.DType() == tensor.Float64 {
			poolBackward(t, r, x, got, func(cx *compute.Context, dst, grad *tensor.Tensor) (*tensor.Tensor, error) {
				return vision.RoICropBackward(cx, dst, grad, grid)
			})
		}
	})
}

func TestRotatedFeatureAlign(t *testing.T) {
	tensortest.Seeds(t, 80, func(t *testing.T, r tensortest.Rand) {
		x := poolMap(r, tensortest.Pick(r, tensortest.Floats...), tensortest.Pick(r, 1, 19))
		p := vision.RotatedFeatureAlignParams{SpatialScale: tensortest.Pick(r, 0.5, 1), Points: tensortest.Pick(r, 1, 5)}
		sample, shape, want := poolSampler(x), x.Shape(), tensortest.Values(x)
		boxes := poolPlaces(r, x.DType(), -2, 10, shape[0], shape[1], shape[2], 5)
		values := tensortest.Values(boxes)
		for i := range want {
			box, image := values[i/shape[3]*5:], i/(len(want)/shape[0])
			want[i] += sample(image, i%shape[3], p.SpatialScale*box[0], p.SpatialScale*box[1])
			for corner := range p.Points - 1 {
				a, b, sin, cos := (float64(corner/2)-0.5)*box[2], (float64(corner%2)-0.5)*box[3], math.Sin(box[4]), math.Cos(box[4])
				want[i] += sample(image, i%shape[3], p.SpatialScale*(box[0]+a*sin+b*cos), p.SpatialScale*(box[1]+a*cos-b*sin))
			}
		}
		got := tensor.Must(vision.RotatedFeatureAlign(r.Context(), nil, x, boxes, p))
		if tensortest.Close(t, got, want, 1e-5); x.DType() == tensor.Float64 {
			poolBackward(t, r, x, got, func(cx *compute.Context, dst, grad *tensor.Tensor) (*tensor.Tensor, error) {
				return vision.RotatedFeatureAlignBackward(cx, dst, grad, boxes, p)
			})
		}
		tensortest.Close(t, tensor.Must(vision.RotatedFeatureAlign(nil, x, x, boxes, p)), want, 1e-5) // in place
	})
}

func TestBorderAlign(t *testing.T) {
	tensortest.Seeds(t, 80, func(t *testing.T, r tensortest.Rand) {
		x := poolMap(r, tensortest.Pick(r, tensortest.Floats...), 4*tensortest.Pick(r, 1, 19))
		sample, count, channels, p := poolSampler(x), r.IntN(7), x.Shape()[3]/4, vision.BorderAlignParams{PoolSize: tensortest.Pick(r, 1, 2, 8)}
		boxes := poolPlaces(r, x.DType(), -2, 9, x.Shape()[0], count, 4)
		got := poolOK(vision.BorderAlign(r.Context(), vision.Indexed{}, x, boxes, p))
		corners, indices, want := tensortest.Values(boxes), tensortest.Values(got.Indices), make([]float64, got.Values.Len())
		for i := range want {
			box, samples := corners[i/(4*channels)*4:], make([]float64, p.PoolSize+1)
			for t := range samples {
				dx, dy := float64(t)*(box[2]-box[0])/float64(p.PoolSize), float64(t)*(box[3]-box[1])/float64(p.PoolSize)
				at := [4][2]float64{{box[1], box[0] + dx}, {box[1] + dy, box[0]}, {box[3], box[2] - dx}, {box[3] - dy, box[2]}}[i/channels%4]
				samples[t] = sample(i/(count*4*channels), i%(4*channels), at[0], at[1])
			}
			want[i] = slices.Max(samples)
			if won := samples[int(indices[i])]; won < want[i]-1e-6 || won == 0 && slices.Index(samples, 0) != int(indices[i]) {
				t.Fatalf("value %d comes from point %v of %v", i, indices[i], samples)
			}
		}
		if tensortest.Close(t, got.Values, want, 1e-6); x.DType() == tensor.Float64 {
			poolBackward(t, r, x, got.Values, func(cx *compute.Context, dst, grad *tensor.Tensor) (*tensor.Tensor, error) {
				return vision.BorderAlignBackward(cx, dst, grad, boxes, got.Indices, p)
			})
		}
	})
}

// Point 1 can be at 0 in float32, and far away in the reference's float64.
func TestHugeBorderThatCancelsInOnePrecision(t *testing.T) {
	tensortest.Seeds(t, 20, func(t *testing.T, r tensortest.Rand) {
		far := (1 + r.Float32()) * 1e30 * tensortest.Pick[float32](r, 1, -1)
		box, grad := tensor.Must(tensor.Of([]float32{far, 0, math.Nextafter32(-2*far, tensortest.Pick(r, -3*far, 0)), 0}, 1, 1, 4)), tensor.Must(tensor.Of([]float32{1, 0, 0, 0}, 1, 1, 4, 1))
		dst, indices := r.Blank(tensor.Float32, 1, 1, 1, 4), tensor.Must(tensor.Of([]int32{1, 0, 0, 0}, 1, 1, 4, 1))
		poolOK(vision.BorderAlignBackward(&compute.Context{Reference: true}, dst, grad, box, indices, vision.BorderAlignParams{PoolSize: 3}))
		if got := tensortest.Values(dst)[0]; got != 0 && got != 1 {
			t.Errorf("the only pixel has %v of the gradient", got)
		}
	})
}

func TestBadResamplingArguments(t *testing.T) {
	zeros := func(shape ...int) *tensor.Tensor { return tensor.Must(tensor.New(tensor.Float32, shape...)) }
	x, steps := zeros(2, 3, 3, 4), vision.BorderAlignParams{PoolSize: 2}
	_, err := vision.RoICrop(nil, nil, x, zeros(3, 1, 1, 2))
	tensortest.Refused(t, err, "grid", "a multiple of 2 crops")
	_, err = vision.RoICropBackward(nil, x, x, zeros(2, 1, 1, 2))
	tensortest.Refused(t, err, "grad", "[2 1 1 4]")
	_, err = vision.RotatedFeatureAlign(nil, nil, x, zeros(2, 3, 3, 5), vision.RotatedFeatureAlignParams{SpatialScale: 1, Points: 4})
	tensortest.Refused(t, err, "Points")
	_, err = vision.RotatedFeatureAlignBackward(nil, nil, x, x, vision.RotatedFeatureAlignParams{SpatialScale: 1, Points: 1})
	tensortest.Refused(t, err, "boxes", "[2 3 3 5]")
	_, err = vision.BorderAlign(nil, vision.Indexed{}, x, zeros(2, 1, 4), vision.BorderAlignParams{})
	tensortest.Refused(t, err, "PoolSize")
	_, err = vision.BorderAlign(nil, vision.Indexed{}, zeros(2, 3, 3, 5), zeros(2, 1, 4), steps)
	tensortest.Refused(t, err, "a multiple of 4 channels")
	indices := tensor.Must(tensor.Of([]int32{0, 1, 2, 3, 0, 0, 0, 0}, 2, 1, 4, 1))
	_, err = vision.BorderAlignBackward(nil, x, zeros(2, 1, 4, 1), zeros(2, 1, 4), indices, steps)
	tensortest.Refused(t, err, "indices", "[0, 3)", "3 at position 3")
}

func ExampleRoICrop() {
	grid := tensor.Must(tensor.Of([]float32{-1, 1, 0, 0}, 1, 1, 2, 2)) // the top right pixel, and the middle
	crop, err := vision.RoICrop(nil, nil, image, grid)
	fmt.Println(tensor.Data[float32](crop), err)
	// Output: [2 2.5] <nil>
}

func ExampleRotatedFeatureAlign() {
	boxes := tensor.Must(tensor.New(tensor.Float32, 1, 2, 2, 5)) // all centred on the first pixel
	aligned, err := vision.RotatedFeatureAlign(nil, nil, image, boxes, vision.RotatedFeatureAlignParams{SpatialScale: 1, Points: 1})
	fmt.Println(tensor.Data[float32](aligned), err)
	// Output: [2 3 4 5] <nil>
}

func ExampleBorderAlign() {
	same := tensor.Must(tensor.Strided([]float32{1, 2, 3, 4}, []int{1, 2, 2, 4}, []int{4, 2, 1, 0})) // for all four sides
	whole := tensor.Must(tensor.Of([]float32{0, 0, 1, 1}, 1, 1, 4))
	found, err := vision.BorderAlign(nil, vision.Indexed{}, same, whole, vision.BorderAlignParams{PoolSize: 10})
	fmt.Println(tensor.Data[float32](found.Values), tensor.Data[int32](found.Indices), err)
	// Output: [2 3 4 4] [10 10 0 0] <nil>
}

// Faster R-CNN with crops in place of pooling.
func BenchmarkRoICrop(b *testing.B) {
	r := tensortest.NewRand(0)
	x, crops, grid := noise(r, 1, 50, 76, 512), noise(r, 300, 14, 14, 512), noise(r, 300, 14, 14, 2)
	boxes, places := tensor.Data[float32](poolProposals(r, 300)), tensor.Data[float32](grid)
	for i := range len(places) / 2 {
		box := boxes[i/196*5:]
		places[2*i], places[2*i+1] = (box[2]+(box[4]-box[2])*float32(i/14%14)/13)/400-1, (box[1]+(box[3]-box[1])*float32(i%14)/13)/608-1
	}
	benchmarkPass(b, "forward", func() (*tensor.Tensor, error) { return vision.RoICrop(nil, crops, x, grid) })
	benchmarkPass(b, "backward", func() (*tensor.Tensor, error) { return vision.RoICropBackward(nil, x, crops, grid) })
}

// The finest level of R3Det.
func BenchmarkRotatedFeatureAlign(b *testing.B) {
	r, p := tensortest.NewRand(0), vision.RotatedFeatureAlignParams{SpatialScale: 0.125, Points: 5}
	x, y, boxes := noise(r, 2, 128, 128, 256), noise(r, 2, 128, 128, 256), noise(r, 2, 128, 128, 5)
	for i := range boxes.Len() / 5 {
		box := tensor.Data[float32](boxes)[5*i:]
		copy(box, []float32{8 * (float32(i/128%128) + box[0]), 8 * (float32(i%128) + box[1]), 16 + 48*box[2], 16 + 48*box[3], 3 * box[4]})
	}
	benchmarkPass(b, "forward", func() (*tensor.Tensor, error) { return vision.RotatedFeatureAlign(nil, y, x, boxes, p) })
	benchmarkPass(b, "backward", func() (*tensor.Tensor, error) { return vision.RotatedFeatureAlignBackward(nil, x, y, boxes, p) })
}

// The finest level of BorderDet.
func BenchmarkBorderAlign(b *testing.B) {
	r, p := tensortest.NewRand(0), vision.BorderAlignParams{PoolSize: 10}
	x, dx, boxes := noise(r, 1, 100, 152, 4*256), noise(r, 1, 100, 152, 4*256), noise(r, 1, 100*152, 4)
	for i := range boxes.Len() / 4 {
		box, y, x := tensor.Data[float32](boxes)[4*i:], float32(i/152), float32(i%152)
		copy(box, []float32{x - 1 - 4*box[0], y - 1 - 4*box[1], x + 1 + 4*box[2], y + 1 + 4*box[3]})
	}
	found := poolOK(vision.BorderAlign(nil, vision.Indexed{}, x, boxes, p))
	benchmarkPass(b, "forward", func() (vision.Indexed, error) { return vision.BorderAlign(nil, found, x, boxes, p) })
	benchmarkPass(b, "backward", func() (*tensor.Tensor, error) {
		return vision.BorderAlignBackward(nil, dx, found.Values, boxes, found.Indices, p)
	})
}
