package boxes

import (
	"fmt"
	"math"

	"github.com/opkiln/opkiln/compute"
	"github.com/opkiln/opkiln/internal/geom"
	"github.com/opkiln/opkiln/internal/job"
	"github.com/opkiln/opkiln/internal/radix"
	"github.com/opkiln/opkiln/internal/scratch"
	"github.com/opkiln/opkiln/internal/simd"
	"github.com/opkiln/opkiln/internal/spatial"
	"github.com/opkiln/opkiln/internal/work"
	"github.com/opkiln/opkiln/ops/internal/call"
	"github.com/opkiln/opkiln/tensor"
)

// maxBoxes is the most boxes in one suppression: their indices are 32 bits wide.
const maxBoxes = math.MaxInt32

// A field is the boxes that compete, by rank and in space.
type field[T simd.Float] struct {
	order []radix.Item // of the boxes' numbers
	tree  spatial.Tree[T]
}

// newField ranks boxes by their scores, if they have any, and indexes them for a
// threshold, in memory from frame. If cx is cancelled, it may rank none.
func newField[T simd.Float](cx *compute.Context, frame *scratch.Frame, boxes []geom.Box[T], scores []T, threshold T) field[T] {
	const sideBySide = 512                          // boxes from which the two steps are worth two threads
	exhaustive := cx.IsReference() || threshold < 0 // below 0, boxes that are apart suppress each other too
	if len(boxes) < sideBySide {
		return field[T]{rank(frame, len(boxes), scores), spatial.NewTree(frame, boxes, exhaustive)}
	}
	order, f, lent := scratch.Take[radix.Item](frame, len(boxes)), new(field[T]), new(*frame)
	err := work.For(cx, 2, func(step int) {
		if step == 0 {
			f.tree = spatial.NewTree(lent, boxes, exhaustive)
			return
		}
		own := work.Frame(cx)
		defer own.Close()
		copy(order, rank(&own, len(boxes), scores))
	})
	if *frame = *lent; err == nil { // the other threads saw a copy, so that frame can stay on its stack
		f.order = order
	}
	return *f
}

func rank[T simd.Float](frame *scratch.Frame, n int, scores []T) []radix.Item {
	order := scratch.Take[radix.Item](frame, n)
	for i := range order {
		order[i] = radix.NewItem(0, i)
	}
	if scores == nil {
		return order
	}
	return radix.SortDescending(frame, order, scores)
}

// greedy walks the boxes by rank, and keeps each that is still in the tree, until
// it has limit of them. keep records a box and removes those that it suppresses.
func (f *field[T]) greedy(cx *compute.Context, limit int, keep func(box int)) {
	kept := 0
	for _, item := range f.order {
		if box := item.Value(); f.tree.Has(box) {
			if kept == limit || (kept%cancelEvery == 0 && cx.Err() != nil) {
				return
			}
			f.tree.Remove(box)
			keep(box)
			kept++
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

func requireRoom(c *call.Call, dst *tensor.Tensor, length int) {
	if length > dst.Len() {
		c.Reject("dst", fmt.Sprint("room for the ", length, " values of the result"), dst)
	}
}

// offload has the device suppress boxes, and returns how many it kept.
func offload(c *call.Call, j *job.Suppression) int {
	c.Offload(j)
	requireRoom(c, j.Dst, j.Result.Length(j.Kept, j.Limit))
	return j.Kept
}

// deliver has fill write the first values of dst, and makes the others 0.
func deliver[T tensor.Working](c *call.Call, dst *tensor.Tensor, length int, fill func(values []T), inputs ...*tensor.Tensor) {
	requireRoom(c, dst, length)
	if c.Note(c.Context.Err()); c.Failed() {
		return
	}
	values := call.Staging[T](c, dst, inputs...)
	clear(values)
	fill(values)
	call.Flush(c, dst, values)
}

// deliverAll is deliver for values that are ready.
func deliverAll[T tensor.Working](c *call.Call, dst *tensor.Tensor, ready []T) {
	deliver(c, dst, len(ready), func(values []T) { copy(values, ready) })
}
