package cli

import (
	"fmt"
	"io"
	"os"
	"path/filepath"

	"github.com/spf13/cobra"

	"github.com/opkiln/opkiln/internal/atomicfile"
	"github.com/opkiln/opkiln/tensor"
	"github.com/opkiln/opkiln/tensorfile"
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
			if !isFolder(out) {
				return failure(computed.Case.Write(out))
			}
			if err := writeArrays(out, "input", computed.Inputs); err != nil {
				return failure(err)
			}
			return failure(writeArrays(out, "output", computed.Outputs))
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
func writeArrays(folder, role string, tensors []*tensor.Tensor) error {
	if err := os.MkdirAll(folder, 0o777); err != nil {
		return err
	}
	for i, t := range tensors {
		if t == nil {
			continue
		}
		path := filepath.Join(folder, fmt.Sprintf("%s%d.npy", role, i))
		if err := atomicfile.Write(path, func(w io.Writer) error { return tensorfile.WriteNPY(w, t) }); err != nil {
			return err
		}
	}
	return nil
}
