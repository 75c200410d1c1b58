package pointwise_test

import (
	"bytes"
	"math/rand/v2"
	"testing"

	"github.com/opkiln/opkiln/ops/pointwise"
	"github.com/opkiln/opkiln/tensor"
)

func TestDivByColumnsMatchesDivByTheirCopies(t *testing.T) {
	rng := rand.New(rand.NewPCG(3, 4))
	for trial := range 160 {
		dtype := []tensor.DType{tensor.Float32, tensor.Float64, tensor.Float16, tensor.BFloat16}[trial%4]
		draw := func(shape ...int) *tensor.Tensor {
			values := make([]float64, shape[0]*shape[1]*shape[2])
			for i := range values {
				values[i] = rng.NormFloat64()
			}
			raw := make([]byte, len(values)*dtype.Size())
			tensor.Encode(raw, dtype, values)
			return tensor.Must(tensor.FromBytes(dtype, raw, shape, nil))
		}
		planes, rows, row := 1+rng.IntN(3), 1+rng.IntN(40), 50+rng.IntN(100)
		if trial%5 == 0 {
			rows, row = 1+rng.IntN(3), 2000+rng.IntN(3000)
		}
		x, spread := draw(planes, rows, row), draw(planes, rows, row)
		y := tensor.Must(draw(1+rng.IntN(2)*(planes-1), 1+rng.IntN(2)*(rows-1), 1+rng.IntN(2)).Slice(2, 0, 1))
		if err := tensor.Copy(nil, spread, y); err != nil {
			t.Fatal(err)
		}
		got, want := tensor.Must(pointwise.Div(nil, nil, x, y)), tensor.Must(pointwise.Div(nil, nil, x, spread))
		if !bytes.Equal(got.Bytes(), want.Bytes()) {
			t.Fatalf("%v divided by %v differs", x, y)
		}
	}
}
