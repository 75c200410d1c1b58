package cli

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"math"
	"strconv"
	"strings"

	"github.com/opkiln/opkiln/tune"
	"github.com/opkiln/opkiln/verify/catalog"
	"github.com/opkiln/opkiln/verify/report"
	"github.com/opkiln/opkiln/verify/runner"
)

// tuneText is the paragraph on one problem.
func tuneText(r *tune.Report, all bool) string {
	p := r.Problem
	var text strings.Builder
	line := func(format string, args ...any) {
		text.WriteString(report.Printable(fmt.Sprintf(format, args...)) + "\n")
	}
	if p.Count > 1 {
		line("%s (%d times)", p.Path, p.Count)
	} else {
		line("%s", p.Path)
	}
	if summary := p.Summary(); summary != "" {
		line("  %s", summary)
	}
	for _, config := range p.Configs {
		line("  given: %v", config)
	}
	for _, note := range p.Notes {
		line("  note: %s", note)
	}
	for _, warning := range r.Warnings {
		line("  warning: %s", warning.Message)
	}
	text.WriteString(candidateTable(r.Candidates, all))
	if r.Err != nil {
		cause := strings.TrimPrefix(strings.TrimPrefix(r.Err.Error(), p.Path+": "), errors.ErrUnsupported.Error()+": ")
		line("  %s: %s", r.Status, cause)
	}
	if r.Winner != nil {
		line("  winner: %v%s", r.Winner, gainText(r))
		line("  %s", r.Winner.MLIR())
	}
	return text.String() + "\n"
}

func gainText(r *tune.Report) string {
	if r.Candidates[0].Outcome == tune.Stored {
		return ", from the cache"
	}
	for i, c := range r.Candidates {
		switch {
		case c.Untuned && i == 0:
			return ", which is the untuned choice"
		case c.Untuned && c.Rejected():
			return fmt.Sprintf("; the untuned choice %s was rejected", c.ID)
		case c.Untuned:
			return fmt.Sprintf(", %.2fx as fast as the untuned choice %s", r.Gain, c.ID)
		}
	}
	return ""
}

func candidateTable(candidates []*tune.Candidate, all bool) string {
	const shownRanks = 10
	if len(candidates) == 0 {
		return ""
	}
	rows, hidden := [][]string{{"rank", "config", "name", "time", "workspace", "error", "outcome"}}, 0
	for i, c := range candidates {
		if !all && i >= shownRanks && !c.Rejected() && !c.Untuned && !c.Given {
			hidden++
			continue
		}
		rank, time, workspace, measured, outcome := "-", "-", "-", "-", string(c.Outcome)
		if c.Rejected() {
			outcome += ": " + c.Reason
		} else {
			rank, time = strconv.Itoa(i+1), scaled(c.Seconds*1e6, 1000, "µs", "ms", "s")
		}
		if c.Workspace >= 0 && c.Outcome != tune.Declined {
			workspace = scaled(float64(c.Workspace), 1024, "B", "KiB", "MiB", "GiB")
		}
		if !math.IsNaN(c.Error) {
			measured = fmt.Sprintf("%.1e", c.Error)
		}
		id := c.ID
		if c.Untuned {
			id += " [untuned]"
		}
		if c.Given {
			id += " [given]"
		}
		rows = append(rows, []string{rank, id, cmp.Or(c.Name, "-"), time, workspace, measured, outcome})
	}
	text := table("  ", rows)
	if hidden > 0 {
		text += fmt.Sprintf("  and %d slower, which --all shows\n", hidden)
	}
	return text
}

// scaled writes an amount of the first unit in the largest that suits it. Each is step times the one before.
func scaled(amount, step float64, units ...string) string {
	for amount >= 999.5 && len(units) > 1 {
		amount, units = amount/step, units[1:]
	}
	return fmt.Sprintf("%.3g %s", amount, units[0])
}

