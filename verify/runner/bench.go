package runner

import (
	"cmp"
	"context"
	"iter"
	"runtime"
	"runtime/debug"
	"slices"
	"time"

	"github.com/opkiln/opkiln/internal/machine"
)

const (
	minSamples = 5
	// minSample is the least time between two readings of the clock. Faster kernels run in batches.
	minSample = 50 * time.Microsecond
	// runsPerCollection bounds the garbage of a kernel that allocates a little on each run.
	runsPerCollection = 1 << 12
	// warmShare is the part of a case's time that its untimed runs get, to settle caches, threads and clock rate.
	warmShare = 10
)

// Bench times cases one after another, each for about the given duration, and judges the last run of each.
// Nothing else runs meanwhile: it keeps the process's garbage collector off the clock, and yields between cases.
func (r *Runner) Bench(ctx context.Context, sources []Source, duration time.Duration) iter.Seq[*Result] {
	return func(yield func(*Result) bool) {
		memory, roofline := newBudget(r.MemoryBudget), machine.NewRoofline(r.Threads)
		for _, source := range sources {
			result := r.run(ctx, source, memory, func(t *trial) error {
				return t.testAfter(func(l *launch) (err error) {
					t.result.Timing, err = l.time(ctx, duration)
					return err
				})
			})
			if result == nil {
				return
			}
			if timing := result.Timing; timing != nil {
				least, computeBound := roofline.Least(timing.FLOPs, timing.Bytes)
				timing.Roofline, timing.ComputeBound = least/timing.Median, computeBound
			}
			if !yield(result) {
				return
			}
		}
	}
}

// time runs a kernel that has run once before. The last run starts from fresh outputs, so that it can be judged.
func (l *launch) time(ctx context.Context, duration time.Duration) (*Timing, error) {
	debug.FreeOSMemory() // now, so that the runtime does not do it in the background
	defer debug.SetGCPercent(debug.SetGCPercent(-1))

	s := sampler{launch: l, batch: 1}
	for _, o := range l.outputs {
		if o != nil && o.initial != nil {
			s.inPlace = append(s.inPlace, o)
		}
	}
	if _, err := s.collect(ctx, duration/warmShare, 0); err != nil {
		return nil, err
	}
	seconds, err := s.collect(ctx, duration, minSamples-1)
	if err != nil {
		return nil, err
	}
	last, err := l.once()
	seconds = append(seconds, last.Seconds())
	slices.Sort(seconds)

	// A clock too coarse for the kernel can read 0.
	t := &Timing{Runs: s.runs + 1, Median: cmp.Or(quantile(seconds, 0.5), time.Nanosecond.Seconds()), Fastest: seconds[0]}
	t.Spread = (quantile(seconds, 0.75) - quantile(seconds, 0.25)) / t.Median
	t.FLOPs, t.Bytes = l.call.Cost()
	return t, err
}

type sampler struct {
	*launch
	inPlace []*output // restored before every run, which rules out batches
	batch   int
	runs    int // behind the latest samples
	unswept int // runs since the last collection
}

// collect returns samples of the seconds per run: at least count, and as many as the duration allows.
func (s *sampler) collect(ctx context.Context, duration time.Duration, count int) (seconds []float64, err error) {
	s.runs = 0
	for start := time.Now(); len(seconds) < count || time.Since(start) < duration; {
		for _, o := range s.inPlace {
			o.reset()
		}
		elapsed, err := s.kernel(s.batch)
		if err := cmp.Or(err, ctx.Err()); err != nil {
			return nil, err
		}
		seconds = append(seconds, elapsed.Seconds()/float64(s.batch))
		s.runs += s.batch
		if s.unswept += s.batch; s.unswept >= runsPerCollection {
			runtime.GC()
			s.unswept = 0
		}
		if elapsed < minSample && s.inPlace == nil {
			s.batch = min(2*s.batch, 1<<20)
		}
	}
	return seconds, nil
}

// quantile interpolates in sorted values.
func quantile(sorted []float64, q float64) float64 {
	at := q * float64(len(sorted)-1)
	below := int(at)
	above := min(below+1, len(sorted)-1)
	return sorted[below] + (at-float64(below))*(sorted[above]-sorted[below])
}
