// Package backend defines what runs a case, and provides the built-in backends.
package backend

import (
	"context"
	"errors"
	"fmt"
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
type Kernel func(runs int) (time.Duration, error)

type declined string

func (d declined) Error() string { return string(d) }
func (declined) Unwrap() error   { return errors.ErrUnsupported }

// Decline returns the error with which a backend turns down a valid case.
// It matches errors.ErrUnsupported.
func Decline(format string, args ...any) error { return declined(fmt.Sprintf(format, args...)) }

// Open returns the backend of that name. threads limits those of one call; 0 means all.
func Open(name string, threads int) (Backend, error) {
	switch name {
	case "cpu":
		return CPU(threads), nil
	case "ref":
		return Reference(threads), nil
	}
	return nil, fmt.Errorf("unknown backend %q; expected cpu or ref", name)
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
