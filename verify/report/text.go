package report

import (
	"fmt"
	"io"
	"maps"
	"slices"
	"strings"

	"github.com/opkiln/opkiln/tensor"
	"github.com/opkiln/opkiln/verify/judge"
	"github.com/opkiln/opkiln/verify/runner"
)

// Text is the Reporter for people: a line for each case, and the details under one that fails.
type Text struct {
	Out       io.Writer
	Run       *Run
	Colour    bool
	Quiet     bool // only failures, errors and the summary
	PathWidth int  // of the column of paths

	headed bool // whether the heading of the timings is out
}

// indent lines details up under the path.
const indent = "       "

var labels = map[runner.Status]struct {
	text string
	colour
}{
	runner.Pass: {"PASS", green}, runner.Fail: {"FAIL", red}, runner.Error: {"ERROR", red},
	runner.Unsupported: {"SKIP", yellow}, runner.Unjudged: {"RAN", yellow},
}

// Add prints one result.
func (t *Text) Add(r *runner.Result) error {
	if t.Quiet && !failed(r) {
		return nil
	}
	var lines []string
	if r.Timing != nil && !t.headed {
		lines, t.headed = t.heading(), true
	}
	label := labels[r.Status]
	if r.Status == runner.Unjudged && r.Compared != nil {
		label.text = "ALONE"
	}
	lines = append(lines, t.paint(label.colour, label.text)+indent[len(label.text):]+t.row(Printable(r.Path), t.gist(r)))
	for _, line := range t.details(r) {
		lines = append(lines, indent+line)
	}
	_, err := io.WriteString(t.Out, strings.Join(lines, "\n")+"\n")
	return err
}

func (t *Text) row(path, rest string) string {
	if rest == "" {
		return path
	}
	return fmt.Sprintf("%-*s  %s", t.PathWidth, path, rest)
}

// gist returns what follows the path on a case's first line.
func (t *Text) gist(r *runner.Result) string {
	switch {
	case r.Timing != nil:
		return timingRow(r)
	case r.Status == runner.Unsupported, r.Status == runner.Unjudged && r.Err != nil:
		return t.paint(faint, strings.Join(cause(r), " "))
	case r.Status == runner.Unjudged:
		return t.paint(faint, "no output is judged")
	case r.Status == runner.Pass:
		return t.paint(faint, largestErrors(r))
	}
	return ""
}

// cause returns the lines of the result's message, without the path, which is already on the screen.
func cause(r *runner.Result) []string {
	return printableLines(strings.TrimPrefix(message(r), r.Path+": "))
}

// printableLines keeps the lines of a message apart, as it may quote a backend's standard error.
func printableLines(text string) (lines []string) {
	for line := range strings.Lines(text) {
		lines = append(lines, Printable(strings.ReplaceAll(strings.TrimRight(line, "\r\n"), "\t", "    ")))
	}
	return lines
}

// largestErrors gives each formula's largest error over all outputs.
func largestErrors(r *runner.Result) string {
	largest := map[judge.Formula]float64{}
	for _, o := range r.Outputs {
		for _, m := range o.Measures {
			if m.Error != judge.Skipped {
				largest[m.Formula] = max(largest[m.Formula], m.Error)
			}
		}
	}
	var cells []string
	for _, f := range slices.Sorted(maps.Keys(largest)) {
		cells = append(cells, fmt.Sprintf("%v %-7.2g", f, largest[f]))
	}
	if len(r.Outputs) == 1 && r.Outputs[0].Similarity != nil {
		cells = append(cells, similarity(r.Outputs[0].Similarity))
	}
	return strings.TrimSpace(strings.Join(cells, "  "))
}

func similarity(s *judge.Similarity) string {
	text := fmt.Sprintf("cosine %.8f", s.Cosine)
	if s.Unit != tensor.Invalid {
		text += fmt.Sprintf("  ULP max %d, mean %.3g (%v)", s.ULPs.Max, s.ULPs.Mean, s.Unit)
	}
	return text
}

func (t *Text) details(r *runner.Result) []string {
	lines := t.problems(r)
	for _, w := range r.Warnings {
		lines = append(lines, t.paint(yellow, "warning: ")+Printable(w.Message))
	}
	if r.Status == runner.Fail {
		lines = append(lines, t.paint(faint, "repeat: ")+t.Run.repeat(r))
	}
	return append(lines, t.rivalDetails(r)...)
}

