// Package cudnn runs convolutions, plain and fused, through cuDNN 9's backend graph API.
//
// A Problem becomes a Graph, which lists its engines and heuristic choices. A choice becomes a Plan, which runs.
// Every call belongs inside the context's Do. Destroy plans before their graph, and graphs before their handle.
package cudnn

import (
	"errors"
	"slices"
	"strings"
	"unsafe"

	"github.com/opkiln/opkiln/cuda/internal/driver"
	"github.com/opkiln/opkiln/cuda/internal/dynlib"
	"github.com/opkiln/opkiln/cuda/internal/nvrtc"
)

// Library is cuDNN 9, whose builds for CUDA 12 and 13 have the same name.
var Library = &dynlib.Library{
	Name:    "cuDNN 9",
	Sonames: []string{"libcudnn.so.9"},
	Headers: []string{"cudnn.h"},
	Remedy:  "install cuDNN 9, PyTorch for CUDA or conda-forge's libcudnn",
	Companions: slices.Concat(nvrtc.Library.Companions, nvrtc.Library.Sonames, []string{
		"libcublasLt.so.13", "libcublasLt.so.12",
		"libcudnn_graph.so.9", "libcudnn_ops.so.9", "libcudnn_cnn.so.9", "libcudnn_engines_*.so.9", "libcudnn_heuristic.so.9",
	}),
}

var (
	cudnnGetVersion               = Library.Func("cudnnGetVersion", "-> i64")
	cudnnGetErrorString           = Library.Func("cudnnGetErrorString", "i32 -> *i8")
	cudnnGetLastErrorString       = Library.Func("cudnnGetLastErrorString", "*i8 i64 -> void")
	cudnnCreate                   = Library.Func("cudnnCreate", "*ptr")
	cudnnDestroy                  = Library.Func("cudnnDestroy", "ptr")
	cudnnSetStream                = Library.Func("cudnnSetStream", "ptr ptr")
	cudnnBackendCreateDescriptor  = Library.Func("cudnnBackendCreateDescriptor", "i32 *ptr")
	cudnnBackendDestroyDescriptor = Library.Func("cudnnBackendDestroyDescriptor", "ptr")
	cudnnBackendFinalize          = Library.Func("cudnnBackendFinalize", "ptr")
	cudnnBackendSetAttribute      = Library.Func("cudnnBackendSetAttribute", "ptr i32 i32 i64 ptr")
	cudnnBackendGetAttribute      = Library.Func("cudnnBackendGetAttribute", "ptr i32 i32 i64 *i64 ptr")
	cudnnBackendExecute           = Library.Func("cudnnBackendExecute", "ptr ptr ptr")

	statusBadParam          = Library.Const("CUDNN_STATUS_BAD_PARAM", 2000)
	statusNotSupported      = Library.Const("CUDNN_STATUS_NOT_SUPPORTED", 3000)
	statusCompilationFailed = Library.Const("CUDNN_STATUS_INTERNAL_ERROR_COMPILATION_FAILED", 4001)
	statusOutOfMemory       = Library.Const("CUDNN_STATUS_INTERNAL_ERROR_DEVICE_ALLOCATION_FAILED", 4004)
)

// ErrNoEngine marks a graph that no engine runs, or an engine that declines a graph or its knobs. Nothing was queued,
// so the caller can go on to another engine or a simpler graph.
var ErrNoEngine = errors.New("no cuDNN engine")

// category returns the general status that a specific one refines.
func category(status int32) int32 { return status / 1000 * 1000 }

func check(r dynlib.Result) error {
	status := r.Status()
	if status == 0 {
		return nil
	}
	var last [2048]byte
	cudnnGetLastErrorString.Call(uintptr(unsafe.Pointer(&last)), uintptr(len(last)-1))
	err := &dynlib.Error{
		Call: r.Func.Name, Status: status, Name: cudnnGetErrorString.Call(uintptr(status)).Text(),
		Detail: strings.Join(strings.Fields(dynlib.GoString(&last[0])), " "),
	}
	switch {
	case status == statusOutOfMemory:
		err.Kind = driver.ErrOutOfMemory
	case status == statusCompilationFailed, category(status) == statusNotSupported:
		err.Kind = ErrNoEngine
	}
	return err
}

// Version returns the library's version, as 10000·major + 100·minor + patch.
func Version() (int, error) {
	if err := Library.Load(); err != nil {
		return 0, err
	}
	return int(cudnnGetVersion.Call().Value), nil
}

// A Handle queues cuDNN's work on a context's stream.
type Handle struct{ handle uintptr }

// New loads the library and returns a handle.
func New(c *driver.Context) (*Handle, error) {
	if err := Library.Load(); err != nil {
		return nil, err
	}
	h := new(Handle)
	if err := check(cudnnCreate.Call(uintptr(unsafe.Pointer(&h.handle)))); err != nil {
		return nil, err
	}
	if err := check(cudnnSetStream.Call(h.handle, c.Stream())); err != nil {
		return nil, errors.Join(err, h.Destroy())
	}
	return h, nil
}

// Destroy releases the handle.
func (h *Handle) Destroy() error { return check(cudnnDestroy.Call(h.handle)) }
