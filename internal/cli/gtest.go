package cli

import (
	"errors"
	"fmt"
	"iter"
	"os"
	"path/filepath"
	"runtime/metrics"
	"slices"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/opkiln/opkiln/verify/report"
	"github.com/opkiln/opkiln/verify/runner"
)

func newGTest() *cobra.Command {
	t := &tester{}
	t.console = true
	return t.attach(&cobra.Command{
		Use:   "gtest [PATH...]",
		Short: "Stand in for mluop_gtest",
		Long: `Run and judge cases as test does, with the flags, variables and output of
mluop_gtest. Cases are timed one at a time, unless --thread says otherwise.

The word gtest may be left out before these flags, and a link to this program
that is named mluop_gtest runs this command. Flags that concern only an MLU are
accepted with a notice.`,
		Example: `  opkiln gtest --cases_dir=cases --gtest_filter='*div*' --gtest_output=xml:report.xml
  opkiln --case_path=cases/abs/case_0.prototxt --perf_repeat=100`,
	})
}

// withGTest returns the arguments after the program's name, led by gtest if they are meant for mluop_gtest.
func withGTest(argv []string) []string {
	args, own := argv[1:], pflag.NewFlagSet("", pflag.ContinueOnError)
	if len(args) > 0 && strings.HasPrefix(args[0], "-") {
		new(tester).declareGTest(own)
	}
	isOwn := func(arg string) bool {
		name, _, _ := strings.Cut(arg, "=")
		return strings.HasPrefix(name, "--") && own.Lookup(name[2:]) != nil
	}
	if strings.TrimSuffix(filepath.Base(argv[0]), ".exe") == "mluop_gtest" || slices.ContainsFunc(args, isOwn) {
		return append([]string{"gtest"}, args...)
	}
	return args
}

// gtestFlags are those of mluop_gtest that have no twin among ours.
type gtestFlags struct {
	casePath, casesList, casesDir string
	filter, output, vmPeak        string
	list, shuffle                 bool
	repeat, sample                int
	seed                          uint32
	parallel                      uint16
	launches                      runner.Launches
}

// Flags that change nothing here: switches, and those that take a value.
var (
	idleSwitches = []string{
		"test_llc", "use_default_queue", "exclusive", "enable_cnpapi", "enable_const_dram", "random_mlu_address", "unaligned_mlu_address_random",
		"monitor_mlu_hardware", "compatible_test", "auto_tuning", "internal_perf", "gtest_also_run_disabled_tests", "gtest_break_on_failure", "gtest_throw_on_failure",
	}
	idleSettings = []string{"unaligned_mlu_address_set", "test_algo", "half2float_algo", "gtest_color", "gtest_print_time", "gtest_catch_exceptions"}
)

func (t *tester) declareGTest(to *pflag.FlagSet) {
	g, flags := &t.gtest, pflag.NewFlagSet("", pflag.ContinueOnError)
	flags.IntVar(&g.launches.Count, "perf_repeat", 0, "time `N` launches of each case, after one that is not timed")
	flags.BoolVar(&g.launches.Unjudged, "mlu_only", false, "only time the cases")
	flags.BoolVar(&g.launches.Unjudged, "zero_input", false, "as --mlu_only; the inputs stay the case's own")
	flags.BoolVar(&t.judge.LooseNaNInf, "loose_check_nan_inf", false, "as --loose-nan-inf")
	wholeRun(flags, func(flags *pflag.FlagSet) {
		flags.StringVar(&g.casePath, "case_path", "", "run the case in `FILE`")
		flags.StringVar(&g.casesList, "cases_list", "", "run the cases that `FILE` names, one to a line")
		flags.StringVar(&g.casesDir, "cases_dir", "", "run the cases under `FOLDER`")
		flags.StringVar(&g.filter, "gtest_filter", "", "run the tests whose names, as in abs/TestSuite.mluOp/0, match `PATTERNS[-PATTERNS]`")
		flags.StringVar(&g.output, "gtest_output", "", "write GoogleTest's report: `xml[:FILE]` or json[:FILE]")
		flags.BoolVar(&g.list, "gtest_list_tests", false, "list the tests, and run none")
		flags.IntVar(&g.repeat, "gtest_repeat", 1, "run everything `N` times")
		flags.BoolVar(&g.shuffle, "gtest_shuffle", false, "run the cases in a random order")
		flags.Uint32Var(&g.seed, "gtest_random_seed", 0, "shuffle and draw from `SEED`")
		flags.IntVar(&g.sample, "rand_n", 0, "run `N` random cases of each operator")
		flags.Uint16Var(&g.parallel, "thread", 0, "run `N` cases at once")
		flags.StringVar(&g.vmPeak, "get_vmpeak", "", "append the peak of this process's memory to `FILE` after each case")
		for _, name := range slices.Concat(idleSwitches, idleSettings) {
			flags.String(name, "", "")
			flags.Lookup(name).Hidden = true
		}
		for _, name := range idleSwitches {
			flags.Lookup(name).NoOptDefVal = "true"
		}
	})
	flags.VisitAll(func(f *pflag.Flag) { f.Hidden = f.Hidden || !t.console })
	to.AddFlagSet(flags)
}

