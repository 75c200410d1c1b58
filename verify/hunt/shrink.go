package hunt

import (
	"cmp"
	"context"
	"maps"
	"slices"

	"github.com/opkiln/opkiln/verify/catalog"
	"github.com/opkiln/opkiln/verify/draft"
	"github.com/opkiln/opkiln/verify/runner"
)

const (
	// maxTests bounds the cases that shrinking one failure runs.
	maxTests = 1500
	// errorCost is what a test that ends in an error counts as, for it may cost a restart or a time limit.
	errorCost = 40
)

// shrinkGroup shrinks the failures that wait in a group, and keeps the distinct cases that come of it.
func (h *Hunter) shrinkGroup(ctx context.Context, op *catalog.Op, g *Group) {
	slices.SortStableFunc(g.waiting, bySize)
	for _, f := range g.waiting {
		limit := cmp.Or(h.Shrink, DefaultShrink)
		if f.Result.Status == runner.Error {
			limit = 1
		}
		switch {
		case slices.ContainsFunc(g.Minimal, f.shrinksTo):
		case g.shrunk == limit || g.shrunk > 0 && ctx.Err() != nil:
			g.Unshrunk++
		default:
			s := shrinker{Hunter: h, op: op, cause: g.Cause, best: f, budget: maxTests}
			s.shrink(ctx)
			if g.shrunk++; !slices.ContainsFunc(g.Minimal, s.best.shrinksTo) {
				g.Minimal = append(slices.DeleteFunc(g.Minimal, func(m Failure) bool { return m.shrinksTo(s.best) }), s.best)
			}
		}
	}
	g.waiting = nil
	slices.SortStableFunc(g.Minimal, bySize)
}

// shrinksTo reports whether another failure of the same cause is one step away, as none of its choices is higher.
func (f Failure) shrinksTo(other Failure) bool {
	own := choicesOf(f.Case)
	return !slices.ContainsFunc(other.Case.Choices, func(c draft.Choice) bool { return c.Value > own[c.Name] })
}

// A shrinker lowers the choices of a case, one at a time, while it fails for the same cause.
// Every step lowers their sum, so it ends.
type shrinker struct {
	*Hunter
	op     *catalog.Op
	cause  string
	best   Failure
	budget int
}

// shrink first keeps the values. A failure may need some value that a smaller case then lacks,
// so it goes on with other deals.
func (s *shrinker) shrink(ctx context.Context) {
	for _, deals := range []int{1, 5} {
		for before := -1; before != complexity(s.best.Case); {
			before = complexity(s.best.Case)
			largestFirst := slices.SortedStableFunc(slices.Values(s.best.Case.Choices), func(a, b draft.Choice) int { return b.Value - a.Value })
			for _, choice := range largestFirst {
				s.lower(ctx, choice.Name, deals)
			}
		}
	}
}

// lower moves one choice to the first of the lower values that keeps the failure.
func (s *shrinker) lower(ctx context.Context, name string, deals int) {
	set := choicesOf(s.best.Case)
	for _, value := range below(set[name]) {
		recipe := s.best.Case.Recipe
		recipe.Set, recipe.Simplest = maps.Clone(set), true
		recipe.Set[name] = value
		for range deals {
			if s.budget <= 0 || ctx.Err() != nil || s.try(ctx, recipe) {
				return
			}
			recipe.Deal++
		}
	}
}

// below lists values to try in place of v, upwards. Failures come and go with a size, so halving
// would miss most: these are the least values, those at and after each power of two, and steps towards v.
func below(v int) []int {
	values := []int{0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14}
	for power := 16; power <= v; power *= 2 {
		values = append(values, power-1, power) // a size is its choice plus 1
	}
	for step := v / 2; step > 0; step /= 2 {
		values = append(values, v-step)
	}
	slices.Sort(values)
	return slices.DeleteFunc(slices.Compact(values), func(x int) bool { return x >= v })
}

// try makes the case of a recipe the best, if it is fair and fails for the cause.
func (s *shrinker) try(ctx context.Context, recipe draft.Recipe) bool {
	s.budget--
	c, err := s.Cases.Build(ctx, s.op, recipe)
	if err != nil {
		return false
	}
	c.Path = s.best.Case.Path
	result := s.Runner.TestCase(ctx, c.Case)
	if result == nil {
		return false
	}
	if result.Status == runner.Error {
		s.budget -= errorCost
	}
	if causeOf(result) != s.cause {
		return false
	}
	s.best = Failure{c, result}
	return true
}
