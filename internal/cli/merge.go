package cli

import (
	"cmp"

	"github.com/spf13/cobra"

	"github.com/opkiln/opkiln/verify/report"
	"github.com/opkiln/opkiln/verify/runner"
)

func newReport() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "report",
		Short: "Join the reports of shards",
		Args:  cobra.NoArgs,
		RunE:  func(cmd *cobra.Command, _ []string) error { return cmd.Help() },
	}
	cmd.AddCommand(newMerge())
	return cmd
}

func newMerge() *cobra.Command {
	var out reports
	cmd := &cobra.Command{
		Use:   "merge REPORT...",
		Short: "Join the JSON reports of shards into one",
		Long: `Join the JSON reports of all the shards of a run, and report on the whole.

It writes nothing, and fails, if a shard is missing or doubled, or comes from a
different run. Otherwise the exit status is that of a run without shards. Given
the report of such a run, it converts that to the other formats.`,
		Example: `  opkiln report merge --quiet --html report.html --junit report.xml shard-*.json
  opkiln report merge --json all.json shard-*.json`,
		Args:              takes("REPORT..."),
		ValidArgsFunction: cobra.FixedCompletions([]string{"json"}, cobra.ShellCompDirectiveFilterFileExt),
		RunE: func(cmd *cobra.Command, paths []string) error {
			if err := out.checkReports(paths...); err != nil {
				return err
			}
			merged, err := report.Merge(paths)
			if err != nil {
				return failure(err)
			}
			results := func(yield func(*runner.Result) bool) {
				merged.Results()(func(r *runner.Result) bool { return cmd.Context().Err() == nil && yield(r) })
			}
			finish := func() error { return cmp.Or(merged.Err(), cmd.Context().Err()) }
			if err := out.writeReports(cmd, merged.Run, merged.LongestPath, results, merged.Summary, finish); err != nil {
				return failure(err)
			}
			return conclude(merged.Summary, false)
		},
	}
	out.declare(cmd.Flags())
	out.declareQuiet(cmd.Flags())
	return cmd
}
