// Package judge decides whether a result is close enough to its baseline.
//
// It works on tensors of any strides, block by block, and gives the same bits on any number of
// threads. docs/judge.md defines the formulas and lists where the two modes differ.
package judge

import (
	"fmt"
	"math"
	"slices"
	"strconv"

	"github.com/opkiln/opkiln/compute"
	"github.com/opkiln/opkiln/tensor"
)

// A Mode is a set of rules to judge by.
type Mode uint8

const (
	// Default closes the gaps through which upstream passes wrong results or fails right ones.
	Default Mode = iota
	// Upstream reproduces the errors and verdicts of MLU-OPS's mluop_gtest.
	Upstream
)

// String returns "default" or "upstream".
func (m Mode) String() string {
	if m == Upstream {
		return "upstream"
	}
	return "default"
}

// Options adjust the rules. The zero value is the strictest.
type Options struct {
	Mode Mode
	// LooseNaNInf lets a NaN and an infinity stand for each other.
	LooseNaNInf bool
	// Similarity asks for Verdict.Similarity.
	Similarity bool
}

// A Reason says why a result failed.
type Reason string

// The reasons for failure.
const (
	OverThreshold     Reason = "over_threshold"
	IntegerMismatch   Reason = "integer_mismatch"   // indices and booleans must be equal
	NonFiniteMismatch Reason = "nonfinite_mismatch" // a NaN or an infinity has no counterpart
)

// A Warning tells of something that the verdict alone would hide.
type Warning struct {
	Kind    string // "outlier" or "zero_baseline"
	Message string
}

// A Measure is one error beside its threshold.
type Measure struct {
	Formula   Formula
	Imaginary bool    // of the imaginary part of a complex tensor
	Error     float64 // may be Skipped
	Threshold float64
	Passed    bool
	Advisory  bool
}

// A Verdict is the outcome of one comparison.
type Verdict struct {
	Reason   Reason // empty if the result passed
	Measures []Measure
	// Worst is the first mismatched NaN or infinity, else the element with the largest difference:
	// relative if DIFF3 failed and DIFF3_2 did not, else absolute. It is nil for empty tensors.
	Worst *Element
	// NonFinite counts the scalars where either side is NaN or infinite, and Mismatched
	// those among them where the two sides disagree.
	NonFinite, Mismatched int
	Warnings              []Warning
	Similarity            *Similarity // nil unless asked for, and for empty tensors
}

// Passed reports whether the result is right.
func (v *Verdict) Passed() bool { return v.Reason == "" }

// Compare judges result against baseline, which must have the same dtype and shape.
// An empty tensor passes.
func Compare(cx *compute.Context, baseline, result *tensor.Tensor, list []Criterion, opts Options) (*Verdict, error) {
	pair, err := newComparison(cx, baseline, result, list, opts)
	if err != nil {
		return nil, fmt.Errorf("judge: %w", err)
	}
	return pair.judge()
}

// comparison is a baseline and a result, seen as two equally long runs of real scalars.
type comparison struct {
	Options
	cx            *compute.Context
	stream        *Stream // nil if the tensors are in memory
	Piece                 // the one at hand
	base, scalars int     // how many lie in the pieces before it, and in it
	total         int     // scalars in all pieces
	criteria      criteria
	dtype         tensor.DType // of one scalar
	parts         int          // scalars per element: 2 if complex, else 1
	unit          tensor.DType // of ULPs, if they are counted
	ulps          ULPs
	cutoff        float64        // DIFF3 is absolute below it
	delta         float64        // added to every denominator
	surveyed      *survey        // what judge found
	forged        func(k *block) // if set, it fills in the result's side of each block
}

// upstreamDelta is what upstream adds to denominators.
const upstreamDelta = 1e-9

func newComparison(cx *compute.Context, baseline, result *tensor.Tensor, list []Criterion, opts Options) (*comparison, error) {
	if baseline == nil || result == nil {
		return nil, fmt.Errorf("a baseline and a result are needed, got %v and %v", baseline, result)
	}
	dtype := baseline.DType()
	if result.DType() != dtype || !slices.Equal(result.Shape(), baseline.Shape()) {
		return nil, fmt.Errorf("the baseline is %v, but the result is %v", baseline, result)
	}
	if !dtype.IsNumeric() {
		return nil, fmt.Errorf("%v tensors cannot be judged; convert them to float32", dtype)
	}
	c := &comparison{Options: opts, cx: cx}
	err := c.prepare(dtype, baseline.Len(), list)
	c.turnTo(&Piece{Baseline: baseline, Result: result}, 0)
	return c, err
}

