package array_test

import (
	"testing"

	"github.com/opkiln/opkiln/internal/strided"
	"github.com/opkiln/opkiln/internal/tensortest"
	"github.com/opkiln/opkiln/ops/array"
	"github.com/opkiln/opkiln/tensor"
)

// filled returns a row-major tensor of values in [lo, hi).
func filled(dtype tensor.DType, lo, hi float64, shape ...int) *tensor.Tensor {
	r, values := tensortest.NewRand(1), make([]float64, strided.Count(shape))
	for i := range values {
		values[i] = lo + (hi-lo)*r.Float64()
	}
	t := tensor.Must(tensor.New(dtype, shape...))
	tensor.Encode(t.Bytes(), dtype, values)
	return t
}

// measure times a call into the destination that its first run makes. The rate counts
// the given input bytes and those of the destination.
func measure(b *testing.B, name string, read int, run func(dst *tensor.Tensor) (*tensor.Tensor, error)) {
	b.Run(name, func(b *testing.B) {
		dst := tensor.Must(run(nil))
		b.SetBytes(int64(read + len(dst.Bytes())))
		for b.Loop() {
			tensor.Must(run(dst))
		}
	})
}

func BenchmarkMove(b *testing.B) {
	for _, dtype := range []tensor.DType{tensor.Uint8, tensor.Float16, tensor.Float32, tensor.Float64} {
		x := filled(dtype, 0, 100, 8, 128, 56, 56)
		add := func(name string, read int, run func(dst *tensor.Tensor) (*tensor.Tensor, error)) {
			measure(b, name+"/"+dtype.String(), read, run)
		}
		size := len(x.Bytes())
		add("to_nhwc", size, func(dst *tensor.Tensor) (*tensor.Tensor, error) {
			return array.Transpose(nil, dst, x, []int{0, 2, 3, 1})
		})
		if dtype != tensor.Float32 {
			continue
		}
		add("copy", size, func(dst *tensor.Tensor) (*tensor.Tensor, error) { return array.Copy(nil, dst, x) })
		add("concat", 2*size, func(dst *tensor.Tensor) (*tensor.Tensor, error) {
			return array.Concat(nil, dst, []*tensor.Tensor{x, x}, 1)
		})
		bias := filled(dtype, 0, 1, 128, 1, 1)
		add("expand", 0, func(dst *tensor.Tensor) (*tensor.Tensor, error) { return array.Expand(nil, dst, bias, x.Shape()) })
		add("pad", size, func(dst *tensor.Tensor) (*tensor.Tensor, error) {
			return array.Pad(nil, dst, x, array.PadParams{Margins: []array.Margin{{}, {}, {1, 1}, {1, 1}}})
		})
		add("halve", size/4, func(dst *tensor.Tensor) (*tensor.Tensor, error) {
			return array.StridedSlice(nil, dst, x, []array.Range{{0, 8, 1}, {0, 128, 1}, {0, 56, 2}, {0, 56, 2}})
		})
		add("flip", size, func(dst *tensor.Tensor) (*tensor.Tensor, error) {
			return array.StridedSlice(nil, dst, x, []array.Range{{0, 8, 1}, {0, 128, 1}, {0, 56, 1}, {-1, -57, -1}})
		})
	}
}

func BenchmarkEmbedding(b *testing.B) {
	table, tokens := filled(tensor.Float32, 0, 1, 8000, 768), filled(tensor.Int64, 0, 8000, 4096, 1)
	rows := filled(tensor.Float32, 0, 1, 4096, 768)
	measure(b, "gather", len(rows.Bytes()), func(dst *tensor.Tensor) (*tensor.Tensor, error) {
		return array.GatherND(nil, dst, table, tokens)
	})
	measure(b, "scatter", len(rows.Bytes()), func(dst *tensor.Tensor) (*tensor.Tensor, error) {
		return array.ScatterND(nil, dst, tokens, rows, array.ScatterParams{Shape: table.Shape()})
	})
	pixels, weights := filled(tensor.Int32, 0, 512, 1<<20, 2), filled(tensor.Float32, 0, 1, 1<<20)
	measure(b, "histogram", 12<<20, func(dst *tensor.Tensor) (*tensor.Tensor, error) {
		return array.ScatterND(nil, dst, pixels, weights, array.ScatterParams{Shape: []int{512, 512}})
	})
}

func BenchmarkReduce(b *testing.B) {
	x, images := filled(tensor.Float32, 0, 1, 4096, 1024), filled(tensor.Float32, 0, 1, 32, 512, 14, 14)
	for _, c := range []struct {
		name string
		x    *tensor.Tensor
		mode array.ReduceMode
		axes []int
	}{
		{"columns", x, array.Sum, []int{0}},
		{"rows", x, array.Norm2, []int{1}},
		{"all", x, array.Max, nil},
		{"channels", images, array.Mean, []int{0, 2, 3}},
		{"points", filled(tensor.Float32, 0, 1, 1<<20, 3), array.Min, []int{0}},
		{"half", filled(tensor.Float16, 0, 1, 4096, 1024), array.Sum, []int{1}},
		{"int32", filled(tensor.Int32, 0, 99, 4096, 1024), array.Sum, []int{0}},
		{"bool", filled(tensor.Bool, 0, 1, 4096, 1024), array.All, []int{1}},
		{"bool_columns", filled(tensor.Bool, 0, 1, 4096, 1024), array.Any, []int{0}},
		{"uint8", filled(tensor.Uint8, 0, 255, 4096, 1024), array.Mean, []int{1}},
		{"cubes", x, array.NormP, []int{1}},
	} {
		measure(b, c.name, len(c.x.Bytes()), func(dst *tensor.Tensor) (*tensor.Tensor, error) {
			return array.Reduce(nil, dst, c.x, array.ReduceParams{Mode: c.mode, Axes: c.axes, P: 3})
		})
	}
	for axis, name := range []string{"argmax_columns", "argmax_rows"} {
		measure(b, name, len(x.Bytes()), func(dst *tensor.Tensor) (*tensor.Tensor, error) {
			found, err := array.ReduceIndexed(nil, array.Extremes{Indices: dst}, x, array.ReduceParams{Mode: array.Max, Axes: []int{axis}})
			return found.Indices, err
		})
	}
}

func BenchmarkLogCumSumExp(b *testing.B) {
	x := filled(tensor.Float32, -4, 4, 1024, 1024)
	for name, x := range map[string]*tensor.Tensor{
		"rows": x, "columns": tensor.Must(x.Reshape(1, 1024, 1024)), "line": tensor.Must(x.Reshape(1, 1<<20)),
	} {
		measure(b, name, len(x.Bytes()), func(dst *tensor.Tensor) (*tensor.Tensor, error) { return array.LogCumSumExp(nil, dst, x, 1) })
	}
}

func BenchmarkUnique(b *testing.B) {
	for name, x := range map[string]*tensor.Tensor{
		"ids":    filled(tensor.Int32, 0, 1e5, 1<<20),
		"floats": filled(tensor.Float32, -1, 1, 1<<20),
		"hashes": filled(tensor.Int64, -1e18, 1e18, 1<<20),
	} {
		var dst array.Distinct
		measure(b, name, 2*len(x.Bytes()), func(*tensor.Tensor) (_ *tensor.Tensor, err error) {
			dst, err = array.Unique(nil, dst, x, array.UniqueParams{Inverse: true})
			return dst.Inverse, err
		})
	}
}
