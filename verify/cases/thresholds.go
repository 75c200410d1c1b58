package cases

import (
	"errors"
	"fmt"
	"slices"

	"github.com/opkiln/opkiln/verify/cases/schema"
)

// A Threshold is the most error that one criterion allows.
type Threshold struct {
	Criterion schema.EvaluationCriterion
	// Imag applies to the imaginary part of a complex output. It is Real unless the case says otherwise.
	Real, Imag float64
}

// ThresholdSource says where a case states its thresholds. The first that is present wins.
type ThresholdSource uint8

// The sources.
const (
	FromTestParam ThresholdSource = iota // test_param, for all outputs
	FromNode                             // Node.evaluation_threshold, for all outputs
	FromOutputs                          // the thresholds of each output
)

// Thresholds are the limits that a case sets.
type Thresholds struct {
	Source ThresholdSource
	// Outputs has a list for each output, in the file's order and with its duplicates.
	// The list is nil for an output that is not judged, or is empty.
	Outputs [][]Threshold
}

// ErrNoThresholds is the cause when a case has something to judge, but no criterion at all.
var ErrNoThresholds = errors.New("no criteria: expected test_param.error_func or evaluation_criterion")

// Thresholds returns the limits for each output. If strict is set, a test_param without thresholds is
// an error, as in MLU-OPS; otherwise the next source applies.
func (c *Case) Thresholds(strict bool) (Thresholds, error) {
	all := Thresholds{c.thresholdSource(strict), make([][]Threshold, len(c.Outputs))}
	for i, t := range c.Outputs {
		if !t.Judged || t.Len == 0 {
			continue
		}
		var err error
		if all.Outputs[i], err = t.thresholds(all.Source); err != nil {
			return Thresholds{}, t.wrap(err)
		}
	}
	return all, nil
}

func (c *Case) thresholdSource(strict bool) ThresholdSource {
	switch p := c.Node.TestParam; {
	case p != nil && (strict || len(p.ErrorFunc)+len(p.ErrorThreshold) > 0):
		return FromTestParam
	case len(c.Node.EvaluationThreshold) > 0:
		return FromNode
	default:
		return FromOutputs
	}
}

func (t *Tensor) thresholds(source ThresholdSource) ([]Threshold, error) {
	node, own := t.owner.Node, t.Message.GetThresholds()
	name, criteria, reals, imags := "evaluation_threshold", node.EvaluationCriterion, node.EvaluationThreshold, node.EvaluationThresholdImag
	if p := node.TestParam; source == FromTestParam {
		name, criteria, reals, imags = "test_param.error_threshold", p.ErrorFunc, p.ErrorThreshold, p.ErrorThresholdImag
	} else if source == FromOutputs {
		name, reals, imags = "thresholds.evaluation_threshold", own.GetEvaluationThreshold(), own.GetEvaluationThresholdImag()
	}
	if len(imags) == 0 || !t.DType.IsComplex() {
		imags = reals
	}
	switch {
	case len(criteria)+len(reals) == 0:
		return nil, ErrNoThresholds
	case len(reals) != len(criteria):
		return nil, fmt.Errorf("%s has %d values for %d criteria", name, len(reals), len(criteria))
	case len(imags) != len(criteria):
		return nil, fmt.Errorf("%s_imag has %d values for %d criteria", name, len(imags), len(criteria))
	}
	list := make([]Threshold, len(criteria))
	for i, criterion := range criteria {
		if _, known := schema.EvaluationCriterion_name[int32(criterion)]; !known {
			return nil, fmt.Errorf("criterion %d is not in the schema", criterion)
		}
		list[i] = Threshold{criterion, reals[i], imags[i]}
	}
	return list, nil
}

func (c *Case) warnOfOverriddenThresholds() {
	hasOwn := func(t *Tensor) bool { return t.Judged && len(t.Message.GetThresholds().GetEvaluationThreshold()) > 0 }
	if c.thresholdSource(false) != FromOutputs && slices.ContainsFunc(c.Outputs, hasOwn) {
		c.warnf("thresholds for all outputs override those that the outputs have themselves")
	}
}
