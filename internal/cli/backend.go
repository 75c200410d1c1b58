package cli

import (
	"errors"
	"io"
	"time"

	"github.com/spf13/cobra"

	"github.com/opkiln/opkiln/ascend/samples"
	"github.com/opkiln/opkiln/ascend/simbackend"
	"github.com/opkiln/opkiln/ops/dense"
	"github.com/opkiln/opkiln/tune"
	"github.com/opkiln/opkiln/verify/backend"
	"github.com/opkiln/opkiln/verify/cases"
	"github.com/opkiln/opkiln/verify/runner"
)

// backendFlags say how to read and run a case.
type backendFlags struct {
	name    string
	threads uint16
	timeout time.Duration
	tuned   string
	read    cases.Options
	opened  []backend.Backend
}

func (f *backendFlags) declare(cmd *cobra.Command, fallback string) {
	cmd.Flags().StringVarP(&f.name, "backend", "b", fallback, "run cases on backend `B`: cpu (working precision), ref (float64), cuda, ascend-sim, or exec:COMMAND")
	cmd.Flags().DurationVar(&f.timeout, "timeout", backend.DefaultTimeout, "restart a backend's process that takes over `DURATION` to answer; 0 for no limit")
	cmd.Flags().Uint16Var(&f.threads, "threads", 0, "use at most `N` threads (default: one per core)")
	cmd.Flags().StringVar(&f.tuned, "tuned", "", "run convolutions with the choices that tune stored in `FILE`")
	declareDataFolders(cmd, &f.read)
	suggest(cmd, "backend", "cpu", "ref", "cuda", simbackend.Name, "exec:")
	cmd.ValidArgsFunction = completeCases
}

func (f *backendFlags) runner() (*runner.Runner, error) {
	b, err := f.open(f.name)
	if err == nil && f.tuned != "" {
		var choices dense.ConvChoices
		choices, err = dense.LoadConvChoices(f.tuned)
		b = tune.Apply(b, choices, int(f.threads))
	}
	return &runner.Runner{Backend: b, Read: f.read, Threads: int(f.threads)}, err
}

// open starts a backend, which lives until close.
func (f *backendFlags) open(name string) (backend.Backend, error) {
	if f.timeout < 0 {
		return nil, errors.New("--timeout must not be negative")
	}
	if name == simbackend.Name {
		return samples.Backend(), nil
	}
	b, err := backend.Open(name, int(f.threads))
	if program, ok := b.(*backend.Program); ok {
		program.Timeout = f.timeout
	}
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
