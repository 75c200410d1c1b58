// Package tune chooses the fastest right algorithm for a convolution, on any backend that lists its algorithms.
//
// Every candidate runs between redzones and is judged against the float64 reference, so a wrong one
// cannot win. Choices are stored by [Store], and used through [Apply] or [dense.ConvChoices].
package tune

import (
	"context"
	"errors"
	"fmt"
	"math"
	"slices"
	"time"

	"github.com/opkiln/opkiln/ops/dense"
	"github.com/opkiln/opkiln/verify/backend"
	"github.com/opkiln/opkiln/verify/catalog"
	"github.com/opkiln/opkiln/verify/judge"
	"github.com/opkiln/opkiln/verify/runner"
)

// A Tuner tunes problems on a backend. Only Backend must be set.
type Tuner struct {
	Backend backend.Tunable
	// Threads is the limit that Backend was opened with. Zero means GOMAXPROCS.
	Threads int
	// WorkspaceLimit is the most bytes that a candidate may ask for. Nil means no limit.
	WorkspaceLimit *int64
	// Tolerance, if not 0, bounds DIFF1 and DIFF2 in place of the criteria of each case.
	Tolerance float64
	// Duration is about how long the finalists of a problem are timed, together. Each runs at least five times.
	Duration time.Duration
	// Replay runs only the configs that come with a problem, and the untuned choice beside them.
	Replay bool
	// Known choices are only checked. A problem is searched again if its choice is rejected.
	Known dense.ConvChoices
}

// Tune tunes one problem, which should have the machine to itself. It returns nil if ctx ended first.
func (t *Tuner) Tune(ctx context.Context, problem *Problem) *Report {
	report := &Report{Problem: problem}
	var criteria []judge.Criterion
	if t.Tolerance != 0 {
		criteria = judge.Within(t.Tolerance, judge.Diff1, judge.Diff2)
	}
	source := problem.Source
	switch {
	case source.Err != nil:
	case !catalog.IsConvolution(source.Case.OpName()):
		source.Err = backend.Decline("%s: %.60q is not a convolution", source.Path, source.Case.OpName())
	case t.Replay && len(problem.Configs) == 0:
		source.Err = backend.Decline("%s: there is no config to replay", source.Path)
	}
	r := runner.Runner{Backend: t.Backend, Threads: t.Threads}
	result := r.Contest(ctx, source, criteria, func(contest *runner.Contest) error {
		s := search{Tuner: t, Report: report, contest: contest}
		return s.run(ctx)
	})
	if result == nil {
		return nil
	}
	if report.Warnings = append(report.Warnings, result.Warnings...); result.Err != nil {
		report.Status, report.Err = result.Status, result.Err
	}
	return report
}

// A search is one problem on its way through the tuner.
type search struct {
	*Tuner
	*Report
	contest *runner.Contest
	known   *Candidate // the stored choice, if there is one
}

func (s *search) run(ctx context.Context) (err error) {
	if s.Key.Problem, err = s.contest.Call.ConvProblem(); err != nil {
		return err
	}
	if s.Key.Machine, err = Machine(ctx, s.Backend, s.Threads); err != nil {
		return err
	}
	algorithms, err := s.Backend.Algorithms(ctx, s.contest.Call)
	if err != nil {
		return err
	}
	s.list(algorithms)
	if !s.confirmKnown(ctx) {
		s.screen(ctx)
		s.holdFinals(ctx)
	}
	if err := ctx.Err(); err != nil {
		return err
	}
	return s.conclude()
}

// list makes the candidates. A given config that the backend does not list is still tried.
func (s *search) list(algorithms []catalog.Algorithm) {
	byConfig := map[string]*Candidate{}
	add := func(a catalog.Algorithm) *Candidate {
		config, err := dense.ParseConvConfig(a.ID)
		c := byConfig[config.String()]
		if c != nil && err == nil {
			return c
		}
		c = &Candidate{Algorithm: a, Error: math.NaN(), config: config}
		s.Candidates = append(s.Candidates, c)
		if err != nil {
			c.reject(Failed, "its ID is not a "+err.Error())
			return c
		}
		byConfig[config.String()] = c
		switch limit := s.WorkspaceLimit; {
		case a.Declined != "":
			c.reject(Declined, a.Declined)
		case limit != nil && a.Workspace > *limit:
			c.reject(Workspace, fmt.Sprintf("it needs %d bytes, and the limit is %d", a.Workspace, *limit))
		case limit != nil && a.Workspace < 0:
			c.reject(Workspace, "it does not say how much it needs, and there is a limit")
		}
		return c
	}
	for i, a := range algorithms {
		c := add(a)
		c.Untuned = c.Untuned || i == 0
	}
	unlisted := func(c dense.ConvConfig) catalog.Algorithm {
		return catalog.Algorithm{ID: c.String(), Workspace: c.Workspace}
	}
	for _, config := range s.Problem.Configs {
		add(unlisted(config)).Given = true
	}
	if s.Replay {
		s.Candidates = slices.DeleteFunc(s.Candidates, func(c *Candidate) bool { return !c.Given && !c.Untuned })
	} else if known, ok := s.Known[s.Key]; ok {
		s.known = add(unlisted(known))
	}
}

// conclude ranks the candidates and names the winner.
func (s *search) conclude() error {
	rank(s.Candidates)
	if len(s.Candidates) == 0 {
		return backend.Decline("%s lists no algorithm", s.Backend.Name())
	}
	best := s.Candidates[0]
	if s.Replay {
		if i := slices.IndexFunc(s.Candidates, func(c *Candidate) bool { return c.Given && c.Rejected() }); i >= 0 {
			best = s.Candidates[i] // a replay asks about these, whatever else would do
		}
	}
	if best.Rejected() {
		s.Status, s.Err = runner.Fail, fmt.Errorf("%s: %s: %s", best.ID, best.Outcome, best.Reason)
		if !s.Replay {
			s.Err = errors.New("every candidate was rejected")
		}
		if best.Outcome == Declined {
			s.Status = runner.Unsupported
		}
		return nil
	}
	winner := best.config
	winner.Workspace = max(best.Workspace, dense.UnknownWorkspace)
	layouts := s.Problem.layouts
	if call := s.contest.Call; !s.Problem.FromXLA() {
		layouts = [][]int{dense.MinorToMajor(call.In[0]), dense.MinorToMajor(call.In[1]), dense.MinorToMajor(call.Out[0])}
	}
	winner.Operand0Layout, winner.Operand1Layout, winner.ResultLayout = layouts[0], layouts[1], layouts[2]
	s.Status, s.Winner = runner.Pass, &winner
	for _, c := range s.Candidates {
		if c.Untuned && c.Outcome == Finalist {
			s.Gain = c.Seconds / best.Seconds
		}
	}
	return nil
}
