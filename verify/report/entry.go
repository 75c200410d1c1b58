package report

import (
	"encoding/json"
	"fmt"
	"math"
	"strconv"
	"strings"

	"github.com/opkiln/opkiln/tensor"
	"github.com/opkiln/opkiln/verify/judge"
	"github.com/opkiln/opkiln/verify/runner"
)

// number is a float64 that becomes a string where JSON has no number for it: "NaN", "Inf" or "-Inf".
type number float64

func (n number) MarshalJSON() ([]byte, error) {
	x := float64(n)
	if math.IsNaN(x) || math.IsInf(x, 0) {
		return json.Marshal(strings.TrimPrefix(strconv.FormatFloat(x, 'g', -1, 64), "+"))
	}
	return json.Marshal(x)
}

func (n *number) UnmarshalJSON(text []byte) error {
	x, err := strconv.ParseFloat(strings.Trim(string(text), `"`), 64)
	if err != nil {
		return fmt.Errorf("%.40s is not a number", text)
	}
	*n = number(x)
	return nil
}

// A caseEntry is a result as the JSON report has it.
type caseEntry struct {
	Path     string           `json:"path"`
	Op       string           `json:"op"`
	Status   runner.Status    `json:"status"`
	Message  string           `json:"message,omitempty"`
	Baseline string           `json:"baseline,omitempty"`
	Compared *runner.Compared `json:"compared,omitempty"`
	KernelMS number           `json:"kernel_ms,omitempty"`
	timingEntry
	Outputs   []outputEntry    `json:"outputs,omitempty"`
	Faults    []runner.Finding `json:"faults,omitempty"`
	Warnings  []runner.Finding `json:"warnings,omitempty"`
	Diagnosis []runner.Finding `json:"diagnosis,omitempty"`
	Repeat    string           `json:"repeat,omitempty"`
	Vs        *caseEntry       `json:"vs,omitempty"`
	Speedup   number           `json:"speedup,omitempty"`
}

// A timingEntry is empty for a case that was not timed. Its pointers are the figures that may be 0 in one that was.
type timingEntry struct {
	MedianMS   number         `json:"median_ms,omitempty"`
	MinMS      *number        `json:"min_ms,omitempty"`
	Spread     *number        `json:"spread,omitempty"`
	Variation  number         `json:"cv,omitempty"`
	Runs       int            `json:"runs,omitempty"`
	FLOPs      *number        `json:"flops,omitempty"`
	Bytes      *number        `json:"bytes,omitempty"`
	GFLOPS     *number        `json:"gflop_per_s,omitempty"`
	GBS        *number        `json:"gb_per_s,omitempty"`
	Roofline   *number        `json:"roofline,omitempty"`
	Bound      string         `json:"bound,omitempty"`
	PeakGFLOPS number         `json:"peak_gflop_per_s,omitempty"`
	PeakGBS    number         `json:"peak_gb_per_s,omitempty"`
	EarlierMS  number         `json:"earlier_ms,omitempty"`
	StandingMS number         `json:"standing_ms,omitempty"`
	Recorded   *recordedEntry `json:"recorded,omitempty"`
}

type recordedEntry struct {
	Microseconds      number `json:"latency_us"`
	ComputeEfficiency number `json:"compute_efficiency"`
	IOEfficiency      number `json:"io_efficiency"`
	Workspace         number `json:"workspace_bytes"`
}

type outputEntry struct {
	Position   int              `json:"position"`
	ID         string           `json:"id"`
	Type       string           `json:"type"`
	Passed     bool             `json:"passed"`
	Reason     judge.Reason     `json:"reason,omitempty"`
	Errors     []measureEntry   `json:"errors,omitempty"`
	Worst      *elementEntry    `json:"worst,omitempty"`
	NonFinite  int              `json:"nonfinite,omitempty"`
	Mismatched int              `json:"nonfinite_mismatched,omitempty"`
	Picture    *pictureEntry    `json:"picture,omitempty"`
	Similarity *similarityEntry `json:"similarity,omitempty"`
}

