package cli

import (
	"io"

	"github.com/spf13/cobra"

	"github.com/opkiln/opkiln/verify/backend"
	"github.com/opkiln/opkiln/verify/cases"
	"github.com/opkiln/opkiln/verify/runner"
)

// backendFlags say how to read and run a case.
type backendFlags struct {
	name    string
	threads uint16
	read    cases.Options
	opened  []backend.Backend
}

func (f *backendFlags) declare(cmd *cobra.Command, fallback string) {
	cmd.Flags().StringVarP(&f.name, "backend", "b", fallback, "run cases on backend `B`: cpu (working precision) or ref (float64)")
	cmd.Flags().Uint16Var(&f.threads, "threads", 0, "use at most `N` threads (default: one per core)")
	declareDataFolders(cmd, &f.read)
	suggest(cmd, "backend", "cpu", "ref")
	cmd.ValidArgsFunction = completeCases
}

func (f *backendFlags) runner() (*runner.Runner, error) {
	b, err := f.open(f.name)
	return &runner.Runner{Backend: b, Read: f.read, Threads: int(f.threads)}, err
}

// open starts a backend, which lives until close.
func (f *backendFlags) open(name string) (backend.Backend, error) {
	b, err := backend.Open(name, int(f.threads))
	if err == nil {
		f.opened = append(f.opened, b)
	}
	return b, err
}

func (f *backendFlags) close() {
	for _, b := range f.opened {
		if closer, ok := b.(io.Closer); ok {
			_ = closer.Close() // every case has its verdict by now
		}
	}
}
