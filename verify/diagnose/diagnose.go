// Package diagnose names the pattern in a wrong result: where the errors lie, and what made them.
//
// Each pattern is a statement that holds for every wrong element, and that noise would seldom fit.
// The time is linear in the result, and the memory two bits for each element.
package diagnose

import (
	"fmt"
	"math"
	"slices"

	"github.com/opkiln/opkiln/compute"
	"github.com/opkiln/opkiln/internal/work"
	"github.com/opkiln/opkiln/tensor"
	"github.com/opkiln/opkiln/verify/judge"
)

// The kinds of pattern. docs/diagnosis.md describes them.
const (
	Tail           = "tail"
	Band           = "band"
	Periodic       = "periodic"
	Unwritten      = "unwritten"
	Transposed     = "transposed"
	Blocked        = "blocked_layout"
	Shifted        = "shifted"
	Scaled         = "scaled"
	Offset         = "offset"
	Zeros          = "zeros"
	BiasedRounding = "biased_rounding"
	LowPrecision   = "low_precision"
	Rounded        = "rounded"
	NoPattern      = "no_pattern"
)

// A Pattern is one finding, with its evidence.
type Pattern struct {
	Kind, Message string
}

// Evidence is what is known of a failure. The fields after Criteria are optional.
type Evidence struct {
	Baseline, Result *tensor.Tensor    // of one dtype and shape
	Criteria         []judge.Criterion // they set how far off an element may be
	// Before is what the result's memory held before the kernel ran, repeated if it is shorter.
	Before *tensor.Tensor
	// Terms is about how many terms the operator sums for each element.
	Terms int

	typical float64 // the mean magnitude of a whole baseline, if this is an excerpt
}

// significant is the most that the chance of noise fitting a pattern may be.
const significant = 1e-3

// A Failure is a result with each element sorted into right and wrong.
type Failure struct {
	Evidence
	cx            compute.Context
	expected, got values
	format        format // of the result
	n             int
	axes          []axis
	tolerance     tolerance
	worst         float64 // the largest error, as a share of its scale
	wrong         bitmap
	telling       bitmap // the wrong elements, and those that are clearly right; a zero that stays 0 is neither
	wrongs        int
	probes        []int // some wrong elements, from all over
	sample        []int // if set, theories are checked on these elements and not on all
}

// Examine finds the wrong elements of a result.
func Examine(cx *compute.Context, e Evidence) (*Failure, error) {
	f, err := newFailure(cx, e)
	if err != nil {
		return nil, err
	}
	f.worst = f.worstError()
	f.deriveTolerance()
	f.classify()
	return f, nil
}

// newFailure knows the baseline's typical size, and nothing of the errors yet.
func newFailure(cx *compute.Context, e Evidence) (_ *Failure, err error) {
	b, r := e.Baseline, e.Result
	if b == nil || r == nil || !b.DType().IsNumeric() || r.DType() != b.DType() || !slices.Equal(r.Shape(), b.Shape()) ||
		e.Before != nil && (e.Before.DType() != b.DType() || e.Before.Len() == 0) {
		return nil, fmt.Errorf("diagnose: want numeric tensors that are alike, got %v and %v", b, r)
	}
	for _, t := range []**tensor.Tensor{&e.Baseline, &e.Result, &e.Before} {
		if *t, err = contiguous(cx, *t); err != nil {
			return nil, err
		}
	}
	f := &Failure{
		Evidence: e, cx: compute.Context{Threads: work.Threads(cx)}, expected: valuesOf(e.Baseline), got: valuesOf(e.Result),
		format: formatOf(b.DType()), n: b.Len(), axes: axesOf(b.Shape()),
	}
	if f.tolerance.typical = e.typical; e.typical == 0 {
		f.tolerance.typical = f.meanSize()
	}
	return f, nil
}

func contiguous(cx *compute.Context, t *tensor.Tensor) (*tensor.Tensor, error) {
	if t == nil || t.IsContiguous() {
		return t, nil
	}
	dense, err := tensor.New(t.DType(), t.Shape()...)
	if err != nil {
		return nil, err
	}
	return dense, tensor.Copy(cx, dense, t)
}

// Patterns returns what the evidence supports, the best first, or else one pattern of the kind NoPattern.
func (f *Failure) Patterns() []Pattern {
	var found []Pattern
	add := func(patterns ...*Pattern) { found = appendFound(found, patterns...) }
	cause, whole := f.explain()
	if whole {
		return []Pattern{*cause}
	}
	narrow, unit := f.lowPrecision()
	biased := f.biasedRounding(unit, significant, 0)
	place, chance := f.locate()
	switch {
	case cause != nil && cause.Kind == Unwritten:
		add(cause, place)
	case narrow == nil && biased == nil:
		add(place, cause, f.zeros())
	case chance <= significant:
		add(place, narrow, biased)
	default: // which rounding errors exceed the tolerance is luck
		add(narrow, biased)
	}
	if found == nil {
		add(f.patternless())
	}
	return found
}

func (f *Failure) patternless() *Pattern {
	return patternf(NoPattern, "%d of %d elements are wrong, in no pattern", f.wrongs, f.n)
}

func appendFound(found []Pattern, patterns ...*Pattern) []Pattern {
	for _, p := range patterns {
		if p != nil {
			found = append(found, *p)
		}
	}
	return found
}

// zeros tells if the kernel left 0 wherever it is wrong.
func (f *Failure) zeros() *Pattern {
	least := 2
	if !f.format.isFloat { // 0 is a likely value there
		least = 10
	}
	if f.wrongs < least || !f.allWrong(func(r complex128) bool { return r == 0 }) {
		return nil
	}
	return patternf(Zeros, "all %d wrong elements are 0", f.wrongs)
}

// allWrong reports whether the result's value passes a test at every wrong element.
func (f *Failure) allWrong(test func(r complex128) bool) bool {
	for i := range f.wrong.all() {
		if !test(f.got(i)) {
			return false
		}
	}
	return true
}

func patternf(kind, format string, args ...any) *Pattern {
	return &Pattern{kind, fmt.Sprintf(format, args...)}
}

// logChoose returns the logarithm of the number of ways to choose k of n.
func logChoose(n, k int) float64 {
	logFactorial := func(n int) float64 {
		l, _ := math.Lgamma(float64(n) + 1)
		return l
	}
	return logFactorial(n) - logFactorial(k) - logFactorial(n-k)
}
