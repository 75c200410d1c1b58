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

type rotatedScene struct {
	x, boxes *tensor.Tensor
	p        vision.RoIAlignRotatedParams
}

func newRotatedScene(r tensortest.Rand, dtype tensor.DType, boxCount int) rotatedScene {
	n, h, w := 1+r.IntN(2), r.IntN(20), 1+r.IntN(20)
	var boxes []float64
	for range boxCount {
		upTo := func(size int) float64 { return r.Float64() * float64(size) }
		boxes = append(boxes, float64(r.IntN(n)), upTo(w+4)-2, upTo(h+4)-2, float64(r.IntN(2*w))/2, float64(r.IntN(2*h+1))/2, upTo(8)-4)
	}
	return rotatedScene{
		r.Uniform(dtype, -1, 1, n, h, w, tensortest.Pick(r, 0, 1, 3, 19, 70)), r.Holding(dtype, boxes, boxCount, 6),
		vision.RoIAlignRotatedParams{
			PooledHeight: 1 + r.IntN(3), PooledWidth: 1 + r.IntN(4), SpatialScale: tensortest.Pick(r, 0, 0.5, 1, 1, 2),
			SamplingRatio: r.IntN(4), Aligned: r.Coin(), Clockwise: r.Coin(),
		},
	}
}

// tents sums the pixels of a plane under the tent function around (y, x), which is
// bilinear sampling with zeros beyond the edges.
func tents(y, x float64, height, width int, pixel func(number int) float64) (sum float64) {
	for i := range height {
		for j := 0; j < width && math.Abs(y-float64(i)) < 1; j++ {
			if math.Abs(x-float64(j)) < 1 {
				sum += (1 - math.Abs(y-float64(i))) * (1 - math.Abs(x-float64(j))) * pixel(i*width+j)
			}
		}
	}
	return sum
}

func (s rotatedScene) definition() (means []float64) {
	values, height, width, channels := tensortest.Values(s.x), s.x.Shape()[1], s.x.Shape()[2], s.x.Shape()[3]
	along := func(length float64, bin, bins int) (at []float64) {
		if length *= s.p.SpatialScale; !s.p.Aligned {
			length = max(length, 1)
		}
		count := float64(s.p.SamplingRatio)
		if count == 0 {
			count = math.Ceil(length / float64(bins))
		}
		for k := 0.5; k < count; k++ {
			at = append(at, (float64(bin)+k/count)*length/float64(bins)-length/2)
		}
		return at
	}
	for box := range slices.Chunk(tensortest.Values(s.boxes), 6) {
		cx, cy, sin, cos := box[1]*s.p.SpatialScale, box[2]*s.p.SpatialScale, math.Sin(box[5]), math.Cos(box[5])
		if s.p.Aligned {
			cx, cy = cx-0.5, cy-0.5
		}
		if s.p.Clockwise {
			sin = -sin
		}
		for i := range s.p.PooledHeight * s.p.PooledWidth * channels {
			ps, qs := along(box[4], i/channels/s.p.PooledWidth, s.p.PooledHeight), along(box[3], i/channels%s.p.PooledWidth, s.p.PooledWidth)
			mean, pixel := 0.0, func(number int) float64 { return values[(int(box[0])*height*width+number)*channels+i%channels] }
			for k := range len(ps) * len(qs) {
				p, q := ps[k/len(qs)], qs[k%len(qs)]
				if y, x := cy+p*cos-q*sin, cx+p*sin+q*cos; y >= -1 && y <= float64(height) && x >= -1 && x <= float64(width) {
					mean += tents(min(max(y, 0), float64(height-1)), min(max(x, 0), float64(width-1)), height, width, pixel) / float64(len(ps)*len(qs))
				}
			}
			means = append(means, mean)
		}
	}
	return means
}

func TestRotatedFollowsTheDefinition(t *testing.T) {
	tensortest.Seeds(t, 150, func(t *testing.T, r tensortest.Rand) {
		s := newRotatedScene(r, tensortest.Pick(r, tensortest.Floats...), tensortest.Pick(r, 0, 1, 3, 20))
		dst := r.Uniform(s.x.DType(), 1, 2, s.boxes.Shape()[0], s.p.PooledHeight, s.p.PooledWidth, s.x.Shape()[3])
		tensortest.Close(t, tensor.Must(vision.RoIAlignRotated(r.Context(), dst, s.x, s.boxes, s.p)), s.definition(), 1e-5)
	})
}

func (s rotatedScene) expectAdjoint(t *testing.T, r tensortest.Rand) {
	forward := func(cx *compute.Context) (*tensor.Tensor, error) {
		return vision.RoIAlignRotated(cx, nil, s.x, s.boxes, s.p)
	}
	y := tensor.Must(forward(nil))
	grad := r.Uniform(tensor.Float64, -1, 1, y.Shape()...)
	backward := func(cx *compute.Context) (*tensor.Tensor, error) {
		return vision.RoIAlignRotatedBackward(cx, tensortest.NewRand(0).Uniform(tensor.Float64, 1, 2, s.x.Shape()...), grad, s.boxes, s.p)
	}
	expectAdjoint(t, s.x, y, grad, tensor.Must(backward(nil)))
	tensortest.SameOnManyThreads(t, forward)
	tensortest.SameOnManyThreads(t, backward)
}

func TestRotatedBackwardIsTheAdjoint(t *testing.T) {
	tensortest.Seeds(t, 40, func(t *testing.T, r tensortest.Rand) {
		newRotatedScene(r, tensor.Float64, tensortest.Pick(r, 0, 5, 200)).expectAdjoint(t, r)
	})
}

