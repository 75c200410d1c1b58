// Package simbackend runs test cases on kernels in the simulator.
package simbackend

import (
	"context"
	"errors"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/opkiln/opkiln/ascend/ir"
	"github.com/opkiln/opkiln/ascend/sim"
	"github.com/opkiln/opkiln/compute"
	"github.com/opkiln/opkiln/tensor"
	"github.com/opkiln/opkiln/verify/backend"
	"github.com/opkiln/opkiln/verify/catalog"
)

// Name is what --backend calls the simulator.
const Name = "ascend-sim"

// A Launch is a kernel with all that it needs to run.
type Launch struct {
	Kernel *ir.Kernel
	Config sim.Config
	Args   []any
	// Finish, if set, is the host's work after the kernel, such as undoing a layout.
	Finish func() error
}

// Run is sim.Run, and then Finish.
func (l Launch) Run(cx *compute.Context) (*sim.Report, error) {
	report, err := sim.Run(cx, l.Kernel, l.Config, l.Args...)
	if report != nil && report.Finished && l.Finish != nil {
		err = errors.Join(err, l.Finish())
	}
	return report, err
}

// A Binder is the host's side of a kernel: it chooses the launch for a call, whose tensors are
// contiguous. It turns down what the kernel does not support with backend.Decline.
type Binder func(call *catalog.Call) (Launch, error)

// Kernels is a backend, with a Binder for each operator by its name. A finding fails the case.
// The times that it reports are the simulator's, not a device's.
type Kernels map[string]Binder

// Name returns the package's Name.
func (Kernels) Name() string { return Name }

// Load binds a call to its kernel.
func (ks Kernels) Load(ctx context.Context, call *catalog.Call) (backend.Kernel, error) {
	bind := ks[call.Op.Name]
	if bind == nil {
		return nil, backend.Decline("%s has kernels only for %s", Name, strings.Join(slices.Sorted(maps.Keys(ks)), ", "))
	}
	cx, dense := &compute.Context{Cancel: ctx}, *call
	all, err := contiguous(slices.Concat(call.In, call.Out))
	if err != nil {
		return nil, err
	}
	dense.In, dense.Out = slices.Clip(all[:len(call.In)]), all[len(call.In):]
	if err := mirror(cx, dense.In, call.In); err != nil {
		return nil, err
	}
	launch, err := bind(&dense)
	if err != nil {
		return nil, err
	}
	return func(runs int) (time.Duration, error) {
		err := mirror(cx, dense.Out, call.Out)
		start := time.Now()
		for ; runs > 0 && err == nil; runs-- {
			_, err = launch.Run(cx)
		}
		elapsed := time.Since(start)
		if found, ok := errors.AsType[*sim.Finding](err); ok {
			err = &backend.Fault{Kind: strings.ReplaceAll(string(found.Kind), " ", "_"), Message: err.Error()}
		}
		return elapsed, errors.Join(err, mirror(cx, call.Out, dense.Out))
	}, nil
}

// contiguous returns tensors, with a new one in place of each that has strides. An input that is also an output stays one tensor.
func contiguous(tensors []*tensor.Tensor) (dense []*tensor.Tensor, err error) {
	dense = slices.Clone(tensors)
	for i, t := range tensors {
		if first := slices.Index(tensors, t); first < i {
			dense[i] = dense[first]
		} else if t != nil && !t.IsContiguous() && err == nil {
			dense[i], err = tensor.New(t.DType(), t.Shape()...)
		}
	}
	return dense, err
}

func mirror(cx *compute.Context, dst, src []*tensor.Tensor) (err error) {
	for i := range dst {
		if dst[i] != src[i] && err == nil {
			err = tensor.Copy(cx, dst[i], src[i])
		}
	}
	return err
}
