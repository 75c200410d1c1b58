package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"iter"
	"runtime"
	"strings"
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

// A suite is what test and bench share: running a share of the cases, and reporting on them.
type suite struct {
	backendFlags
	reports
	gates gateFlags
	shard shardFlag
	judge judge.Options
	runID string
	vs    string          // the name of the rival
	rival backend.Backend // or nil
	// unjudged is set where no verdict is wanted.
	unjudged bool
}

func (s *suite) declare(cmd *cobra.Command) {
	s.backendFlags.declare(cmd, "cpu")
	flags := cmd.Flags()
	declareJudge(cmd, &s.judge)
	s.gates.declare(flags)
	wholeRun(flags, func(flags *pflag.FlagSet) {
		s.reports.declare(flags)
		flags.Var(reads(&s.shard, parseShardFlag), "shard",
			"run share `I/N` of the cases, with I from 0 to N-1; auto or auto/N asks Slurm or Kubernetes")
		flags.StringVar(&s.runID, "run-id", "", "record `ID`, so that report merge refuses the shards of any other run")
	})
}

func declareJudge(cmd *cobra.Command, options *judge.Options) {
	cmd.Flags().Var(reads(&options.Mode, parseMode), "judge", "judge by these `RULES`: default, or upstream for the verdicts of mluop_gtest")
	cmd.Flags().BoolVar(&options.LooseNaNInf, "loose-nan-inf", false, "let NaN and infinity stand for each other")
	suggest(cmd, "judge", "default", "upstream")
}

// discover lists the cases under paths.
func discover(cmd *cobra.Command, paths []string) ([]runner.Source, error) {
	sources, skipped, err := runner.Discover(paths)
	if err != nil {
		return nil, &exit{exitUsage, err}
	}
	for _, what := range skipped {
		complain(cmd, "skipped "+what)
	}
	return sources, nil
}

// run reports the results that start yields for this shard's share of all the cases, and returns how the program ends.
// The shard must be resolved.
func (s *suite) run(cmd *cobra.Command, all []runner.Source, start func(*runner.Runner, []runner.Source) iter.Seq[*runner.Result]) error {
	gates, errGates := s.gates.read()
	if err := cmp.Or(s.checkReports(s.inputs(all)...), errGates, s.checkNotGate(s.gates.time), s.checkNotGate(s.gates.error)); err != nil {
		return err
	}
	r, err := s.runner()
	defer s.close()
	if err != nil {
		return err
	}
	if s.vs != "" {
		if s.rival, err = s.open(s.vs); err != nil {
			return fmt.Errorf("--vs: %w", err)
		}
	}
	r.Judge, r.Pictures = s.judge, s.wantPictures()

	sources, width := s.shard.Of(all), 0
	for _, source := range sources {
		width = max(width, utf8.RuneCountInString(source.Path))
	}
	results := func(yield func(*runner.Result) bool) {
		for result := range start(r, sources) {
			result.Err = explain(result.Err)
			for _, gate := range gates {
				gate.Apply(result)
			}
			if !yield(result) {
				return
			}
		}
	}
	summary, began := &report.Summary{NotRun: len(sources)}, time.Now()
	err = s.writeReports(cmd, s.describe(cmd, r, all), width, results, summary, func() error {
		summary.Seconds = time.Since(began).Seconds()
		return nil
	})
	switch {
	case err != nil:
		return failure(err)
	case len(all) == 0:
		return &exit{exitUsage, errors.New("found no .prototxt or .pb file to run")}
	case len(sources) == 0 && s.shard.automatic: // a scheduler cannot know how many cases there are
		return nil
	case len(sources) == 0:
		return &exit{exitUsage, fmt.Errorf("shard %v of %d cases is empty", s.shard.String(), len(all))}
	}
	return conclude(summary, s.unjudged)
}

// inputs lists the cases, and the files that flags name and that no report may replace.
func (s *suite) inputs(all []runner.Source) []string {
	paths := []string{s.tuned, s.gates.timeLimits, s.gates.errorLimits}
	for _, source := range all {
		paths = append(paths, source.Path)
	}
	return paths
}

// conclude returns how a run ends.
func conclude(s *report.Summary, unjudged bool) error {
	switch {
	case s.Fail+s.Error+s.NotRun > 0:
		return &exit{status: exitFailed}
	case s.Pass == 0 && (!unjudged || s.Unjudged == 0):
		return &exit{exitUsage, errors.New("no case was judged")}
	}
	return nil
}

func (s *suite) describe(cmd *cobra.Command, r *runner.Runner, all []runner.Source) *report.Run {
	run := newRunRecord(cmd, s.judge, s.threads)
	run.Backend, run.Device, run.Vs, run.VsDevice = s.name, device(cmd.Context(), r.Backend), s.vs, device(cmd.Context(), s.rival)
	run.ID, run.Cases, run.Selection, run.Shard = s.runID, len(all), report.Digest(all), s.shard.String()
	return run
}

// newRunRecord describes what every judging command has: the program, the machine, the rules and the flags.
func newRunRecord(cmd *cobra.Command, rules judge.Options, threads uint16) *report.Run {
	run := &report.Run{
		Opkiln: version(), Started: time.Now().UTC().Truncate(time.Second), Judge: rules.Mode.String(), LooseNaNInf: rules.LooseNaNInf,
		Threads: min(cmp.Or(int(threads), runtime.GOMAXPROCS(0)), runtime.GOMAXPROCS(0)), Machine: machine.Describe(),
		Verb: cmd.Name(), Command: strings.Fields(cmd.CommandPath()),
	}
	cmd.Flags().Visit(func(f *pflag.Flag) {
		if f.Annotations[wholeRunKey] != nil {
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
