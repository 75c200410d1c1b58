// Package hunt looks for the cases that a backend gets wrong. It generates and tests cases in memory,
// groups the failures by cause, and shrinks them.
package hunt

import (
	"cmp"
	"context"
	"path/filepath"
	"slices"
	"strings"

	"github.com/opkiln/opkiln/verify/catalog"
	"github.com/opkiln/opkiln/verify/gen"
	"github.com/opkiln/opkiln/verify/runner"
)

// DefaultShrink is the value of Hunter.Shrink that 0 stands for.
const DefaultShrink = 16

// A Hunter hunts on the backend of its Runner. Runner.Backend and Count must be set.
type Hunter struct {
	Runner runner.Runner
	Cases  gen.Options
	Count  int // of cases for each operator
	// Shrink is the most failures of one cause that are shrunk step by step, the smallest first.
	// Those that shrink straight to a minimal case that is known already do not count.
	Shrink int
}

// A Report is the outcome for one operator.
type Report struct {
	Op                       string
	Passed, Failed, Declined int
	Weak                     int      // passed cases that a wrong answer passes too
	WhyDeclined              string   // the first reason given
	Groups                   []*Group // the commonest first
}

// A Group is the failures that have one cause.
type Group struct {
	// Cause is the kind of the first diagnosis, or else of the first fault, or else the judge's reason.
	// For a case that ended in an error, such as a crash, it is "error: " and the gist of the message.
	Cause string
	Count int
	// Minimal holds the distinct cases to which the failures shrank, the smallest first.
	Minimal []Failure
	// Unshrunk counts the failures that the limit left as they were. Another bug may be among them.
	Unshrunk int

	waiting []Failure // not yet shrunk
	shrunk  int       // step by step
}

// maxWaiting failures of a cause are shrunk before the hunt goes on, so that one of any length takes the same memory.
const maxWaiting = 128

// A Failure is a case and what became of it.
type Failure struct {
	Case   *gen.Case
	Result *runner.Result
}

// Hunt tests one operator. An error means that cases could not be made, or that ctx was cancelled;
// the report then holds what was found before, perhaps not fully shrunk.
func (h *Hunter) Hunt(ctx context.Context, op *catalog.Op) (*Report, error) {
	report := &Report{Op: op.Name}
	var failure error
	for f, err := range gen.InOrder(ctx, h.Count, h.Runner.Threads, func(index int) (Failure, error) {
		c, err := h.Cases.Generate(ctx, op, index)
		if err != nil {
			return Failure{}, err
		}
		// What a case shrinks to must not take the place of the file that gen writes of it.
		extension := filepath.Ext(c.Path)
		c.Path = strings.TrimSuffix(c.Path, extension) + "_shrunk" + extension
		return Failure{c, h.Runner.TestCase(ctx, c.Case)}, nil
	}) {
		if failure = err; err != nil {
			break
		}
		if g := report.add(f); g != nil && len(g.waiting) == maxWaiting {
			h.shrinkGroup(ctx, op, g)
		}
	}
	slices.SortStableFunc(report.Groups, func(a, b *Group) int { return b.Count - a.Count })
	for _, g := range report.Groups {
		h.shrinkGroup(ctx, op, g)
	}
	return report, cmp.Or(ctx.Err(), failure)
}

// add counts a result, and returns its group if it is a failure.
func (r *Report) add(f Failure) *Group {
	cause := causeOf(f.Result)
	switch {
	case f.Result.Status == runner.Unsupported:
		r.Declined++
		r.WhyDeclined = cmp.Or(r.WhyDeclined, Message(f.Result))
		return nil
	case cause == "":
		if r.Passed++; f.Case.Weak {
			r.Weak++
		}
		return nil
	}
	r.Failed++
	i := slices.IndexFunc(r.Groups, func(g *Group) bool { return g.Cause == cause })
	if i < 0 {
		i, r.Groups = len(r.Groups), append(r.Groups, &Group{Cause: cause})
	}
	g := r.Groups[i]
	g.Count++
	g.waiting = append(g.waiting, f)
	return g
}

func bySize(a, b Failure) int {
	return cmp.Or(elements(a.Case)-elements(b.Case), complexity(a.Case)-complexity(b.Case))
}

func elements(c *gen.Case) (n int) {
	for _, t := range slices.Concat(c.Inputs, c.Outputs) {
		n += t.Len
	}
	return n
}

// choicesOf returns the choices of a case by name.
func choicesOf(c *gen.Case) map[string]int {
	set := map[string]int{}
	for _, choice := range c.Choices {
		set[choice.Name] = choice.Value
	}
	return set
}

func complexity(c *gen.Case) (sum int) {
	for _, choice := range c.Choices {
		sum += choice.Value
	}
	return sum
}
