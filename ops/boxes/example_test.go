package boxes_test

import (
	"fmt"
	"math"

	"github.com/opkiln/opkiln/ops/boxes"
	"github.com/opkiln/opkiln/tensor"
)

func ExampleOverlaps() {
	a := tensor.Must(tensor.Of([]float32{0, 0, 2, 2}, 1, 4))
	b := tensor.Must(tensor.Of([]float32{0, 0, 2, 1, 5, 5, 6, 6}, 2, 4))
	ious, err := boxes.Overlaps(nil, nil, a, b, boxes.OverlapParams{})
	fmt.Println(tensor.Data[float32](ious), err)
	// Output: [0.5 0] <nil>
}

func ExampleRotatedOverlaps() {
	square := tensor.Must(tensor.Of([]float32{0, 0, 2, 2, 0}, 1, 5))
	diamond := tensor.Must(tensor.Of([]float32{0, 0, 2, 2, math.Pi / 4}, 1, 5))
	ious, err := boxes.RotatedOverlaps(nil, nil, square, diamond, boxes.RotatedOverlapParams{})
	fmt.Printf("%.4f %v\n", tensor.Data[float32](ious), err)
	// Output: [0.7071] <nil>
}

func ExampleNMS() {
	corners := tensor.Must(tensor.Of([]float32{0, 0, 10, 10, 1, 0, 11, 10, 20, 20, 30, 30}, 3, 4))
	scores := tensor.Must(tensor.Of([]float32{0.8, 0.9, 0.3}))
	kept, count, err := boxes.NMS(nil, nil, corners, scores, boxes.NMSParams{IoUThreshold: 0.5})
	fmt.Println(tensor.Data[int32](kept)[:count], err)
	// Output: [1 2] <nil>
}

func ExampleRotatedNMS() {
	bars := tensor.Must(tensor.Of([]float32{0, 0, 10, 2, 0, 0, 0, 10, 2, 0.1, 0, 0, 10, 2, 1.5}, 3, 5))
	scores := tensor.Must(tensor.Of([]float32{0.9, 0.8, 0.7}))
	kept, count, err := boxes.RotatedNMS(nil, nil, bars, scores, boxes.RotatedNMSParams{IoUThreshold: 0.5})
	fmt.Println(tensor.Data[int32](kept)[:count], err)
	// Output: [0 2] <nil>
}

func ExampleNMS3D() {
	cars := tensor.Must(tensor.Of([]float32{0, 0, 0, 4, 2, 1.5, 0, 0.2, 0, 0, 4, 2, 1.5, 0, 9, 0, 0, 4, 2, 1.5, 0}, 3, 7))
	kept, count, err := boxes.NMS3D(nil, nil, cars, boxes.NMS3DParams{IoUThreshold: 0.5})
	fmt.Println(tensor.Data[int32](kept)[:count], err)
	// Output: [0 2] <nil>
}
