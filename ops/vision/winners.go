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
	check := rangeCheck{values: call.Values[int32](c, indices), bounds: &scratch.Take[[2]int32](&c.Frame, 1)[0]}
	values := check.values
	check.verdicts, *check.bounds = scratch.Zeros[float32](&c.Frame, work.Chunks(len(values), checkedIndices)), [2]int32{int32(lo), int32(max(hi, 1))}
	if c.Note(work.RunRanges(c.Context, len(values), checkedIndices, check)); !slices.Contains(check.verdicts, -1) && hi > 0 {
		return values
	}
	if at := slices.IndexFunc(values, func(v int32) bool { return int(v) < lo || int(v) >= hi }); at >= 0 {
		c.Reject("indices", fmt.Sprintf("values in [%d, %d)", lo, hi), fmt.Sprintf("%d at position %d", values[at], at))
	}
	return values
}

// A rangeCheck gives a verdict of simd.AllWithin on each chunk of checkedIndices.
type rangeCheck struct {
	values   []int32
	bounds   *[2]int32
	verdicts []float32
}

const checkedIndices = 1 << 16

func (r rangeCheck) Range(lo, hi int) {
	simd.Best.F32.AllWithin(&r.verdicts[lo/checkedIndices], r.values[lo:hi], r.bounds)
}

// scatterInto has a backward pass spread so many items over the map dst. halo is that of a taps.Scatter.
func scatterInto[T simd.Float](c *call.Call, dst *tensor.Tensor, pass taps.Spreader[T], items, halo int, inputs ...*tensor.Tensor) {
	out := call.Staging[T](c, dst, inputs...)
	c.Note(taps.Scatter[T]{Spreader: pass, Dst: out, Images: dst.Shape()[0], Width: dst.Shape()[3], Items: items, Halo: halo}.Run(c.Context))
	call.Flush(c, dst, out)
}

// pixelsBetween bounds those that clamped samples read, given bounds of their y that may be NaN.
func (g *grid) pixelsBetween(top, bottom float64) taps.Span {
	if !(top <= bottom) {
		return taps.Span{End: g.height * g.width}
	}
	row := func(y float64) int { return int(min(max(y, 0), float64(g.height-1))) }
	return taps.Span{First: row(top) * g.width, End: (row(bottom) + 2) * g.width}
}

// listIn is list for the Values of a strip whose halo is a row and a pixel. A sample that misses it counts as off the map.
func (s *samples[I, T]) listIn(strip *taps.Strip[T], n int) (rows []int32, weights []T) {
	rows, weights = s.list(n, 0, 1)
	for rest := rows; len(rest) >= 4 && strip.IsBand(); rest = rest[4:] {
		if p, origin := (*[4]int32)(rest), int32(strip.Origin); int(p[3]) < strip.First || int(p[0]) >= strip.End {
			p[0] = -1
		} else {
			p[0], p[1], p[2], p[3] = p[0]-origin, p[1]-origin, p[2]-origin, p[3]-origin
		}
	}
	return rows, weights
}
