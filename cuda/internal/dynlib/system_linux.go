//go:build amd64 || arm64

package dynlib

import (
	"runtime"

	"github.com/ebitengine/purego"
)

var errPlatform error

func open(path string) (uintptr, error) {
	// The linker keeps the reason for a failure per thread.
	runtime.LockOSThread()
	defer runtime.UnlockOSThread()
	return purego.Dlopen(path, purego.RTLD_LAZY|purego.RTLD_LOCAL)
}

func lookup(handle uintptr, symbol string) uintptr {
	address, _ := purego.Dlsym(handle, symbol) // it can only be absent, and then it is 0
	return address
}

func call(address uintptr, args []uintptr) uintptr {
	result, _, _ := purego.SyscallN(address, args...)
	return result
}
