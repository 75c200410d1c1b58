package vision

import (
	"github.com/opkiln/opkiln/compute"
	"github.com/opkiln/opkiln/internal/scratch"
	"github.com/opkiln/opkiln/internal/strided"
	"github.com/opkiln/opkiln/internal/work"
	"github.com/opkiln/opkiln/ops/internal/call"
	"github.com/opkiln/opkiln/tensor"
)

// ActiveRotatedFilter makes R rearranged copies of float filters x [A, B, O, KH, KW], in
// dst [A·R, B·O, KH, KW]. indices is int32 [O, KH, KW, R]: where each of a filter's O·KH·KW
// weights goes in each copy, counted from 1. Of several
// weights for one place the last wins, and a place that gets none is 0.
func ActiveRotatedFilter(cx *compute.Context, dst, x, indices *tensor.Tensor) (*tensor.Tensor, error) {
	c := call.Begin(cx, "vision.ActiveRotatedFilter")
	defer c.Close()
	c.Input("x", x, call.Floats...)
	c.Shape("x", x, call.Any, call.Any, call.Any, call.Any, call.Any)
	if c.Input("indices", indices, tensor.Int32); c.Failed() {
		return nil, c.Err()
	}
	shape, size := x.Shape(), x.DType().Size()
	if c.Shape("indices", indices, shape[2], shape[3], shape[4], call.Any); c.Failed() {
		return nil, c.Err()
	}
	weights, copies, targets := strided.Count(shape[2:]), indices.Shape()[3], call.Values[int32](&c, indices)
	requireWithin(&c, "indices", targets, 1, weights)
	if dst = c.Output("dst", dst, x.DType(), shape[0]*copies, shape[1]*shape[2], shape[3], shape[4]); c.Failed() || dst.Len() == 0 {
		return c.Result(dst)
	}

	// A copy's table spans several filters, as one may have very few weights.
	const leastTable = 512
	row, span := shape[1]*weights, min(shape[1], work.Chunks(leastTable, weights))*weights
	in, places := call.Bytes(&c, x), scratch.Take[int](&c.Frame, copies*span)
	strided.Fill(places, -1)
	for i, target := range targets {
		for filter := 0; filter < span; filter += weights {
			places[i%copies*span+filter+int(target)-1] = filter + i/copies
		}
	}
	moveInto(&c, dst, func(cx *compute.Context, out []byte) error {
		return work.Ranges(cx, shape[0]*copies, work.Chunks(movedBytes, row*size), func(lo, hi int) {
			for i := lo; i < hi; i++ {
				for at := 0; at < row; at += span {
					moversBySize[size].pick(out[(i*row+at)*size:], in[(i/copies*row+at)*size:], places[i%copies*span:][:min(span, row-at)])
				}
			}
		})
	}, x)
	return c.Result(dst)
}
