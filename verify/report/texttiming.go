package report

import (
	"cmp"
	"fmt"
	"math"
	"strings"

	"github.com/opkiln/opkiln/verify/runner"
)

const (
	timingColumns = "%9s %7s %9s %8s"
	rivalColumns  = "  %9s %7s %8s"
)

func (t *Text) heading() []string {
	run := t.Run
	lines := []string{t.paint(faint, run.place(run.Backend, run.Device))}
	columns := fmt.Sprintf(timingColumns, "median", "spread", "GFLOP/s", "GB/s")
	if run.Vs != "" {
		lines = append(lines, t.paint(faint, "vs "+run.place(run.Vs, run.VsDevice)))
		columns += fmt.Sprintf(rivalColumns, "vs median", "spread", "speedup")
	}
	if run.Device == "" {
		columns += "  roofline"
	}
	return append(lines, t.paint(faint, indent+t.row("case", columns)))
}

// place says where a backend runs.
func (r *Run) place(backend, device string) string {
	if device != "" {
		return Printable(backend + " backend, on " + device)
	}
	return Printable(fmt.Sprintf("%s backend, %s, on %s (%s)", backend, count(r.Threads, "thread"), r.Machine.CPU, r.Machine.SIMD))
}

func timingRow(r *runner.Result) string {
	t := r.Timing
	row := fmt.Sprintf(timingColumns, duration(t.Median), spread(t), rate(t.FLOPs, t.Median), rate(t.Bytes, t.Median))
	if t.Rival != nil {
		median, quartiles, speedup := "-", "-", "-"
		if theirs := t.Rival.Timing; theirs != nil {
			median, quartiles = duration(theirs.Median), spread(theirs)
		}
		if ratio := r.Speedup(); ratio > 0 {
			speedup = times(ratio)
		}
		row += fmt.Sprintf(rivalColumns, median, quartiles, speedup)
	}
	if limit := bound(t); limit != "" {
		row += fmt.Sprintf("  %3.0f%% %s", 100*t.Roofline, limit)
	}
	return row
}

// rivalDetails says why there is no speedup, if that is the rival's doing.
func (t *Text) rivalDetails(r *runner.Result) []string {
	if r.Timing == nil || r.Timing.Rival == nil {
		return nil
	}
	rival := r.Timing.Rival
	switch {
	case rival.Status == runner.Unsupported:
		return []string{t.paint(yellow, "vs declined: ") + strings.Join(cause(rival), " ")}
	case !failed(rival):
		return nil
	}
	lines := []string{t.paint(yellow, "vs "+labels[rival.Status].text+":")}
	for _, line := range t.problems(rival) {
		lines = append(lines, "  "+line)
	}
	return lines
}

func (c *Comparison) describe(run *Run) string {
	if c.Compared == 0 {
		return Printable("no case could be compared with " + run.Vs)
	}
	basis := count(c.Compared, "case")
	if c.Omitted > 0 {
		basis += fmt.Sprintf("; %d more could not be compared", c.Omitted)
	}
	return Printable(fmt.Sprintf("%s is %s as fast as %s (geometric mean of %s)", run.Backend, times(c.Speedup), run.Vs, basis))
}

// bound names the limit that decides, or is empty where the limits are not known.
func bound(t *runner.Timing) string {
	switch {
	case cmp.Or(t.Roofline, t.PeakFLOPs) == 0:
		return ""
	case t.ComputeBound:
		return "compute"
	}
	return "memory"
}

func spread(t *runner.Timing) string { return fmt.Sprintf("%.1f%%", 100*t.Spread) }

func times(ratio float64) string {
	if ratio < 0.1 {
		return fmt.Sprintf("%.2g×", ratio)
	}
	return threeDigits(ratio) + "×"
}

// giga returns a count per second, in units of 10⁹.
func giga(amount, seconds float64) float64 { return amount / seconds / 1e9 }

func rate(amount, seconds float64) string {
	if amount == 0 {
		return "-"
	}
	return threeDigits(giga(amount, seconds))
}

func duration(seconds float64) string {
	units := []string{"s", "ms", "µs", "ns"}
	for ; seconds < 1 && len(units) > 1; units = units[1:] {
		seconds *= 1000
	}
	return threeDigits(seconds) + " " + units[0]
}

// threeDigits prints x to three significant digits, without an exponent.
func threeDigits(x float64) string {
	return fmt.Sprintf("%.*f", 2-int(min(math.Log10(max(x, 1)), 2)), x)
}
