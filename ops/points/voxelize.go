package points

import (
	"math"
	"math/bits"

	"github.com/opkiln/opkiln/compute"
	"github.com/opkiln/opkiln/internal/geom"
	"github.com/opkiln/opkiln/internal/memory"
	"github.com/opkiln/opkiln/internal/scratch"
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
	return resultsOf(&c, dst)
}

func voxelizeAs[T geom.Float](c *call.Call, dst Voxels, points *tensor.Tensor, p VoxelizeParams) {
	const pointsPerChunk, bytesPerChunk = 1 << 13, 1 << 18
	grid := newVoxelGrid[T](c, p)
	if c.Failed() {
		return
	}
	cx, src, n, width := c.Context, call.Values[T](c, points), points.Shape()[0], points.Shape()[1]
	places := scratch.Take[int](&c.Frame, n) // first the key of each point's cell, and then its row of out
	if c.Note(work.Ranges(cx, n, pointsPerChunk, func(lo, hi int) { grid.locate(places[lo:hi], src[lo*width:], width) })); c.Failed() {
		return
	}
	out, cells, counts := call.Staging[T](c, dst.Points, points), call.Staging[int32](c, dst.Cells, points), call.Staging[int32](c, dst.Counts, points)
	table := newVoxelTable(&c.Frame, int(volumeOf(grid.sizes)), min(n, p.MaxVoxels, n*min(p.MaxPoints, 1)))
	// Only one thread can deal out places, so the others clear the result meanwhile.
	bytes := memory.Cast[byte](out)
	c.Note(work.For(cx, 1+work.Chunks(len(bytes), bytesPerChunk), func(task int) {
		if task > 0 {
			clear(bytes[(task-1)*bytesPerChunk : min(len(bytes), task*bytesPerChunk)])
			return
		}
		table.deal(places, p.MaxPoints)
		table.describe(cells, counts, grid.sizes, p.MaxPoints)
	}))
	if !c.Failed() {
		c.Note(work.Ranges(cx, n, pointsPerChunk, func(lo, hi int) { placeRows(out, src[lo*width:], width, places[lo:hi]) }))
	}
	call.Flush(c, dst.Points, out)
	call.Flush(c, dst.Cells, cells)
	call.Flush(c, dst.Counts, counts)
	writeCount(c, dst.Len, len(table.voxels))
}

func placeRows[T geom.Float](dst, src []T, width int, places []int) {
	for i, place := range places {
		if place >= 0 {
			copy(dst[place*width:][:width], src[i*width:])
		}
	}
}

type voxelGrid[T geom.Float] struct {
	min, step [3]T
	sizes     [3]int
}

func newVoxelGrid[T geom.Float](c *call.Call, p VoxelizeParams) (g voxelGrid[T]) {
	for i := range 3 {
		g.min[i], g.step[i] = T(p.Min[i]), T(p.Size[i])
		size := math.Round(float64((T(p.Max[i]) - g.min[i]) / g.step[i]))
		call.Require(c, g.step[i] > 0, "Size", "more than 0", p.Size)
		call.Require(c, T(p.Max[i]) > g.min[i], "Max", "more than the minimum", p.Max)
		call.Require(c, size <= math.MaxInt32, "Size", "fewer than 2^31 cells along each axis", p.Size)
		g.sizes[i] = int(size)
	}
	call.Require(c, volumeOf(g.sizes) < 1<<62, "Size", "fewer than 2^62 cells", p.Size)
	return g
}

// locate sets each key to the position of a point's cell in the order (z, y, x), or to −1.
func (g *voxelGrid[T]) locate(keys []int, points []T, width int) {
	nx, ny, nz := T(g.sizes[0]), T(g.sizes[1]), T(g.sizes[2])
	for i := range keys {
		p, key := points[i*width:][:3], -1
		x, y, z := (p[0]-g.min[0])/g.step[0], (p[1]-g.min[1])/g.step[1], (p[2]-g.min[2])/g.step[2]
		if x >= 0 && x < nx && y >= 0 && y < ny && z >= 0 && z < nz {
			key = (int(z)*g.sizes[1]+int(y))*g.sizes[0] + int(x)
		}
		keys[i] = key
	}
}

// A voxelTable is a hash table of the open voxels. If the grid is small, a key is its own hash.
type voxelTable struct {
	slots  []int32 // a voxel's number plus 1, or 0
	factor uint64
	shift  uint
	voxels []openVoxel // its capacity is the limit
}

type openVoxel struct{ key, points int }

func newVoxelTable(frame *scratch.Frame, cells, limit int) *voxelTable {
	const slotsPerVoxel, goldenRatio = 4, 0x9E3779B97F4A7C15
	size := bits.Len(uint(slotsPerVoxel * limit))
	t := &voxelTable{factor: goldenRatio, shift: uint(64 - size), voxels: scratch.Take[openVoxel](frame, limit)[:0]}
	if cells <= 1<<size {
		t.factor, t.shift = 1, 0
	}
	t.slots = scratch.Take[int32](frame, 1<<size)
	return t
}

// deal replaces each key by its point's place among those of all voxels, or by −1.
func (t *voxelTable) deal(keys []int, maxPoints int) {
	slots, voxels, mask := t.slots, t.voxels, len(t.slots)-1
	clear(slots)
	for i, key := range keys {
		if key < 0 {
			continue
		}
		at := int(uint64(key)*t.factor>>(t.shift&63)) & mask
		for slots[at] != 0 && voxels[slots[at]-1].key != key {
			at = (at + 1) & mask
		}
		if slots[at] == 0 {
			if len(voxels) == cap(voxels) {
				keys[i] = -1
				continue
			}
			voxels = append(voxels, openVoxel{key: key})
			slots[at] = int32(len(voxels))
		}
		number := int(slots[at] - 1)
		v := &voxels[number]
		place := number*maxPoints + v.points
		if v.points++; v.points > maxPoints {
			place = -1
		}
		keys[i] = place
	}
	t.voxels = voxels
}

func (t *voxelTable) describe(cells, counts []int32, sizes [3]int, maxPoints int) {
	for i, v := range t.voxels {
		row := v.key / sizes[0]
		cells[3*i], cells[3*i+1], cells[3*i+2] = int32(row/sizes[1]), int32(row%sizes[1]), int32(v.key%sizes[0])
		counts[i] = int32(min(v.points, maxPoints))
	}
	clear(cells[3*len(t.voxels):])
	clear(counts[len(t.voxels):])
}
