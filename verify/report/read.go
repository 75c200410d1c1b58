package report

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"iter"
	"math"
	"os"
	"time"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/opkiln/opkiln/verify/judge"
	"github.com/opkiln/opkiln/verify/runner"
)

// readFile gives read the text of a file, and puts the file's name before any error.
func readFile(path string, read func(*ration) error) error {
	file, err := os.Open(path)
	if err != nil {
		return err
	}
	defer func() { _ = file.Close() }() // it was only read
	if err := read(&ration{Reader: transform.NewReader(file, unicode.BOMOverride(transform.Nop))}); err != nil {
		return fmt.Errorf("%s: %w", path, err)
	}
	return nil
}

// A stored report is a JSON report in a file. Its run and summary are set once all its cases have been read.
type stored struct {
	path    string
	run     *Run
	summary *Summary
}

// A storedCase is a result with the command that repeats it.
type storedCase struct {
	*runner.Result
	repeat string
}

var errStopped = errors.New("the reader of the cases has stopped")

// cases reads the file, a case at a time. An error ends the sequence.
func (s *stored) cases() iter.Seq2[storedCase, error] {
	return func(yield func(storedCase, error) bool) {
		err := readFile(s.path, func(r *ration) error { return s.decode(r, func(c storedCase) bool { return yield(c, nil) }) })
		if err != nil && !errors.Is(err, errStopped) {
			yield(storedCase{}, err)
		}
	}
}

func (s *stored) decode(r *ration, yield func(storedCase) bool) error {
	d, version, counted := json.NewDecoder(r), 0, Summary{}
	err := within(d, '{', func() error {
		switch key, err := d.Token(); key {
		case nil:
			return err
		case "cases":
			return within(d, '[', func() error {
				r.renew()
				return decodeCase(d, &counted, yield)
			})
		case "version":
			if err = d.Decode(&version); err == nil && version != 1 {
				return fmt.Errorf("the report has version %d, and this program reads version 1", version)
			}
			return err
		case "run":
			return d.Decode(&s.run)
		case "summary":
			return d.Decode(&s.summary)
		}
		return d.Decode(new(json.RawMessage))
	})
	if errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF) {
		return errors.New("the report is cut short")
	}
	if _, syntax := errors.AsType[*json.SyntaxError](err); syntax {
		return fmt.Errorf("not a JSON report: near byte %d: %w", d.InputOffset(), err)
	}
	switch _, rest := d.Token(); {
	case err != nil:
		return err
	case !errors.Is(rest, io.EOF):
		return errors.New("there is more after the end of the report")
	case version == 0 || s.run == nil || s.summary == nil:
		return errors.New("not a report of opkiln's: the version, the run or the summary is missing")
	}
	counted.NotRun, counted.Weak, counted.Seconds, counted.Vs = max(s.summary.NotRun, 0), s.summary.Weak, s.summary.Seconds, s.summary.Vs
	if counted.Pairs = s.summary.Pairs; counted != *s.summary {
		return errors.New("the summary does not agree with the cases")
	}
	return nil
}

// within calls each for every member of the object, or element of the list, that comes next.
func within(d *json.Decoder, open json.Delim, each func() error) error {
	token, err := d.Token()
	if err == nil && token != open {
		err = fmt.Errorf("not a JSON report: expected %v near byte %d", open, d.InputOffset())
	}
	for err == nil && d.More() {
		err = each()
	}
	if err == nil {
		_, err = d.Token()
	}
	return err
}

func decodeCase(d *json.Decoder, counted *Summary, yield func(storedCase) bool) error {
	var e caseEntry
	var result *runner.Result
	err := d.Decode(&e)
	if err == nil {
		result, err = e.result()
	}
	if err != nil {
		return fmt.Errorf("case %d: %w", 1-counted.NotRun, err) // counting takes NotRun down from 0
	}
	if counted.Count(result.Status); !yield(storedCase{result, e.Repeat}) {
		return errStopped
	}
	return nil
}

// result is the inverse of newEntry.
func (e *caseEntry) result() (r *runner.Result, err error) {
	if _, known := labels[e.Status]; !known {
		return nil, fmt.Errorf("unknown status %.40q", e.Status)
	}
	r = &runner.Result{
		Path: e.Path, Op: e.Op, Status: e.Status, StoredBaseline: e.Baseline == "stored", Faults: e.Faults, Warnings: e.Warnings, Diagnosis: e.Diagnosis,
		Elapsed: time.Duration(math.Round(1e6 * float64(e.KernelMS))), Timing: e.timing(), Compared: e.Compared,
	}
	if e.Message != "" {
		r.Err = errors.New(e.Message)
	}
	for _, o := range e.Outputs {
		output, err := o.output()
		if err != nil {
			return nil, err
		}
		r.Outputs = append(r.Outputs, output)
	}
	if e.Vs != nil && r.Timing != nil {
		e.Vs.Vs = nil // a rival has none
		r.Timing.Rival, err = e.Vs.result()
	}
	return r, err
}

func (e *outputEntry) output() (runner.Output, error) {
	v := &judge.Verdict{Reason: e.Reason, Worst: (*judge.Element)(e.Worst), NonFinite: e.NonFinite, Mismatched: e.Mismatched, Similarity: e.Similarity.similarity()}
	for _, m := range e.Errors {
		formula, err := judge.ParseFormula(m.Criterion)
		if err != nil {
			return runner.Output{}, err
		}
		v.Measures = append(v.Measures, judge.Measure{
			Formula: formula, Imaginary: m.Imaginary, Error: float64(m.Error), Threshold: float64(m.Threshold), Passed: m.Passed, Advisory: m.Advisory,
		})
	}
	return runner.Output{Position: e.Position, ID: e.ID, Type: e.Type, Verdict: v, Picture: (*runner.Picture)(e.Picture)}, nil
}

func (e *timingEntry) timing() *runner.Timing {
	if !(e.MedianMS > 0) || math.IsInf(float64(e.MedianMS), 0) {
		return nil
	}
	value := func(n *number) float64 {
		if n == nil {
			return 0
		}
		return float64(*n)
	}
	t := &runner.Timing{
		Runs: e.Runs, Median: float64(e.MedianMS) / 1e3, Fastest: value(e.MinMS) / 1e3, Spread: value(e.Spread), Variation: float64(e.Variation),
		FLOPs: value(e.FLOPs), Bytes: value(e.Bytes), PeakFLOPs: 1e9 * float64(e.PeakGFLOPS), PeakBandwidth: 1e9 * float64(e.PeakGBS),
		Roofline: value(e.Roofline), ComputeBound: e.Bound == "compute", Earlier: float64(e.EarlierMS) / 1e3, Standing: float64(e.StandingMS) / 1e3,
	}
	if r := e.Recorded; r != nil {
		t.Recorded = &runner.Recorded{
			Microseconds: float64(r.Microseconds), ComputeEfficiency: float64(r.ComputeEfficiency), IOEfficiency: float64(r.IOEfficiency), Workspace: float64(r.Workspace),
		}
	}
	return t
}
