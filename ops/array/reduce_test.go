package array_test

import (
	"math"
	"math/big"
	"slices"
	"testing"

	"github.com/opkiln/opkiln/compute"
	"github.com/opkiln/opkiln/internal/strided"
	"github.com/opkiln/opkiln/internal/tensortest"
	"github.com/opkiln/opkiln/ops/array"
	"github.com/opkiln/opkiln/tensor"
)

// passShapes reach each way to cut a pass: long rows, parts, strips, narrow columns and many planes.
var passShapes = [][]int{{70001}, {3, 9000}, {23000, 3}, {259, 2050}, {3000, 2, 3}, {2, 300, 5}, {9, 40, 7, 33}}

// linesOf returns the values that go into each result of a reduction.
func linesOf(x *tensor.Tensor, axes []int) (lines [][]float64, kept []int) {
	keeps := func(axis int) bool { return len(axes) > 0 && !slices.Contains(axes, axis) }
	for axis, size := range x.Shape() {
		if keeps(axis) {
			kept = append(kept, size)
		}
	}
	lines, values := make([][]float64, strided.Count(kept)), tensortest.Values(x)
	eachIndex(x.Shape(), func(index []int) {
		at := 0
		for axis, i := range index {
			if keeps(axis) {
				at = at*x.Shape()[axis] + i
			}
		}
		lines[at], values = append(lines[at], values[0]), values[1:]
	})
	return lines, kept
}

func reduced(p array.ReduceParams, line []float64) float64 {
	sum := func(term func(v float64) float64) (total float64) {
		for _, v := range line {
			total += term(v)
		}
		return total
	}
	power := func(p float64) float64 { return sum(func(v float64) float64 { return math.Pow(math.Abs(v), p) }) }
	truth := map[bool]float64{true: 1}
	switch p.Mode {
	case array.Sum:
		return sum(func(v float64) float64 { return v })
	case array.Mean:
		return sum(func(v float64) float64 { return v }) / float64(len(line))
	case array.Product:
		product := 1.0
		for _, v := range line {
			product *= v
		}
		return product
	case array.Max:
		return slices.Max(line)
	case array.Min:
		return slices.Min(line)
	case array.All:
		return truth[!slices.Contains(line, 0)]
	case array.Any:
		return truth[power(1) > 0]
	case array.Norm1:
		return power(1)
	case array.Norm2:
		return math.Sqrt(power(2))
	case array.SumSquares:
		return power(2)
	}
	if p.P == 0 {
		return sum(func(v float64) float64 { return truth[v != 0] })
	}
	return math.Pow(power(p.P), 1/p.P)
}

func TestReduce(t *testing.T) {
	tensortest.Seeds(t, 330, func(t *testing.T, r tensortest.Rand) {
		p := array.ReduceParams{Mode: array.ReduceMode(r.IntN(11)), P: tensortest.Pick(r, 0, 1, 2, 2.5, 3, 2.25)}
		dtype, shape := tensortest.Pick(r, tensortest.Floats...), anyShape(r, 0)
		if p.Mode < array.Norm1 && r.IntN(3) == 0 {
			dtype = tensortest.Pick(r, tensor.Int32, tensor.Int64)
		}
		if p.Mode == array.Max || p.Mode == array.Min || !dtype.IsFloat() {
			shape = anyShape(r, 1)
		} else if p.Mode != array.All && p.Mode != array.Any && r.Coin() {
			p.Alpha, p.Beta = new(-0.25), 3
		}
		p.Axes = r.Perm(len(shape))[:r.IntN(len(shape)+1)]
		x := r.Uniform(dtype, -1.9, 1.9, shape...)
		if p.Mode == array.All || p.Mode == array.Any {
			x = r.Holding(dtype, tensortest.Values(r.Uniform(tensor.Int8, 0, tensortest.Pick(r, 1.1, 9), shape...)), shape...)
		}
		lines, kept := linesOf(x, p.Axes)
		want := make([]float64, len(lines))
		for i, line := range lines {
			if want[i] = reduced(p, line); p.Alpha != nil {
				want[i] = *p.Alpha*want[i] + p.Beta
			} else if !dtype.IsFloat() {
				want[i] = math.Trunc(want[i])
			}
		}
		slack := map[bool]float64{true: 1e-7, false: 1e-9}[dtype == tensor.Float16] // its least value is 6e-8
		tensortest.Close(t, tensor.Must(array.Reduce(r.Context(), noise(r, dtype, kept...), x, p)), want, slack)
	})
}

