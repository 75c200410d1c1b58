package train

import (
	"math"

	"github.com/opkiln/opkiln/internal/memory"
	"github.com/opkiln/opkiln/internal/scratch"
	"github.com/opkiln/opkiln/internal/simd"
	"github.com/opkiln/opkiln/ops/internal/call"
	"github.com/opkiln/opkiln/tensor"
)

const (
	// blockLen is how many elements are converted at a time; a few such buffers fit in L1.
	blockLen = 2048
	// chunkLen is one thread's unit of work.
	chunkLen = 16 << 10
)

// fullFloats are the types of what accumulates over many steps.
var fullFloats = []tensor.DType{tensor.Float32, tensor.Float64}

// packed returns t if it is row-major, and else such a copy.
func packed(c *call.Call, t *tensor.Tensor) *tensor.Tensor {
	rows := packedRoom(c, t)
	unpack(c, rows, t)
	return rows
}

// packedRoom returns a row-major tensor in which to compute dst, for unpack. It is dst
// unless that has other strides or shares memory with an input.
func packedRoom(c *call.Call, dst *tensor.Tensor, inputs ...*tensor.Tensor) *tensor.Tensor {
	if dst == nil || dst.IsContiguous() && !call.Overlaps(dst, inputs...) {
		return dst
	}
	return tensor.Must(tensor.FromBytes(dst.DType(), scratch.Take[byte](&c.Frame, dst.Len()*dst.DType().Size()), dst.Shape(), nil))
}

// unpack makes sure that dst holds the elements of src, unless the call has failed.
func unpack(c *call.Call, dst, src *tensor.Tensor) {
	if dst != src && !c.Failed() {
		c.Note(tensor.Copy(c.Context, dst, src))
	}
}

// A stream shows short stretches of a packed tensor as values of type T, one at a time.
type stream[T simd.Float] struct {
	raw    []byte
	dtype  tensor.DType
	values []T // all of them, or the buffer for a stretch
	direct bool
}

// open returns a stream for stretches of at most n elements.
func open[T simd.Float](frame *scratch.Frame, t *tensor.Tensor, n int) stream[T] {
	if call.IsDense[T](t) {
		return stream[T]{values: memory.Cast[T](t.Bytes()), direct: true}
	}
	return stream[T]{raw: t.Bytes(), dtype: t.DType(), values: scratch.Take[T](frame, n)}
}

// room returns memory in which to compute the elements from lo to hi, for write.
func (s *stream[T]) room(lo, hi int) []T {
	if s.direct {
		return s.values[lo:hi]
	}
	return s.values[:hi-lo]
}

// read is room, holding the elements.
func (s *stream[T]) read(lo, hi int) []T {
	values := s.room(lo, hi)
	if !s.direct {
		tensor.Decode(values, s.dtype, s.raw[lo*s.dtype.Size():])
	}
	return values
}

// write makes sure that the elements from lo on are the values from room or read.
func (s *stream[T]) write(lo int, values []T) {
	if !s.direct {
		tensor.Encode(s.raw[lo*s.dtype.Size():], s.dtype, values)
	}
}

// checkLike requires a tensor of a shape, and of the dtype of one that has been checked.
func checkLike(c *call.Call, arg string, t, like *tensor.Tensor, shape ...int) {
	c.Like(arg, t, like)
	c.Shape(arg, t, shape...)
}

// requireApart rejects a tensor that is updated in place if it shares memory with others. Any may be nil.
func requireApart(c *call.Call, arg string, t *tensor.Tensor, others ...*tensor.Tensor) {
	if !c.Failed() && t != nil && call.Overlaps(t, others...) {
		c.Reject(arg, "memory of its own", "memory that another tensor shares")
	}
}

// greatest returns the largest finite value of the type in which tensors of a dtype are computed.
func greatest(dtype tensor.DType) float64 {
	if dtype == tensor.Float64 {
		return math.MaxFloat64
	}
	return math.MaxFloat32
}
