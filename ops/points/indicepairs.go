package points

import (
	"fmt"
	"math"

	"github.com/opkiln/opkiln/compute"
	"github.com/opkiln/opkiln/internal/sparse"
	"github.com/opkiln/opkiln/internal/work"
	"github.com/opkiln/opkiln/ops/internal/call"
	"github.com/opkiln/opkiln/tensor"
)

// IndicePairsParams describe a convolution in three dimensions, in the order (d, h, w).
type IndicePairsParams struct {
	Batch         int
	Input, Filter [3]int // sizes; a filter has at most 4096 taps
	Pad           [3]int
	// Stride and Dilation are all 1 if left zero.
	Stride, Dilation [3]int
	// Output, if left zero, is the size of the dense convolution's result, or Input if Submanifold.
	Output [3]int
	// Submanifold keeps the input sites as the only output sites. It needs a Stride of 1, and Output equal to Input.
	Submanifold bool
}

// Rulebook is the result of IndicePairs.
type Rulebook struct {
	Sites *tensor.Tensor // of the output: int32 [Links.Outputs, 4]
	Links
}

// IndicePairs finds the links of a sparse convolution over distinct sites, int32 [L, 4], each a
// row (b, d, h, w). Tap t links site x to the output y of the same b for which
// y·Stride = x + Pad − t·Dilation on each axis. A tap's links are listed by ascending input
// row, and spare places hold −1.
//
// The output sites are all that are reached, in ascending order, or if Submanifold a copy of sites.
// Tensors of dst that are nil are allocated. Other than if Submanifold, dst.Sites may have spare rows, which get −1.
func IndicePairs(cx *compute.Context, dst Rulebook, sites *tensor.Tensor, p IndicePairsParams) (Rulebook, error) {
	c := call.Begin(cx, "points.IndicePairs")
	defer c.Close()
	axes := p.axes(&c)
	checkPointRows(&c, "sites", sites, 4, tensor.Int32)
	if c.Failed() {
		return Rulebook{}, c.Err()
	}
	n, taps := sites.Shape()[0], p.Filter[0]*p.Filter[1]*p.Filter[2]
	call.Require(&c, n <= math.MaxInt32/taps, "sites", "fewer than 2^31 pairs of a site and a tap", sites)
	dst.Pairs = c.Output("dst.Pairs", dst.Pairs, tensor.Int32, taps, 2, n)
	dst.Counts = c.Output("dst.Counts", dst.Counts, tensor.Int32, taps)
	c.SerialIfTiny(dst.Pairs)
	linker := newLinker(&c, sites, axes, p)
	if c.Failed() {
		return Rulebook{}, c.Err()
	}
	if dst.Outputs = n; p.Submanifold {
		linker.KeepSites()
	} else {
		reached, err := linker.Reach()
		c.Note(err)
		dst.Outputs = roomFor(&c, "dst.Sites", dst.Sites, reached)
	}
	if dst.Sites = c.Output("dst.Sites", dst.Sites, tensor.Int32, dst.Outputs, 4); !c.Failed() {
		writeRulebook(&c, dst, linker)
	}
	return call.Results(&c, dst)
}

func (p IndicePairsParams) axes(c *call.Call) (axes [3]sparse.Axis) {
	const mostTaps = 4096
	check := func(arg string, sizes [3]int, least int, want string) {
		call.Require(c, min(sizes[0], sizes[1], sizes[2]) >= least && max(sizes[0], sizes[1], sizes[2]) <= math.MaxInt32, arg, want, sizes)
	}
	none, ones := [3]int{}, [3]int{1, 1, 1}
	if p.Stride == none {
		p.Stride = ones
	}
	if p.Dilation == none {
		p.Dilation = ones
	}
	call.Require(c, p.Batch >= 1, "Batch", "1 or more", p.Batch)
	check("Input", p.Input, 1, "1 to 2^31-1")
	check("Filter", p.Filter, 1, "1 to 2^31-1")
	check("Pad", p.Pad, 0, "0 to 2^31-1")
	check("Stride", p.Stride, 1, "1 to 2^31-1")
	check("Dilation", p.Dilation, 1, "1 to 2^31-1")
	call.Require(c, volumeOf(p.Filter) <= mostTaps, "Filter", "at most 4096 taps", p.Filter)
	if p.Output == none && !c.Failed() {
		p.Output = p.usualOutput()
	}
	check("Output", p.Output, 1, "1 to 2^31-1")
	call.Require(c, float64(p.Batch)*volumeOf(p.Input) < sparse.MostCells, "Input", "fewer than 2^60 cells in the batch", p.Input)
	call.Require(c, float64(p.Batch)*volumeOf(p.Output) < sparse.MostCells, "Output", "fewer than 2^60 cells in the batch", p.Output)
	call.Require(c, !p.Submanifold || p.Stride == ones, "Stride", "1 for a submanifold", p.Stride)
	call.Require(c, !p.Submanifold || p.Output == p.Input, "Output", "the input's size for a submanifold", p.Output)
	for i := range axes {
		axes[i] = sparse.Axis{Input: p.Input[i], Output: p.Output[i], Taps: p.Filter[i], Pad: p.Pad[i], Stride: p.Stride[i], Dilation: p.Dilation[i]}
	}
	return axes
}

func (p IndicePairsParams) usualOutput() (sizes [3]int) {
	if p.Submanifold {
		return p.Input
	}
	for i := range sizes {
		sizes[i] = work.Chunks(p.Input[i]+2*p.Pad[i]-p.Dilation[i]*(p.Filter[i]-1), p.Stride[i])
	}
	return sizes
}

// newLinker checks the sites.
func newLinker(c *call.Call, sites *tensor.Tensor, axes [3]sparse.Axis, p IndicePairsParams) *sparse.Linker {
	if c.Failed() {
		return nil
	}
	values, bounds := call.Values[int32](c, sites), [4]int{p.Batch, p.Input[0], p.Input[1], p.Input[2]}
	for i, v := range values {
		if v < 0 || int(v) >= bounds[i%4] {
			c.Reject("sites", fmt.Sprint("rows inside ", bounds), fmt.Sprint(values[i&^3:][:4], " in row ", i/4))
			return nil
		}
	}
	linker := sparse.NewLinker(c.Context, &c.Frame, axes, p.Batch, values)
	repeat, err := linker.Survey()
	if c.Note(err); repeat != nil {
		c.Reject("sites", "distinct rows", fmt.Sprint(values[4*repeat.First:][:4], " in rows ", repeat.First, " and ", repeat.Second))
	}
	return linker
}

// writeRulebook reads no input, as the linker holds all that it needs by now.
func writeRulebook(c *call.Call, dst Rulebook, linker *sparse.Linker) {
	sites, pairs, counts := call.Staging[int32](c, dst.Sites), call.Staging[int32](c, dst.Pairs), call.Staging[int32](c, dst.Counts)
	c.Note(linker.Write(sites, sparse.Links{Pairs: pairs, Counts: counts, Room: dst.Pairs.Shape()[2]}))
	call.Flush(c, dst.Sites, sites)
	call.Flush(c, dst.Pairs, pairs)
	call.Flush(c, dst.Counts, counts)
}
