package array

import (
	"fmt"
	"slices"

	"github.com/opkiln/opkiln/internal/memory"
	"github.com/opkiln/opkiln/internal/scratch"
	"github.com/opkiln/opkiln/internal/strided"
	"github.com/opkiln/opkiln/internal/work"
	"github.com/opkiln/opkiln/ops/internal/call"
	"github.com/opkiln/opkiln/tensor"
)

// splitTuples checks that a shape is B + [K], for tuples that index an array of the given rank.
func splitTuples(c *call.Call, shape []int, rank int) (batch []int, k int) {
	if last := len(shape) - 1; last >= 0 && shape[last] >= 1 && shape[last] <= rank {
		return shape[:last], shape[last]
	}
	c.Reject("indices", fmt.Sprintf("a last dimension from 1 to %d", rank), slices.Clone(shape))
	return nil, 0
}

const (
	nowhere     = -1   // the offset of a tuple that is out of range
	chunkTuples = 2048 // their offsets stay in L1 from one axis to the next
)

// locateTuples returns the offset of each tuple in an array whose leading dimensions are given,
// and whether any is nowhere. With wrap, a negative index counts from the end.
func locateTuples(c *call.Call, indices *tensor.Tensor, shape []int, strides strided.Dims, wrap bool) (offsets []int, bad bool) {
	l := locating{indices: call.Bytes(c, indices), dtype: indices.DType(), shape: shape, strides: strides, wrap: wrap}
	l.offsets = scratch.Take[int](&c.Frame, indices.Len()/len(shape))
	l.strayed = scratch.Zeros[bool](&c.Frame, work.Chunks(len(l.offsets), chunkTuples))
	c.Note(work.RunRanges(c.Context, len(l.offsets), chunkTuples, l))
	return l.offsets, slices.Contains(l.strayed, true)
}

// locating is a call of locateTuples.
type locating struct {
	indices []byte
	dtype   tensor.DType
	shape   []int
	strides strided.Dims
	wrap    bool

	offsets []int
	strayed []bool // for each chunk
}

// Range locates some tuples.
func (l locating) Range(lo, hi int) {
	switch l.dtype {
	case tensor.Int32:
		locateAs[int32](&l, lo, hi)
	case tensor.Uint32:
		locateAs[uint32](&l, lo, hi)
	default: // a uint64 that reads as negative is out of range either way
		locateAs[int64](&l, lo, hi)
	}
}

func locateAs[I int32 | uint32 | int64](l *locating, lo, hi int) {
	k, offsets := len(l.shape), l.offsets[lo:hi]
	clear(offsets)
	for axis, size := range l.shape {
		back := int64(0)
		if l.wrap {
			back = int64(size)
		}
		if !addSteps(offsets, memory.Cast[I](l.indices)[lo*k+axis:], k, size, l.strides[axis], back) {
			l.strayed[lo/chunkTuples] = true
		}
	}
}

// addSteps moves each offset along one axis, by every k-th index, and reports whether all are in range.
// back is added to a negative index.
func addSteps[I int32 | uint32 | int64](offsets []int, indices []I, k, size, stride int, back int64) (ok bool) {
	ok = true
	for i, offset := range offsets {
		index := int64(indices[i*k])
		if index += index >> 63 & back; uint64(index) < uint64(size) && offset != nowhere {
			offsets[i] = offset + int(index)*stride
		} else {
			offsets[i], ok = nowhere, false
		}
	}
	return ok
}
