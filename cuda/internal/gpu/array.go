package gpu

import (
	"fmt"

	"github.com/opkiln/opkiln/internal/memory"
	"github.com/opkiln/opkiln/tensor"
)

// An Array is elements of a real dtype, which a kernel reads and writes in a working type
// by the rules of tensor.Convert. One whose Type is Invalid stands for an absent tensor.
type Array struct {
	Bytes []byte
	Type  tensor.DType `gpu:"fixed"`
}

const (
	// MaxLanes is the most elements in one access.
	MaxLanes = 8
	// MaxAccess is the most bytes in one access.
	MaxAccess = 16
)

// Load returns element i.
func Load[T tensor.Working](a Array, i int) T { return LoadLanes[T](a, i, 1)[0] }

// Store sets element i.
func Store[T tensor.Working](a Array, i int, value T) { StoreLanes(a, i, 1, [MaxLanes]T{value}) }

// LoadLanes returns the elements from i on, and zeros, in one access. lanes is a fixed
// power of two, and the access is aligned to its size.
func LoadLanes[T tensor.Working](a Array, i, lanes int) (values [MaxLanes]T) {
	tensor.Decode(values[:lanes], a.Type, a.access(i, lanes))
	return values
}

// StoreLanes is the reverse of LoadLanes.
func StoreLanes[T tensor.Working](a Array, i, lanes int, values [MaxLanes]T) {
	tensor.Encode(a.access(i, lanes), a.Type, values[:lanes])
}

// AddLanes adds atomically to the sums from i on, which are aligned as for LoadLanes.
func AddLanes[T float32 | float64](sums []T, i, lanes int, values [MaxLanes]T) {
	requireAligned(memory.Address(sums[i:]), min(lanes*memory.SizeOf[T](), MaxAccess))
	for lane, v := range values[:lanes] {
		sums[i+lane] += v // the emulated threads take turns
	}
}

func (a Array) access(i, lanes int) []byte {
	size := a.Type.Size()
	bytes := a.Bytes[i*size : (i+lanes)*size : len(a.Bytes)]
	requireAligned(memory.Address(bytes), lanes*size)
	return bytes
}

func requireAligned(address uintptr, size int) {
	if size > MaxAccess || size&(size-1) != 0 || address%uintptr(size) != 0 {
		panic(fmt.Sprintf("misaligned access of %d bytes", size))
	}
}
