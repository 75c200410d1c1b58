package diagnose

import (
	"math"
	"slices"
	"testing"

	"github.com/opkiln/opkiln/internal/tensortest"
	"github.com/opkiln/opkiln/tensor"
	"github.com/opkiln/opkiln/verify/judge"
)

// A specimen is a baseline, and a result that a test spoils.
type specimen struct {
	tensortest.Rand
	dtype     tensor.DType
	shape     []int
	threshold float64
	terms     int
	b, r      []float64
}

var floatTypes = []tensor.DType{tensor.Float16, tensor.BFloat16, tensor.Float32, tensor.Float64}

// draw returns a right result with at least so many axes, each of a size from lo to hi.
func draw(rand tensortest.Rand, rank, lo, hi int, dtypes ...tensor.DType) *specimen {
	s := &specimen{Rand: rand, dtype: tensortest.Pick(rand, dtypes...)}
	n := 1
	for range rank + rand.IntN(2) {
		s.shape = append(s.shape, lo+rand.IntN(hi-lo+1))
		n *= s.shape[len(s.shape)-1]
	}
	s.threshold = tensortest.Epsilon(s.dtype)
	for range n {
		s.b = append(s.b, s.value())
	}
	s.b = tensortest.Values(s.Holding(s.dtype, s.b, n))
	s.r = slices.Clone(s.b)
	return s
}

// value draws one of either sign, clear of zero.
func (s *specimen) value() float64 {
	return tensortest.Pick(s.Rand, -1.0, 1) * (200 + 800*s.Float64())
}

// spoil gives wrong values to the elements that are chosen by their number.
func (s *specimen) spoil(chosen func(i int) bool) {
	for i := range s.r {
		for chosen := chosen(i); chosen && math.Abs(s.r[i]-s.b[i]) < 100; {
			s.r[i] = s.value()
		}
	}
}

func (s *specimen) each(f func(b float64) float64) {
	for i, b := range s.b {
		s.r[i] = f(b)
	}
}

// axis picks one, and returns its size and the step between its indices.
func (s *specimen) axis() (size, step int) {
	number, step := s.IntN(len(s.shape)), 1
	for _, inner := range s.shape[number+1:] {
		step *= inner
	}
	return s.shape[number], step
}

func (s *specimen) examine(t *testing.T) *Failure {
	t.Helper()
	f, err := Examine(nil, Evidence{
		Baseline: s.Holding(s.dtype, s.b, s.shape...), Result: s.Holding(s.dtype, s.r, s.shape...),
		Criteria: judge.Within(s.threshold, judge.Diff1, judge.Diff2), Terms: s.terms,
	})
	if err != nil {
		t.Fatal(err)
	}
	return f
}

// rearranged returns the values, seen in one shape, with the axes in another order.
func rearranged(values []float64, shape []int, order ...int) []float64 {
	return tensortest.Values(tensor.Must(tensor.Must(tensor.Of(values, shape...)).Permute(order...)))
}

// resized returns a right result of another shape.
func (s *specimen) resized(shape ...int) *specimen {
	s.shape, s.b = shape, tensortest.Values(s.Uniform(s.dtype, -1000, 1000, shape...))
	s.r = slices.Clone(s.b)
	return s
}
