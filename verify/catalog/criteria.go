package catalog

import (
	"errors"
	"fmt"
	"slices"

	"github.com/opkiln/opkiln/verify/cases"
	"github.com/opkiln/opkiln/verify/judge"
)

// defaultCriteria returns what judges a case that has no criteria: the static standard of MLU-OPS.
func (op *Op) defaultCriteria() []judge.Criterion {
	if op.Exact {
		return judge.Within(0, judge.Diff3Abs)
	}
	return judge.Within(judge.StaticThreshold, judge.Diff1, judge.Diff2)
}

// Criteria returns the criteria for each output of c, or nil for one that is empty or not judged.
// defaulted reports that c has none of its own.
func (op *Op) Criteria(c *cases.Case, mode judge.Mode) (outputs [][]judge.Criterion, defaulted bool, err error) {
	stated, err := c.Thresholds(mode == judge.Upstream)
	defaulted = mode == judge.Default && errors.Is(err, cases.ErrNoThresholds)
	if err != nil && !defaulted {
		return nil, false, err
	}
	outputs = make([][]judge.Criterion, len(c.Outputs))
	for i, t := range c.Outputs {
		if defaulted && t.Judged && t.Len > 0 {
			outputs[i] = op.defaultCriteria()
		}
	}
	restricted := op.Decisive != nil && stated.Source != cases.FromTestParam
	for i, list := range stated.Outputs {
		for _, limit := range list {
			formula, err := judge.ParseFormula(limit.Criterion.String())
			if err != nil {
				return nil, false, err
			}
			// These two take a negative threshold as "off". No result could meet it in any other.
			if usable := limit.Real >= 0 || formula == judge.Diff4 || formula == judge.DiffKL; !usable && mode == judge.Default {
				return nil, false, fmt.Errorf("%v: the threshold of %v is %v, expected 0 or more", c.Outputs[i], limit.Criterion, limit.Real)
			}
			outputs[i] = append(outputs[i], judge.Criterion{
				Formula: formula, Threshold: limit.Real, ThresholdImag: limit.Imag,
				Advisory: restricted && !slices.Contains(op.Decisive, formula),
			})
		}
	}
	return outputs, defaulted, nil
}
