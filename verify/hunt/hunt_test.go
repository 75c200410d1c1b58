package hunt

import (
	"flag"
	"testing"

	"github.com/opkiln/opkiln/verify/backend"
	"github.com/opkiln/opkiln/verify/catalog"
	"github.com/opkiln/opkiln/verify/gen"
	"github.com/opkiln/opkiln/verify/runner"
)

var (
	count = flag.Int("cases", 6, "cases to hunt for each operator") // .ci/run hunts further, with the command
	seed  = flag.Uint64("seed", 1, "seed of the hunt")
)

func TestTheLibraryIsClean(t *testing.T) {
	h := Hunter{Runner: runner.Runner{Backend: backend.CPU(0)}, Cases: gen.Options{Seed: *seed, Fixed: true}, Count: *count}
	for _, op := range catalog.All() {
		if !h.Cases.Covers(op) {
			continue
		}
		t.Run(op.Name, func(t *testing.T) {
			report, err := h.Hunt(t.Context(), op)
			if err != nil || report.Passed != h.Count {
				t.Errorf("%+v, %v", report, err)
			}
			for _, g := range report.Groups {
				f := g.Minimal[0]
				t.Errorf("%s: %v: %v", g.Cause, f.Case.Node, f.Result.Err)
			}
		})
	}
}