// prepare sets the rules for so many elements of a dtype.
func (c *comparison) prepare(dtype tensor.DType, n int, list []Criterion) (err error) {
	c.dtype = exact(dtype).Part()
	c.parts = exact(dtype).Size() / c.dtype.Size()
	c.total = n * c.parts
	if c.Similarity && c.dtype.IsFloat() {
		c.unit = dtype.Part()
	}
	switch c.dtype {
	case tensor.Float16, tensor.BFloat16:
		c.cutoff = 1e-4
	case tensor.Float32:
		c.cutoff = 1e-6
	case tensor.Float64:
		c.cutoff = 1e-12
	default:
		c.cutoff = 1
	}
	if c.Mode == Upstream {
		c.delta = upstreamDelta
		if c.dtype != tensor.Float16 && c.dtype != tensor.Float32 {
			c.cutoff = 0
		}
	}
	c.criteria, err = settle(list, c.Mode)
	return err
}

func (c *comparison) judge() (*Verdict, error) {
	if c.total == 0 {
		return &Verdict{}, nil
	}
	s, err := c.survey(1)
	if err != nil {
		return nil, err
	}
	c.surveyed = s
	v := &Verdict{NonFinite: s.nonFinite, Mismatched: s.mismatched}
	switch {
	case s.mismatched > 0 && c.Mode == Default:
		v.Reason = NonFiniteMismatch
	case s.mismatched > 0:
		if !c.measure(v, func(Formula, int) float64 { return math.MaxFloat64 }) {
			v.Reason = NonFiniteMismatch
		}
	case s.nonFinite > 0 && c.Mode == Upstream && !c.criteria.exact(c.parts):
		if !c.measure(v, unmeasured) {
			v.Reason = OverThreshold
		}
	default:
		e, err := c.evaluate(s)
		if err != nil {
			return nil, err
		}
		if !c.measure(v, e.of) {
			v.Reason = OverThreshold
		}
		if c.Mode == Default {
			c.scrutinize(v, s)
		}
	}
	if c.Similarity && c.forged == nil {
		if v.Similarity, err = c.similarity(s); err != nil {
			return nil, err
		}
	}
	if v.Worst, err = c.worst(s, v.failed(Diff3) && !v.failed(Diff3Abs)); err != nil {
		return nil, err
	}
	return v, nil
}

// unmeasured is what upstream reports once it has seen a matching NaN or infinity.
func unmeasured(f Formula, _ int) float64 {
	if f == Diff4 {
		return Skipped
	}
	return 0
}

// measure lists every error beside its threshold, and reports whether all that count pass.
func (c *comparison) measure(v *Verdict, errorOf func(f Formula, part int) float64) (passed bool) {
	passed = true
	for _, k := range c.criteria {
		for part, threshold := range []float64{k.Threshold, k.ThresholdImag}[:c.parts] {
			if k.OfLargest { // two digits say enough of such a limit
				threshold, _ = strconv.ParseFloat(fmt.Sprintf("%.2g", threshold*c.surveyed.magnitude()), 64)
			}
			e := errorOf(k.Formula, part)
			ok := k.Formula.accepts(e, threshold)
			v.Measures = append(v.Measures, Measure{k.Formula, part == 1, e, threshold, ok, k.Advisory})
			passed = passed && (ok || k.Advisory)
		}
	}
	return passed
}

func (v *Verdict) failed(f Formula) bool {
	return slices.ContainsFunc(v.Measures, func(m Measure) bool { return m.Formula == f && !m.Passed && !m.Advisory })
}

// Discrete reports whether a dtype holds indices, counts or flags, which the default mode requires to be equal.
func Discrete(dtype tensor.DType) bool {
	return dtype == tensor.Bool || dtype.IsInteger() && dtype.Size() >= 4
}

// outlierShare is the difference, as a share of the largest baseline, that no rounding explains.
const outlierShare = 0.1

// scrutinize applies the default mode's rules that go beyond the thresholds.
func (c *comparison) scrutinize(v *Verdict, s *survey) {
	maxD, maxB := s.absolute.value, s.magnitude()
	switch {
	case maxD == 0:
	case Discrete(c.dtype):
		v.Reason = IntegerMismatch
	case maxB == 0 && c.criteria.has(Diff1, Diff2):
		v.Warnings = append(v.Warnings, Warning{"zero_baseline", fmt.Sprintf(
			"the baseline is all zeros, so DIFF1 and DIFF2 have no scale; the largest difference is %.3g", maxD)})
	case v.Passed() && maxB > 0 && maxD > outlierShare*maxB && !c.criteria.decidesBy(Diff3, Diff3Abs, SMAXAPE):
		v.Warnings = append(v.Warnings, Warning{"outlier", fmt.Sprintf(
			"one element is off by %.3g, against a largest value of %.3g; the criteria average it away", maxD, maxB)})
	}
}
