package call

import (
	"github.com/opkiln/opkiln/internal/memory"
	"github.com/opkiln/opkiln/internal/simd"
	"github.com/opkiln/opkiln/tensor"
)

// This file serves the operators that widen halves as they go, where Values and Staging would copy all of a tensor.

// HalfKernels returns those between a half type and float32, or nil for any other dtype.
func HalfKernels(dtype tensor.DType) *simd.HalfKernels {
	kernels, _ := halfKernels[float32](dtype)
	return kernels
}

// halfKernels returns those between a dtype and T, or nils unless that is from a half type to float32.
func halfKernels[T simd.Float](dtype tensor.DType) (*simd.HalfKernels, *simd.RowKernels[float32]) {
	switch single := memory.SizeOf[T]() == 4; {
	case single && dtype == tensor.Float16:
		return &simd.Best.F16, &simd.Best.F16Rows
	case single && dtype == tensor.BFloat16:
		return &simd.Best.BF16, &simd.Best.BF16Rows
	}
	return nil, nil
}

// RowsInPlace returns the memory of t, with its strides, if there are kernels that read its dtype.
func RowsInPlace[T simd.Float](t *tensor.Tensor) (rows simd.Rows[T], ok bool) {
	if t.DType() == tensor.DTypeOf[T]() {
		return simd.RowsOf(memory.Cast[T](t.Bytes())), true
	}
	_, halves := halfKernels[T](t.DType())
	kernels, _ := any(halves).(*simd.RowKernels[T])
	return simd.Rows[T]{RowKernels: kernels, Bytes: t.Bytes(), Size: 2}, kernels != nil && kernels.Gather != nil
}

// ReadsAsStored reports whether Rows leaves the dtype of t as it is.
func ReadsAsStored[T simd.Float](t *tensor.Tensor, width int) bool {
	rows, ok := RowsInPlace[T](t)
	return ok && (rows.Size > 2 || width%simd.HalfUnit == 0)
}

// Rows is Values for kernels that read rows of the given width.
func Rows[T simd.Float](c *Call, t *tensor.Tensor, width int) simd.Rows[T] {
	if !ReadsAsStored[T](t, width) {
		return simd.RowsOf(Values[T](c, t))
	}
	rows, _ := RowsInPlace[T](t)
	rows.Bytes = Bytes(c, t)
	return rows
}

// Reading is Values for a tensor that is read piece by piece.
func Reading[T simd.Float](c *Call, t *tensor.Tensor) simd.Stream[T] {
	if half, _ := halfKernels[T](t.DType()); half != nil {
		return simd.Stream[T]{Halves: memory.Cast[uint16](Bytes(c, t)), Half: half}
	}
	return simd.StreamOf(Values[T](c, t))
}

// Writing is Staging for a tensor that is written piece by piece, for FlushStream.
func Writing[T simd.Float](c *Call, dst *tensor.Tensor, inputs ...*tensor.Tensor) simd.Stream[T] {
	if half, _ := halfKernels[T](dst.DType()); half != nil {
		return simd.Stream[T]{Halves: memory.Cast[uint16](StagingBytes(c, dst, inputs...)), Half: half}
	}
	return simd.StreamOf(Staging[T](c, dst, inputs...))
}

// FlushStream makes sure that dst holds what was written to the stream from Writing, unless the call has failed.
func FlushStream[T simd.Float](c *Call, dst *tensor.Tensor, s simd.Stream[T]) {
	if s.Half != nil {
		FlushBytes(c, dst, memory.Cast[byte](s.Halves))
	} else {
		Flush(c, dst, s.Values)
	}
}
