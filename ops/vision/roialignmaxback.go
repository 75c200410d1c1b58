package vision

import (
	"bytes"
	"slices"

	"github.com/opkiln/opkiln/compute"
	"github.com/opkiln/opkiln/internal/job"
	"github.com/opkiln/opkiln/internal/memory"
	"github.com/opkiln/opkiln/internal/scratch"
	"github.com/opkiln/opkiln/internal/simd"
	"github.com/opkiln/opkiln/internal/strided"
	"github.com/opkiln/opkiln/internal/taps"
	"github.com/opkiln/opkiln/internal/work"
	"github.com/opkiln/opkiln/ops/internal/call"
	"github.com/opkiln/opkiln/tensor"
)

// RoIAlignMaxBackward spreads each element of grad [R, PH, PW, C] over the pixels of
// dst [N, H, W, C] around where RoIAlignMax found it, unless that is at y = −1.
// Of the boxes it reads the image numbers alone, and of found it reads X and Y.
// dst gives the size of the map, so it must not be nil.
func RoIAlignMaxBackward(cx *compute.Context, dst, grad, boxes *tensor.Tensor, found Maxima) (*tensor.Tensor, error) {
	c := call.BeginAnywhere(cx, "vision.RoIAlignMaxBackward")
	defer c.Close()
	if checkBackward(&c, dst, grad, boxes); c.Failed() {
		return c.Result(nil)
	}
	c.Like("found.X", found.X, grad)
	c.Like("found.Y", found.Y, grad)
	c.Shape("found.X", found.X, grad.Shape()...)
	switch c.Shape("found.Y", found.Y, grad.Shape()...); {
	case c.Failed():
	case c.OnDevice():
		c.Offload(&job.RoIAlign{Pooled: grad, X: found.X, Y: found.Y, Map: dst, Boxes: boxes, Backward: true})
	case c.Wide(dst.DType()):
		spreadMaxima[float64](&c, dst, grad, boxes, found)
	default:
		spreadMaxima[float32](&c, dst, grad, boxes, found)
	}
	return c.Result(dst)
}

// A maxSpreader is a call of RoIAlignMaxBackward in progress. Its items are the bins.
type maxSpreader[T simd.Float] struct {
	cx *compute.Context
	grid
	channels      int
	images        []int
	grads, ys, xs simd.Stream[T]
}

func spreadMaxima[T simd.Float](c *call.Call, dst, grad, boxes *tensor.Tensor, found Maxima) {
	images := imagesOf[T](c, boxes, dst)
	if c.Failed() || dst.Len() == 0 {
		return
	}
	c.SerialIfTiny(dst, grad)
	m := &maxSpreader[T]{
		c.Context, newGrid(grad, dst), dst.Shape()[3], images, call.Reading[T](c, grad), call.Reading[T](c, found.Y), call.Reading[T](c, found.X),
	}
	scatterInto(c, dst, m, len(images)*m.binRows*m.binCols, m.width+1, grad, found.X, found.Y)
}

func (m *maxSpreader[T]) Reach(bin int) taps.Span {
	frame := work.Frame(m.cx)
	defer frame.Close()
	in := m.ys.Buffered(&frame, m.channels)
	ys := in.Read(bin*m.channels, m.channels)
	return m.pixelsBetween(float64(slices.Min(ys)), float64(slices.Max(ys)))
}

// wonChannels is how many channels share a list of samples. Each sample costs a pass over all of them.
const wonChannels = 128

func (m *maxSpreader[T]) Spread(strip taps.Strip[T]) {
	frame, bins, spread := work.Frame(m.cx), m.binRows*m.binCols, simd.For[T]().SpreadWinners
	defer frame.Close()
	s, winners := newSamples[T, T](&frame, &m.grid, wonChannels), scratch.Take[int32](&frame, wonChannels)
	grads, ys, xs := m.grads.Buffered(&frame, wonChannels), m.ys.Buffered(&frame, wonChannels), m.xs.Buffered(&frame, wonChannels)
	for box, image := range m.images {
		for bin := box * bins; bin < (box+1)*bins && image == strip.Image && m.cx.Err() == nil; bin++ {
			for lo := strip.Lo; lo < strip.Hi && strip.Takes(bin); lo += wonChannels {
				at, n := bin*m.channels+lo, min(wonChannels, strip.Hi-lo)
				rows, weights := s.listIn(&strip, distinctPlaces(&s, winners[:n], ys.Read(at, n), xs.Read(at, n)))
				spread(grads.Read(at, n), winners, strip.Values[lo-strip.Lo:], strip.Stride, rows, weights)
			}
		}
	}
}

// distinctPlaces writes into s the places at which some channels have their maxima, and returns their number,
// which is usually small. winners gets each channel's.
func distinctPlaces[T simd.Float](s *samples[T, T], winners []int32, ys, xs []T) (count int) {
	const unnamed = 0xFF // in each byte of −1, and in none of a name
	name, raw := simd.For[T]().NameWinners, memory.Cast[byte](winners)
	strided.Fill(winners, -1)
	for at := 0; at >= 0; at, count = bytes.IndexByte(raw, unnamed), count+1 {
		first := at / 4
		winners[first] = int32(count) // a NaN equals no place, not even its own
		name(winners, ys, xs, ys[first], xs[first], &winners[first])
		if s.ys[count], s.xs[count] = ys[first], xs[first]; ys[first] == -1 {
			s.ys[count] = offMap
		}
	}
	return count
}
