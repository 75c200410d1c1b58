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
	shared int // the most dynamic shared memory asked for so far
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

// Launch queues a kernel whose one parameter is the struct at args, which is copied before Launch returns. Each of the
// grid's and the block's extents is at least 1, and shared is the bytes of dynamic shared memory.
// It does not allocate, but args escapes.
func (c *Context) Launch(f *Function, grid, block [3]int, shared int, args unsafe.Pointer) error {
	if err := c.queue(f, grid, block, shared, args); err != nil {
		return fmt.Errorf("kernel %s on %v blocks of %v threads with %d shared bytes: %w", f.name, grid, block, shared, err)
	}
	return nil
}

func (c *Context) queue(f *Function, grid, block [3]int, shared int, args unsafe.Pointer) error {
	if uint(grid[0]|grid[1]|grid[2]|block[0]|block[1]|block[2]|shared) > math.MaxInt32 {
		return errors.New("a size is out of range")
	}
	// A kernel must opt in to more than 48 KiB, static memory included.
	if shared > f.shared {
		if err := check(cuFuncSetAttribute.Call(f.handle, uintptr(maxDynamicShared), uintptr(shared))); err != nil {
			return err
		}
		f.shared = shared
	}
	frame := &c.launch
	frame.params[0] = args
	frame.args = [...]uintptr{
		f.handle,
		uintptr(grid[0]), uintptr(grid[1]), uintptr(grid[2]),
		uintptr(block[0]), uintptr(block[1]), uintptr(block[2]),
		uintptr(shared), c.stream, uintptr(unsafe.Pointer(&frame.params)), 0,
	}
	result := cuLaunchKernel.Call(frame.args[:]...)
	frame.params[0] = nil
	return check(result)
}
