// Package cublas multiplies row-major matrices through cuBLAS. Every call belongs inside the context's Do.
package cublas

import (
	"errors"
	"unsafe"

	"github.com/opkiln/opkiln/cuda/internal/driver"
	"github.com/opkiln/opkiln/cuda/internal/dynlib"
	"github.com/opkiln/opkiln/tensor"
)

// Library is cuBLAS, of CUDA 13 or 12.
var Library = &dynlib.Library{
	Name:       "cuBLAS",
	Sonames:    []string{"libcublas.so.13", "libcublas.so.12"},
	Headers:    []string{"cublas_v2.h"},
	Remedy:     "install the CUDA toolkit, PyTorch for CUDA or conda-forge's libcublas",
	Companions: []string{"libcublasLt.so.1[23]"},
}

var (
	cublasGetStatusName        = Library.Func("cublasGetStatusName", "i32 -> *i8")
	cublasGetStatusString      = Library.Func("cublasGetStatusString", "i32 -> *i8")
	cublasCreate               = Library.Func("cublasCreate_v2", "*ptr")
	cublasDestroy              = Library.Func("cublasDestroy_v2", "ptr")
	cublasSetStream            = Library.Func("cublasSetStream_v2", "ptr ptr")
	cublasSetWorkspace         = Library.Func("cublasSetWorkspace_v2", "ptr ptr i64")
	cublasSetMathMode          = Library.Func("cublasSetMathMode", "ptr i32")
	cublasGemmEx               = Library.Func("cublasGemmEx", "ptr i32 i32 i32 i32 i32 ptr  ptr i32 i32  ptr i32 i32  ptr  ptr i32 i32  i32 i32")
	cublasGemmStridedBatchedEx = Library.Func("cublasGemmStridedBatchedEx",
		"ptr i32 i32 i32 i32 i32 ptr  ptr i32 i32 i64  ptr i32 i32 i64  ptr  ptr i32 i32 i64  i32 i32 i32")
)

var (
	statusOutOfMemory  = Library.Const("CUBLAS_STATUS_ALLOC_FAILED", 3)
	statusNotSupported = Library.Const("CUBLAS_STATUS_NOT_SUPPORTED", 15)

	fullPrecisionSums = Library.Const("CUBLAS_DEFAULT_MATH | CUBLAS_MATH_DISALLOW_REDUCED_PRECISION_REDUCTION", 16)
	defaultAlgorithm  = Library.Const("CUBLAS_GEMM_DEFAULT", -1)
	computeFloat32    = Library.Const("CUBLAS_COMPUTE_32F", 68)
	computeFloat64    = Library.Const("CUBLAS_COMPUTE_64F", 70)
	computeTF32       = Library.Const("CUBLAS_COMPUTE_32F_FAST_TF32", 77)

	transposition = map[bool]int32{false: Library.Const("CUBLAS_OP_N", 0), true: Library.Const("CUBLAS_OP_T", 1)}
	dataTypes     = map[tensor.DType]int32{
		tensor.Float16:  Library.Const("CUDA_R_16F", 2),
		tensor.BFloat16: Library.Const("CUDA_R_16BF", 14),
		tensor.Float32:  Library.Const("CUDA_R_32F", 0),
		tensor.Float64:  Library.Const("CUDA_R_64F", 1),
	}
)

func check(r dynlib.Result) error {
	status := r.Status()
	if status == 0 {
		return nil
	}
	return &dynlib.Error{
		Call: r.Func.Name, Status: status,
		Name: cublasGetStatusName.Call(uintptr(status)).Text(), Detail: cublasGetStatusString.Call(uintptr(status)).Text(),
		Kind: map[int32]error{statusOutOfMemory: driver.ErrOutOfMemory, statusNotSupported: errors.ErrUnsupported}[status],
	}
}

// workspaceBytes is what NVIDIA recommends for Hopper, which needs the most. Less rules out some kernels.
const workspaceBytes = 32 << 20

// A Handle queues cuBLAS's work on a context's stream.
type Handle struct {
	context   *driver.Context
	handle    uintptr
	workspace driver.Ptr

	// The arguments of a product are kept here, on the heap, where they do not move.
	args   [23]uintptr
	single [2]float32
	double [2]float64
}

// New loads the library and returns a handle.
func New(c *driver.Context) (*Handle, error) {
	if err := Library.Load(); err != nil {
		return nil, err
	}
	h := &Handle{context: c}
	if err := check(cublasCreate.Call(uintptr(unsafe.Pointer(&h.handle)))); err != nil {
		return nil, err
	}
	if err := h.setUp(); err != nil {
		return nil, errors.Join(err, h.Destroy())
	}
	return h, nil
}

func (h *Handle) setUp() (err error) {
	if h.workspace, err = h.context.Alloc(workspaceBytes); err != nil {
		return err
	}
	return errors.Join(
		check(cublasSetStream.Call(h.handle, h.context.Stream())), // first, as it resets the workspace
		check(cublasSetWorkspace.Call(h.handle, uintptr(h.workspace), workspaceBytes)),
		check(cublasSetMathMode.Call(h.handle, uintptr(fullPrecisionSums))),
	)
}

// Destroy releases the handle and its workspace.
func (h *Handle) Destroy() error {
	return errors.Join(check(cublasDestroy.Call(h.handle)), h.context.Free(h.workspace))
}
