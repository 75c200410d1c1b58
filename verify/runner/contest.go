package runner

import (
	"context"
	"errors"
	"slices"
	"time"

	"github.com/opkiln/opkiln/tensor"
	"github.com/opkiln/opkiln/verify/backend"
	"github.com/opkiln/opkiln/verify/catalog"
	"github.com/opkiln/opkiln/verify/internal/poison"
	"github.com/opkiln/opkiln/verify/judge"
)

// A Contest is one case on which a backend's algorithms compete. Its inputs are loaded once and its
// float64 reference is computed once, whatever baseline the case stores. It is not safe for concurrent use.
type Contest struct {
	Call *catalog.Call // for asking which algorithms there are

	trial     *trial
	baselines []*tensor.Tensor
}

// Contest opens a case for the time of hold. If criteria are given, they replace the case's.
// The result has only a Status of Error or Unsupported, the cause, and warnings. It is nil if ctx ended first.
func (r *Runner) Contest(ctx context.Context, source Source, criteria []judge.Criterion, hold func(*Contest) error) *Result {
	return r.run(ctx, source, newBudget(r.MemoryBudget), func(t *trial) error {
		for i := range t.criteria {
			if criteria != nil && t.criteria[i] != nil {
				t.criteria[i] = criteria
			}
		}
		if !slices.ContainsFunc(t.criteria, func(list []judge.Criterion) bool { return list != nil }) {
			return backend.Decline("no output is judged, so a wrong algorithm could win")
		}
		if err := t.load(t.traits.Unread); err != nil {
			return err
		}
		l, err := t.prepare(backend.Reference(t.Threads))
		if err != nil {
			return err
		}
		c := &Contest{Call: l.call, trial: t}
		if _, err := l.once(); err != nil {
			return err
		}
		if c.baselines, err = l.results(t.cx); err != nil {
			return err
		}
		t.mask(l, c.baselines, true)
		return hold(c)
	})
}

// An Entrant is one algorithm, loaded on the backend with outputs of its own.
// Its methods return a *backend.Fault if it wrote where it must not, after undoing the damage to the inputs.
type Entrant struct {
	*Contest
	launch *launch
}

// Enter loads the algorithm with that ID, which stays loaded until ctx ends.
func (c *Contest) Enter(ctx context.Context, algorithm string) (e *Entrant, err error) {
	e = &Entrant{Contest: c}
	defer contain(&err)
	e.launch, err = c.trial.prepare(pinned{c.trial.Backend, ctx, algorithm})
	return e, err
}

// pinned loads one algorithm, for a time of its own.
type pinned struct {
	backend.Backend
	lifetime  context.Context
	algorithm string
}

func (p pinned) Load(_ context.Context, call *catalog.Call) (backend.Kernel, error) {
	call.Algorithm = p.algorithm
	return p.Backend.Load(p.lifetime, call)
}

// Check runs the algorithm once on poisoned outputs, and judges it.
func (e *Entrant) Check() (*Result, error) {
	return e.watch(func(t *trial) (err error) {
		if t.result.Elapsed, err = e.launch.once(); err != nil {
			return err
		}
		return t.judge(e.launch, e.baselines)
	})
}

// Time returns the seconds per run of so many runs in a row.
func (e *Entrant) Time(runs int) (seconds float64, err error) {
	var elapsed time.Duration
	_, err = e.watch(func(t *trial) (err error) {
		if runs > 1 { // so short a kernel would mostly measure threads and caches waking up
			_, err = e.launch.kernel(1)
		}
		if err == nil {
			elapsed, err = e.launch.kernel(runs)
		}
		return errors.Join(err, t.checkMemory(e.launch))
	})
	return elapsed.Seconds() / float64(runs), err
}

// watch gives steps a result of their own, and leaves the inputs fit for the next entrant.
func (e *Entrant) watch(steps func(*trial) error) (*Result, error) {
	t := *e.trial
	t.result = &Result{Path: e.trial.result.Path, Op: e.trial.result.Op}
	err := func() (err error) {
		defer contain(&err)
		return steps(&t)
	}()
	if faults := t.result.Faults; err == nil && len(faults) > 0 {
		err = &backend.Fault{Kind: faults[0].Kind, Message: faults[0].Message}
	}
	if err != nil {
		err = errors.Join(err, t.repairInputs())
	}
	return t.result, err
}

// repairInputs restores inputs in place, as other entrants point at them.
func (t *trial) repairInputs() error {
	for i, in := range t.inputs {
		if in == nil || (in.breach() == "" && in.checksum() == t.checksums[i]) {
			continue
		}
		if err := t.loadInput(i, in.source); err != nil {
			return err
		}
		copy(in.Bytes(), t.inputs[i].Bytes())
		copy(in.before, poison.Guard)
		copy(in.after, poison.Guard)
		t.inputs[i] = in
	}
	return nil
}
