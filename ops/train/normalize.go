package train

import (
	"github.com/opkiln/opkiln/compute"
	"github.com/opkiln/opkiln/internal/simd"
	"github.com/opkiln/opkiln/internal/work"
	"github.com/opkiln/opkiln/ops/internal/call"
	"github.com/opkiln/opkiln/tensor"
)

// BatchNorm returns (x − Mean)·InvStd·weight + bias for the floats x [..., C].
// weight and bias are floats [C]; either may be nil.
func BatchNorm(cx *compute.Context, dst, x *tensor.Tensor, stats Stats, weight, bias *tensor.Tensor) (*tensor.Tensor, error) {
	c := call.Begin(cx, "train.BatchNorm")
	defer c.Close()
	channels := checkMap(&c, x)
	mean, invStd := stats.values(&c, channels)
	n := normalization{x: x, mean: mean, scale: optional(&c, "weight", weight, channels, 1), shift: optional(&c, "bias", bias, channels, 0)}
	for i := range n.scale {
		n.scale[i] *= invStd[i]
	}
	return n.run(&c, dst)
}

// BatchNormBackward returns the gradient of x [..., C], given that of BatchNorm's result:
//
//	(dy − sums.DY/n − (x − Mean)·InvStd²·sums.DYXM/n)·InvStd·weight
//
// sums covers the rows of all devices, and n is the total of counts [D], which is as for BatchNormMerge.
// If counts is nil, sums holds means already. weight may be nil.
func BatchNormBackward(cx *compute.Context, dst, dy, x *tensor.Tensor, stats Stats, weight *tensor.Tensor, sums Sums, counts *tensor.Tensor) (*tensor.Tensor, error) {
	c := call.Begin(cx, "train.BatchNormBackward")
	defer c.Close()
	channels, rows := checkGradient(&c, dy, x), 1.0
	if counts != nil {
		rows = total(rowCounts(&c, counts, call.Any))
	}
	mean, invStd := stats.values(&c, channels)
	n := normalization{
		x: x, dy: dy, mean: mean, scale: optional(&c, "weight", weight, channels, 1),
		shift: statistic(&c, "sums.DY", sums.DY, channels), slope: statistic(&c, "sums.DYXM", sums.DYXM, channels),
	}
	for i := range n.slope {
		n.scale[i] *= invStd[i]
		n.shift[i] /= rows
		n.slope[i] *= invStd[i] * invStd[i] / rows
	}
	return n.run(&c, dst)
}

// A normalization holds the operands of simd's Normalize or, if it has a dy, of NormalizeBack.
type normalization struct {
	x, dy                     *tensor.Tensor
	mean, scale, shift, slope []float64
}

func (n normalization) run(c *call.Call, dst *tensor.Tensor) (*tensor.Tensor, error) {
	if !c.Failed() {
		dst = c.Output("dst", dst, n.x.DType(), n.x.Shape()...)
	}
	switch {
	case c.Failed() || dst.Len() == 0:
	case c.Wide(dst.DType()):
		normalize[float64](c, dst, n)
	default:
		normalize[float32](c, dst, n)
	}
	return c.Result(dst)
}

func normalize[T simd.Float](c *call.Call, dst *tensor.Tensor, n normalization) {
	g, k := newGrid(dst), simd.For[T]()
	x, dy, result := call.Reading[T](c, n.x), readingAny[T](c, n.dy), call.Writing[T](c, dst, n.x, n.dy)
	mean, scale, shift := alongLine[T](c, g, n.mean), alongLine[T](c, g, n.scale), alongLine[T](c, g, n.shift)
	var slope []T
	if n.dy != nil {
		slope = alongLine[T](c, g, n.slope)
	}
	g.eachTile(c, func(cx *compute.Context, t tile) {
		frame := work.Frame(cx)
		defer frame.Close()
		out, xs, dys, at := result.Buffered(&frame, g.panel), x.Buffered(&frame, g.panel), dy.Buffered(&frame, g.panel), t.column
		for lo, hi := range t.lines() {
			values := out.Room(lo, hi-lo)
			if n.dy == nil {
				k.Normalize(values, xs.Read(lo, hi-lo), mean[at:], scale[at:], shift[at:], g.width)
			} else {
				k.NormalizeBack(values, xs.Read(lo, hi-lo), dys.Read(lo, hi-lo), mean[at:], scale[at:], shift[at:], slope[at:], g.width)
			}
			out.Commit(lo, values)
		}
	})
	call.FlushStream(c, dst, result)
}
