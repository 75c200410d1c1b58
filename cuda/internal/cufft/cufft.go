// Package cufft computes Fourier transforms through cuFFT. Every call belongs inside the context's Do.
package cufft

import (
	"errors"
	"fmt"
	"slices"
	"unsafe"

	"github.com/opkiln/opkiln/cuda/internal/driver"
	"github.com/opkiln/opkiln/cuda/internal/dynlib"
	"github.com/opkiln/opkiln/cuda/internal/nvrtc"
	"github.com/opkiln/opkiln/tensor"
)

// Library is cuFFT, of CUDA 13 or 12. Its own version is one less.
var Library = &dynlib.Library{
	Name:       "cuFFT",
	Sonames:    []string{"libcufft.so.12", "libcufft.so.11"},
	Headers:    []string{"cufftXt.h"},
	Remedy:     "install the CUDA toolkit, PyTorch for CUDA or conda-forge's libcufft",
	Companions: slices.Concat(nvrtc.Library.Companions, nvrtc.Library.Sonames, []string{"libnvJitLink.so.13", "libnvJitLink.so.12"}),
}

var (
	cufftCreate            = Library.Func("cufftCreate", "*i32")
	cufftDestroy           = Library.Func("cufftDestroy", "i32")
	cufftSetStream         = Library.Func("cufftSetStream", "i32 ptr")
	cufftSetAutoAllocation = Library.Func("cufftSetAutoAllocation", "i32 i32")
	cufftSetWorkArea       = Library.Func("cufftSetWorkArea", "i32 ptr")
	cufftXtMakePlanMany    = Library.Func("cufftXtMakePlanMany", "i32 i32 *i64  *i64 i64 i64 i32  *i64 i64 i64 i32  i64 *i64 i32")
	cufftXtExec            = Library.Func("cufftXtExec", "i32 ptr ptr i32")

	directions = map[bool]int32{false: Library.Const("CUFFT_FORWARD", -1), true: Library.Const("CUFFT_INVERSE", 1)}
	dataTypes  = map[tensor.DType]int32{
		tensor.Float32:    Library.Const("CUDA_R_32F", 0),
		tensor.Float64:    Library.Const("CUDA_R_64F", 1),
		tensor.Complex64:  Library.Const("CUDA_C_32F", 4),
		tensor.Complex128: Library.Const("CUDA_C_64F", 5),
	}

	// cuFFT has no function that names a status.
	statuses = []dynlib.Error{
		status("CUFFT_INVALID_PLAN", 1, nil),
		status("CUFFT_ALLOC_FAILED", 2, driver.ErrOutOfMemory),
		status("CUFFT_INVALID_TYPE", 3, nil),
		status("CUFFT_INVALID_VALUE", 4, nil),
		status("CUFFT_INTERNAL_ERROR", 5, nil),
		status("CUFFT_EXEC_FAILED", 6, nil),
		status("CUFFT_SETUP_FAILED", 7, nil),
		status("CUFFT_INVALID_SIZE", 8, errors.ErrUnsupported),
		status("CUFFT_UNALIGNED_DATA", 9, nil),
		status("CUFFT_INVALID_DEVICE", 11, nil),
		status("CUFFT_NO_WORKSPACE", 13, nil),
		status("CUFFT_NOT_IMPLEMENTED", 14, errors.ErrUnsupported),
		status("CUFFT_NOT_SUPPORTED", 16, errors.ErrUnsupported),
		status("CUFFT_MISSING_DEPENDENCY", 17, nil),
		status("CUFFT_NVRTC_FAILURE", 18, nil),
		status("CUFFT_NVJITLINK_FAILURE", 19, nil),
	}
)

func status(name string, value int32, kind error) dynlib.Error {
	return dynlib.Error{Name: name, Status: Library.Const(name, value), Kind: kind}
}

