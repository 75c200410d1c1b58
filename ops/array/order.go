package array

import (
	"slices"

	"github.com/opkiln/opkiln/internal/memory"
	"github.com/opkiln/opkiln/internal/strided"
	"github.com/opkiln/opkiln/ops/internal/call"
	"github.com/opkiln/opkiln/tensor"
)

// A reading is the input of a reduction as a row-major array, perhaps with its axes in another order.
type reading struct {
	src     []byte
	rank    int
	axes    strided.Dims // of the input
	shape   strided.Dims
	reduced [tensor.MaxRank]bool
}

// read takes the input as it lies in memory if that is allowed and saves a copy. Writing to the results does not change it.
func (r *reduction) read(c *call.Call, anyOrder bool, results Extremes) (in reading) {
	x := r.x
	in.rank = x.Rank()
	if anyOrder && !x.IsContiguous() && in.arrange(r, func(a, b int) int { return x.Strides()[b] - x.Strides()[a] }) {
		in.src = source(c, x, results.Values, results.Indices).Bytes
	} else {
		in.arrange(r, func(a, b int) int { return a - b })
		in.src = call.Bytes(c, x, results.Values, results.Indices)
	}
	return in
}

// arrange sorts the axes, and reports whether the input is then row-major.
func (in *reading) arrange(r *reduction, order func(a, b int) int) bool {
	axes := in.axes[:in.rank]
	for axis := range axes {
		axes[axis] = axis
	}
	slices.SortStableFunc(axes, order)
	var strides strided.Dims
	for at, axis := range axes {
		in.shape[at], strides[at], in.reduced[at] = r.x.Shape()[axis], r.x.Strides()[axis], r.reduced[axis]
	}
	return strided.IsRowMajor(in.shape[:in.rank], strides[:])
}

// A result is a destination with its axes in the order of a reading, and row-major memory in which to compute it.
type result struct {
	view  strided.View
	shape strided.Dims
	dense []byte
}

// result takes a destination whose dimensions above 1 are those of x that are kept.
func (in *reading) result(c *call.Call, t *tensor.Tensor) (out result) {
	out.view = strided.View{Bytes: t.Bytes(), Width: t.DType().Size()}
	own := 0
	for axis := range in.rank {
		at := slices.Index(in.axes[:in.rank], axis)
		if out.shape[at] = 1; in.shape[at] > 1 && !in.reduced[at] {
			own += slices.Index(t.Shape()[own:], in.shape[at]) + 1
			out.shape[at], out.view.Strides[at] = in.shape[at], t.Strides()[own-1]
		}
	}
	out.dense = out.view.Stage(&c.Frame, out.shape[:in.rank])
	return out
}

// flush makes sure that the destination holds what was computed.
func (out *result) flush(c *call.Call, rank int) {
	if shape := out.shape[:rank]; memory.Address(out.dense) != memory.Address(out.view.Bytes) {
		c.Move(shape, out.view, strided.Dense(out.dense, out.view.Width, shape))
	}
}
