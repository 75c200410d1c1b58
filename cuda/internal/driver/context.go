// Package driver binds the CUDA driver API: one device, one stream, memory, kernels and events.
//
// The driver keeps the current context per thread. So every call but Open, Do and Close belongs inside Do, and so
// does every call to cuBLAS, cuDNN or cuFFT.
package driver

import (
	"errors"
	"fmt"
	"math"
	"runtime"
	"sync"
	"unsafe"

	"github.com/opkiln/opkiln/cuda/internal/dynlib"
)

// Properties describe a device.
type Properties struct {
	Name            string
	Major, Minor    int // the compute capability
	Multiprocessors int
	DriverVersion   int // the newest CUDA that the driver runs, as 1000·major + 10·minor
}

// A Context is a device's primary context and a stream on it. Work runs in the order it was queued.
type Context struct {
	Properties

	mu      sync.Mutex
	device  int32
	current [1]uintptr // the context, as cuCtxSetCurrent's argument list; 0 once closed
	stream  uintptr
	pool    uintptr
	launch  launchFrame
}

var errClosed = errors.New("the GPU context is closed")

// Open loads the driver and opens the device with the given number.
func Open(ordinal int) (*Context, error) {
	if err := Library.Load(); err != nil {
		return nil, err
	}
	if err := check(cuInit.Call(0)); err != nil {
		return nil, err
	}
	var count int32
	if err := check(cuDeviceGetCount.Call(uintptr(unsafe.Pointer(&count)))); err != nil {
		return nil, err
	}
	if ordinal < 0 || ordinal >= int(count) {
		return nil, fmt.Errorf("there is no GPU %d: the driver sees %d", ordinal, count)
	}
	c := new(Context)
	if err := check(cuDeviceGet.Call(uintptr(unsafe.Pointer(&c.device)), uintptr(ordinal))); err != nil {
		return nil, err
	}
	if err := check(cuDevicePrimaryCtxRetain.Call(uintptr(unsafe.Pointer(&c.current[0])), uintptr(c.device))); err != nil {
		return nil, err
	}
	if err := c.Do(c.setUp); err != nil {
		return nil, errors.Join(err, check(cuDevicePrimaryCtxRelease.Call(uintptr(c.device))))
	}
	return c, nil
}

func (c *Context) setUp() error {
	if err := c.readProperties(); err != nil {
		return err
	}
	if err := check(cuDeviceGetDefaultMemPool.Call(uintptr(unsafe.Pointer(&c.pool)), uintptr(c.device))); err != nil {
		return err
	}
	// By default the pool gives its memory back at every synchronisation.
	keep := uint64(math.MaxUint64)
	if err := check(cuMemPoolSetAttribute.Call(c.pool, uintptr(poolReleaseThreshold), uintptr(unsafe.Pointer(&keep)))); err != nil {
		return err
	}
	return check(cuStreamCreate.Call(uintptr(unsafe.Pointer(&c.stream)), uintptr(streamNonBlocking)))
}

func (c *Context) readProperties() error {
	device := uintptr(c.device)
	var value int32
	for attribute, field := range map[int32]*int{
		attributeMajor: &c.Major, attributeMinor: &c.Minor, attributeMultiprocessors: &c.Multiprocessors,
	} {
		if err := check(cuDeviceGetAttribute.Call(uintptr(unsafe.Pointer(&value)), uintptr(attribute), device)); err != nil {
			return fmt.Errorf("attribute %d: %w", attribute, err)
		}
		*field = int(value)
	}
	var name [256]byte
	err := errors.Join(
		check(cuDeviceGetName.Call(uintptr(unsafe.Pointer(&name)), uintptr(len(name)-1), device)),
		check(cuDriverGetVersion.Call(uintptr(unsafe.Pointer(&value)))),
	)
	c.Name, c.DriverVersion = dynlib.GoString(&name[0]), int(value)
	return err
}

// Do runs f on a thread where the context is current. Calls from several goroutines take turns; they cannot nest.
func (c *Context) Do(f func() error) error {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.current[0] == 0 {
		return errClosed
	}
	runtime.LockOSThread()
	defer runtime.UnlockOSThread()
	if err := check(cuCtxSetCurrent.Call(c.current[:]...)); err != nil {
		return err
	}
	return f()
}

// Close waits for queued work and releases the context.
func (c *Context) Close() error {
	return c.Do(func() error {
		c.current[0] = 0
		return errors.Join(
			c.Trim(),
			check(cuStreamDestroy.Call(c.stream)),
			check(cuDevicePrimaryCtxRelease.Call(uintptr(c.device))),
		)
	})
}

// Stream returns the CUstream, for the vendor libraries.
func (c *Context) Stream() uintptr { return c.stream }

// Synchronize waits for all queued work, and reports a fault in it.
func (c *Context) Synchronize() error { return check(cuStreamSynchronize.Call(c.stream)) }
