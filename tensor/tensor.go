// Package tensor defines the strided arrays that operators read and write, and
// moves data between them.
package tensor

import (
	"fmt"
	"math"
	"slices"

	"github.com/opkiln/opkiln/internal/memory"
	"github.com/opkiln/opkiln/internal/strided"
)

const (
	// MaxRank is the most dimensions that a tensor can have.
	MaxRank = strided.MaxRank

	// MaxBytes bounds the size of a tensor: 16 TiB, or what an int can count.
	MaxBytes = min(1<<44, math.MaxInt)
)

// A Tensor is a view of memory as an array: element (i, j, …) lies
// i·strides[0] + j·strides[1] + … elements from the start. Strides may be zero or
// overlap, but are never negative. The view is immutable; the elements are not.
type Tensor struct {
	dtype   DType
	shape   []int
	strides []int
	len     int
	bytes   []byte

	allocation *Allocation // nil in host memory
}

// New allocates a row-major tensor of zeros.
func New(dtype DType, shape ...int) (*Tensor, error) {
	n, _, err := Extent(dtype, shape, nil)
	if err != nil {
		return nil, err
	}
	if size := n * dtype.Size(); !memory.Fits(size) {
		return nil, fmt.Errorf("tensor: shape %v of %v takes %d bytes, more than this machine has", slices.Clone(shape), dtype, size)
	}
	return FromBytes(dtype, memory.Alloc(n*dtype.Size()), shape, nil)
}

// Of wraps data, without copying, as a row-major tensor that holds all of it.
// With no shape, the tensor is a vector.
func Of[T Element](data []T, shape ...int) (*Tensor, error) {
	if shape == nil {
		shape = []int{len(data)}
	}
	t, err := Strided(data, shape, nil)
	if err == nil && t.len != len(data) {
		return nil, fmt.Errorf("tensor: shape %v holds %d elements, got %d", shape, t.len, len(data))
	}
	return t, err
}

// Strided wraps data, without copying, with strides counted in elements. Nil
// strides are row-major.
func Strided[T Element](data []T, shape, strides []int) (*Tensor, error) {
	return FromBytes(DTypeOf[T](), memory.Cast[byte](data), shape, strides)
}

// FromBytes is Strided for raw elements in the machine's byte order.
func FromBytes(dtype DType, data []byte, shape, strides []int) (*Tensor, error) {
	return describe(nil, dtype, data, shape, strides)
}

func describe(allocation *Allocation, dtype DType, data []byte, shape, strides []int) (*Tensor, error) {
	n, span, err := Extent(dtype, shape, strides)
	if err != nil {
		return nil, err
	}
	size := span * dtype.Size()
	if len(data) < size {
		return nil, fmt.Errorf("tensor: shape %v spans %d elements, got %d", slices.Clone(shape), span, len(data)/dtype.Size())
	}
	if align := dtype.Part().Size(); size > 0 && memory.Address(data)&uintptr(align-1) != 0 {
		return nil, fmt.Errorf("tensor: %v data must start at a multiple of %d bytes", dtype, align)
	}
	t := ofRank(len(shape))
	t.dtype, t.len, t.bytes, t.allocation = dtype, n, data[:size:size], allocation
	copy(t.shape, shape)
	if copy(t.strides, strides) == 0 {
		strided.RowMajor(t.strides, shape)
	}
	return t, nil
}

// ofRank returns a blank tensor. Up to the usual ranks, its shape and strides are part of the same allocation.
func ofRank(rank int) *Tensor {
	const usual = 6
	block := new(struct {
		Tensor
		dims [2 * usual]int
	})
	dims := block.dims[:]
	if rank > usual {
		dims = make([]int, 2*rank)
	}
	block.shape, block.strides = dims[:rank:rank], dims[rank:2*rank:2*rank]
	return &block.Tensor
}

// Must returns t, and panics on an error. It is for shapes that are constants.
func Must(t *Tensor, err error) *Tensor {
	if err != nil {
		panic(err)
	}
	return t
}

