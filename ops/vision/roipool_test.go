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

func poolOK[R any](result R, err error) R {
	if err != nil {
		panic(err)
	}
	return result
}

// poolPixels lists those of a bin whose edges along each axis are given, row by row.
func poolPixels(x *tensor.Tensor, top, bottom, left, right float64) (pixels []int) {
	for pixel := range x.Shape()[1] * x.Shape()[2] {
		if y, x := float64(pixel/x.Shape()[2]), float64(pixel%x.Shape()[2]); y+1 > top && y < bottom && x+1 > left && x < right {
			pixels = append(pixels, pixel)
		}
	}
	return pixels
}

// poolReader returns a channel of an image of x, by the number of a pixel.
func poolReader(x *tensor.Tensor) func(image, channel, pixel int) float64 {
	values, shape := tensortest.Values(x), x.Shape()
	return func(image, channel, pixel int) float64 {
		return values[(image*shape[1]*shape[2]+pixel)*shape[3]+channel]
	}
}

// poolBackward checks that a backward pass is the adjoint, whatever dst held and on any threads.
func poolBackward(t *testing.T, r tensortest.Rand, x, y *tensor.Tensor, pass func(cx *compute.Context, dst, grad *tensor.Tensor) (*tensor.Tensor, error)) {
	t.Helper()
	grad := r.Uniform(tensor.Float64, -1, 1, y.Shape()...)
	expectAdjoint(t, x, y, grad, tensor.Must(pass(nil, r.Uniform(tensor.Float64, 1, 2, x.Shape()...), grad)))
	tensortest.SameOnManyThreads(t, func(cx *compute.Context) (*tensor.Tensor, error) {
		return pass(cx, tensor.Must(tensor.New(tensor.Float64, x.Shape()...)), grad)
	})
}

func (s scene) roiPoolParams() vision.RoIPoolParams {
	return vision.RoIPoolParams{PooledHeight: s.PooledHeight, PooledWidth: s.PooledWidth, SpatialScale: s.SpatialScale}
}

func TestRoIPoolFollowsTheDefinition(t *testing.T) {
	tensortest.Seeds(t, 60, func(t *testing.T, r tensortest.Rand) {
		s := newScene(r, tensortest.Pick(r, tensortest.Floats...), tensortest.Pick(r, 0, 1, 12))
		read := poolReader(s.x)
		edge := func(from, to float64, bin, bins int) float64 {
			first := math.Round(from * s.SpatialScale)
			return first + float64(bin)*max(math.Round(to*s.SpatialScale)-first+1, 1)/float64(bins)
		}
		var values, indices []float64
		for box := range slices.Chunk(tensortest.Values(s.boxes), 5) {
			for bin := range s.PooledHeight * s.PooledWidth {
				i, j := bin/s.PooledWidth, bin%s.PooledWidth
				pixels := poolPixels(s.x, edge(box[2], box[4], i, s.PooledHeight), edge(box[2], box[4], i+1, s.PooledHeight),
					edge(box[1], box[3], j, s.PooledWidth), edge(box[1], box[3], j+1, s.PooledWidth))
				for channel := range s.x.Shape()[3] {
					best, where := 0.0, -1
					for _, pixel := range pixels {
						if v := read(int(box[0]), channel, pixel); where < 0 || v > best {
							best, where = v, pixel
						}
					}
					values, indices = append(values, best), append(indices, float64(where))
				}
			}
		}
		dst := vision.Indexed{Indices: r.Blank(tensor.Int32, s.boxes.Shape()[0], s.PooledHeight, s.PooledWidth, s.x.Shape()[3])}
		got := poolOK(vision.RoIPool(r.Context(), dst, s.x, s.boxes, s.roiPoolParams()))
		tensortest.Close(t, got.Values, values, 0)
		tensortest.Close(t, got.Indices, indices, 0)
	})
}

