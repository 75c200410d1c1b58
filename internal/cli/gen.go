package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/opkiln/opkiln/verify/backend"
	"github.com/opkiln/opkiln/verify/cases"
	"github.com/opkiln/opkiln/verify/catalog"
	"github.com/opkiln/opkiln/verify/gen"
	"github.com/opkiln/opkiln/verify/gen/config"
	"github.com/opkiln/opkiln/verify/report"
)

// drawFlags are what gen and hunt share: which cases to make, and where to write them.
type drawFlags struct {
	gen.Options
	count  int
	dtypes []string
	text   bool
	folder string
}

func (f *drawFlags) declare(cmd *cobra.Command, count int, folder string) {
	flags := cmd.Flags()
	flags.IntVarP(&f.count, "count", "n", count, "make `N` cases of each operator")
	flags.Uint64Var(&f.Seed, "seed", 1, "draw from seed `S`")
	flags.BoolVar(&f.Fixed, "fixed", false, "use each dtype's fixed thresholds, not derived ones")
	flags.StringSliceVar(&f.dtypes, "dtype", nil, "give the main operand only these `DTYPES`, as in float16,float32")
	flags.BoolVar(&f.Contiguous, "contiguous", false, "give no tensor strides")
	flags.BoolVar(&f.text, "text", false, "write .prototxt files, not .pb")
	flags.StringVarP(&f.folder, "output", "o", folder, "write cases under `FOLDER`, in a folder for each operator")
	cmd.ValidArgsFunction = func(*cobra.Command, []string, string) (names []string, _ cobra.ShellCompDirective) {
		for _, op := range catalog.All() {
			names = append(names, op.Name)
		}
		return names, cobra.ShellCompDirectiveDefault
	}
}

// resolve checks the flags, and completes the options.
func (f *drawFlags) resolve() error {
	if f.count < 1 {
		return fmt.Errorf("--count is %d, expected 1 or more", f.count)
	}
	if f.Format = cases.Binary; f.text {
		f.Format = cases.Text
	}
	for _, name := range f.dtypes {
		dtype, err := cases.ParseDType(name)
		if err != nil {
			return fmt.Errorf("--dtype: %w", err)
		}
		f.DTypes = append(f.DTypes, dtype)
	}
	return nil
}

// operator finds one that can be generated as the flags ask.
func (f *drawFlags) operator(name string) (*catalog.Op, error) {
	switch op := catalog.Find(name); {
	case op == nil:
		return nil, fmt.Errorf("unknown operator %q; opkiln ops lists them", name)
	case op.Generate == nil:
		return nil, fmt.Errorf("%s has no generator", name)
	case !f.Covers(op):
		return nil, fmt.Errorf("%s takes none of the dtypes %v, only %v", name, f.DTypes, op.DTypes)
	default:
		return op, nil
	}
}

// A batch is the cases that one argument of gen stands for.
type batch struct {
	name     string
	count    int
	tolerant bool // invalid cases are expected among them
	make     func(ctx context.Context, index int) (*gen.Case, error)
}

type genCommand struct {
	drawFlags
	backends backendFlags
	baseline backend.Backend
}

func newGen() *cobra.Command {
	var g genCommand
	cmd := &cobra.Command{
		Use:   "gen OP...|CONFIG... -o FOLDER",
		Short: "Write valid cases",
		Long: `Write seeded cases of operators: odd sizes, every mode and dtype, strides, empty
tensors and special values. A CONFIG is a .json file of Cambricon's generator;
all its cases are written, or the first N with --count.

Thresholds are derived for each case from the error of working precision. Values
are drawn again if rounding could fail a correct kernel, or a wrong answer pass.`,
		Example: `  opkiln gen matmul nms --count 100 --seed 7 -o cases
  opkiln gen roialign_forward --dtype float16 --baseline ref -o cases
  opkiln gen examples/div.json -o cases`,
		Args: takes("OP..."),
		RunE: g.run,
	}
	g.declare(cmd, 20, "")
	cmd.Flags().StringVar(&g.backends.name, "baseline", "", "store the outputs of backend `B` as baselines: ref, cpu, cuda, or exec:COMMAND")
	cmd.Flags().DurationVar(&g.backends.timeout, "timeout", backend.DefaultTimeout, "give the baseline's process `DURATION` to answer; 0 for no limit")
	cmd.Flags().Uint16Var(&g.backends.threads, "threads", 0, "make at most `N` cases at once (default: one per core)")
	suggest(cmd, "baseline", "ref", "cpu", "cuda", "exec:")
	cobra.CheckErr(cmd.MarkFlagRequired("output"))
	return cmd
}