// Extent checks a tensor's description. It returns the number of elements, and
// the span: how many lie from the first to the last, gaps included.
func Extent(dtype DType, shape, strides []int) (n, span int, err error) {
	switch { // errors take copies, so that the caller's slices can stay on its stack
	case dtype.Size() == 0:
		return 0, 0, fmt.Errorf("tensor: %v is not an element type", dtype)
	case len(shape) > MaxRank:
		return 0, 0, fmt.Errorf("tensor: rank %d is above the limit of %d", len(shape), MaxRank)
	case len(strides) != 0 && len(strides) != len(shape):
		return 0, 0, fmt.Errorf("tensor: shape %v needs %d strides, got %v", slices.Clone(shape), len(shape), slices.Clone(strides))
	case slices.ContainsFunc(shape, isNegative):
		return 0, 0, fmt.Errorf("tensor: shape %v has a negative dimension", slices.Clone(shape))
	case slices.ContainsFunc(strides, isNegative):
		return 0, 0, fmt.Errorf("tensor: strides %v include a negative one", slices.Clone(strides))
	}
	// The limit holds for empty tensors too, so no product of dimensions overflows.
	limit := MaxBytes / dtype.Size()
	n, span = 1, 1
	for _, size := range shape {
		if size > limit/n {
			return 0, 0, fmt.Errorf("tensor: shape %v of %v is above the limit of %d bytes", slices.Clone(shape), dtype, MaxBytes)
		}
		n *= max(size, 1)
	}
	for axis, stride := range strides {
		steps := max(shape[axis]-1, 0)
		if stride > (limit-span)/max(steps, 1) {
			return 0, 0, fmt.Errorf("tensor: shape %v with strides %v spans more than the limit of %d bytes", slices.Clone(shape), slices.Clone(strides), MaxBytes)
		}
		span += steps * stride
	}
	switch {
	case slices.Contains(shape, 0):
		return 0, 0, nil
	case len(strides) == 0:
		return n, n, nil
	}
	return n, span, nil
}

func isNegative(v int) bool { return v < 0 }

// DType returns the type of the elements.
func (t *Tensor) DType() DType { return t.dtype }

// Rank returns the number of dimensions.
func (t *Tensor) Rank() int { return len(t.shape) }

// Shape returns the dimensions. The caller must not change them.
func (t *Tensor) Shape() []int { return t.shape }

// Strides returns the step of each dimension, in elements. The caller must not
// change them.
func (t *Tensor) Strides() []int { return t.strides }

// Len returns the number of elements.
func (t *Tensor) Len() int { return t.len }

// Span returns how many elements lie from the first to the last, gaps included.
func (t *Tensor) Span() int { return len(t.bytes) / max(t.dtype.Size(), 1) }

// Bytes returns the memory of the span, or nil if t is on a device.
func (t *Tensor) Bytes() []byte {
	if t.allocation != nil {
		return nil
	}
	return t.bytes
}

// IsContiguous reports whether the elements lie in row-major order with no gaps.
func (t *Tensor) IsContiguous() bool { return t.len == 0 || strided.IsRowMajor(t.shape, t.strides) }

// String describes t without its elements, as in "float32[2 3]".
func (t *Tensor) String() string {
	if t == nil {
		return "nil"
	}
	return fmt.Sprintf("%v%v", t.dtype, t.shape)
}

// Data returns the memory of t's span, or nil if T is not t's element type or t is on a device.
func Data[T Element](t *Tensor) []T {
	if t == nil || t.dtype != DTypeOf[T]() {
		return nil
	}
	return memory.Cast[T](t.Bytes())
}

// view describes t, broadcast to the given rank, to the strided-copy engine.
func (t *Tensor) view(rank int) strided.View {
	return strided.Broadcast(t.bytes, t.dtype.Size(), t.shape, t.strides, rank)
}
