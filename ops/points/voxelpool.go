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

// A columnPool is a call of VoxelPool in progress. Its chunks are the clouds.
type columnPool[T simd.Float] struct {
	VoxelPoolParams
	sums          voxelReducer[T] // of all clouds
	points        int             // of a cloud
	cells, places []int32
}

func poolVoxelsAs[T simd.Float](c *call.Call, dst BirdsEyeView, cells, features *tensor.Tensor, p VoxelPoolParams) {
	width := features.Shape()[2]
	sums := voxelReducer[T]{cx: c.Context, how: VoxelSum, src: call.Rows[T](c, features, width), dst: call.Writing[T](c, dst.Features, cells, features), width: width}
	pool := columnPool[T]{p, sums, features.Shape()[1], call.Values[int32](c, cells), call.Staging[int32](c, dst.Places, cells, features)}
	c.Note(work.Run(c.Context, features.Shape()[0], pool))
	call.FlushStream(c, dst.Features, sums.dst)
	call.Flush(c, dst.Places, pool.places)
}

// Chunk's steps fail only if cancelled, which work.Run reports.
func (p columnPool[T]) Chunk(cloud int) {
	const chunkPoints = 1 << 14
	sums, first := p.sums, cloud*p.points
	frame := work.Frame(sums.cx)
	defer frame.Close()
	finder := columnFinder{p.VoxelPoolParams, cloud, scratch.Take[int32](&frame, p.points), p.places[3*first:], p.cells[3*first:]}
	if work.RunRanges(sums.cx, p.points, chunkPoints, finder) == nil && sums.width > 0 {
		sums.starts, sums.order = radix.Group(&frame, finder.columns, p.X*p.Y)
		sums.at, sums.src.Bytes = cloud*p.X*p.Y*sums.width, sums.src.From(first*sums.width)
		_ = sums.run()
	}
}

// A columnFinder gives the points of a cloud their columns and places.
type columnFinder struct {
	VoxelPoolParams
	cloud                  int
	columns, places, cells []int32
}

func (f columnFinder) Range(lo, hi int) {
	for i := lo; i < hi; i++ {
		cell, place := f.cells[3*i:][:3], f.places[3*i:][:3]
		x, y, z := int(cell[0]), int(cell[1]), int(cell[2])
		outside := int32((x | y | z | (f.X - 1 - x) | (f.Y - 1 - y) | (f.Z - 1 - z)) >> 63) // all ones, or 0
		f.columns[i], place[0], place[1], place[2] = int32(y*f.X+x)|outside, int32(f.cloud)|outside, int32(y)|outside, int32(x)|outside
	}
}
