package array

import (
	"github.com/opkiln/opkiln/compute"
	"github.com/opkiln/opkiln/internal/strided"
	"github.com/opkiln/opkiln/ops/internal/call"
	"github.com/opkiln/opkiln/tensor"
)

// A Range is Python's Begin:End:Step. A negative Begin or End counts from the end, and
// both are then clamped. To run backwards through index 0, End must be below −size.
type Range struct{ Begin, End, Step int }

// Within returns the first index that r selects from a dimension, and how many it
// selects. Step must not be 0.
func (r Range) Within(size int) (first, count int) {
	lo, hi := 0, size
	if r.Step < 0 {
		lo, hi = -1, size-1
	}
	clamp := func(i int) int {
		if i < 0 {
			i += size
		}
		return min(max(i, lo), hi)
	}
	first, end := clamp(r.Begin), clamp(r.End)
	switch {
	case r.Step > 0 && first < end:
		count = (end-first-1)/r.Step + 1
	case r.Step < 0 && first > end:
		count = (end-first+1)/r.Step + 1
	}
	return first, count
}

// StridedSlice copies what one range for each dimension selects of x.
func StridedSlice(cx *compute.Context, dst, x *tensor.Tensor, ranges []Range) (*tensor.Tensor, error) {
	c := call.Begin(cx, "array.StridedSlice")
	defer c.Close()
	if c.Input("x", x, movable...); c.Failed() {
		return c.Result(nil)
	}
	call.Require(&c, len(ranges) == x.Rank(), "ranges", "one for each dimension of the input", len(ranges))
	var lowest, shape strided.Dims
	for axis, r := range ranges {
		if call.Require(&c, r.Step != 0, "Step", "any number but 0", r.Step); c.Failed() {
			return c.Result(nil)
		}
		first, count := r.Within(x.Shape()[axis])
		lowest[axis], shape[axis] = min(first, first+(count-1)*r.Step), count
	}
	if dst = output(&c, "dst", dst, x.DType(), shape[:x.Rank()]...); c.Failed() || dst.Len() == 0 {
		return c.Result(dst)
	}
	whole := source(&c, x, dst)
	part := whole.At(lowest[:])
	for axis, r := range ranges {
		if shape[axis] > 1 {
			if part.Strides[axis] *= max(r.Step, -r.Step); r.Step < 0 {
				part.Reverse(axis, shape[axis])
			}
		}
	}
	c.Move(dst.Shape(), call.View(dst), part)
	return c.Result(dst)
}
