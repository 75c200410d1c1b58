package judge

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"math"
	"math/rand/v2"
	"reflect"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/opkiln/opkiln/compute"
	"github.com/opkiln/opkiln/tensor"
)

var everyFormula = []Formula{Diff1, Diff2, Diff3, Diff3Abs, Diff4, DiffKL, SMAPE, SMAXAPE, NRMSE}

type failer interface {
	Helper()
	Fatal(...any)
}

func check(t failer, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func wrap[T float32 | float64 | int64 | uint64](t failer, values []T) *tensor.Tensor {
	t.Helper()
	x, err := tensor.Of(values, len(values))
	check(t, err)
	return x
}

// as rounds scalars into a vector of the dtype.
func as(t failer, dtype tensor.DType, scalars []float64) *tensor.Tensor {
	t.Helper()
	part, n := dtype, len(scalars)
	if dtype.IsComplex() {
		part, n = dtype.Part(), n/2
	}
	flat, err := tensor.New(part, len(scalars))
	check(t, err)
	check(t, tensor.Convert(nil, flat, wrap(t, scalars)))
	x, err := tensor.FromBytes(dtype, flat.Bytes(), []int{n}, nil)
	check(t, err)
	return x
}

func compare(t failer, baseline, result *tensor.Tensor, list []Criterion) *Verdict {
	t.Helper()
	v, err := Compare(nil, baseline, result, list, Options{})
	check(t, err)
	return v
}

// noisy returns n baselines, and results that differ a little from most of them.
func noisy(seed uint64, n int) (b, r []float64) {
	random := rand.New(rand.NewPCG(seed, 0))
	b, r = make([]float64, n), make([]float64, n)
	for i := range b {
		b[i] = random.NormFloat64() * float64(random.IntN(30))
		r[i] = b[i] + random.NormFloat64()*float64(random.IntN(3))/2
	}
	return b, r
}

// naive computes a formula straight from its definition.
func naive(f Formula, b, r []float64, cutoff float64) float64 {
	terms := func(term func(b, r float64) float64) (sum, top float64) {
		for i := range b {
			sum, top = sum+term(b[i], r[i]), max(top, term(b[i], r[i]))
		}
		return sum, top
	}
	sumD, maxD := terms(func(b, r float64) float64 { return math.Abs(r - b) })
	sumB, _ := terms(func(b, _ float64) float64 { return math.Abs(b) })
	sumD2, _ := terms(func(b, r float64) float64 { return (r - b) * (r - b) })
	sumB2, _ := terms(func(b, _ float64) float64 { return b * b })
	_, maxRatio := terms(func(b, r float64) float64 {
		if math.Abs(b) < cutoff {
			return math.Abs(r - b)
		}
		return math.Abs((r - b) / b)
	})
	sumShare, maxShare := terms(func(b, r float64) float64 {
		if r == b {
			return 0
		}
		return 2 * math.Abs(r-b) / (math.Abs(b) + math.Abs(r))
	})
	n := float64(len(b))
	switch f {
	case Diff4:
		pairs := map[[2]float64]bool{}
		below := 0.0
		for i := range b {
			if p := [2]float64{r[i], b[i]}; r[i] != b[i] && !pairs[p] {
				if pairs[p] = true; r[i] < b[i] {
					below++
				}
			}
		}
		if len(pairs) < 100 {
			return Skipped
		}
		return below / float64(len(pairs))
	case DiffKL:
		if n < 1000 {
			return Skipped
		}
		massB, _ := terms(func(b, _ float64) float64 { return max(math.Abs(b), 1e-10) })
		massR, _ := terms(func(_, r float64) float64 { return max(math.Abs(r), 1e-10) })
		kl, _ := terms(func(b, r float64) float64 {
			p, q := max(math.Abs(b), 1e-10)/massB, max(math.Abs(r), 1e-10)/massR
			return (p - q) * math.Log(p/q) / 2
		})
		return kl
	}
	return map[Formula]float64{
		Diff1: sumD / sumB, Diff2: math.Sqrt(sumD2 / sumB2), Diff3: maxRatio, Diff3Abs: maxD,
		SMAPE: sumShare / n, SMAXAPE: maxShare, NRMSE: math.Sqrt(sumD2/n) / (slices.Max(b) - slices.Min(b)),
	}[f]
}

func TestFormulasMatchTheirDefinitions(t *testing.T) {
	cutoffs := map[tensor.DType]float64{
		tensor.Float16: 1e-4, tensor.BFloat16: 1e-4, tensor.Float32: 1e-6, tensor.Float64: 1e-12,
		tensor.Complex64: 1e-6, tensor.Int16: 1, tensor.Int32: 1, tensor.Int64: 1,
	}
	rapid.Check(t, func(t *rapid.T) {
		dtype := rapid.SampledFrom(slices.Sorted(maps.Keys(cutoffs))).Draw(t, "dtype")
		n, parts := rapid.SampledFrom([]int{20, 990, blockLen, chunkLen}).Draw(t, "n")+rapid.IntRange(0, 20).Draw(t, "tail"), 1
		if dtype.IsComplex() {
			parts = 2
		}
		b, r := noisy(rapid.Uint64().Draw(t, "seed"), n*parts)
		hole := rapid.IntRange(0, len(b)-1).Draw(t, "hole")
		if !dtype.IsInteger() {
			b[hole], r[hole] = math.Inf(-1), math.Inf(-1)
		}
		baseline, result := as(t, dtype, b), as(t, dtype, r)
		tensor.Read(b, baseline, 0)
		tensor.Read(r, result, 0)
		if !dtype.IsInteger() {
			b[hole], r[hole] = 0, 0
		}
		got := compare(t, baseline, result, Within(1, everyFormula...))
		if len(got.Measures) != parts*len(everyFormula) {
			t.Fatalf("measures: %v", got.Measures)
		}
		for i, m := range got.Measures {
			b, r := b, r
			if m.Formula != DiffKL {
				b, r = everyNth(b[i%parts:], parts), everyNth(r[i%parts:], parts)
			}
			if want := naive(m.Formula, b, r, cutoffs[dtype]); !near(m.Error, want) {
				t.Errorf("%+v, want error %v", m, want)
			}
		}
	})
}

func everyNth(s []float64, n int) (picked []float64) {
	for i := 0; i < len(s); i += n {
		picked = append(picked, s[i])
	}
	return picked
}

func TestThreadsDoNotChangeTheVerdict(t *testing.T) {
	b, r := noisy(1, 5*chunkLen+7)
	baseline, result, list := as(t, tensor.Float32, b), as(t, tensor.Float32, r), Within(1, everyFormula...)
	one, err := Compare(&compute.Context{Threads: 1}, baseline, result, list, Options{})
	check(t, err)
	if all := compare(t, baseline, result, list); !reflect.DeepEqual(one, all) {
		t.Errorf("one thread: %+v\nall threads: %+v", one, all)
	}
}

func TestWorstElement(t *testing.T) {
	const rows, columns = 300, 500
	matrix := func(changes map[int]float32, strides ...int) *tensor.Tensor {
		values := slices.Repeat([]float32{100}, rows*columns)
		for at, v := range changes {
			values[at/columns*strides[0]+at%columns*strides[1]] = v
		}
		x, err := tensor.FromBytes(tensor.Float32, wrap(t, values).Bytes(), []int{rows, columns}, strides)
		check(t, err)
		return x
	}
	baseline := matrix(map[int]float32{70001: 0.5}, columns, 1)
	for name, c := range map[string]struct {
		changes map[int]float32
		formula Formula
		want    Element
	}{
		"absolute, first of equals": {map[int]float32{70001: 1, 90002: 103, 140000: 97}, Diff1, Element{[]int{180, 2}, false, "100", "103"}},
		"relative":                  {map[int]float32{70001: 1, 90002: 103}, Diff3, Element{[]int{140, 1}, false, "0.5", "1"}},
		"first NaN": {
			map[int]float32{5: 1e9, 80003: float32(math.NaN()), 149999: float32(math.Inf(1))}, Diff1,
			Element{[]int{160, 3}, false, "100", "NaN"},
		},
	} {
		if got := compare(t, baseline, matrix(c.changes, 1, rows), Within(0, c.formula)).Worst; !reflect.DeepEqual(*got, c.want) {
			t.Errorf("%s: got %+v, want %+v", name, *got, c.want)
		}
	}
}

func TestWideIntegersAreExact(t *testing.T) {
	v := compare(t, wrap(t, []uint64{7, math.MaxUint64}), wrap(t, []uint64{7, math.MaxUint64 - 3}), Within(10, Diff3Abs))
	want := Element{[]int{1}, false, "18446744073709551615", "18446744073709551612"}
	if v.Reason != IntegerMismatch || v.Measures[0].Error != 3 || !reflect.DeepEqual(*v.Worst, want) {
		t.Errorf("got %+v at %+v", v, v.Worst)
	}
	v = compare(t, wrap(t, []int64{math.MinInt64}), wrap(t, []int64{math.MaxInt64}), Within(0, Diff3Abs))
	if v.Measures[0].Error != 1<<64 {
		t.Errorf("the widest difference came out as %v", v.Measures[0].Error)
	}
}

func TestDoublesOfAnyMagnitude(t *testing.T) {
	for _, unit := range []float64{0x1p-1070, 0x1p-600, 1, 0x1p1000} {
		v := compare(t, wrap(t, []float64{3 * unit, 4 * unit}), wrap(t, []float64{3 * unit, 5 * unit}), Within(1, Diff2))
		if !near(v.Measures[0].Error, 0.2) {
			t.Errorf("in units of %g, DIFF2 = %v, want 0.2", unit, v.Measures[0].Error)
		}
	}
}

func TestAdvisoryCriteriaDoNotDecide(t *testing.T) {
	list := append(Within(1, Diff1), Criterion{Formula: Diff3, Advisory: true})
	v := compare(t, wrap(t, []float32{1, 2}), wrap(t, []float32{1, 2.125}), list)
	if !v.Passed() || v.Measures[1].Passed {
		t.Errorf("got %+v", v)
	}
}

func TestErrors(t *testing.T) {
	x := wrap(t, []float32{1, 2})
	for want, call := range map[string]func() (*Verdict, error){
		"no criterion": func() (*Verdict, error) { return Compare(nil, x, x, nil, Options{}) },
		"Formula(99)":  func() (*Verdict, error) { return Compare(nil, x, x, Within(0, 99), Options{}) },
		"are needed":   func() (*Verdict, error) { return Compare(nil, x, nil, Within(0, Diff1), Options{}) },
		"float64[2]": func() (*Verdict, error) {
			return Compare(nil, x, wrap(t, []float64{1, 2}), Within(0, Diff1), Options{})
		},
	} {
		if _, err := call(); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("error %v, want %q", err, want)
		}
	}
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	if _, err := Compare(&compute.Context{Cancel: ctx}, x, x, Within(0, Diff1), Options{}); !errors.Is(err, context.Canceled) {
		t.Errorf("error %v after cancellation", err)
	}
}

