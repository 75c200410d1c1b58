package points

import (
	"fmt"

	"github.com/opkiln/opkiln/ops/internal/call"
	"github.com/opkiln/opkiln/tensor"
)

// This file holds the checks that the operators on voxels share.

// checkPointRows requires a matrix with a row for each point.
func checkPointRows(c *call.Call, arg string, t *tensor.Tensor, width int, dtypes ...tensor.DType) {
	c.Input(arg, t, dtypes...)
	if c.Shape(arg, t, call.Any, width); !c.Failed() {
		call.Require(c, t.Shape()[0] <= mostRows, arg, "at most 2^30 rows", t)
	}
}

// roomFor returns the rows of a destination that must have at least so many, or that number if it is yet to be made.
func roomFor(c *call.Call, arg string, dst *tensor.Tensor, rows int) int {
	if dst == nil || dst.Rank() == 0 {
		return rows
	}
	if dst.Shape()[0] < rows {
		c.Reject(arg, fmt.Sprintf("at least %d rows", rows), dst.Shape())
	}
	return dst.Shape()[0]
}

// volumeOf multiplies sizes without overflow.
func volumeOf(sizes [3]int) float64 { return float64(sizes[0]) * float64(sizes[1]) * float64(sizes[2]) }

// writeCount sets a tensor of one int32.
func writeCount(c *call.Call, dst *tensor.Tensor, n int) {
	if !c.Failed() {
		tensor.Data[int32](dst)[0] = int32(n)
	}
}
