package points_test

import (
	"testing"

	"github.com/opkiln/opkiln/compute"
	"github.com/opkiln/opkiln/internal/tensortest"
	"github.com/opkiln/opkiln/ops/points"
	"github.com/opkiln/opkiln/tensor"
)

func TestThreeInterpolateAndItsAdjoint(t *testing.T) {
	tensortest.Seeds(t, 30, func(t *testing.T, r tensortest.Rand) {
		dtype, batch, channels, m, n := tensortest.Pick(r, tensortest.Floats...), r.IntN(3), r.IntN(80), 1+r.IntN(70), r.IntN(tensortest.Pick(r, 3, 300))
		features, indices, weights := r.Uniform(dtype, -1, 1, batch, channels, m), r.Uniform(tensor.Int32, 0, float64(m), batch, n, 3), r.Uniform(dtype, -1, 1, batch, n, 3)
		f, index, w, want := tensortest.Values(features), tensortest.Values(indices), tensortest.Values(weights), make([]float64, batch*channels*n)
		for i := range want {
			for k := range 3 {
				tap := 3*(i/n/channels*n+i%n) + k
				want[i] += w[tap] * f[i/n*m+int(index[tap])]
			}
		}
		got := tensor.Must(points.ThreeInterpolate(r.Context(), r.Blank(dtype, batch, channels, n), features, indices, weights))
		tensortest.Close(t, got, want, 2*min(tensortest.Epsilon(dtype), 0x1p-23))

		grad := r.Uniform(dtype, -1, 1, batch, channels, n)
		dst := r.Uniform(dtype, 1, 2, batch, channels, m)
		backward := func(cx *compute.Context) (*tensor.Tensor, error) {
			return points.ThreeInterpolateBackward(cx, dst, grad, indices, weights, m)
		}
		expectAdjoint(t, features, tensor.Must(backward(r.Context())), got, grad)
		dst = nil
		tensortest.SameOnManyThreads(t, backward)
	})
}

func TestThreeInterpolateRefusesStrayIndices(t *testing.T) {
	values := tensor.Must(tensor.New(tensor.Float32, 1, 1, 3))
	_, err := points.ThreeInterpolate(nil, nil, values, tensor.Must(tensor.Of([]int32{0, 1, 3}, 1, 1, 3)), values)
	tensortest.Refused(t, err, "indices", "3 points", "3 at position 2")
	_, err = points.ThreeInterpolateBackward(nil, nil, tensor.Must(values.Slice(2, 0, 1)), tensor.Must(tensor.Of([]int32{-1, 0, 0}, 1, 1, 3)), values, 2)
	tensortest.Refused(t, err, "indices", "-1 at position 0")
	_, err = points.ThreeInterpolateBackward(nil, nil, values, tensor.Must(tensor.New(tensor.Int32, 1, 1, 3)), values, 2)
	tensortest.Refused(t, err, "grad", "[* * 1]")
}
