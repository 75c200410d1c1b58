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

// A movedScene has offsets that are eighths too.
type movedScene struct {
	scene
	offsets *tensor.Tensor
	p       vision.DeformRoIPoolParams
}

func newMovedScene(r tensortest.Rand, dtype tensor.DType, boxCount int) movedScene {
	s := newScene(r, dtype, boxCount)
	return movedScene{s, poolPlaces(r, dtype, -1, 1, boxCount, 2, s.PooledHeight, s.PooledWidth), vision.DeformRoIPoolParams{
		PooledHeight: s.PooledHeight, PooledWidth: s.PooledWidth, SpatialScale: s.SpatialScale, SamplingRatio: tensortest.Pick(r, 0, 1, 2, 4), Gamma: 0.25,
	}}
}

// crowded returns one box whose samples are so many that they are taken in runs.
func crowded(r tensortest.Rand) movedScene {
	s := newMovedScene(r, tensor.Float64, 1)
	s.x, s.p.SamplingRatio = r.Uniform(tensor.Float64, -1, 1, append(slices.Clone(s.x.Shape()[:3]), 1)...), 128
	return s
}

// eachSample visits those of every bin, straight from the definition. sides are the box's width and height.
func (s movedScene) eachSample(visit func(image, box, bin int, y, x, share float64, sides [2]float64)) {
	boxes, offsets, bins := tensortest.Values(s.boxes), tensortest.Values(s.offsets), s.PooledHeight*s.PooledWidth
	for i := range len(boxes) / 5 * bins {
		box, bin := i/bins, i%bins
		var sides [2]float64
		along := func(axis, index, count int) (at []float64) {
			from := boxes[5*box+1+axis] * s.SpatialScale
			length, samples := boxes[5*box+3+axis]*s.SpatialScale-from, float64(s.p.SamplingRatio)
			if sides[axis] = length; samples == 0 {
				samples = math.Ceil(length / float64(count))
			}
			for k := 0.5; k < samples; k++ {
				at = append(at, from-0.5+s.p.Gamma*length*offsets[(2*box+axis)*bins+bin]+(float64(index)*length+k*length/samples)/float64(count))
			}
			return at
		}
		xs, ys := along(0, bin%s.PooledWidth, s.PooledWidth), along(1, bin/s.PooledWidth, s.PooledHeight)
		for k := range len(ys) * len(xs) {
			visit(int(boxes[5*box]), box, bin, ys[k/len(xs)], xs[k%len(xs)], 1/float64(len(ys)*len(xs)), sides)
		}
	}
}

func TestDeformRoIPoolFollowsTheDefinition(t *testing.T) {
	tensortest.Seeds(t, 50, func(t *testing.T, r tensortest.Rand) {
		s := newMovedScene(r, tensortest.Pick(r, tensortest.Floats...), tensortest.Pick(r, 0, 1, 3, 17))
		if r.IntN(3) == 0 {
			s = crowded(r)
		}
		got := tensor.Must(vision.DeformRoIPool(r.Context(), nil, s.x, s.boxes, s.offsets, s.p))
		sample, channels, want := poolSampler(s.x), s.x.Shape()[3], make([]float64, got.Len())
		s.eachSample(func(image, box, bin int, y, x, share float64, _ [2]float64) {
			for channel := range channels {
				want[(box*s.PooledHeight*s.PooledWidth+bin)*channels+channel] += share * sample(image, channel, y, x)
			}
		})
		tensortest.Close(t, got, want, 4e-6)
	})
}

func TestDeformRoIPoolBackward(t *testing.T) {
	tensortest.Seeds(t, 25, func(t *testing.T, r tensortest.Rand) {
		s := newMovedScene(r, tensor.Float64, tensortest.Pick(r, 0, 3, 17))
		if r.IntN(2) == 0 {
			s = crowded(r)
		}
		pooled := tensor.Must(vision.DeformRoIPool(nil, nil, s.x, s.boxes, s.offsets, s.p))
		poolBackward(t, r, s.x, pooled, func(cx *compute.Context, dst, grad *tensor.Tensor) (*tensor.Tensor, error) {
			grads, err := vision.DeformRoIPoolBackward(cx, vision.DeformRoIPoolGrads{X: dst}, grad, s.x, s.boxes, s.offsets, s.p)
			return grads.X, err
		})

		read, grad, want := poolReader(s.x), tensortest.Values(pooled), make([]float64, s.offsets.Len())
		height, width, channels, bins := s.x.Shape()[1], s.x.Shape()[2], s.x.Shape()[3], s.PooledHeight*s.PooledWidth
		s.eachSample(func(image, box, bin int, y, x, share float64, sides [2]float64) {
			if !(y >= -1 && y <= float64(height) && x >= -1 && x <= float64(width)) {
				return
			}
			y0, x0 := min(int(max(y, 0)), height-1), min(int(max(x, 0)), width-1)
			y1, x1 := min(y0+1, height-1), min(x0+1, width-1)
			for c := range channels {
				at, g := func(y, x int) float64 { return read(image, c, y*width+x) }, s.p.Gamma*share*grad[(box*bins+bin)*channels+c]
				want[2*box*bins+bin] += sides[0] * g * ((float64(y1)-y)*(at(y0, x1)-at(y0, x0)) + (y-float64(y0))*(at(y1, x1)-at(y1, x0)))
				want[(2*box+1)*bins+bin] += sides[1] * g * ((float64(x1)-x)*(at(y1, x0)-at(y0, x0)) + (x-float64(x0))*(at(y1, x1)-at(y0, x1)))
			}
		})
		grads := poolOK(vision.DeformRoIPoolBackward(nil, vision.DeformRoIPoolGrads{}, pooled, s.x, s.boxes, s.offsets, s.p))
		tensortest.Close(t, grads.Offsets, want, 1e-10)
	})
}

