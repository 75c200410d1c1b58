// Package nvrtc compiles CUDA C++ at run time. It needs no GPU, and is safe for concurrent calls.
package nvrtc

import (
	"errors"
	"fmt"
	"strings"
	"unsafe"

	"github.com/opkiln/opkiln/cuda/internal/dynlib"
)

// Library is NVRTC, of CUDA 13 or 12.
var Library = &dynlib.Library{
	Name:       "NVRTC",
	Sonames:    []string{"libnvrtc.so.13", "libnvrtc.so.12"},
	Headers:    []string{"nvrtc.h"},
	Remedy:     "install the CUDA toolkit, PyTorch for CUDA or conda-forge's cuda-nvrtc",
	Companions: []string{"libnvrtc-builtins.so.13.*", "libnvrtc-builtins.so.12.*"},
}

var (
	nvrtcVersion           = Library.Func("nvrtcVersion", "*i32 *i32")
	nvrtcGetErrorString    = Library.Func("nvrtcGetErrorString", "i32 -> *i8")
	nvrtcCreateProgram     = Library.Func("nvrtcCreateProgram", "*ptr *i8 *i8 i32 *ptr *ptr")
	nvrtcDestroyProgram    = Library.Func("nvrtcDestroyProgram", "*ptr")
	nvrtcCompileProgram    = Library.Func("nvrtcCompileProgram", "ptr i32 *ptr")
	nvrtcGetProgramLogSize = Library.Func("nvrtcGetProgramLogSize", "ptr *i64")
	nvrtcGetProgramLog     = Library.Func("nvrtcGetProgramLog", "ptr *i8")
	nvrtcGetCUBINSize      = Library.Func("nvrtcGetCUBINSize", "ptr *i64")
	nvrtcGetCUBIN          = Library.Func("nvrtcGetCUBIN", "ptr *i8")
)

func check(r dynlib.Result) error {
	if r.Status() == 0 {
		return nil
	}
	return &dynlib.Error{Call: r.Func.Name, Status: r.Status(), Name: nvrtcGetErrorString.Call(uintptr(r.Status())).Text()}
}

// Version returns the CUDA release that the compiler belongs to.
func Version() (major, minor int, err error) {
	if err := Library.Load(); err != nil {
		return 0, 0, err
	}
	var v [2]int32
	err = check(nvrtcVersion.Call(uintptr(unsafe.Pointer(&v[0])), uintptr(unsafe.Pointer(&v[1]))))
	return int(v[0]), int(v[1]), err
}

// Compile returns the cubin of source for a compute capability, such as 90 for sm_90. The error holds the compiler's
// log, which calls the source by name.
func Compile(source, name string, sm int, options ...string) (cubin []byte, err error) {
	if err := Library.Load(); err != nil {
		return nil, err
	}
	var program uintptr
	if err := check(nvrtcCreateProgram.Call(uintptr(unsafe.Pointer(&program)),
		uintptr(unsafe.Pointer(dynlib.CString(source))), uintptr(unsafe.Pointer(dynlib.CString(name))), 0, 0, 0)); err != nil {
		return nil, err
	}
	defer func() { err = errors.Join(err, check(nvrtcDestroyProgram.Call(uintptr(unsafe.Pointer(&program))))) }()

	argv := []*byte{dynlib.CString(fmt.Sprintf("--gpu-architecture=sm_%d", sm))}
	for _, option := range options {
		argv = append(argv, dynlib.CString(option))
	}
	if err := check(nvrtcCompileProgram.Call(program, uintptr(len(argv)), uintptr(unsafe.Pointer(&argv[0])))); err != nil {
		log, logErr := output(program, nvrtcGetProgramLogSize, nvrtcGetProgramLog)
		return nil, errors.Join(fmt.Errorf("compiling %s for sm_%d: %w\n%s", name, sm, err, strings.TrimRight(string(log), "\x00\n")), logErr)
	}
	return output(program, nvrtcGetCUBINSize, nvrtcGetCUBIN)
}

func output(program uintptr, getSize, get *dynlib.Func) ([]byte, error) {
	var size int
	if err := check(getSize.Call(program, uintptr(unsafe.Pointer(&size)))); err != nil || size == 0 {
		return nil, err
	}
	data := make([]byte, size)
	return data, check(get.Call(program, uintptr(unsafe.Pointer(&data[0]))))
}
