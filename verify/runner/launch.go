package runner

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"time"

	"github.com/opkiln/opkiln/compute"
	"github.com/opkiln/opkiln/tensor"
	"github.com/opkiln/opkiln/verify/backend"
	"github.com/opkiln/opkiln/verify/catalog"
	"github.com/opkiln/opkiln/verify/judge"
)

// A launch is a case made ready on one backend, with outputs of its own.
type launch struct {
	call     *catalog.Call
	outputs  []*output // nil where null
	unlisted []*output // those that only the call has
	kernel   backend.Kernel
	reported *backend.Fault // the first that the kernel told of
	release  func()         // gives the kernel up before the trial ends
}

// prepare allocates outputs and hands the call to a backend. An input that is updated in place is
// copied into its output, so the trial's inputs stay as loaded however often the kernel runs.
func (t *trial) prepare(b backend.Backend) (l *launch, err error) {
	call := &catalog.Call{Op: t.op, Node: t.file.Node, Formats: t.formats}
	call.In, call.Out = make([]*tensor.Tensor, len(t.inputs)), make([]*tensor.Tensor, len(t.file.Outputs))
	for i, in := range t.inputs {
		if in != nil && !slices.Contains(t.traits.Unread, i) {
			call.In[i] = in.Tensor
		}
	}
	l = &launch{call: call, outputs: make([]*output, len(call.Out))}
	for i, source := range t.file.Outputs {
		if source.Null {
			continue
		}
		o := &output{rows: allRows}
		if o.buffer, err = newBuffer(source); err != nil {
			return nil, err
		}
		o.zeroed = t.Judge.Mode == judge.Upstream && !o.IsContiguous()
		if rows, partial := t.traits.Rows[i]; partial {
			o.rows = max(rows, 0)
		}
		// An input laid out differently cannot be the output's storage, and stays an input.
		if k, inPlace := t.traits.InPlace[i]; inPlace && k < len(call.In) && call.In[k] != nil && t.inputs[k].isLike(o.buffer) {
			o.initial, call.In[k] = t.inputs[k], o.Tensor
		}
		l.outputs[i], call.Out[i] = o, o.Tensor
	}
	if err := t.addUnlisted(l); err != nil {
		return nil, err
	}
	ctx, release := context.WithCancel(t.cx.Cancel)
	l.release = release
	kernel, err := b.Load(ctx, call)
	l.kernel = func(runs int) (time.Duration, error) {
		elapsed, err := kernel(runs)
		if fault, ok := errors.AsType[*backend.Fault](err); ok { // the outputs can still be judged
			l.reported, err = cmp.Or(l.reported, fault), nil
		}
		return elapsed, err
	}
	return l, err
}

// once runs the kernel on fresh outputs.
func (l *launch) once() (time.Duration, error) {
	for _, o := range slices.Concat(l.outputs, l.unlisted) {
		if o != nil {
			o.reset()
		}
	}
	return l.kernel(1)
}

// results returns the outputs in row-major order.
func (l *launch) results(cx *compute.Context) (dense []*tensor.Tensor, err error) {
	dense = make([]*tensor.Tensor, len(l.outputs))
	for i, o := range l.outputs {
		if o == nil {
			continue
		}
		if dense[i], err = o.gather(cx); err != nil {
			return nil, err
		}
	}
	return dense, nil
}