// A box with over 2^20 samples is listed bin by bin.
func TestHugeRotatedBox(t *testing.T) {
	r := tensortest.NewRand(0)
	s := rotatedScene{
		r.Uniform(tensor.Float64, -1, 1, 1, 9, 8, 1), tensor.Must(tensor.Of([]float64{0, 3, 4, 5, 6, 1, 0, 4, 4, 1100, 1000, 2}, 2, 6)),
		vision.RoIAlignRotatedParams{PooledHeight: 2, PooledWidth: 2, SpatialScale: 1},
	}
	tensortest.Close(t, tensor.Must(vision.RoIAlignRotated(nil, nil, s.x, s.boxes, s.p)), s.definition(), 1e-13)
	s.expectAdjoint(t, r)
}

func TestBadRotatedArguments(t *testing.T) {
	x := tensor.Must(tensor.New(tensor.Float32, 2, 4, 4, 3))
	p := vision.RoIAlignRotatedParams{PooledHeight: 2, PooledWidth: 2, SpatialScale: 2, Aligned: true}
	nan, inf := float32(math.NaN()), float32(math.Inf(1))
	for _, box := range [][]float32{
		{2, 0, 0, 1, 1, 0}, {nan, 0, 0, 1, 1, 0}, {0, nan, 0, 1, 1, 0}, {0, 0, 3e38, 1, 1, 0}, {0, 0, 0, -1, 1, 0},
		{0, 0, 0, 1, inf, 0}, {0, 0, 0, 1, 1, inf}, {0, 0, 0, 1e30, 0, 0}, {0, 0, 0, 2000, 2000, 0},
	} {
		_, err := vision.RoIAlignRotated(nil, nil, x, tensor.Must(tensor.Of(box, 1, 6)), p)
		tensortest.Refused(t, err, "vision.RoIAlignRotated: boxes[0]")
	}
	boxes := tensor.Must(tensor.New(tensor.Float32, 1, 6))
	for word, p := range map[string]vision.RoIAlignRotatedParams{
		"SpatialScale": {SpatialScale: -1}, "SamplingRatio": {SamplingRatio: -1}, "PooledHeight": {}, "PooledWidth": {PooledHeight: 1},
	} {
		_, err := vision.RoIAlignRotated(nil, nil, x, boxes, p)
		tensortest.Refused(t, err, word)
	}
	_, err := vision.RoIAlignRotatedBackward(nil, nil, x, boxes, p)
	tensortest.Refused(t, err, "dst", "nil")
	_, err = vision.RoIAlignRotatedBackward(nil, x, x, boxes, p)
	tensortest.Refused(t, err, "grad", "[1 2 2 3]")
}

func ExampleRoIAlignRotated() {
	// After a quarter turn, the box's width runs up the map.
	turned := tensor.Must(tensor.Of([]float32{0, 1, 1, 2, 2, math.Pi / 2}, 1, 6))
	p := vision.RoIAlignRotatedParams{PooledHeight: 2, PooledWidth: 2, SpatialScale: 1, Aligned: true}
	pooled, err := vision.RoIAlignRotated(nil, nil, image, turned, p)
	fmt.Printf("%.1f %v\n", tensor.Data[float32](pooled), err)
	// Output: [3.0 1.0 4.0 2.0] <nil>
}

func ExampleRoIAlignRotatedBackward() {
	upright := tensor.Must(tensor.Of([]float32{0, 1, 1, 2, 2, 0}, 1, 6))
	grad, dst := tensor.Must(tensor.Of([]float32{8}, 1, 1, 1, 1)), tensor.Must(tensor.New(tensor.Float32, image.Shape()...))
	_, err := vision.RoIAlignRotatedBackward(nil, dst, grad, upright, vision.RoIAlignRotatedParams{SpatialScale: 1, Aligned: true})
	fmt.Println(tensor.Data[float32](dst), err)
	// Output: [2 2 2 2] <nil>
}

// noise returns a row-major tensor for a benchmark.
func noise(r tensortest.Rand, shape ...int) *tensor.Tensor {
	t := tensor.Must(tensor.New(tensor.Float32, shape...))
	values := tensor.Data[float32](t)
	for i := range values {
		values[i] = r.Float32()
	}
	return t
}

func benchmarkPass[R any](b *testing.B, name string, run func() (R, error)) {
	b.Run(name, func(b *testing.B) {
		for b.Loop() {
			if _, err := run(); err != nil {
				b.Fatal(err)
			}
		}
	})
}

// The finest level of Oriented R-CNN.
func BenchmarkRoIAlignRotated(b *testing.B) {
	r := tensortest.NewRand(0)
	x, pooled, boxes := noise(r, 1, 200, 304, 256), noise(r, 1000, 7, 7, 256), noise(r, 1000, 6)
	for i := range boxes.Len() {
		tensor.Data[float32](boxes)[i] *= []float32{0, 1216, 800, 128, 128, 3}[i%6]
	}
	p := vision.RoIAlignRotatedParams{SpatialScale: 0.25, SamplingRatio: 2, Aligned: true}
	benchmarkPass(b, "forward", func() (*tensor.Tensor, error) { return vision.RoIAlignRotated(nil, pooled, x, boxes, p) })
	benchmarkPass(b, "backward", func() (*tensor.Tensor, error) { return vision.RoIAlignRotatedBackward(nil, x, pooled, boxes, p) })
}
