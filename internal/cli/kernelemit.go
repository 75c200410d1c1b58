package cli

import (
	"io"
	"path/filepath"

	"github.com/spf13/cobra"

	"github.com/opkiln/opkiln/ascend/emit"
	"github.com/opkiln/opkiln/ascend/mlir"
	"github.com/opkiln/opkiln/ascend/simbackend"
	"github.com/opkiln/opkiln/compute"
)

type kernelEmit struct {
	source      kernelSource
	folder      string
	mlir, force bool
}

func newKernelEmit() *cobra.Command {
	var k kernelEmit
	cmd := &cobra.Command{
		Use:   "emit {NAME | FILE.mlir [ARG...]}",
		Short: "Print a kernel as Ascend C or MLIR, or write a project that is ready to build",
		Example: `  opkiln kernel emit add
  opkiln kernel emit add --mlir
  opkiln kernel emit add --size 100 -o add`,
		Args: takes("NAME..."),
		RunE: k.run,
	}
	k.source.declare(cmd)
	flags := cmd.Flags()
	flags.StringVarP(&k.folder, "output", "o", "", "write the kernel, a launcher, a CMake file and data into `FOLDER`")
	flags.BoolVar(&k.mlir, "mlir", false, "print MLIR in pyasc's dialect; with -o, add it to the project")
	flags.BoolVar(&k.force, "force", false, "with -o, replace files that differ, such as one that you have edited")
	return cmd
}

func (k *kernelEmit) run(cmd *cobra.Command, args []string) error {
	trial, err := k.source.open(cmd, args)
	if err != nil {
		return err
	}
	if k.folder != "" {
		assumed, err := trial.complete(cmd)
		if err != nil {
			return err
		}
		cmd.PrintErr(describeAssumed(assumed))
	}
	return trial.failure(k.write(cmd, trial.Launch))
}

func (k *kernelEmit) write(cmd *cobra.Command, launch simbackend.Launch) error {
	spell := emit.Kernel
	if k.mlir {
		spell = mlir.Print
	}
	text, err := spell(launch.Kernel, launch.Config.Chip)
	if err != nil {
		return err
	}
	if k.folder == "" {
		_, err := io.WriteString(cmd.OutOrStdout(), text)
		return err
	}
	files, err := emit.Project(&compute.Context{Cancel: cmd.Context()}, launch)
	if err != nil {
		return err
	}
	if k.mlir {
		files[filepath.Base(launch.Kernel.Name)+".mlir"] = []byte(text) // a file may give its kernel any name
	}
	return writeFolder(cmd, k.folder, files, k.force)
}
