package pointwise_test

import (
	"fmt"
	"log"

	"github.com/opkiln/opkiln/ops"
	"github.com/opkiln/opkiln/ops/pointwise"
	"github.com/opkiln/opkiln/tensor"
)

func vector(values ...float32) *tensor.Tensor { return tensor.Must(tensor.Of(values)) }

func show(y *tensor.Tensor, err error) {
	if err != nil {
		log.Fatal(err)
	}
	fmt.Printf("%.4g\n", tensor.Data[float32](y))
}

func ExampleAbs() {
	show(pointwise.Abs(nil, nil, tensor.Must(tensor.Of([]complex64{3 + 4i, -2}))))
	// Output: [5 2]
}

func ExampleActivate() {
	x := vector(-2, 0.75)
	show(pointwise.Activate(nil, nil, x, ops.Activation{Mode: ops.GELU}))
	show(pointwise.Activate(nil, x, x, ops.Activation{Mode: ops.LeakyReLU, Coef: new(0.1)})) // in place
	// Output:
	// [-0.0455 0.58]
	// [-0.2 0.75]
}

func ExampleAddN() {
	show(pointwise.AddN(nil, nil, vector(1, 2), vector(10, 20), vector(100)))
	// Output: [111 122]
}

func ExampleDiv() {
	matrix := tensor.Must(tensor.Of([]float32{1, 2, 3, 4}, 2, 2))
	show(pointwise.Div(nil, nil, matrix, vector(2, 4)))
	// Output: [0.5 0.5 1.5 1]
}

func ExampleFill() {
	show(pointwise.Fill(nil, vector(0, 0, 0), 2.5))
	// Output: [2.5 2.5 2.5]
}

func ExampleFillWith() {
	ids := make([]int64, 2)
	if _, err := pointwise.FillWith(nil, tensor.Must(tensor.Of(ids)), tensor.Must(tensor.Of([]int64{1<<53 + 1}))); err != nil {
		log.Fatal(err)
	}
	fmt.Println(ids)
	// Output: [9007199254740993 9007199254740993]
}

func ExampleLgamma() {
	show(pointwise.Lgamma(nil, nil, vector(0.5, 1, 5, -1)))
	// Output: [0.5724 0 3.178 +Inf]
}

func ExampleLog() {
	show(pointwise.Log(nil, nil, vector(1, 8, 0), pointwise.LogParams{Base: pointwise.Base2}))
	// Output: [0 3 -Inf]
}

func ExampleLogspace() {
	show(pointwise.Logspace(nil, nil, pointwise.LogspaceParams{Start: 0, End: 3, Base: 10, Steps: 4}))
	// Output: [1 10 100 1000]
}

func ExampleOpTensor() {
	p := pointwise.OpTensorParams{Op: pointwise.Sub, Alpha2: new(0.5)}
	show(pointwise.OpTensor(nil, nil, vector(5, 6), vector(2, 8), nil, p))
	// Output: [4 2]
}

func ExampleSqrt() {
	show(pointwise.Sqrt(nil, nil, vector(4, 2)))
	// Output: [2 1.414]
}

func ExampleSqrtBackward() {
	y, grad := vector(2, 4), vector(1, 1)
	show(pointwise.SqrtBackward(nil, nil, y, grad))
	// Output: [0.25 0.125]
}

func ExampleTransform() {
	show(pointwise.Transform(nil, nil, vector(0, 100), pointwise.TransformParams{Alpha: 1.8, Beta: 32}))
	// Output: [32 212]
}
