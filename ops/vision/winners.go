package vision

import (
	"fmt"
	"slices"

	"github.com/opkiln/opkiln/internal/scratch"
	"github.com/opkiln/opkiln/internal/simd"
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

// A strip is some channels of some images of a map.
type strip struct{ firstImage, endImage, lo, hi int }

func (s strip) has(image int) bool { return image >= s.firstImage && image < s.endImage }

// eachStrip clears the map out, which is not empty, and shares it among the threads of a scatter
// in which each channel has its own taps. The order of a sum does not depend on the strips.
func eachStrip[T any](c *call.Call, out []T, images, channels int, scatter func(strip)) {
	const leastChannels = 16 // a cache line
	threads := work.Threads(c.Context)
	bandImages := max(images/(2*threads), 1)
	bands := work.Chunks(images, bandImages)
	parts := 1
	if bands%threads != 0 && bands < 4*threads {
		parts = threads
	}
	width := leastChannels * work.Chunks(channels, parts*leastChannels)
	parts = work.Chunks(channels, width)
	c.Note(work.For(c.Context, bands*parts, func(i int) {
		s := strip{i / parts * bandImages, min((i/parts+1)*bandImages, images), i % parts * width, min((i%parts+1)*width, channels)}
		for at := len(out) / images * s.firstImage; at < len(out)/images*s.endImage; at += channels {
			clear(out[at+s.lo : at+s.hi])
		}
		scatter(s)
	}))
}