// A similarityEntry has its ULPs only between floats.
type similarityEntry struct {
	Cosine  number   `json:"cosine"`
	Unit    string   `json:"ulp_dtype,omitempty"`
	MaxULP  *uint64  `json:"max_ulp,omitempty"`
	MeanULP *float64 `json:"mean_ulp,omitempty"`
}

func newSimilarityEntry(s *judge.Similarity) *similarityEntry {
	switch {
	case s == nil:
		return nil
	case s.Unit == tensor.Invalid:
		return &similarityEntry{Cosine: number(s.Cosine)}
	}
	return &similarityEntry{number(s.Cosine), s.Unit.String(), &s.ULPs.Max, &s.ULPs.Mean}
}

func (e *similarityEntry) similarity() *judge.Similarity {
	if e == nil {
		return nil
	}
	s := &judge.Similarity{Cosine: float64(e.Cosine)}
	if unit, err := tensor.ParseDType(e.Unit); err == nil && e.MaxULP != nil && e.MeanULP != nil {
		s.Unit, s.ULPs = unit, judge.ULPs{Max: *e.MaxULP, Mean: *e.MeanULP}
	}
	return s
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

type pictureEntry struct {
	Rows       int    `json:"rows"`
	Columns    int    `json:"columns"`
	Wrong      []byte `json:"wrong,omitempty"`
	RowAxes    string `json:"row_axes"`
	ColumnAxes string `json:"column_axes"`
	ULPs       []int  `json:"ulps,omitempty"`
}

func (r *Run) entry(result *runner.Result) *caseEntry {
	e := newEntry(result)
	if failed(result) {
		e.Repeat = r.repeat(result)
	}
	return e
}

func newEntry(r *runner.Result) *caseEntry {
	e := &caseEntry{
		Path: r.Path, Op: r.Op, Status: r.Status, Message: message(r), KernelMS: number(1e3 * r.Elapsed.Seconds()),
		Faults: r.Faults, Warnings: r.Warnings, Diagnosis: r.Diagnosis, Speedup: number(r.Speedup()), Compared: r.Compared,
	}
	if t := r.Timing; t != nil {
		if e.timingEntry = newTimingEntry(t); t.Rival != nil {
			e.Vs = newEntry(t.Rival)
		}
	}
	for _, o := range r.Outputs {
		e.Baseline = "ref"
		if r.StoredBaseline {
			e.Baseline = "stored"
		}
		out := outputEntry{o.Position, o.ID, o.Type, o.Passed(), o.Reason, nil, (*elementEntry)(o.Worst), o.NonFinite, o.Mismatched, (*pictureEntry)(o.Picture), newSimilarityEntry(o.Similarity)}
		for _, m := range o.Measures {
			out.Errors = append(out.Errors, measureEntry{m.Formula.String(), m.Imaginary, number(m.Error), number(m.Threshold), m.Passed, m.Advisory})
		}
		e.Outputs = append(e.Outputs, out)
	}
	return e
}

func newTimingEntry(t *runner.Timing) timingEntry {
	e := timingEntry{
		MedianMS: number(1e3 * t.Median), MinMS: new(number(1e3 * t.Fastest)), Spread: new(number(t.Spread)), Variation: number(t.Variation), Runs: t.Runs,
		FLOPs: new(number(t.FLOPs)), Bytes: new(number(t.Bytes)), GFLOPS: new(number(giga(t.FLOPs, t.Median))), GBS: new(number(giga(t.Bytes, t.Median))),
		Bound: bound(t), PeakGFLOPS: number(t.PeakFLOPs / 1e9), PeakGBS: number(t.PeakBandwidth / 1e9),
		EarlierMS: number(1e3 * t.Earlier), StandingMS: number(1e3 * t.Standing),
	}
	if e.Bound != "" {
		e.Roofline = new(number(t.Roofline))
	}
	if r := t.Recorded; r != nil {
		e.Recorded = &recordedEntry{number(r.Microseconds), number(r.ComputeEfficiency), number(r.IOEfficiency), number(r.Workspace)}
	}
	return e
}
