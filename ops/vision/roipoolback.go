package vision

import (
	"github.com/opkiln/opkiln/compute"
	"github.com/opkiln/opkiln/internal/simd"
	"github.com/opkiln/opkiln/internal/taps"
	"github.com/opkiln/opkiln/internal/work"
	"github.com/opkiln/opkiln/ops/internal/call"
	"github.com/opkiln/opkiln/tensor"
)

// RoIPoolBackward adds each element of grad [R, PH, PW, C] to the pixel of dst [N, H, W, C] that
// RoIPool's indices name, unless that is −1. Of the boxes it reads the image numbers alone.
// dst gives the size of the map, so it must not be nil. It is overwritten.
func RoIPoolBackward(cx *compute.Context, dst, grad, boxes, indices *tensor.Tensor) (*tensor.Tensor, error) {
	c := call.Begin(cx, "vision.RoIPoolBackward")
	defer c.Close()
	switch checkBackward(&c, dst, grad, boxes); {
	case c.Failed():
	case c.Wide(dst.DType()):
		returnToWinners[float64](&c, dst, grad, boxes, indices)
	default:
		returnToWinners[float32](&c, dst, grad, boxes, indices)
	}
	return c.Result(dst)
}

// A pixelSpreader is a call of RoIPoolBackward in progress. Its items are the bins.
type pixelSpreader[T simd.Float] struct {
	cx             *compute.Context
	bins, channels int
	images         []int
	grads          simd.Stream[T]
	winners        []int32
}

func returnToWinners[T simd.Float](c *call.Call, dst, grad, boxes, indices *tensor.Tensor) {
	images, winners := imagesOf[T](c, boxes, dst), indicesOf(c, indices, grad, -1, dst.Shape()[1]*dst.Shape()[2])
	if c.Failed() || dst.Len() == 0 {
		return
	}
	c.SerialIfTiny(dst, grad)
	p := &pixelSpreader[T]{c.Context, grad.Shape()[1] * grad.Shape()[2], dst.Shape()[3], images, call.Reading[T](c, grad), winners}
	scatterInto(c, dst, p, len(images)*p.bins, 0, grad, indices)
}

func (p *pixelSpreader[T]) Reach(bin int) taps.Span {
	return taps.SpanOf(p.winners[bin*p.channels:][:p.channels])
}

func (p *pixelSpreader[T]) Spread(strip taps.Strip[T]) {
	frame, n := work.Frame(p.cx), strip.Hi-strip.Lo
	defer frame.Close()
	grads := p.grads.Buffered(&frame, n)
	for box, image := range p.images {
		if image != strip.Image || p.cx.Err() != nil {
			continue
		}
		for bin := box * p.bins; bin < (box+1)*p.bins; bin++ {
			if at := bin*p.channels + strip.Lo; strip.Takes(bin) {
				strip.AddAt(grads.Read(at, n), p.winners[at:])
			}
		}
	}
}
