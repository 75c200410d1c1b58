package cuda_test

import (
	"fmt"
	"log"

	"github.com/opkiln/opkiln/cuda"
	"github.com/opkiln/opkiln/ops/pointwise"
	"github.com/opkiln/opkiln/tensor"
)

func Example() {
	gpu, err := cuda.Open(0)
	if err != nil {
		gpu = cuda.Emulate() // so that this example runs anywhere
	}
	x, err := tensor.Must(tensor.Of([]float32{1, 4, 256})).To(gpu)
	if err == nil {
		x, err = pointwise.Sqrt(nil, nil, x) // the result stays on the GPU
	}
	if err == nil {
		x, err = x.To(nil)
	}
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(tensor.Data[float32](x), gpu.Close())
	// Output: [1 2 16] <nil>
}
