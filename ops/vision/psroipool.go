package vision

import (
	"fmt"
	"math"
	"slices"

	"github.com/opkiln/opkiln/compute"
	"github.com/opkiln/opkiln/internal/memory"
	"github.com/opkiln/opkiln/internal/scratch"
	"github.com/opkiln/opkiln/internal/strided"
	"github.com/opkiln/opkiln/ops/internal/call"
	"github.com/opkiln/opkiln/tensor"
)

// PSRoIPoolParams are the parameters of PSRoIPool and its backward pass.
type PSRoIPoolParams struct {
	// GroupSize is G, the number of bins along each side of a box.
	GroupSize int

	// SpatialScale takes box coordinates to the map's. It is above 0.
	SpatialScale float64
}

// PSRoIPool is R-FCN's position-sensitive pooling, of boxes [R, 5] of (image, x1, y1, x2, y2) out
// of a float map x [N, H, W, D·G²], into [R, G, G, D]. A box runs from its rounded (x1, y1) to 1
// beyond its rounded (x2, y2), both scaled, and is at least 0.1 a side.
//
// Value (i, j, d) is the mean of channel (d·G + i)·G + j over the pixels that bin (i, j) touches,
// or 0 if there are none. Its index is that channel. Boxes are as for RoIAlign, and x has fewer
// than 2^31 elements.
func PSRoIPool(cx *compute.Context, dst Indexed, x, boxes *tensor.Tensor, p PSRoIPoolParams) (Indexed, error) {
	c := call.Begin(cx, "vision.PSRoIPool")
	defer c.Close()
	if depth := p.check(&c, "x", x, boxes); !c.Failed() {
		dst.Values = c.Output("dst", dst.Values, x.DType(), boxes.Shape()[0], p.GroupSize, p.GroupSize, depth)
		checkElements(&c, "dst", dst.Values)
	}
	if dst = dst.withIndices(&c); !c.Failed() {
		averageCells(&c, dst.Values, x, boxes, p.SpatialScale, nil, nil, false)
	}
	if !c.Failed() && dst.Indices.Len() > 0 {
		out, own := call.Staging[int32](&c, dst.Indices), ownChannels(&c.Frame, dst.Values)
		shape := []int{len(out) / len(own), len(own)}
		c.Move(shape, strided.Dense(memory.Cast[byte](out), 4, shape), strided.View{Bytes: memory.Cast[byte](own), Width: 4, Strides: strided.Dims{0, 1}})
		call.Flush(&c, dst.Indices, out)
	}
	return call.Results(&c, dst)
}

// PSRoIPoolBackward shares each element of grad [R, G, G, D] among the pixels of its bin, in the
// channel of dst [N, H, W, D·G²] that indices name. It is fastest with PSRoIPool's own.
// dst gives the size of the map, so it must not be nil. It is overwritten.
func PSRoIPoolBackward(cx *compute.Context, dst, grad, boxes, indices *tensor.Tensor, p PSRoIPoolParams) (*tensor.Tensor, error) {
	c := call.Begin(cx, "vision.PSRoIPoolBackward")
	defer c.Close()
	depth := p.check(&c, "dst", dst, boxes)
	if c.Like("grad", grad, dst); !c.Failed() {
		c.Shape("grad", grad, boxes.Shape()[0], p.GroupSize, p.GroupSize, depth)
	}
	if checkElements(&c, "grad", grad); c.Failed() {
		return c.Result(nil)
	}
	if channels := indicesOf(&c, indices, grad, 0, dst.Shape()[3]); !c.Failed() {
		if areOwnChannels(&c.Frame, channels, grad) {
			channels = nil
		}
		averageCells(&c, grad, dst, boxes, p.SpatialScale, channels, indices, true)
	}
	return c.Result(dst)
}

// check returns D.
func (p *PSRoIPoolParams) check(c *call.Call, arg string, x, boxes *tensor.Tensor) (depth int) {
	checkMap(c, arg, x, boxes)
	checkElements(c, arg, x)
	checkScale(c, p.SpatialScale, x)
	if call.Require(c, p.GroupSize > 0 && p.GroupSize < 1<<15, "GroupSize", "1 to 32767", p.GroupSize); c.Failed() {
		return 0
	}
	bins := p.GroupSize * p.GroupSize
	if x.Shape()[3]%bins != 0 {
		c.Reject(arg, fmt.Sprintf("a multiple of %d channels", bins), x.Shape()[3])
	}
	return x.Shape()[3] / bins
}

// checkElements keeps the channels, and the numbers of elements, within int32.
func checkElements(c *call.Call, arg string, t *tensor.Tensor) {
	if !c.Failed() {
		call.Require(c, t.Len() <= math.MaxInt32 && t.Shape()[3] <= math.MaxInt32, arg, "fewer than 2^31 elements", t)
	}
}

// ownChannels returns PSRoIPool's indices for one box.
func ownChannels(frame *scratch.Frame, pooled *tensor.Tensor) []int32 {
	bins, depth := pooled.Shape()[1]*pooled.Shape()[2], pooled.Shape()[3]
	channels := scratch.Take[int32](frame, bins*depth)
	for bin := range bins {
		for d := range depth {
			channels[bin*depth+d] = int32(d*bins + bin)
		}
	}
	return channels
}

func areOwnChannels(frame *scratch.Frame, channels []int32, pooled *tensor.Tensor) bool {
	if len(channels) == 0 {
		return true
	}
	own := ownChannels(frame, pooled)
	for box := range slices.Chunk(channels, len(own)) {
		if !slices.Equal(box, own) {
			return false
		}
	}
	return true
}
