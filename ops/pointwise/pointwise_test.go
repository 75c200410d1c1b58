package pointwise_test

import (
	"errors"
	"fmt"
	"maps"
	"math"
	"runtime"
	"slices"
	"testing"

	"github.com/opkiln/opkiln/compute"
	"github.com/opkiln/opkiln/internal/memory"
	"github.com/opkiln/opkiln/internal/tensortest"
	"github.com/opkiln/opkiln/ops"
	"github.com/opkiln/opkiln/ops/pointwise"
	"github.com/opkiln/opkiln/tensor"
)

type unary func(cx *compute.Context, dst, x *tensor.Tensor) (*tensor.Tensor, error)

func activate(a ops.Activation) unary {
	return func(cx *compute.Context, dst, x *tensor.Tensor) (*tensor.Tensor, error) {
		return pointwise.Activate(cx, dst, x, a)
	}
}

func logarithm(base pointwise.Base) unary {
	return func(cx *compute.Context, dst, x *tensor.Tensor) (*tensor.Tensor, error) {
		return pointwise.Log(cx, dst, x, pointwise.LogParams{Base: base})
	}
}

func unaries() map[string]unary {
	all := map[string]unary{
		"abs": pointwise.Abs, "sqrt": pointwise.Sqrt, "lgamma": pointwise.Lgamma,
		"log": logarithm(pointwise.BaseE), "log2": logarithm(pointwise.Base2), "log10": logarithm(pointwise.Base10),
		"gelu_tanh": activate(ops.Activation{Mode: ops.GELU, Approximate: true}),
		"transform": func(cx *compute.Context, dst, x *tensor.Tensor) (*tensor.Tensor, error) {
			return pointwise.Transform(cx, dst, x, pointwise.TransformParams{Alpha: 1.7, Beta: -0.3})
		},
	}
	for mode := range ops.GLU {
		all[mode.String()] = activate(ops.Activation{Mode: mode})
	}
	return all
}

func TestEveryHalfValueIsWithinOneULP(t *testing.T) {
	patterns := make([]uint16, 1<<16)
	for i := range patterns {
		patterns[i] = uint16(i)
	}
	// On this line of integers, neighbouring values are 1 apart and both zeros are 0.
	line := func(bits uint16) int { return int(bits&0x7fff) * (1 - int(bits>>15)*2) }
	for _, dtype := range []tensor.DType{tensor.Float16, tensor.BFloat16} {
		x := tensor.Must(tensor.FromBytes(dtype, memory.Cast[byte](patterns), []int{len(patterns)}, nil))
		functions := unaries()
		functions["glu"] = func(cx *compute.Context, dst, x *tensor.Tensor) (*tensor.Tensor, error) {
			pairs := tensor.Must(tensor.FromBytes(dtype, x.Bytes(), []int{x.Len(), 2}, []int{1, 0}))
			return pointwise.Activate(cx, dst, pairs, ops.Activation{Mode: ops.GLU})
		}
		for name, f := range functions {
			got, want := tensor.Must(f(nil, nil, x)), tensor.Must(f(&compute.Context{Reference: true}, nil, x))
			gotValues, wantValues, wantBits := tensortest.Values(got), tensortest.Values(want), memory.Cast[uint16](want.Bytes())
			for i, bits := range memory.Cast[uint16](got.Bytes()) {
				nan, distance := math.IsNaN(wantValues[i]), line(bits)-line(wantBits[i])
				if nan != math.IsNaN(gotValues[i]) || (!nan && max(distance, -distance) > 1) {
					t.Errorf("%s of %v %#04x is %v, want %v", name, dtype, i, gotValues[i], wantValues[i])
					break
				}
			}
		}
	}
}

