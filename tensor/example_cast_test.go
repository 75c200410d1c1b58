package tensor_test

import (
	"fmt"

	"github.com/opkiln/opkiln/tensor"
	"github.com/opkiln/opkiln/tensor/numfmt"
)

func ExampleCastTo() {
	x := tensor.Must(tensor.Of([]float32{0.3, -17, 1000}))
	y, err := tensor.CastTo(nil, tensor.Float8E4M3FN, x, numfmt.Rounding{Mode: numfmt.CastFloor, Overflow: numfmt.Saturate})
	values := make([]float64, y.Len())
	tensor.Read(values, y, 0)
	fmt.Println(y, values, err)
	// Output: float8_e4m3fn[3] [0.28125 -18 448] <nil>
}
