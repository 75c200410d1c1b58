package points

import (
	"github.com/opkiln/opkiln/compute"
	"github.com/opkiln/opkiln/internal/geom"
	"github.com/opkiln/opkiln/internal/memory"
	"github.com/opkiln/opkiln/internal/scratch"
	"github.com/opkiln/opkiln/internal/spatial"
	"github.com/opkiln/opkiln/internal/work"
	"github.com/opkiln/opkiln/ops/internal/call"
	"github.com/opkiln/opkiln/tensor"
)

// InBoxes finds, for points [B, N, 3], the first of boxes [B, K, 7] that holds each. A box is its centre
// x, y, z, its size dx, dy, dz, and its heading in radians. It includes its floor and roof, and reaches
// to less than 1e-5 beyond its walls.
//
// dst is int32 [B, N], with −1 for a point in no box. A point or box with a NaN matches nothing.
func InBoxes(cx *compute.Context, dst, points, boxes *tensor.Tensor) (*tensor.Tensor, error) {
	c := call.Begin(cx, "points.InBoxes")
	defer c.Close()
	if checkCloudsAndBoxes(&c, points, boxes); !c.Failed() {
		dst = c.Output("dst", dst, tensor.Int32, points.Shape()[:2]...)
	}
	switch {
	case c.Failed() || dst.Len() == 0:
	case points.DType() == tensor.Float64:
		findHolders[float64](&c, dst, points, boxes)
	default:
		findHolders[float32](&c, dst, points, boxes)
	}
	return c.Result(dst)
}

func checkCloudsAndBoxes(c *call.Call, points, boxes *tensor.Tensor) {
	c.Input("points", points, call.Floats...)
	c.Like("boxes", boxes, points)
	if c.Shape("points", points, call.Any, call.Any, 3); c.Failed() {
		return
	}
	if c.Shape("boxes", boxes, points.Shape()[0], call.Any, 7); !c.Failed() {
		call.Require(c, boxes.Shape()[1] <= mostRows, "boxes", "at most 2^30 boxes for a cloud", boxes)
	}
}

// A boxRow is the seven numbers of a box.
type boxRow[T geom.Float] struct {
	at, size geom.Point[T]
	heading  T
}

// standing returns the box for which z is the floor.
func (b boxRow[T]) standing() geom.Cuboid[T] {
	b.at.Z += b.size.Z / 2
	return geom.NewCuboid(b.at, b.size, b.heading, 0)
}

func boxRows[T geom.Float](c *call.Call, boxes *tensor.Tensor) []boxRow[T] {
	return memory.Cast[boxRow[T]](call.Values[T](c, boxes))
}

func cloudPoints[T geom.Float](c *call.Call, points *tensor.Tensor) []geom.Point[T] {
	return memory.Cast[geom.Point[T]](call.Values[T](c, points))
}

func findHolders[T geom.Float](c *call.Call, dst, points, boxes *tensor.Tensor) {
	const margin = 1e-5
	cx, clouds, rows, out := c.Context, cloudPoints[T](c, points), boxRows[T](c, boxes), call.Staging[int32](c, dst, points, boxes)
	cuboids, n, k := scratch.Take[geom.Cuboid[T]](&c.Frame, len(rows)), points.Shape()[1], boxes.Shape()[1]
	for i, row := range rows {
		cuboids[i] = geom.NewCuboid(row.at, row.size, row.heading, margin)
	}
	c.Note(work.For(cx, points.Shape()[0], func(i int) {
		_ = spatial.FirstHolders(cx, out[i*n:], clouds[i*n:][:n], cuboids[i*k:][:k]) // it fails only if cancelled, which For reports
	}))
	call.Flush(c, dst, out)
}
