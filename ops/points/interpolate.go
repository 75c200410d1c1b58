package points

import (
	"fmt"
	"math"

	"github.com/opkiln/opkiln/compute"
	"github.com/opkiln/opkiln/internal/scratch"
	"github.com/opkiln/opkiln/internal/simd"
	"github.com/opkiln/opkiln/internal/taps"
	"github.com/opkiln/opkiln/internal/work"
	"github.com/opkiln/opkiln/ops/internal/call"
	"github.com/opkiln/opkiln/tensor"
)

// ThreeInterpolate carries features [B, C, M] from M points to N others. dst [B, C, N] is, for each of
// those, the sum of the features at its three indices times its weights. Both are [B, N, 3]; indices are
// int32, as ThreeNN gives them, and one outside [0, M) is an error.
func ThreeInterpolate(cx *compute.Context, dst, features, indices, weights *tensor.Tensor) (*tensor.Tensor, error) {
	c := call.Begin(cx, "points.ThreeInterpolate")
	defer c.Close()
	if checkInterpolation(&c, "features", features, indices, weights); !c.Failed() {
		dst = c.Output("dst", dst, features.DType(), features.Shape()[0], features.Shape()[1], indices.Shape()[1])
		interpolate(&c, dst, features, indices, weights, false)
	}
	return c.Result(dst)
}

// ThreeInterpolateBackward returns the gradient [B, C, known] of the features, given grad [B, C, N] of the result.
func ThreeInterpolateBackward(cx *compute.Context, dst, grad, indices, weights *tensor.Tensor, known int) (*tensor.Tensor, error) {
	c := call.Begin(cx, "points.ThreeInterpolateBackward")
	defer c.Close()
	call.Require(&c, known >= 0, "known", "0 or more", known)
	if checkInterpolation(&c, "grad", grad, indices, weights); !c.Failed() {
		c.Shape("grad", grad, call.Any, call.Any, indices.Shape()[1])
		dst = c.Output("dst", dst, grad.DType(), grad.Shape()[0], grad.Shape()[1], known)
		interpolate(&c, dst, grad, indices, weights, true)
	}
	return c.Result(dst)
}

func checkInterpolation(c *call.Call, arg string, src, indices, weights *tensor.Tensor) {
	c.Input(arg, src, call.Floats...)
	c.Input("indices", indices, tensor.Int32)
	c.Like("weights", weights, src)
	if c.Shape(arg, src, call.Any, call.Any, call.Any); !c.Failed() {
		c.Shape("indices", indices, src.Shape()[0], call.Any, 3)
		c.Shape("weights", weights, indices.Shape()...)
	}
}

// firstOutside returns the position of the first index that is not in [0, n), or −1.
func firstOutside(indices []int32, n int) int {
	for at, index := range indices {
		if uint(index) >= uint(n) {
			return at
		}
	}
	return -1
}

func interpolate(c *call.Call, dst, src, indices, weights *tensor.Tensor, backward bool) {
	switch {
	case c.Failed():
	case c.Wide(src.DType()):
		interpolateAs[float64](c, dst, src, indices, weights, backward)
	default:
		interpolateAs[float32](c, dst, src, indices, weights, backward)
	}
}

// An interpolation is a call in either direction. It turns a band of channels into a row for each
// point, so that a tap is one vector operation.
type interpolation[T simd.Float] struct {
	cx             *compute.Context
	channels, m, n int
	known, asked   simd.Stream[T] // [B, C, M] and [B, C, N]
	indices        []int32
	weights        []T
	backward       bool
}

