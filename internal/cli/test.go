package cli

import (
	"cmp"
	"iter"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/opkiln/opkiln/verify/runner"
)

func newTest() *cobra.Command {
	return new(tester).attach(&cobra.Command{
		Use:   "test PATH...",
		Short: "Run and judge cases",
		Long: `Run and judge case files, and all those under folders.

A case's baseline is the outputs that it stores, or else the float64 reference.
It also fails if the kernel leaves an output unwritten, writes outside one, or
changes an input. Cases run in parallel and are reported in path order.

The flags and variables of mluop_gtest work here too; see 'opkiln gtest --help'.`,
		Example: `  opkiln test examples
  opkiln test --backend ref --quiet cases/
  opkiln test --judge upstream --html report.html --junit report.xml cases/
  opkiln test --shard 0/4 --json shard-0.json cases/`,
	})
}

// A tester is what test and gtest share. They differ in their text, and in whether they time each case alone.
type tester struct {
	suite
	gtest  gtestFlags
	memory int64
}

func (t *tester) attach(cmd *cobra.Command) *cobra.Command {
	t.declare(cmd)
	wholeRun(cmd.Flags(), func(flags *pflag.FlagSet) {
		t.declareQuiet(flags)
		flags.Var(reads(&t.memory, parseSize), "memory", "let parallel cases share `SIZE` bytes, as in 8G (default: half of what is available)")
	})
	t.declareGTest(cmd.Flags())
	cmd.RunE = t.test
	return cmd
}

func (t *tester) test(cmd *cobra.Command, paths []string) error {
	if err := cmp.Or(t.obeyGTest(cmd), t.shard.resolve(cmd)); err != nil {
		return err
	}
	all, err := t.choose(cmd, paths)
	if err != nil {
		return err
	}
	if t.gtest.list {
		return failure(t.listTests(cmd, all))
	}
	g := &t.gtest
	if err := cmp.Or(
		t.checkNotInputs(g.casesList),
		checkNotInput("--get_vmpeak", g.vmPeak, append(t.inputs(all), g.casesList, t.gates.time, t.gates.error)...),
	); err != nil {
		return err
	}
	alone := g.launches != (runner.Launches{}) || g.vmPeak != "" || t.gates.time != ""
	if alone && g.parallel > 1 {
		complain(cmd, "--thread is ignored, as each case must run alone")
	}
	return t.run(cmd, all, func(r *runner.Runner, sources []runner.Source) iter.Seq[*runner.Result] {
		if r.MemoryBudget = t.memory; alone || t.console && g.parallel <= 1 {
			return g.notePeaks(cmd, r.Measure(cmd.Context(), sources, g.launches))
		}
		if g.parallel > 0 {
			r.Threads = int(g.parallel)
		}
		return r.Test(cmd.Context(), sources)
	})
}
