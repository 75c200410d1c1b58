package tensor

import (
	"fmt"
	"slices"

	"github.com/opkiln/opkiln/internal/strided"
)

// Permute returns a view whose dimension i is t's dimension axes[i].
func (t *Tensor) Permute(axes ...int) (*Tensor, error) {
	var shape, strides strided.Dims
	for axis, size := range t.shape {
		at := slices.Index(axes, axis)
		if at < 0 || len(axes) != t.Rank() {
			return nil, fmt.Errorf("tensor: %v is not an order of the axes of %v", slices.Clone(axes), t)
		}
		shape[at], strides[at] = size, t.strides[axis]
	}
	return describe(t.allocation, t.dtype, t.bytes, shape[:t.Rank()], strides[:t.Rank()])
}

// Slice returns a view of the indices lo ≤ i < hi along one axis.
func (t *Tensor) Slice(axis, lo, hi int) (*Tensor, error) {
	if axis < 0 || axis >= t.Rank() || lo < 0 || lo > hi || hi > t.shape[axis] {
		return nil, fmt.Errorf("tensor: %v has no range [%d, %d) along axis %d", t, lo, hi, axis)
	}
	shape := append(make([]int, 0, MaxRank), t.shape...)
	shape[axis] = hi - lo
	start := min(lo*t.strides[axis]*t.dtype.Size(), len(t.bytes)) // an empty view may start past the end
	return describe(t.allocation, t.dtype, t.bytes[start:], shape, t.strides)
}

// Reshape returns a view of a contiguous tensor's elements in another shape.
func (t *Tensor) Reshape(shape ...int) (*Tensor, error) {
	n, _, err := Extent(t.dtype, shape, nil)
	switch {
	case err != nil:
		return nil, err
	case n != t.len:
		return nil, fmt.Errorf("tensor: shape %v holds %d elements, but %v has %d", slices.Clone(shape), n, t, t.len)
	case !t.IsContiguous():
		return nil, fmt.Errorf("tensor: cannot reshape %v with strides %v; copy it first", t, t.strides)
	}
	return describe(t.allocation, t.dtype, t.bytes, shape, nil)
}

// BroadcastsTo reports whether t's shape, right-aligned and with its dimensions
// of size 1 repeated, can become shape.
func (t *Tensor) BroadcastsTo(shape []int) bool {
	lead := len(shape) - t.Rank()
	if lead < 0 {
		return false
	}
	for axis, size := range t.shape {
		if size != 1 && size != shape[lead+axis] {
			return false
		}
	}
	return true
}

// BroadcastShape appends to buffer[:0] the least shape to which both a and b
// broadcast, and reports whether there is one. a may be buffer itself.
func BroadcastShape(buffer, a, b []int) ([]int, bool) {
	shape := buffer[:0]
	shape = append(shape, a...)
	for len(shape) < len(b) {
		shape = slices.Insert(shape, 0, 1)
	}
	tail := shape[len(shape)-len(b):]
	for axis, size := range b {
		if tail[axis] == 1 {
			tail[axis] = size
		} else if size != 1 && size != tail[axis] {
			return nil, false
		}
	}
	return shape, true
}
