package runner

import (
	"slices"

	"google.golang.org/protobuf/proto"

	"github.com/opkiln/opkiln/compute"
	"github.com/opkiln/opkiln/internal/strided"
	"github.com/opkiln/opkiln/tensor"
	"github.com/opkiln/opkiln/verify/internal/poison"
)

// An output is a buffer that a kernel writes, with what it must hold beforehand.
type output struct {
	*buffer
	rows    int     // how many leading rows the kernel writes, or allRows
	initial *buffer // the input that the output overwrites, if it is updated in place
	zeroed  bool    // it starts as zeros, not poison
}

const allRows = -1

// addUnlisted puts in front of the call's outputs those that the case leaves out.
func (t *trial) addUnlisted(l *launch) (err error) {
	if slices.ContainsFunc(t.traits.Unlisted, func(k int) bool { return t.inputs[k] == nil }) {
		return nil // the case has null there
	}
	for i, k := range t.traits.Unlisted {
		o := &output{rows: allRows, initial: t.inputs[k]}
		if o.buffer, err = newBuffer(o.initial.source); err != nil {
			return err
		}
		call := l.call
		call.Node = proto.CloneOf(call.Node)
		call.Node.Output = slices.Insert(call.Node.Output, i, call.Node.Input[k])
		call.In[k], call.Out, l.unlisted = o.Tensor, slices.Insert(call.Out, i, o.Tensor), append(l.unlisted, o)
	}
	return nil
}

// reset gives the output the content that it has before a run.
func (o *output) reset() {
	switch {
	case o.initial != nil:
		copy(o.Bytes(), o.initial.Bytes())
	case o.zeroed:
		clear(o.Bytes())
	default:
		poison.Fill(o.Bytes(), poison.Guard)
	}
}

// written returns the part of t, which has the output's shape, that a kernel writes.
func (o *output) written(t *tensor.Tensor) *tensor.Tensor {
	if o.rows == allRows || t.Rank() == 0 {
		return t
	}
	return tensor.Must(t.Slice(0, 0, min(o.rows, t.Shape()[0])))
}

// gather returns the output in row-major order, with zeros in the rows that are not written.
func (o *output) gather(cx *compute.Context) (*tensor.Tensor, error) {
	if o.IsContiguous() && o.written(o.Tensor).Len() == o.Len() {
		return o.Tensor, nil
	}
	dense, err := tensor.New(o.DType(), o.Shape()...)
	if err != nil {
		return nil, err
	}
	return dense, tensor.Copy(cx, o.written(dense), o.written(o.Tensor))
}

// scatter returns what the output's buffer would be had a faultless kernel written values to it.
func (o *output) scatter(cx *compute.Context, values *tensor.Tensor) (*tensor.Tensor, error) {
	twin := *o
	var err error
	if twin.buffer, err = newBuffer(o.source); err != nil {
		return nil, err
	}
	twin.reset()
	return twin.Tensor, tensor.Copy(cx, o.written(twin.Tensor), o.written(values))
}

// stray returns the offset of the first element that the kernel wrote but does not own, or -1.
func (o *output) stray(cx *compute.Context) (int, error) {
	if !o.mayOverlap() && o.written(o.Tensor).Len() == o.Span() {
		return -1, nil
	}
	clean, err := o.scatter(cx, o.Tensor)
	if err != nil {
		return 0, err
	}
	if at := firstDifference(o.Bytes(), clean.Bytes()); at >= 0 {
		return at / o.DType().Size(), nil
	}
	return -1, nil
}

func (o *output) mayOverlap() bool { return strided.MayOverlap(o.Shape(), o.Strides()) }
