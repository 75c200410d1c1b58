package points

import (
	"fmt"

	"github.com/opkiln/opkiln/compute"
	"github.com/opkiln/opkiln/internal/radix"
	"github.com/opkiln/opkiln/internal/simd"
	"github.com/opkiln/opkiln/internal/work"
	"github.com/opkiln/opkiln/ops/internal/call"
	"github.com/opkiln/opkiln/tensor"
)

// PointToVoxelBackward computes the gradient [N, C] of PointToVoxel's features from grad [M, C] and the
// forward results, of which Cells may be nil. Under VoxelMax, the first point of a voxel that has a
// channel's maximum gets all of its gradient. Spare rows are never read.
func PointToVoxelBackward(cx *compute.Context, dst, grad, features *tensor.Tensor, forward DynamicVoxels, how VoxelReduction) (*tensor.Tensor, error) {
	c := call.Begin(cx, "points.PointToVoxelBackward")
	defer c.Close()
	checkVoxelReduction(&c, features, how)
	c.Like("grad", grad, features)
	c.Like("forward.Features", forward.Features, features)
	c.Input("forward.OfPoint", forward.OfPoint, tensor.Int32)
	c.Input("forward.Counts", forward.Counts, tensor.Int32)
	if c.Input("forward.Len", forward.Len, tensor.Int32); !c.Failed() {
		c.Shape("grad", grad, call.Any, features.Shape()[1])
	}
	if c.Failed() {
		return nil, c.Err()
	}
	c.Shape("forward.Features", forward.Features, grad.Shape()...)
	c.Shape("forward.OfPoint", forward.OfPoint, features.Shape()[0])
	c.Shape("forward.Counts", forward.Counts, grad.Shape()[0])
	c.Shape("forward.Len", forward.Len, 1)
	switch dst = c.Output("dst", dst, features.DType(), features.Shape()...); {
	case c.Failed() || dst.Len() == 0:
	case c.Wide(features.DType()):
		voxelToPointAs[float64](&c, dst, grad, features, forward, how)
	default:
		voxelToPointAs[float32](&c, dst, grad, features, forward, how)
	}
	return c.Result(dst)
}

func voxelToPointAs[T simd.Float](c *call.Call, dst, grad, features *tensor.Tensor, forward DynamicVoxels, how VoxelReduction) {
	voxels, ofPoint := int(call.Values[int32](c, forward.Len)[0]), call.Values[int32](c, forward.OfPoint)
	if voxels < 0 || voxels > grad.Shape()[0] {
		c.Reject("forward.Len", fmt.Sprintf("0 to %d", grad.Shape()[0]), voxels)
	} else if last := int(greatestIndex(ofPoint)); last >= voxels {
		c.Reject("forward.OfPoint", fmt.Sprintf("voxels below %d", voxels), last)
	}
	if c.Failed() {
		return
	}
	s := voxelSpreader[T]{
		cx: c.Context, how: how, width: features.Shape()[1], counts: call.Values[int32](c, forward.Counts), grads: call.Reading[T](c, grad),
		out: call.Staging[T](c, dst, grad, features, forward.Features, forward.Counts),
	}
	if how == VoxelMax {
		s.features, s.best = call.Values[T](c, features), call.Reading[T](c, forward.Features)
	}
	s.starts, s.order = radix.Group(&c.Frame, ofPoint, voxels)
	out, width, dropped := s.out, s.width, s.order[:s.starts[0]]
	c.Note(work.Ranges(s.cx, len(dropped), 1<<10, func(lo, hi int) {
		for _, point := range dropped[lo:hi] {
			clear(out[int(point)*width:][:width])
		}
	}))
	c.Note(shareVoxels(s.cx, s.voxelGroups, width, s))
	call.Flush(c, dst, out)
}

// A voxelSpreader gives the gradients of voxels to their points.
type voxelSpreader[T simd.Float] struct {
	voxelGroups
	cx            *compute.Context
	how           VoxelReduction
	width         int
	counts        []int32 // of the forward pass
	grads, best   simd.Stream[T]
	features, out []T
}

func (s voxelSpreader[T]) Range(lo, hi int) {
	frame, k := work.Frame(s.cx), simd.For[T]()
	defer frame.Close()
	first, counts, rows := s.within(&frame, lo, hi)
	at, n := first*s.width, len(counts)*s.width
	grads, best := s.grads.Buffered(&frame, n), s.best.Buffered(&frame, n)
	if s.how == VoxelMax {
		k.GroupAward(s.out, grads.Read(at, n), s.width, counts, rows, s.features, best.Read(at, n))
	} else {
		k.GroupShare(s.out, grads.Read(at, n), s.width, counts, rows, voxelDivisors[T](&frame, s.counts[first:][:len(counts)], s.how))
	}
}
