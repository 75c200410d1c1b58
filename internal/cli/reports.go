package cli

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"iter"
	"os"
	"slices"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/opkiln/opkiln/verify/report"
	"github.com/opkiln/opkiln/verify/runner"
)

// reports says where the results of a run go.
type reports struct {
	json, junit, html   string
	gtestXML, gtestJSON string
	quiet               bool
	console             bool // the text is in mluop_gtest's style
	names               map[string]report.TestName
}

func (r *reports) declare(flags *pflag.FlagSet) {
	declareJSONReport(flags, &r.json)
	flags.StringVar(&r.junit, "junit", "", "write a report in GoogleTest's JUnit XML to `FILE`")
	flags.StringVar(&r.html, "html", "", "write a self-contained web page to `FILE`")
}

func (r *reports) declareQuiet(flags *pflag.FlagSet) {
	flags.BoolVarP(&r.quiet, "quiet", "q", false, "print only failures, errors and the summary")
}

// wantPictures holds for JSON too, as a page may be made from it later.
func (r *reports) wantPictures() bool { return r.html != "" || r.json != "" }

// A reportFile is one report that was asked for.
type reportFile struct {
	flag, path string
	open       func(io.Writer, *report.Run) report.Reporter
}

func (r *reports) files() []reportFile {
	gtest := func(asJSON bool) func(io.Writer, *report.Run) report.Reporter {
		return func(w io.Writer, run *report.Run) report.Reporter {
			return &report.GTest{Out: w, Run: run, JSON: asJSON, Names: r.names}
		}
	}
	return slices.DeleteFunc([]reportFile{
		{"json", r.json, func(w io.Writer, run *report.Run) report.Reporter { return &report.JSON{Out: w, Run: run} }},
		{"html", r.html, func(w io.Writer, run *report.Run) report.Reporter { return &report.HTML{Out: w, Run: run} }},
		{"junit", r.junit, gtest(false)},
		{"gtest_output", r.gtestXML, gtest(false)},
		{"gtest_output", r.gtestJSON, gtest(true)},
	}, func(f reportFile) bool { return f.path == "" })
}

// checkReports makes sure that no report takes the place of another, or of an input.
func (r *reports) checkReports(inputs ...string) error {
	files := r.files()
	for i, f := range files {
		if err := checkReportPath(f.flag, f.path); err != nil {
			return err
		}
		for _, other := range files[:i] {
			if sameTarget(other.path, f.path) {
				return fmt.Errorf("--%s and --%s both write to %s", other.flag, f.flag, f.path)
			}
		}
	}
	return r.checkNotInputs(inputs...)
}

func (r *reports) checkNotInputs(inputs ...string) error {
	for _, f := range r.files() {
		if err := checkNotInput("--"+f.flag, f.path, inputs...); err != nil {
			return err
		}
	}
	return nil
}

// checkNotGate lets a report replace the one that a gate reads only if the gate can read it next time.
func (r *reports) checkNotGate(earlier string) error {
	others := *r
	if report.IsJSON(earlier) {
		others.json = ""
	} else {
		others.junit, others.gtestXML = "", ""
	}
	return others.checkNotInputs(earlier)
}

// writeReports counts results and reports them. finish comes after the last; if it fails, no file is written.
func (r *reports) writeReports(cmd *cobra.Command, run *report.Run, longestPath int, results iter.Seq[*runner.Result], summary *report.Summary, finish func() error) error {
	const widestColumn = 72
	out := narrate(cmd, r.json, r.html, r.junit, r.gtestXML, r.gtestJSON)
	text := &report.Text{Out: out, Run: run, Colour: wantsColour(out.out), Quiet: r.quiet, PathWidth: min(longestPath, widestColumn)}
	reporters := []report.Reporter{text}
	if r.console {
		reporters[0] = &report.Console{Text: text, Names: r.names}
	}
	err := withFiles(cmd, run, r.files(), reporters, func(reporters []report.Reporter) error {
		if err := r.relay(cmd, results, summary, reporters); err != nil {
			return err
		}
		err := finish()
		for i := 0; i < len(reporters) && err == nil; i++ {
			err = reporters[i].Close(summary)
		}
		return err
	})
	return cmp.Or(err, out.finish())
}

// withFiles calls use with a further reporter for each file, while all the files are open.
func withFiles(cmd *cobra.Command, run *report.Run, files []reportFile, reporters []report.Reporter, use func([]report.Reporter) error) error {
	if len(files) == 0 {
		return use(reporters)
	}
	return writeTo(cmd, files[0].path, func(w io.Writer) error {
		reporter := files[0].open(w, run)
		if gtest, ok := reporter.(*report.GTest); ok {
			scratch, err := os.CreateTemp("", "opkiln-report-")
			if err != nil {
				return err
			}
			_ = os.Remove(scratch.Name())                                                  // at once where the system allows, in case of a kill
			defer func() { _ = errors.Join(scratch.Close(), os.Remove(scratch.Name())) }() // the report is no worse for it
			gtest.Scratch = scratch
		}
		return withFiles(cmd, run, files[1:], append(reporters, reporter), use)
	})
}

// relay counts results, and passes them on.
func (r *reports) relay(cmd *cobra.Command, results iter.Seq[*runner.Result], summary *report.Summary, reporters []report.Reporter) error {
	bar := newProgress(cmd.ErrOrStderr(), summary.NotRun)
	defer bar.erase()
	bar.draw(summary)
	for result := range results {
		bar.erase()
		if result.DataFiles != nil { // they show only once their case is read
			if err := r.checkNotInputs(result.DataFiles...); err != nil {
				return err
			}
		}
		summary.Add(result)
		for _, reporter := range reporters {
			if err := reporter.Add(result); err != nil {
				return err
			}
		}
		bar.draw(summary)
	}
	return nil
}