func TestActivationValues(t *testing.T) {
	nan, inf := math.NaN(), math.Inf(1)
	x := []float64{-2, -0.25, 0.75, 7, nan, -inf, inf}
	for _, c := range []struct {
		ops.Activation
		want []float64
	}{
		{ops.Activation{}, x},
		{ops.Activation{Mode: ops.ReLU}, []float64{0, 0, 0.75, 7, nan, 0, inf}},
		{ops.Activation{Mode: ops.ReLU6}, []float64{0, 0, 0.75, 6, nan, 0, 6}},
		{ops.Activation{Mode: ops.ClippedReLU, Coef: new(0.5)}, []float64{0, 0, 0.5, 0.5, nan, 0, 0.5}},
		{ops.Activation{Mode: ops.LeakyReLU}, []float64{-0.02, -0.0025, 0.75, 7, nan, -inf, inf}},
		{ops.Activation{Mode: ops.TFLeakyReLU, Coef: new(2.0)}, []float64{-2, -0.25, 1.5, 14, nan, -inf, inf}},
		{ops.Activation{Mode: ops.CaffeReLU6, Coef: new(0.5)}, []float64{-1, -0.125, 0.75, 6, nan, -inf, 6}},
		{ops.Activation{Mode: ops.Sigmoid}, []float64{0.119203, 0.437823, 0.679179, 0.999089, nan, 0, 1}},
		{ops.Activation{Mode: ops.LogSigmoid}, []float64{-2.126928, -0.825939, -0.386871, -0.000911, nan, -inf, 0}},
		{ops.Activation{Mode: ops.HardSigmoid}, []float64{0.166667, 0.458333, 0.625, 1, nan, 0, 1}},
		{ops.Activation{Mode: ops.Tanh}, []float64{-0.964028, -0.244919, 0.635149, 0.999998, nan, -1, 1}},
		{ops.Activation{Mode: ops.SiLU}, []float64{-0.238406, -0.109456, 0.509384, 6.993623, nan, 0, inf}},
		{ops.Activation{Mode: ops.HardSwish}, []float64{-0.333333, -0.114583, 0.46875, 7, nan, 0, inf}},
		{ops.Activation{Mode: ops.GELU}, []float64{-0.045500, -0.100323, 0.580029, 7, nan, 0, inf}},
		{ops.Activation{Mode: ops.GELU, Approximate: true}, []float64{-0.045402, -0.100325, 0.579961, 7, nan, 0, inf}},
		{ops.Activation{Mode: ops.ELU}, []float64{-0.864665, -0.221199, 0.75, 7, nan, -1, inf}},
		{ops.Activation{Mode: ops.SELU}, []float64{-1.520166, -0.388890, 0.788026, 7.354907, nan, -1.758099, inf}},
		{ops.Activation{Mode: ops.ELUv2, Coef: new(0.5), Gamma: new(3.0), Scale: new(2.0)}, []float64{-3.792723, -0.705019, 1.5, 14, nan, -6, inf}},
		{ops.Activation{Mode: ops.HardShrink}, []float64{-2, 0, 0.75, 7, nan, -inf, inf}},
		{ops.Activation{Mode: ops.SoftShrink}, []float64{-1.5, 0, 0.25, 6.5, nan, -inf, inf}},
	} {
		t.Run(c.Mode.String(), func(t *testing.T) {
			for _, dtype := range []tensor.DType{tensor.Float32, tensor.Float64} {
				got := tensor.Must(pointwise.Activate(nil, nil, tensortest.NewRand(0).Holding(dtype, x, len(x)), c.Activation))
				tensortest.Close(t, got, c.want, 1e-6)
			}
		})
	}
}

func TestBroadcastsStridesAndSharedMemory(t *testing.T) {
	tensortest.Seeds(t, 300, func(t *testing.T, r tensortest.Rand) {
		dtype := tensortest.Pick(r, append(tensortest.Floats[:4:4], tensor.Int32)...)
		shape := []int{tensortest.Pick(r, 0, 1, 3, 40), tensortest.Pick(r, 1, 2, 70), tensortest.Pick(r, 1, 3, 19, 50)}
		if r.IntN(12) == 0 { // several tiles and chunks, with a short one at each end
			shape = tensortest.Pick(r, []int{2, 3, 4500}, []int{3, 29, 300}, []int{2, 3000, 3})
		}
		operand := func() *tensor.Tensor {
			own := slices.Clone(shape[r.IntN(5)/2:])
			own[r.IntN(len(own))] = tensortest.Pick(r, 1, -1, -1)
			for i := range own {
				if own[i] < 0 {
					own[i] = shape[len(shape)-len(own)+i]
				}
			}
			return r.Uniform(dtype, -9, 9, own...)
		}
		dst := r.Uniform(dtype, -9, 9, shape...)
		inputs := []*tensor.Tensor{operand(), operand(), operand(), operand(), operand()}
		inputs[r.IntN(5)] = tensortest.Pick(r, dst, tensor.Must(dst.Slice(2, 0, 1)), inputs[0])
		a, b, c := tensortest.Values(inputs[0], shape...), tensortest.Values(inputs[1], shape...), tensortest.Values(dst)
		want := make([]float64, len(c))
		var err error
		if op := pointwise.Op(r.IntN(4)); op <= pointwise.Mul {
			for i := range want {
				want[i] = [...]float64{2*a[i] + 3*b[i], 2*a[i] - 3*b[i], 6 * a[i] * b[i]}[op] - c[i]
			}
			_, err = pointwise.OpTensor(r.Context(), dst, inputs[0], inputs[1], dst, pointwise.OpTensorParams{Op: op, Alpha1: new(2.0), Alpha2: new(3.0), Beta: new(-1.0)})
		} else {
			inputs = inputs[:1+r.IntN(5)]
			for _, input := range inputs {
				for i, v := range tensortest.Values(input, shape...) {
					want[i] += v
				}
			}
			_, err = pointwise.AddN(r.Context(), dst, inputs...)
		}
		if err != nil {
			t.Fatal(err)
		}
		tensortest.Close(t, dst, want, 500*min(tensortest.Epsilon(dtype), 0x1p-23))
	})
}

