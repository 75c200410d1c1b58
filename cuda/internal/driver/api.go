package driver

import (
	"errors"
	"slices"
	"unsafe"

	"github.com/opkiln/opkiln/cuda/internal/dynlib"
)

// Library is the driver's own library.
var Library = &dynlib.Library{
	Name:    "the NVIDIA driver",
	Sonames: []string{"libcuda.so.1"},
	Headers: []string{"cuda.h"},
	Remedy:  "install a driver for CUDA 12 or later (in a container, pass the GPU through)",
}

var (
	cuInit                    = Library.Func("cuInit", "i32")
	cuGetErrorName            = Library.Func("cuGetErrorName", "i32 *ptr")
	cuGetErrorString          = Library.Func("cuGetErrorString", "i32 *ptr")
	cuDriverGetVersion        = Library.Func("cuDriverGetVersion", "*i32")
	cuDeviceGetCount          = Library.Func("cuDeviceGetCount", "*i32")
	cuDeviceGet               = Library.Func("cuDeviceGet", "*i32 i32")
	cuDeviceGetName           = Library.Func("cuDeviceGetName", "*i8 i32 i32")
	cuDeviceGetAttribute      = Library.Func("cuDeviceGetAttribute", "*i32 i32 i32")
	cuDevicePrimaryCtxRetain  = Library.Func("cuDevicePrimaryCtxRetain", "*ptr i32")
	cuDevicePrimaryCtxRelease = Library.Func("cuDevicePrimaryCtxRelease_v2", "i32")
	cuCtxSetCurrent           = Library.Func("cuCtxSetCurrent", "ptr")

	cuStreamCreate      = Library.Func("cuStreamCreate", "*ptr i32")
	cuStreamDestroy     = Library.Func("cuStreamDestroy_v2", "ptr")
	cuStreamSynchronize = Library.Func("cuStreamSynchronize", "ptr")

	cuDeviceGetDefaultMemPool = Library.Func("cuDeviceGetDefaultMemPool", "*ptr i32")
	cuMemPoolSetAttribute     = Library.Func("cuMemPoolSetAttribute", "ptr i32 ptr")
	cuMemPoolTrimTo           = Library.Func("cuMemPoolTrimTo", "ptr i64")
	cuMemAllocFromPoolAsync   = Library.Func("cuMemAllocFromPoolAsync", "*i64 i64 ptr ptr")
	cuMemFreeAsync            = Library.Func("cuMemFreeAsync", "i64 ptr")
	cuMemHostAlloc            = Library.Func("cuMemHostAlloc", "*ptr i64 i32")
	cuMemHostGetDevicePointer = Library.Func("cuMemHostGetDevicePointer_v2", "*i64 ptr i32")
	cuMemFreeHost             = Library.Func("cuMemFreeHost", "ptr")
	cuMemcpyHtoDAsync         = Library.Func("cuMemcpyHtoDAsync_v2", "i64 ptr i64 ptr")
	cuMemcpyDtoHAsync         = Library.Func("cuMemcpyDtoHAsync_v2", "ptr i64 i64 ptr")
	cuMemsetD8Async           = Library.Func("cuMemsetD8Async", "i64 i8 i64 ptr")

	cuModuleLoadData    = Library.Func("cuModuleLoadData", "*ptr ptr")
	cuModuleUnload      = Library.Func("cuModuleUnload", "ptr")
	cuModuleGetFunction = Library.Func("cuModuleGetFunction", "*ptr ptr *i8")
	cuLaunchKernel      = Library.Func("cuLaunchKernel", "ptr i32 i32 i32 i32 i32 i32 i32 ptr *ptr *ptr")

	cuEventCreate      = Library.Func("cuEventCreate", "*ptr i32")
	cuEventDestroy     = Library.Func("cuEventDestroy_v2", "ptr")
	cuEventRecord      = Library.Func("cuEventRecord", "ptr ptr")
	cuEventSynchronize = Library.Func("cuEventSynchronize", "ptr")
	cuEventElapsedTime = Library.Func("cuEventElapsedTime_v2", "*f32 ptr ptr").Or("cuEventElapsedTime")
)

var (
	attributeMultiprocessors = Library.Const("CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT", 16)
	attributeMajor           = Library.Const("CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR", 75)
	attributeMinor           = Library.Const("CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR", 76)

	streamNonBlocking    = Library.Const("CU_STREAM_NON_BLOCKING", 1)
	eventDefault         = Library.Const("CU_EVENT_DEFAULT", 0)
	poolReleaseThreshold = Library.Const("CU_MEMPOOL_ATTR_RELEASE_THRESHOLD", 4)
	hostAllocMapped      = Library.Const("CU_MEMHOSTALLOC_DEVICEMAP", 2)

	statusOutOfMemory = Library.Const("CUDA_ERROR_OUT_OF_MEMORY", 2)
	statusFaults      = []int32{
		Library.Const("CUDA_ERROR_ECC_UNCORRECTABLE", 214),
		Library.Const("CUDA_ERROR_CONTAINED", 226),
		Library.Const("CUDA_ERROR_ILLEGAL_ADDRESS", 700),
		Library.Const("CUDA_ERROR_LAUNCH_TIMEOUT", 702),
		Library.Const("CUDA_ERROR_ASSERT", 710),
		Library.Const("CUDA_ERROR_HARDWARE_STACK_ERROR", 714),
		Library.Const("CUDA_ERROR_ILLEGAL_INSTRUCTION", 715),
		Library.Const("CUDA_ERROR_MISALIGNED_ADDRESS", 716),
		Library.Const("CUDA_ERROR_INVALID_ADDRESS_SPACE", 717),
		Library.Const("CUDA_ERROR_INVALID_PC", 718),
		Library.Const("CUDA_ERROR_LAUNCH_FAILED", 719),
		Library.Const("CUDA_ERROR_TENSOR_MEMORY_LEAK", 721),
		Library.Const("CUDA_ERROR_MPS_CLIENT_TERMINATED", 810),
		Library.Const("CUDA_ERROR_EXTERNAL_DEVICE", 911),
	}
)

var (
	// ErrOutOfMemory marks a failed allocation, here or in a vendor library. The context stays usable.
	ErrOutOfMemory = errors.New("out of GPU memory")
	// ErrFault marks a sticky error, such as a kernel's bad address. Every later call fails alike, and only a new
	// process can use the device again. Vendor libraries hide it behind their own statuses; Synchronize reveals it.
	ErrFault = errors.New("the GPU context has faulted")
)

func check(r dynlib.Result) error {
	status := r.Status()
	if status == 0 {
		return nil
	}
	err := &dynlib.Error{
		Call: r.Func.Name, Status: status,
		Name: describe(cuGetErrorName, status), Detail: describe(cuGetErrorString, status),
	}
	switch {
	case status == statusOutOfMemory:
		err.Kind = ErrOutOfMemory
	case slices.Contains(statusFaults, status):
		err.Kind = ErrFault
	}
	return err
}

func describe(f *dynlib.Func, status int32) string {
	var text *byte
	if f.Call(uintptr(status), uintptr(unsafe.Pointer(&text))).Status() != 0 {
		return "unknown status"
	}
	return dynlib.GoString(text)
}
