package train

import (
	"math"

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
