package tensor

import "fmt"

// A Device is an accelerator with memory of its own, such as a *cuda.Device. An
// operator runs on the device that holds its tensors.
type Device interface {
	fmt.Stringer
	// Alloc returns size bytes, which hold anything.
	Alloc(size int) (*Allocation, error)
	// Convert is the function Convert, on checked tensors of which one or both are on this device.
	Convert(dst, src *Tensor) error
	// Run queues an operator's checked work. Jobs are private to this module.
	Run(job any) error
}

// An Allocation is memory of a Device. It lives while any tensor views it.
type Allocation struct {
	Device Device
	// Addresses lie in the device's memory: slice them, but never read or write them.
	Addresses []byte
}

// NewOn allocates a row-major tensor on a device, or in host memory for nil. On a
// device its elements are undefined.
func NewOn(device Device, dtype DType, shape ...int) (*Tensor, error) {
	if device == nil {
		return New(dtype, shape...)
	}
	n, _, err := Extent(dtype, shape, nil)
	if err != nil {
		return nil, err
	}
	allocation, err := device.Alloc(n * dtype.Size())
	if err != nil {
		return nil, err
	}
	return allocation.View(0, dtype, shape, nil)
}

// View is FromBytes for device memory, from a byte offset on.
func (a *Allocation) View(offset int, dtype DType, shape, strides []int) (*Tensor, error) {
	if offset < 0 || offset > len(a.Addresses) {
		return nil, fmt.Errorf("tensor: offset %d lies outside an allocation of %d bytes", offset, len(a.Addresses))
	}
	return describe(a, dtype, a.Addresses[offset:], shape, strides)
}

// To returns a row-major copy of t on a device, or in host memory for nil.
func (t *Tensor) To(device Device) (*Tensor, error) {
	dst, err := NewOn(device, t.dtype, t.shape...)
	if err == nil {
		err = Copy(nil, dst, t)
	}
	if err != nil {
		return nil, err
	}
	return dst, nil
}

// Device returns the device that holds t, or nil if it is in host memory.
func (t *Tensor) Device() Device {
	if t.allocation == nil {
		return nil
	}
	return t.allocation.Device
}

// Allocation returns the device memory that t views, or nil if it is in host memory.
func (t *Tensor) Allocation() *Allocation { return t.allocation }

// Addresses is Bytes, but also for a tensor on a device, where they must not be read or written.
func (t *Tensor) Addresses() []byte { return t.bytes }

// convertOnDevice is Convert for checked tensors that are not both in host memory.
func convertOnDevice(dst, src *Tensor) error {
	to, from := dst.Device(), src.Device()
	switch {
	case to == nil:
		return from.Convert(dst, src)
	case from == nil || from == to:
		return to.Convert(dst, src)
	}
	return fmt.Errorf("tensor: cannot copy from %v to %v; go through host memory", from, to)
}
