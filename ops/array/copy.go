package array

import (
	"slices"

	"github.com/opkiln/opkiln/compute"
	"github.com/opkiln/opkiln/internal/strided"
	"github.com/opkiln/opkiln/ops/internal/call"
	"github.com/opkiln/opkiln/tensor"
)

// Copy sets dst to x, which has its shape and dtype.
func Copy(cx *compute.Context, dst, x *tensor.Tensor) (*tensor.Tensor, error) {
	c := call.Begin(cx, "array.Copy")
	defer c.Close()
	if c.Input("x", x, movable...); c.Failed() {
		return c.Result(nil)
	}
	if dst = output(&c, "dst", dst, x.DType(), x.Shape()...); !c.Failed() {
		c.Move(x.Shape(), call.View(dst), source(&c, x, dst))
	}
	return c.Result(dst)
}

// Transpose copies x so that dimension i of dst is its dimension axes[i].
func Transpose(cx *compute.Context, dst, x *tensor.Tensor, axes []int) (*tensor.Tensor, error) {
	c := call.Begin(cx, "array.Transpose")
	defer c.Close()
	if c.Input("x", x, movable...); c.Failed() {
		return c.Result(nil)
	}
	turned, err := x.Permute(axes...)
	if call.Require(&c, err == nil, "axes", "each axis of the input once", axes); c.Failed() {
		return c.Result(nil)
	}
	if dst = output(&c, "dst", dst, x.DType(), turned.Shape()...); !c.Failed() {
		c.Move(dst.Shape(), call.View(dst), source(&c, turned, dst))
	}
	return c.Result(dst)
}

// Expand repeats x until it fills shape: dst[i] = x[i mod x's shape], with the shapes
// right-aligned. Each dimension must be a multiple of x's, so it tiles as well as broadcasts.
func Expand(cx *compute.Context, dst, x *tensor.Tensor, shape []int) (*tensor.Tensor, error) {
	c := call.Begin(cx, "array.Expand")
	defer c.Close()
	if c.Input("x", x, movable...); c.Failed() {
		return c.Result(nil)
	}
	fits := len(shape) >= x.Rank() && !slices.ContainsFunc(shape, func(size int) bool { return size < 0 }) &&
		slices.EqualFunc(shape[len(shape)-x.Rank():], x.Shape(), func(whole, part int) bool {
			return whole == 0 || part > 0 && whole%part == 0
		})
	call.Require(&c, fits, "shape", "dimensions that are multiples of the input's", shape)
	if dst = output(&c, "dst", dst, x.DType(), shape...); !c.Failed() && dst.Len() > 0 {
		expand(&c, dst, x)
	}
	return c.Result(dst)
}

// expand splits each axis into the repeats and the part that is repeated.
func expand(c *call.Call, dst, x *tensor.Tensor) {
	type loop struct{ size, to, from int }
	loops := make([]loop, 0, 2*tensor.MaxRank)
	for axis, size := range dst.Shape() {
		part := loop{size: 1, to: dst.Strides()[axis]}
		if own := axis + x.Rank() - dst.Rank(); own >= 0 {
			part.size, part.from = x.Shape()[own], x.Strides()[own]
		}
		loops = append(loops, loop{size / part.size, part.size * part.to, 0}, part)
	}
	loops = slices.DeleteFunc(loops, func(l loop) bool { return l.size == 1 })

	to, from := call.View(dst), source(c, x, dst)
	describe := func(loops []loop) (shape strided.Dims, _, _ strided.View) {
		to, from := to, from
		for axis, l := range loops {
			shape[axis], to.Strides[axis], from.Strides[axis] = l.size, l.to, l.from
		}
		return shape, to, from
	}
	// There may be more loops than a view has dimensions.
	excess := max(len(loops)-tensor.MaxRank, 0)
	outer, outerTo, outerFrom := describe(loops[:excess])
	inner, innerTo, innerFrom := describe(loops[excess:])
	var index strided.Dims
	for more := true; more; more = strided.Next(index[:excess], outer[:excess]) {
		innerTo.Bytes, innerFrom.Bytes = outerTo.From(index[:excess]), outerFrom.From(index[:excess])
		c.Move(inner[:len(loops)-excess], innerTo, innerFrom)
	}
}

// Concat joins one tensor or more along an axis, which counts from the end if it is
// negative. They have one dtype, and differ in no other dimension.
func Concat(cx *compute.Context, dst *tensor.Tensor, xs []*tensor.Tensor, axis int) (*tensor.Tensor, error) {
	c := call.Begin(cx, "array.Concat")
	defer c.Close()
	if call.Require(&c, len(xs) > 0, "xs", "one tensor or more", "none"); !c.Failed() {
		c.Input("xs", xs[0], movable...)
	}
	if !c.Failed() {
		axis = axisOf(&c, "axis", axis, xs[0])
	}
	if c.Failed() {
		return c.Result(nil)
	}
	var dims strided.Dims
	shape, total := dims[:copy(dims[:], xs[0].Shape())], 0
	shape[axis] = call.Any
	for _, x := range xs {
		c.Like("xs", x, xs[0])
		if c.Shape("xs", x, shape...); c.Failed() {
			return c.Result(nil)
		}
		total = min(total+x.Shape()[axis], tensor.MaxBytes)
	}
	shape[axis] = total
	if dst = output(&c, "dst", dst, xs[0].DType(), shape...); c.Failed() || dst.Len() == 0 {
		return c.Result(dst)
	}
	sources := make([]strided.View, len(xs))
	for i, x := range xs {
		sources[i] = source(&c, x, dst)
	}
	var origin strided.Dims
	whole := call.View(dst)
	for i, x := range xs {
		if x.Len() > 0 {
			c.Move(x.Shape(), whole.At(origin[:]), sources[i])
			origin[axis] += x.Shape()[axis]
		}
	}
	return c.Result(dst)
}
