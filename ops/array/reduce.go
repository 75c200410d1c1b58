package array

import (
	"math"
	"slices"

	"github.com/opkiln/opkiln/compute"
	"github.com/opkiln/opkiln/internal/strided"
	"github.com/opkiln/opkiln/ops/internal/call"
	"github.com/opkiln/opkiln/tensor"
)

// A ReduceMode says what Reduce makes of n values v.
type ReduceMode int

// The modes. Those from Norm1 on take only floats.
const (
	Sum        ReduceMode = iota // for bool, Any
	Mean                         // integers truncate toward zero, and need n > 0
	Product                      // for bool, All
	Max                          // needs n > 0
	Min                          // needs n > 0
	All                          // 1 if no v is 0, else 0
	Any                          // 1 if some v is not 0, else 0
	Norm1                        // Σ |v|
	Norm2                        // √Σ v²
	NormP                        // (Σ |v|^P)^(1/P); with P = 0, how many v are not 0
	SumSquares                   // Σ v²
)

// ReduceParams are the parameters of Reduce and ReduceIndexed.
type ReduceParams struct {
	Mode ReduceMode
	Axes []int // none means all; a negative one counts from the end
	// KeepDims leaves the reduced axes, with size 1, in a result that the call allocates.
	// A given destination may have any dimensions of size 1.
	KeepDims bool

	P float64 // of NormP
	// The result is Alpha·r + Beta; nil means 1. For integers both are truncated first.
	// Max, Min, All and Any take neither.
	Alpha *float64
	Beta  float64

	// PropagateNaN lets NaN win Max and Min. Without it, nothing but NaN gives −∞ or +∞, at index 0.
	PropagateNaN bool
	LastIndex    bool // of equal extremes, ReduceIndexed finds the last, not the first
}

var reduceTypes = call.FloatsAnd(tensor.Bool, tensor.Int8, tensor.Uint8, tensor.Int32, tensor.Int64)

// Reduce folds x along some axes. x is float, bool, int8, uint8, int32 or int64, and dst has its dtype.
// Floats are folded in float64 and rounded once. Integers are folded in int64, and wrap.
func Reduce(cx *compute.Context, dst, x *tensor.Tensor, p ReduceParams) (*tensor.Tensor, error) {
	c := call.Begin(cx, "array.Reduce")
	defer c.Close()
	r := newReduction(&c, x, p)
	if c.Failed() {
		return c.Result(nil)
	}
	if dst = r.output(&c, "dst", dst, x.DType()); !c.Failed() && dst.Len() > 0 {
		r.run(&c, Extremes{Values: dst})
	}
	return c.Result(dst)
}

// Extremes are the results of ReduceIndexed, of one shape.
type Extremes struct {
	Values  *tensor.Tensor
	Indices *tensor.Tensor // int32, or uint32 if given so
}

// ReduceIndexed is Reduce for Max and Min, and also finds where each extreme lies: along the one
// axis, or with no Axes, in all of x in row-major order.
func ReduceIndexed(cx *compute.Context, dst Extremes, x *tensor.Tensor, p ReduceParams) (Extremes, error) {
	c := call.Begin(cx, "array.ReduceIndexed")
	defer c.Close()
	call.Require(&c, p.Mode == Max || p.Mode == Min, "Mode", "a maximum or a minimum, for indices", "another")
	call.Require(&c, len(p.Axes) <= 1, "Axes", "one axis or all, for indices", p.Axes)
	r := newReduction(&c, x, p)
	if call.Require(&c, r.n <= math.MaxInt32, "x", "fewer than 2^31 elements to an index", x); c.Failed() {
		return Extremes{}, c.Err()
	}
	indexType := tensor.Int32
	if dst.Indices != nil && dst.Indices.DType() == tensor.Uint32 {
		indexType = tensor.Uint32
	}
	dst.Values, dst.Indices = r.output(&c, "dst.Values", dst.Values, x.DType()), r.output(&c, "dst.Indices", dst.Indices, indexType)
	if !c.Failed() && dst.Values.Len() > 0 {
		r.run(&c, dst)
	}
	return call.Results(&c, dst)
}

// A reduction is a call in progress.
type reduction struct {
	ReduceParams
	x       *tensor.Tensor
	reduced [tensor.MaxRank]bool
	n       int // elements to a result
	alpha   float64
}

func newReduction(c *call.Call, x *tensor.Tensor, p ReduceParams) reduction {
	r := reduction{ReduceParams: p, x: x, n: 1}
	call.Require(c, p.Mode >= Sum && p.Mode <= SumSquares, "Mode", "a known mode", p.Mode)
	dtypes := reduceTypes
	if p.Mode >= Norm1 {
		dtypes = call.Floats
	}
	if c.Input("x", x, dtypes...); c.Failed() {
		return r
	}
	for _, axis := range p.Axes {
		if axis = axisOf(c, "Axes", axis, x); !c.Failed() {
			call.Require(c, !r.reduced[axis], "Axes", "no axis twice", p.Axes)
			r.reduced[axis] = true
		}
	}
	for axis, size := range x.Shape() {
		if r.reduced[axis] = r.reduced[axis] || len(p.Axes) == 0; r.reduced[axis] {
			r.n *= size
		}
	}
	dtype := x.DType()
	r.alpha, r.Beta, r.P = call.Scalar(call.Or(p.Alpha, 1), dtype), call.Scalar(p.Beta, dtype), call.Scalar(p.P, dtype)
	switch {
	case dtype == tensor.Bool && p.Mode == Sum:
		r.Mode = Any
	case dtype == tensor.Bool && p.Mode == Product:
		r.Mode = All
	case p.Mode == NormP && r.P == 1:
		r.Mode = Norm1
	case p.Mode == NormP && r.P == 2:
		r.Mode = Norm2
	case p.Mode == NormP:
		call.Require(c, math.Abs(r.P) <= math.MaxFloat64, "P", "a finite number", p.P)
	}
	if r.Mode >= Max && r.Mode <= Any {
		call.Require(c, r.alpha == 1, "Alpha", "1 in this mode", r.alpha)
		call.Require(c, r.Beta == 0, "Beta", "0 in this mode", r.Beta)
	}
	needsOne := r.Mode == Max || r.Mode == Min || r.Mode == Mean && !dtype.IsFloat()
	call.Require(c, r.n > 0 || !needsOne, "x", "elements along the reduced axes, in this mode", x)
	return r
}

// output checks a destination, whatever dimensions of size 1 it has, or allocates it.
func (r *reduction) output(c *call.Call, arg string, t *tensor.Tensor, dtype tensor.DType) *tensor.Tensor {
	var dims, squeezed, given strided.Dims
	shape := dims[:0]
	for axis, size := range r.x.Shape() {
		if !r.reduced[axis] {
			shape = append(shape, size)
		} else if r.KeepDims {
			shape = append(shape, 1)
		}
	}
	squeeze := func(buffer, shape []int) []int {
		return slices.DeleteFunc(append(buffer, shape...), func(size int) bool { return size == 1 })
	}
	if t != nil && slices.Equal(squeeze(given[:0], t.Shape()), squeeze(squeezed[:0], shape)) {
		shape = t.Shape()
	}
	return output(c, arg, t, dtype, shape...)
}
