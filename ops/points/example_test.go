package points_test

import (
	"fmt"

	"github.com/opkiln/opkiln/ops/points"
	"github.com/opkiln/opkiln/tensor"
)

// Four points along the x axis, and one query at the origin.
var (
	line   = tensor.Must(tensor.Of([]float32{3, 0, 0, 2, 0, 0, 9, 0, 0, 1, 0, 0}, 1, 4, 3))
	origin = tensor.Must(tensor.New(tensor.Float32, 1, 1, 3))
)

func ExampleBallQuery() {
	indices, err := points.BallQuery(nil, nil, origin, line, points.BallQueryParams{MaxRadius: 2.5, Samples: 4})
	fmt.Println(tensor.Data[int32](indices), err)
	// Output: [1 3 1 1] <nil>
}

func ExampleThreeNN() {
	found, err := points.ThreeNN(nil, points.Neighbours{}, origin, line)
	fmt.Println(tensor.Data[int32](found.Indices), tensor.Data[float32](found.SquaredDistances), err)
	// Output: [3 1 0] [1 4 9] <nil>
}
