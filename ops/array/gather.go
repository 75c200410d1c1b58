package array

import (
	"fmt"
	"slices"
	"sync/atomic"

	"github.com/opkiln/opkiln/compute"
	"github.com/opkiln/opkiln/internal/scratch"
	"github.com/opkiln/opkiln/internal/strided"
	"github.com/opkiln/opkiln/internal/work"
	"github.com/opkiln/opkiln/ops/internal/call"
	"github.com/opkiln/opkiln/tensor"
)

// GatherND picks slices of x. indices, int32 or int64, has shape B + [K], with K from 1 to
// x's rank; dst has shape B + x's shape[K:], and dst[b] = x[indices[b]]. A negative index counts
// from the end, and one out of range is an error. As in MLU-OPS, a vector holds indices with K = 1.
func GatherND(cx *compute.Context, dst, x, indices *tensor.Tensor) (*tensor.Tensor, error) {
	c := call.Begin(cx, "array.GatherND")
	defer c.Close()
	c.Input("x", x, movable...)
	if c.Input("indices", indices, tensor.Int32, tensor.Int64); c.Failed() {
		return c.Result(nil)
	}
	tuples := indices.Shape()
	if indices.Rank() == 1 {
		tuples = []int{indices.Len(), 1}
	}
	batch, k := splitTuples(&c, tuples, x.Rank())
	var shape [2 * tensor.MaxRank]int
	dst = output(&c, "dst", dst, x.DType(), append(append(shape[:0], batch...), x.Shape()[k:]...)...)
	if c.Failed() {
		return c.Result(nil)
	}
	slice := source(&c, x, dst)
	if worthRowMajor(x, k, dst.Len()) {
		slice = strided.Dense(call.Bytes(&c, x), slice.Width, x.Shape())
	}
	offsets, bad := locateTuples(&c, indices, x.Shape()[:k], slice.Strides[:], true)
	if bad && !c.Failed() {
		first, tuple := slices.Index(offsets, nowhere), make([]int64, k)
		tensor.Read(tuple, indices, first*k)
		c.Reject("indices", fmt.Sprint("tuples within ", x.Shape()[:k]), fmt.Sprintf("%v as tuple %d", tuple, first))
	}
	if !c.Failed() && dst.Len() > 0 {
		copy(slice.Strides[:], slice.Strides[k:])
		call.WriteBytes(&c, dst, func(dense []byte) { gather(&c, dense, slice, x.Shape()[k:], offsets) })
	}
	return c.Result(dst)
}

// worthRowMajor reports whether to copy all of x before so many elements are gathered in slices from axis k on.
// If the elements of a slice lie apart, each costs as much as several do in a copy, which goes by blocks.
func worthRowMajor(x *tensor.Tensor, k, gathered int) bool {
	const several = 4
	return !strided.IsRowMajor(x.Shape()[k:], x.Strides()[k:]) && x.Strides()[x.Rank()-1] > 1 && gathered > x.Len()/several
}

// gather fills dst with the slices, of one shape and the strides of src, that start at the offsets.
func gather(c *call.Call, dst []byte, src strided.View, shape, offsets []int) {
	size := strided.Count(shape) * src.Width
	views := func(i int) (to, from strided.View) {
		from = src
		from.Bytes = src.Bytes[offsets[i]*src.Width:]
		return strided.Dense(dst[i*size:], src.Width, shape), from
	}
	if size > 16*strided.TileBytes { // there may be too few to share out whole
		for i := range offsets {
			to, from := views(i)
			c.Move(shape, to, from)
		}
		return
	}
	dense := strided.IsRowMajor(shape, src.Strides[:])
	c.Note(work.Ranges(c.Context, len(offsets), max(strided.TileBytes/size, 1), func(lo, hi int) {
		if dense {
			strided.Pick(dst[lo*size:], src.Bytes, src.Width, offsets[lo:hi], size)
			return
		}
		for i := lo; i < hi; i++ {
			to, from := views(i)
			strided.Copy(shape, to, from)
		}
	}))
}

// splitTuples checks that a shape is B + [K], for tuples that index an array of the given rank.
func splitTuples(c *call.Call, shape []int, rank int) (batch []int, k int) {
	if last := len(shape) - 1; last >= 0 && shape[last] >= 1 && shape[last] <= rank {
		return shape[:last], shape[last]
	}
	c.Reject("indices", fmt.Sprintf("a last dimension from 1 to %d", rank), slices.Clone(shape))
	return nil, 0
}

// nowhere is the offset of a tuple that is out of range.
const nowhere = -1

// locateTuples returns the offset of each tuple in an array whose leading dimensions are given,
// and whether any is nowhere. With wrap, a negative index counts from the end.
func locateTuples(c *call.Call, indices *tensor.Tensor, shape, strides []int, wrap bool) (offsets []int, bad bool) {
	const chunk = 2048
	k, cx := len(shape), c.Context
	offsets = scratch.Take[int](&c.Frame, indices.Len()/k)
	var strayed atomic.Bool
	c.Note(work.Ranges(cx, len(offsets), chunk, func(lo, hi int) {
		frame := work.Frame(cx)
		defer frame.Close()
		tuples, part := scratch.Take[int64](&frame, (hi-lo)*k), offsets[lo:hi]
		tensor.Read(tuples, indices, lo*k)
		clear(part)
		for axis, size := range shape {
			back := int64(0)
			if wrap {
				back = int64(size)
			}
			if !addSteps(part, tuples[axis:], k, size, strides[axis], back) {
				strayed.Store(true)
			}
		}
	}))
	return offsets, strayed.Load()
}

// addSteps moves each offset along one axis, by every k-th index, and reports whether all are in range.
// back is added to a negative index.
func addSteps(offsets []int, indices []int64, k, size, stride int, back int64) (ok bool) {
	ok = true
	for i, offset := range offsets {
		index := indices[i*k]
		if index += index >> 63 & back; uint64(index) < uint64(size) && offset != nowhere {
			offsets[i] = offset + int(index)*stride
		} else {
			offsets[i], ok = nowhere, false
		}
	}
	return ok
}
