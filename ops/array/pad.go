package array

import (
	"github.com/opkiln/opkiln/compute"
	"github.com/opkiln/opkiln/internal/scratch"
	"github.com/opkiln/opkiln/internal/strided"
	"github.com/opkiln/opkiln/ops/internal/call"
	"github.com/opkiln/opkiln/tensor"
)

// A Margin is how many elements go before and after a dimension. A negative number
// crops, by the dimension's size at most.
type Margin struct{ Before, After int }

// PadParams are the parameters of Pad.
type PadParams struct {
	Margins []Margin       // one for each dimension
	Value   *tensor.Tensor // one element of x's dtype; nil means zero bits
}

// Pad surrounds x with a value: dst[i] = x[i − Before] where that exists.
func Pad(cx *compute.Context, dst, x *tensor.Tensor, p PadParams) (*tensor.Tensor, error) {
	c := call.Begin(cx, "array.Pad")
	defer c.Close()
	if c.Input("x", x, movable...); p.Value != nil {
		c.Like("Value", p.Value, x)
		call.Require(&c, p.Value.Len() == 1, "Value", "one element", p.Value)
	}
	if !c.Failed() {
		call.Require(&c, len(p.Margins) == x.Rank(), "Margins", "a pair for each dimension of the input", len(p.Margins))
	}
	if c.Failed() {
		return c.Result(nil)
	}
	var shape strided.Dims
	for axis, m := range p.Margins {
		size := x.Shape()[axis]
		shape[axis] = m.Before + size + m.After
		call.Require(&c, min(m.Before, m.After) >= -size && max(m.Before, m.After) <= tensor.MaxBytes && shape[axis] >= 0,
			"Margins", "no more cropped than there is, and no more added than memory can hold", m)
	}
	if dst = output(&c, "dst", dst, x.DType(), shape[:x.Rank()]...); !c.Failed() && dst.Len() > 0 {
		pad(&c, dst, x, p)
	}
	return c.Result(dst)
}

// pad peels the margins off dst, axis by axis, and copies x to the box that is left.
func pad(c *call.Call, dst, x *tensor.Tensor, p PadParams) {
	value := strided.View{Bytes: scratch.Zeros[byte](&c.Frame, x.DType().Size()), Width: x.DType().Size()}
	if p.Value != nil {
		copy(value.Bytes, p.Value.Bytes())
	}
	to, from := call.View(dst), source(c, x, dst)
	var origin, skipped, dims strided.Dims
	box := dims[:copy(dims[:], dst.Shape())]
	fill := func(axis, lo, hi int) {
		if origin[axis], box[axis] = lo, hi-lo; lo < hi {
			c.Move(box, to.At(origin[:]), value)
		}
	}
	for axis, m := range p.Margins {
		size := box[axis]
		lo, hi := min(max(m.Before, 0), size), max(size-max(m.After, 0), 0)
		fill(axis, 0, lo)
		fill(axis, hi, size)
		if lo == hi {
			return
		}
		origin[axis], box[axis], skipped[axis] = lo, hi-lo, lo-m.Before
	}
	c.Move(box, to.At(origin[:]), from.At(skipped[:]))
}
