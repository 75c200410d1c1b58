package draw

import (
	"fmt"
	"math"
	"slices"
	"strings"
	"testing"

	"google.golang.org/protobuf/encoding/prototext"
	"pgregory.net/rapid"

	"github.com/opkiln/opkiln/verify/cases/schema"
)

func tryValues(recipe string, double bool, n int) ([]float64, error) {
	var r schema.RandomData
	if err := prototext.Unmarshal([]byte(recipe), &r); err != nil {
		return nil, err
	}
	all := make([]float64, n)
	return all, Values(nil, &r, double, n, func(first int, values []float64) { copy(all[first:], values) })
}

func values(t *testing.T, recipe string, double bool, n int) []float64 {
	t.Helper()
	all, err := tryValues(recipe, double, n)
	if err != nil {
		t.Fatal(err)
	}
	return all
}

// The expected numbers are what libstdc++ 12 draws on x86-64.
func TestStreamsOfLibstdcxx(t *testing.T) {
	for recipe, want := range map[string]string{
		"": "[bf7fe868 bf7302d1 be77f788 3dc88300]",
		"seed: 233 lower_bound: 10 upper_bound: -10": "[411f6a9e c03dd478 410e1132 c0e9e85c]",
		"seed: -5 lower_bound: 0.1 upper_bound: 10":  "[411fffae 410b2a16 40213f9a 40aeb31a]",
		"distribution: GAUSSIAN":                     "[3f5e5cd4 c0097ea1 3e4bdee0 bf3b0d79]",
	} {
		var bits []uint32
		for _, v := range values(t, recipe, false, 4) {
			bits = append(bits, math.Float32bits(float32(v)))
		}
		if got := fmt.Sprintf("%x", bits); got != want {
			t.Errorf("float32 %q: got %s, want %s", recipe, got, want)
		}
	}
	for recipe, want := range map[string][]float64{
		"":                       {-0.949261746321881, 0.09790606841149607, -0.9278774295693551, 0.2277769756594703},
		"distribution: GAUSSIAN": {0.044379843898943554, -0.4302908778232278, 0.10181585109092203},
	} {
		if got := values(t, recipe, true, len(want)); !slices.Equal(got, want) {
			t.Errorf("float64 %q: got %v, want %v", recipe, got, want)
		}
	}
}

func TestChunksContinueOneStream(t *testing.T) {
	const n = 3*chunk + 5
	for _, c := range []struct {
		recipe string
		double bool
		next   func(*engine) float64
	}{
		{"lower_bound: 0 upper_bound: 1.0000001", false, func(e *engine) float64 { return float64(e.float32()) }},
		{"lower_bound_double: 0 upper_bound_double: 1.0000000000000002", true, (*engine).float64},
		{"distribution: DISCRETE_UNIFORM lower_bound: -3.5 upper_bound: 7", false, func(e *engine) float64 { return math.Floor(e.float64()*10) - 3 }},
		{"distribution: BINOMIAL lower_bound: 2 upper_bound: 0.5", false, func(e *engine) float64 {
			return 2 - math.Round(e.float64()) - math.Round(e.float64())
		}},
	} {
		e := newEngine(defaultSeed)
		for i, got := range values(t, c.recipe, c.double, n) {
			if want := c.next(&e); got != want {
				t.Fatalf("%s: value %d is %v, want %v", c.recipe, i, got, want)
			}
		}
	}
}

func TestEngineIsMinimalStandard(t *testing.T) {
	if got := newEngine(0).after(10000); got != 1043618065 { // the check value in the C++ standard
		t.Errorf("got %d", got)
	}
}

func TestDistinctIsAShuffle(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		m := rapid.IntRange(1, 50).Draw(t, "m")
		got, want := make([]int64, rapid.IntRange(0, m).Draw(t, "k")), make([]int64, m)
		for i := range want {
			want[i] = int64(i)
		}
		a := newEngine(rapid.Int32().Draw(t, "seed"))
		b := a
		a.distinct(got, int64(m))
		for i := range got {
			j := i + int(b.pick(int64(m-i)))
			want[i], want[j] = want[j], want[i]
		}
		if !slices.Equal(got, want[:len(got)]) {
			t.Fatalf("got %v, want the start of %v", got, want)
		}
	})
}

func TestDistinctDistributions(t *testing.T) {
	const n = chunk + 904
	for i, v := range slices.Sorted(slices.Values(values(t, "distribution: SAMPLE lower_bound: -10 upper_bound: 4990", false, n))) {
		if v != float64(i-10) {
			t.Fatalf("SAMPLE of a whole range lacks %d", i-10)
		}
	}
	certain := slices.Sorted(slices.Values(values(t, "distribution: CERTAIN true_number: 700", false, n)))
	if slices.Index(certain, 1) != n-700 || certain[n-701] != 0 || certain[n-1] != 1 {
		t.Errorf("CERTAIN has %d ones", n-slices.Index(certain, 1))
	}
	const index = "distribution: UNIQUE_INDEX begin_index: 2 end_index: 5 dim_shape: 3 "
	for rest, want := range map[string][]float64{"sorted_status: 1": {2, 3, 4}, "sorted_status: 2 negative_ratio: 1": {-1, -2, -3}} {
		if got := values(t, index+rest, false, 3*n); !slices.Equal(got, slices.Repeat(want, n)) {
			t.Errorf("%s: got %v...", rest, got[:6])
		}
	}
}

func TestImpossibleRecipes(t *testing.T) {
	for recipe, want := range map[string]string{
		"distribution: SAMPLE":                          "cannot draw 5 distinct integers from [-1, 1)",
		"distribution: SAMPLE upper_bound: inf":         "within ±2^53",
		"distribution: DISCRETE_UNIFORM lower_bound: 2": "a range with integers",
		"distribution: BINOMIAL":                        "whole number of trials",
		"distribution: CERTAIN true_number: 6":          "expected 0 to 5",
		"distribution: UNIQUE_INDEX sorted_status: 3":   "sorted_status",
		"distribution: 9":                               "not in the schema",
	} {
		if _, err := tryValues(recipe, false, 5); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v, want %q", recipe, err, want)
		}
	}
}

func TestLnIsWithinAStepOfLog(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		x := rapid.Float64Range(1e-40, 1).Draw(t, "x")
		if got, want := ln(x), math.Log(x); got != want && math.Nextafter(got, want) != want {
			t.Fatalf("ln(%v) = %v, want %v", x, got, want)
		}
	})
}