// problems says why a case did not pass.
func (t *Text) problems(r *runner.Result) (lines []string) {
	if r.Status == runner.Error {
		lines = cause(r)
	}
	for _, o := range r.Outputs {
		if !o.Passed() {
			lines = append(lines, t.wrongOutput(o)...)
		}
	}
	for _, f := range r.Faults {
		if !slices.Contains(r.Diagnosis, f) {
			lines = append(lines, printableLines(f.Message)...)
		}
	}
	for _, d := range r.Diagnosis {
		label := t.paint(cyan, "diagnosis: ")
		for _, line := range printableLines(d.Message) {
			lines, label = append(lines, label+line), ""
		}
	}
	return lines
}

func (t *Text) wrongOutput(o runner.Output) []string {
	why, element := "over the threshold", "worst"
	switch o.Reason {
	case judge.IntegerMismatch:
		why = "indices and booleans must be equal"
	case judge.NonFiniteMismatch:
		why, element = "NaN or Inf differs in "+count(o.Mismatched, "place"), "first"
	}
	lines := []string{fmt.Sprintf("output[%d] %.60q %s: %s", o.Position, o.ID, Printable(o.Type), why)}
	for _, m := range o.Measures {
		lines = append(lines, fmt.Sprintf("  %-12s %s", m.Formula.String()+part(m.Imaginary), t.measure(m)))
	}
	if o.Similarity != nil {
		lines = append(lines, fmt.Sprintf("  %-12s %s", "similarity", similarity(o.Similarity)))
	}
	if w := o.Worst; w != nil {
		lines = append(lines, Printable(fmt.Sprintf("  %-12s at %v%s: got %s, expected %s", element, w.Index, part(w.Imaginary), w.Result, w.Baseline)))
	}
	return lines
}

func (t *Text) measure(m judge.Measure) string {
	c, text := red, fmt.Sprintf("%.3e > %g", m.Error, m.Threshold)
	switch {
	case m.Error == judge.Skipped:
		text = "skipped: too few values"
	case m.Formula == judge.Diff4 && m.Error <= 1:
		text = fmt.Sprintf("%.4g%% of the errors are low; 0%% and 100%% fail", 100*m.Error)
	case m.Error <= m.Threshold:
		text = fmt.Sprintf("%.3e <= %g", m.Error, m.Threshold)
	}
	if m.Advisory {
		text += " (advisory)"
	}
	if m.Passed || m.Advisory {
		c = faint
	}
	return t.paint(c, text)
}

// Close prints the summary.
func (t *Text) Close(s *Summary) error {
	var counts []string
	add := func(n int, c colour, text string) {
		if n > 0 {
			counts = append(counts, t.paint(c, text))
		}
	}
	add(s.Pass, green, fmt.Sprint(s.Pass, " passed"))
	add(s.Fail, red, fmt.Sprint(s.Fail, " failed"))
	add(s.Error, red, count(s.Error, "error"))
	add(s.Unsupported, yellow, fmt.Sprint(s.Unsupported, " unsupported"))
	add(s.Unjudged, yellow, fmt.Sprint(s.Unjudged, " not judged"))
	add(s.NotRun, yellow, fmt.Sprint(s.NotRun, " not run"))
	if counts == nil {
		counts = []string{"no cases"}
	}
	text := fmt.Sprintf("%s in %s", strings.Join(counts, ", "), duration(s.Seconds))
	switch run := t.Run; {
	case run.Shard != "" && run.Cases > 0:
		text += t.paint(yellow, fmt.Sprintf(" (only shard %s of %s)", run.Shard, count(run.Cases, "case")))
	case run.Shards != nil:
		text += fmt.Sprintf(" (the longest of %s)", count(len(run.Shards), "shard"))
	}
	text += "\n"
	if s.Weak > 0 {
		text += t.paint(yellow, "weak: ") + "a wrong answer would pass " + count(s.Weak, "case") + "\n"
	}
	if p := s.Pairs; p != nil {
		if p.FirstDivergence != "" {
			text += t.paint(red, "first to diverge: ") + Printable(p.FirstDivergence) + "\n"
		}
		text += t.unpaired("expected", p.OnlyExpected) + t.unpaired("actual", p.OnlyActual)
	}
	if s.Vs != nil {
		text += s.Vs.describe(t.Run) + "\n"
	}
	_, err := io.WriteString(t.Out, text)
	return err
}

// unpaired lists the first of the tensors that only one side has. Each has had a line of its own.
func (t *Text) unpaired(side string, names []string) string {
	const most = 10
	if len(names) == 0 {
		return ""
	}
	list := Printable(strings.Join(names[:min(len(names), most)], ", "))
	if len(names) > most {
		list += fmt.Sprintf(" and %d more", len(names)-most)
	}
	return t.paint(yellow, "unpaired, only "+side+": ") + list + "\n"
}

func part(imaginary bool) string {
	if imaginary {
		return " imag"
	}
	return ""
}

func count(n int, noun string) string {
	if n != 1 {
		noun += "s"
	}
	return fmt.Sprint(n, " ", noun)
}
