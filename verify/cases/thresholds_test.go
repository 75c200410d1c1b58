package cases_test

import (
	"errors"
	"fmt"
	"testing"

	"github.com/opkiln/opkiln/verify/cases"
)

func TestThresholds(t *testing.T) {
	const (
		node = "evaluation_criterion: [DIFF2, DIFF1] evaluation_threshold: [1, 2] evaluation_threshold_imag: [3, 4] "
		own  = "thresholds { evaluation_threshold: 5 evaluation_threshold_imag: 6 }"
	)
	output := func(dtype, rest string) string { return tensorText("output", dtype, "dims: 1", rest) }
	for _, c := range []struct{ body, want, warning string }{
		{node + output("FLOAT", "") + "test_param { error_func: [MAPE, MAPE] error_threshold: [8, 7] }", "{0 [[{MAPE 8 8} {MAPE 7 7}]]}", ""},
		{node + output("FLOAT", "") + "test_param { baseline_device: GPU }", "{1 [[{DIFF2 1 1} {DIFF1 2 2}]]}", ""},
		{node + output("COMPLEX_HALF", own), "{1 [[{DIFF2 1 3} {DIFF1 2 4}]]}", "override"},
		{"evaluation_criterion: DIFF3 " + output("COMPLEX_FLOAT", own) + output("FLOAT", "threshold_use: 0"), "{2 [[{DIFF3 5 6}] []]}", ""},
	} {
		read := parse(t, c.body)
		got, err := read.Thresholds(false)
		if err != nil || fmt.Sprint(got) != c.want {
			t.Errorf("%s: got %v, %v; want %s", c.body, got, err, c.want)
		}
		wantWarning(t, read, c.warning)
	}
	for body, want := range map[string]string{
		"test_param { error_func: DIFF1 }":     "test_param.error_threshold has 0 values for 1 criteria",
		node + "evaluation_threshold_imag: 1":  "evaluation_threshold_imag has 3 values for 2 criteria",
		"evaluation_criterion: [DIFF1, DIFF2]": "thresholds.evaluation_threshold has 1 values for 2 criteria",
		"evaluation_criterion: 99":             "criterion 99 is not in the schema",
	} {
		_, err := parse(t, output("COMPLEX_FLOAT", own)+body).Thresholds(false)
		wantError(t, err, want)
	}
	if _, err := parse(t, node+output("FLOAT", "")+"test_param {}").Thresholds(true); !errors.Is(err, cases.ErrNoThresholds) {
		t.Errorf("strict, with an empty test_param: got %v", err)
	}
}
