package array_test

import (
	"math"
	"testing"

	"github.com/opkiln/opkiln/compute"
	"github.com/opkiln/opkiln/internal/strided"
	"github.com/opkiln/opkiln/internal/tensortest"
	"github.com/opkiln/opkiln/ops/array"
	"github.com/opkiln/opkiln/tensor"
)

// scanned is the definition, for values whose exponentials a float64 can hold.
func scanned(x *tensor.Tensor, axis int) []float64 {
	sums, n, inner := tensortest.Values(x), x.Shape()[axis], strided.Count(x.Shape()[axis+1:])
	for i, v := range sums {
		if sums[i] = math.Exp(v); i/inner%n > 0 {
			sums[i] += sums[i-inner]
		}
	}
	for i, sum := range sums {
		sums[i] = math.Log(sum)
	}
	return sums
}

func TestLogCumSumExp(t *testing.T) {
	tensortest.Seeds(t, 120, func(t *testing.T, r tensortest.Rand) {
		shape, reach := anyShape(r, 0), tensortest.Pick(r, 4.0, 300)
		axis := r.IntN(len(shape))
		if r.IntN(5) == 0 {
			shape, axis = []int{1 + r.IntN(2), 1000 + r.IntN(1000), 1 + r.IntN(3)}, 1
		}
		values := tensortest.Values(r.Uniform(tensor.Float64, -reach, reach, shape...))
		for range min(r.IntN(4), len(values)) {
			values[r.IntN(len(values))] = tensortest.Pick(r, math.Inf(-1), math.Inf(1), math.NaN())
		}
		x := r.Holding(tensortest.Pick(r, tensortest.Floats...), values, shape...)
		got := tensor.Must(array.LogCumSumExp(r.Context(), noise(r, x.DType(), shape...), x, axis-len(shape)*r.IntN(2)))
		tensortest.Close(t, got, scanned(x, axis), map[bool]float64{true: 1e-11, false: 4e-7}[x.DType() == tensor.Float64])
	})
}

// On a long line each step is below the last place of the running value, and on a ramp their errors are all alike.
func TestLogCumSumExpDoesNotDrift(t *testing.T) {
	const n = 17 * 12000
	ramp := make([]float32, n)
	for i := range ramp {
		ramp[i] = 1e-3 * float32(i)
	}
	for _, x := range []*tensor.Tensor{tensor.Must(tensor.Of(ramp)), filled(tensor.Float32, 100, 101, n)} {
		for _, lines := range []int{1, 17} {
			x := tensor.Must(x.Reshape(lines, n/lines))
			scan := func(cx *compute.Context) (*tensor.Tensor, error) { return array.LogCumSumExp(cx, nil, x, 1) }
			tensortest.Close(t, tensor.Must(scan(nil)), scanned(x, 1), 1e-6)
			tensortest.SameOnAnyThreads(t, scan)
		}
	}
}
