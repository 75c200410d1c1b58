// Package backend defines what runs a case, and provides the built-in backends.
package backend

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"time"

	"github.com/opkiln/opkiln/compute"
	"github.com/opkiln/opkiln/verify/catalog"
)

// A Backend is an implementation of operators. It must be safe for concurrent use.
type Backend interface {
	Name() string
	// Load gets one call ready to run, or returns an error from Decline.
	// ctx ends when the kernel is no longer needed.
	Load(ctx context.Context, call *catalog.Call) (Kernel, error)
}

// A Kernel runs its call so many times in a row, leaves the results in the call's outputs,
// and says how long the runs took in all, without any transfers.
// Between calls the inputs stay as they are, and the outputs are either left alone or all refilled.
type Kernel func(runs int) (time.Duration, error)

type declined string

func (d declined) Error() string { return string(d) }
func (declined) Unwrap() error   { return errors.ErrUnsupported }

// Decline returns the error with which a backend turns down a valid case.
// It matches errors.ErrUnsupported.
func Decline(format string, args ...any) error { return declined(fmt.Sprintf(format, args...)) }

// Open returns the backend of that name: cpu, ref, cuda or exec:COMMAND. The last two are a *Program, which the
// caller must close. threads limits those of one call; 0 means all.
func Open(name string, threads int) (Backend, error) {
	if command, ok := strings.CutPrefix(name, "exec:"); ok && strings.TrimSpace(command) != "" {
		return Exec(command, threads), nil
	}
	switch name {
	case "cuda":
		path, err := findCompanion("opkiln-cuda")
		if err != nil {
			return nil, err
		}
		return newProgram(name, threads, func() *exec.Cmd { return exec.Command(path) }), nil
	case "cpu":
		return CPU(threads), nil
	case "ref":
		return Reference(threads), nil
	}
	return nil, fmt.Errorf("unknown backend %q; expected cpu, ref, cuda, ascend-sim or exec:COMMAND", name)
}

// findCompanion looks for another of this module's programs.
func findCompanion(name string) (string, error) {
	if self, err := os.Executable(); err == nil {
		if path, err := exec.LookPath(filepath.Join(filepath.Dir(self), name)); err == nil {
			return path, nil
		}
	}
	path, err := exec.LookPath(name)
	if err != nil {
		return "", fmt.Errorf("%s is neither next to this program nor on PATH; install it with: go install github.com/opkiln/opkiln/cmd/%[1]s@latest", name)
	}
	return path, nil
}

// CPU returns the backend that runs the library at working precision.
func CPU(threads int) Backend { return library{"cpu", compute.Context{Threads: threads}} }

// Reference returns the backend that runs the library in float64, with its plainest algorithms.
func Reference(threads int) Backend {
	return library{"ref", compute.Context{Threads: threads, Reference: true}}
}

type library struct {
	name string
	cx   compute.Context
}

func (l library) Name() string { return l.name }

func (l library) Load(ctx context.Context, call *catalog.Call) (Kernel, error) {
	kernel, err := call.Op.Bind(call)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", call.Op.Name, err)
	}
	cx := l.cx
	cx.Cancel = ctx
	return func(runs int) (time.Duration, error) {
		start := time.Now()
		for range runs {
			if err := kernel(&cx); err != nil {
				return 0, call.Op.Explain(err)
			}
		}
		return time.Since(start), nil
	}, nil
}
