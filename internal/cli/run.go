package cli

import (
	"fmt"
	"io"
	"maps"
	"os"
	"path/filepath"
	"slices"

	"github.com/spf13/cobra"

	"github.com/opkiln/opkiln/internal/atomicfile"
	"github.com/opkiln/opkiln/tensor"
	"github.com/opkiln/opkiln/tensorfile"
	"github.com/opkiln/opkiln/verify/runner"
)

func newRun() *cobra.Command {
	var flags backendFlags
	var out string
	cmd := &cobra.Command{
		Use:   "run CASE -o OUT",
		Short: "Compute a case's outputs and store them",
		Long: `Run one case, and write it out with its inputs and the computed outputs stored.
The outputs become the new case's baseline, so the default backend is ref.

If OUT is a folder, or ends in a slash, it gets input0.npy, output0.npy and so on.`,
		Example: `  opkiln run examples/nms.prototxt -o nms_stored.pb
  opkiln run examples/matmul.prototxt --backend cpu -o tensors/`,
		Args: takes("CASE"),
		RunE: func(cmd *cobra.Command, args []string) error {
			r, err := flags.runner()
			defer flags.close()
			if err == nil && !isFolder(out) {
				err = checkCaseOutput(args[0], out)
			}
			if err != nil {
				return err
			}
			computed, err := r.Compute(cmd.Context(), args[0])
			if err != nil {
				return failure(err)
			}
			for _, w := range computed.Warnings {
				complain(cmd, "warning: "+w.Message)
			}
			inputs := append([]string{args[0], flags.tuned}, computed.DataFiles...)
			if isFolder(out) {
				return writeArrays(out, computed, inputs)
			}
			if err := checkNotInput("the output", out, inputs...); err != nil {
				return err
			}
			return failure(computed.Case.Write(out))
		},
	}
	flags.declare(cmd, "ref")
	cmd.Flags().StringVarP(&out, "output", "o", "", "write to `OUT`: a .pb or .prototxt file, or a folder")
	cobra.CheckErr(cmd.MarkFlagRequired("output"))
	return cmd
}

func isFolder(path string) bool {
	info, err := os.Stat(path)
	return err == nil && info.IsDir() || path != "" && os.IsPathSeparator(path[len(path)-1])
}

// writeArrays names files by position, as the ids in a case may repeat or hold anything.
func writeArrays(folder string, computed *runner.Computed, inputs []string) error {
	arrays := map[string]*tensor.Tensor{}
	for role, tensors := range map[string][]*tensor.Tensor{"input": computed.Inputs, "output": computed.Outputs} {
		for i, t := range tensors {
			if t != nil {
				arrays[filepath.Join(folder, fmt.Sprintf("%s%d.npy", role, i))] = t
			}
		}
	}
	paths := slices.Sorted(maps.Keys(arrays))
	for _, path := range paths {
		if err := checkNotInput("the folder", path, inputs...); err != nil {
			return err
		}
	}
	err := os.MkdirAll(folder, 0o777)
	for i := 0; i < len(paths) && err == nil; i++ {
		err = atomicfile.Write(paths[i], func(w io.Writer) error { return tensorfile.WriteNPY(w, arrays[paths[i]]) })
	}
	return failure(err)
}
