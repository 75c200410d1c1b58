package vision

import (
	"github.com/opkiln/opkiln/internal/geom"
	"github.com/opkiln/opkiln/internal/simd"
	"github.com/opkiln/opkiln/internal/strided"
	"github.com/opkiln/opkiln/internal/taps"
	"github.com/opkiln/opkiln/ops/internal/call"
	"github.com/opkiln/opkiln/tensor"
)

// applyTaps computes pooled from the map x, or backward, x from pooled. The last axis of both
// is a row; it fills in m's sizes from that. covered is about how many pixels the rectangles
// around the groups' taps hold. listed are the tensors whose memory m's Lister reads.
func applyTaps[T simd.Float](c *call.Call, m *taps.Map[T], pooled, x *tensor.Tensor, covered float64, backward bool, listed ...*tensor.Tensor) {
	dst, src := pooled, x
	if backward {
		dst, src = x, pooled
	}
	if c.Failed() || dst.Len() == 0 {
		return
	}
	m.Width, m.SourceRows = x.Shape()[x.Rank()-1], strided.Count(x.Shape()[:x.Rank()-1])
	m.Groups = pooled.Len() / m.Width / max(m.GroupRows, 1)
	if !backward && wantsExcerpts[T](x, covered) {
		m.Excerpt = excerpts[T](x)
	}
	var in []T
	if m.Excerpt == nil {
		in = call.Values[T](c, src)
	}
	out := call.Staging[T](c, dst, append(append(make([]*tensor.Tensor, 0, 4), src), listed...)...)
	if backward {
		c.SerialIfTiny(pooled, x)
		c.Note(m.Transpose(c.Context, out, in))
	} else {
		c.Note(m.Forward(c.Context, out, in))
	}
	call.Flush(c, dst, out)
}

// instance picks among those of a function that chooses samples in one type and weighs them in another:
// both float32, float32 and float64 for a Reference context, or both float64 for a float64 map.
func instance[F any](c *call.Call, x *tensor.Tensor, single, mixed, double F) F {
	switch {
	case x.DType() == tensor.Float64:
		return double
	case c.Wide(x.DType()):
		return mixed
	}
	return single
}

// onMap reports whether a clamped sample reads anything.
func onMap[I simd.Float](g *grid, y, x I) bool {
	return geom.OnMap(y, g.height) && geom.OnMap(x, g.width)
}

// addSample adds the four taps of a clamped sample that is on the map, in the image that
// starts at the given pixel. It does not end a row.
func addSample[T simd.Float](to *taps.List[T], g *grid, image int, y, x, share T) {
	pixels, weights := geom.Bilinear(geom.ClampedBlend(y, g.height), geom.ClampedBlend(x, g.width), g.width)
	to.Rows = append(to.Rows, int32(image+pixels[0]), int32(image+pixels[1]), int32(image+pixels[2]), int32(image+pixels[3]))
	to.Weights = append(to.Weights, share*weights[0], share*weights[1], share*weights[2], share*weights[3])
}

// addNoSample holds the place of a sample that is off the map, for a simd.SampleKernel.
func addNoSample[T simd.Float](to *taps.List[T]) {
	to.Rows, to.Weights = append(to.Rows, -1, -1, -1, -1), append(to.Weights, 0, 0, 0, 0)
}
