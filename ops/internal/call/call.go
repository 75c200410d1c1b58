// Package call is the frame of every operator: it checks the arguments, and stages
// tensors as dense slices of the type in which the operator computes.
//
// A Call keeps its first error and ignores later checks, so an operator lists its
// rules without a branch after each:
//
//	c := call.Begin(cx, "family.Operator")
//	defer c.Close()
//	c.Input("x", x, call.Floats...)
//	if c.Failed() { … } // before it reads x
package call

import (
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/opkiln/opkiln/compute"
	"github.com/opkiln/opkiln/internal/memory"
	"github.com/opkiln/opkiln/internal/scratch"
	"github.com/opkiln/opkiln/internal/work"
	"github.com/opkiln/opkiln/ops"
	"github.com/opkiln/opkiln/tensor"
)

// Floats lists the real float types.
var Floats = []tensor.DType{tensor.Float16, tensor.BFloat16, tensor.Float32, tensor.Float64}

// FloatsAnd returns Floats and some more types.
func FloatsAnd(more ...tensor.DType) []tensor.DType { return slices.Concat(Floats, more) }

// A Call is one call of an operator.
type Call struct {
	Context *compute.Context
	Frame   scratch.Frame

	op     string
	err    error
	serial *compute.Context // from SerialIfTiny

	anywhere, located bool
	device            tensor.Device // of the tensors; nil for the host
}

// Begin starts a call of the named operator.
func Begin(cx *compute.Context, op string) Call {
	return Call{Context: cx, Frame: work.Frame(cx), op: op}
}

// Close gives back what the call has borrowed.
func (c *Call) Close() {
	c.Frame.Close()
	if c.serial != nil {
		scratch.Return(&serialContexts, c.serial)
		c.serial, c.Context = nil, nil
	}
}

// Failed reports whether a check or a step has failed.
func (c *Call) Failed() bool { return c.err != nil }

// Err returns the first error.
func (c *Call) Err() error { return c.err }

// Result returns dst, or nil and the first error.
func (c *Call) Result(dst *tensor.Tensor) (*tensor.Tensor, error) { return Results(c, dst) }

// Results is Call.Result for a struct of tensors.
func Results[R any](c *Call, dst R) (R, error) {
	if c.err != nil {
		var none R
		return none, c.err
	}
	return dst, nil
}

// Note records the outcome of a step.
func (c *Call) Note(err error) {
	if c.err == nil && err != nil {
		c.err = fmt.Errorf("%s: %w", c.op, err)
	}
}

// Reject records that an argument is not what it should be.
func (c *Call) Reject(arg, want string, got any) {
	if c.err == nil {
		c.err = &ops.ArgumentError{Op: c.op, Arg: arg, Want: want, Got: fmt.Sprint(got)}
	}
}

// Require rejects an argument unless ok. It allocates nothing when ok.
func Require[V any](c *Call, ok bool, arg, want string, got V) {
	if !ok {
		c.Reject(arg, want, got)
	}
}

// stagedBytes allows for a call to stage four tensors of one length as float64.
const stagedBytes = 4 * 8

// Input requires a tensor of one of the dtypes.
func (c *Call) Input(arg string, t *tensor.Tensor, dtypes ...tensor.DType) {
	switch {
	case t == nil:
		c.Reject(arg, "a tensor", "nil")
	case !slices.Contains(dtypes, t.DType()):
		names := make([]string, len(dtypes))
		for i, dtype := range dtypes {
			names[i] = dtype.String()
		}
		c.Reject(arg, "dtype "+strings.Join(names, " or "), t.DType())
	case t.Len() > t.Span() && (t.Len() > math.MaxInt/stagedBytes || !memory.Fits(stagedBytes*t.Len())):
		c.Reject(arg, "a view that repeats no more elements than memory can hold", t)
	default:
		c.locate(arg, t)
	}
}

// Like requires a tensor of the dtype of an input that has been checked.
func (c *Call) Like(arg string, t, checked *tensor.Tensor) {
	if c.err == nil {
		c.Input(arg, t, checked.DType())
	}
}

// Any stands for a dimension of any size.
const Any = -1

// Shape requires the shape of an input that has been checked.
func (c *Call) Shape(arg string, t *tensor.Tensor, shape ...int) {
	if c.err == nil && !slices.EqualFunc(shape, t.Shape(), func(want, got int) bool { return want == Any || want == got }) {
		c.Reject(arg, "shape "+strings.ReplaceAll(fmt.Sprint(slices.Clone(shape)), "-1", "*"), t.Shape())
	}
}

// Output checks the destination t, or allocates it if it is nil.
func (c *Call) Output(arg string, t *tensor.Tensor, dtype tensor.DType, shape ...int) *tensor.Tensor {
	switch {
	case c.err != nil:
		return nil
	case t == nil:
		t, err := tensor.NewOn(c.device, dtype, slices.Clone(shape)...)
		if c.OnDevice() {
			c.Note(err)
		} else if err != nil {
			c.Reject(arg, "a result that memory can hold", slices.Clone(shape))
		}
		return t
	}
	c.Input(arg, t, dtype)
	c.Shape(arg, t, shape...)
	return t
}

// Wide reports whether the call computes values of the given dtype in float64.
func (c *Call) Wide(dtype tensor.DType) bool {
	return c.Context.IsReference() || dtype.Part() == tensor.Float64
}

// Scalar returns a parameter at the value that it has beside tensors of a dtype.
func Scalar(v float64, dtype tensor.DType) float64 {
	if dtype.Part() == tensor.Float64 {
		return v
	}
	return float64(float32(v))
}

// Or returns an optional parameter, or its default.
func Or[V any](optional *V, fallback V) V {
	if optional == nil {
		return fallback
	}
	return *optional
}
