package cuda

import (
	"errors"
	"fmt"
	"maps"
	"runtime"
	"weak"

	"github.com/opkiln/opkiln/internal/memory"
	"github.com/opkiln/opkiln/tensor"
)

// A heap tracks the memory of tensors, and frees that of those that the garbage collector has taken.
// The collector cannot see how full the device is, so the heap runs it whenever it has doubled.
type heap struct {
	held        map[uintptr]held
	bytes, next int
}

type held struct {
	owner  weak.Pointer[tensor.Allocation]
	memory []byte
}

const (
	// granule is the alignment of device memory, and the least that is allocated.
	granule = 256
	// leastCollection is the bytes that tensors may take before the first collection.
	leastCollection = 256 << 20
)

// Alloc is for tensor.NewOn.
func (d *Device) Alloc(size int) (a *tensor.Allocation, err error) {
	if size < 0 || size > tensor.MaxBytes {
		return nil, fmt.Errorf("%v: cannot allocate %d bytes", d, size)
	}
	err = d.enter(func(r *run) {
		h := &d.heap
		if h.bytes+size > max(h.next, leastCollection) {
			r.collect()
			h.next = 2 * (h.bytes + size)
		}
		addresses := r.alloc(size)
		a = &tensor.Allocation{Device: d, Addresses: addresses[:size]}
		if h.held == nil {
			h.held = map[uintptr]held{}
		}
		h.held[memory.Address(addresses)] = held{weak.Make(a), addresses}
		h.bytes += len(addresses)
	})
	return a, err
}

// Free releases the memory of tensors and of all their views at once, without waiting for the
// garbage collector. Using them afterwards is an error. It ignores tensors that are not on d.
func (d *Device) Free(tensors ...*tensor.Tensor) error {
	return d.enter(func(*run) {
		for _, t := range tensors {
			if t == nil || t.Device() != d {
				continue
			}
			address := memory.Address(t.Allocation().Addresses)
			if h, ok := d.heap.held[address]; ok && h.owner.Value() == t.Allocation() {
				delete(d.heap.held, address)
				t.Allocation().Addresses = nil
				d.heap.bytes -= len(h.memory)
				check(d.machine.free(h.memory))
			}
		}
	})
}

func (r *run) alloc(size int) []byte {
	size = max(size, granule)
	addresses, err := r.machine.alloc(size)
	if errors.Is(err, ErrOutOfMemory) {
		r.collect()
		addresses, err = r.machine.alloc(size)
	}
	if err != nil {
		check(fmt.Errorf("%v: allocating %d bytes: %w", r.Device, size, err))
	}
	return addresses
}

func (r *run) collect() {
	runtime.GC()
	check(r.heap.release(r.machine, func(h held) bool { return h.owner.Value() == nil }))
}

func (h *heap) release(m machine, unwanted func(held) bool) (err error) {
	maps.DeleteFunc(h.held, func(_ uintptr, one held) bool {
		if err != nil || !unwanted(one) {
			return false
		}
		h.bytes -= len(one.memory)
		err = m.free(one.memory)
		return true
	})
	return err
}
