package cli

import (
	"iter"

	"github.com/spf13/cobra"

	"github.com/opkiln/opkiln/verify/runner"
)

func newTest() *cobra.Command {
	var s suite
	var memory int64
	cmd := &cobra.Command{
		Use:   "test PATH...",
		Short: "Run and judge cases",
		Long: `Run and judge case files, and all those under folders.

A case's baseline is the outputs that it stores, or else the float64 reference.
It also fails if the kernel leaves an output unwritten, writes outside one, or
changes an input. Cases run in parallel and are reported in path order.`,
		Example: `  opkiln test examples
  opkiln test --backend ref --quiet cases/
  opkiln test --judge upstream --json report.json cases/
  opkiln test --shard 0/4 cases/`,
		RunE: func(cmd *cobra.Command, paths []string) error {
			return s.run(cmd, paths, func(r *runner.Runner, sources []runner.Source) iter.Seq[*runner.Result] {
				r.MemoryBudget = memory
				return r.Test(cmd.Context(), sources)
			})
		},
	}
	s.declare(cmd)
	cmd.Flags().BoolVarP(&s.quiet, "quiet", "q", false, "print only failures, errors and the summary")
	cmd.Flags().Var(&parsed[int64]{value: &memory, parse: parseSize}, "memory", "let parallel cases share `SIZE` bytes, as in 8G (default: half of what is available)")
	return cmd
}
