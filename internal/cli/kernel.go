package cli

import (
	"fmt"
	"io"
	"maps"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/opkiln/opkiln/ascend/samples"
	"github.com/opkiln/opkiln/tensor"
)

func newKernel() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "kernel",
		Short: "Simulate, check and emit Ascend C kernels",
		Args:  cobra.NoArgs,
		RunE:  func(cmd *cobra.Command, _ []string) error { return cmd.Help() },
	}
	cmd.AddCommand(newKernelList(), newKernelRun(), newKernelEmit())
	return cmd
}

type listedSample struct {
	Name      string   `json:"name"`
	Summary   string   `json:"summary"`
	DTypes    []string `json:"dtypes"`
	Operators []string `json:"operators,omitempty"`
}

func newKernelList() *cobra.Command {
	var jsonPath string
	cmd := &cobra.Command{
		Use:   "list",
		Short: "List the sample kernels, and the operators that --backend ascend-sim runs on them",
		Args:  cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			var listed []listedSample
			rows := [][]string{{"sample", "dtypes", "summary", "operators"}}
			for _, s := range samples.All() {
				entry := listedSample{Name: s.Name, Summary: s.Summary, Operators: slices.Sorted(maps.Keys(s.Binders))}
				for _, dtype := range s.DTypes {
					entry.DTypes = append(entry.DTypes, dtype.String())
				}
				listed = append(listed, entry)
				rows = append(rows, []string{s.Name, strings.Join(entry.DTypes, ","), s.Summary, strings.Join(entry.Operators, ",")})
			}
			if jsonPath == "" {
				_, err := io.WriteString(cmd.OutOrStdout(), table("", rows))
				return failure(err)
			}
			if err := checkJSONPath(jsonPath); err != nil {
				return err
			}
			return failure(writeJSON(cmd, jsonPath, map[string]any{"version": 1, "kernels": listed}))
		},
	}
	cmd.Flags().StringVar(&jsonPath, "json", "", "write JSON to `FILE`, or - for standard output")
	return cmd
}

// sampleFlags choose a problem for a sample.
type sampleFlags struct {
	dtype tensor.DType
	size  int
	seed  uint64
}

func (f *sampleFlags) declare(cmd *cobra.Command) {
	cmd.Flags().Var(&parsed[tensor.DType]{value: &f.dtype, parse: tensor.ParseDType}, "dtype", "give a sample inputs of type `T` (default: the first that it lists)")
	cmd.Flags().IntVar(&f.size, "size", 500, "give a sample a problem whose extents are near `N`")
	cmd.Flags().Uint64Var(&f.seed, "seed", 1, "draw a sample's extents and data from seed `S`")
	cmd.ValidArgsFunction = func(*cobra.Command, []string, string) (names []cobra.Completion, _ cobra.ShellCompDirective) {
		for _, s := range samples.All() {
			names = append(names, cobra.CompletionWithDesc(s.Name, s.Summary))
		}
		return names, cobra.ShellCompDirectiveDefault
	}
}

func (f *sampleFlags) trial(name string) (samples.Trial, error) {
	for _, s := range samples.All() {
		if strings.EqualFold(s.Name, name) {
			return s.Trial(f.dtype, f.size, f.seed)
		}
	}
	return samples.Trial{}, fmt.Errorf("there is no sample %q; 'opkiln kernel list' has them", name)
}
