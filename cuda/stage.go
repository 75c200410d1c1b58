package cuda

import (
	"fmt"
	"slices"

	"github.com/opkiln/opkiln/cuda/internal/gpu"
	"github.com/opkiln/opkiln/internal/memory"
	"github.com/opkiln/opkiln/tensor"
)

// This file brings tensors of any strides into the forms that kernels take.

// addresses returns where t lies.
func addresses(t *tensor.Tensor) []byte {
	if t.Len() > 0 && t.Allocation().Addresses == nil {
		check(fmt.Errorf("the %v tensor on %v has been freed", t, t.Device()))
	}
	return t.Addresses()
}

// array returns t's span, or the absent array for nil.
func array(t *tensor.Tensor) gpu.Array {
	if t == nil {
		return gpu.Array{}
	}
	return gpu.Array{Bytes: addresses(t), Type: t.DType()}
}

// input returns t's elements in row-major order.
func (r *run) input(t *tensor.Tensor) gpu.Array {
	if t != nil && !t.IsContiguous() {
		t = r.copyOf(t, t.DType(), t.Shape(), nil)
	}
	return array(t)
}

// copyOf returns a temporary to which t has been broadcast.
func (r *run) copyOf(t *tensor.Tensor, dtype tensor.DType, shape, strides []int) *tensor.Tensor {
	copied := r.temporary(dtype, shape, strides)
	r.convert(copied, t)
	return copied
}

// output returns row-major memory for the elements of dst, apart from the other tensors.
func (r *run) output(dst *tensor.Tensor, others ...*tensor.Tensor) gpu.Array {
	if !dst.IsContiguous() || overlapsAny(dst, others...) {
		dst = r.standIn(dst, dst.DType(), nil)
	}
	return array(dst)
}

// standIn returns a temporary that is copied to dst at the end of the run.
func (r *run) standIn(dst *tensor.Tensor, dtype tensor.DType, strides []int) *tensor.Tensor {
	t := r.temporary(dtype, dst.Shape(), strides)
	r.staged = append(r.staged, [2]*tensor.Tensor{dst, t})
	return t
}

// sums is output for atomic additions: zeros of the working type, aligned for the widest access.
func sums[T float32 | float64](r *run, dst *tensor.Tensor, others ...*tensor.Tensor) []T {
	if dst.DType() != tensor.DTypeOf[T]() || !dst.IsContiguous() || !isAligned(dst, gpu.MaxAccess) || overlapsAny(dst, others...) {
		dst = r.standIn(dst, tensor.DTypeOf[T](), nil)
	}
	r.clear(addresses(dst))
	return memory.Cast[T](addresses(dst))
}

func overlapsAny(dst *tensor.Tensor, others ...*tensor.Tensor) bool {
	return slices.ContainsFunc(others, func(t *tensor.Tensor) bool { return t != nil && memory.Overlap(dst.Addresses(), t.Addresses()) })
}

func isAligned(t *tensor.Tensor, size int) bool {
	return memory.Address(t.Addresses())%uintptr(size) == 0
}

// isSameView reports whether two tensors have the same elements in the same places.
func isSameView(a, b *tensor.Tensor) bool {
	return memory.Address(a.Addresses()) == memory.Address(b.Addresses()) && a.DType().Size() == b.DType().Size() &&
		slices.Equal(a.Shape(), b.Shape()) && slices.Equal(a.Strides(), b.Strides())
}

// lanesFor returns the most elements that one access can take, from arrays of rows of the given length.
func lanesFor(row int, arrays ...gpu.Array) int {
	lanes := gpu.MaxLanes
	for _, a := range arrays {
		for size := a.Type.Size(); size > 0 && (lanes*size > gpu.MaxAccess || memory.Address(a.Bytes)%uintptr(lanes*size) != 0); {
			lanes /= 2
		}
	}
	for row%lanes != 0 {
		lanes /= 2
	}
	return lanes
}

// parts views complex numbers as real ones, along one more axis. Other tensors stay as they are.
func (r *run) parts(t *tensor.Tensor) *tensor.Tensor {
	if !t.DType().IsComplex() {
		return t
	}
	if t.Rank() == tensor.MaxRank {
		check(unsupported("complex tensors of rank %d", t.Rank()))
	}
	return r.view(addresses(t), t.DType().Part(), append(slices.Clone(t.Shape()), 2), append(doubled(t.Strides()), 1))
}

// part views the real (0) or the imaginary (1) parts of complex numbers that are not empty.
func (r *run) part(t *tensor.Tensor, which int) *tensor.Tensor {
	return r.view(addresses(t)[which*t.DType().Part().Size():], t.DType().Part(), t.Shape(), doubled(t.Strides()))
}

func doubled(strides []int) []int {
	strides = slices.Clone(strides)
	for i := range strides {
		strides[i] *= 2
	}
	return strides
}
