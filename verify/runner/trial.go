package runner

import (
	"context"
	"fmt"
	"slices"
	"strings"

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
