package runner

import (
	"cmp"
	"context"
	"runtime"
	"runtime/debug"
	"slices"
	"time"
)

const (
	minSamples = 5
	// minSample is the least time between two readings of the clock. Faster kernels run in batches.
	minSample = 50 * time.Microsecond
	// minRemoteSample is that for a remote kernel, whose every batch starts on an idle device.
	minRemoteSample = time.Millisecond
	maxBatch        = 1 << 20
	// runsPerCollection bounds the garbage of a kernel that allocates a little on each run.
	runsPerCollection = 1 << 12
	// warmShare is the part of a case's time that its untimed runs get, to settle caches, threads and clock rate.
	warmShare = 10
	// rounds is how often kernels take turns, so that a machine whose speed drifts treats them alike.
	rounds = 8
)

// A sampler times one kernel, which has run once before.
type sampler struct {
	*launch
	remote  bool
	inPlace []*output // restored before every batch
	single  bool      // batches are ruled out
	batch   int
	unswept int // runs since the last collection

	seconds []float64 // per run
	runs    int       // behind seconds
	outcome *Timing   // of a race, unless there is err
	err     error
}

func newSampler(l *launch, c *contender) *sampler {
	s := &sampler{launch: l, remote: c.remote, batch: 1}
	for _, o := range l.outputs {
		if o != nil && o.initial != nil {
			s.inPlace = append(s.inPlace, o)
		}
	}
	// A processor's speed may depend on the values, which a batch in place changes.
	// On a device, timing one launch would distort more.
	s.single = s.inPlace != nil && !c.device
	return s
}

func (s *sampler) done() bool { return s.outcome != nil || s.err != nil }

// race times kernels in turns, for about the duration in all. One that fails drops out.
func race(ctx context.Context, duration time.Duration, samplers ...*sampler) {
	debug.FreeOSMemory() // now, so that the runtime does not do it in the background
	defer debug.SetGCPercent(debug.SetGCPercent(-1))

	each := func(step func(*sampler) error) {
		for _, s := range samplers {
			if s.err == nil {
				s.err = step(s)
			}
		}
	}
	share := duration / time.Duration(len(samplers))
	each(func(s *sampler) error { return s.warm(ctx, share/warmShare) })
	running := func(s *sampler) bool { return s.err == nil }
	for round, start := 1, time.Now(); round < minSamples || time.Since(start) < duration && slices.ContainsFunc(samplers, running); round++ {
		each(func(s *sampler) error { return s.turn(ctx, share/rounds, len(samplers) > 1) })
	}
	each((*sampler).finish)
}

// warm runs the kernel off the record, and settles the size of its batches.
func (s *sampler) warm(ctx context.Context, duration time.Duration) error {
	if s.remote && !s.single {
		return s.outgrowRoundTrip(ctx, duration)
	}
	_, err := s.collect(ctx, duration, 0)
	s.runs = 0
	return err
}

// outgrowRoundTrip finds a long enough batch in few steps, as each may cost a transfer of the outputs.
func (s *sampler) outgrowRoundTrip(ctx context.Context, warmUp time.Duration) error {
	const steepest = 32 // growth in one step, in case that the time is too coarse to go by
	enough := max(minRemoteSample, warmUp/warmShare)
	for roundTrip := time.Duration(0); ; {
		start := time.Now()
		elapsed, err := s.sample(ctx)
		wall := time.Since(start)
		roundTrip = cmp.Or(roundTrip, wall)
		// The wall clock ends the search for a backend that leaves most of its work off its own clock.
		if err != nil || elapsed >= enough || s.batch == maxBatch || wall > 2*roundTrip+steepest*enough {
			return err
		}
		s.batch = min(s.batch*int(min(enough/max(elapsed, 1)+1, steepest)), maxBatch)
	}
}

// turn adds at least one sample.
func (s *sampler) turn(ctx context.Context, duration time.Duration, afterRival bool) error {
	first := s.batch
	seconds, err := s.collect(ctx, duration, 1)
	if afterRival && len(seconds) > 1 { // the first found the caches and the threads as the rival left them
		seconds, s.runs = seconds[1:], s.runs-first
	}
	s.seconds = append(s.seconds, seconds...)
	return err
}

// finish takes a last sample from fresh outputs, so that they can be judged, and sums up.
func (s *sampler) finish() error {
	last, err := s.once()
	if err == nil {
		s.outcome = s.timing(append(s.seconds, last.Seconds()), s.runs+1)
	}
	return err
}

// collect returns samples of the seconds per run: at least count, and as many as the duration allows.
func (s *sampler) collect(ctx context.Context, duration time.Duration, count int) (seconds []float64, err error) {
	for start := time.Now(); len(seconds) < count || time.Since(start) < duration; {
		elapsed, err := s.sample(ctx)
		if err != nil {
			return nil, err
		}
		seconds = append(seconds, elapsed.Seconds()/float64(s.batch))
		s.runs += s.batch
		if elapsed < minSample && !s.single && !s.remote {
			s.batch = min(2*s.batch, maxBatch)
		}
	}
	return seconds, nil
}

// sample runs one batch.
func (s *sampler) sample(ctx context.Context) (time.Duration, error) {
	for _, o := range s.inPlace {
		o.reset()
	}
	elapsed, err := s.kernel(s.batch)
	if s.unswept += s.batch; s.unswept >= runsPerCollection {
		runtime.GC()
		s.unswept = 0
	}
	return elapsed, cmp.Or(err, ctx.Err())
}
