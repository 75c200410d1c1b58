package cli

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"os"
	"os/signal"
	"slices"
	"syscall"

	"github.com/spf13/cobra"
)

// A narration is the text of a command that may also write files.
//
// Files are what the user keeps. So if there are any, the work goes on when the text cannot be written, and only the
// exit status tells of it. A reader that leaves, as head does, is then no failure at all.
type narration struct {
	out      io.Writer
	hasFiles bool
	lost     error // the first that writing met
}

// narrate returns the narration beside the given files, of which some may be unnamed. It leaves standard output to "-".
func narrate(cmd *cobra.Command, files ...string) *narration {
	n := &narration{out: cmd.OutOrStdout(), hasFiles: cmp.Or(files...) != ""}
	if slices.Contains(files, "-") {
		n.out = cmd.ErrOrStderr()
	}
	if n.hasFiles {
		signal.Notify(make(chan os.Signal, 1), syscall.SIGPIPE)
	}
	return n
}

func (n *narration) Write(p []byte) (int, error) {
	if n.lost == nil {
		_, n.lost = n.out.Write(p)
	}
	return len(p), n.halt()
}

func (n *narration) printf(format string, args ...any) {
	_, _ = fmt.Fprintf(n, format, args...) // halt and finish tell of any error
}

// halt returns why there is no point in going on, or nil.
func (n *narration) halt() error {
	if n.hasFiles {
		return nil
	}
	return n.lost
}

// finish returns the error with which the command must end, or nil.
func (n *narration) finish() error {
	if n.hasFiles && errors.Is(n.lost, syscall.EPIPE) {
		return nil
	}
	return n.lost
}