func interpolateAs[T simd.Float](c *call.Call, dst, src, indices, weights *tensor.Tensor, backward bool) {
	const bandChannels = 32
	known, asked := src, dst
	if backward {
		known, asked = dst, src
	}
	s := &interpolation[T]{
		cx: c.Context, channels: src.Shape()[1], m: known.Shape()[2], n: asked.Shape()[2],
		indices: call.Values[int32](c, indices), weights: call.Values[T](c, weights), backward: backward,
	}
	if at := firstOutside(s.indices, s.m); at >= 0 {
		c.Reject("indices", fmt.Sprint("indices of ", s.m, " points"), fmt.Sprint(s.indices[at], " at position ", at))
	}
	if c.Failed() || dst.Len() == 0 {
		return
	}
	out := call.Writing[T](c, dst, src, indices, weights)
	if s.known, s.asked = call.Reading[T](c, src), out; backward {
		s.known, s.asked = s.asked, s.known
	}
	bands, run := work.Chunks(s.channels, bandChannels), s.band
	if backward && taps.SortingPays(s.cx, src.Shape()[0]*bands) && max(s.m, s.n) <= math.MaxInt32 {
		run = s.sortedBand
	}
	c.Note(work.For(s.cx, src.Shape()[0]*bands, func(i int) {
		first := i % bands * bandChannels
		run(i/bands, first, min(bandChannels, s.channels-first))
	}))
	call.FlushStream(c, dst, out)
}

func (s *interpolation[T]) bands(cloud, first, width int) (known, asked channelBand[T]) {
	channel := cloud*s.channels + first
	return channelBand[T]{s.known, channel * s.m, s.m, width}, channelBand[T]{s.asked, channel * s.n, s.n, width}
}

func (s *interpolation[T]) band(cloud, first, width int) {
	frame := work.Frame(s.cx)
	defer frame.Close()
	known, asked := s.bands(cloud, first, width)
	rows, tile, kernels := scratch.Take[T](&frame, s.m*width), scratch.Take[T](&frame, tilePoints*width), simd.For[T]()
	if s.backward {
		clear(rows)
	} else {
		known.move(s.cx, rows, 0, s.m, false)
	}
	for lo := 0; lo < s.n; lo += tilePoints {
		hi := min(s.n, lo+tilePoints)
		indices, weights := s.indices[3*(cloud*s.n+lo):3*(cloud*s.n+hi)], s.weights[3*(cloud*s.n+lo):]
		// No index is negative, so the padding only gives the width.
		if s.backward {
			asked.move(s.cx, tile, lo, hi, false)
			kernels.ScatterPadded(tile, rows, width, tile[:width], 3, indices, weights)
		} else {
			kernels.GatherValues(tile, rows, width, tile[:width], 3, indices, weights)
			asked.move(s.cx, tile, lo, hi, true)
		}
	}
	if s.backward {
		known.move(s.cx, rows, 0, s.m, true)
	}
}

// sortedBand is band's backward pass on all threads. Its steps fail only if cancelled, which the caller's For reports.
func (s *interpolation[T]) sortedBand(cloud, first, width int) {
	frame := work.Frame(s.cx)
	defer frame.Close()
	known, asked := s.bands(cloud, first, width)
	rows, grads := scratch.Take[T](&frame, s.m*width), scratch.Take[T](&frame, s.n*width)
	m := taps.Map[T]{Lister: threeTaps[T]{s.indices[3*cloud*s.n:], s.weights[3*cloud*s.n:]}, Groups: s.n, GroupRows: 1, SourceRows: s.m, Width: width}
	_ = work.Ranges(s.cx, s.n, tilePoints, func(lo, hi int) { asked.move(s.cx, grads[lo*width:], lo, hi, false) })
	_ = m.Transpose(s.cx, simd.StreamOf(rows), simd.RowsOf(grads))
	_ = work.Ranges(s.cx, s.m, tilePoints, func(lo, hi int) { known.move(s.cx, rows[lo*width:], lo, hi, true) })
}

// threeTaps lists those of a cloud, a point to a group.
type threeTaps[T simd.Float] struct {
	indices []int32
	weights []T
}

func (threeTaps[T]) MaxTaps(int) int { return 3 }

func (t threeTaps[T]) List(point int, to taps.List[T]) taps.List[T] {
	to.PaddedRow(t.indices[3*point:][:3], t.weights[3*point:], 0, 1)
	return to
}
