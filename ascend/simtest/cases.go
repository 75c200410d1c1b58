package simtest

import (
	"strings"
	"testing"

	"github.com/opkiln/opkiln/ascend/simbackend"
	"github.com/opkiln/opkiln/verify/catalog"
	"github.com/opkiln/opkiln/verify/gen"
	"github.com/opkiln/opkiln/verify/hunt"
	"github.com/opkiln/opkiln/verify/report"
	"github.com/opkiln/opkiln/verify/runner"
)

// Cases is opkiln test for kernels of your own: it runs the case files under paths, and
// fails on a wrong result or a finding, or if the kernels decline every case.
func Cases(t *testing.T, kernels simbackend.Kernels, paths ...string) {
	t.Helper()
	sources, _, err := runner.Discover(paths)
	if err != nil {
		t.Fatal(err)
	}
	ran := 0
	for result := range (&runner.Runner{Backend: kernels}).Test(t.Context(), sources) {
		if result.Status != runner.Unsupported {
			ran++
		}
		if result.Status == runner.Fail || result.Status == runner.Error {
			t.Error(describe(result))
		}
	}
	if ran == 0 {
		t.Errorf("the kernels took none of the %d cases", len(sources))
	}
}

// Hunt is opkiln hunt --fixed for kernels of your own: it generates count cases of each operator, and fails
// with the smallest case of each cause, or if a kernel declines every case.
func Hunt(t *testing.T, kernels simbackend.Kernels, count int) {
	t.Helper()
	hunter := hunt.Hunter{Runner: runner.Runner{Backend: kernels}, Cases: gen.Options{Fixed: true}, Count: count}
	for name := range kernels {
		op := catalog.Find(name)
		if op == nil {
			t.Fatalf("there is no operator %q; opkiln ops lists them", name)
		}
		found, err := hunter.Hunt(t.Context(), op)
		if err != nil {
			t.Fatal(err)
		}
		if found.Declined == count {
			t.Errorf("%s: every case was declined: %s", name, found.WhyDeclined)
		}
		for _, group := range found.Groups {
			smallest := group.Minimal[0]
			if smallest.Result.Path, err = smallest.Case.Save(t.ArtifactDir()); err != nil {
				t.Error(err)
			}
			t.Errorf("%s: %d cases fail by %s; go test -artifacts keeps the smallest:\n%s", name, group.Count, group.Cause, describe(smallest.Result))
		}
	}
}

func describe(result *runner.Result) string {
	var text strings.Builder
	_ = (&report.Text{Out: &text, Run: &report.Run{}}).Add(result) // a Builder takes everything
	return text.String()
}
