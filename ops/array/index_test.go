package array_test

import (
	"math"
	"slices"
	"testing"

	"github.com/opkiln/opkiln/compute"
	"github.com/opkiln/opkiln/internal/strided"
	"github.com/opkiln/opkiln/internal/tensortest"
	"github.com/opkiln/opkiln/ops/array"
	"github.com/opkiln/opkiln/tensor"
)

// tuplesFor returns n tuples for a shape, each index from −size to size−1, or to size with strays.
func tuplesFor(r tensortest.Rand, n int, shape []int, strays int) (tuples [][]int, indices *tensor.Tensor) {
	var values []float64
	for range n {
		tuple := make([]int, len(shape))
		for axis, size := range shape {
			if tuple[axis] = r.IntN(size + strays); r.IntN(8) == 0 {
				tuple[axis] -= size
			}
			values = append(values, float64(tuple[axis]))
		}
		tuples = append(tuples, tuple)
	}
	return tuples, r.Holding(tensortest.Pick(r, tensor.Int32, tensor.Int64), values, n, len(shape))
}

func testGather(t *testing.T, r tensortest.Rand, x *tensor.Tensor, n, k int) {
	tuples, indices := tuplesFor(r, n, x.Shape()[:k], 0)
	from := make([]int, x.Rank())
	expectMoved(t, noise(r, x.DType(), slices.Concat([]int{n}, x.Shape()[k:])...), func(index []int) []byte {
		for axis, i := range tuples[index[0]] {
			from[axis] = (i + x.Shape()[axis]) % x.Shape()[axis]
		}
		copy(from[k:], index[1:])
		return element(x, from)
	}, func(dst *tensor.Tensor) (*tensor.Tensor, error) { return array.GatherND(r.Context(), dst, x, indices) })
}

func TestGatherND(t *testing.T) {
	tensortest.Seeds(t, 100, func(t *testing.T, r tensortest.Rand) {
		x := noise(r, anyWidth(r), anyShape(r, 1)...)
		testGather(t, r, x, r.IntN(40), 1+r.IntN(x.Rank()))
	})
	r := tensortest.NewRand(0)
	t.Run("many tuples", func(t *testing.T) { testGather(t, r, noise(r, tensor.Float64, 30, 7), 9000, 2) })
	t.Run("long slices", func(t *testing.T) { testGather(t, r, noise(r, tensor.Complex128, 2, 70000), 2, 1) })
}

func testScatter(t *testing.T, r tensortest.Rand, dtype tensor.DType, p array.ScatterParams, n, k int) {
	want := make([]float64, strided.Count(p.Shape))
	if r.Coin() {
		p.Start = r.Uniform(dtype, -9, 9, p.Shape...)
		want = tensortest.Values(p.Start)
	}
	tuples, indices := tuplesFor(r, n, p.Shape[:k], 1)
	updates, run := r.Uniform(dtype, -2.5, 2.5, slices.Concat([]int{len(tuples)}, p.Shape[k:])...), strided.Count(p.Shape[k:])
	for i, u := range tensortest.Values(updates) {
		row, inside := 0, true
		for axis, index := range tuples[i/run] {
			row, inside = row*p.Shape[axis]+index, inside && index >= 0 && index < p.Shape[axis]
		}
		if at := row*run + i%run; inside {
			want[at] = [...]float64{want[at] + u, want[at] - u, want[at] * u, u}[p.Mode]
		}
	}
	got := tensor.Must(array.ScatterND(r.Context(), noise(r, dtype, p.Shape...), indices, updates, p))
	tensortest.Close(t, got, want, 1e-4)
}

func TestScatterND(t *testing.T) {
	tensortest.Seeds(t, 120, func(t *testing.T, r tensortest.Rand) {
		dtype := tensortest.Pick(r, tensor.Float16, tensor.Float32, tensor.Float64, tensor.Int32, tensor.Int64)
		p := array.ScatterParams{Mode: array.ScatterMode(r.IntN(4)), Shape: anyShape(r, 1)}
		if r.IntN(8) == 0 { // several blocks, of many rows or of parts of one
			p.Shape = tensortest.Pick(r, []int{2500, 33}, []int{30000, 3}, []int{2, 33000})
		}
		k := 1 + r.IntN(len(p.Shape))
		testScatter(t, r, dtype, p, r.IntN(min(20, 200_000/max(strided.Count(p.Shape[k:]), 1))), k)
	})
}

func TestScatterNDKeepsTheOrderOfManyUpdates(t *testing.T) {
	r := tensortest.NewRand(0)
	for _, shape := range [][]int{{70000}, {20000, 2}, {3000, 16}} {
		testScatter(t, r, tensor.Float32, array.ScatterParams{Mode: array.ScatterReplace, Shape: shape}, 9000, 1)
		testScatter(t, r, tensor.Float16, array.ScatterParams{Mode: array.ScatterSubtract, Shape: shape}, 9000, 1)
	}
}

func TestScatterNDIsTheAdjointOfGatherND(t *testing.T) {
	x, u, rows := filled(tensor.Float64, -1, 1, 51, 100), filled(tensor.Float64, 0, 1, 700, 100), filled(tensor.Int64, 0, 51, 700, 1)
	scatter := func(cx *compute.Context) (*tensor.Tensor, error) {
		return array.ScatterND(cx, nil, rows, u, array.ScatterParams{Shape: x.Shape()})
	}
	dot := func(a, b *tensor.Tensor) (sum float64) {
		for i, v := range tensor.Data[float64](a) {
			sum += v * tensor.Data[float64](b)[i]
		}
		return sum
	}
	if forward, backward := dot(tensor.Must(array.GatherND(nil, nil, x, rows)), u), dot(x, tensor.Must(scatter(nil))); math.Abs(forward-backward) > 1e-9 {
		t.Errorf("the products are %v and %v", forward, backward)
	}
	tensortest.SameOnAnyThreads(t, scatter)
}

func TestScatterNDSkipsTheLargestIndices(t *testing.T) {
	indices := tensor.Must(tensor.Of([]uint64{math.MaxUint64, 1 << 63, 1<<32 + 1, 2}, 4, 1))
	got := tensor.Must(array.ScatterND(nil, nil, indices, tensor.Must(tensor.Of([]int32{1, 2, 3, 4})), array.ScatterParams{Shape: []int{3}}))
	tensortest.Close(t, got, []float64{0, 0, 4}, 0)
}
