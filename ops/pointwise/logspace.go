package pointwise

import (
	"fmt"
	"math"

	"github.com/opkiln/opkiln/compute"
	"github.com/opkiln/opkiln/internal/fmath"
	"github.com/opkiln/opkiln/internal/job"
	"github.com/opkiln/opkiln/internal/scratch"
	"github.com/opkiln/opkiln/internal/strided"
	"github.com/opkiln/opkiln/internal/work"
	"github.com/opkiln/opkiln/ops/internal/call"
	"github.com/opkiln/opkiln/tensor"
)

// LogspaceParams are the parameters of Logspace.
type LogspaceParams struct {
	Start, End float64 // the first and the last exponent
	Base       float64 // finite
	Steps      int
}

var logspaceTypes = call.FloatsAnd(tensor.Int32)

// Logspace sets element i < Steps of a vector to Base^(Start + i·(End − Start)/(Steps − 1)),
// as C's pow defines it; one step gives Base^Start. Later elements stay as they
// are. dst holds floats, or int32, which truncates; a nil dst is float32.
func Logspace(cx *compute.Context, dst *tensor.Tensor, p LogspaceParams) (*tensor.Tensor, error) {
	c := call.BeginAnywhere(cx, "pointwise.Logspace")
	defer c.Close()
	call.Require(&c, p.Steps >= 0, "Steps", "0 or more", p.Steps)
	call.Require(&c, math.Abs(p.Base) <= math.MaxFloat64, "Base", "a finite number", p.Base)
	if dst == nil {
		dst = c.Output("dst", nil, tensor.Float32, p.Steps)
	}
	c.Input("dst", dst, logspaceTypes...)
	if c.Shape("dst", dst, call.Any); c.Failed() {
		return c.Result(nil)
	}
	if p.Steps > dst.Len() {
		c.Reject("dst", fmt.Sprint("at least ", p.Steps, " elements, one for each step"), dst.Len())
		return c.Result(nil)
	}

	dtype := dst.DType()
	series := fmath.Powers{Base: call.Scalar(p.Base, dtype), Start: call.Scalar(p.Start, dtype), End: call.Scalar(p.End, dtype), Steps: p.Steps}
	if c.OnDevice() {
		c.Offload(&job.Logspace{Series: series, Dst: dst})
		return c.Result(dst)
	}
	// Products are a few float64 ULP off, which would show in float64 and when truncated.
	byProducts := !c.Wide(dtype) && dtype.IsFloat() && staysInRange(series)
	serial := work.SerialIf(cx, dst.Strides()[0] == 0)
	c.Note(work.Ranges(serial, p.Steps, chunkLen/2, func(lo, hi int) {
		frame := work.Frame(cx)
		defer frame.Close()
		values := scratch.Take[float64](&frame, hi-lo)
		fillPowers(values, series, lo, byProducts)
		part := strided.View{Bytes: dst.Bytes(), Width: dtype.Size(), Strides: strided.Dims{dst.Strides()[0]}}
		part = part.At([]int{lo})
		raw := part.Stage(&frame, []int{hi - lo})
		tensor.Encode(raw, dtype, values)
		part.Scatter([]int{hi - lo}, raw)
	}))
	return c.Result(dst)
}

// staysInRange reports whether every term, and every ratio of two, is a normal float64.
func staysInRange(s fmath.Powers) bool {
	return math.Abs(math.Log(s.Base))*max(math.Abs(s.Start), math.Abs(s.End)) < 300
}

// fillPowers writes the terms from first on. By products, each term of the first run is the one
// before it times a constant, and so is each later run.
func fillPowers(dst []float64, s fmath.Powers, first int, byProducts bool) {
	if !byProducts {
		for i := range dst {
			dst[i] = s.At(first + i)
		}
		return
	}
	const run = 32
	extend := func(terms []float64, distance int) {
		if distance < len(terms) {
			ratio := fmath.Pow(s.Base, float64(distance)*(s.End-s.Start)/float64(s.Steps-1))
			for i := distance; i < len(terms); i++ {
				terms[i] = terms[i-distance] * ratio
			}
		}
	}
	dst[0] = s.At(first)
	extend(dst[:min(len(dst), run)], 1)
	extend(dst, run)
}
