package report

import (
	"cmp"
	"encoding/json"
	"fmt"
	"io"
	"maps"
	"slices"

	"github.com/opkiln/opkiln/verify/runner"
)

// A Gate fails the cases that have become slower, or less accurate, than an earlier report has them.
type Gate struct {
	earlier earlier
	limits  []limits // the first is the default
	hold    func(r *runner.Result, before *earlierCase, l *allowance) (compared bool)
	what    string
}

// limits are an entry of mluop_gtest's threshold files.
type limits struct {
	Op        string    `json:"op_name"`
	Exempt    bool      `json:"in_white_list"`
	Allowance allowance `json:"threshold_attrs"`
}

type allowance struct {
	// A time of up to Short µs may grow by Absolute µs, and a longer one by the fraction Relative.
	Short    float64 `json:"scale_bound"`
	Absolute float64 `json:"threshold_absolute"`
	Relative float64 `json:"threshold_relative"`
	// Error is the fraction by which an error may grow.
	Error float64 `json:"threshold"`
}

const maxLimitsSize = 1 << 20

var defaultLimits = limits{Allowance: allowance{Short: 100, Absolute: 5, Relative: 0.04}}

// NewTimeGate reads an earlier report, and a file of limits if one is named.
func NewTimeGate(reportPath, limitsPath string) (*Gate, error) {
	return (&Gate{hold: holdTime, what: "time"}).read(reportPath, limitsPath)
}

// NewErrorGate is NewTimeGate for errors.
func NewErrorGate(reportPath, limitsPath string) (*Gate, error) {
	return (&Gate{hold: holdErrors, what: "errors"}).read(reportPath, limitsPath)
}

func (g *Gate) read(reportPath, limitsPath string) (_ *Gate, err error) {
	if g.earlier, err = readEarlier(reportPath); err == nil && limitsPath != "" {
		err = readFile(limitsPath, g.decodeLimits)
	}
	if len(g.limits) == 0 {
		g.limits = []limits{defaultLimits}
	}
	return g, err
}

// decodeLimits takes what an entry leaves out from the first, and what that leaves out from the defaults.
func (g *Gate) decodeLimits(r *ration) error {
	var entries []json.RawMessage
	text, err := io.ReadAll(io.LimitReader(r, maxLimitsSize+1))
	if len(text) > maxLimitsSize {
		return fmt.Errorf("a file of limits may have at most %d MiB", maxLimitsSize>>20)
	}
	if err := cmp.Or(err, json.Unmarshal(text, &entries)); err != nil {
		return fmt.Errorf("expected a JSON list of limits: %w", err)
	}
	for i, entry := range entries {
		l := defaultLimits
		if i > 0 {
			l.Allowance = g.limits[0].Allowance
		}
		if err := json.Unmarshal(entry, &l); err != nil {
			return fmt.Errorf("entry %d: %w", i, err)
		}
		if a := l.Allowance; min(a.Short, a.Absolute, a.Relative, a.Error) < 0 {
			return fmt.Errorf("entry %d: a limit is negative", i)
		}
		g.limits = append(g.limits, l)
	}
	return nil
}

// Apply fails a result that is worse than before, and warns of one that has nothing to be held to.
func (g *Gate) Apply(r *runner.Result) {
	l := &g.limits[max(slices.IndexFunc(g.limits, func(l limits) bool { return l.Op == r.Op }), 0)]
	if l.Exempt || r.Err != nil {
		return
	}
	if before := g.earlier.find(r.Op, r.Path); before == nil || !g.hold(r, before, &l.Allowance) {
		r.Warnings = append(r.Warnings, runner.Finding{Kind: "ungated", Message: "the earlier report has no " + g.what + " for just this case"})
	}
}

func regress(r *runner.Result, kind, format string, args ...any) {
	r.Status, r.Faults = runner.Fail, append(r.Faults, runner.Finding{Kind: kind, Message: fmt.Sprintf(format, args...)})
}

func holdTime(r *runner.Result, before *earlierCase, a *allowance) bool {
	t := r.Timing
	if t == nil || !(before.microseconds > 0) {
		return false
	}
	allowed := before.microseconds * (1 + a.Relative)
	if before.microseconds <= a.Short {
		allowed = before.microseconds + a.Absolute
	}
	t.Earlier = before.microseconds / 1e6
	t.Standing = (t.Earlier + t.Median) / 2
	if 1e6*t.Median > allowed {
		t.Standing = t.Earlier
		regress(r, "slower", "the time has grown from %s to %s; the gate allows %s", duration(t.Earlier), duration(t.Median), duration(allowed/1e6))
	}
	return true
}

func holdErrors(r *runner.Result, before *earlierCase, a *allowance) (compared bool) {
	now, _, _ := parseProperties(properties(r)) // rounded as a report has them, or a case could fail against itself
	for _, name := range slices.Sorted(maps.Keys(now.errors)) {
		earlier, known := before.errors[name]
		if compared = cmp.Or(compared, known); known && now.errors[name] > earlier*(1+a.Error) {
			regress(r, "less_accurate", "%s has grown from %e to %e; the gate allows %g%% more", name, earlier, now.errors[name], 100*a.Error)
		}
	}
	return compared || len(now.errors) == 0
}
