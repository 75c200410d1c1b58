package points

import (
	"fmt"
	"math"

	"github.com/opkiln/opkiln/compute"
	"github.com/opkiln/opkiln/internal/scratch"
	"github.com/opkiln/opkiln/internal/simd"
	"github.com/opkiln/opkiln/internal/sparse"
	"github.com/opkiln/opkiln/internal/strided"
	"github.com/opkiln/opkiln/internal/work"
	"github.com/opkiln/opkiln/ops/internal/call"
	"github.com/opkiln/opkiln/tensor"
)

// Links say which of L input rows each of a filter's K taps adds to which output row. For
// l < Counts[k], tap k links input Pairs[k, 0, l] to output Pairs[k, 1, l]. A link with a
// negative row is skipped, and rows may repeat.
type Links struct {
	Pairs   *tensor.Tensor // int32 [K, 2, L]
	Counts  *tensor.Tensor // int32 [K]
	Outputs int            // the number of output rows
}

// SparseConv convolves x [L, Ci] into dst [links.Outputs, Co]: each link adds its row of x,
// times its tap's matrix, to its row of dst.
//
// filter is [..., Ci, Co], with K taps in its leading axes. For another order of the axes, pass a view
// from Permute.
func SparseConv(cx *compute.Context, dst, x, filter *tensor.Tensor, links Links) (*tensor.Tensor, error) {
	c := call.Begin(cx, "points.SparseConv")
	defer c.Close()
	taps, inputs := checkLinks(&c, links)
	c.Input("x", x, call.Floats...)
	ci, co := checkSparseFilter(&c, "filter", filter, x, taps)
	c.Shape("x", x, inputs, ci)
	dst = sparseOutput(&c, dst, x, links.Outputs, co)
	convolveSparse(&c, sparseForward, dst, x, filter, links)
	return c.Result(dst)
}

// SparseConvBackwardData computes the gradient [L, Ci] of SparseConv's x from grad [links.Outputs, Co].
func SparseConvBackwardData(cx *compute.Context, dst, grad, filter *tensor.Tensor, links Links) (*tensor.Tensor, error) {
	c := call.Begin(cx, "points.SparseConvBackwardData")
	defer c.Close()
	taps, inputs := checkLinks(&c, links)
	c.Input("grad", grad, call.Floats...)
	ci, co := checkSparseFilter(&c, "filter", filter, grad, taps)
	c.Shape("grad", grad, links.Outputs, co)
	dst = sparseOutput(&c, dst, grad, inputs, ci)
	convolveSparse(&c, sparseBackwardData, dst, grad, filter, links)
	return c.Result(dst)
}

// SparseConvBackwardFilter computes the gradient of SparseConv's filter from x [L, Ci] and
// grad [links.Outputs, Co]. dst has any shape that the filter may have, or [K, Ci, Co] if it is nil.
func SparseConvBackwardFilter(cx *compute.Context, dst, x, grad *tensor.Tensor, links Links) (*tensor.Tensor, error) {
	c := call.Begin(cx, "points.SparseConvBackwardFilter")
	defer c.Close()
	taps, inputs := checkLinks(&c, links)
	c.Input("x", x, call.Floats...)
	c.Shape("x", x, inputs, call.Any)
	c.Like("grad", grad, x)
	if c.Shape("grad", grad, links.Outputs, call.Any); !c.Failed() && dst == nil {
		dst = sparseOutput(&c, nil, x, taps, x.Shape()[1], grad.Shape()[1])
	}
	ci, co := checkSparseFilter(&c, "dst", dst, x, taps)
	c.Shape("x", x, inputs, ci)
	c.Shape("grad", grad, links.Outputs, co)
	convolveSparse(&c, sparseBackwardFilter, dst, x, grad, links)
	return c.Result(dst)
}

func checkLinks(c *call.Call, links Links) (taps, inputs int) {
	call.Require(c, links.Outputs >= 0 && links.Outputs <= math.MaxInt32, "links.Outputs", "0 to 2^31-1", links.Outputs)
	c.Input("links.Pairs", links.Pairs, tensor.Int32)
	c.Input("links.Counts", links.Counts, tensor.Int32)
	if c.Shape("links.Pairs", links.Pairs, call.Any, 2, call.Any); c.Failed() {
		return 0, 0
	}
	c.Shape("links.Counts", links.Counts, links.Pairs.Shape()[0])
	return links.Pairs.Shape()[0], links.Pairs.Shape()[2]
}

