package points

import (
	"github.com/opkiln/opkiln/compute"
	"github.com/opkiln/opkiln/internal/geom"
	"github.com/opkiln/opkiln/internal/spatial"
	"github.com/opkiln/opkiln/internal/strided"
	"github.com/opkiln/opkiln/internal/work"
	"github.com/opkiln/opkiln/ops/internal/call"
	"github.com/opkiln/opkiln/tensor"
)

// RoIPointParams are the parameters of RoIPointPool.
type RoIPointParams struct {
	Samples int // S, how many points to take for each box; at least 1
}

// RoIPoints are the results of RoIPointPool.
type RoIPoints struct {
	Pooled *tensor.Tensor // [B, M, S, 3+C]: each point's coordinates, then its features
	Empty  *tensor.Tensor // [B, M], int32: 1 for a box without points, whose rows are 0
}

// RoIPointPool takes the first S of points [B, N, 3] in each of boxes [B, M, 7], with their features
// [B, N, C], and repeats them in turn if they are fewer. Boxes are as for InBoxes, but z is the floor and
// nothing on or beyond a wall is inside. Tensors of dst that are nil are allocated.
func RoIPointPool(cx *compute.Context, dst RoIPoints, points, features, boxes *tensor.Tensor, p RoIPointParams) (RoIPoints, error) {
	c := call.Begin(cx, "points.RoIPointPool")
	defer c.Close()
	call.Require(&c, p.Samples >= 1, "Samples", "at least 1", p.Samples)
	checkCloudsAndBoxes(&c, points, boxes)
	if c.Like("features", features, points); !c.Failed() {
		c.Shape("features", features, points.Shape()[0], points.Shape()[1], call.Any)
	}
	if c.Failed() {
		return RoIPoints{}, c.Err()
	}
	b, m := boxes.Shape()[0], boxes.Shape()[1]
	dst.Pooled = c.Output("dst.Pooled", dst.Pooled, points.DType(), b, m, p.Samples, 3+features.Shape()[2])
	switch dst.Empty = c.Output("dst.Empty", dst.Empty, tensor.Int32, b, m); {
	case c.Failed() || dst.Empty.Len() == 0:
	case points.DType() == tensor.Float64:
		sampleBoxes[float64](&c, dst, points, features, boxes)
	default:
		sampleBoxes[float32](&c, dst, points, features, boxes)
	}
	return call.Results(&c, dst)
}

func sampleBoxes[T geom.Float](c *call.Call, dst RoIPoints, points, features, boxes *tensor.Tensor) {
	cx, clouds, values, rows := c.Context, cloudPoints[T](c, points), call.Values[T](c, features), boxRows[T](c, boxes)
	pooled, empty := call.Staging[T](c, dst.Pooled, points, features, boxes), call.Staging[int32](c, dst.Empty, points, features, boxes, dst.Pooled)
	n, m, channels, boxLen := points.Shape()[1], boxes.Shape()[1], features.Shape()[2], len(pooled)/len(empty)
	sample := func(blocks spatial.Blocks[T], first, box int) {
		out, filled := pooled[box*boxLen:][:boxLen], 0
		blocks.EachInside(cx, rows[box].standing(), func(i int) bool {
			p := clouds[first+i]
			out[filled], out[filled+1], out[filled+2] = p.X, p.Y, p.Z
			filled += 3 + copy(out[filled+3:], values[(first+i)*channels:][:channels])
			return filled < boxLen
		})
		if filled == 0 {
			clear(out)
			empty[box] = 1
		} else {
			strided.Cycle(out, filled)
			empty[box] = 0
		}
	}
	c.Note(work.For(cx, points.Shape()[0], func(cloud int) {
		frame := work.Frame(cx)
		defer frame.Close()
		blocks := spatial.NewBlocks(&frame, clouds[cloud*n:][:n])
		_ = work.For(cx, m, func(box int) { sample(blocks, cloud*n, cloud*m+box) }) // the outer one reports a cancellation
	}))
	call.Flush(c, dst.Pooled, pooled)
	call.Flush(c, dst.Empty, empty)
}
