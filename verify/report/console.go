package report

import (
	"fmt"
	"io"
	"strings"

	"github.com/opkiln/opkiln/verify/judge"
	"github.com/opkiln/opkiln/verify/runner"
)

// Console is the Reporter that prints the lines which scripts search for in the output of mluop_gtest.
type Console struct {
	Text  *Text // prints the details and the summary, and says where
	Names map[string]TestName
}

// Add prints one result.
func (c *Console) Add(r *runner.Result) error {
	if c.Text.Quiet && !failed(r) {
		return nil
	}
	name, path := Printable(c.Names[r.Path].String()), Printable(r.Path)
	lines := []string{"[ RUN      ] " + name}
	if r.Err == nil {
		lines = append(append(lines, speedLines(r)...), errorLines(r)...)
	}
	lines = append(lines, c.Text.details(r)...)
	switch {
	case failed(r):
		lines = append(lines, "[^  FAILED ] "+path, "[  FAILED  ] "+name)
	case r.Status == runner.Unsupported:
		lines = append(append(lines, cause(r)...), "[^ SKIPPED ] "+path, "[  SKIPPED ] "+name)
	default:
		lines = append(lines, "[^      OK ] "+path, "[       OK ] "+name)
	}
	_, err := io.WriteString(c.Text.Out, strings.Join(lines, "\n")+"\n")
	return err
}

func speedLines(r *runner.Result) (lines []string) {
	f, prefix := figuresOf(r), ""
	line := func(label string, x float64, unit string) {
		lines = append(lines, strings.TrimSpace(fmt.Sprintf("[%s%-*s]: %.6g %s", prefix, 23-min(len(prefix), 1), label, x, unit)))
	}
	if r.Timing != nil && r.Timing.Runs > 1 {
		prefix = "Average "
	}
	line("MLU Hardware Time", f.time, "(us)")
	line("MLU Interface Time", unknown, "(us)")
	line("MLU IO Efficiency", f.ioEfficiency, "")
	line("MLU Compute Efficiency", f.computeEfficiency, "")
	line("MLU Workspace Size", unknown, "(Bytes)")
	lines, prefix = append(lines, "[MLU Kernel Name(s)     ]: N/A"), ""
	line("MLU TheoryOps", f.operations, "(Ops)")
	line("MLU TheoryIOs", f.bytes, "(Bytes)")
	line("MLU ComputeForce", f.computeForce, "(op/s)")
	line("MLU IoBandWidth", f.bandwidth, "(GB/s)")
	line("GPU Hardware Time", f.gpu.Microseconds, "(us)")
	line("GPU IO Efficiency", f.gpu.IOEfficiency, "")
	line("GPU Compute Efficiency", f.gpu.ComputeEfficiency, "")
	line("GPU Workspace Size", f.gpu.Workspace, "(Bytes)")
	return lines
}

func errorLines(r *runner.Result) []string {
	lines := []string{"[Diffs]:"}
	for _, o := range r.Outputs {
		lines = append(lines, "["+Printable(o.ID)+"]")
		lineOf := map[judge.Formula]int{}
		for _, m := range o.Measures {
			value := scientific(m.Error)
			if m.Error == judge.Skipped {
				value = "Ignored[sample# < 100]"
			}
			if at, second := lineOf[m.Formula]; second { // the imaginary part
				lines[at] += " " + value
			} else {
				lineOf[m.Formula], lines = len(lines), append(lines, m.Formula.String()+": "+value)
			}
		}
	}
	return lines
}

// Close prints the totals.
func (c *Console) Close(s *Summary) error {
	text := "[  PASSED  ] " + count(s.Pass+s.Unjudged, "test") + ".\n"
	if bad := s.Fail + s.Error; bad > 0 {
		text += "[  FAILED  ] " + count(bad, "test") + ".\n"
	}
	if _, err := io.WriteString(c.Text.Out, text); err != nil {
		return err
	}
	return c.Text.Close(s)
}