func TestDeformRoIPoolSlopesAreFiniteDifferences(t *testing.T) {
	r, p := tensortest.NewRand(0), vision.DeformRoIPoolParams{SpatialScale: 1, Gamma: 0.1}
	x, grad := r.Uniform(tensor.Float64, -1, 1, 1, 12, 14, 3), r.Uniform(tensor.Float64, -1, 1, 1, 2, 3, 3)
	box, moves := tensor.Must(tensor.Of([]float64{0, 2.3, 2.1, 10.9, 8.7}, 1, 5)), tensortest.Values(r.Uniform(tensor.Float64, -1, 1, 12))
	offsets, weights := tensor.Must(tensor.Of(moves, 1, 2, 2, 3)), tensortest.Values(grad)
	const step = 1e-6
	want := make([]float64, len(moves))
	for i, move := range slices.Clone(moves) {
		for _, sign := range []float64{1, -1} {
			moves[i] = move + sign*step
			for j, v := range tensortest.Values(tensor.Must(vision.DeformRoIPool(nil, r.Blank(tensor.Float64, grad.Shape()...), x, box, offsets, p))) {
				want[i] += sign * v * weights[j] / (2 * step)
			}
		}
		moves[i] = move
	}
	tensortest.Close(t, poolOK(vision.DeformRoIPoolBackward(nil, vision.DeformRoIPoolGrads{}, grad, x, box, offsets, p)).Offsets, want, 1e-7)
}

// A ramp's mean over a bin is its value in the middle. A float32 sum of each sample would miss that.
func TestDeformRoIPoolWithTheMostSamples(t *testing.T) {
	ramp, box := tensor.Must(tensor.Of([]float32{0, 1, 2, 3}, 1, 1, 4, 1)), tensor.Must(tensor.Of([]float32{0, 0.7, 0, 2.9, 1}, 1, 5))
	p := vision.DeformRoIPoolParams{PooledHeight: 1, PooledWidth: 2, SpatialScale: 1, SamplingRatio: 1 << 16, Gamma: 0.1}
	offsets := tensor.Must(tensor.Of([]float32{1, -1, 0, 0}, 1, 2, 1, 2))
	tensortest.Close(t, tensor.Must(vision.DeformRoIPool(nil, nil, ramp, box, offsets, p)), []float64{0.97, 1.63}, 1e-6)
}

func TestBadDeformRoIPoolArguments(t *testing.T) {
	p, grad := vision.DeformRoIPoolParams{PooledHeight: 1, PooledWidth: 1, SpatialScale: 1}, tensor.Must(tensor.New(tensor.Float32, 1, 1, 1, 1))
	_, err := vision.DeformRoIPool(nil, nil, image, box, image, p)
	tensortest.Refused(t, err, "offsets", "[1 2 1 1]")
	_, err = vision.DeformRoIPoolBackward(nil, vision.DeformRoIPoolGrads{Offsets: image}, grad, image, box, nil, p)
	tensortest.Refused(t, err, "dst.Offsets", "no offsets")
	_, err = vision.DeformRoIPoolBackward(nil, vision.DeformRoIPoolGrads{}, image, image, box, nil, p)
	tensortest.Refused(t, err, "grad", "[1 1 1 1]")
	p.Gamma = math.NaN()
	_, err = vision.DeformRoIPool(nil, nil, image, box, nil, p)
	tensortest.Refused(t, err, "Gamma")
}

func ExampleDeformRoIPool() {
	// The box is the first pixel, and its one bin moves down by half of its height.
	first, offsets := tensor.Must(tensor.Of([]float32{0, 0, 0, 1, 1}, 1, 5)), tensor.Must(tensor.Of([]float32{0, 1}, 1, 2, 1, 1))
	p := vision.DeformRoIPoolParams{PooledHeight: 1, PooledWidth: 1, SpatialScale: 1, Gamma: 0.5}
	pooled, err := vision.DeformRoIPool(nil, nil, image, first, offsets, p)
	fmt.Println(tensor.Data[float32](pooled), err)
	// Output: [2] <nil>
}

// Faster R-CNN with deformable pooling, on the second level of an FPN.
func BenchmarkDeformRoIPool(b *testing.B) {
	r, p := tensortest.NewRand(0), vision.DeformRoIPoolParams{SpatialScale: 0.125, SamplingRatio: 2, Gamma: 0.1}
	x, pooled, boxes, offsets := noise(r, 1, 100, 152, 256), noise(r, 512, 7, 7, 256), poolProposals(r, 512), noise(r, 512, 2, 7, 7)
	dst := poolOK(vision.DeformRoIPoolBackward(nil, vision.DeformRoIPoolGrads{}, pooled, x, boxes, offsets, p))
	benchmarkPass(b, "forward", func() (*tensor.Tensor, error) { return vision.DeformRoIPool(nil, pooled, x, boxes, offsets, p) })
	benchmarkPass(b, "backward", func() (vision.DeformRoIPoolGrads, error) {
		return vision.DeformRoIPoolBackward(nil, dst, pooled, x, boxes, offsets, p)
	})
}
