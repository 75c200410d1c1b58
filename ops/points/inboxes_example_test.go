package points_test

import (
	"fmt"
	"testing"

	"github.com/opkiln/opkiln/internal/tensortest"
	"github.com/opkiln/opkiln/ops/points"
	"github.com/opkiln/opkiln/tensor"
)

// A box from x = 0.5 to 3.5, and a feature for each point of the line.
var (
	lineBox      = tensor.Must(tensor.Of([]float32{2, 0, 0, 3, 1, 1, 0}, 1, 1, 7))
	lineFeatures = tensor.Must(tensor.Of([]float32{30, 20, 90, 10}, 1, 4, 1))
)

func ExampleInBoxes() {
	holders, err := points.InBoxes(nil, nil, line, lineBox)
	fmt.Println(tensor.Data[int32](holders), err)
	// Output: [0 0 -1 0] <nil>
}

func ExampleRoIPointPool() {
	taken, err := points.RoIPointPool(nil, points.RoIPoints{}, line, lineFeatures, lineBox, points.RoIPointParams{Samples: 4})
	fmt.Println(tensor.Data[float32](taken.Pooled), err)
	// Output: [3 0 0 30 2 0 0 20 1 0 0 10 3 0 0 30] <nil>
}

func ExampleRoIAwarePool() {
	box, cloud, features := tensor.Must(lineBox.Reshape(1, 7)), tensor.Must(line.Reshape(4, 3)), tensor.Must(lineFeatures.Reshape(4, 1))
	cells, err := points.RoIAwarePool(nil, points.RoICells{}, box, cloud, features, points.RoIAwareParams{Grid: [3]int{2, 1, 1}, ListLen: 4})
	fmt.Println(tensor.Data[float32](cells.Pooled), tensor.Data[int32](cells.Argmax), err)

	grad := tensor.Must(tensor.Of([]float32{1, 2}, 1, 2, 1, 1, 1))
	spread, err := points.RoIAwarePoolBackward(nil, nil, grad, cells.Argmax, points.RoIAwareBackwardParams{Points: 4})
	fmt.Println(tensor.Data[float32](spread), err)
	// Output:
	// [10 30] [3 0] <nil>
	// [2 0 0 1] <nil>
}

func ExampleThreeInterpolate() {
	features := tensor.Must(lineFeatures.Permute(0, 2, 1))
	indices, weights := tensor.Must(tensor.Of([]int32{3, 1, 0}, 1, 1, 3)), tensor.Must(tensor.Of([]float32{0.5, 0.25, 0.25}, 1, 1, 3))
	mixed, err := points.ThreeInterpolate(nil, nil, features, indices, weights)
	fmt.Println(tensor.Data[float32](mixed), err)

	grad, err := points.ThreeInterpolateBackward(nil, nil, tensor.Must(tensor.Of([]float32{4}, 1, 1, 1)), indices, weights, 4)
	fmt.Println(tensor.Data[float32](grad), err)
	// Output:
	// [17.5] <nil>
	// [1 1 0 2] <nil>
}

// parkedCars returns boxes [1, n, 7] that stand among the points of a scan.
func parkedCars(n int) *tensor.Tensor {
	r, rows := tensortest.NewRand(n), []float32{}
	for range n {
		at := lidar(r)
		rows = append(rows, float32(at[0]), float32(at[1]), -1.8, 4, 1.8, 1.6, 3*r.Float32())
	}
	return tensor.Must(tensor.Of(rows, 1, n, 7))
}

func contiguousNoise(shape ...int) *tensor.Tensor {
	r, t := tensortest.NewRand(1), tensor.Must(tensor.New(tensor.Float32, shape...))
	for i, values := 0, tensor.Data[float32](t); i < len(values); i++ {
		values[i] = r.Float32()
	}
	return t
}

func BenchmarkInBoxes(b *testing.B) {
	cloud, cars := scan(120000, lidar), parkedCars(100)
	var dst *tensor.Tensor
	for b.Loop() {
		dst = tensor.Must(points.InBoxes(nil, dst, cloud, cars))
	}
}

// BenchmarkRoIPointPool has the second stage of PointRCNN.
func BenchmarkRoIPointPool(b *testing.B) {
	cloud, features, cars := scan(16384, lidar), contiguousNoise(1, 16384, 130), parkedCars(128)
	var dst points.RoIPoints
	for b.Loop() {
		taken, err := points.RoIPointPool(nil, dst, cloud, features, cars, points.RoIPointParams{Samples: 512})
		if dst = taken; err != nil {
			b.Fatal(err)
		}
	}
}

// BenchmarkRoIAwarePool has the second stage of Part-A².
func BenchmarkRoIAwarePool(b *testing.B) {
	cloud, features, cars := tensor.Must(scan(16384, lidar).Reshape(16384, 3)), contiguousNoise(16384, 16), tensor.Must(parkedCars(128).Reshape(128, 7))
	var cells points.RoICells
	var spread *tensor.Tensor
	for _, method := range []string{"max", "average"} {
		p := points.RoIAwareParams{Average: method == "average", Grid: [3]int{12, 12, 12}, ListLen: 128}
		forward := func() {
			pooled, err := points.RoIAwarePool(nil, cells, cars, cloud, features, p)
			if cells = pooled; err != nil {
				b.Fatal(err)
			}
		}
		forward()
		b.Run(method, func(b *testing.B) {
			for b.Loop() {
				forward()
			}
		})
		b.Run(method+"/backward", func(b *testing.B) {
			for b.Loop() {
				spread = tensor.Must(points.RoIAwarePoolBackward(nil, spread, cells.Pooled, picksOf(cells, p.Average), points.RoIAwareBackwardParams{Average: p.Average, Points: 16384}))
			}
		})
	}
}

// BenchmarkThreeInterpolate has the last layer of PointRCNN's first stage.
func BenchmarkThreeInterpolate(b *testing.B) {
	near, err := points.ThreeNN(nil, points.Neighbours{}, scan(16384, lidar), scan(4096, lidar))
	indices, weights, known, asked := tensor.Must(near.Indices, err), contiguousNoise(1, 16384, 3), contiguousNoise(1, 256, 4096), contiguousNoise(1, 256, 16384)
	b.Run("forward", func(b *testing.B) {
		for b.Loop() {
			tensor.Must(points.ThreeInterpolate(nil, asked, known, indices, weights))
		}
	})
	b.Run("backward", func(b *testing.B) {
		for b.Loop() {
			tensor.Must(points.ThreeInterpolateBackward(nil, known, asked, indices, weights, 4096))
		}
	})
}