func TestReduceAlongEachAxisOfLargeShapes(t *testing.T) {
	for i, shape := range passShapes {
		x := filled([]tensor.DType{tensor.Float32, tensor.BFloat16, tensor.Int32}[i%3], -5e3, 1e4, shape...)
		for _, axes := range [][]int{{0}, {len(shape) / 2}, {0, 2}, {1, 3}}[:max(len(shape), 1)] {
			lines, _ := linesOf(x, axes)
			sums, greatest, places := make([]float64, len(lines)), make([]float64, len(lines)), make([]float64, len(lines))
			for i, line := range lines {
				sums[i], greatest[i] = reduced(array.ReduceParams{}, line), slices.Max(line)
				places[i] = float64(slices.Index(line, greatest[i]))
			}
			sum := func(cx *compute.Context) (*tensor.Tensor, error) {
				return array.Reduce(cx, nil, x, array.ReduceParams{Axes: axes})
			}
			tensortest.Close(t, tensor.Must(sum(nil)), sums, 0)
			tensortest.SameOnAnyThreads(t, sum)
			if found, err := array.ReduceIndexed(nil, array.Extremes{}, x, array.ReduceParams{Mode: array.Max, Axes: axes}); len(axes) == 1 {
				tensortest.Close(t, tensor.Must(found.Values, err), greatest, 0)
				tensortest.Close(t, found.Indices, places, 0)
			}
		}
	}
}

func TestReduceIndexed(t *testing.T) {
	tensortest.Seeds(t, 200, func(t *testing.T, r tensortest.Rand) {
		p := array.ReduceParams{Mode: tensortest.Pick(r, array.Max, array.Min), PropagateNaN: r.Coin(), LastIndex: r.Coin()}
		shape, sign := anyShape(r, 1), map[array.ReduceMode]float64{array.Max: 1, array.Min: -1}[p.Mode]
		p.Axes = r.Perm(len(shape))[:r.IntN(2)]
		values, usual := make([]float64, strided.Count(shape)), tensortest.Pick(r, 0, math.NaN(), -sign*math.Inf(1))
		for i := range values {
			if values[i] = usual; r.IntN(min(len(values), 90)/3+2) == 0 {
				values[i] = tensortest.Pick(r, 1, -1, math.NaN(), -sign*math.Inf(1))
			}
		}
		x := r.Holding(tensortest.Pick(r, tensortest.Floats...), values, shape...)
		lines, kept := linesOf(x, p.Axes)
		want, places := make([]float64, len(lines)), make([]float64, len(lines))
		for i, line := range lines {
			best, found := -sign*math.Inf(1), false
			for at, v := range line {
				nan := math.IsNaN(v) && p.PropagateNaN
				tie := v == best || nan && math.IsNaN(best)
				if tie && (p.LastIndex || !found) || !tie && (nan || sign*v > sign*best) {
					best, places[i], found = v, float64(at), true
				}
			}
			want[i] = best
		}
		dst := array.Extremes{Values: noise(r, x.DType(), kept...), Indices: noise(r, tensor.Uint32, kept...)}
		got, err := array.ReduceIndexed(r.Context(), dst, x, p)
		tensortest.Close(t, tensor.Must(got.Values, err), want, 0)
		tensortest.Close(t, got.Indices, places, 0)
	})
}

// TestLongSumsAreAccurate adds 10^8 elements, as a running float32 sum cannot: it stops growing at 2^24 terms.
func TestLongSumsAreAccurate(t *testing.T) {
	const period, n = 1000, 100_000_000
	pattern, data := tensor.Data[float32](filled(tensor.Float32, 0, 1, period)), make([]float32, n)
	for chunk := range slices.Chunk(data, period) {
		copy(chunk, pattern)
	}
	for _, columns := range []int{1, 2, 40} {
		want := make([]float64, columns)
		for column := range want {
			exact := new(big.Rat)
			for i := column; i < period; i += columns {
				exact.Add(exact, new(big.Rat).SetFloat64(float64(pattern[i])))
			}
			rounded, _ := exact.Mul(exact, big.NewRat(n/period, 1)).Float32()
			want[column] = float64(rounded)
		}
		got := tensor.Must(array.Reduce(nil, nil, tensor.Must(tensor.Of(data, n/columns, columns)), array.ReduceParams{Axes: []int{0}}))
		if !slices.Equal(tensortest.Values(got), want) {
			t.Errorf("%d columns: got %v, want the exact sums rounded once, %v", columns, tensortest.Values(got), want)
		}
	}
}

func TestReduceAtTheEndsOfARange(t *testing.T) {
	reduce := func(x *tensor.Tensor, p array.ReduceParams) *tensor.Tensor {
		return tensor.Must(array.Reduce(nil, nil, x, p))
	}
	huge := tensor.Must(tensor.Of([]float32{0x3p100, 0x4p100}))
	tensortest.Close(t, reduce(huge, array.ReduceParams{Mode: array.Norm2}), []float64{0x5p100}, 0)
	greatest := tensor.Must(tensor.Of([]int32{math.MaxInt32, math.MaxInt32}))
	tensortest.Close(t, reduce(greatest, array.ReduceParams{Mode: array.Mean}), []float64{math.MaxInt32}, 0)
	tensortest.Close(t, reduce(greatest, array.ReduceParams{Alpha: new(2.9), Beta: -1.9}), []float64{-5}, 0)
	odd := tensor.Must(tensor.Of([]int64{1<<62 + 1, 1 << 62}))
	if got := tensor.Data[int64](reduce(odd, array.ReduceParams{Mode: array.Max})); got[0] != 1<<62+1 {
		t.Errorf("got %v, want 2^62 + 1", got)
	}
}
