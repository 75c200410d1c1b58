package gen

import (
	"bytes"
	"context"
	"errors"
	"math"
	"slices"
	"testing"

	"github.com/opkiln/opkiln/tensor"
	"github.com/opkiln/opkiln/verify/backend"
	"github.com/opkiln/opkiln/verify/cases"
	"github.com/opkiln/opkiln/verify/catalog"
	"github.com/opkiln/opkiln/verify/draft"
	"github.com/opkiln/opkiln/verify/judge"
	"github.com/opkiln/opkiln/verify/runner"
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func TestSavedCasesPassWithTheirBaselines(t *testing.T) {
	folder := t.TempDir()
	for _, op := range catalog.All() {
		for index := 0; index < 4 && op.Generate != nil; index++ {
			c := must(Options{Format: cases.Format(index % 2)}.Generate(t.Context(), op, index))
			if err := c.StoreBaseline(t.Context(), backend.Reference(0)); err != nil {
				t.Fatal(err)
			}
			c.Split = index == 3
			read := must(cases.Read(must(c.Save(folder)), cases.Options{}))
			if r := working.TestCase(t.Context(), read); r.Status != runner.Pass || !r.StoredBaseline || len(read.Warnings()) > 0 {
				t.Errorf("%s: %+v", c.Path, r)
			}
		}
	}
}

// judged compares the reference's first output, as changed by edit, under the case's criteria.
func judged(t *testing.T, op *catalog.Op, c *Case, edit func(result *tensor.Tensor)) bool {
	_, outputs, err := reference.Evaluate(t.Context(), c.Case)
	criteria, _, errCriteria := op.Criteria(c.Case, judge.Default)
	if err := errors.Join(err, errCriteria); err != nil {
		t.Fatal(err)
	}
	baseline := outputs[0]
	result := must(tensor.FromBytes(baseline.DType(), bytes.Clone(baseline.Bytes()), baseline.Shape(), nil))
	edit(result)
	return must(judge.Compare(nil, baseline, result, criteria[0], judge.Options{})).Passed()
}

func TestDerivedThresholdsAllowTwoPlacesButNoWrongElement(t *testing.T) {
	op := catalog.Find("sqrt_backward") // the library is exact here, so its error says nothing
	for index := range 60 {
		c := must(Options{}.Generate(t.Context(), op, index))
		if c.Outputs[0].Len == 0 {
			continue
		}
		values := make([]float64, c.Outputs[0].Len)
		ordinary := func(v float64) bool { return math.Abs(v) >= 0x1p-14 && !math.IsInf(v, 0) }
		if !judged(t, op, c, func(result *tensor.Tensor) {
			tensor.Read(values, result, 0)
			for i, v := range values {
				if low := &result.Bytes()[i*result.DType().Size()]; ordinary(v) {
					*low ^= 2
				}
			}
		}) {
			t.Errorf("%s: an error of two places fails", c.Path)
		}
		var largest int
		for i, v := range values {
			if ordinary(v) && (!ordinary(values[largest]) || math.Abs(v) > math.Abs(values[largest])) {
				largest = i
			}
		}
		if ordinary(values[largest]) && judged(t, op, c, func(result *tensor.Tensor) {
			clear(result.Bytes()[largest*result.DType().Size():][:result.DType().Size()])
		}) {
			t.Errorf("%s: a lost element passes", c.Path)
		}
	}
}

func TestDerivedThresholdsAllowAnotherOrderOfSums(t *testing.T) {
	op := catalog.Find("matmul")
	for seed := range uint64(40) {
		depth := 1 + int(seed*seed*seed/16)
		c, err := Options{}.Build(t.Context(), op, draft.Recipe{Seed: seed, Simplest: true, Set: map[string]int{"K": depth - 1}})
		if errors.Is(err, draft.ErrRejected) {
			continue
		}
		inputs, _, err := reference.Evaluate(t.Context(), must(c, err).Case)
		a, b := tensor.Data[float32](must(inputs, err)[0]), tensor.Data[float32](inputs[1])
		var sum float32
		for k := range slices.Backward(a) {
			sum += float32(a[k] * b[k])
		}
		if len(a) != depth || !judged(t, op, c, func(result *tensor.Tensor) { tensor.Data[float32](result)[0] = sum }) {
			t.Errorf("a plain sum of %d products, from the last, fails", len(a))
		}
		if got := c.Outputs[0].Message.GetThresholds().GetEvaluationThreshold()[0]; got != 1e-5 {
			t.Errorf("DIFF1 may be %g, which is not the standard for products", got)
		}
	}
}

// summing is add_n of two given numbers.
func summing(a, b float64) *catalog.Op {
	op := *catalog.Find("add_n")
	op.Generate = func(g *draft.Case) {
		g.Data("a", tensor.Float32, nil, []float64{a})
		g.Data("b", tensor.Float32, nil, []float64{b})
		g.Output("y", tensor.Float32, nil)
	}
	return &op
}

func TestCancellationIsRejectedAndWeaknessFlagged(t *testing.T) {
	if _, err := (Options{}).Build(t.Context(), summing(1.001, -1), draft.Recipe{}); !errors.Is(err, draft.ErrRejected) {
		t.Errorf("1.001 - 1 gave %v", err)
	}
	if c := must(Options{}.Generate(t.Context(), summing(1, -1), 0)); !c.Weak {
		t.Error("1 - 1 is not weak")
	}
	if c := must(Options{}.Generate(t.Context(), summing(1.1, 2.3), 0)); c.Weak {
		t.Errorf("1.1 + 2.3 is weak: %q", c.Warnings)
	}
}

func TestOptionsRestrictTheCases(t *testing.T) {
	o := Options{DTypes: []tensor.DType{tensor.BFloat16, tensor.Uint8}, Contiguous: true, Fixed: true}
	for index := range 30 {
		c := must(o.Generate(t.Context(), catalog.Find("div"), index))
		strided := slices.ContainsFunc(slices.Concat(c.Inputs, c.Outputs), func(x *cases.Tensor) bool { return x.Strides != nil })
		if z := c.Outputs[0]; strided || z.DType != tensor.BFloat16 || !slices.Equal(z.Message.GetThresholds().GetEvaluationThreshold(), []float64{1e-2, 1e-2}) {
			t.Errorf("got %v", c.Node)
		}
	}
}

func TestInOrder(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	next := 0
	for got, err := range InOrder(ctx, math.MaxInt, 3, func(i int) (int, error) { return i, nil }) {
		if got != next || err != nil {
			t.Fatalf("got %d, want %d", got, next)
		}
		if next++; next == 500 {
			cancel()
		}
	}
	if next != 500 {
		t.Errorf("it stopped after %d results", next)
	}
}

func BenchmarkGenerate(b *testing.B) {
	for _, name := range []string{"abs", "matmul", "roialign_forward"} {
		b.Run(name, func(b *testing.B) {
			for b.Loop() {
				for index := range 20 {
					must(Options{}.Generate(b.Context(), catalog.Find(name), index))
				}
			}
		})
	}
}
