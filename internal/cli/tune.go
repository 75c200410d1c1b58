package cli

import (
	"errors"
	"fmt"
	"math"
	"os"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/opkiln/opkiln/ops/dense"
	"github.com/opkiln/opkiln/tune"
	"github.com/opkiln/opkiln/verify/backend"
	"github.com/opkiln/opkiln/verify/runner"
)

type tuneCommand struct {
	backendFlags
	tuner               tune.Tuner
	configs             []string
	cache, folder, json string
	retune, list, all   bool
}

func newTune() *cobra.Command {
	var t tuneCommand
	cmd := &cobra.Command{
		Use:   "tune PATH...",
		Short: "Choose and store convolution algorithms",
		Long: `Time a backend's algorithms on each convolution, and choose the fastest that is
right: one that keeps out of the redzones and agrees with the float64 reference.

A PATH is a case, XLA's HLO text, XLA's autotune results, or a folder.`,
		Example: `  opkiln tune --cache tuned.json examples/tuning/
  opkiln tune --backend cuda --replay module.after_optimizations.txt
  opkiln tune --list --write-cases layers/ autotune_results.textproto`,
		Args: takes("PATH..."),
		RunE: t.run,
	}
	t.declare(cmd, "cpu")
	cobra.CheckErr(cmd.Flags().MarkHidden("tuned")) // --cache takes its place
	cmd.ValidArgsFunction = nil                     // any file may be a dump
	flags := cmd.Flags()
	flags.StringVarP(&t.cache, "cache", "o", "", "add the winners to `FILE`, and only check the choices that it holds already")
	flags.BoolVar(&t.retune, "retune", false, "search again where the cache has a choice")
	flags.Var(reads(&t.tuner.WorkspaceLimit, parseWorkspace), "workspace", "reject candidates that need more scratch memory than `SIZE`, such as 0 or 512M")
	flags.Float64Var(&t.tuner.Tolerance, "tolerance", 0, "bound DIFF1 and DIFF2 by `X`, in place of each case's criteria")
	flags.DurationVar(&t.tuner.Duration, "time", 500*time.Millisecond, "time each problem's finalists for about `DURATION`")
	flags.BoolVar(&t.tuner.Replay, "replay", false, "run only the configs that come with the input, beside the untuned choice")
	flags.StringArrayVar(&t.configs, "config", nil, "try `CONFIG` too: eng28{k2=3}, XLA's JSON or the MLIR attribute")
	flags.BoolVar(&t.list, "list", false, "list the problems and their configs, and run nothing")
	flags.StringVar(&t.folder, "write-cases", "", "write the problems from XLA's files to `FOLDER`, as cases")
	flags.BoolVar(&t.all, "all", false, "show every candidate, however many are slower")
	declareJSONReport(flags, &t.json)
	cmd.MarkFlagsMutuallyExclusive("list", "cache")
	cmd.MarkFlagsMutuallyExclusive("replay", "cache") // the best of two is not a tuned choice
	return cmd
}

func parseWorkspace(text string) (*int64, error) {
	if text == "0" {
		return new(int64), nil
	}
	size, err := parseSize(text)
	return &size, err
}

func (t *tuneCommand) run(cmd *cobra.Command, paths []string) error {
	defer t.close()
	if err := t.check(paths); err != nil {
		return err
	}
	problems, err := t.find(cmd, paths)
	if err != nil {
		return err
	}
	if err := t.writeCases(problems); err != nil {
		return failure(err)
	}
	if !t.list {
		if err := t.start(); err != nil {
			return err
		}
	}
	out := narrate(cmd, t.json, t.cache, t.folder)
	reports, err := t.tuneAll(cmd, out, problems)
	counts := map[runner.Status]int{}
	for _, r := range reports {
		counts[r.Status]++
	}
	out.printf("%s", tuneSummary(reports, counts))
	err = errors.Join(err, out.finish())
	if t.json != "" {
		err = errors.Join(err, writeJSON(cmd, t.json, tuneJSON(t.name, reports)))
	}
	switch {
	case err != nil:
		return failure(err)
	case counts[runner.Fail]+counts[runner.Error] > 0 || len(reports) < len(problems):
		return &exit{status: exitFailed}
	case counts[runner.Unsupported] == len(reports):
		return &exit{exitUsage, errors.New("no problem could be tuned")}
	}
	return nil
}

