package driver

import (
	"errors"
	"fmt"
	"runtime"
	"unsafe"
)

// A Ptr is an address on the device.
type Ptr uint64

// Alloc returns memory aligned to 256 bytes, which work queued from now on may use. For no bytes it returns 0.
func (c *Context) Alloc(bytes int) (Ptr, error) {
	if bytes == 0 {
		return 0, nil
	}
	var p Ptr
	if err := check(cuMemAllocFromPoolAsync.Call(uintptr(unsafe.Pointer(&p)), uintptr(bytes), c.pool, c.stream)); err != nil {
		return 0, fmt.Errorf("allocating %d bytes on the GPU: %w", bytes, err)
	}
	return p, nil
}

// Free returns memory to the pool once the work queued so far is done. It ignores 0.
func (c *Context) Free(p Ptr) error {
	if p == 0 {
		return nil
	}
	return check(cuMemFreeAsync.Call(uintptr(p), c.stream))
}

// Trim waits for queued work and gives the pool's unused memory back to the device.
func (c *Context) Trim() error {
	if err := c.Synchronize(); err != nil {
		return err
	}
	return check(cuMemPoolTrimTo.Call(c.pool, 0))
}

// Upload copies src to the device after the queued work, and waits.
func (c *Context) Upload(dst Ptr, src []byte) error { return c.transfer(dst, src, c.queueUpload) }

// Download fills dst from the device after the queued work, and waits.
func (c *Context) Download(dst []byte, src Ptr) error { return c.transfer(src, dst, c.queueDownload) }

func (c *Context) queueUpload(device Ptr, host []byte) error {
	return check(cuMemcpyHtoDAsync.Call(uintptr(device), uintptr(unsafe.Pointer(&host[0])), uintptr(len(host)), c.stream))
}

func (c *Context) queueDownload(device Ptr, host []byte) error {
	return check(cuMemcpyDtoHAsync.Call(uintptr(unsafe.Pointer(&host[0])), uintptr(device), uintptr(len(host)), c.stream))
}

// transfer waits because the driver may use the host's memory until the copy is done.
func (c *Context) transfer(device Ptr, host []byte, queue func(Ptr, []byte) error) error {
	defer runtime.KeepAlive(host)
	if len(host) > 0 {
		if err := queue(device, host); err != nil {
			return err
		}
	}
	return c.Synchronize()
}

// Set queues the filling of count bytes.
func (c *Context) Set(dst Ptr, value byte, count int) error {
	if count == 0 {
		return nil
	}
	return check(cuMemsetD8Async.Call(uintptr(dst), uintptr(value), uintptr(count), c.stream))
}

// Pinned is page-locked host memory that kernels can address too.
type Pinned struct {
	Bytes  []byte
	Device Ptr
}

// AllocPinned returns at least one byte of pinned memory.
func (c *Context) AllocPinned(bytes int) (Pinned, error) {
	var host *byte
	if err := check(cuMemHostAlloc.Call(uintptr(unsafe.Pointer(&host)), uintptr(max(bytes, 1)), uintptr(hostAllocMapped))); err != nil {
		return Pinned{}, fmt.Errorf("pinning %d bytes: %w", bytes, err)
	}
	p := Pinned{Bytes: unsafe.Slice(host, max(bytes, 1))}
	if err := check(cuMemHostGetDevicePointer.Call(uintptr(unsafe.Pointer(&p.Device)), uintptr(unsafe.Pointer(host)), 0)); err != nil {
		return Pinned{}, errors.Join(err, p.Free())
	}
	return p, nil
}

// Free releases the memory at once: no queued work may still use it.
func (p Pinned) Free() error {
	return check(cuMemFreeHost.Call(uintptr(unsafe.Pointer(unsafe.SliceData(p.Bytes)))))
}
