package tune

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math"
	"runtime"
	"slices"
	"strings"
	"time"

	"github.com/opkiln/opkiln/verify/backend"
	"github.com/opkiln/opkiln/verify/diagnose"
	"github.com/opkiln/opkiln/verify/runner"
)

const (
	// A sample lasts at least so many seconds: shorter kernels run in batches. Whatever disturbs
	// a sample only makes it longer, so a candidate's time is that of its best.
	sampleLength = 300e-6
	maxBatch     = 1 << 12

	maxFinalists = 6
	minRounds    = 5
	// finalistMargin is how much slower than the best a candidate may seem, and still be timed again.
	finalistMargin = 1.3
	// noise is the gain below which the untuned choice stays.
	noise = 1.02
	// unsteady is how far over the best a finalist's median sample may be before the times are in doubt.
	unsteady = 1.5
)

// dropMargins drop a candidate that is so many times slower than the best after its first sample, its second, …
var dropMargins = []float64{4, 2, finalistMargin, 0}

// An entry is a candidate that is loaded. Once it is rejected, its methods do nothing.
type entry struct {
	*Candidate
	entrant *runner.Entrant
	samples []float64
}

// enter loads a candidate until ctx ends, and checks its first run.
func (s *search) enter(ctx context.Context, c *Candidate) *entry {
	e := &entry{Candidate: c}
	if !c.Rejected() {
		var err error
		e.entrant, err = s.contest.Enter(ctx, c.ID)
		e.rejectFor(err)
	}
	e.check()
	return e
}

func (e *entry) check() {
	if e.Rejected() {
		return
	}
	result, err := e.entrant.Check()
	if e.rejectFor(err); err == nil {
		e.lower(result.Elapsed.Seconds())
		e.judged(result)
	}
}

func (e *entry) sample() {
	if e.Rejected() {
		return
	}
	seconds, err := e.entrant.Time(int(min(math.Ceil(sampleLength/e.Seconds), maxBatch)))
	if e.rejectFor(err); err == nil {
		e.samples = append(e.samples, max(seconds, tick))
		e.lower(seconds)
	}
}

// tick stands in for the 0 that a coarse clock can read.
const tick = 1e-9

func (e *entry) lower(seconds float64) {
	e.Seconds = max(min(cmp.Or(e.Seconds, seconds), seconds), tick)
}

func (e *entry) rejectFor(err error) {
	fault, isFault := errors.AsType[*backend.Fault](err)
	switch {
	case err == nil:
	case isFault && (fault.Kind == diagnose.Unwritten || fault.Kind == diagnose.BiasedRounding):
		e.reject(Wrong, err.Error())
	case isFault:
		e.reject(Redzone, err.Error())
	case errors.Is(err, errors.ErrUnsupported):
		_, reason, _ := strings.Cut(err.Error(), errors.ErrUnsupported.Error()+": ")
		e.reject(Declined, cmp.Or(reason, err.Error()))
	default:
		e.reject(Failed, err.Error())
	}
}

// audition checks a candidate, and times it until it is clearly slower than best.
func (s *search) audition(ctx context.Context, c *Candidate, best float64) {
	ctx, unload := context.WithCancel(ctx)
	defer unload()
	e := s.enter(ctx, c)
	for _, margin := range dropMargins {
		if e.sample(); e.Seconds > margin*best {
			break
		}
	}
	if !c.Rejected() {
		c.Outcome = Slower
	}
}

// confirmKnown reports whether the stored choice still holds. It is then the only candidate.
func (s *search) confirmKnown(ctx context.Context) bool {
	if s.known == nil {
		return false
	}
	if s.audition(ctx, s.known, math.Inf(1)); s.known.Rejected() {
		return false
	}
	s.known.Outcome, s.Candidates = Stored, []*Candidate{s.known}
	return true
}

// screen auditions the candidates one at a time, so that only one holds a workspace.
func (s *search) screen(ctx context.Context) {
	best := math.Inf(1)
	for _, c := range s.Candidates {
		if ctx.Err() != nil {
			return
		}
		if s.audition(ctx, c, best); !c.Rejected() {
			best = min(best, c.Seconds)
		}
	}
}

// holdFinals times the fastest candidates again, until one of them has come through.
func (s *search) holdFinals(ctx context.Context) {
	for ctx.Err() == nil {
		rank(s.Candidates)
		var fastest, others []*Candidate // the others are there for comparison
		for _, c := range s.Candidates {
			switch {
			case c.Outcome != Slower:
			case len(fastest) == 0, len(fastest) < maxFinalists && c.Seconds <= finalistMargin*fastest[0].Seconds:
				fastest = append(fastest, c)
			case c.Untuned || c.Given:
				others = append(others, c)
			}
		}
		s.final(ctx, slices.Concat(fastest, others))
		if len(fastest) == 0 || slices.ContainsFunc(fastest, func(c *Candidate) bool { return !c.Rejected() }) {
			return
		}
	}
}

// final times candidates in turns, so that a change in clock rate or load hits all alike, and checks them again.
func (s *search) final(ctx context.Context, candidates []*Candidate) {
	ctx, unload := context.WithCancel(ctx)
	defer unload()
	var entries []*entry
	for _, c := range candidates {
		entries = append(entries, s.enter(ctx, c))
	}
	runtime.GC() // now, and not during the rounds
	running := func(e *entry) bool { return !e.Rejected() }
	for round, start := 0, time.Now(); round < minRounds || time.Since(start) < s.Duration; round++ {
		if ctx.Err() != nil || !slices.ContainsFunc(entries, running) {
			return
		}
		for i := range entries {
			entries[(round+i)%len(entries)].sample()
		}
	}
	spread := 0.0
	for _, e := range entries {
		if e.check(); !e.Rejected() {
			slices.Sort(e.samples)
			e.Outcome, e.Seconds = Finalist, e.samples[0]
			spread = max(spread, e.samples[len(e.samples)/2]/e.Seconds)
		}
	}
	if spread > unsteady {
		message := fmt.Sprintf("a finalist's median time is %.1f times its best; on a busy machine, the ranking is in doubt", spread)
		s.Warnings = append(s.Warnings, runner.Finding{Kind: "unsteady", Message: message})
	}
}

func rank(candidates []*Candidate) {
	score := func(c *Candidate) float64 {
		if c.Untuned && c.Outcome == Finalist {
			return c.Seconds / noise
		}
		return c.Seconds
	}
	slices.SortStableFunc(candidates, func(a, b *Candidate) int {
		return cmp.Or(slices.Index(outcomes, a.Outcome)-slices.Index(outcomes, b.Outcome), cmp.Compare(score(a), score(b)))
	})
}
