package runner

import (
	"context"
	"iter"
	"time"

	"github.com/opkiln/opkiln/internal/machine"
	"github.com/opkiln/opkiln/verify/backend"
)

// Bench times cases one after another, each for about the given duration, and judges the last run of each.
// Nothing else runs meanwhile: it keeps the process's garbage collector off the clock, and yields between cases.
func (r *Runner) Bench(ctx context.Context, sources []Source, duration time.Duration) iter.Seq[*Result] {
	return r.BenchAgainst(ctx, nil, sources, duration)
}

// BenchAgainst is Bench with a rival backend, if that is not nil. The two take turns within the duration,
// each on its own copy of the inputs. What becomes of the rival is in Timing.Rival, and changes nothing else.
func (r *Runner) BenchAgainst(ctx context.Context, rival backend.Backend, sources []Source, duration time.Duration) iter.Seq[*Result] {
	return func(yield func(*Result) bool) {
		roofline := machine.NewRoofline(r.Threads)
		ours, theirs := r.contender(ctx, r.Backend), r.contender(ctx, rival)
		for _, source := range sources {
			var rivalResult *Result
			result := ours.bench(ctx, source, func(own *sampler) {
				if rival != nil {
					rivalResult = theirs.bench(ctx, source, func(other *sampler) { race(ctx, duration, own, other) })
				}
				if !own.done() { // there is no rival, or it never came to run
					race(ctx, duration, own)
				}
			})
			if result == nil || ctx.Err() != nil {
				return
			}
			ours.rate(result, roofline)
			if result.Timing != nil && rivalResult != nil {
				theirs.rate(rivalResult, roofline)
				result.Timing.Rival = rivalResult
			}
			if !yield(result) {
				return
			}
		}
	}
}

// A contender is a runner whose backend is being timed.
type contender struct {
	Runner
	memory *budget
	remote bool // each call of a kernel has a round trip, which the time that it returns leaves out
	device bool // the kernels do not run on this machine's processor
}

func (r *Runner) contender(ctx context.Context, b backend.Backend) *contender {
	c := &contender{Runner: *r, memory: newBudget(r.MemoryBudget)}
	c.Backend = b
	if remote, ok := b.(backend.Remote); ok {
		device, err := remote.Device(ctx)
		c.remote, c.device = true, device != "" || err != nil
	}
	return c
}

// bench tests a case, and between its first run and its verdict lets measure race it.
func (c *contender) bench(ctx context.Context, source Source, measure func(*sampler)) *Result {
	return c.run(ctx, source, c.memory, func(t *trial) error {
		return t.testAfter(func(l *launch) error {
			s := newSampler(l, c)
			measure(s)
			t.result.Timing = s.outcome
			return s.err
		})
	})
}

// rate holds a result against the limits of this machine, if that is where it ran.
func (c *contender) rate(result *Result, roofline *machine.Roofline) {
	if t := result.Timing; t != nil && !c.device {
		t.PeakFLOPs, t.PeakBandwidth = roofline.Peaks(t.Bytes)
		computing, moving := t.FLOPs/t.PeakFLOPs, t.Bytes/t.PeakBandwidth
		t.Roofline, t.ComputeBound = max(computing, moving)/t.Median, computing > moving
	}
}
