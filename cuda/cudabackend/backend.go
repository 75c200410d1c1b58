// Package cudabackend runs test cases on a cuda.Device.
package cudabackend

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/opkiln/opkiln/compute"
	"github.com/opkiln/opkiln/cuda"
	"github.com/opkiln/opkiln/verify/backend"
	"github.com/opkiln/opkiln/verify/catalog"
)

// A Backend makes the library's calls on copies of a case's tensors. It is backend.Tunable and backend.Remote.
type Backend struct{ device *cuda.Device }

// New returns the backend of a device.
func New(device *cuda.Device) *Backend { return &Backend{device} }

// Name returns "cuda".
func (*Backend) Name() string { return "cuda" }

// Device describes the GPU.
func (b *Backend) Device(context.Context) (string, error) { return b.device.Describe(), nil }

// Algorithms lists cuDNN's engines for a convolution.
func (b *Backend) Algorithms(ctx context.Context, call *catalog.Call) ([]catalog.Algorithm, error) {
	m := mirror{device: b.device}
	defer m.free()
	onDevice, err := m.place(call)
	if err != nil {
		return nil, classify(err)
	}
	library, _ := backend.CPU(0).(backend.Tunable) // it asks the library, which asks the tensors' device
	algorithms, err := library.Algorithms(ctx, onDevice)
	return algorithms, classify(err)
}

// Load copies a call's inputs to the device.
func (b *Backend) Load(ctx context.Context, call *catalog.Call) (backend.Kernel, error) {
	l := &loaded{mirror: mirror{device: b.device}, op: call.Op, cx: &compute.Context{Cancel: ctx}}
	onDevice, err := l.place(call)
	if err == nil {
		err = l.upload(false)
	}
	if err == nil {
		if l.kernel, err = call.Op.Bind(onDevice); err != nil {
			err = fmt.Errorf("%s: %w", call.Op.Name, err)
		}
	}
	if err != nil {
		l.free()
		return nil, classify(err)
	}
	context.AfterFunc(ctx, l.free)
	return backend.Mirrored(call, func(runs int, transfer bool) (time.Duration, error) {
		elapsed, err := l.run(runs, transfer)
		return elapsed, classify(err)
	}), nil
}

type loaded struct {
	mirror
	op      *catalog.Op
	cx      *compute.Context
	kernel  catalog.Kernel
	audited bool
}

func (l *loaded) repeat(runs int) func() error {
	return func() error {
		for range runs {
			if err := l.kernel(l.cx); err != nil {
				return l.op.Explain(err)
			}
		}
		return nil
	}
}

func (l *loaded) run(runs int, transfer bool) (elapsed time.Duration, err error) {
	if !transfer {
		if err := l.repeat(1)(); err != nil { // keeps the device busy while the first timed run is queued
			return 0, err
		}
		return l.device.Time(l.repeat(runs))
	}
	if err := l.upload(true); err != nil {
		return 0, err
	}
	if l.audited {
		if elapsed, err = l.device.Time(l.repeat(runs)); err != nil {
			return 0, err
		}
		return elapsed, l.download(false)
	}
	// The first results come from an audit, which also compiles and plans. Only then is there a time worth telling.
	l.audited = true
	if _, err := l.device.Time(func() error { return l.device.Audit(l.repeat(runs)) }); err != nil {
		return 0, err
	}
	if err := l.download(true); err != nil {
		return 0, err
	}
	return l.device.Time(l.repeat(runs))
}

// classify marks the errors that are more than a case's own.
func classify(err error) error {
	switch {
	case errors.Is(err, cuda.ErrFault):
		return backend.Fatal(err)
	case errors.Is(err, cuda.ErrRedzone):
		return &backend.Fault{Kind: backend.OutOfBounds, Message: err.Error()}
	}
	return err
}
