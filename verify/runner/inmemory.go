package runner

import (
	"context"
	"sync"

	"github.com/opkiln/opkiln/tensor"
	"github.com/opkiln/opkiln/verify/cases"
)

// singleCases is the budget of all cases that are run one by one, in place of MemoryBudget.
var singleCases = sync.OnceValue(func() *budget { return newBudget(0) })

// Evaluate runs a case in memory without judging it. It returns the inputs as loaded, and the outputs as a
// baseline would hold them; both are nil where null. A write outside the outputs is an error.
func (r *Runner) Evaluate(ctx context.Context, c *cases.Case) (inputs, outputs []*tensor.Tensor, err error) {
	err = r.attempt(ctx, c, &Result{Path: c.Path}, singleCases(), func(t *trial) error {
		inputs, outputs, err = t.evaluate()
		return err
	})
	return inputs, outputs, err
}

// TestCase is Test for one case in memory. It returns nil if ctx is cancelled first.
func (r *Runner) TestCase(ctx context.Context, c *cases.Case) *Result {
	return r.run(ctx, Source{Path: c.Path, Case: c}, singleCases(), (*trial).test)
}
