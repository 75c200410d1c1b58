package tensor_test

import (
	"fmt"
	"log"
	"math"
	"testing"

	"github.com/opkiln/opkiln/internal/tensortest"
	"github.com/opkiln/opkiln/tensor"
)

func TestBadDescriptionsAreRefused(t *testing.T) {
	x, data := tensor.Must(tensor.New(tensor.Float32, 2, 3)), make([]float32, 6)
	refused := func(word string) func(*tensor.Tensor, error) {
		return func(_ *tensor.Tensor, err error) { tensortest.Refused(t, err, word) }
	}
	refused("negative")(tensor.New(tensor.Float32, 2, -1))
	refused("limit")(tensor.New(tensor.Float32, math.MaxInt/2, 0, 8))
	refused("rank 13")(tensor.New(tensor.Float32, make([]int, 13)...))
	refused("element type")(tensor.New(tensor.Invalid, 1))
	refused("holds 4 elements, got 6")(tensor.Of(data, 2, 2))
	refused("spans 7")(tensor.Strided(data, []int{2, 3}, []int{4, 1}))
	refused("negative")(tensor.Strided(data, []int{2}, []int{-1}))
	refused("limit")(tensor.Strided(data, []int{3}, []int{math.MaxInt}))
	refused("needs 2 strides")(tensor.Strided(data, []int{2, 3}, []int{1}))
	refused("multiple of 4")(tensor.FromBytes(tensor.Float32, x.Bytes()[1:], []int{1}, nil))
	refused("order")(x.Permute(0, 0))
	refused("range")(x.Slice(1, 2, 4))
	refused("holds 4")(x.Reshape(4))
	refused("copy it first")(tensor.Must(x.Permute(1, 0)).Reshape(6))
	tensortest.Refused(t, tensor.Copy(nil, x, tensor.Must(tensor.New(tensor.Int32, 2, 3))), "dtypes differ")
	tensortest.Refused(t, tensor.Copy(nil, x, tensor.Must(tensor.New(tensor.Float32, 2))), "broadcast")
	tensortest.Refused(t, tensor.Convert(nil, x, tensor.Must(tensor.New(tensor.Complex64, 3))), "complex64 to float32")
}

func Example() {
	data := []float32{1, 2, 3, 4, 5, 6}
	matrix := tensor.Must(tensor.Of(data, 2, 3)) // no copy
	columns := tensor.Must(tensor.Must(matrix.Slice(1, 1, 3)).Permute(1, 0))

	dense := tensor.Must(tensor.New(tensor.Int32, 2, 2))
	if err := tensor.Convert(nil, dense, columns); err != nil {
		log.Fatal(err)
	}
	fmt.Println(dense, tensor.Data[int32](dense))
	// Output: int32[2 2] [2 5 3 6]
}