func TestExtremeValues(t *testing.T) {
	of := func(values ...float32) *tensor.Tensor { return tensor.Must(tensor.Of(values)) }
	const huge, tiny = math.MaxFloat32, math.SmallestNonzeroFloat32
	tensortest.Close(t, tensor.Must(pointwise.SqrtBackward(nil, nil, of(huge, 0.5, tiny, 0), of(huge, huge, tiny, 0))), []float64{0.5, huge, 0.5, math.NaN()}, 0)
	complexes := tensor.Must(tensor.Of([]complex128{complex(3e300, 4e300), complex(3e-300, 4e-300), complex(math.Inf(-1), math.NaN())}))
	tensortest.Close(t, tensor.Must(pointwise.Abs(nil, nil, complexes)), []float64{5e300, 5e-300, math.Inf(1)}, 0)
	tensortest.Close(t, tensor.Must(pointwise.Abs(nil, nil, tensor.Must(tensor.Of([]int32{math.MinInt32, -5})))), []float64{math.MinInt32, 5}, 0)
	tensortest.Close(t, tensor.Must(pointwise.Lgamma(nil, nil, of(1, 2))), []float64{0, 0}, 0)
	tensortest.Close(t, tensor.Must(logarithm(pointwise.Base2)(nil, nil, of(1, 8, tiny))), []float64{0, 3, -149}, 0)
}

func TestIntegerSumsWrap(t *testing.T) {
	tensortest.Seeds(t, 20, testWrapping[int8])
	tensortest.Seeds(t, 20, testWrapping[int16])
	tensortest.Seeds(t, 20, testWrapping[int32])
	tensortest.Seeds(t, 20, testWrapping[int64])
}

func testWrapping[T int8 | int16 | int32 | int64](t *testing.T, r tensortest.Rand) {
	want, inputs := make([]T, r.IntN(40)), make([]*tensor.Tensor, 2+r.IntN(2))
	for k := range inputs {
		values := make([]T, len(want))
		for i := range values {
			values[i] = T(r.Uint64())
			want[i] += values[i]
		}
		inputs[k] = tensor.Must(tensor.Of(values))
	}
	if got := tensor.Data[T](tensor.Must(pointwise.AddN(nil, nil, inputs...))); !slices.Equal(got, want) {
		t.Errorf("got %v, want %v", got, want)
	}
}

func TestLogspaceFollowsPowAndKeepsTheTail(t *testing.T) {
	tensortest.Seeds(t, 40, func(t *testing.T, r tensortest.Rand) {
		p := pointwise.LogspaceParams{Start: -3, End: 2.5, Base: tensortest.Pick(r, 10, 0.5, 0, -2), Steps: tensortest.Pick(r, 0, 1, 12, 33, 20000)}
		dst := r.Uniform(tensortest.Pick(r, tensortest.Floats...), 1, 2, p.Steps+2)
		want := tensortest.Values(dst)
		for i := range p.Steps {
			want[i] = math.Pow(p.Base, p.Start+float64(i)*(p.End-p.Start)/float64(max(1, p.Steps-1)))
		}
		// math.Pow is itself some ULP off, on results of up to 317.
		tensortest.Close(t, tensor.Must(pointwise.Logspace(r.Context(), dst, p)), want, 4*317*0x1p-52)
	})
}

