// Package cli is the command line: flags and printing, a file for each command.
package cli

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/signal"
	"runtime/debug"
	"strings"
	"syscall"
	"time"

	"github.com/spf13/cobra"

	"github.com/opkiln/opkiln/internal/machine"
	"github.com/opkiln/opkiln/verify/cases"
	"github.com/opkiln/opkiln/verify/report"
)

// The exit statuses.
const (
	exitFailed      = 1   // a case failed, or could not be read or run
	exitUsage       = 2   // also when no case was judged
	exitInterrupted = 130 // as shells report SIGINT
)

// An exit ends the program with a status, after printing the cause, if there is one.
// Any other error is a mistake in the command line.
type exit struct {
	status int
	cause  error
}

func (e *exit) Error() string { return fmt.Sprint(e.cause) }

// failure marks an error, or nil, as coming from the work rather than from the command line.
func failure(err error) error {
	if err == nil {
		return nil
	}
	return &exit{exitFailed, explain(err)}
}

// Main runs the command in os.Args, and returns the exit status.
func Main() int {
	machine.PaceCollector()
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	defer stop()
	// A second signal kills at once, unless it is an echo: timeout(1) signals its child, and then its whole group.
	const echo = 200 * time.Millisecond
	context.AfterFunc(ctx, func() { time.AfterFunc(echo, stop) })
	root := newRoot()
	root.SetArgs(withGTest(os.Args))
	return execute(ctx, root)
}

func execute(ctx context.Context, root *cobra.Command) int {
	cmd, err := root.ExecuteContextC(ctx)
	end, deliberate := errors.AsType[*exit](err)
	switch {
	case err == nil:
		return 0
	case ctx.Err() != nil && (!deliberate || end.cause == nil || errors.Is(end.cause, context.Canceled)):
		complain(cmd, "interrupted")
		return exitInterrupted
	case !deliberate:
		message, suggestion, _ := strings.Cut(err.Error(), "\n\n") // cobra's "Did you mean"
		complain(cmd, strings.TrimSpace(message+" "+strings.Join(strings.Fields(suggestion), " ")))
		cmd.PrintErrf("Run '%s --help' for usage.\n", cmd.CommandPath())
		return exitUsage
	case end.cause != nil:
		complain(cmd, end.cause.Error())
	}
	return end.status
}

func complain(cmd *cobra.Command, message string) {
	cmd.PrintErrln("opkiln:", report.Printable(message))
}

// explain names the flag that would have avoided err, if there is one.
func explain(err error) error {
	if errors.Is(err, cases.ErrOutsideFolders) {
		return fmt.Errorf("%w; allow its folder with --data-folder", err)
	}
	return err
}

func newRoot() *cobra.Command {
	root := &cobra.Command{
		Use:   "opkiln",
		Short: "Test and time tensor operators",
		Long: `opkiln tests and times tensor operators. It reads cases in the format of MLU-OPS
(.prototxt or .pb), runs them on a backend, and judges the results against
stored values or a float64 reference.

Exit status: 0 if nothing failed; 1 if a case failed or could not be read or
run; 2 for bad usage, or if no case was judged; 130 if interrupted.`,
		Example: `  opkiln examples examples
  opkiln test examples
  opkiln bench examples/matmul.prototxt
  opkiln ops nms`,
		Version:       version(),
		SilenceErrors: true,
		SilenceUsage:  true,
	}
	root.SetVersionTemplate("opkiln {{.Version}}\n")
	root.AddCommand(
		newTest(), newBench(), newRun(), newCase(), newOps(), newGen(), newHunt(), newTune(), newReport(), newGTest(),
		newCompare(), newConvert(), newOpInfo(), newKernel(), newAdapters(), newExamples(),
	)
	return root
}

func version() string {
	if info, ok := debug.ReadBuildInfo(); ok && info.Main.Version != "" {
		return info.Main.Version
	}
	return "(devel)"
}
