package planted

import (
	"cmp"
	"flag"
	"slices"
	"testing"

	"github.com/opkiln/opkiln/verify/catalog"
	"github.com/opkiln/opkiln/verify/diagnose"
	"github.com/opkiln/opkiln/verify/gen"
	"github.com/opkiln/opkiln/verify/hunt"
	"github.com/opkiln/opkiln/verify/runner"
)

var seed = flag.Uint64("seed", 1, "seed of the hunts")

// handful is one vector of eight, and one more.
const handful = 9

// TestHuntNamesEachBug requires the commonest pattern among the failures of 100 cases to be the bug's, and its case to be tiny.
// A failure too small or too sparse to show a pattern may say so.
func TestHuntNamesEachBug(t *testing.T) {
	for _, b := range bugs {
		t.Run(b.op+"/"+b.name, func(t *testing.T) {
			t.Parallel()
			h := hunt.Hunter{Runner: runner.Runner{Backend: b, Threads: 1}, Cases: gen.Options{Seed: *seed}, Count: 100, Shrink: 1}
			report, err := h.Hunt(t.Context(), catalog.Find(b.op))
			if err != nil || report.Failed == 0 {
				t.Fatalf("not found: %+v, %v", report, err)
			}
			for _, g := range report.Groups {
				f := g.Minimal[0]
				t.Logf("%d of %s, longest axis %d: %v %v", g.Count, g.Cause, longestAxis(f.Case), f.Result.Diagnosis, cmp.Or[any](f.Result.Err, ""))
			}
			named := report.Groups[max(slices.IndexFunc(report.Groups, func(g *hunt.Group) bool { return g.Cause != diagnose.NoPattern }), 0)]
			if named.Cause != b.kind {
				t.Errorf("named %s, want %s", named.Cause, b.kind)
			}
			if got, limit := longestAxis(named.Minimal[0].Case), cmp.Or(b.longest, handful); got > limit {
				t.Errorf("shrunk to an axis of %d, want at most %d", got, limit)
			}
		})
	}
}

func longestAxis(c *gen.Case) (longest int) {
	for _, t := range slices.Concat(c.Inputs, c.Outputs) {
		for _, size := range t.Shape {
			longest = max(longest, size)
		}
	}
	return longest
}
