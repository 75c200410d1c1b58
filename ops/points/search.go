package points

import (
	"github.com/opkiln/opkiln/internal/geom"
	"github.com/opkiln/opkiln/internal/spatial"
	"github.com/opkiln/opkiln/internal/work"
	"github.com/opkiln/opkiln/ops/internal/call"
	"github.com/opkiln/opkiln/tensor"
)

func queryBalls(c *call.Call, dst, centres, points *tensor.Tensor, p BallQueryParams) {
	switch {
	case c.Failed() || dst.Len() == 0:
	case centres.DType() == tensor.Float64:
		queryBallsAs[float64](c, dst, centres, points, p)
	default:
		queryBallsAs[float32](c, dst, centres, points, p)
	}
}

func queryBallsAs[T geom.Float](c *call.Call, dst, centres, points *tensor.Tensor, p BallQueryParams) {
	cx, ball, out := c.Context, geom.NewBall(T(p.MinRadius), T(p.MaxRadius)), call.Staging[int32](c, dst, centres, points)
	eachCloud(c, centres, points, func(first int, centres, cloud []geom.Point[T]) error {
		return spatial.FirstInBalls(cx, out[first*p.Samples:], p.Samples, centres, cloud, ball)
	})
	call.Flush(c, dst, out)
}

func findNearest(c *call.Call, dst Neighbours, queries, known *tensor.Tensor) {
	switch {
	case c.Failed() || queries.Len() == 0:
	case queries.DType() == tensor.Float64:
		findNearestAs[float64](c, dst, queries, known)
	default:
		findNearestAs[float32](c, dst, queries, known)
	}
}

func findNearestAs[T geom.Float](c *call.Call, dst Neighbours, queries, known *tensor.Tensor) {
	cx, squared := c.Context, call.Staging[T](c, dst.SquaredDistances, queries, known)
	indices := call.Staging[int32](c, dst.Indices, queries, known, dst.SquaredDistances)
	eachCloud(c, queries, known, func(first int, queries, cloud []geom.Point[T]) error {
		return spatial.ThreeNearest(cx, squared[3*first:], indices[3*first:], queries, cloud)
	})
	call.Flush(c, dst.SquaredDistances, squared)
	call.Flush(c, dst.Indices, indices)
}

// eachCloud searches each cloud of a batch. first counts the queries of the clouds before it.
func eachCloud[T geom.Float](c *call.Call, queries, clouds *tensor.Tensor, search func(first int, queries, cloud []geom.Point[T]) error) {
	asking, n := cloudPoints[T](c, queries), queries.Shape()[1]
	searched, m := cloudPoints[T](c, clouds), clouds.Shape()[1]
	c.Note(work.For(c.Context, queries.Shape()[0], func(i int) {
		_ = search(i*n, asking[i*n:][:n], searched[i*m:][:m]) // it fails only if cancelled, which For reports
	}))
}
