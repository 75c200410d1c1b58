// Package points holds operators on point clouds. Package ops states the
// conventions of all calls.
//
// A batch of clouds is [B, N, 3], with x, y and z last. A squared distance is
// (Δx² + Δy²) + Δz² with every step rounded to float32, or to float64 for float64
// clouds. That holds under a Reference context too, so all contexts pick the same points.
package points

import (
	"github.com/opkiln/opkiln/compute"
	"github.com/opkiln/opkiln/internal/job"
	"github.com/opkiln/opkiln/ops/internal/call"
	"github.com/opkiln/opkiln/tensor"
)

// mostRows bounds a list of points, boxes or voxels, so that int32 can count it.
const mostRows = 1 << 30

// BallQueryParams are the parameters of BallQuery. None is negative.
type BallQueryParams struct {
	MinRadius, MaxRadius float64
	Samples              int // how many points to list for each centre
}

// BallQuery lists, for centres [B, M, 3], the first points of [B, N, 3] that lie at
// least MinRadius and less than MaxRadius away, or on the centre itself.
//
// dst is int32 [B, M, Samples], in ascending order. Spare places repeat the first
// index, or hold 0 if there is none. A point with a coordinate that is not finite is in no ball.
func BallQuery(cx *compute.Context, dst, centres, points *tensor.Tensor, p BallQueryParams) (*tensor.Tensor, error) {
	c := call.BeginAnywhere(cx, "points.BallQuery")
	defer c.Close()
	checkClouds(&c, "centres", centres, "points", points)
	call.Require(&c, p.MinRadius >= 0, "MinRadius", "0 or more", p.MinRadius)
	call.Require(&c, p.MaxRadius >= 0, "MaxRadius", "0 or more", p.MaxRadius)
	if call.Require(&c, p.Samples >= 0, "Samples", "0 or more", p.Samples); !c.Failed() {
		dst = c.Output("dst", dst, tensor.Int32, centres.Shape()[0], centres.Shape()[1], p.Samples)
	}
	if c.OnDevice() {
		c.Offload(&job.BallQuery{Dst: dst, Centres: centres, Points: points, MinRadius: p.MinRadius, MaxRadius: p.MaxRadius})
	} else {
		queryBalls(&c, dst, centres, points, p)
	}
	return c.Result(dst)
}

// Neighbours are the results of ThreeNN, both [B, N, 3].
type Neighbours struct {
	SquaredDistances *tensor.Tensor // of the queries' dtype
	Indices          *tensor.Tensor // int32
}

// ThreeNN finds, for queries [B, N, 3], the three nearest points of known [B, M, 3]:
// the nearest first, and the lower index first among equals. Tensors of dst that are
// nil are allocated.
//
// A point at an infinite or NaN distance is no neighbour. Spare places hold +Inf and index 0.
func ThreeNN(cx *compute.Context, dst Neighbours, queries, known *tensor.Tensor) (Neighbours, error) {
	c := call.BeginAnywhere(cx, "points.ThreeNN")
	defer c.Close()
	if checkClouds(&c, "queries", queries, "known", known); !c.Failed() {
		dst.SquaredDistances = c.Output("dst.SquaredDistances", dst.SquaredDistances, queries.DType(), queries.Shape()...)
		dst.Indices = c.Output("dst.Indices", dst.Indices, tensor.Int32, queries.Shape()...)
	}
	if c.OnDevice() {
		c.Offload(&job.ThreeNN{SquaredDistances: dst.SquaredDistances, Indices: dst.Indices, Queries: queries, Known: known})
	} else {
		findNearest(&c, dst, queries, known)
	}
	return call.Results(&c, dst)
}

// checkClouds checks the points that ask, and the points that they search.
func checkClouds(c *call.Call, queriesArg string, queries *tensor.Tensor, cloudArg string, cloud *tensor.Tensor) {
	c.Input(queriesArg, queries, call.Floats...)
	c.Shape(queriesArg, queries, call.Any, call.Any, 3)
	if c.Like(cloudArg, cloud, queries); !c.Failed() {
		c.Shape(cloudArg, cloud, queries.Shape()[0], call.Any, 3)
	}
	if !c.Failed() {
		call.Require(c, queries.Shape()[1] <= mostRows, queriesArg, "at most 2^30 points in a cloud", queries)
		call.Require(c, cloud.Shape()[1] <= mostRows, cloudArg, "at most 2^30 points in a cloud", cloud)
	}
}
