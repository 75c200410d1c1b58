package train_test

import (
	"fmt"
	"log"
	"math"

	"github.com/opkiln/opkiln/ops/train"
	"github.com/opkiln/opkiln/tensor"
)

func ExampleAdamW() {
	weights, step := []float32{1, -1}, []float32{1}
	state := train.AdamState{
		Param: tensor.Must(tensor.Of(weights, 2)), Step: tensor.Must(tensor.Of(step, 1)),
		Momentum: tensor.Must(tensor.New(tensor.Float32, 2)), Velocity: tensor.Must(tensor.New(tensor.Float32, 2)),
	}
	grad := tensor.Must(tensor.Of([]float32{3, -0.5}, 2))
	if err := train.AdamW(nil, state, grad, train.AdamWParams{LearningRate: 0.1, Beta1: 0.9, Beta2: 0.999, Epsilon: 1e-8}); err != nil {
		log.Fatal(err)
	}
	fmt.Printf("%.3f %v\n", weights, step)
	// Output: [0.900 -0.900] [2]
}

func ExampleFocalLoss() {
	logits, target := tensor.Must(tensor.Of([]float32{0, 0, -4}, 1, 3)), tensor.Must(tensor.Of([]int32{1}, 1))
	loss := tensor.Must(train.FocalLoss(nil, nil, logits, target, train.FocalParams{Alpha: 0.25, Gamma: 2}))
	fmt.Printf("%.4f\n", tensor.Data[float32](loss))
	// Output: [0.1300 0.0433 0.0000]
}

func ExampleBatchNorm() {
	x := tensor.Must(tensor.Of([]float32{1, 10, 3, 30}, 2, 2))
	stats, err := train.BatchNormStats(nil, train.Stats{}, x, 0)
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(tensor.Data[float32](stats.Mean), tensor.Data[float32](tensor.Must(train.BatchNorm(nil, nil, x, stats, nil, nil))))
	// Output: [2 20] [-1 -1 1 1]
}

func ExampleDispatch() {
	rows := make([]float32, 4) // two experts, with room for two samples each
	routing := train.Routing{
		Indices: tensor.Must(tensor.Of([]int32{1, 0, 0}, 3)), Locations: tensor.Must(tensor.Of([]int32{0, 1, 2}, 3)), Experts: 2, Capacity: 2,
	}
	gates, x := tensor.Must(tensor.Of([]float32{0.5, 1, 1}, 3)), tensor.Must(tensor.Of([]float32{10, 20, 30}, 3, 1))
	if err := train.Dispatch(nil, tensor.Must(tensor.Of(rows, 4, 1)), gates, x, routing); err != nil {
		log.Fatal(err)
	}
	fmt.Println(rows)
	// Output: [0 20 5 0]
}

func ExampleMutualInformation() {
	// Every step weighs 1, so the total counts the ways to put 2 symbols among 3 frames.
	l := train.Lattice{PX: tensor.Must(tensor.New(tensor.Float32, 1, 2, 4)), PY: tensor.Must(tensor.New(tensor.Float32, 1, 3, 3))}
	total := tensor.Must(train.MutualInformation(nil, nil, tensor.Must(tensor.New(tensor.Float32, 1, 3, 4)), l))
	fmt.Printf("%.2f\n", math.Exp(float64(tensor.Data[float32](total)[0])))
	// Output: 10.00
}
