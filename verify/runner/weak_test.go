package runner

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/opkiln/opkiln/verify/backend"
	"github.com/opkiln/opkiln/verify/judge"
)

func TestWeakCases(t *testing.T) {
	of := func(op, values string) string {
		return fmt.Sprintf(`%s input { id: "x" shape { dims: 4 } dtype: DTYPE_FLOAT layout: LAYOUT_ARRAY value_f: [%s] }`, op, values) +
			y4 + `} test_param { error_func: DIFF1 error_threshold: 3e-3 }`
	}
	const abs, sqrt = `op_name: "abs"`, `op_name: "sqrt"`
	for _, c := range []struct{ text, want string }{
		{absCase, ""},
		{strings.Replace(absCase, "1e-5", "1", 1), "all zeros"},
		{of(abs, "0, 0, 0, 0"), "only clears"},
		{of(abs, "1, 2, 3, 4"), "only copies"},
		{of(abs, "1, 2, -1e-5, 4"), "a copy of input 0"},
		{of(abs, "1, -2, 3, 1e-5"), "the last 1 of its 4"},
		{of(sqrt, "4, 4.001, 4.002, 4.003"), "shifted by one"},
		{of(sqrt, "4, 4, 4, 4"), ""},
		{of(`op_name: "activation" [opkiln.activation_param] { mode: ACTIVATION_IDENTITY }`, "1, 2, 3, 4"), ""},
		{of(`op_name: "add_n"`, "1, 2, 3, 4"), ""},
		{of(`op_name: "fill" fill_param { value: 3 }`, "1, 2, 3, 4"), ""},
		{of(`op_name: "fill" fill_param { value: 0 }`, "1, 2, 3, 4"), ""},
	} {
		r, sources := &Runner{Backend: backend.CPU(0)}, write(t, c.text)
		got := slices.Collect(r.Test(t.Context(), sources))[0]
		if c.want == "" && outcome(got) != "pass" || c.want != "" && (outcome(got) != "pass ~weak" || !strings.Contains(got.Warnings[0].Message, c.want)) {
			t.Errorf("%s: got %s %v %v, want %q", c.text, got.Status, got.Err, got.Warnings, c.want)
		}
		r.Judge.Mode = judge.Upstream
		if got := slices.Collect(r.Test(t.Context(), sources))[0]; outcome(got) != "pass" {
			t.Errorf("%s: in the upstream mode, got %s", c.text, outcome(got))
		}
	}
}

func TestBenchDoesNotLookForWeakness(t *testing.T) {
	sources := write(t, strings.Replace(absCase, "1e-5", "1", 1))
	if got := slices.Collect((&Runner{Backend: backend.CPU(0)}).Bench(t.Context(), sources, 0))[0]; outcome(got) != "pass" {
		t.Errorf("got %s", outcome(got))
	}
}
