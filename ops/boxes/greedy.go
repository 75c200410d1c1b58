package boxes

import (
	"fmt"
	"math"

	"github.com/opkiln/opkiln/compute"
	"github.com/opkiln/opkiln/internal/simd"
	"github.com/opkiln/opkiln/internal/spatial"
	"github.com/opkiln/opkiln/ops/internal/call"
	"github.com/opkiln/opkiln/tensor"
)

// maxBoxes is the most boxes in one suppression: their indices are 32 bits wide.
const maxBoxes = math.MaxInt32

// greedy walks the boxes of a tree in order, and keeps each that is still in the
// set, until it has limit of them. suppress removes what a kept box overlaps.
func greedy[T simd.Float](cx *compute.Context, tree *spatial.Tree[T], boxes, limit int, keep, suppress func(box int)) {
	for box, kept := 0, 0; box < boxes && kept < limit; box++ {
		if !tree.Has(box) {
			continue
		}
		tree.Remove(box)
		keep(box)
		suppress(box)
		if kept++; kept%cancelEvery == 0 && cx.Err() != nil {
			return
		}
	}
}

// cancelEvery is how many boxes are kept between two looks at the context.
const cancelEvery = 64

// indexTypes are the dtypes in which indices can be returned.
var indexTypes = []tensor.DType{tensor.Int32, tensor.Uint32, tensor.Int64}

// resultBuffer checks a destination that is filled from the front, whatever its
// shape, or makes one of the first dtype.
func resultBuffer(c *call.Call, dst *tensor.Tensor, dtypes []tensor.DType, shape ...int) *tensor.Tensor {
	if dst == nil {
		return c.Output("dst", nil, dtypes[0], shape...)
	}
	c.Input("dst", dst, dtypes...)
	return dst
}

// deliver has fill write the first values of dst, and makes the others 0.
func deliver[T tensor.Working](c *call.Call, dst *tensor.Tensor, length int, fill func(values []T), inputs ...*tensor.Tensor) {
	if length > dst.Len() {
		c.Reject("dst", fmt.Sprint("room for the ", length, " values of the result"), dst)
	}
	if c.Note(c.Context.Err()); c.Failed() {
		return
	}
	values := call.Staging[T](c, dst, inputs...)
	clear(values)
	fill(values)
	call.Flush(c, dst, values)
}
