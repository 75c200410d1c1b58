package call

import (
	"github.com/opkiln/opkiln/internal/memory"
	"github.com/opkiln/opkiln/internal/scratch"
	"github.com/opkiln/opkiln/tensor"
)

// smallTensor is the length up to which staging takes no threads and allocates nothing.
const smallTensor = 1 << 14

// Values returns t's elements as row-major values of type T. They are t's own
// memory if that needs no conversion, so they are only to be read.
func Values[T tensor.Working](c *Call, t *tensor.Tensor) []T {
	if IsDense[T](t) {
		return tensor.Data[T](t)
	}
	values := scratch.Take[T](&c.Frame, t.Len())
	if t.Len() <= smallTensor {
		tensor.Read(values, t, 0)
	} else {
		c.Note(tensor.Convert(c.Context, wrap(values, t), t))
	}
	return values
}

// Staging returns row-major memory in which to compute dst, for Flush. It is dst's
// own unless that needs a conversion or shares memory with one of the inputs.
func Staging[T tensor.Working](c *Call, dst *tensor.Tensor, inputs ...*tensor.Tensor) []T {
	if IsDense[T](dst) && !Overlaps(dst, inputs...) {
		return tensor.Data[T](dst)
	}
	return scratch.Take[T](&c.Frame, dst.Len())
}

// Flush makes sure that dst holds the values from Staging, unless the call has failed.
func Flush[T tensor.Working](c *Call, dst *tensor.Tensor, values []T) {
	switch {
	case c.err != nil || memory.Address(values) == memory.Address(dst.Bytes()):
	case dst.Len() <= smallTensor:
		dense := StagingBytes(c, dst)
		tensor.Encode(dense, dst.DType(), values)
		FlushBytes(c, dst, dense)
	default:
		c.Note(tensor.Convert(c.Context, dst, wrap(values, dst)))
	}
}

// Overlaps reports whether dst shares memory with an input. Inputs may be nil.
func Overlaps(dst *tensor.Tensor, inputs ...*tensor.Tensor) bool {
	for _, t := range inputs {
		if t != nil && memory.Overlap(dst.Bytes(), t.Bytes()) {
			return true
		}
	}
	return false
}

// IsDense reports whether t is row-major values of type T already.
func IsDense[T tensor.Working](t *tensor.Tensor) bool {
	return t.DType() == tensor.DTypeOf[T]() && t.IsContiguous()
}

func wrap[T tensor.Working](values []T, like *tensor.Tensor) *tensor.Tensor {
	return tensor.Must(tensor.Strided(values, like.Shape(), nil))
}