func tuneSummary(reports []*tune.Report, counts map[runner.Status]int) string {
	var parts []string
	for _, s := range []struct {
		status runner.Status
		words  string
	}{{runner.Pass, "with a winner"}, {runner.Unjudged, "listed"}, {runner.Fail, "failed"}, {runner.Error, "in error"}, {runner.Unsupported, "unsupported"}} {
		if n := counts[s.status]; n > 0 {
			parts = append(parts, fmt.Sprint(n, " ", s.words))
		}
	}
	var tuned, untuned float64
	misbehaved := 0
	for _, r := range reports {
		if r.Gain > 0 {
			seconds := float64(r.Problem.Count) * r.Candidates[0].Seconds
			tuned, untuned = tuned+seconds, untuned+r.Gain*seconds
		}
		for _, c := range r.Candidates {
			if c.Misbehaved() {
				misbehaved++
			}
		}
	}
	text := fmt.Sprintf("problems: %s\n", cmp.Or(strings.Join(parts, ", "), "none finished"))
	if misbehaved > 0 {
		text += fmt.Sprintf("candidates that were wrong, broke a redzone or failed: %d\n", misbehaved)
	}
	if tuned > 0 {
		text += fmt.Sprintf("total time, with repeats: %.4g ms tuned, %.4g ms untuned (%.2fx)\n", 1e3*tuned, 1e3*untuned, untuned/tuned)
	}
	return text
}

type problemJSON struct {
	Path       string           `json:"path"`
	Count      int              `json:"count"`
	Status     runner.Status    `json:"status"`
	Error      string           `json:"error,omitempty"`
	Summary    string           `json:"summary,omitempty"`
	Machine    string           `json:"machine,omitempty"`
	Problem    string           `json:"problem,omitempty"`
	Given      []string         `json:"given,omitempty"`
	Notes      []string         `json:"notes,omitempty"`
	Warnings   []runner.Finding `json:"warnings,omitempty"`
	Winner     *winnerJSON      `json:"winner,omitempty"`
	Gain       float64          `json:"gain,omitempty"`
	Candidates []candidateJSON  `json:"candidates,omitempty"`
}

type winnerJSON struct {
	ID   string          `json:"id"`
	MLIR string          `json:"mlir"`
	XLA  json.RawMessage `json:"xla"`
}

type candidateJSON struct {
	catalog.Algorithm
	Outcome tune.Outcome `json:"outcome"`
	Reason  string       `json:"reason,omitempty"`
	MS      float64      `json:"ms,omitempty"`
	Error   *float64     `json:"error,omitempty"`
	Untuned bool         `json:"untuned,omitempty"`
	Given   bool         `json:"given,omitempty"`
}

func tuneJSON(backend string, reports []*tune.Report) any {
	problems := []problemJSON{}
	for _, r := range reports {
		p := problemJSON{
			Path: r.Problem.Path, Count: r.Problem.Count, Status: r.Status, Summary: r.Problem.Summary(),
			Machine: r.Key.Machine, Problem: r.Key.Problem, Notes: r.Problem.Notes, Warnings: r.Warnings, Gain: r.Gain,
		}
		if r.Err != nil {
			p.Error = r.Err.Error()
		}
		for _, config := range r.Problem.Configs {
			p.Given = append(p.Given, config.String())
		}
		if w := r.Winner; w != nil {
			p.Winner = &winnerJSON{w.String(), w.MLIR(), json.RawMessage(w.JSON())}
		}
		for _, c := range r.Candidates {
			row := candidateJSON{Algorithm: c.Algorithm, Outcome: c.Outcome, Reason: c.Reason, MS: 1e3 * c.Seconds, Untuned: c.Untuned, Given: c.Given}
			if row.Declined = ""; c.Error < math.Inf(1) { // Reason says it; JSON has no NaN or infinity
				row.Error = &c.Error
			}
			p.Candidates = append(p.Candidates, row)
		}
		problems = append(problems, p)
	}
	return struct {
		Version  int           `json:"version"`
		Opkiln   string        `json:"opkiln"`
		Backend  string        `json:"backend"`
		Problems []problemJSON `json:"problems"`
	}{1, version(), backend, problems}
}
