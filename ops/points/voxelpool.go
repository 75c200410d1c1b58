package points

import (
	"github.com/opkiln/opkiln/compute"
	"github.com/opkiln/opkiln/internal/radix"
	"github.com/opkiln/opkiln/internal/scratch"
	"github.com/opkiln/opkiln/internal/simd"
	"github.com/opkiln/opkiln/internal/work"
	"github.com/opkiln/opkiln/ops/internal/call"
	"github.com/opkiln/opkiln/tensor"
)

// VoxelPoolParams give the size of VoxelPool's grid. Each is 1 or more.
type VoxelPoolParams struct{ X, Y, Z int }

// BirdsEyeView holds the results of VoxelPool.
type BirdsEyeView struct {
	Features *tensor.Tensor // [B, Y, X, C]
	Places   *tensor.Tensor // int32 [B, N, 3]: the (b, y, x) of each point, or all −1
}

// VoxelPool sums features [B, N, C] over each column of a grid. cells is int32 [B, N, 3], as
// (x, y, z); a point outside the grid is dropped. Tensors of dst that are nil are allocated.
func VoxelPool(cx *compute.Context, dst BirdsEyeView, cells, features *tensor.Tensor, p VoxelPoolParams) (BirdsEyeView, error) {
	c := call.Begin(cx, "points.VoxelPool")
	defer c.Close()
	call.Require(&c, p.X >= 1, "X", "1 or more", p.X)
	call.Require(&c, p.Y >= 1, "Y", "1 or more", p.Y)
	call.Require(&c, p.Z >= 1, "Z", "1 or more", p.Z)
	call.Require(&c, float64(p.X)*float64(p.Y) <= mostRows, "X", "at most 2^30 columns in the grid", p)
	c.Input("features", features, call.Floats...)
	c.Input("cells", cells, tensor.Int32)
	if c.Shape("features", features, call.Any, call.Any, call.Any); !c.Failed() {
		shape := features.Shape()
		call.Require(&c, shape[1] <= mostRows, "features", "at most 2^30 points in a cloud", features)
		c.Shape("cells", cells, shape[0], shape[1], 3)
		dst.Features = c.Output("dst.Features", dst.Features, features.DType(), shape[0], p.Y, p.X, shape[2])
		dst.Places = c.Output("dst.Places", dst.Places, tensor.Int32, shape[0], shape[1], 3)
	}
	switch {
	case c.Failed() || dst.Features.Len()+dst.Places.Len() == 0:
	case c.Wide(features.DType()):
		poolVoxelsAs[float64](&c, dst, cells, features, p)
	default:
		poolVoxelsAs[float32](&c, dst, cells, features, p)
	}
	return call.Results(&c, dst)
}

func poolVoxelsAs[T simd.Float](c *call.Call, dst BirdsEyeView, cells, features *tensor.Tensor, p VoxelPoolParams) {
	cx, n, width := c.Context, features.Shape()[1], features.Shape()[2]
	xyz, src := call.Values[int32](c, cells), call.Values[T](c, features)
	out, places := call.Staging[T](c, dst.Features, cells, features), call.Staging[int32](c, dst.Places, cells, features)
	c.Note(work.For(cx, features.Shape()[0], func(b int) {
		frame := work.Frame(cx)
		defer frame.Close()
		columns := scratch.Take[int32](&frame, n)
		err := work.Ranges(cx, n, 1<<14, func(lo, hi int) { p.locate(columns[lo:hi], places[3*(b*n+lo):], xyz[3*(b*n+lo):], b) })
		if err == nil && width > 0 {
			starts, order := radix.Group(&frame, columns, p.X*p.Y)
			// It fails only if cancelled, which For reports.
			_ = reduceVoxels(cx, out[b*p.X*p.Y*width:], src[b*n*width:], width, voxelGroups{starts, order}, VoxelSum)
		}
	}))
	call.Flush(c, dst.Features, out)
	call.Flush(c, dst.Places, places)
}

func (p VoxelPoolParams) locate(columns, places, cells []int32, b int) {
	for i := range columns {
		cell, place := cells[3*i:][:3], places[3*i:][:3]
		x, y, z := int(cell[0]), int(cell[1]), int(cell[2])
		outside := int32((x | y | z | (p.X - 1 - x) | (p.Y - 1 - y) | (p.Z - 1 - z)) >> 63) // all ones, or 0
		columns[i], place[0], place[1], place[2] = int32(y*p.X+x)|outside, int32(b)|outside, int32(y)|outside, int32(x)|outside
	}
}
