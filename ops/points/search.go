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
	asking, searched, n, m := cloudPoints[T](c, centres), cloudPoints[T](c, points), centres.Shape()[1], points.Shape()[1]
	c.Note(work.For(cx, centres.Shape()[0], func(i int) { // the search fails only if cancelled, which For reports
		_ = spatial.FirstInBalls(cx, out[i*n*p.Samples:], p.Samples, asking[i*n:][:n], searched[i*m:][:m], ball)
	}))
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
	asking, searched, n, m := cloudPoints[T](c, queries), cloudPoints[T](c, known), queries.Shape()[1], known.Shape()[1]
	c.Note(work.For(cx, queries.Shape()[0], func(i int) { // the search fails only if cancelled, which For reports
		_ = spatial.ThreeNearest(cx, squared[3*i*n:], indices[3*i*n:], asking[i*n:][:n], searched[i*m:][:m])
	}))
	call.Flush(c, dst.SquaredDistances, squared)
	call.Flush(c, dst.Indices, indices)
}