func (g *genCommand) run(cmd *cobra.Command, args []string) (err error) {
	if err := g.resolve(); err != nil {
		return err
	}
	batches := make([]batch, len(args))
	for i, arg := range args {
		if batches[i], err = g.batch(cmd, arg); err != nil {
			return err
		}
		if slices.ContainsFunc(batches[:i], func(b batch) bool { return strings.EqualFold(filepath.Base(b.name), filepath.Base(arg)) }) {
			return fmt.Errorf("two arguments are named %s, so their cases would have the same names", filepath.Base(arg))
		}
	}
	defer g.backends.close()
	if g.baseline, err = g.backends.open(cmp.Or(g.backends.name, "ref")); err != nil {
		return err
	}
	var all tally
	for _, b := range batches {
		t, err := g.write(cmd, b)
		if err != nil {
			return failure(err)
		}
		_, _ = fmt.Fprintf(cmd.OutOrStdout(), "%s: %v\n", report.Printable(b.name), t) // the cases are what counts
		all.written, all.failed = all.written+t.written, all.failed+t.failed
	}
	switch {
	case all.failed > 0:
		return &exit{status: exitFailed}
	case all.written == 0:
		return &exit{exitUsage, errors.New("no case was written")}
	}
	return nil
}

func (g *genCommand) batch(cmd *cobra.Command, arg string) (batch, error) {
	if !strings.EqualFold(filepath.Ext(arg), ".json") {
		op, err := g.operator(arg)
		return batch{arg, g.count, false, func(ctx context.Context, i int) (*gen.Case, error) { return g.Generate(ctx, op, i) }}, err
	}
	if g.Contiguous || g.DTypes != nil {
		return batch{}, errors.New("--dtype and --contiguous are for operators; a config says that itself")
	}
	from, err := config.Read(arg, g.Seed)
	if err != nil {
		return batch{}, failure(err)
	}
	b := batch{arg, from.Len, from.Combined, func(ctx context.Context, i int) (*gen.Case, error) { return g.FromConfig(ctx, from, i) }}
	if cmd.Flags().Changed("count") {
		b.count = min(b.count, g.count)
	}
	return b, nil
}

// A tally counts what became of the cases of a batch.
type tally struct{ written, weak, skipped, failed int }

func (t tally) String() string {
	return countsOf([]int{t.written, t.weak, t.skipped, t.failed}, "written", "of them weak", "skipped", "failed")
}

// countsOf lists the first count, and the others that are not 0.
func countsOf(counts []int, labels ...string) string {
	var parts []string
	for i, n := range counts {
		if i == 0 || n > 0 {
			parts = append(parts, fmt.Sprint(n, " ", labels[i]))
		}
	}
	return strings.Join(parts, ", ")
}

// write saves the cases of a batch. One that cannot be made does not stop the others; a failed write does.
func (g *genCommand) write(cmd *cobra.Command, b batch) (t tally, _ error) {
	ctx := cmd.Context()
	for c, err := range gen.InOrder(ctx, b.count, int(g.backends.threads), func(index int) (*gen.Case, error) {
		c, err := b.make(ctx, index)
		if err == nil && (g.backends.name != "" || c.WantsBaseline) {
			err = c.StoreBaseline(ctx, g.baseline)
		}
		return c, err
	}) {
		switch {
		case err == nil:
			path, err := c.Save(g.folder)
			if err != nil {
				return t, err
			}
			for _, warning := range c.Warnings {
				complain(cmd, "warning: "+path+": "+warning)
			}
			if t.written++; c.Weak {
				t.weak++
			}
		case errors.Is(err, errors.ErrUnsupported) || b.tolerant && c == nil:
			if t.skipped++; t.skipped == 1 { // the others are mostly alike
				complain(cmd, "skipped "+err.Error())
			}
		default:
			t.failed++
			complain(cmd, err.Error())
		}
	}
	return t, ctx.Err()
}
