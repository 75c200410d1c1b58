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

// A scene is random arguments of RoIAlign. Coordinates are eighths and bins are
// powers of two, so that a sample on a border is exactly on it in any precision.
type scene struct {
	x, boxes *tensor.Tensor
	vision.RoIAlignParams
}

func newScene(r tensortest.Rand, dtype tensor.DType, boxCount int) scene {
	n, h, w := 1+r.IntN(2), 1+r.IntN(20), 1+r.IntN(20)
	var boxes []float64
	for range boxCount {
		corner := func(size int) float64 { return float64(r.IntN(3*size+16)-size-8)/2 + 0.125 }
		boxes = append(boxes, float64(r.IntN(n)), corner(w), corner(h), corner(w), corner(h))
	}
	return scene{
		r.Uniform(dtype, -1, 1, n, h, w, tensortest.Pick(r, 1, 3, 19, 70)), r.Holding(dtype, boxes, boxCount, 5),
		vision.RoIAlignParams{
			PooledHeight: tensortest.Pick(r, 1, 2, 4), PooledWidth: tensortest.Pick(r, 1, 2, 8), SpatialScale: tensortest.Pick(r, 0.5, 1, 2),
			SamplingRatio: tensortest.Pick(r, 0, -1, 1, 2, 4), Aligned: r.Coin(),
		},
	}
}

type sample struct{ value, y, x float64 }

// eachBin visits the samples of every output element, straight from the definition.
func (s scene) eachBin(visit func(samples []sample)) {
	values, boxes := tensortest.Values(s.x), tensortest.Values(s.boxes)
	height, width, channels := s.x.Shape()[1], s.x.Shape()[2], s.x.Shape()[3]
	read := func(image, channel int, y, x float64) (sum float64) {
		if y < -1 || y > float64(height) || x < -1 || x > float64(width) {
			return 0
		}
		y, x = min(max(y, 0), float64(height-1)), min(max(x, 0), float64(width-1))
		for i := int(y); i <= min(int(y)+1, height-1); i++ {
			for j := int(x); j <= min(int(x)+1, width-1); j++ {
				sum += (1 - math.Abs(y-float64(i))) * (1 - math.Abs(x-float64(j))) * values[((image*height+i)*width+j)*channels+channel]
			}
		}
		return sum
	}
	along := func(from, to float64, bin, bins int) (at []float64) {
		start, length := from*s.SpatialScale-0.5, (to-from)*s.SpatialScale
		if !s.Aligned {
			start, length = start+0.5, max(length, 1)
		}
		count := float64(s.SamplingRatio)
		if count <= 0 {
			count = math.Ceil(length / float64(bins))
		}
		for k := 0.5; k < count; k++ {
			at = append(at, start+(float64(bin)*length+k*length/count)/float64(bins))
		}
		return at
	}
	for box := range slices.Chunk(boxes, 5) {
		for i := range s.PooledHeight * s.PooledWidth * channels {
			var samples []sample
			for _, y := range along(box[2], box[4], i/channels/s.PooledWidth, s.PooledHeight) {
				for _, x := range along(box[1], box[3], i/channels%s.PooledWidth, s.PooledWidth) {
					samples = append(samples, sample{read(int(box[0]), i%channels, y, x), y, x})
				}
			}
			visit(samples)
		}
	}
}

func TestMeansFollowTheDefinition(t *testing.T) {
	tensortest.Seeds(t, 120, func(t *testing.T, r tensortest.Rand) {
		s := newScene(r, tensortest.Pick(r, tensortest.Floats...), tensortest.Pick(r, 0, 3, 3, 20))
		var want []float64
		s.eachBin(func(samples []sample) {
			mean := 0.0
			for _, at := range samples {
				mean += at.value / float64(len(samples))
			}
			want = append(want, mean)
		})
		dst := r.Blank(s.x.DType(), s.boxes.Shape()[0], s.PooledHeight, s.PooledWidth, s.x.Shape()[3])
		tensortest.Close(t, tensor.Must(vision.RoIAlign(r.Context(), dst, s.x, s.boxes, s.RoIAlignParams)), want, 4e-6)
	})
}

