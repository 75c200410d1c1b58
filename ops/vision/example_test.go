package vision_test

import (
	"fmt"
	"log"

	"github.com/opkiln/opkiln/ops/vision"
	"github.com/opkiln/opkiln/tensor"
)

// A map of one channel, and one box around all of it.
var (
	image  = tensor.Must(tensor.Of([]float32{1, 2, 3, 4}, 1, 2, 2, 1))
	box    = tensor.Must(tensor.Of([]float32{0, 0, 0, 2, 2}, 1, 5))
	params = vision.RoIAlignParams{PooledHeight: 1, PooledWidth: 1, SpatialScale: 1, Aligned: true}
)

func ExampleRoIAlign() {
	pooled, err := vision.RoIAlign(nil, nil, image, box, params)
	fmt.Println(tensor.Data[float32](pooled), err)
	// Output: [2.5] <nil>
}

func ExampleRoIAlignBackward() {
	grad, dst := tensor.Must(tensor.Of([]float32{8}, 1, 1, 1, 1)), tensor.Must(tensor.New(tensor.Float32, image.Shape()...))
	_, err := vision.RoIAlignBackward(nil, dst, grad, box, params)
	fmt.Println(tensor.Data[float32](dst), err)
	// Output: [2 2 2 2] <nil>
}

func ExampleRoIAlignMax() {
	found, err := vision.RoIAlignMax(nil, vision.Maxima{}, image, box, params)
	fmt.Println(tensor.Data[float32](found.Values), tensor.Data[float32](found.X), tensor.Data[float32](found.Y), err)
	// Output: [4] [1] [1] <nil>
}

func ExampleRoIAlignMaxBackward() {
	found, err := vision.RoIAlignMax(nil, vision.Maxima{}, image, box, params)
	if err != nil {
		log.Fatal(err)
	}
	grad, dst := tensor.Must(tensor.Of([]float32{8}, 1, 1, 1, 1)), tensor.Must(tensor.New(tensor.Float32, image.Shape()...))
	_, err = vision.RoIAlignMaxBackward(nil, dst, grad, box, found)
	fmt.Println(tensor.Data[float32](dst), err)
	// Output: [0 0 0 8] <nil>
}
