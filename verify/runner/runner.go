// Package runner takes cases from their files to their verdicts: it reads a case, binds it to its
// operator, runs it on a backend, and judges the outputs against the baseline.
//
// Besides wrong values it catches outputs that were not written, writes outside a tensor,
// and changes to the inputs. Whatever goes wrong costs only the case in which it does.
package runner

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"iter"
	"runtime"
	"strings"
	"sync"

	"github.com/opkiln/opkiln/verify/backend"
	"github.com/opkiln/opkiln/verify/cases"
	"github.com/opkiln/opkiln/verify/judge"
)

// A Runner runs cases on a backend. Only Backend must be set.
type Runner struct {
	Backend backend.Backend
	Judge   judge.Options
	Read    cases.Options
	// Criteria, if set, take the place of a case's own, for each output that it judges.
	Criteria []judge.Criterion
	// Pictures asks for a Picture of each wrong output.
	Pictures bool
	// Threads limits how many cases run at once, and the threads that load, check and compute the
	// baseline of each. Zero means GOMAXPROCS.
	Threads int
	// MemoryBudget is the bytes that cases running at once may take. A case that needs more runs alone.
	// Zero means half of the available memory.
	MemoryBudget int64
}

// lookahead is how many results may wait for a slow case before them.
const lookahead = 1024

// Test runs cases in parallel, and yields their results in the order of sources.
// Once ctx is cancelled, it yields only those that had finished.
func (r *Runner) Test(ctx context.Context, sources []Source) iter.Seq[*Result] {
	return func(yield func(*Result) bool) {
		var workers sync.WaitGroup
		defer workers.Wait()
		ctx, cancel := context.WithCancel(ctx)
		defer cancel()

		memory := newBudget(r.MemoryBudget)
		jobs, pending := make(chan func(), lookahead), make(chan chan *Result, lookahead)
		for range min(cmp.Or(r.Threads, runtime.GOMAXPROCS(0)), len(sources)) {
			workers.Go(func() {
				for job := range jobs {
					job()
				}
			})
		}
		workers.Go(func() {
			defer close(jobs)
			defer close(pending)
			for _, source := range sources {
				done := make(chan *Result, 1)
				select {
				case pending <- done:
					jobs <- func() { done <- r.run(ctx, source, memory, (*trial).test) }
				case <-ctx.Done():
					return
				}
			}
		})
		for done := range pending {
			if result := <-done; result != nil && !yield(result) {
				return
			}
		}
	}
}

// run takes one case through the given steps. It returns nil if ctx cut them short.
func (r *Runner) run(ctx context.Context, source Source, memory *budget, steps func(*trial) error) *Result {
	result := &Result{Path: source.Path}
	err := cmp.Or(ctx.Err(), source.Err)
	if err == nil {
		err = r.attempt(ctx, source.Case, result, memory, steps)
	}
	switch {
	case err == nil:
	case ctx.Err() != nil:
		return nil
	case errors.Is(err, errors.ErrUnsupported):
		result.Status, result.Err = Unsupported, err
	default:
		result.Status, result.Err = Error, err
	}
	return result
}

func (r *Runner) attempt(ctx context.Context, file *cases.Case, result *Result, memory *budget, steps func(*trial) error) (err error) {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	defer func() {
		if err != nil && !strings.HasPrefix(err.Error(), result.Path+":") {
			err = fmt.Errorf("%s: %w", result.Path, err)
		}
	}()
	defer contain(&err)
	t, err := r.open(ctx, file, result)
	if err != nil {
		return err
	}
	release, err := memory.reserve(ctx, t.footprint())
	if err != nil {
		return err
	}
	defer release()
	defer t.close()
	return steps(t)
}

// contain turns a panic into an error, so that it costs only one case, or one entrant of a contest.
func contain(err *error) {
	if p := recover(); p != nil {
		*err = fmt.Errorf("panic: %v", p)
	}
}
