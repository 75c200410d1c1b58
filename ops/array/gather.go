package array

import (
	"fmt"
	"slices"

	"github.com/opkiln/opkiln/compute"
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
	offsets, bad := locateTuples(&c, indices, x.Shape()[:k], slice.Strides, true)
	if bad && !c.Failed() {
		first, tuple := slices.Index(offsets, nowhere), make([]int64, k)
		tensor.Read(tuple, indices, first*k)
		c.Reject("indices", fmt.Sprint("tuples within ", x.Shape()[:k]), fmt.Sprintf("%v as tuple %d", tuple, first))
	}
	if !c.Failed() && dst.Len() > 0 {
		copy(slice.Strides[:], slice.Strides[k:])
		call.WriteBytes(&c, dst, func(dense []byte) { gathering{dense, slice, x.Shape()[k:], offsets}.run(&c) })
	}
	return c.Result(dst)
}

// worthRowMajor reports whether to copy all of x before so many elements are gathered in slices from axis k on.
// If the elements of a slice lie apart, each costs as much as several do in a copy, which goes by blocks.
func worthRowMajor(x *tensor.Tensor, k, gathered int) bool {
	const several = 4
	return !strided.IsRowMajor(x.Shape()[k:], x.Strides()[k:]) && x.Strides()[x.Rank()-1] > 1 && gathered > x.Len()/several
}

// A gathering fills dst with the slices, of one shape and the strides of src, that start at the offsets.
type gathering struct {
	dst     []byte
	src     strided.View
	shape   []int
	offsets []int
}

func (g gathering) run(c *call.Call) {
	size := g.sliceBytes()
	if size <= 16*strided.TileBytes {
		c.Note(work.RunRanges(c.Context, len(g.offsets), max(strided.TileBytes/size, 1), g))
		return
	}
	for i := range g.offsets { // there may be too few to share out whole
		to, from := g.views(i)
		c.Move(g.shape, to, from)
	}
}

// Range copies some slices.
func (g gathering) Range(lo, hi int) {
	if size := g.sliceBytes(); strided.IsRowMajor(g.shape, g.src.Strides[:]) {
		strided.Pick(g.dst[lo*size:], g.src.Bytes, g.src.Width, g.offsets[lo:hi], size)
		return
	}
	for i := lo; i < hi; i++ {
		to, from := g.views(i)
		strided.Copy(g.shape, to, from)
	}
}

func (g *gathering) sliceBytes() int { return strided.Count(g.shape) * g.src.Width }

func (g *gathering) views(i int) (to, from strided.View) {
	from = g.src
	from.Bytes = from.Bytes[g.offsets[i]*from.Width:]
	return strided.Dense(g.dst[i*g.sliceBytes():], from.Width, g.shape), from
}
