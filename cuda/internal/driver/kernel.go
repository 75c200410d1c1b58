package driver

import (
	"errors"
	"fmt"
	"math"
	"unsafe"

	"github.com/opkiln/opkiln/cuda/internal/dynlib"
)

// A Module is compiled code on the device.
type Module struct{ handle uintptr }

// LoadModule loads a cubin.
func (c *Context) LoadModule(cubin []byte) (*Module, error) {
	if len(cubin) == 0 {
		return nil, errors.New("the cubin is empty")
	}
	m := new(Module)
	if err := check(cuModuleLoadData.Call(uintptr(unsafe.Pointer(&m.handle)), uintptr(unsafe.Pointer(&cubin[0])))); err != nil {
		return nil, err
	}
	return m, nil
}

// Unload releases the module and its functions.
func (m *Module) Unload() error { return check(cuModuleUnload.Call(m.handle)) }

// A Function is a kernel.
type Function struct {
	name   string
	handle uintptr
}

// Function returns the kernel declared extern "C" with that name.
func (m *Module) Function(name string) (*Function, error) {
	f := &Function{name: name}
	err := check(cuModuleGetFunction.Call(uintptr(unsafe.Pointer(&f.handle)), m.handle, uintptr(unsafe.Pointer(dynlib.CString(name)))))
	if err != nil {
		return nil, fmt.Errorf("kernel %s: %w", name, err)
	}
	return f, nil
}

// A launchFrame holds a launch's arguments on the heap, where they do not move.
type launchFrame struct {
	args   [11]uintptr
	params [1]unsafe.Pointer
}

// Launch queues blocks of size threads of a kernel whose one parameter is the struct at args, which is copied before
// Launch returns. It does not allocate, but args escapes.
func (c *Context) Launch(f *Function, blocks, size int, args unsafe.Pointer) error {
	if uint(blocks|size) > math.MaxInt32 {
		return fmt.Errorf("kernel %s: %d blocks of %d threads are out of range", f.name, blocks, size)
	}
	frame := &c.launch
	frame.params[0] = args
	frame.args = [...]uintptr{
		f.handle,
		uintptr(blocks), 1, 1,
		uintptr(size), 1, 1,
		0, c.stream, uintptr(unsafe.Pointer(&frame.params)), 0,
	}
	result := cuLaunchKernel.Call(frame.args[:]...)
	frame.params[0] = nil
	if err := check(result); err != nil {
		return fmt.Errorf("kernel %s on %d blocks of %d threads: %w", f.name, blocks, size, err)
	}
	return nil
}
