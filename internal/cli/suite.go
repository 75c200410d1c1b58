package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"iter"
	"os"
	"os/signal"
	"runtime"
	"slices"
	"strings"
	"syscall"
	"time"
	"unicode/utf8"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/opkiln/opkiln/internal/machine"
	"github.com/opkiln/opkiln/verify/backend"
	"github.com/opkiln/opkiln/verify/judge"
	"github.com/opkiln/opkiln/verify/report"
	"github.com/opkiln/opkiln/verify/runner"
)

// A suite is what test and bench share: finding cases, and reporting on them.
type suite struct {
	backendFlags
	judge judge.Options
	shard runner.Shard
	json  string
	quiet bool
	vs    string          // the name of the rival
	rival backend.Backend // or nil
}

func (s *suite) declare(cmd *cobra.Command) {
	s.backendFlags.declare(cmd, "cpu")
	flags := cmd.Flags()
	flags.Var(&parsed[judge.Mode]{value: &s.judge.Mode, parse: parseMode}, "judge", "judge by these `RULES`: default, or upstream for the verdicts of mluop_gtest")
	flags.BoolVar(&s.judge.LooseNaNInf, "loose-nan-inf", false, "let NaN and infinity stand for each other")
	flags.Var(&parsed[runner.Shard]{value: &s.shard, parse: runner.ParseShard}, "shard", "run share `I/N` of the cases, with I from 0 to N-1")
	flags.StringVar(&s.json, "json", "", "write a JSON report to `FILE`; with -, to standard output, and the text to standard error")
	suggest(cmd, "judge", "default", "upstream")
	cmd.Args = takes("PATH...")
}

// run reports the results that start yields for the cases under paths, and returns how the program ends.
func (s *suite) run(cmd *cobra.Command, paths []string, start func(*runner.Runner, []runner.Source) iter.Seq[*runner.Result]) error {
	r, err := s.runner()
	defer s.close()
	if err := cmp.Or(err, checkJSONPath(s.json)); err != nil {
		return err
	}
	if s.vs != "" {
		if s.rival, err = s.open(s.vs); err != nil {
			return fmt.Errorf("--vs: %w", err)
		}
	}
	r.Judge = s.judge
	sources, skipped, err := runner.Discover(paths)
	if err != nil {
		return &exit{exitUsage, err}
	}
	for _, what := range skipped {
		complain(cmd, "skipped "+what)
	}
	found := len(sources)
	sources = s.shard.Of(sources)

	run, summary := s.describe(cmd, r), &report.Summary{NotRun: len(sources)}
	text := s.text(cmd, run, sources)
	if s.json == "" {
		err = relay(cmd, start(r, sources), summary, text)
	} else {
		// The report is what the user keeps, so it outlives a reader of the text that leaves, as head does.
		signal.Notify(make(chan os.Signal, 1), syscall.SIGPIPE)
		text.Out = unfailing{text.Out}
		err = writeTo(cmd, s.json, func(w io.Writer) error {
			return relay(cmd, start(r, sources), summary, text, &report.JSON{Out: w, Run: run})
		})
	}
	switch {
	case err != nil:
		return failure(err)
	case summary.Fail+summary.Error+summary.NotRun > 0:
		return &exit{status: exitFailed}
	case len(sources) == 0 && found > 0:
		return &exit{exitUsage, fmt.Errorf("shard %v of %d cases is empty", s.shard.String(), found)}
	case len(sources) == 0:
		return &exit{exitUsage, errors.New("found no .prototxt or .pb file to run")}
	case summary.Pass == 0:
		return &exit{exitUsage, errors.New("no case was judged")}
	}
	return nil
}

func (s *suite) describe(cmd *cobra.Command, r *runner.Runner) *report.Run {
	run := &report.Run{
		Opkiln: version(), Started: time.Now().UTC().Truncate(time.Second), Backend: s.name, Judge: s.judge.Mode.String(),
		Threads: min(cmp.Or(int(s.threads), runtime.GOMAXPROCS(0)), runtime.GOMAXPROCS(0)), Shard: s.shard.String(), Machine: machine.Describe(),
		Command: strings.Fields(cmd.CommandPath()),
		Device:  device(cmd.Context(), r.Backend), Vs: s.vs, VsDevice: device(cmd.Context(), s.rival),
	}
	cmd.Flags().Visit(func(f *pflag.Flag) {
		if slices.Contains([]string{"json", "memory", "quiet", "shard"}, f.Name) { // they concern the run as a whole
			return
		}
		values := []string{f.Value.String()}
		if list, ok := f.Value.(pflag.SliceValue); ok {
			values = list.GetSlice()
		}
		for _, value := range values {
			run.Command = append(run.Command, "--"+f.Name+"="+value)
		}
	})
	return run
}

// device names the hardware of a backend, or is empty for this machine's processor.
func device(ctx context.Context, b backend.Backend) string {
	remote, ok := b.(backend.Remote)
	if !ok {
		return ""
	}
	name, err := remote.Device(ctx)
	if err != nil { // each case will tell of it
		return "an unknown device"
	}
	return name
}

func (s *suite) text(cmd *cobra.Command, run *report.Run, sources []runner.Source) *report.Text {
	const widestColumn = 72
	text := &report.Text{Out: cmd.OutOrStdout(), Run: run, Quiet: s.quiet}
	if s.json == "-" {
		text.Out = cmd.ErrOrStderr()
	}
	text.Colour = wantsColour(text.Out)
	for _, source := range sources {
		text.PathWidth = max(text.PathWidth, min(utf8.RuneCountInString(source.Path), widestColumn))
	}
	return text
}

// relay counts results, and passes them on.
func relay(cmd *cobra.Command, results iter.Seq[*runner.Result], summary *report.Summary, reporters ...report.Reporter) error {
	start, bar := time.Now(), newProgress(cmd.ErrOrStderr(), summary.NotRun)
	bar.draw(summary)
	for result := range results {
		bar.erase()
		result.Err = explain(result.Err)
		summary.Add(result)
		for _, r := range reporters {
			if err := r.Add(result); err != nil {
				return err
			}
		}
		bar.draw(summary)
	}
	bar.erase()
	summary.Seconds = time.Since(start).Seconds()
	for _, r := range reporters {
		if err := r.Close(summary); err != nil {
			return err
		}
	}
	return nil
}
