package vision

import (
	"fmt"
	"slices"

	"github.com/opkiln/opkiln/internal/scratch"
	"github.com/opkiln/opkiln/internal/simd"
	"github.com/opkiln/opkiln/internal/taps"
	"github.com/opkiln/opkiln/internal/work"
	"github.com/opkiln/opkiln/ops/internal/call"
	"github.com/opkiln/opkiln/tensor"
)

// Indexed are pooled values, and an int32 tensor of their shape that says where each came
// from. The backward pass takes Indices. Tensors that are nil in a destination are allocated.
type Indexed struct{ Values, Indices *tensor.Tensor }

// withIndices completes a destination whose Values have been checked.
func (r Indexed) withIndices(c *call.Call) Indexed {
	if !c.Failed() {
		r.Indices = c.Output("dst.Indices", r.Indices, tensor.Int32, r.Values.Shape()...)
	}
	return r
}

// indicesOf checks and returns the Indices that go with grad, which lie in [lo, hi).
func indicesOf(c *call.Call, indices, grad *tensor.Tensor, lo, hi int) []int32 {
	c.Input("indices", indices, tensor.Int32)
	if c.Shape("indices", indices, grad.Shape()...); c.Failed() {
		return nil
	}
	const chunk = 1 << 16
	values, bounds := call.Values[int32](c, indices), [2]int32{int32(lo), int32(max(hi, 1))}
	verdicts := scratch.Zeros[float32](&c.Frame, work.Chunks(len(values), chunk))
	c.Note(work.Ranges(c.Context, len(values), chunk, func(from, to int) {
		simd.Best.F32.AllWithin(&verdicts[from/chunk], values[from:to], &bounds)
	}))
	if !slices.Contains(verdicts, -1) && hi > 0 {
		return values
	}
	if at := slices.IndexFunc(values, func(v int32) bool { return int(v) < lo || int(v) >= hi }); at >= 0 {
		c.Reject("indices", fmt.Sprintf("values in [%d, %d)", lo, hi), fmt.Sprintf("%d at position %d", values[at], at))
	}
	return values
}

// sampleScatter returns the scatter of bilinear samples into the map out, which has dst's shape.
// reach bounds the y of an item's samples; it may be NaN.
func sampleScatter[T simd.Float](out []T, dst *tensor.Tensor, items int, reach func(item int) (top, bottom float64)) *taps.Scatter[T] {
	height, width := dst.Shape()[1], dst.Shape()[2]
	return &taps.Scatter[T]{Dst: out, Images: dst.Shape()[0], Width: dst.Shape()[3], Items: items, Halo: width + 1, Reach: func(item int) taps.Span {
		top, bottom := reach(item)
		if !(top <= bottom) {
			return taps.Span{End: height * width}
		}
		row := func(y float64) int { return int(min(max(y, 0), float64(height-1))) }
		return taps.Span{First: row(top) * width, End: (row(bottom) + 2) * width}
	}}
}

// keepSamples renumbers the pixels of samples in a strip's image to match its Values, and drops the samples that miss it.
func keepSamples[T simd.Float](s *taps.Strip[T], pixels []int32) {
	for ; len(pixels) >= 4; pixels = pixels[4:] {
		if p, origin := (*[4]int32)(pixels), int32(s.Origin); int(p[3]) < s.First || int(p[0]) >= s.End {
			p[0] = -1
		} else {
			p[0], p[1], p[2], p[3] = p[0]-origin, p[1]-origin, p[2]-origin, p[3]-origin
		}
	}
}