func TestMaximaAreSamplesThatNoneExceeds(t *testing.T) {
	tensortest.Seeds(t, 80, func(t *testing.T, r tensortest.Rand) {
		s := newScene(r, tensor.Float64, tensortest.Pick(r, 1, 4))
		if s.x.Shape()[3] < 4 && r.IntN(4) == 0 { // more samples in a bin than are listed at a time
			s.PooledHeight, s.SamplingRatio = 1, 64
		}
		got, err := vision.RoIAlignMax(r.Context(), vision.Maxima{}, s.x, s.boxes, s.RoIAlignParams)
		if err != nil {
			t.Fatal(err)
		}
		var values, ys, xs []float64
		s.eachBin(func(samples []sample) {
			best := sample{-math.MaxFloat32, -1, -1}
			for _, at := range samples {
				if at.value > best.value+1e-12 {
					best = at
				}
			}
			values, ys, xs = append(values, best.value), append(ys, best.y), append(xs, best.x)
		})
		tensortest.Close(t, got.Values, values, 1e-12)
		tensortest.Close(t, got.Y, ys, 1e-12)
		tensortest.Close(t, got.X, xs, 1e-12)
	})
}

// ⟨forward(x), g⟩ = ⟨x, backward(g)⟩.
func expectAdjoint(t *testing.T, x, forward, grad, backward *tensor.Tensor) {
	t.Helper()
	dot := func(a, b *tensor.Tensor) (sum float64) {
		values := tensortest.Values(b)
		for i, v := range tensortest.Values(a) {
			sum += v * values[i]
		}
		return sum
	}
	if left, right := dot(forward, grad), dot(x, backward); !(math.Abs(left-right) < 1e-9) {
		t.Errorf("the products are %v and %v", left, right)
	}
}

func TestBackwardIsTheAdjoint(t *testing.T) {
	tensortest.Seeds(t, 80, func(t *testing.T, r tensortest.Rand) {
		s := newScene(r, tensor.Float64, tensortest.Pick(r, 0, 5, 200))
		y := tensor.Must(vision.RoIAlign(nil, nil, s.x, s.boxes, s.RoIAlignParams))
		grad, dirty := r.Uniform(tensor.Float64, -1, 1, y.Shape()...), r.Uniform(tensor.Float64, 1, 2, s.x.Shape()...)
		expectAdjoint(t, s.x, y, grad, tensor.Must(vision.RoIAlignBackward(nil, dirty, grad, s.boxes, s.RoIAlignParams)))

		s.SamplingRatio = 2
		found, err := vision.RoIAlignMax(nil, vision.Maxima{}, s.x, s.boxes, s.RoIAlignParams)
		if err != nil {
			t.Fatal(err)
		}
		for i, at := range tensor.Data[float64](found.Y) {
			if at == -1 { // the mark of an empty bin
				tensor.Data[float64](found.Values)[i] = 0
			}
		}
		expectAdjoint(t, s.x, found.Values, grad, tensor.Must(vision.RoIAlignMaxBackward(nil, dirty, grad, s.boxes, found)))
	})
}

// Each element has a place of its own, which is more than a list of samples can share.
func TestMaxBackwardWithAnyPlaces(t *testing.T) {
	const side, channels = 5, 300
	r := tensortest.NewRand(0)
	grad, boxes := r.Uniform(tensor.Float64, -1, 1, 2, 1, 1, channels), r.Blank(tensor.Float64, 2, 5)
	found := vision.Maxima{X: r.Uniform(tensor.Float64, 0, side-1, grad.Shape()...), Y: r.Uniform(tensor.Float64, 0, side-1, grad.Shape()...)}
	xs, ys, want := tensortest.Values(found.X), tensortest.Values(found.Y), make([]float64, side*side*channels)
	for i, g := range tensortest.Values(grad) {
		for pixel := range side * side {
			want[pixel*channels+i%channels] += g * max(1-math.Abs(ys[i]-float64(pixel/side)), 0) * max(1-math.Abs(xs[i]-float64(pixel%side)), 0)
		}
	}
	backward := func(cx *compute.Context) (*tensor.Tensor, error) {
		return vision.RoIAlignMaxBackward(cx, tensor.Must(tensor.New(tensor.Float64, 1, side, side, channels)), grad, boxes, found)
	}
	tensortest.Close(t, tensor.Must(backward(nil)), want, 1e-14)
	tensortest.SameOnManyThreads(t, backward)
}

