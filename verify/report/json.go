package report

import (
	"encoding/json"
	"fmt"
	"io"
	"math"
	"strconv"
	"strings"

	"github.com/opkiln/opkiln/verify/judge"
	"github.com/opkiln/opkiln/verify/runner"
)

// JSON is the Reporter for programs. It writes one object, with each case on a line of its own.
// docs/commands.md describes the fields.
type JSON struct {
	Out io.Writer
	Run *Run

	begun bool
}

// Add writes one result.
func (j *JSON) Add(r *runner.Result) error {
	before := ",\n"
	if !j.begun {
		before, j.begun = `{"version":1,"cases":[`+"\n", true
	}
	return j.write(before, j.Run.entry(r), "")
}

// Close ends the list of cases, and adds the run and its summary.
func (j *JSON) Close(s *Summary) error {
	before := "\n],\n" + `"run":`
	if !j.begun {
		before = `{"version":1,"cases":[` + before
	}
	if err := j.write(before, j.Run, ",\n"); err != nil {
		return err
	}
	return j.write(`"summary":`, s, "}\n")
}

func (j *JSON) write(before string, value any, after string) error {
	text, err := json.Marshal(value)
	if err == nil {
		_, err = fmt.Fprintf(j.Out, "%s%s%s", before, text, after)
	}
	return err
}

// number is a float64 that becomes a string where JSON has no number for it: "NaN", "Inf" or "-Inf".
type number float64

func (n number) MarshalJSON() ([]byte, error) {
	x := float64(n)
	if math.IsNaN(x) || math.IsInf(x, 0) {
		return json.Marshal(strings.TrimPrefix(strconv.FormatFloat(x, 'g', -1, 64), "+"))
	}
	return json.Marshal(x)
}

type caseEntry struct {
	Path     string        `json:"path"`
	Op       string        `json:"op"`
	Status   runner.Status `json:"status"`
	Message  string        `json:"message,omitempty"`
	Baseline string        `json:"baseline,omitempty"`
	KernelMS number        `json:"kernel_ms,omitempty"`
	*timingEntry
	Outputs   []outputEntry    `json:"outputs,omitempty"`
	Faults    []runner.Finding `json:"faults,omitempty"`
	Warnings  []runner.Finding `json:"warnings,omitempty"`
	Diagnosis []runner.Finding `json:"diagnosis,omitempty"`
	Repeat    string           `json:"repeat,omitempty"`
	Vs        *caseEntry       `json:"vs,omitempty"`
	Speedup   number           `json:"speedup,omitempty"`
}

type timingEntry struct {
	MedianMS   number `json:"median_ms"`
	MinMS      number `json:"min_ms"`
	Spread     number `json:"spread"`
	Runs       int    `json:"runs"`
	FLOPs      number `json:"flops"`
	Bytes      number `json:"bytes"`
	GFLOPS     number `json:"gflop_per_s"`
	GBS        number `json:"gb_per_s"`
	Roofline   number `json:"roofline,omitempty"`
	Bound      string `json:"bound,omitempty"`
	PeakGFLOPS number `json:"peak_gflop_per_s,omitempty"`
	PeakGBS    number `json:"peak_gb_per_s,omitempty"`
}

type outputEntry struct {
	Position   int            `json:"position"`
	ID         string         `json:"id"`
	Type       string         `json:"type"`
	Passed     bool           `json:"passed"`
	Reason     judge.Reason   `json:"reason,omitempty"`
	Errors     []measureEntry `json:"errors,omitempty"`
	Worst      *elementEntry  `json:"worst,omitempty"`
	NonFinite  int            `json:"nonfinite,omitempty"`
	Mismatched int            `json:"nonfinite_mismatched,omitempty"`
}

type measureEntry struct {
	Criterion string `json:"criterion"`
	Imaginary bool   `json:"imag,omitempty"`
	Error     number `json:"error"`
	Threshold number `json:"threshold"`
	Passed    bool   `json:"passed"`
	Advisory  bool   `json:"advisory,omitempty"`
}

type elementEntry struct {
	Index     []int  `json:"index"`
	Imaginary bool   `json:"imag,omitempty"`
	Baseline  string `json:"baseline"`
	Result    string `json:"result"`
}

func (r *Run) entry(result *runner.Result) *caseEntry {
	e := newEntry(result)
	if failed(result) {
		e.Repeat = r.repeat(result.Path)
	}
	return e
}

func newEntry(r *runner.Result) *caseEntry {
	e := &caseEntry{
		Path: r.Path, Op: r.Op, Status: r.Status, Message: message(r), KernelMS: number(1e3 * r.Elapsed.Seconds()),
		Faults: r.Faults, Warnings: r.Warnings, Diagnosis: r.Diagnosis, Speedup: number(r.Speedup()),
	}
	if t := r.Timing; t != nil {
		e.timingEntry = &timingEntry{
			number(1e3 * t.Median), number(1e3 * t.Fastest), number(t.Spread), t.Runs, number(t.FLOPs), number(t.Bytes),
			number(giga(t.FLOPs, t.Median)), number(giga(t.Bytes, t.Median)), number(t.Roofline), bound(t),
			number(t.PeakFLOPs / 1e9), number(t.PeakBandwidth / 1e9),
		}
		if t.Rival != nil {
			e.Vs = newEntry(t.Rival)
		}
	}
	for _, o := range r.Outputs {
		e.Baseline = "ref"
		if r.StoredBaseline {
			e.Baseline = "stored"
		}
		out := outputEntry{o.Position, o.ID, o.Type, o.Passed(), o.Reason, nil, (*elementEntry)(o.Worst), o.NonFinite, o.Mismatched}
		for _, m := range o.Measures {
			out.Errors = append(out.Errors, measureEntry{m.Formula.String(), m.Imaginary, number(m.Error), number(m.Threshold), m.Passed, m.Advisory})
		}
		e.Outputs = append(e.Outputs, out)
	}
	return e
}
