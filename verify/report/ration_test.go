package report

import (
	"errors"
	"strings"
	"testing"
)

func TestOneCaseIsLimitedButNotTheirNumber(t *testing.T) {
	parts := strings.Repeat("{", 2*maxCaseParts)
	for name, text := range map[string]string{
		"long.json": `{"run": "` + strings.Repeat("a", maxCaseSize+1<<17),
		"wide.json": `{"cases": [{"path": "` + parts,
		"wide.xml":  `<testcase name="` + parts,
	} {
		if _, err := NewTimeGate(store(t, name, text), ""); !errors.Is(err, errCaseTooLarge) {
			t.Errorf("%s: got %v", name, err)
		}
	}
	third := parts[:len(parts)/3]
	for name, text := range map[string]string{
		"many.json": `{"version": 1, "run": {}, "summary": {"pass": 4}, "cases": [` + strings.Repeat(`{"status": "pass", "path": "`+third+`"},`, 3) + `{"status": "pass"}]}`,
		"many.xml":  strings.Repeat(`<testcase><property name="case_path" value="`+third+`"/></testcase>`, 3),
	} {
		if _, err := NewTimeGate(store(t, name, text), ""); err != nil {
			t.Errorf("%s: %v", name, err)
		}
	}
	err := new(Gate).decodeLimits(&ration{Reader: strings.NewReader("[" + strings.Repeat(" ", maxLimitsSize) + "]")})
	if err == nil || !strings.Contains(err.Error(), "at most 1 MiB") {
		t.Errorf("limits: got %v", err)
	}
}