func TestRoIPoolBackwardIsTheAdjoint(t *testing.T) {
	tensortest.Seeds(t, 25, func(t *testing.T, r tensortest.Rand) {
		s := newScene(r, tensor.Float64, tensortest.Pick(r, 0, 5, 20))
		found := poolOK(vision.RoIPool(nil, vision.Indexed{}, s.x, s.boxes, s.roiPoolParams()))
		poolBackward(t, r, s.x, found.Values, func(cx *compute.Context, dst, grad *tensor.Tensor) (*tensor.Tensor, error) {
			return vision.RoIPoolBackward(cx, dst, grad, s.boxes, found.Indices)
		})
	})
}

// In float32, the last of 7 bins over 57 pixels ends just beyond them.
func TestRoIPoolCutsBinsInFloat32(t *testing.T) {
	x, box := tensor.Must(tensor.New(tensor.Float32, 1, 60, 1, 1)), tensor.Must(tensor.Of([]float32{0, 0, 0, 0, 56}, 1, 5))
	tensor.Data[float32](x)[57] = 1
	for _, cx := range []*compute.Context{nil, {Reference: true}} {
		found := poolOK(vision.RoIPool(cx, vision.Indexed{}, x, box, vision.RoIPoolParams{PooledHeight: 7, PooledWidth: 1, SpatialScale: 1}))
		tensortest.Close(t, found.Values, []float64{0, 0, 0, 0, 0, 0, 1}, 0)
	}
}

func newPSScene(r tensortest.Rand, dtype tensor.DType) (scene, vision.PSRoIPoolParams) {
	s, size := newScene(r, dtype, tensortest.Pick(r, 0, 1, 12)), tensortest.Pick(r, 1, 2, 4)
	s.x = r.Uniform(dtype, -1, 1, s.x.Shape()[0], s.x.Shape()[1], s.x.Shape()[2], size*size*tensortest.Pick(r, 1, 3, 17))
	return s, vision.PSRoIPoolParams{GroupSize: size, SpatialScale: s.SpatialScale}
}

// psMeans returns the means of the given channels, straight from the definition.
func (s scene) psMeans(size int, channels []float64) (means []float64) {
	read, depth := poolReader(s.x), s.x.Shape()[3]/size/size
	edge := func(from, to float64, bin int) float64 {
		start := math.Round(from) * s.SpatialScale
		return start + float64(bin)*max((math.Round(to)+1)*s.SpatialScale-start, 0.1)/float64(size)
	}
	for box := range slices.Chunk(tensortest.Values(s.boxes), 5) {
		for bin := range size * size {
			i, j := bin/size, bin%size
			pixels := poolPixels(s.x, edge(box[2], box[4], i), edge(box[2], box[4], i+1), edge(box[1], box[3], j), edge(box[1], box[3], j+1))
			for range depth {
				mean := 0.0
				for _, pixel := range pixels {
					mean += read(int(box[0]), int(channels[len(means)]), pixel) / float64(len(pixels))
				}
				means = append(means, mean)
			}
		}
	}
	return means
}

func TestPSRoIPoolFollowsTheDefinition(t *testing.T) {
	tensortest.Seeds(t, 60, func(t *testing.T, r tensortest.Rand) {
		s, p := newPSScene(r, tensortest.Pick(r, tensortest.Floats...))
		got := poolOK(vision.PSRoIPool(r.Context(), vision.Indexed{}, s.x, s.boxes, p))
		channels, size, depth := make([]float64, got.Values.Len()), p.GroupSize, got.Values.Shape()[3]
		for at := range channels {
			channels[at] = float64((at%depth*size+at/depth/size%size)*size + at/depth%size)
		}
		tensortest.Close(t, got.Indices, channels, 0)
		tensortest.Close(t, got.Values, s.psMeans(size, channels), 2e-6)
	})
}

func TestPSRoIPoolBackwardReadsItsIndices(t *testing.T) {
	tensortest.Seeds(t, 25, func(t *testing.T, r tensortest.Rand) {
		s, p := newPSScene(r, tensor.Float64)
		indices := poolOK(vision.PSRoIPool(nil, vision.Indexed{}, s.x, s.boxes, p)).Indices
		if channels := tensor.Data[int32](indices); len(channels) > 0 && r.Coin() {
			channels[r.IntN(len(channels))] = r.Int32N(int32(s.x.Shape()[3]))
		}
		means := r.Holding(tensor.Float64, s.psMeans(p.GroupSize, tensortest.Values(indices)), indices.Shape()...)
		poolBackward(t, r, s.x, means, func(cx *compute.Context, dst, grad *tensor.Tensor) (*tensor.Tensor, error) {
			return vision.PSRoIPoolBackward(cx, dst, grad, s.boxes, indices, p)
		})
	})
}

