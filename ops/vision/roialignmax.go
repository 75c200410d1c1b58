package vision

import (
	"github.com/opkiln/opkiln/compute"
	"github.com/opkiln/opkiln/internal/simd"
	"github.com/opkiln/opkiln/internal/taps"
	"github.com/opkiln/opkiln/internal/work"
	"github.com/opkiln/opkiln/ops/internal/call"
	"github.com/opkiln/opkiln/tensor"
)

// Maxima are the results of RoIAlignMax, all of one dtype and shape.
type Maxima struct {
	Values *tensor.Tensor
	X, Y   *tensor.Tensor // where on the map each value was sampled, before clamping
}

// RoIAlignMax is RoIAlign with the largest sample of each bin, the first among
// equals. A bin with no samples gives −math.MaxFloat32 at (−1, −1). Tensors of dst
// that are nil are allocated.
//
// It picks an index, so it computes in float32 (float64 for float64) also under a
// Reference context.
func RoIAlignMax(cx *compute.Context, dst Maxima, x, boxes *tensor.Tensor, p RoIAlignParams) (Maxima, error) {
	c := call.BeginAnywhere(cx, "vision.RoIAlignMax")
	defer c.Close()
	if dst.Values = pooledOutput(&c, dst.Values, x, boxes, &p); !c.Failed() {
		dst.X = c.Output("dst.X", dst.X, x.DType(), dst.Values.Shape()...)
		dst.Y = c.Output("dst.Y", dst.Y, x.DType(), dst.Values.Shape()...)
	}
	switch p.checkSampling(&c, x); {
	case c.Failed():
	case c.OnDevice():
		c.Offload(p.job(dst, x, boxes, false))
	case x.DType() == tensor.Float64:
		findMaxima[float64](&c, dst, x, boxes, &p)
	default:
		findMaxima[float32](&c, dst, x, boxes, &p)
	}
	return call.Results(&c, dst)
}

// A maxSearch is a call of RoIAlignMax in progress.
type maxSearch[T simd.Float] struct {
	uprightBoxes[T, T]
	channels int
	src      taps.Source[T]
	results  [3]simd.Stream[T] // the values, and their y and x
}

func findMaxima[T simd.Float](c *call.Call, dst Maxima, x, boxes *tensor.Tensor, p *RoIAlignParams) {
	const chunkValues = 1 << 14
	m := maxSearch[T]{uprightBoxes: placeBoxes[T, T](c, dst.Values, x, boxes, p), channels: x.Shape()[3]}
	if c.Failed() || dst.Values.Len() == 0 {
		return
	}
	m.src = openMap[T](c, x, m.coverage())
	tensors := [3]*tensor.Tensor{dst.Values, dst.Y, dst.X}
	for i, t := range tensors {
		m.results[i] = call.Writing[T](c, t, x, tensors[(i+1)%3], tensors[(i+2)%3])
	}
	c.Note(work.RunRanges(m.cx, len(m.regions), work.Chunks(chunkValues, m.binRows*m.binCols*m.channels), m))
	for i, t := range tensors {
		call.FlushStream(c, t, m.results[i])
	}
}

func (m maxSearch[T]) Range(lo, hi int) {
	frame := work.Frame(m.cx)
	for box := lo; box < hi; box++ {
		contest := m.newContest(&frame, &m.regions[box])
		contest.run(box * m.binRows * m.binCols)
		frame.Close()
	}
}
