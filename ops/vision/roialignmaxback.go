package vision

import (
	"math"
	"slices"

	"github.com/opkiln/opkiln/compute"
	"github.com/opkiln/opkiln/internal/job"
	"github.com/opkiln/opkiln/internal/scratch"
	"github.com/opkiln/opkiln/internal/simd"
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

func spreadMaxima[T simd.Float](c *call.Call, dst, grad, boxes *tensor.Tensor, found Maxima) {
	images := imagesOf[T](c, boxes, dst)
	if c.Failed() || dst.Len() == 0 {
		return
	}
	g, channels, cx, spread := newGrid(grad, dst), dst.Shape()[3], c.Context, simd.For[T]().SpreadWinners
	grads, xs, ys := call.Values[T](c, grad), call.Values[T](c, found.X), call.Values[T](c, found.Y)
	out, bins := call.Staging[T](c, dst, grad, found.X, found.Y), g.binRows*g.binCols
	scatter := sampleScatter(out, dst, len(images)*bins, func(bin int) (top, bottom float64) {
		own := ys[bin*channels:][:channels]
		return float64(slices.Min(own)), float64(slices.Max(own))
	})
	c.Note(scatter.Run(cx, func(s *taps.Strip[T]) {
		frame := work.Frame(cx)
		defer frame.Close()
		won := &wonSamples[T]{grid: g, list: taps.NewList[T](&frame, 0, 4*wonChannels), winners: scratch.Take[int32](&frame, wonChannels)}
		for box, image := range images {
			for bin := box * bins; bin < (box+1)*bins && image == s.Image && cx.Err() == nil; bin++ {
				for lo := s.Lo; lo < s.Hi && s.Takes(bin); lo += wonChannels {
					at, end := bin*channels+lo, bin*channels+min(lo+wonChannels, s.Hi)
					won.find(ys[at:end], xs[at:end])
					keepSamples(s, won.list.Rows)
					spread(grads[at:end], won.winners, s.Values[lo-s.Lo:], s.Stride, won.list.Rows, won.list.Weights)
				}
			}
		}
	}))
	call.Flush(c, dst, out)
}

// wonChannels is how many channels share a list of samples. Each sample costs a pass over all of them.
const wonChannels = 128

// wonSamples are those at which some channels of a bin have their maxima. They are usually few.
type wonSamples[T simd.Float] struct {
	grid
	list    taps.List[T]
	winners []int32 // the sample of each channel

	places [wonChannels][2]T
	recent [256]uint8 // by a hash of a place, the sample that may be there
}

func (w *wonSamples[T]) find(ys, xs []T) {
	const scatter = 0x9E3779B1
	w.list.Rows, w.list.Weights = w.list.Rows[:0], w.list.Weights[:0]
	count, winners := uint8(0), w.winners[:len(ys)]
	for channel, x := range xs[:len(ys)] {
		y := ys[channel]
		known := &w.recent[(math.Float32bits(float32(y))*scatter^math.Float32bits(float32(x)))*scatter>>24]
		if *known >= count || w.places[*known] != [2]T{y, x} {
			*known, w.places[count] = count, [2]T{y, x}
			count++
			if y != -1 && onMap(&w.grid, y, x) {
				addSample(&w.list, &w.grid, 0, y, x, 1)
			} else {
				addNoSample(&w.list)
			}
		}
		winners[channel] = int32(*known)
	}
}
