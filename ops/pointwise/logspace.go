package pointwise

import (
	"fmt"
	"math"

	"github.com/opkiln/opkiln/compute"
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
	c := call.Begin(cx, "pointwise.Logspace")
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
	series := powers{call.Scalar(p.Base, dtype), call.Scalar(p.Start, dtype), call.Scalar(p.End, dtype), p.Steps}
	// Products are a few float64 ULP off, which would show in float64 and when truncated.
	byProducts := !c.Wide(dtype) && dtype.IsFloat() && series.staysInRange()
	serial := work.SerialIf(cx, dst.Strides()[0] == 0)
	c.Note(work.Ranges(serial, p.Steps, chunkLen/2, func(lo, hi int) {
		frame := work.Frame(cx)
		defer frame.Close()
		values := scratch.Take[float64](&frame, hi-lo)
		series.fill(values, lo, byProducts)
		part := strided.View{Bytes: dst.Bytes(), Width: dtype.Size(), Strides: strided.Dims{dst.Strides()[0]}}
		part = part.At([]int{lo})
		raw := part.Stage(&frame, []int{hi - lo})
		tensor.Encode(raw, dtype, values)
		part.Scatter([]int{hi - lo}, raw)
	}))
	return c.Result(dst)
}

type powers struct {
	base, start, end float64
	steps            int
}

func (s powers) at(i int) float64 {
	if i == 0 {
		return pow(s.base, s.start)
	}
	return pow(s.base, s.start+float64(i)*(s.end-s.start)/float64(s.steps-1))
}

// staysInRange reports whether every term, and every ratio of two, is a normal float64.
func (s powers) staysInRange() bool {
	return math.Abs(math.Log(s.base))*max(math.Abs(s.start), math.Abs(s.end)) < 300
}

// fill writes the terms from first on. By products, each run of terms is the one
// before it times a constant.
func (s powers) fill(dst []float64, first int, byProducts bool) {
	const run = 32
	direct := len(dst)
	if byProducts {
		direct = min(direct, run)
	}
	for i := range direct {
		dst[i] = s.at(first + i)
	}
	if direct < len(dst) {
		ratio := pow(s.base, run*(s.end-s.start)/float64(s.steps-1))
		for i := run; i < len(dst); i++ {
			dst[i] = dst[i-run] * ratio
		}
	}
}