func TestPoolingAnEmptyMap(t *testing.T) {
	r, whole := tensortest.NewRand(0), tensor.Must(tensor.Of([]float32{0, 0, 0, 2, 2}, 1, 5))
	ps, deform := vision.PSRoIPoolParams{GroupSize: 2, SpatialScale: 1}, vision.DeformRoIPoolParams{PooledHeight: 2, PooledWidth: 2, SpatialScale: 1, Gamma: 1}
	for _, shape := range [][]int{{1, 0, 3, 4}, {1, 3, 0, 4}, {1, 3, 3, 0}} {
		x, offsets := r.Blank(tensor.Float32, shape...), r.Uniform(tensor.Float32, 0, 1, 1, 2, 2, 2)
		found := poolOK(vision.RoIPool(nil, vision.Indexed{}, x, whole, vision.RoIPoolParams{PooledHeight: 2, PooledWidth: 2, SpatialScale: 1}))
		means, moved := poolOK(vision.PSRoIPool(nil, vision.Indexed{}, x, whole, ps)), poolOK(vision.DeformRoIPool(nil, nil, x, whole, offsets, deform))
		poolOK(vision.RoIPoolBackward(nil, x, found.Values, whole, found.Indices))
		poolOK(vision.PSRoIPoolBackward(nil, x, means.Values, whole, means.Indices, ps))
		grads := poolOK(vision.DeformRoIPoolBackward(nil, vision.DeformRoIPoolGrads{Offsets: offsets}, moved, x, whole, offsets, deform))
		for _, result := range []*tensor.Tensor{found.Values, means.Values, moved, grads.Offsets} {
			tensortest.Close(t, result, make([]float64, result.Len()), 0)
		}
	}
}

func TestBadCellArguments(t *testing.T) {
	x, none := tensor.Must(tensor.New(tensor.Float32, 2, 4, 4, 4)), vision.Indexed{}
	p, ps := vision.RoIPoolParams{PooledHeight: 2, PooledWidth: 2, SpatialScale: 1}, vision.PSRoIPoolParams{GroupSize: 2, SpatialScale: 1}
	nan, inf := float32(math.NaN()), float32(math.Inf(1))
	for _, values := range [][]float32{{2, 0, 0, 1, 1}, {0, nan, 0, 1, 1}, {0, 0, 0, -inf, 1}, {0, 0, -3e38, 1, 3e38}} {
		box := tensor.Must(tensor.Of(values, 1, 5))
		_, err := vision.RoIPool(nil, none, x, box, p)
		tensortest.Refused(t, err, "vision.RoIPool: boxes[0]")
		_, err = vision.PSRoIPool(nil, none, x, box, ps)
		tensortest.Refused(t, err, "vision.PSRoIPool: boxes[0]")
	}
	huge := tensor.Must(tensor.Of([]float32{0, 0, 0, 1e30, 1e30}, 1, 5))
	found, means := poolOK(vision.RoIPool(nil, none, x, huge, p)), poolOK(vision.PSRoIPool(nil, none, x, huge, ps))
	tensortest.Close(t, found.Indices, append(make([]float64, 4), slices.Repeat([]float64{-1}, 12)...), 0)
	for _, index := range []int32{-2, 16} {
		tensor.Data[int32](found.Indices)[3], tensor.Data[int32](means.Indices)[3] = index, index
		_, err := vision.RoIPoolBackward(nil, x, found.Values, huge, found.Indices)
		tensortest.Refused(t, err, "indices", "[-1, 16)", "position 3")
		_, err = vision.PSRoIPoolBackward(nil, x, means.Values, huge, means.Indices, ps)
		tensortest.Refused(t, err, "indices", "[0, 4)", "position 3")
	}
	_, err := vision.RoIPoolBackward(nil, x, found.Values, huge, nil)
	tensortest.Refused(t, err, "indices", "nil")
	_, err = vision.RoIPool(nil, none, x, huge, vision.RoIPoolParams{PooledHeight: 1, PooledWidth: 1})
	tensortest.Refused(t, err, "SpatialScale")
	for word, size := range map[string]int{"GroupSize": 0, "a multiple of 9 channels": 3} {
		_, err = vision.PSRoIPool(nil, none, x, huge, vision.PSRoIPoolParams{GroupSize: size, SpatialScale: 1})
		tensortest.Refused(t, err, word)
	}
}