func TestLogspaceHitsExactPowers(t *testing.T) {
	for root := 2.0; root < 200; root++ {
		for _, dtype := range []tensor.DType{tensor.Int32, tensor.Float64} {
			got := tensor.Must(pointwise.Logspace(nil, tensor.Must(tensor.New(dtype, 5)), pointwise.LogspaceParams{End: 2, Base: root * root, Steps: 5}))
			if want := []float64{1, root, root * root, root * root * root, root * root * root * root}; !slices.Equal(tensortest.Values(got), want) {
				t.Fatalf("got %v, want %v", tensortest.Values(got), want)
			}
		}
	}
	// A third rounds down, by enough to show in 1000^⅓ but not in 8^⅓.
	for base, want := range map[float64]int32{8: 2, 1000: 9} {
		got := tensor.Must(pointwise.Logspace(nil, tensor.Must(tensor.New(tensor.Int32, 4)), pointwise.LogspaceParams{End: 1, Base: base, Steps: 4}))
		if root := tensor.Data[int32](got)[1]; root != want {
			t.Errorf("the cube root of %v is %d, want %d", base, root, want)
		}
	}
}

func TestThreadsDoNotChangeBits(t *testing.T) {
	x := tensortest.NewRand(1).Uniform(tensor.Float32, -5, 5, 300, 701)
	tensortest.SameOnAnyThreads(t, func(cx *compute.Context) (*tensor.Tensor, error) { return pointwise.Lgamma(cx, nil, x) })
}

func TestBadArguments(t *testing.T) {
	x, row, ints := tensor.Must(tensor.New(tensor.Float32, 2, 3)), tensor.Must(tensor.New(tensor.Float32, 2)), tensor.Must(tensor.New(tensor.Int64, 2, 3))
	refused := func(words ...string) func(*tensor.Tensor, error) {
		return func(_ *tensor.Tensor, err error) {
			if _, ok := errors.AsType[*ops.ArgumentError](err); !ok {
				t.Errorf("%v is no ArgumentError", err)
			}
			tensortest.Refused(t, err, words...)
		}
	}
	refused("pointwise.Abs: x: want a tensor, got nil")(pointwise.Abs(nil, nil, nil))
	refused("x", "invalid")(pointwise.Sqrt(nil, nil, new(tensor.Tensor)))
	refused("x", "float32", "int64")(pointwise.Lgamma(nil, nil, ints))
	refused("dst: want shape [2 3], got [2]")(pointwise.Sqrt(nil, row, x))
	refused("broadcast")(pointwise.Div(nil, nil, x, row))
	refused("dst", "broadcasts")(pointwise.Div(nil, row, x, x))
	refused("grad")(pointwise.SqrtBackward(nil, nil, x, row))
	refused("Base")(pointwise.Log(nil, nil, x, pointwise.LogParams{Base: 3}))
	refused("at least one")(pointwise.AddN(nil, nil))
	refused("inputs", "int64")(pointwise.AddN(nil, nil, x, ints))
	refused("Op")(pointwise.OpTensor(nil, nil, x, x, nil, pointwise.OpTensorParams{Op: 3}))
	refused("even")(pointwise.Activate(nil, nil, x, ops.Activation{Mode: ops.GLU}))
	refused("Axis")(pointwise.Activate(nil, nil, x, ops.Activation{Mode: ops.GLU, Axis: new(2)}))
	refused("mode(21)")(pointwise.Activate(nil, nil, x, ops.Activation{Mode: ops.ModeCount}))
	if runtime.GOOS == "linux" {
		refused("repeats")(pointwise.Abs(nil, nil, tensor.Must(tensor.Strided([]float32{1}, []int{1 << 21, 1 << 21}, []int{0, 0}))))
	}
	refused("dst")(pointwise.Fill(nil, nil, 1))
	refused("one element")(pointwise.FillWith(nil, x, row))
	refused("3 elements")(pointwise.Logspace(nil, row, pointwise.LogspaceParams{Steps: 3}))
	refused("Steps")(pointwise.Logspace(nil, nil, pointwise.LogspaceParams{Steps: -1}))
}

func BenchmarkUnary(b *testing.B) {
	functions := unaries()
	for _, name := range slices.Sorted(maps.Keys(functions)) {
		for _, dtype := range []tensor.DType{tensor.Float32, tensor.Float16} {
			for _, n := range []int{8, 1 << 20} {
				b.Run(fmt.Sprintf("%s/%v/%d", name, dtype, n), func(b *testing.B) {
					x, dst := tensor.Must(tensor.New(dtype, n)), tensor.Must(tensor.New(dtype, n))
					_ = tensor.Copy(nil, x, tensortest.NewRand(0).Uniform(dtype, 0.1, 5, n))
					b.ReportAllocs()
					for b.Loop() {
						_, _ = functions[name](nil, dst, x)
					}
				})
			}
		}
	}
}
