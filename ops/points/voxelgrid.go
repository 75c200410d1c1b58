package points

import (
	"math"

	"github.com/opkiln/opkiln/compute"
	"github.com/opkiln/opkiln/internal/scratch"
	"github.com/opkiln/opkiln/internal/simd"
	"github.com/opkiln/opkiln/internal/strided"
	"github.com/opkiln/opkiln/internal/work"
	"github.com/opkiln/opkiln/ops/internal/call"
)

// A voxelGrid gives points their keys: the positions of their cells in the order (z, y, x).
type voxelGrid[T simd.Float] struct {
	sizes [3]int // x, y, z
	// These have a value for each one of a tile of points, so that vectors can take the rows as they lie.
	origin, step, size []T
	width, tile        int // of the values that are read of each point; in points
	stride             int
}

func newVoxelGrid[T simd.Float](c *call.Call, p VoxelizeParams, points, stride int) voxelGrid[T] {
	const tileValues, widest = 512, 32
	g := voxelGrid[T]{width: stride, tile: min(tileValues/stride, max(points, 1)), stride: stride}
	if stride > widest {
		g.width, g.tile = 3, 1
	}
	for i := range g.sizes {
		lo, hi, step := T(p.Min[i]), T(p.Max[i]), T(p.Size[i])
		size := math.Round(float64((hi - lo) / step))
		call.Require(c, step > 0, "Size", "more than 0", p.Size)
		call.Require(c, hi > lo, "Max", "more than the minimum", p.Max)
		call.Require(c, size <= math.MaxInt32, "Size", "fewer than 2^31 cells along each axis", p.Size)
		g.sizes[i] = int(size)
	}
	call.Require(c, volumeOf(g.sizes) < 1<<62, "Size", "fewer than 2^62 cells", p.Size)
	n := g.tile * g.width
	g.origin, g.step, g.size = scratch.Take[T](&c.Frame, n), scratch.Take[T](&c.Frame, n), scratch.Take[T](&c.Frame, n)
	for i := range g.width {
		axis := min(i, 2)
		g.origin[i], g.step[i], g.size[i] = T(p.Min[axis]), T(p.Size[axis]), T(g.sizes[axis])
	}
	for _, values := range [][]T{g.origin, g.step, g.size} {
		strided.Cycle(values, g.width)
	}
	return g
}

func (g *voxelGrid[T]) cells() int64 { return int64(g.sizes[0] * g.sizes[1] * g.sizes[2]) }

// locate finds the keys of some points. One outside the grid gets −1.
func (g *voxelGrid[T]) locate(cx *compute.Context, keys []int64, points []T) {
	frame, divide := work.Frame(cx), simd.For[T]().Cells
	defer frame.Close()
	cells := scratch.Take[T](&frame, len(g.origin))
	for first := 0; first < len(keys); first += g.tile {
		n := min(g.tile, len(keys)-first)
		divide(cells[:n*g.width], points[first*g.stride:], g.origin, g.step, g.size)
		voxelKeys(keys[first:][:n], cells, g.width, int64(g.sizes[0]), int64(g.sizes[1]))
	}
}

func voxelKeys[T simd.Float](keys []int64, cells []T, width int, nx, ny int64) {
	at := 0
	for i := range keys {
		cell := cells[at : at+3 : at+3]
		x, y, z := int64(cell[0]), int64(cell[1]), int64(cell[2])
		keys[i], at = ((z*ny+y)*nx+x)|(x|y|z)>>63, at+width
	}
}

// describe lists the cells that have the keys, and fills the rest of dst with 0.
func (g *voxelGrid[T]) describe(dst []int32, keys []int64) {
	nx, ny := int64(g.sizes[0]), int64(g.sizes[1])
	for i, key := range keys {
		row := key / nx
		dst[3*i], dst[3*i+1], dst[3*i+2] = int32(row/ny), int32(row%ny), int32(key%nx)
	}
	clear(dst[3*len(keys):])
}
