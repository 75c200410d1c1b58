package runner

import (
	"slices"

	"github.com/opkiln/opkiln/tensor"
	"github.com/opkiln/opkiln/verify/backend"
	"github.com/opkiln/opkiln/verify/cases"
	"github.com/opkiln/opkiln/verify/judge"
)

// baselines returns the expected outputs of l, masked and in row-major order.
// Those that are not judged may be nil.
func (t *trial) baselines(l *launch) ([]*tensor.Tensor, error) {
	if !slices.ContainsFunc(t.criteria, func(list []judge.Criterion) bool { return list != nil }) {
		return make([]*tensor.Tensor, len(l.outputs)), nil
	}
	if t.file.StoredBaseline() {
		return t.stored(l, func(*cases.Tensor) bool { return true })
	}
	expected, err := t.reference()
	if err != nil {
		return nil, err
	}
	t.mask(l, expected, true)
	if err := t.checkIgnored(l, expected); err != nil {
		t.result.warn("stored_output", "the case stores outputs that cannot be checked: %v", err)
	}
	return expected, nil
}

// reference returns what the ref backend makes of the inputs, in row-major order.
func (t *trial) reference() ([]*tensor.Tensor, error) {
	l, err := t.prepare(backend.Reference(t.Threads))
	if err != nil {
		return nil, err
	}
	if _, err := l.once(); err != nil {
		return nil, err
	}
	return l.results(t.cx)
}

// stored loads the outputs that are wanted and that judging needs, and masks them.
func (t *trial) stored(l *launch, wanted func(*cases.Tensor) bool) (values []*tensor.Tensor, err error) {
	values = make([]*tensor.Tensor, len(t.file.Outputs))
	for i, source := range t.file.Outputs {
		needed := t.criteria[i] != nil || (t.op.Mask != nil && !source.Null && source.Stored()) // a mask may depend on any output
		if needed && wanted(source) {
			if values[i], err = source.LoadBaseline(t.cx); err != nil {
				return nil, err
			}
		}
	}
	t.mask(l, values, true)
	return values, nil
}

// checkIgnored warns of values that a case stores, but does not use, if the reference disagrees with them.
func (t *trial) checkIgnored(l *launch, expected []*tensor.Tensor) error {
	ignored, err := t.stored(l, (*cases.Tensor).Stored)
	for i, values := range ignored {
		if values == nil || t.criteria[i] == nil {
			continue
		}
		o := l.outputs[i]
		verdict, err := judge.Compare(t.cx, o.written(expected[i]), o.written(values), t.criteria[i], t.Judge)
		if err != nil {
			return err
		}
		if !verdict.Passed() {
			t.result.warn("stored_output", "%v: the stored values are ignored, as the baseline device is CPU, and they disagree with the reference: %s for %s at %v",
				o.source, verdict.Worst.Result, verdict.Worst.Baseline, verdict.Worst.Index)
		}
	}
	return err
}

// mask erases from outputs what the operator leaves open.
func (t *trial) mask(l *launch, outputs []*tensor.Tensor, baseline bool) {
	if t.op.Mask != nil {
		call := *l.call
		call.Out = outputs
		t.op.Mask(&call, baseline)
	}
}