// Boxes that cover the map have more taps than the backward pass holds at a time.
func TestManyTapsOnAnyThreads(t *testing.T) {
	const count, side = 300, 150
	r := tensortest.NewRand(0)
	boxes := r.Holding(tensor.Float64, slices.Repeat([]float64{0, 0.3, 1.2, side - 2, side}, count), count, 5)
	x, grad := r.Uniform(tensor.Float64, -1, 1, 1, side, side, 2), r.Uniform(tensor.Float64, -1, 1, count, 3, 3, 2)
	p := vision.RoIAlignParams{PooledHeight: 3, PooledWidth: 3, SpatialScale: 1}
	forward := func(cx *compute.Context) (*tensor.Tensor, error) { return vision.RoIAlign(cx, nil, x, boxes, p) }
	backward := func(cx *compute.Context) (*tensor.Tensor, error) {
		return vision.RoIAlignBackward(cx, tensor.Must(tensor.New(tensor.Float64, x.Shape()...)), grad, boxes, p)
	}
	expectAdjoint(t, x, tensor.Must(forward(nil)), grad, tensor.Must(backward(nil)))
	tensortest.SameOnManyThreads(t, forward)
	tensortest.SameOnManyThreads(t, backward)
}

func TestInfinitePixelUnderAWeightOfZero(t *testing.T) {
	x := tensor.Must(tensor.Of([]float32{1, float32(math.Inf(1)), 1, 1, 1, 1}, 1, 3, 2, 1))
	boxes := tensor.Must(tensor.Of([]float32{0, 0.5, 0, 1.5, 1}, 1, 5)) // x is sampled at 0.75 and 1.25
	p := vision.RoIAlignParams{PooledHeight: 1, PooledWidth: 1, SpatialScale: 1, SamplingRatio: 2}
	tensortest.Close(t, tensor.Must(vision.RoIAlign(nil, nil, x, boxes, p)), []float64{math.NaN()}, 0)
}

func TestBadArguments(t *testing.T) {
	x := tensor.Must(tensor.New(tensor.Float32, 2, 4, 4, 3))
	p := vision.RoIAlignParams{PooledHeight: 2, PooledWidth: 2, SpatialScale: 1}
	nan, inf := float32(math.NaN()), float32(math.Inf(1))
	for word, boxes := range map[string][][]float32{
		"an image number in [0, 2)": {{2, 0, 0, 1, 1}, {-1, 0, 0, 1, 1}, {nan, 0, 0, 1, 1}},
		"finite corners":            {{0, nan, 0, 1, 1}, {0, 0, 0, 1, inf}, {0, 0, 0, -inf, 1}, {0, 0, 0, 1e30, 1}},
	} {
		for _, box := range boxes {
			_, err := vision.RoIAlign(nil, nil, x, tensor.Must(tensor.Of(box, 1, 5)), p)
			tensortest.Refused(t, err, "vision.RoIAlign: boxes[0]", word)
		}
	}
	boxes := tensor.Must(tensor.New(tensor.Float32, 1, 5))
	_, err := vision.RoIAlign(nil, nil, x, boxes, vision.RoIAlignParams{PooledHeight: 2, PooledWidth: 2})
	tensortest.Refused(t, err, "SpatialScale")
	_, err = vision.RoIAlign(nil, nil, x, boxes, vision.RoIAlignParams{SpatialScale: 1})
	tensortest.Refused(t, err, "PooledHeight")
	_, err = vision.RoIAlignBackward(nil, nil, x, boxes, p)
	tensortest.Refused(t, err, "dst", "nil")
	_, err = vision.RoIAlignBackward(nil, x, x, boxes, p)
	tensortest.Refused(t, err, "grad", "[1 * * 3]")
}

// The finest level of Mask R-CNN.
func BenchmarkRoIAlignMax(b *testing.B) {
	r := tensortest.NewRand(0)
	x, boxes := noise(r, 1, 200, 304, 256), noise(r, 1000, 5)
	for box := range slices.Chunk(tensor.Data[float32](boxes), 5) {
		box[0], box[1], box[2] = 0, 1088*box[1], 672*box[2]
		box[3], box[4] = box[1]+128*box[3], box[2]+128*box[4]
	}
	p := vision.RoIAlignParams{PooledHeight: 7, PooledWidth: 7, SpatialScale: 0.25, SamplingRatio: 2, Aligned: true}
	found, _ := vision.RoIAlignMax(nil, vision.Maxima{}, x, boxes, p)
	gradX := noise(r, x.Shape()...)
	benchmarkPass(b, "forward", func() (vision.Maxima, error) { return vision.RoIAlignMax(nil, found, x, boxes, p) })
	benchmarkPass(b, "backward", func() (*tensor.Tensor, error) {
		return vision.RoIAlignMaxBackward(nil, gradX, found.Values, boxes, found)
	})
}
