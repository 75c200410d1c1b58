package cuda

import (
	"unsafe"

	"github.com/opkiln/opkiln/cuda/internal/gpu"
)

// CompilerOptions are those that NVRTC gets.
var CompilerOptions = compilerOptions

// A Launcher runs a version of a kernel on its arguments.
type Launcher func(k gpu.Kernel, v gpu.Version, arguments unsafe.Pointer, blocks, size int) error

// EmulateWith returns an emulated device whose kernels something else runs.
func EmulateWith(launch Launcher) *Device {
	return &Device{name: "cuda:test", machine: redirected{newEmulator(), launch}}
}

type redirected struct {
	*emulator
	launcher Launcher
}

func (r redirected) launch(k gpu.Kernel, blocks, size int) error {
	v, arguments := gpu.VersionOf(k, size)
	return r.launcher(k, v, arguments, blocks, size)
}