func ExampleRoIPool() {
	whole := tensor.Must(tensor.Of([]float32{0, 0, 0, 1, 1}, 1, 5))
	found, err := vision.RoIPool(nil, vision.Indexed{}, image, whole, vision.RoIPoolParams{PooledHeight: 2, PooledWidth: 1, SpatialScale: 1})
	fmt.Println(tensor.Data[float32](found.Values), tensor.Data[int32](found.Indices), err)

	dst := tensor.Must(tensor.New(tensor.Float32, image.Shape()...))
	_, err = vision.RoIPoolBackward(nil, dst, found.Values, whole, found.Indices)
	fmt.Println(tensor.Data[float32](dst), err)
	// Output:
	// [2 4] [1 3] <nil>
	// [0 2 0 4] <nil>
}

func ExamplePSRoIPool() {
	// One pixel with two scores for each of four bins.
	x, pixel := tensor.Must(tensor.Of([]float32{1, 2, 3, 4, 10, 20, 30, 40}, 1, 1, 1, 8)), tensor.Must(tensor.New(tensor.Float32, 1, 5))
	found, err := vision.PSRoIPool(nil, vision.Indexed{}, x, pixel, vision.PSRoIPoolParams{GroupSize: 2, SpatialScale: 1})
	fmt.Println(tensor.Data[float32](found.Values), err)
	// Output: [1 10 2 20 3 30 4 40] <nil>
}

// poolProposals returns boxes of 32 to 256 pixels a side in an image of 800 by 1216.
func poolProposals(r tensortest.Rand, count int) *tensor.Tensor {
	boxes := noise(r, count, 5)
	for box := range slices.Chunk(tensor.Data[float32](boxes), 5) {
		x, y := 1000*box[1], 600*box[2]
		copy(box, []float32{0, x, y, x + 32 + 224*box[3], y + 32 + 224*box[4]})
	}
	return boxes
}

// Faster R-CNN on VGG-16.
func BenchmarkRoIPool(b *testing.B) {
	r, p := tensortest.NewRand(0), vision.RoIPoolParams{PooledHeight: 7, PooledWidth: 7, SpatialScale: 1.0 / 16}
	x, dx, boxes := noise(r, 1, 50, 76, 512), noise(r, 1, 50, 76, 512), poolProposals(r, 300)
	found := poolOK(vision.RoIPool(nil, vision.Indexed{}, x, boxes, p))
	benchmarkPass(b, "forward", func() (vision.Indexed, error) { return vision.RoIPool(nil, found, x, boxes, p) })
	benchmarkPass(b, "backward", func() (*tensor.Tensor, error) {
		return vision.RoIPoolBackward(nil, dx, found.Values, boxes, found.Indices)
	})
}

// R-FCN, with 81 classes.
func BenchmarkPSRoIPool(b *testing.B) {
	r, p := tensortest.NewRand(0), vision.PSRoIPoolParams{GroupSize: 7, SpatialScale: 1.0 / 16}
	x, boxes := noise(r, 1, 50, 76, 81*49), poolProposals(r, 300)
	found := poolOK(vision.PSRoIPool(nil, vision.Indexed{}, x, boxes, p))
	benchmarkPass(b, "forward", func() (vision.Indexed, error) { return vision.PSRoIPool(nil, found, x, boxes, p) })
	benchmarkPass(b, "backward", func() (*tensor.Tensor, error) {
		return vision.PSRoIPoolBackward(nil, x, found.Values, boxes, found.Indices, p)
	})
}
