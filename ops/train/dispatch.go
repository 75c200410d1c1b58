package train

import (
	"fmt"
	"math"

	"github.com/opkiln/opkiln/compute"
	"github.com/opkiln/opkiln/internal/scratch"
	"github.com/opkiln/opkiln/internal/simd"
	"github.com/opkiln/opkiln/internal/work"
	"github.com/opkiln/opkiln/ops/internal/call"
	"github.com/opkiln/opkiln/tensor"
)

// A Routing gives each of S samples a row of a tensor [Experts·Capacity, H]: Indices·Capacity + Locations.
// A sample whose index or location is out of range is dropped.
type Routing struct {
	Indices, Locations *tensor.Tensor // int32 [S]
	Experts, Capacity  int
}

// Dispatch sets the row of dispatch [Experts·Capacity, H] of each sample i to gates[i]·x[i], in place.
// The other rows keep their values. Of samples that share a row, the last wins.
// gates [S], x [S, H] and dispatch have one float dtype.
func Dispatch(cx *compute.Context, dispatch, gates, x *tensor.Tensor, r Routing) error {
	c := call.Begin(cx, "train.Dispatch")
	defer c.Close()
	rows, hidden := r.rows(&c, "dispatch", dispatch)
	checkLike(&c, "gates", gates, dispatch, len(rows))
	checkLike(&c, "x", x, dispatch, len(rows), hidden)
	if requireApart(&c, "dispatch", dispatch, gates, x); c.Failed() || dispatch.Len() == 0 {
		return c.Err()
	}
	last := scratch.Take[int](&c.Frame, dispatch.Shape()[0])
	for i, row := range rows {
		if row != dropped {
			last[row] = i
		}
	}
	for i, row := range rows {
		if row != dropped && last[row] != i {
			rows[i] = dropped
		}
	}
	moveRows(&c, dispatch, x, gates, rows, true)
	return c.Err()
}

// DispatchBackwardData returns the gradient [S, H] of Dispatch's x, given that of dispatch: gates[i]
// times the row of sample i, or 0 if that is dropped. Samples that share a row all read it.
func DispatchBackwardData(cx *compute.Context, dst, grad, gates *tensor.Tensor, r Routing) (*tensor.Tensor, error) {
	c := call.Begin(cx, "train.DispatchBackwardData")
	defer c.Close()
	rows, hidden := r.rows(&c, "grad", grad)
	if checkLike(&c, "gates", gates, grad, len(rows)); !c.Failed() {
		dst = c.Output("dst", dst, grad.DType(), len(rows), hidden)
	}
	if !c.Failed() && dst.Len() > 0 {
		moveRows(&c, dst, grad, gates, rows, false)
	}
	return c.Result(dst)
}

// DispatchBackwardGate returns the gradient [S] of Dispatch's gates, given that of dispatch: the dot
// product of x[i] and the row of sample i, or 0 if that is dropped.
func DispatchBackwardGate(cx *compute.Context, dst, grad, x *tensor.Tensor, r Routing) (*tensor.Tensor, error) {
	c := call.Begin(cx, "train.DispatchBackwardGate")
	defer c.Close()
	rows, hidden := r.rows(&c, "grad", grad)
	if checkLike(&c, "x", x, grad, len(rows), hidden); !c.Failed() {
		dst = c.Output("dst", dst, grad.DType(), len(rows))
	}
	switch {
	case c.Failed():
	case c.Wide(dst.DType()):
		call.Flush(&c, dst, rowDots[float64](&c, grad, x, rows))
	default:
		call.Flush(&c, dst, rowDots[float32](&c, grad, x, rows))
	}
	return c.Result(dst)
}

// dropped stands for the row of a sample that has none.
const dropped = -1

