package points

import (
	"math"

	"github.com/opkiln/opkiln/compute"
	"github.com/opkiln/opkiln/internal/geom"
	"github.com/opkiln/opkiln/internal/spatial"
	"github.com/opkiln/opkiln/internal/strided"
	"github.com/opkiln/opkiln/internal/work"
	"github.com/opkiln/opkiln/ops/internal/call"
	"github.com/opkiln/opkiln/tensor"
)

// RoIAwareParams are the parameters of RoIAwarePool. All sizes are at least 1.
type RoIAwareParams struct {
	Average bool   // and not the maximum
	Grid    [3]int // X, Y and Z, the cells along a box's own axes
	ListLen int    // K: a cell holds its first K−1 points, and drops the others
}

// RoICells are the results of RoIAwarePool.
type RoICells struct {
	Pooled *tensor.Tensor // [R, X, Y, Z, C]; 0 for an empty cell
	Argmax *tensor.Tensor // the same, int32: the first point with each maximum, or −1; all 0 for averages
	Lists  *tensor.Tensor // [R, X, Y, Z, K], int32: the number of a cell's points, their indices, then 0
}

// RoIAwarePool cuts each of boxes [R, 7] into cells, and pools the features [N, C] of the points [N, 3]
// in each. Boxes are as for RoIPointPool. NaN and −Inf are never a maximum; a channel with nothing else
// is empty. Tensors of dst that are nil are allocated.
func RoIAwarePool(cx *compute.Context, dst RoICells, boxes, points, features *tensor.Tensor, p RoIAwareParams) (RoICells, error) {
	c := call.Begin(cx, "points.RoIAwarePool")
	defer c.Close()
	if checkRoIAware(&c, boxes, points, features, p); c.Failed() {
		return RoICells{}, c.Err()
	}
	r, channels := boxes.Shape()[0], features.Shape()[1]
	dst.Lists = c.Output("dst.Lists", dst.Lists, tensor.Int32, r, p.Grid[0], p.Grid[1], p.Grid[2], p.ListLen)
	dst.Argmax = c.Output("dst.Argmax", dst.Argmax, tensor.Int32, r, p.Grid[0], p.Grid[1], p.Grid[2], channels)
	switch dst.Pooled = c.Output("dst.Pooled", dst.Pooled, points.DType(), r, p.Grid[0], p.Grid[1], p.Grid[2], channels); {
	case c.Failed() || r == 0:
	case points.DType() == tensor.Float64:
		poolBoxes[float64, float64](&c, dst, boxes, points, features, p)
	case c.Wide(points.DType()):
		poolBoxes[float32, float64](&c, dst, boxes, points, features, p)
	default:
		poolBoxes[float32, float32](&c, dst, boxes, points, features, p)
	}
	return call.Results(&c, dst)
}

func checkRoIAware(c *call.Call, boxes, points, features *tensor.Tensor, p RoIAwareParams) {
	call.Require(c, min(p.Grid[0], p.Grid[1], p.Grid[2]) >= 1, "Grid", "at least 1 on each axis", p.Grid)
	call.Require(c, p.ListLen >= 1, "ListLen", "at least 1", p.ListLen)
	checkPointRows(c, "points", points, 3, call.Floats...)
	c.Like("boxes", boxes, points)
	c.Like("features", features, points)
	if c.Shape("boxes", boxes, call.Any, 7); !c.Failed() {
		c.Shape("features", features, points.Shape()[0], call.Any)
	}
}

// A cellPool holds the cells of all boxes, one after the other.
type cellPool[T geom.Float] struct {
	RoIAwareParams
	channels         int
	features, pooled []T
	argmax, lists    []int32
}

// poolBoxes places points in the type P, and pools in T.
func poolBoxes[P, T geom.Float](c *call.Call, dst RoICells, boxes, points, features *tensor.Tensor, p RoIAwareParams) {
	pool := &cellPool[T]{
		RoIAwareParams: p, channels: features.Shape()[1], features: call.Values[T](c, features),
		pooled: call.Staging[T](c, dst.Pooled, boxes, points, features),
		argmax: call.Staging[int32](c, dst.Argmax, boxes, points, features, dst.Pooled),
		lists:  call.Staging[int32](c, dst.Lists, boxes, points, features, dst.Pooled, dst.Argmax),
	}
	cx, cloud, rows, cells := c.Context, cloudPoints[P](c, points), boxRows[P](c, boxes), p.Grid[0]*p.Grid[1]*p.Grid[2]
	blocks := spatial.NewBlocks(&c.Frame, cloud)
	c.Note(work.For(cx, len(rows), func(box int) {
		row, cuboid, first := rows[box], rows[box].standing(), box*cells
		pool.reset(first, first+cells)
		blocks.EachInside(cx, cuboid, func(i int) bool {
			local := cuboid.Local(cloud[i])
			x, y := geom.CellAlong(local.X+cuboid.Half.X, row.size.X, p.Grid[0]), geom.CellAlong(local.Y+cuboid.Half.Y, row.size.Y, p.Grid[1])
			pool.add(first+(x*p.Grid[1]+y)*p.Grid[2]+geom.CellAlong(cloud[i].Z-row.at.Z, row.size.Z, p.Grid[2]), i)
			return true
		})
		if p.Average {
			pool.divide(first, first+cells)
		}
	}))
	call.Flush(c, dst.Pooled, pool.pooled)
	call.Flush(c, dst.Argmax, pool.argmax)
	call.Flush(c, dst.Lists, pool.lists)
}

// reset empties the cells from lo up to hi.
func (p *cellPool[T]) reset(lo, hi int) {
	none := int32(-1)
	if p.Average {
		none = 0
	}
	strided.Fill(p.lists[lo*p.ListLen:hi*p.ListLen], 0)
	strided.Fill(p.pooled[lo*p.channels:hi*p.channels], 0)
	strided.Fill(p.argmax[lo*p.channels:hi*p.channels], none)
}

func (p *cellPool[T]) add(cell, point int) {
	list := p.lists[cell*p.ListLen:][:p.ListLen]
	if int(list[0]) == len(list)-1 {
		return
	}
	list[0]++
	list[list[0]] = int32(point)
	values := p.features[point*p.channels:][:p.channels]
	pooled, argmax := p.pooled[cell*p.channels:][:len(values)], p.argmax[cell*p.channels:][:len(values)]
	if p.Average {
		for i, v := range values {
			pooled[i] += v
		}
		return
	}
	lowest := T(math.Inf(-1))
	for i, v := range values {
		if argmax[i] < 0 && v > lowest || v > pooled[i] {
			pooled[i], argmax[i] = v, int32(point)
		}
	}
}

// divide turns the sums of the cells from lo up to hi into means.
func (p *cellPool[T]) divide(lo, hi int) {
	for cell := lo; cell < hi; cell++ {
		if count := p.lists[cell*p.ListLen]; count > 1 {
			sums := p.pooled[cell*p.channels:][:p.channels]
			for i := range sums {
				sums[i] /= T(count)
			}
		}
	}
}
