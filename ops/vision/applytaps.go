package vision

import (
	"github.com/opkiln/opkiln/internal/simd"
	"github.com/opkiln/opkiln/internal/strided"
	"github.com/opkiln/opkiln/internal/taps"
	"github.com/opkiln/opkiln/ops/internal/call"
	"github.com/opkiln/opkiln/tensor"
)

// applyTaps computes pooled from the map x, or backward, x from pooled. A row is the channels of a
// pixel or a bin; it fills in m's sizes from that. covered is about how many pixels the rectangles
// around the groups' taps hold. listed, if not nil, is a tensor whose memory m's Lister reads.
func applyTaps[T simd.Float](c *call.Call, m taps.Map[T], pooled, x *tensor.Tensor, covered float64, backward bool, listed *tensor.Tensor) {
	dst, src := pooled, x
	if backward {
		dst, src = x, pooled
	}
	if c.Failed() || dst.Len() == 0 {
		return
	}
	m.Width, m.SourceRows = x.Shape()[3], strided.Count(x.Shape()[:3])
	m.Groups = pooled.Len() / m.Width / max(m.GroupRows, 1)
	out := call.Writing[T](c, dst, src, listed)
	if backward {
		c.SerialIfTiny(pooled, x)
		c.Note(m.Transpose(c.Context, out, call.Rows[T](c, pooled, m.Width)))
	} else {
		c.Note(m.Forward(c.Context, out, openMap[T](c, x, covered)))
	}
	call.FlushStream(c, dst, out)
}
