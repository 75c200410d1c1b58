package dense_test

import (
	"fmt"

	"github.com/opkiln/opkiln/ops/dense"
	"github.com/opkiln/opkiln/tensor"
)

func ExampleConv() {
	image := tensor.Must(tensor.Of([]float32{1, 2, 4, 8, 7, 3}, 1, 2, 3, 1))
	rise := tensor.Must(tensor.Of([]float32{-1, 1}, 1, 1, 2, 1))
	edges, err := dense.Conv(nil, nil, image, rise, dense.ConvParams{Pad: []int{0, 0, 1, 0}, Activation: dense.ConvRelu})
	fmt.Println(edges, tensor.Data[float32](edges), err)
	// Output: float32[1 2 3 1] [1 1 2 8 0 0] <nil>
}

func ExampleConvPlan() {
	filter := tensor.Must(tensor.Of([]float32{1, 10}, 1, 2, 1, 1))
	params := dense.ConvParams{Layout: dense.ChannelsFirst, FilterLayout: dense.ChannelsFirst, Plan: new(dense.ConvPlan)}
	for _, frame := range [][]float32{{1, 2, 3, 4}, {5, 6, 7, 8}} { // the filter is packed once
		y := tensor.Must(dense.Conv(nil, nil, tensor.Must(tensor.Of(frame, 1, 2, 1, 2)), filter, params))
		fmt.Println(tensor.Data[float32](y))
	}
	// Output:
	// [31 42]
	// [75 86]
}

func ExampleConvBackwardInput() {
	dy := tensor.Must(tensor.Of([]float32{1, 10}, 1, 1, 2, 1))
	w := tensor.Must(tensor.Of([]float32{1, 2, 3}, 1, 1, 3, 1))
	dx, err := dense.ConvBackwardInput(nil, nil, dy, w, dense.ConvParams{Stride: []int{1, 2}, Size: []int{1, 6}})
	fmt.Println(tensor.Data[float32](dx), err)
	// Output: [1 2 13 20 30 0] <nil>
}

func ExampleConvBackwardFilter() {
	x := tensor.Must(tensor.Of([]float32{1, 2, 3}, 1, 1, 3, 1))
	dy := tensor.Must(tensor.Of([]float32{1, 10}, 1, 1, 2, 1))
	dw, err := dense.ConvBackwardFilter(nil, nil, x, dy, dense.ConvParams{Size: []int{1, 2}})
	fmt.Println(tensor.Data[float32](dw), err)
	// Output: [21 32] <nil>
}

func ExampleConvAlgorithms() {
	x, w := tensor.Must(tensor.New(tensor.Float32, 8, 56, 56, 128)), tensor.Must(tensor.New(tensor.Float32, 128, 3, 3, 128))
	algorithms, err := dense.ConvAlgorithms(nil, dense.ConvForward, nil, x, w, dense.ConvParams{})
	if err != nil {
		panic(err)
	}
	fmt.Println(algorithms[0].Config, "is", algorithms[0].Name)
	// Output: eng4{k0=48,k1=128} is Winograd F(4,3), tiles 48, depth 128
}
