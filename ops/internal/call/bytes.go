package call

import (
	"github.com/opkiln/opkiln/internal/memory"
	"github.com/opkiln/opkiln/internal/scratch"
	"github.com/opkiln/opkiln/internal/strided"
	"github.com/opkiln/opkiln/tensor"
)

// Bytes is Values for an operator that only moves elements, and so keeps their bits in any dtype.
// Writing to the destinations does not change them.
func Bytes(c *Call, t *tensor.Tensor, destinations ...*tensor.Tensor) []byte {
	if t.IsContiguous() && !Overlaps(t, destinations...) {
		return t.Bytes()
	}
	dense := denseLike(c, t)
	c.Move(t.Shape(), dense, View(t))
	return dense.Bytes
}

// StagingBytes is Staging for such an operator, for FlushBytes.
func StagingBytes(c *Call, dst *tensor.Tensor, inputs ...*tensor.Tensor) []byte {
	if dst.IsContiguous() && !Overlaps(dst, inputs...) {
		return dst.Bytes()
	}
	return denseLike(c, dst).Bytes
}

// FlushBytes makes sure that dst holds the row-major elements from StagingBytes or Bytes, unless the call has failed.
func FlushBytes(c *Call, dst *tensor.Tensor, dense []byte) {
	if memory.Address(dense) != memory.Address(dst.Bytes()) {
		c.Move(dst.Shape(), View(dst), strided.Dense(dense, dst.DType().Size(), dst.Shape()))
	}
}

// WriteBytes is StagingBytes and FlushBytes around write, which produces all of dst's elements.
func WriteBytes(c *Call, dst *tensor.Tensor, write func(dense []byte), inputs ...*tensor.Tensor) {
	dense := StagingBytes(c, dst, inputs...)
	write(dense)
	FlushBytes(c, dst, dense)
}

// View describes a tensor in host memory to package strided.
func View(t *tensor.Tensor) strided.View {
	v := strided.View{Bytes: t.Bytes(), Width: t.DType().Size()}
	copy(v.Strides[:], t.Strides())
	return v
}

// Move copies between views that share no memory, unless the call has failed.
func (c *Call) Move(shape []int, dst, src strided.View) {
	if c.err == nil {
		c.Note(strided.Move(c.Context, shape, dst, src))
	}
}

func denseLike(c *Call, t *tensor.Tensor) strided.View {
	return strided.Dense(scratch.Take[byte](&c.Frame, t.Len()*t.DType().Size()), t.DType().Size(), t.Shape())
}
