package cli

import (
	"cmp"
	"iter"
	"time"

	"github.com/spf13/cobra"

	"github.com/opkiln/opkiln/verify/runner"
)

func newBench() *cobra.Command {
	var s suite
	var duration time.Duration
	cmd := &cobra.Command{
		Use:   "bench PATH...",
		Short: "Time cases",
		Long: `Time the kernel of each case, warm and alone, and judge its last result.

The spread is the distance between the quartiles, as a share of the median. The
roofline is the share of this machine's limit that the kernel reaches: its
measured peak of arithmetic, or its measured bandwidth for that much data.

With --vs, two backends take turns on the same inputs, and both are judged. The
speedup is the other's median over this one's. Only --backend decides the exit
status.`,
		Example: `  opkiln bench examples/matmul.prototxt
  opkiln bench --vs ref examples
  opkiln bench --threads 1 --time 2s --json times.json cases/`,
		Args: takes("PATH..."),
		RunE: func(cmd *cobra.Command, paths []string) error {
			all, err := discover(cmd, paths)
			if err := cmp.Or(err, s.shard.resolve(cmd)); err != nil {
				return err
			}
			return s.run(cmd, all, func(r *runner.Runner, sources []runner.Source) iter.Seq[*runner.Result] {
				return r.BenchAgainst(cmd.Context(), s.rival, sources, duration)
			})
		},
	}
	s.declare(cmd)
	cmd.Flags().DurationVar(&duration, "time", 500*time.Millisecond, "time each case for about `DURATION`, and at least 5 times")
	cmd.Flags().StringVar(&s.vs, "vs", "", "compare with backend `B`, which gets half of the time")
	return cmd
}
