package points_test

import (
	"fmt"

	"github.com/opkiln/opkiln/ops/points"
	"github.com/opkiln/opkiln/tensor"
)

func ExampleVoxelize() {
	cloud := tensor.Must(tensor.Of([]float32{2.5, 0, 0, 0.5, 1, 0, 2.25, 0, 0, 9, 0, 0}, 4, 3))
	voxels, err := points.Voxelize(nil, points.Voxels{}, cloud, points.VoxelizeParams{
		Size: [3]float64{1, 1, 1}, Max: [3]float64{4, 4, 1}, MaxPoints: 2, MaxVoxels: 3,
	})
	fmt.Println(tensor.Data[int32](voxels.Len), tensor.Data[int32](voxels.Cells), tensor.Data[int32](voxels.Counts), err)
	// Output: [2] [0 0 2 0 1 0 0 0 0] [2 1 0] <nil>
}

func ExampleVoxelPool() {
	cells := tensor.Must(tensor.Of([]int32{1, 0, 0, 1, 0, 1, 5, 0, 0}, 1, 3, 3))
	features := tensor.Must(tensor.Of([]float32{1, 2, 4}, 1, 3, 1))
	view, err := points.VoxelPool(nil, points.BirdsEyeView{}, cells, features, points.VoxelPoolParams{X: 2, Y: 1, Z: 2})
	fmt.Println(tensor.Data[float32](view.Features), err)
	// Output: [0 3] <nil>
}

func ExamplePointToVoxel() {
	cells := tensor.Must(tensor.Of([]int32{0, 0, 7, 0, 0, 2, 0, 0, 7}, 3, 3))
	features := tensor.Must(tensor.Of([]float32{1, 2, 4}, 3, 1))
	voxels, err := points.PointToVoxel(nil, points.DynamicVoxels{}, features, cells, points.VoxelMax)
	fmt.Println(tensor.Data[float32](voxels.Features), tensor.Data[int32](voxels.OfPoint), err)

	grad := tensor.Must(tensor.Of([]float32{10, 20}, 2, 1))
	back, err := points.PointToVoxelBackward(nil, nil, grad, features, voxels, points.VoxelMax)
	fmt.Println(tensor.Data[float32](back), err)
	// Output:
	// [2 4] [1 0 1] <nil>
	// [0 10 20] <nil>
}

func ExampleSparseConv() {
	sites := tensor.Must(tensor.Of([]int32{0, 0, 0, 1, 0, 0, 0, 2, 0, 0, 0, 7}, 3, 4)) // at w = 1, 2 and 7
	book, err := points.IndicePairs(nil, points.Rulebook{}, sites, points.IndicePairsParams{
		Batch: 1, Input: [3]int{1, 1, 8}, Filter: [3]int{1, 1, 3}, Pad: [3]int{0, 0, 1}, Submanifold: true,
	})
	fmt.Println(tensor.Data[int32](book.Counts), err)

	x, filter := tensor.Must(tensor.Of([]float32{1, 2, 3}, 3, 1)), tensor.Must(tensor.Of([]float32{100, 10, 1}, 3, 1, 1))
	y := tensor.Must(points.SparseConv(nil, nil, x, filter, book.Links))
	dx := tensor.Must(points.SparseConvBackwardData(nil, nil, x, filter, book.Links))
	dw := tensor.Must(points.SparseConvBackwardFilter(nil, nil, x, x, book.Links))
	fmt.Println(tensor.Data[float32](y), tensor.Data[float32](dx), tensor.Data[float32](dw))
	// Output:
	// [1 3 1] <nil>
	// [12 120 30] [210 21 30] [2 14 2]
}
