package array_test

import (
	"fmt"

	"github.com/opkiln/opkiln/ops/array"
	"github.com/opkiln/opkiln/tensor"
)

func ExampleStridedSlice() {
	x := tensor.Must(tensor.Of([]int32{0, 1, 2, 3, 4, 5}))
	y, err := array.StridedSlice(nil, nil, x, []array.Range{{Begin: -1, End: 0, Step: -2}})
	fmt.Println(tensor.Data[int32](y), err)
	// Output: [5 3 1] <nil>
}

func ExampleScatterND() {
	bins, weights := tensor.Must(tensor.Of([]int64{2, 0, 2, 9}, 4, 1)), tensor.Must(tensor.Of([]float32{1, 2, 3, 4}))
	histogram, err := array.ScatterND(nil, nil, bins, weights, array.ScatterParams{Shape: []int{3}})
	fmt.Println(tensor.Data[float32](histogram), err)
	// Output: [2 0 4] <nil>
}

func ExampleReduce() {
	x := tensor.Must(tensor.Of([]float32{3, 4, 5, 12}, 2, 2))
	lengths, err := array.Reduce(nil, nil, x, array.ReduceParams{Mode: array.Norm2, Axes: []int{-1}, KeepDims: true})
	fmt.Println(lengths, tensor.Data[float32](lengths), err)
	// Output: float32[2 1] [5 13] <nil>
}

func ExampleLogCumSumExp() {
	y, err := array.LogCumSumExp(nil, nil, tensor.Must(tensor.Of([]float32{1000, 1000, 0})), 0)
	fmt.Printf("%.3f %v\n", tensor.Data[float32](y), err)
	// Output: [1000.000 1000.693 1000.693] <nil>
}

func ExampleUnique() {
	x := tensor.Must(tensor.Of([]int32{3, 1, 3, 1, 2}))
	found, err := array.Unique(nil, array.Distinct{}, x, array.UniqueParams{Order: array.FirstSeen, Inverse: true})
	n := tensor.Data[int32](found.Len)[0]
	fmt.Println(tensor.Data[int32](found.Values)[:n], tensor.Data[int32](found.Inverse), err)
	// Output: [3 1 2] [0 1 0 1 2] <nil>
}