// rows checks the tensor that the samples are routed to, and returns the row of each, and its length.
func (r Routing) rows(c *call.Call, arg string, routed *tensor.Tensor) (rows []int, hidden int) {
	call.Require(c, r.Experts >= 0 && r.Experts <= math.MaxInt32, "Experts", "0 to 2^31-1", r.Experts)
	call.Require(c, r.Capacity >= 0 && r.Capacity <= math.MaxInt32, "Capacity", "0 to 2^31-1", r.Capacity)
	c.Input(arg, routed, call.Floats...)
	if c.Shape(arg, routed, call.Any, call.Any); !c.Failed() && routed.Shape()[0] != r.Experts*r.Capacity {
		c.Reject(arg, fmt.Sprint(r.Capacity, " rows for each of ", r.Experts, " experts"), routed)
	}
	c.Input("Indices", r.Indices, tensor.Int32)
	if c.Shape("Indices", r.Indices, call.Any); !c.Failed() {
		checkLike(c, "Locations", r.Locations, r.Indices, r.Indices.Len())
	}
	if c.Failed() {
		return nil, 0
	}
	indices, locations := call.Values[int32](c, r.Indices), call.Values[int32](c, r.Locations)
	rows = scratch.Take[int](&c.Frame, len(indices))
	for i, expert := range indices {
		if rows[i] = dropped; uint(expert) < uint(r.Experts) && uint(locations[i]) < uint(r.Capacity) {
			rows[i] = int(expert)*r.Capacity + int(locations[i])
		}
	}
	return rows, routed.Shape()[1]
}

// moveRows scales each sample's row on its way to rows[i] if scatter is set, and else on its way from there.
func moveRows(c *call.Call, dst, src, gates *tensor.Tensor, rows []int, scatter bool) {
	// A product of two narrower values rounds alike in float32 and float64, so the reference needs no widening.
	if dst.DType() == tensor.Float64 {
		moveRowsAs[float64](c, dst, src, gates, rows, scatter)
	} else {
		moveRowsAs[float32](c, dst, src, gates, rows, scatter)
	}
}

func moveRowsAs[T simd.Float](c *call.Call, dst, src, gates *tensor.Tensor, rows []int, scatter bool) {
	hidden, factors, scale := dst.Shape()[1], call.Values[T](c, gates), simd.For[T]().Scale
	source, result := call.Reading[T](c, src), destination[T](c, dst, scatter, src, gates)
	cx := c.Context
	c.Note(work.Ranges(cx, len(rows), max(chunkLen/hidden, 1), func(first, end int) {
		frame := work.Frame(cx)
		defer frame.Close()
		out, in := result.Buffered(&frame, blockLen), source.Buffered(&frame, blockLen)
		for i := first; i < end; i++ {
			to, from := i*hidden, rows[i]*hidden
			if scatter {
				to, from = from, to
			}
			for at := 0; at < hidden && to >= 0; at += blockLen {
				n := min(blockLen, hidden-at)
				values := out.Room(to+at, n)
				if from < 0 {
					clear(values)
				} else {
					scale(values, in.Read(from+at, n), factors[i])
				}
				out.Commit(to+at, values)
			}
		}
	}))
	call.FlushStream(c, dst, result)
}

// destination returns where to compute dst, holding its values if some are to be kept.
func destination[T simd.Float](c *call.Call, dst *tensor.Tensor, keep bool, inputs ...*tensor.Tensor) simd.Stream[T] {
	if keep {
		return call.Reading[T](c, dst)
	}
	return call.Writing[T](c, dst, inputs...)
}

func rowDots[T simd.Float](c *call.Call, grad, x *tensor.Tensor, rows []int) []float64 {
	hidden, dots, dot := x.Shape()[1], scratch.Zeros[float64](&c.Frame, len(rows)), simd.For[T]().DotPadded
	gradients, inputs := call.Reading[T](c, grad), call.Reading[T](c, x)
	cx := c.Context
	c.Note(work.Ranges(cx, len(rows), max(chunkLen/max(hidden, 1), 1), func(first, end int) {
		frame := work.Frame(cx)
		defer frame.Close()
		grads, xs := gradients.Buffered(&frame, blockLen), inputs.Buffered(&frame, blockLen)
		onlyRow, part := scratch.Zeros[int32](&frame, 1), scratch.Take[T](&frame, 1)
		for i := first; i < end; i++ {
			for at := 0; at < hidden && rows[i] != dropped; at += blockLen {
				n := min(blockLen, hidden-at)
				row := grads.Read(rows[i]*hidden+at, n)
				dot(xs.Read(i*hidden+at, n), row, n, row, 1, onlyRow, part)
				dots[i] += float64(part[0])
			}
		}
	}))
	return dots
}
