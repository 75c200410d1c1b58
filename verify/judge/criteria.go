package judge

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"slices"
)

// A Formula turns a baseline b and a result r into one error. Below, d = |r − b|.
type Formula uint8

// The formulas, in the order in which they are reported.
const (
	Diff1    Formula = iota // Σd / Σ|b|
	Diff2                   // √(Σd² / Σb²)
	Diff3                   // the largest d/|b|, or d where b is near zero
	Diff3Abs                // the largest d; DIFF3_2 in case files
	Diff4                   // among distinct pairs with r ≠ b, the share with r < b
	DiffKL                  // symmetric Kullback–Leibler divergence of the magnitudes
	SMAPE                   // the mean of 2d / (|b| + |r|)
	SMAXAPE                 // the largest 2d / (|b| + |r|)
	NRMSE                   // √(mean d²) over the baseline's range
)

var formulaNames = []string{"DIFF1", "DIFF2", "DIFF3", "DIFF3_2", "DIFF4", "DIFF_KL", "SMAPE", "SMAXAPE", "NRMSE"}

// ParseFormula returns the formula that case files call name. MAPE is DIFF1, and MAXAPE is DIFF3.
func ParseFormula(name string) (Formula, error) {
	switch name {
	case "MAPE":
		return Diff1, nil
	case "MAXAPE":
		return Diff3, nil
	}
	if i := slices.Index(formulaNames, name); i >= 0 {
		return Formula(i), nil
	}
	return 0, fmt.Errorf("unknown criterion %q", name)
}

// String returns the formula's name in case files.
func (f Formula) String() string {
	if f > NRMSE {
		return fmt.Sprintf("Formula(%d)", uint8(f))
	}
	return formulaNames[f]
}

// Skipped is the error of DIFF4 or DIFF_KL on a sample too small for it.
const Skipped = -1

// statistical reports whether f judges a distribution rather than a distance.
// Such a formula skips small samples, and a negative threshold turns it off.
func (f Formula) statistical() bool { return f == Diff4 || f == DiffKL }

// accepts reports whether the error e passes under the threshold.
func (f Formula) accepts(e, threshold float64) bool {
	switch {
	case math.IsNaN(e) || math.IsInf(e, 0):
		return false
	case f.statistical() && (e < 0 || threshold < 0):
		return true
	case f == Diff4:
		return e != 0 && e != 1
	}
	return e <= threshold
}

// tighter returns the threshold that passes fewer errors.
func (f Formula) tighter(a, b float64) float64 {
	if f.statistical() && min(a, b) < 0 {
		return max(a, b)
	}
	return min(a, b)
}

// A Criterion is a formula with the largest error that passes.
type Criterion struct {
	Formula       Formula
	Threshold     float64
	ThresholdImag float64 // for the imaginary part of a complex tensor
	Advisory      bool    // measured and reported, but without a say in the verdict
	OfLargest     bool    // the thresholds are shares of the largest |b|, as suits DIFF3_2
}

// Within returns criteria that hold each formula to one threshold, on both parts of a complex tensor.
func Within(threshold float64, formulas ...Formula) []Criterion {
	list := make([]Criterion, len(formulas))
	for i, f := range formulas {
		list[i] = Criterion{Formula: f, Threshold: threshold, ThresholdImag: threshold}
	}
	return list
}

// StaticThreshold is what the accuracy standard of MLU-OPS allows compound operators on DIFF1 and DIFF2.
const StaticThreshold = 3e-3

// criteria holds each formula at most once, in order.
type criteria []Criterion

// settle resolves repeated formulas, and makes sure that something can fail a wrong result.
func settle(list []Criterion, mode Mode) (criteria, error) {
	var set criteria
	for _, c := range list {
		if c.Formula > NRMSE {
			return nil, fmt.Errorf("unknown criterion %v", c.Formula)
		}
		if mode == Upstream && c.Formula > DiffKL {
			return nil, fmt.Errorf("unsupported criterion: upstream has no %v", c.Formula)
		}
		set = set.with(c, mode)
	}
	if !slices.ContainsFunc(set, func(c Criterion) bool { return !c.Advisory }) {
		return nil, errors.New("no criterion to judge by")
	}
	if mode == Default && !set.decidesBy(Diff1, Diff2, Diff3, Diff3Abs, SMAPE, SMAXAPE, NRMSE) {
		for _, c := range Within(StaticThreshold, Diff1, Diff2) {
			set = set.with(c, mode)
		}
	}
	return set, nil
}

func (set criteria) with(c Criterion, mode Mode) criteria {
	i, found := slices.BinarySearchFunc(set, c, func(a, b Criterion) int { return cmp.Compare(a.Formula, b.Formula) })
	switch {
	case !found:
		return slices.Insert(set, i, c)
	case set[i].Advisory:
		set[i] = c
	case mode == Default && !c.Advisory:
		set[i].Threshold = c.Formula.tighter(set[i].Threshold, c.Threshold)
		set[i].ThresholdImag = c.Formula.tighter(set[i].ThresholdImag, c.ThresholdImag)
	}
	return set
}

// has reports whether any of the formulas is to be measured.
func (set criteria) has(formulas ...Formula) bool {
	return slices.ContainsFunc(set, func(c Criterion) bool { return slices.Contains(formulas, c.Formula) })
}

// decidesBy reports whether any of the formulas has a say in the verdict.
func (set criteria) decidesBy(formulas ...Formula) bool {
	return slices.ContainsFunc(set, func(c Criterion) bool { return !c.Advisory && slices.Contains(formulas, c.Formula) })
}

// exact reports whether every threshold but DIFF4's is zero.
func (set criteria) exact(parts int) bool {
	return !slices.ContainsFunc(set, func(c Criterion) bool {
		return c.Formula != Diff4 && (c.Threshold != 0 || parts == 2 && c.ThresholdImag != 0)
	})
}
