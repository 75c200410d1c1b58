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
	"github.com/opkiln/opkiln/verify/gen"
	"github.com/opkiln/opkiln/verify/gen/config"
	"github.com/opkiln/opkiln/verify/report"
)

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
	out := narrate(cmd, g.folder)
	for _, b := range batches {
		t, err := g.write(cmd, b)
		if err != nil {
			return failure(err)
		}
		out.printf("%s: %v\n", report.Printable(b.name), t)
		all.written, all.failed = all.written+t.written, all.failed+t.failed
	}
	switch err := out.finish(); {
	case err != nil:
		return failure(err)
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

// An outcome is what became of one case of a batch. It holds none of the data.
type outcome struct {
	path     string
	weak     bool
	warnings []string
	unmade   error // why there is no case
	skipped  bool  // that is no failure
}

// save makes and writes one case. The error is that of writing.
func (g *genCommand) save(ctx context.Context, b batch, index int) (outcome, error) {
	c, err := b.make(ctx, index)
	if err == nil && (g.backends.name != "" || c.WantsBaseline) {
		err = c.StoreBaseline(ctx, g.baseline)
	}
	if err != nil {
		return outcome{unmade: err, skipped: errors.Is(err, errors.ErrUnsupported) || b.tolerant && c == nil}, nil
	}
	path, err := c.Save(g.folder)
	return outcome{path: path, weak: c.Weak, warnings: c.Warnings}, err
}

// write saves the cases of a batch. One that cannot be made does not stop the others; a failed write does.
func (g *genCommand) write(cmd *cobra.Command, b batch) (t tally, _ error) {
	ctx := cmd.Context()
	for o, err := range gen.InOrder(ctx, b.count, int(g.backends.threads), func(index int) (outcome, error) { return g.save(ctx, b, index) }) {
		switch {
		case err != nil:
			return t, err
		case o.skipped:
			if t.skipped++; t.skipped == 1 { // the others are mostly alike
				complain(cmd, "skipped "+o.unmade.Error())
			}
		case o.unmade != nil:
			t.failed++
			complain(cmd, o.unmade.Error())
		default:
			for _, warning := range o.warnings {
				complain(cmd, "warning: "+o.path+": "+warning)
			}
			if t.written++; o.weak {
				t.weak++
			}
		}
	}
	return t, ctx.Err()
}
