package hunt

import (
	"context"
	"fmt"
	"math"
	"slices"
	"testing"
	"time"

	"github.com/opkiln/opkiln/tensor"
	"github.com/opkiln/opkiln/verify/backend"
	"github.com/opkiln/opkiln/verify/catalog"
	"github.com/opkiln/opkiln/verify/runner"
)

// spoilt is the library, with a step after each run.
type spoilt func(c *catalog.Call) error

func (spoilt) Name() string { return "spoilt" }

func (s spoilt) Load(ctx context.Context, c *catalog.Call) (backend.Kernel, error) {
	kernel, err := backend.CPU(1).Load(ctx, c)
	return func(runs int) (time.Duration, error) {
		if _, err := kernel(runs); err != nil {
			return 0, err
		}
		return 0, s(c)
	}, err
}

func huntSqrt(t *testing.T, bug spoilt) *Report {
	h := Hunter{Runner: runner.Runner{Backend: bug}, Count: 100}
	report, err := h.Hunt(t.Context(), catalog.Find("sqrt"))
	if err != nil || report.Passed+report.Failed+report.Declined != h.Count || len(report.Groups) == 0 {
		t.Fatalf("got %+v, %v", report, err)
	}
	return report
}

func TestCrashesOfOneCauseShrinkToTheLeastCase(t *testing.T) {
	report := huntSqrt(t, func(c *catalog.Call) error {
		switch x := c.In[0]; {
		case x.DType() == tensor.Float64:
			return backend.Decline("no doubles")
		case x.DType() == tensor.Float16 && x.Rank() > 0 && x.Shape()[x.Rank()-1] > 20:
			return fmt.Errorf("fault at %#x in %v", x.Len(), x.Shape())
		}
		return nil
	})
	g := report.Groups[0]
	if x := g.Minimal[0].Case.Inputs[0]; len(report.Groups) != 1 || g.Cause != "error: fault at N in N" || g.Count != report.Failed ||
		x.DType != tensor.Float16 || !slices.Equal(x.Shape, []int{21}) || x.Strides != nil {
		t.Errorf("got %d groups, the first %q with %v", len(report.Groups), g.Cause, x.Message)
	}
	if report.Declined == 0 || report.WhyDeclined != "no doubles" {
		t.Errorf("got %+v", report)
	}
}

func TestGist(t *testing.T) {
	for message, want := range map[string]string{
		"the backend ended without an answer (exit status 3); its standard error:\nlast words": "the backend ended without an answer (exit status 3)",
		"Traceback (most recent call last):\n  File a\nValueError: got (2, 3)\n":               "ValueError: got N",
		"float16 overflows at -1.5e+9": "float16 overflows at N",
	} {
		if got := gist(message); got != want {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}

func TestAFailureOnOneSpecialValueShrinksToThatValue(t *testing.T) {
	report := huntSqrt(t, func(c *catalog.Call) error {
		y := tensor.Data[float32](c.Out[0])
		for i, v := range y {
			if math.IsInf(float64(v), 1) {
				y[i] = float32(math.NaN())
			}
		}
		return nil
	})
	if !slices.ContainsFunc(report.Groups, func(g *Group) bool { return g.Minimal[0].Case.Inputs[0].Len == 1 }) {
		t.Errorf("the commonest cause shrank to %v", report.Groups[0].Minimal[0].Case.Node)
	}
	for _, g := range report.Groups {
		for _, f := range g.Minimal {
			if f.Result.Status != runner.Fail || causeOf(f.Result) != g.Cause {
				t.Errorf("a case in %q ends as %+v", g.Cause, f.Result)
			}
		}
	}
}

func TestARareBugIsNotHiddenByACommonOneOfItsCause(t *testing.T) {
	report := huntSqrt(t, func(c *catalog.Call) error {
		if y := c.Out[0]; y.DType() == tensor.Float16 || y.DType() == tensor.Float32 && y.Len() > 300 {
			return &backend.Fault{Kind: backend.OutOfBounds, Message: "stray"}
		}
		return nil
	})
	g, found := report.Groups[0], map[tensor.DType]bool{}
	for _, f := range g.Minimal {
		x := f.Case.Inputs[0]
		if found[x.DType] = true; x.DType == tensor.Float16 && x.Len > 1 || x.Len > 2*300 {
			t.Errorf("%v is not minimal", x.Message.GetShape())
		}
	}
	if !found[tensor.Float16] || !found[tensor.Float32] {
		t.Errorf("got cases of only %v", found)
	}
}