// obeyGTest completes the flags from the variables, and turns them into our own settings.
func (t *tester) obeyGTest(cmd *cobra.Command) error {
	g := &t.gtest
	if err := g.readVariables(cmd); err != nil {
		return err
	}
	for _, name := range slices.Concat(idleSwitches, idleSettings) {
		if cmd.Flags().Changed(name) {
			complain(cmd, "--"+name+" is ignored: it concerns only an MLU, or GoogleTest itself")
		}
	}
	if cmd.Flags().Changed("zero_input") {
		complain(cmd, "--zero_input times each case on its own inputs, as --mlu_only does")
	}
	if g.repeat < 1 || g.launches.Count < 0 || cmd.Flags().Changed("rand_n") && g.sample < 1 {
		return errors.New("--gtest_repeat, --perf_repeat and --rand_n must be at least 1")
	}
	if t.unjudged = g.launches.Unjudged; g.output == "" {
		return nil
	}
	format, path, _ := strings.Cut(g.output, ":")
	target := map[string]*string{"xml": &t.gtestXML, "json": &t.gtestJSON}[format]
	switch {
	case target == nil:
		return fmt.Errorf("--gtest_output takes xml[:FILE] or json[:FILE], not %q", g.output)
	case path == "":
		path = "test_detail." + format
	case os.IsPathSeparator(path[len(path)-1]):
		path = freeName(path+"mluop_gtest", "."+format)
	}
	*target = path
	return failure(os.MkdirAll(filepath.Dir(path), 0o777))
}

// freeName numbers a file's name until nothing has it, as GoogleTest does in a folder of reports.
func freeName(stem, extension string) string {
	path := stem + extension
	for i := 1; ; i++ {
		if _, err := os.Lstat(path); err != nil {
			return path
		}
		path = fmt.Sprint(stem, "_", i, extension)
	}
}

// notePeaks obeys --get_vmpeak.
func (g *gtestFlags) notePeaks(cmd *cobra.Command, results iter.Seq[*runner.Result]) iter.Seq[*runner.Result] {
	if g.vmPeak == "" {
		return results
	}
	mapped := []metrics.Sample{{Name: "/memory/classes/total:bytes"}} // the runtime keeps what it maps
	return func(yield func(*runner.Result) bool) {
		results(func(r *runner.Result) bool {
			metrics.Read(mapped)
			file, err := os.OpenFile(g.vmPeak, os.O_WRONLY|os.O_APPEND|os.O_CREATE, 0o666)
			if err == nil {
				_, err = fmt.Fprintf(file, "%s|%s|%d\n", report.Printable(r.Op), report.Printable(r.Path), mapped[0].Value.Uint64())
				err = errors.Join(err, file.Close())
			}
			if err != nil {
				complain(cmd, "--get_vmpeak: "+err.Error())
			}
			return yield(r)
		})
	}
}
