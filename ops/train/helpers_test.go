package train_test

import (
	"math"
	"slices"
	"testing"

	"github.com/opkiln/opkiln/internal/tensortest"
	"github.com/opkiln/opkiln/tensor"
)

var values = tensortest.Values

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func of[T tensor.Element](data []T, shape ...int) *tensor.Tensor {
	return tensor.Must(tensor.Of(data, shape...))
}

func zeros(dtype tensor.DType, shape ...int) *tensor.Tensor {
	return tensor.Must(tensor.New(dtype, shape...))
}

func errOf[T any](_ T, err error) error { return err }

// near is tensortest.Close, allowing for a few roundings at the size of the largest value.
func near(t *testing.T, got *tensor.Tensor, want []float64) {
	t.Helper()
	largest := 0.0
	for _, v := range want {
		if !math.IsInf(v, 0) && !math.IsNaN(v) {
			largest = max(largest, math.Abs(v))
		}
	}
	unit := 1e-6
	if got.DType() == tensor.Float64 {
		unit = 1e-13
	}
	tensortest.Close(t, got, want, unit*largest+tensortest.Epsilon(got.DType())/1e4)
}

// slopes returns the central differences of f in each element of the contiguous float64 tensor x.
func slopes(x *tensor.Tensor, f func() float64) []float64 {
	const h = 1e-5
	data := tensor.Data[float64](x)
	result := make([]float64, len(data))
	for i, v := range slices.Clone(data) {
		data[i] = v + h
		above := f()
		data[i] = v - h
		result[i], data[i] = (above-f())/(2*h), v
	}
	return result
}

func dense(r tensortest.Rand, lo, hi float64, shape ...int) *tensor.Tensor {
	return of(values(r.Uniform(tensor.Float64, lo, hi, shape...)), shape...)
}

func dot(a, b *tensor.Tensor) (sum float64) {
	others := values(b)
	for i, v := range values(a) {
		sum += v * others[i]
	}
	return sum
}
