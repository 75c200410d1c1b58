package array_test

import (
	"cmp"
	"math"
	"slices"
	"testing"

	"github.com/opkiln/opkiln/internal/strided"
	"github.com/opkiln/opkiln/internal/tensortest"
	"github.com/opkiln/opkiln/ops/array"
	"github.com/opkiln/opkiln/tensor"
)

// classes groups the positions of equal values, in an order. A map's keys compare with == too.
func classes(values []float64, order array.UniqueOrder) (groups [][]int) {
	known := map[float64]int{}
	for i := range values {
		if order == array.FirstSeenFromEnd {
			i = len(values) - 1 - i
		}
		group, ok := known[values[i]]
		if !ok {
			group, known[values[i]], groups = len(groups), len(groups), append(groups, nil)
		}
		groups[group] = append(groups[group], i)
	}
	if order == array.Ascending { // Compare puts NaN first
		slices.SortStableFunc(groups, func(a, b []int) int { return cmp.Compare(-values[b[0]], -values[a[0]]) })
	}
	return groups
}

func TestUnique(t *testing.T) {
	tensortest.Seeds(t, 150, func(t *testing.T, r tensortest.Rand) {
		dtype := tensortest.Pick(r, tensor.Float16, tensor.BFloat16, tensor.Float32, tensor.Float64, tensor.Int32, tensor.Int64)
		shape, order, reach := anyShape(r, 0), array.UniqueOrder(r.IntN(3)), tensortest.Pick(r, 9, 3e4, 3e9, 9e18)
		if r.IntN(50) == 0 {
			shape = []int{70000}
		}
		pool := tensortest.Values(r.Uniform(tensor.Float64, -reach, reach, 1+r.IntN(300)))
		if r.Coin() {
			pool = append(pool[:len(pool)/9], 0, math.Copysign(0, -1), math.NaN(), math.Inf(1), math.Inf(-1), 1<<40, 1<<40+1)
		}
		values := make([]float64, strided.Count(shape))
		for i := range values {
			values[i] = tensortest.Pick(r, pool...)
		}
		x, n := r.Holding(dtype, values, shape...), len(values)
		values = tensortest.Values(x)
		groups := classes(values, order)
		distinct, inverse, counts := make([]float64, n), make([]float64, n), make([]float64, n)
		for id, group := range groups {
			distinct[id], counts[id] = values[group[0]], float64(len(group))
			for _, i := range group {
				inverse[i] = float64(id)
			}
		}
		dst := array.Distinct{Values: noise(r, dtype, n), Inverse: noise(r, tensor.Int32, shape...), Counts: noise(r, tensor.Int32, n)}
		got, err := array.Unique(r.Context(), dst, x, array.UniqueParams{Order: order})
		tensortest.Close(t, tensor.Must(got.Len, err), []float64{float64(len(groups))}, 0)
		tensortest.Close(t, got.Values, distinct, 0)
		tensortest.Close(t, got.Inverse, inverse, 0)
		tensortest.Close(t, got.Counts, counts, 0)
	})
}
