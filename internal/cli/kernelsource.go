package cli

import (
	"cmp"
	"errors"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/opkiln/opkiln/ascend/autosync"
	"github.com/opkiln/opkiln/ascend/ir"
	"github.com/opkiln/opkiln/ascend/mlir"
	"github.com/opkiln/opkiln/ascend/samples"
	"github.com/opkiln/opkiln/compute"
)

// kernelSource has the flags that choose a kernel: a sample, or one in a file of MLIR.
type kernelSource struct {
	sample     sampleFlags
	options    mlir.Options
	insertSync bool
	blocks     int
}

// kernelKinds has the values of --kind, the simplest first.
var kernelKinds = []struct {
	name string
	kind ir.KernelKind
}{
	{"vector", ir.Vector}, {"cube", ir.Cube}, {"mix-vector", ir.MixVector}, {"mix-cube", ir.MixCube}, {"mix", ir.Mix}, {"mix-pair", ir.MixPair},
}

func (s *kernelSource) declare(cmd *cobra.Command) {
	s.sample.declare(cmd)
	declareChip(cmd, &s.options.Chip)
	const names = "vector, cube, mix, mix-pair, mix-vector or mix-cube"
	flags := cmd.Flags()
	flags.Var(&parsed[ir.KernelKind]{value: &s.options.Kind, parse: func(name string) (ir.KernelKind, error) {
		for _, known := range kernelKinds {
			if strings.EqualFold(known.name, name) {
				return known.kind, nil
			}
		}
		return ir.KernelKind{}, errors.New("expected " + names)
	}}, "kind", "the `KIND` of a file's kernel: "+names+" (default: as pyasc detects it)")
	flags.StringVar(&s.options.Name, "kernel", "", "take the function `NAME` from a file that has several kernels")
	flags.BoolVar(&s.insertSync, "insert-sync", false, "insert the flags and barriers that the kernel's address ranges call for")
	flags.IntVar(&s.blocks, "blocks", 0, "launch `N` blocks (default: the sample's choice, or 1)")
}

// A chosenKernel is a sample's trial, or a file's kernel with the arguments that were given.
type chosenKernel struct {
	samples.Trial
	module *mlir.Module // nil for a sample
	args   kernelArgs
}

// open takes NAME, or FILE.mlir and its arguments.
func (s *kernelSource) open(cmd *cobra.Command, args []string) (c *chosenKernel, err error) {
	c = &chosenKernel{}
	isFile, foreign := strings.EqualFold(filepath.Ext(args[0]), ".mlir"), []string{"kernel", "kind"}
	if isFile {
		foreign = []string{"dtype", "size"}
	}
	for _, flag := range foreign {
		if cmd.Flags().Changed(flag) {
			return nil, fmt.Errorf("--%s does not apply to %s", flag, args[0])
		}
	}
	switch {
	case isFile:
		err = c.read(args[0], s.options)
	case len(args) > 1:
		err = fmt.Errorf("unexpected argument %q", args[1])
	default:
		c.Trial, err = s.sample.trial(args[0])
	}
	if err != nil {
		return nil, err
	}
	c.Config.Chip, c.Config.Blocks = s.options.Chip, cmp.Or(s.blocks, c.Config.Blocks, 1)
	if s.insertSync {
		if err := autosync.Insert(c.Kernel, s.options.Chip); err != nil {
			return nil, c.failure(err)
		}
	}
	c.args = kernelArgs{c.Kernel.Params, make([]any, len(c.Kernel.Params)), rand.New(rand.NewPCG(s.sample.seed, 0))}
	return c, c.withUsage(cmd, c.args.giveAll(args[1:]))
}

func (c *chosenKernel) read(path string, options mlir.Options) error {
	file, err := os.Open(path)
	if err != nil {
		return failure(err)
	}
	defer func() { _ = file.Close() }() // only read
	if c.module, err = mlir.Parse(path, file); err == nil {
		c.Kernel, err = c.module.Kernel(options)
	}
	if err == nil {
		err = checkKind(c.Kernel, options.Chip)
	}
	return c.failure(err)
}

// checkKind is Kernel.Check, and names a kind of kernel that would pass.
func checkKind(kernel *ir.Kernel, chip *ir.Chip) error {
	err := kernel.Check(chip)
	if err == nil {
		return nil
	}
	for _, known := range kernelKinds {
		other := *kernel
		if other.Kind = known.kind; other.Check(chip) == nil {
			first, _, _ := strings.Cut(err.Error(), "\n")
			return fmt.Errorf("%s; try --kind %s", first, known.name)
		}
	}
	return err
}

// complete gives a file's kernel all its arguments, and returns those that it had to assume.
func (c *chosenKernel) complete(cmd *cobra.Command) ([]string, error) {
	if c.module == nil {
		return nil, nil
	}
	assumed, err := c.args.assume(&compute.Context{Cancel: cmd.Context()}, c.Kernel, c.Config)
	if err != nil {
		return nil, c.withUsage(cmd, errors.New(c.annotate(err.Error())))
	}
	c.Args = c.args.forLaunch()
	return assumed, nil
}

func (c *chosenKernel) withUsage(cmd *cobra.Command, err error) error {
	if err != nil {
		cmd.PrintErr(c.args.usage())
	}
	return err
}

// annotate adds to a message the lines of Python or Go that its lines of MLIR came from.
func (c *chosenKernel) annotate(message string) string {
	if c.module == nil {
		return message
	}
	return c.module.Annotate(message)
}

func (c *chosenKernel) failure(err error) error {
	if err == nil {
		return nil
	}
	// An error is one line, and a kernel may have several faults.
	if text := strings.Join(slices.Compact(strings.Split(c.annotate(err.Error()), "\n")), "; "); text != err.Error() {
		err = errors.New(text)
	}
	return failure(err)
}

func describeAssumed(assumed []string) string {
	if assumed == nil {
		return ""
	}
	return "Assumed: " + strings.Join(assumed, " ") + "\n"
}
