package points

import (
	"github.com/opkiln/opkiln/compute"
	"github.com/opkiln/opkiln/internal/keyset"
	"github.com/opkiln/opkiln/internal/scratch"
	"github.com/opkiln/opkiln/internal/simd"
	"github.com/opkiln/opkiln/internal/strided"
	"github.com/opkiln/opkiln/internal/work"
	"github.com/opkiln/opkiln/ops/internal/call"
	"github.com/opkiln/opkiln/tensor"
)

// VoxelizeParams are the parameters of Voxelize. Triples are (x, y, z).
type VoxelizeParams struct {
	Size      [3]float64 // of a cell
	Min, Max  [3]float64 // the grid starts at Min, and has round((Max − Min)/Size) cells
	MaxPoints int        // P, in each voxel
	MaxVoxels int        // V
}

// Voxels are the results of Voxelize. Spare places hold 0.
type Voxels struct {
	Points *tensor.Tensor // [V, P, C], of the points' dtype
	Cells  *tensor.Tensor // int32 [V, 3], as (z, y, x)
	Counts *tensor.Tensor // int32 [V]: of the points in each voxel
	Len    *tensor.Tensor // int32 [1]: the number of voxels
}

// Voxelize sorts points [N, C], with x, y and z first, into the cells floor((point − Min)/Size).
// That is worked out in float32, or in float64 for float64 points.
//
// The first V cells that get a point become voxels, in that order, and each keeps its first P points.
// Points outside the grid, or with a NaN coordinate, are dropped. Tensors of dst that are nil are allocated.
func Voxelize(cx *compute.Context, dst Voxels, points *tensor.Tensor, p VoxelizeParams) (Voxels, error) {
	c := call.Begin(cx, "points.Voxelize")
	defer c.Close()
	call.Require(&c, p.MaxPoints >= 0, "MaxPoints", "0 or more", p.MaxPoints)
	call.Require(&c, p.MaxVoxels >= 0, "MaxVoxels", "0 or more", p.MaxVoxels)
	if checkPointRows(&c, "points", points, call.Any, call.Floats...); !c.Failed() {
		call.Require(&c, points.Shape()[1] >= 3, "points", "at least 3 columns", points)
		dst.Points = c.Output("dst.Points", dst.Points, points.DType(), p.MaxVoxels, p.MaxPoints, points.Shape()[1])
	}
	dst.Cells = c.Output("dst.Cells", dst.Cells, tensor.Int32, p.MaxVoxels, 3)
	dst.Counts = c.Output("dst.Counts", dst.Counts, tensor.Int32, p.MaxVoxels)
	switch dst.Len = c.Output("dst.Len", dst.Len, tensor.Int32, 1); {
	case c.Failed():
	case points.DType() == tensor.Float64:
		voxelizeAs[float64](&c, dst, points, p)
	default:
		voxelizeAs[float32](&c, dst, points, p)
	}
	return call.Results(&c, dst)
}

// A voxelizer is a call of Voxelize in progress. Its three steps are tasks. In the last two, chunk 0 is
// what only one thread can do.
type voxelizer[T simd.Float] struct {
	VoxelizeParams
	cx            *compute.Context
	frame         scratch.Frame // for the dealing
	grid          voxelGrid[T]
	src, out      []T
	places        []int64 // the key of each point's cell, then its voxel, and then its row of out
	keys          []int64 // of the voxels
	cells, counts []int32
}

type (
	locating[T simd.Float] struct{ *voxelizer[T] }
	dealing[T simd.Float]  struct{ *voxelizer[T] }
	placing[T simd.Float]  struct{ *voxelizer[T] }
)

const placedPoints, clearedValues = 1 << 12, 1 << 16 // in a chunk

func voxelizeAs[T simd.Float](c *call.Call, dst Voxels, points *tensor.Tensor, p VoxelizeParams) {
	n := points.Shape()[0]
	grid := newVoxelGrid[T](c, p, n, points.Shape()[1])
	if c.Failed() {
		return
	}
	c.SerialIfTiny(points, dst.Points)
	v := &voxelizer[T]{
		VoxelizeParams: p, cx: c.Context, frame: work.Frame(c.Context), grid: grid, src: call.Values[T](c, points), places: scratch.Take[int64](&c.Frame, n),
		out: call.Staging[T](c, dst.Points, points), cells: call.Staging[int32](c, dst.Cells, points), counts: call.Staging[int32](c, dst.Counts, points),
	}
	defer v.frame.Close()
	// Once the call is cancelled, no later step runs a chunk.
	c.Note(work.RunRanges(v.cx, n, placedPoints, locating[T]{v}))
	c.Note(work.Run(v.cx, 1+work.Chunks(len(v.out), clearedValues), dealing[T]{v}))
	c.Note(work.Run(v.cx, 1+work.Chunks(n, placedPoints), placing[T]{v}))
	call.Flush(c, dst.Points, v.out)
	call.Flush(c, dst.Cells, v.cells)
	call.Flush(c, dst.Counts, v.counts)
	writeCount(c, dst.Len, len(v.keys))
}

func (v locating[T]) Range(lo, hi int) {
	v.grid.locate(v.cx, v.places[lo:hi], v.src[lo*v.grid.stride:])
}

func (v dealing[T]) Chunk(i int) {
	if i == 0 {
		v.keys = dealPlaces(&v.frame, v.places, v.counts, v.grid.cells(), v.VoxelizeParams)
	} else {
		strided.Fill(v.out[(i-1)*clearedValues:min(len(v.out), i*clearedValues)], 0)
	}
}

func (v placing[T]) Chunk(i int) {
	if lo, width := (i-1)*placedPoints, v.grid.stride; i == 0 {
		v.grid.describe(v.cells, v.keys)
	} else {
		simd.For[T]().PlaceRows(v.out, v.src[lo*width:], width, v.places[lo:min(len(v.places), lo+placedPoints)])
	}
}

// dealPlaces replaces each key by its point's place among those of all voxels, or by a negative
// number. It returns the key of each voxel.
func dealPlaces(frame *scratch.Frame, places []int64, counts []int32, cells int64, p VoxelizeParams) []int64 {
	limit := min(len(places), p.MaxVoxels)
	if p.MaxPoints == 0 {
		limit = 0
	}
	voxels, arrived, room := keyset.New(frame, limit, cells), scratch.Zeros[int32](frame, 1+limit), int64(p.MaxPoints)
	voxels.Number(places)
	for i, voxel := range places {
		rank := int64(arrived[1+voxel])
		arrived[1+voxel]++
		places[i] = (voxel*room + rank) | (room-1-rank)>>63 // negative for voxel −1 too
	}
	for voxel, count := range arrived[1:] {
		counts[voxel] = int32(min(int64(count), room))
	}
	clear(counts[limit:])
	return voxels.Keys()
}