func (t *tuneCommand) check(paths []string) error {
	if x := t.tuner.Tolerance; !(x >= 0) || math.IsInf(x, 0) {
		return fmt.Errorf("--tolerance is %v, expected a positive number", x)
	}
	for _, path := range append([]string{t.cache}, paths...) {
		if t.json != "" && sameTarget(t.json, path) {
			return fmt.Errorf("--json would overwrite %s", path)
		}
	}
	return checkFinalJSONPath(t.json)
}

func (t *tuneCommand) find(cmd *cobra.Command, paths []string) ([]*tune.Problem, error) {
	problems, skipped, err := tune.Find(paths, t.read)
	for _, what := range skipped {
		complain(cmd, "skipped "+what)
	}
	if err == nil && len(problems) == 0 {
		err = fmt.Errorf("found no convolution in %s", strings.Join(paths, ", "))
	}
	if err != nil {
		return nil, &exit{exitUsage, err}
	}
	for _, p := range problems {
		if err := checkNotInput("--json", t.json, p.Files...); err != nil {
			return nil, err
		}
	}
	for _, text := range t.configs {
		config, err := dense.ParseConvConfig(text)
		if err != nil {
			return nil, fmt.Errorf("--config: %w", err)
		}
		for _, p := range problems {
			p.AddConfig(config)
		}
	}
	return problems, nil
}

func (t *tuneCommand) writeCases(problems []*tune.Problem) error {
	if t.folder == "" {
		return nil
	}
	err := os.MkdirAll(t.folder, 0o777)
	for _, p := range problems {
		if err == nil && p.FromXLA() {
			_, err = p.WriteCase(t.folder)
		}
	}
	return err
}

// start opens the backend, and finds any fault with the cache before time is spent.
func (t *tuneCommand) start() error {
	b, err := t.open(t.name)
	if err != nil {
		return err
	}
	tunable, ok := b.(backend.Tunable)
	if !ok || t.name == "ref" {
		return fmt.Errorf("the backend %s has no algorithms to choose from", t.name)
	}
	t.tuner.Backend, t.tuner.Threads = tunable, int(t.threads)
	if t.cache == "" {
		return nil
	}
	known, err := tune.Store(t.cache, nil)
	if !t.retune {
		t.tuner.Known = known
	}
	return failure(err)
}

// tuneAll stores each winner at once, so that an interrupted run loses one problem at most.
func (t *tuneCommand) tuneAll(cmd *cobra.Command, out *narration, problems []*tune.Problem) (reports []*tune.Report, err error) {
	for _, p := range problems {
		r := listed(p)
		if !t.list {
			if r = t.tuner.Tune(cmd.Context(), p); r == nil {
				break
			}
		}
		r.Err = explain(r.Err)
		reports = append(reports, r)
		if out.printf("%s", tuneText(r, t.all)); out.halt() != nil {
			break
		}
		if t.cache != "" && r.Winner != nil {
			if _, err := tune.Store(t.cache, dense.ConvChoices{r.Key: *r.Winner}); err != nil {
				return reports, err
			}
		}
	}
	return reports, nil
}

// listed is the report on a problem that is not run.
func listed(p *tune.Problem) *tune.Report {
	r := &tune.Report{Problem: p, Status: runner.Unjudged, Err: p.Err}
	if errors.Is(p.Err, errors.ErrUnsupported) {
		r.Status = runner.Unsupported
	} else if p.Err != nil {
		r.Status = runner.Error
	}
	return r
}
