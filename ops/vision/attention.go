package vision

import (
	"math"

	"github.com/opkiln/opkiln/compute"
	"github.com/opkiln/opkiln/internal/job"
	"github.com/opkiln/opkiln/ops/internal/call"
	"github.com/opkiln/opkiln/tensor"
)

// Attention holds the inputs of DeformableAttention: for N images, Q queries and M
// heads of C channels, which sample P points in each of L levels.
type Attention struct {
	// Value is [N, S, M, C], of a float dtype: the pixels of all levels, row by row.
	Value *tensor.Tensor
	// SpatialShapes is int32 [L, 2]: each level's height and width. The levels have
	// at most S pixels in all; any after the last are not read, and have a gradient of 0.
	SpatialShapes *tensor.Tensor
	// LevelStarts is int32 [L]: the number of pixels before each level.
	LevelStarts *tensor.Tensor
	// Locations is [N, Q, M, L, P, 2]: x and then y, from 0 to 1 between a level's outer edges.
	Locations *tensor.Tensor
	// Weights is [N, Q, M, L, P].
	Weights *tensor.Tensor
}

// AttentionGrads are the gradients of the inputs of the same names, and have their shapes.
type AttentionGrads struct{ Value, Locations, Weights *tensor.Tensor }

// DeformableAttention is the multi-scale attention of Deformable DETR. Each row of
// dst [N, Q, M, C] is the weighted sum of L·P bilinear samples. Pixels beyond a
// level's edges are 0, as is a sample whose location is not finite.
func DeformableAttention(cx *compute.Context, dst *tensor.Tensor, in Attention) (*tensor.Tensor, error) {
	c := call.BeginAnywhere(cx, "vision.DeformableAttention")
	defer c.Close()
	if shape := in.check(&c); !c.Failed() {
		dst = c.Output("dst", dst, in.Value.DType(), shape[:]...)
	}
	if c.OnDevice() {
		c.Offload(in.job(dst, AttentionGrads{}))
	} else {
		attend(&c, dst, &in)
	}
	return c.Result(dst)
}

// DeformableAttentionBackward returns the gradients of DeformableAttention, given
// grad [N, Q, M, C]. Tensors of dst that are nil are allocated. Where a sample is on a
// row or column of pixels, the slope is that towards the next one.
func DeformableAttentionBackward(cx *compute.Context, dst AttentionGrads, grad *tensor.Tensor, in Attention) (AttentionGrads, error) {
	c := call.BeginAnywhere(cx, "vision.DeformableAttentionBackward")
	defer c.Close()
	if shape := in.check(&c); !c.Failed() {
		c.Like("grad", grad, in.Value)
		c.Shape("grad", grad, shape[:]...)
		dst.Value = c.Output("dst.Value", dst.Value, in.Value.DType(), in.Value.Shape()...)
		dst.Locations = c.Output("dst.Locations", dst.Locations, in.Value.DType(), in.Locations.Shape()...)
		dst.Weights = c.Output("dst.Weights", dst.Weights, in.Value.DType(), in.Weights.Shape()...)
	}
	if c.OnDevice() {
		c.Offload(in.job(grad, dst))
	} else {
		attendBackward(&c, &dst, grad, &in)
	}
	return call.Results(&c, dst)
}

func (in *Attention) job(output *tensor.Tensor, grads AttentionGrads) *job.Attention {
	return &job.Attention{
		Value: in.Value, Shapes: in.SpatialShapes, Starts: in.LevelStarts, Locations: in.Locations, Weights: in.Weights,
		Output: output, GradValue: grads.Value, GradLocations: grads.Locations, GradWeights: grads.Weights,
	}
}

// check returns the shape of the result.
func (in *Attention) check(c *call.Call) (shape [4]int) {
	c.Input("Value", in.Value, call.Floats...)
	c.Shape("Value", in.Value, call.Any, call.Any, call.Any, call.Any)
	c.Input("SpatialShapes", in.SpatialShapes, tensor.Int32)
	c.Shape("SpatialShapes", in.SpatialShapes, call.Any, 2)
	c.Input("LevelStarts", in.LevelStarts, tensor.Int32)
	c.Like("Locations", in.Locations, in.Value)
	if c.Like("Weights", in.Weights, in.Value); c.Failed() {
		return shape
	}
	value, levels := in.Value.Shape(), in.SpatialShapes.Shape()[0]
	call.Require(c, value[1] <= math.MaxInt32, "Value", "fewer than 2^31 pixels in an image", in.Value)
	c.Shape("LevelStarts", in.LevelStarts, levels)
	if c.Shape("Locations", in.Locations, value[0], call.Any, value[2], levels, call.Any, 2); c.Failed() {
		return shape
	}
	c.Shape("Weights", in.Weights, in.Locations.Shape()[:5]...)
	return [4]int{value[0], in.Locations.Shape()[1], value[2], value[3]}
}
