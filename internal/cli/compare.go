package cli

import (
	"cmp"
	"errors"
	"fmt"
	"time"
	"unicode/utf8"

	"github.com/spf13/cobra"

	"github.com/opkiln/opkiln/compare"
	"github.com/opkiln/opkiln/tensorfile"
	"github.com/opkiln/opkiln/verify/report"
	"github.com/opkiln/opkiln/verify/runner"
)

func newCompare() *cobra.Command {
	c := new(comparer)
	cmd := &cobra.Command{
		Use:   "compare EXPECTED ACTUAL",
		Short: "Judge tensor files, dumps, or folders of them",
		Long: `Judge the tensors in ACTUAL against those in EXPECTED, with the verdicts,
diagnosis and reports of test. Each is a folder or a file: .npy, .npz,
.safetensors, raw .bin, an Ascend operator dump or a kernel debug buffer.

Layouts and padding are undone where a file records them. A raw file takes its
dtype and shape from the other side unless they are given. The two dtypes may
differ; the coarser sets the default thresholds. Memory stays under 256 MB.

If EXPECTED is a case, ACTUAL holds the outputs that a device gave for it.`,
		Example: `  opkiln compare golden.npy MatMul.fc1.7.2.1700000000000000
  opkiln compare golden.npy output.bin --dtype float16 --from FRACTAL_NZ
  opkiln compare golden/ dump/ --html report.html
  opkiln compare examples/matmul.prototxt output.bin`,
		Args: takes("EXPECTED", "ACTUAL"),
		RunE: c.compare,
	}
	c.declare(cmd)
	return cmd
}

func (c *comparer) compare(cmd *cobra.Command, paths []string) error {
	options, err := c.resolve()
	if err != nil {
		return err
	}
	comparison, err := compare.Open(paths[0], paths[1], options)
	if err != nil {
		return &exit{exitUsage, adviseCompare(err)}
	}
	if err := c.checkReports(append(comparison.Files(), paths...)...); err != nil {
		return err
	}
	for _, note := range comparison.Notes {
		complain(cmd, note)
	}
	width := 0
	for _, name := range comparison.Names {
		width = max(width, utf8.RuneCountInString(name))
	}
	results := func(yield func(*runner.Result) bool) {
		for result := range comparison.Results(cmd.Context()) {
			result.Err, result.Args = adviseCompare(result.Err), []string{report.AsOperand(paths[0]), report.AsOperand(paths[1])}
			if len(comparison.Names) > 1 || options.Tensor != "" {
				result.Args = append(result.Args, "--tensor="+cmp.Or(options.Tensor, result.Path))
			}
			if !yield(result) {
				return
			}
		}
	}
	run := newRunRecord(cmd, options.Judge, c.threads)
	run.Backend, run.Cases = "files", len(comparison.Names)
	summary, began := &report.Summary{NotRun: len(comparison.Names)}, time.Now()
	err = c.writeReports(cmd, run, width, results, summary, func() error {
		summary.Seconds = time.Since(began).Seconds()
		return nil
	})
	if err != nil {
		return failure(err)
	}
	return conclude(summary, false)
}

// adviseCompare names the flags that would have avoided err.
func adviseCompare(err error) error {
	switch {
	case errors.Is(err, tensorfile.ErrNoDType):
		return fmt.Errorf("%w; see --dtype and --from", err)
	case errors.Is(err, compare.ErrShapes):
		return fmt.Errorf("%w; for a layout that a file does not record, see --from, --expected-from and --to-shape", err)
	case errors.Is(err, compare.ErrMissing):
		return fmt.Errorf("%w; --allow-missing accepts that", err)
	case errors.Is(err, compare.ErrWhich):
		return fmt.Errorf("%w with --tensor", err)
	}
	return explain(err)
}
