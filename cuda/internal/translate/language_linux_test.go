package main

import (
	"math"
	"math/rand/v2"
	"testing"

	"github.com/opkiln/opkiln/cuda/internal/gpu"
	"github.com/opkiln/opkiln/cuda/internal/hostgrid"
	"github.com/opkiln/opkiln/cuda/internal/translate/testdata/language"
)

func TestCompiledCodeGivesTheBitsOfItsSource(t *testing.T) {
	source := gpu.Prelude() + translated(t, "testdata/language")
	compare[float32](t, source)
	compare[float64](t, source)
}

func compare[T float32 | float64](t *testing.T, source string) {
	const blocks, size = 3, 64
	random, in := rand.New(rand.NewPCG(1, 2)), make([]T, 2*blocks*size)
	for i := range in {
		in[i] = T(8 * random.NormFloat64())
	}
	copy(in, []T{0, T(math.Copysign(0, -1)), T(math.NaN()), 1, 1, T(math.NaN()), T(math.Inf(1)), T(math.Inf(-1))})
	newTour := func() *language.Tour[T] {
		return &language.Tour[T]{In: in, Out: make([]float64, blocks*size*language.Results), Twist: 9, Odd: true}
	}
	want, got := newTour(), newTour()
	if err := gpu.Emulate(want, blocks, size); err != nil {
		t.Fatal(err)
	}
	version, arguments := gpu.VersionOf(got, size)
	entry, _ := version.Entry("tour")
	got.Twist, got.Odd = 0, false // they are compiled in
	hostgrid.Build(t, source+entry, "tour")[0](arguments, blocks, size)
	for i, w := range want.Out {
		g, result := got.Out[i], i%language.Results
		if math.Float64bits(g) != math.Float64bits(w) && (!math.IsNaN(g) || !math.IsNaN(w)) {
			t.Fatalf("%T, thread %d, result %d: got %v, want %v", in[0], i/language.Results, result, g, w)
		}
	}
}
