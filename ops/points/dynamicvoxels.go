package points

import (
	"math"

	"github.com/opkiln/opkiln/compute"
	"github.com/opkiln/opkiln/internal/memory"
	"github.com/opkiln/opkiln/internal/radix"
	"github.com/opkiln/opkiln/internal/scratch"
	"github.com/opkiln/opkiln/internal/simd"
	"github.com/opkiln/opkiln/internal/strided"
	"github.com/opkiln/opkiln/internal/work"
	"github.com/opkiln/opkiln/ops/internal/call"
	"github.com/opkiln/opkiln/tensor"
)

// A VoxelReduction says how the points of a voxel combine.
type VoxelReduction int

// The reductions.
const (
	VoxelSum VoxelReduction = iota
	VoxelMean
	VoxelMax // NaN never wins
)

// DynamicVoxels are the results of PointToVoxel. Spare rows hold 0, but for −Inf in Features under VoxelMax.
type DynamicVoxels struct {
	Features *tensor.Tensor // [M, C]
	Cells    *tensor.Tensor // int32 [M, 3]
	OfPoint  *tensor.Tensor // int32 [N]: the voxel of each point, or −1
	Counts   *tensor.Tensor // int32 [M]: of the points in each voxel
	Len      *tensor.Tensor // int32 [1]: the number of voxels
}

// PointToVoxel reduces features [N, C] over the points that share a row of cells, int32 [N, 3]. A point
// with a negative coordinate is dropped. The voxels are in the ascending order of their cells.
//
// Tensors of dst that are nil are allocated. M is the number of voxels, unless dst.Features has more rows.
func PointToVoxel(cx *compute.Context, dst DynamicVoxels, features, cells *tensor.Tensor, how VoxelReduction) (DynamicVoxels, error) {
	c := call.Begin(cx, "points.PointToVoxel")
	defer c.Close()
	checkVoxelReduction(&c, features, how)
	if c.Input("cells", cells, tensor.Int32); !c.Failed() {
		c.Shape("cells", cells, features.Shape()[0], 3)
	}
	if c.Failed() {
		return DynamicVoxels{}, c.Err()
	}
	xyz := call.Values[int32](&c, cells)
	groups := groupByCell(cx, &c.Frame, xyz)
	rows := roomFor(&c, "dst.Features", dst.Features, len(groups.starts)-1)
	dst.Features = c.Output("dst.Features", dst.Features, features.DType(), rows, features.Shape()[1])
	dst.Cells = c.Output("dst.Cells", dst.Cells, tensor.Int32, rows, 3)
	dst.OfPoint = c.Output("dst.OfPoint", dst.OfPoint, tensor.Int32, features.Shape()[0])
	dst.Counts = c.Output("dst.Counts", dst.Counts, tensor.Int32, rows)
	switch dst.Len = c.Output("dst.Len", dst.Len, tensor.Int32, 1); {
	case c.Failed():
	case c.Wide(features.DType()):
		pointToVoxelAs[float64](&c, dst, features, cells, xyz, groups, how)
	default:
		pointToVoxelAs[float32](&c, dst, features, cells, xyz, groups, how)
	}
	return call.Results(&c, dst)
}

func checkVoxelReduction(c *call.Call, features *tensor.Tensor, how VoxelReduction) {
	call.Require(c, how >= VoxelSum && how <= VoxelMax, "how", "VoxelSum, VoxelMean or VoxelMax", how)
	checkPointRows(c, "features", features, call.Any, call.Floats...)
}

func groupByCell(cx *compute.Context, frame *scratch.Frame, xyz []int32) voxelGroups {
	cells := memory.Cast[[3]int32](xyz)
	items, whole := radix.SortRows(work.Threads(cx), frame, cells)
	starts, order := scratch.Take[int32](frame, len(items)+1), scratch.Take[int32](frame, len(items))
	voxels, previous := 0, radix.Item(0)
	for i, it := range items {
		starts[voxels], order[i] = int32(i), int32(it.Value())
		change := it.Key() ^ previous.Key()
		if i == 0 || !whole && cells[it.Value()] != cells[previous.Value()] {
			change = 1
		}
		voxels, previous = voxels+int(min(1, change)), it // no branch to mispredict
	}
	starts[voxels] = int32(len(items))
	return voxelGroups{starts[:voxels+1], order}
}

func pointToVoxelAs[T simd.Float](c *call.Call, dst DynamicVoxels, features, cells *tensor.Tensor, xyz []int32, g voxelGroups, how VoxelReduction) {
	c.SerialIfTiny(features, cells, dst.Features)
	stage := func(t *tensor.Tensor) []int32 { return call.Staging[int32](c, t, features, cells) }
	out, voxelCells, ofPoint, counts := call.Writing[T](c, dst.Features, features, cells), stage(dst.Cells), stage(dst.OfPoint), stage(dst.Counts)
	width, voxels, total := features.Shape()[1], len(g.starts)-1, dst.Features.Len()
	r := &voxelReducer[T]{voxelGroups: g, cx: c.Context, how: how, src: call.Rows[T](c, features, width), dst: out, width: width}
	c.Note(work.For(r.cx, 3, func(task int) {
		switch task {
		case 0:
			g.describe(voxelCells, ofPoint, counts, xyz)
		case 1:
			r.fillSpare(voxels*width, total)
		default:
			_ = r.run() // it fails only if cancelled, which For reports
		}
	}))
	call.FlushStream(c, dst.Features, out)
	call.Flush(c, dst.Cells, voxelCells)
	call.Flush(c, dst.OfPoint, ofPoint)
	call.Flush(c, dst.Counts, counts)
	writeCount(c, dst.Len, voxels)
}

// fillSpare sets the values from lo up to hi to the reduction of no points.
func (r *voxelReducer[T]) fillSpare(lo, hi int) {
	const pieceValues = 1 << 12
	frame, spare := work.Frame(r.cx), T(0)
	defer frame.Close()
	if r.how == VoxelMax {
		spare = T(math.Inf(-1))
	}
	for dst := r.dst.Buffered(&frame, pieceValues); lo < hi; lo += pieceValues {
		values := dst.Room(lo, min(pieceValues, hi-lo))
		strided.Fill(values, spare)
		dst.Commit(lo, values)
	}
}

func (g voxelGroups) describe(voxelCells, ofPoint, counts, cells []int32) {
	voxels := len(g.starts) - 1
	strided.Fill(ofPoint, -1)
	for v := range voxels {
		members := g.order[g.starts[v]:g.starts[v+1]]
		*(*[3]int32)(voxelCells[3*v:]), counts[v] = [3]int32(cells[3*int(members[0]):]), int32(len(members))
		for _, point := range members {
			ofPoint[point] = int32(v)
		}
	}
	clear(voxelCells[3*voxels:])
	clear(counts[voxels:])
}