func check(r dynlib.Result) error {
	if r.Status() == 0 {
		return nil
	}
	err := dynlib.Error{Name: "unknown status", Status: r.Status()}
	if i := slices.IndexFunc(statuses, func(e dynlib.Error) bool { return e.Status == r.Status() }); i >= 0 {
		err = statuses[i]
	}
	err.Call = r.Func.Name
	return &err
}

// A Transform is a batch of dense row-major arrays, transformed over all their axes and not scaled. A real array's
// spectrum has n/2+1 elements along the last axis.
type Transform struct {
	Lengths []int // of one to three axes; for a real transform, those of the real side
	Batch   int
	In, Out tensor.DType // both complex, or one real; of the same precision, 32 or 64 bits
}

// A Plan runs a transform on a context's stream.
type Plan struct {
	Workspace int // the bytes of scratch memory that it needs

	transform Transform
	handle    int32
	args      [4]uintptr // kept here so that calls do not allocate
}

// NewPlan loads the library and plans t.
func NewPlan(c *driver.Context, t Transform) (*Plan, error) {
	switch _, known := dataTypes[t.In]; {
	case !known || t.In.Part() != t.Out.Part() || !t.In.IsComplex() && !t.Out.IsComplex():
		return nil, fmt.Errorf("cuFFT has no transform from %v to %v: %w", t.In, t.Out, errors.ErrUnsupported)
	case len(t.Lengths) < 1 || len(t.Lengths) > 3 || min(slices.Min(t.Lengths), t.Batch) < 1:
		return nil, fmt.Errorf("cuFFT has no transform of %d arrays of shape %v: %w", t.Batch, t.Lengths, errors.ErrUnsupported)
	}
	if err := Library.Load(); err != nil {
		return nil, err
	}
	p := &Plan{transform: t}
	if err := check(cufftCreate.Call(uintptr(unsafe.Pointer(&p.handle)))); err != nil {
		return nil, err
	}
	if err := p.setUp(c); err != nil {
		return nil, errors.Join(fmt.Errorf("planning %+v: %w", t, err), p.Destroy())
	}
	return p, nil
}

func (p *Plan) setUp(c *driver.Context) error {
	t, handle := p.transform, uintptr(p.handle)
	if err := check(cufftSetAutoAllocation.Call(handle, 0)); err != nil {
		return err
	}
	spectrum := t.In
	if t.Out.IsComplex() {
		spectrum = t.Out
	}
	// With no embedding the layout is dense, and the strides and distances are ignored.
	if err := check(cufftXtMakePlanMany.Call(handle, uintptr(len(t.Lengths)), uintptr(unsafe.Pointer(&t.Lengths[0])),
		0, 1, 1, uintptr(dataTypes[t.In]),
		0, 1, 1, uintptr(dataTypes[t.Out]),
		uintptr(t.Batch), uintptr(unsafe.Pointer(&p.Workspace)), uintptr(dataTypes[spectrum]))); err != nil {
		return err
	}
	return check(cufftSetStream.Call(handle, c.Stream()))
}

// Exec queues the transform. Only a complex one has a choice of direction: from real is forward and to real is inverse.
// Both addresses are aligned to a complex element, and a real transform is out of place.
// A transform to real overwrites src.
func (p *Plan) Exec(dst, src, workspace driver.Ptr, inverse bool) error {
	if p.Workspace > 0 {
		if workspace == 0 {
			return fmt.Errorf("the transform needs %d bytes of workspace", p.Workspace)
		}
		if err := check(cufftSetWorkArea.Call(append(p.args[:0], uintptr(p.handle), uintptr(workspace))...)); err != nil {
			return err
		}
	}
	if t := p.transform; t.In != t.Out {
		inverse = t.In.IsComplex()
	}
	return check(cufftXtExec.Call(append(p.args[:0], uintptr(p.handle), uintptr(src), uintptr(dst), uintptr(directions[inverse]))...))
}

// Destroy releases the plan. Wait for its queued work first.
func (p *Plan) Destroy() error { return check(cufftDestroy.Call(uintptr(p.handle))) }