func ExampleCompare() {
	baseline, _ := tensor.Of([]float32{1, -2, 4, 8}, 2, 2)
	result, _ := tensor.Of([]float32{1, -2, 3.5, 8}, 2, 2)
	v, _ := Compare(nil, baseline, result, Within(3e-3, Diff1), Options{})
	fmt.Printf("%s: %v = %.4f; at %v, %s should be %s\n",
		v.Reason, v.Measures[0].Formula, v.Measures[0].Error, v.Worst.Index, v.Worst.Result, v.Worst.Baseline)
	// Output: over_threshold: DIFF1 = 0.0333; at [1 0], 3.5 should be 4
}

func BenchmarkCompare(b *testing.B) {
	want, got := noisy(1, 1<<23)
	for _, dtype := range []tensor.DType{tensor.Float32, tensor.Float16} {
		baseline, result := as(b, dtype, want), as(b, dtype, got)
		for _, formulas := range [][]Formula{{Diff1, Diff2, Diff3, Diff3Abs}, {SMAPE}, {DiffKL}, {Diff4}} {
			b.Run(fmt.Sprintf("%v/%v", dtype, formulas), func(b *testing.B) {
				b.SetBytes(int64(2 * len(baseline.Bytes())))
				for b.Loop() {
					compare(b, baseline, result, Within(1, formulas...))
				}
			})
		}
	}
}
