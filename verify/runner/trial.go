package runner

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/opkiln/opkiln/compute"
	"github.com/opkiln/opkiln/tensor"
	"github.com/opkiln/opkiln/tensor/numfmt"
	"github.com/opkiln/opkiln/verify/backend"
	"github.com/opkiln/opkiln/verify/cases"
	"github.com/opkiln/opkiln/verify/cases/schema"
	"github.com/opkiln/opkiln/verify/catalog"
	"github.com/opkiln/opkiln/verify/judge"
)

// A trial is one case on its way through the runner.
type trial struct {
	*Runner
	cx     *compute.Context
	result *Result

	file     *cases.Case
	op       *catalog.Op
	traits   catalog.Traits
	criteria [][]judge.Criterion // by output
	thorough bool                // whether to look for weakness in a pass, and to experiment on a failure

	inputs    []*buffer // nil where null or unread
	formats   []numfmt.Fixed
	checksums []uint32
}

// open reads all of a case but its data, unless it is given.
func (r *Runner) open(ctx context.Context, file *cases.Case, result *Result) (_ *trial, err error) {
	if file == nil {
		if file, err = cases.Read(result.Path, r.Read); err != nil {
			return nil, err
		}
	}
	result.Op, result.StoredBaseline, result.DataFiles = file.OpName(), file.StoredBaseline(), file.DataFiles()
	t := &trial{Runner: r, cx: &compute.Context{Threads: r.Threads, Cancel: ctx}, result: result, file: file}
	switch t.op = catalog.Find(file.OpName()); {
	case t.op != nil:
	case strings.EqualFold(file.OpName(), schema.OpType_UTILS.String()):
		return nil, backend.Decline("%q is not an operator: it names the routines that the kernels of MLU-OPS share", file.OpName())
	default:
		return nil, backend.Decline("unknown operator %.60q", file.OpName())
	}
	if t.traits, err = t.op.Check(file); err != nil {
		return nil, err
	}
	var defaulted bool
	if t.criteria, defaulted, err = t.op.Criteria(file, r.Judge.Mode); defaulted && r.Criteria == nil {
		result.warn("default_criteria", "the case has no criteria; the operator's defaults apply")
	}
	for i, own := range t.criteria {
		if own != nil && r.Criteria != nil {
			t.criteria[i] = r.Criteria
		}
	}
	return t, err
}

// close passes on what reading and loading had to say, and lets go of the data.
func (t *trial) close() {
	for _, warning := range t.file.Warnings() {
		t.result.warn("case", "%s", warning)
	}
	t.inputs = nil
}

// footprint estimates the most memory that the case will hold at once.
func (t *trial) footprint() (bytes int64) {
	const pairSize = 16 // DIFF4 keeps each differing pair, in up to two float64
	for _, in := range t.file.Inputs {
		bytes += int64(in.SpanBytes())
	}
	if t.op.Staged {
		for _, staged := range slices.Concat(t.file.Inputs, t.file.Outputs) {
			bytes += 8 * int64(staged.Len)
		}
	}
	for i, out := range t.file.Outputs {
		bytes += 2 * int64(out.SpanBytes()) // the result and the baseline
		if out.Strides != nil {             // both in row-major order too, and one scattered again
			bytes += 2*int64(out.Len*out.DType.Size()) + int64(out.SpanBytes())
		}
		if slices.ContainsFunc(t.criteria[i], func(c judge.Criterion) bool { return c.Formula == judge.Diff4 }) {
			bytes += pairSize * int64(out.Len)
		}
	}
	return bytes
}

// load brings the inputs into memory, except the given ones.
func (t *trial) load(except []int) (err error) {
	n := len(t.file.Inputs)
	t.inputs, t.formats, t.checksums = make([]*buffer, n), make([]numfmt.Fixed, n), make([]uint32, n)
	for i, source := range t.file.Inputs {
		if source.Null || slices.Contains(except, i) {
			continue
		}
		if owner, shared := t.traits.Shared[i]; shared {
			t.inputs[i], t.formats[i], t.checksums[i] = t.inputs[owner], t.formats[owner], t.checksums[owner]
			if b := t.inputs[owner]; source.DType != b.DType() || !slices.Equal(source.Shape, b.Shape()) {
				err = fmt.Errorf("%v shares the storage of %v, so it must be %v too", source, b.source, b.Tensor)
			}
		} else {
			err = t.loadInput(i, source)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func (t *trial) loadInput(i int, source *cases.Tensor) (err error) {
	if t.inputs[i], err = newBuffer(source); err != nil {
		return err
	}
	fit := numfmt.FitNone
	if i < len(t.traits.Fit) {
		fit = t.traits.Fit[i]
	}
	t.formats[i], err = source.Load(t.cx, t.inputs[i].Bytes(), fit)
	t.checksums[i] = t.inputs[i].checksum()
	return err
}

// inputTensors returns the inputs as loaded, with nil for those that are not.
func (t *trial) inputTensors() []*tensor.Tensor {
	tensors := make([]*tensor.Tensor, len(t.inputs))
	for i, in := range t.inputs {
		if in != nil {
			tensors[i] = in.Tensor
		}
	}
	return tensors
}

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

// test runs the case once, and judges it.
func (t *trial) test() error {
	t.thorough = true
	return t.testAfter(func(*launch) error { return nil })
}

// testAfter is test, with more runs after the first. It judges the last.
func (t *trial) testAfter(more func(*launch) error) error {
	if err := t.load(t.traits.Unread); err != nil {
		return err
	}
	l, err := t.prepare(t.Backend)
	if err != nil {
		return err
	}
	baselines, err := t.baselines(l) // before the backend has had a chance to spoil the inputs
	if err != nil {
		return err
	}
	if t.result.Elapsed, err = l.once(); err != nil {
		return err
	}
	if err := more(l); err != nil {
		return err
	}
	return t.judge(l, baselines)
}
