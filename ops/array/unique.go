package array

import (
	"math"

	"github.com/opkiln/opkiln/compute"
	"github.com/opkiln/opkiln/internal/memory"
	"github.com/opkiln/opkiln/internal/scratch"
	"github.com/opkiln/opkiln/internal/strided"
	"github.com/opkiln/opkiln/ops/internal/call"
	"github.com/opkiln/opkiln/tensor"
)

// A UniqueOrder is an order of distinct values.
type UniqueOrder int

// The orders of Unique.
const (
	Ascending        UniqueOrder = iota // with NaN last
	FirstSeen                           // as a scan of x meets them
	FirstSeenFromEnd                    // as a scan from its end does
)

// UniqueParams are the parameters of Unique.
type UniqueParams struct {
	Order           UniqueOrder
	Inverse, Counts bool // ask for those results, as giving their destinations does too
}

// Distinct holds the results of Unique for N elements with U distinct values.
type Distinct struct {
	Len     *tensor.Tensor // int32 [1]: U
	Values  *tensor.Tensor // [N]: the U values, then zeros
	Inverse *tensor.Tensor // int32, of x's shape: where each element is in Values
	Counts  *tensor.Tensor // int32 [N]: how often each value occurs, then zeros
}

var uniqueTypes = call.FloatsAnd(tensor.Int32, tensor.Int64)

// Unique finds the distinct values among fewer than 2^31 floats, int32 or int64. They compare
// with ==, so each NaN is distinct, and the first zero met stands for those of both signs.
func Unique(cx *compute.Context, dst Distinct, x *tensor.Tensor, p UniqueParams) (Distinct, error) {
	c := call.Begin(cx, "array.Unique")
	defer c.Close()
	call.Require(&c, p.Order >= Ascending && p.Order <= FirstSeenFromEnd, "Order", "a known order", p.Order)
	if c.Input("x", x, uniqueTypes...); c.Failed() {
		return Distinct{}, c.Err()
	}
	call.Require(&c, x.Len() <= math.MaxInt32, "x", "fewer than 2^31 elements", x)
	dst.Len = output(&c, "dst.Len", dst.Len, tensor.Int32, 1)
	dst.Values = output(&c, "dst.Values", dst.Values, x.DType(), x.Len())
	if p.Inverse || dst.Inverse != nil {
		dst.Inverse = output(&c, "dst.Inverse", dst.Inverse, tensor.Int32, x.Shape()...)
	}
	if p.Counts || dst.Counts != nil {
		dst.Counts = output(&c, "dst.Counts", dst.Counts, tensor.Int32, x.Len())
	}
	if !c.Failed() {
		unique(&c, dst, x, p.Order)
	}
	return call.Results(&c, dst)
}

func unique(c *call.Call, dst Distinct, x *tensor.Tensor, order UniqueOrder) {
	src := call.Bytes(c, x, dst.Len, dst.Values, dst.Inverse, dst.Counts)
	var ids []int32
	if dst.Inverse != nil {
		ids = call.Staging[int32](c, dst.Inverse, dst.Len, dst.Values, dst.Counts)
	} else {
		ids = scratch.Take[int32](&c.Frame, x.Len())
	}
	count := rank(c, ids, src, x.DType())
	if c.Failed() {
		return
	}
	firsts := scratch.Take[int32](&c.Frame, count)
	if order == Ascending {
		for i := len(ids) - 1; i >= 0; i-- {
			firsts[ids[i]] = int32(i)
		}
	} else {
		renumber(ids, firsts, scratch.Zeros[int32](&c.Frame, count), order == FirstSeenFromEnd)
	}
	call.WriteBytes(c, dst.Values, func(values []byte) {
		width := x.DType().Size()
		strided.Pick(values, src, width, firsts, width)
		clear(values[count*width:])
	})
	if dst.Counts != nil {
		call.WriteBytes(c, dst.Counts, func(raw []byte) {
			counts := memory.Cast[int32](raw)
			clear(counts)
			for _, id := range ids {
				counts[id]++
			}
		})
	}
	if dst.Inverse != nil {
		call.Flush(c, dst.Inverse, ids)
	}
	tensor.Data[int32](dst.Len)[0] = int32(count)
}

// renumber makes the ids count up in the order in which a scan meets them, and notes where it first
// meets each. seen starts as zeros, and gets each old id's new one, plus 1.
func renumber(ids, firsts, seen []int32, fromEnd bool) {
	i, step, next := 0, 1, int32(0)
	if fromEnd {
		i, step = len(ids)-1, -1
	}
	for ; uint(i) < uint(len(ids)); i += step {
		number := &seen[ids[i]]
		if *number == 0 {
			firsts[next] = int32(i)
			next++
			*number = next
		}
		ids[i] = *number - 1
	}
}