func checkSparseFilter(c *call.Call, arg string, filter, like *tensor.Tensor, taps int) (ci, co int) {
	if c.Like(arg, filter, like); c.Failed() {
		return 0, 0
	}
	shape, lead := filter.Shape(), filter.Rank()-2
	if lead < 1 || strided.Count(shape[:lead]) != taps {
		c.Reject(arg, fmt.Sprintf("a shape [..., Ci, Co] with %d taps", taps), shape)
		return 0, 0
	}
	return shape[lead], shape[lead+1]
}

func sparseOutput(c *call.Call, dst, like *tensor.Tensor, shape ...int) *tensor.Tensor {
	if c.Failed() {
		return nil
	}
	return c.Output("dst", dst, like.DType(), shape...)
}

type sparsePass int

const (
	sparseForward sparsePass = iota
	sparseBackwardData
	sparseBackwardFilter
)

func convolveSparse(c *call.Call, pass sparsePass, dst, a, b *tensor.Tensor, links Links) {
	if c.Failed() || dst.Len() == 0 {
		return
	}
	c.SerialIfTiny(dst, a, b, links.Pairs)
	switch taps := readLinks(c, links); {
	case c.Failed():
	case c.Wide(a.DType()):
		convolveSparseAs[float64](c, pass, dst, a, b, links, taps)
	default:
		convolveSparseAs[float32](c, pass, dst, a, b, links, taps)
	}
}

func convolveSparseAs[T simd.Float](c *call.Call, pass sparsePass, dst, a, b *tensor.Tensor, links Links, taps sparse.Links) {
	out, conv := call.Staging[T](c, dst, a, b, links.Pairs, links.Counts), sparse.Conv[T]{Links: taps, In: a.Shape()[1], Out: dst.Shape()[dst.Rank()-1]}
	switch first, second := call.Values[T](c, a), call.Values[T](c, b); pass {
	case sparseForward:
		c.Note(conv.Apply(c.Context, out, first, second, false))
	case sparseBackwardData:
		conv.Links.Reversed = true
		c.Note(conv.Apply(c.Context, out, first, second, true))
	case sparseBackwardFilter:
		c.Note(conv.FilterGradient(c.Context, out, first, second))
	}
	call.Flush(c, dst, out)
}

// readLinks checks that all rows exist.
func readLinks(c *call.Call, links Links) sparse.Links {
	taps := sparse.Links{Pairs: call.Values[int32](c, links.Pairs), Counts: call.Values[int32](c, links.Counts), Room: links.Pairs.Shape()[2]}
	for k, count := range taps.Counts {
		if count < 0 || int(count) > taps.Room {
			c.Reject("links.Counts", fmt.Sprintf("0 to %d", taps.Room), fmt.Sprintf("%d for tap %d", count, k))
			return taps
		}
	}
	survey := linkSurvey{taps, scratch.Take[[2]int32](&c.Frame, len(taps.Counts))}
	c.Note(work.RunRanges(c.Context, len(taps.Counts), taps.TapsPerChunk(), survey))
	for k, rows := range survey.greatest {
		switch {
		case int(rows[0]) >= taps.Room:
			c.Reject("links.Pairs", fmt.Sprintf("input rows below %d", taps.Room), fmt.Sprintf("%d for tap %d", rows[0], k))
		case int(rows[1]) >= links.Outputs:
			c.Reject("links.Pairs", fmt.Sprintf("output rows below %d", links.Outputs), fmt.Sprintf("%d for tap %d", rows[1], k))
		}
	}
	return taps
}

// A linkSurvey finds the greatest input and output row of each tap.
type linkSurvey struct {
	sparse.Links
	greatest [][2]int32
}

func (s linkSurvey) Range(lo, hi int) {
	for k := lo; k < hi; k++ {
		t := s.Tap(k)
		s.greatest[k][0], s.greatest[k][1] = greatestIndex(t.From), greatestIndex(t.To)
	}
}

// greatestIndex is at least −1.
func greatestIndex(indices []int32) int32 {
	greatest := int32(-1)
	for _, i := range indices {
		greatest = max(greatest, i)
	}
	return greatest
}
