package cli

import (
	"fmt"

	"github.com/spf13/cobra"

	"github.com/opkiln/opkiln/verify/cases"
	"github.com/opkiln/opkiln/verify/catalog"
	"github.com/opkiln/opkiln/verify/gen"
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
