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

// A boxSampler is a call of RoIPointPool in progress. It moves elements in their own dtype.
type boxSampler[T geom.Float] struct {
	cx                       *compute.Context
	clouds                   []geom.Point[T]
	boxes                    []boxRow[T]
	places, features, pooled []byte
	empty                    []int32
	n, m                     int // the points and the boxes of a cloud
	placeSize, featureSize   int // of a point, in bytes
}

func sampleBoxes[T geom.Float](c *call.Call, dst RoIPoints, points, features, boxes *tensor.Tensor) {
	size := points.DType().Size()
	s := &boxSampler[T]{
		c.Context, cloudPoints[T](c, points), boxRows[T](c, boxes), call.Bytes(c, points), call.Bytes(c, features),
		call.StagingBytes(c, dst.Pooled, points, features, boxes), call.Staging[int32](c, dst.Empty, points, features, boxes, dst.Pooled),
		points.Shape()[1], boxes.Shape()[1], 3 * size, features.Shape()[2] * size,
	}
	c.Note(work.Run(s.cx, points.Shape()[0], s))
	call.FlushBytes(c, dst.Pooled, s.pooled)
	call.Flush(c, dst.Empty, s.empty)
}

// Chunk does the boxes of a cloud.
func (s *boxSampler[T]) Chunk(cloud int) {
	frame := work.Frame(s.cx)
	defer frame.Close()
	blocks := spatial.NewBlocks(&frame, s.clouds[cloud*s.n:][:s.n])
	_ = work.For(s.cx, s.m, func(box int) { s.sample(blocks, cloud*s.n, cloud*s.m+box) }) // work.Run reports a cancellation
}

// sample does a box, given its cloud and the number of that cloud's first point.
func (s *boxSampler[T]) sample(cloud spatial.Blocks[T], first, box int) {
	boxSize, filled := len(s.pooled)/len(s.empty), 0
	out := s.pooled[box*boxSize:][:boxSize]
	cloud.EachInside(s.cx, s.boxes[box].standing(), func(i int) bool {
		filled += copy(out[filled:], s.places[(first+i)*s.placeSize:][:s.placeSize])
		filled += copy(out[filled:], s.features[(first+i)*s.featureSize:][:s.featureSize])
		return filled < boxSize
	})
	if filled == 0 {
		clear(out)
		s.empty[box] = 1
	} else {
		strided.Cycle(out, filled)
		s.empty[box] = 0
	}
}
