package runner

import (
	"context"
	"errors"

	"github.com/opkiln/opkiln/tensor"
	"github.com/opkiln/opkiln/verify/cases"
)

// A Computed case holds its inputs, and the outputs that a backend made of them.
type Computed struct {
	Case            *cases.Case      // stores both, with the outputs as its baseline
	Inputs, Outputs []*tensor.Tensor // nil where null
	Warnings        []Finding
	DataFiles       []string // of the case that was read
}

// Compute runs one case without judging it. A write outside the outputs is an error.
func (r *Runner) Compute(ctx context.Context, path string) (*Computed, error) {
	var c Computed
	result := &Result{Path: path}
	err := r.attempt(ctx, nil, result, newBudget(r.MemoryBudget), func(t *trial) (err error) {
		if c.Inputs, c.Outputs, err = t.evaluate(); err == nil {
			c.Case, err = t.file.WithData(c.Inputs, t.formats, c.Outputs)
		}
		return err
	})
	if err != nil {
		return nil, err
	}
	c.Warnings, c.DataFiles = result.Warnings, result.DataFiles
	return &c, nil
}

// evaluate returns the inputs as loaded, and the outputs as a baseline would hold them.
func (t *trial) evaluate() (inputs, outputs []*tensor.Tensor, err error) {
	l, err := t.runUnjudged()
	if err == nil {
		outputs, err = l.results(t.cx)
	}
	if err != nil {
		return nil, nil, err
	}
	t.mask(l, outputs, true)
	return t.inputTensors(), outputs, nil
}

func (t *trial) runUnjudged() (*launch, error) {
	if err := t.load(nil); err != nil { // unread inputs too, as a stored case must have them
		return nil, err
	}
	l, err := t.prepare(t.Backend)
	if err != nil {
		return nil, err
	}
	if _, err := l.once(); err != nil {
		return nil, err
	}
	if err := t.checkMemory(l); err != nil {
		return nil, err
	}
	if faults := t.result.Faults; len(faults) > 0 {
		return nil, errors.New(faults[0].Message)
	}
	return l, nil
}
