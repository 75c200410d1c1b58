package compare

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/opkiln/opkiln/compute"
	"github.com/opkiln/opkiln/tensor"
	"github.com/opkiln/opkiln/tensor/layout"
	"github.com/opkiln/opkiln/tensor/numfmt"
	"github.com/opkiln/opkiln/tensorfile"
	"github.com/opkiln/opkiln/verify/backend"
	"github.com/opkiln/opkiln/verify/cases"
	"github.com/opkiln/opkiln/verify/catalog"
	"github.com/opkiln/opkiln/verify/runner"
)

// judgeCase tests the case on a backend that plays back the actual tensors. It returns nil if ctx is cancelled.
func (c *Comparison) judgeCase(ctx context.Context) *runner.Result {
	o := &c.options
	file, err := cases.Read(c.expected.path, cases.Options{DataFolders: o.DataFolders})
	dumps := &playback{Comparison: c, file: file}
	r := runner.Runner{Backend: dumps, Judge: o.Judge, Criteria: o.Criteria, Pictures: o.Pictures, Threads: o.Threads}
	for result := range r.Test(ctx, []runner.Source{{Path: c.expected.path, Case: file, Err: err}}) {
		result.Elapsed, result.Warnings = 0, append(dumps.warnings, result.Warnings...)
		result.Compared = &runner.Compared{Expected: c.expected.path, Actual: c.actual.path}
		o.holdSimilar(result)
		return result
	}
	return nil
}

// A playback is the backend whose kernel copies dumped outputs.
type playback struct {
	*Comparison
	file     *cases.Case
	outputs  []*tensor.Tensor // nil where the case needs none
	warnings []runner.Finding
}

func (*playback) Name() string { return "files" }

func (p *playback) Load(ctx context.Context, call *catalog.Call) (backend.Kernel, error) {
	cx := &compute.Context{Threads: p.options.Threads, Cancel: ctx}
	for i := len(p.outputs); i < len(p.file.Outputs); i++ {
		t, err := p.load(cx, i)
		if err != nil {
			return nil, fmt.Errorf("%v: %w", p.file.Outputs[i], err)
		}
		p.outputs = append(p.outputs, t)
	}
	listed := call.Out[len(call.Out)-len(p.outputs):] // the runner puts any that it adds in front
	return func(int) (time.Duration, error) {
		for i, t := range p.outputs {
			if t == nil {
				continue
			}
			if err := tensor.Copy(cx, listed[i], t); err != nil {
				return 0, err
			}
		}
		return 0, nil
	}, nil
}

// find returns the tensor at an output's place, or of its id, or else at its position among all that are no input.
func (p *playback) find(position int) *item {
	out := p.file.Outputs[position]
	results := filter(p.actual.items, func(it *item) bool { return !it.isInput() })
	for _, rule := range []func(*item) bool{
		func(it *item) bool { return it.place == fmt.Sprint("output.", position) },
		func(it *item) bool {
			return out.ID != "" && (it.name == out.ID || strings.HasSuffix(it.name, "."+out.ID))
		},
	} {
		if found := filter(results, rule); len(found) == 1 && p.options.Pairing != ByOrder {
			return found[0]
		}
	}
	present := slices.DeleteFunc(slices.Clone(p.file.Outputs), func(t *cases.Tensor) bool { return t.Null })
	if len(results) != len(present) || p.options.Pairing == ByName {
		return nil
	}
	return results[slices.Index(present, out)]
}

// load returns the dump of an output in that output's shape and dtype, or nil if none is needed.
func (p *playback) load(cx *compute.Context, position int) (*tensor.Tensor, error) {
	out := p.file.Outputs[position]
	if out.Null || out.Len == 0 {
		return nil, nil
	}
	it := p.find(position)
	switch {
	case it == nil && !out.Judged:
		return nil, nil
	case it == nil:
		return nil, fmt.Errorf("%s has %s, but no single one is called output%d or %q", p.actual.path, sketch(p.actual.items), position, out.ID)
	case it.err != nil:
		return nil, it.err
	}
	actual, err := p.actual.describe(it)
	if err != nil {
		return nil, err
	}
	defer actual.close()
	wanted := &operand{path: "it", entry: &tensorfile.Entry{DType: out.DType, Shape: out.Shape}, dtype: out.DType, shape: append([]int{}, out.Shape...)}
	wanted.format, _ = layout.Parse(tensorfile.CaseLayout(out)) // Default for those that have no blocked form
	options := Options{Plain: p.options.Plain, Shape: wanted.shape}
	if _, err := align(wanted, actual, &options); err != nil {
		return nil, err
	}
	source, err := actual.source()
	if err != nil {
		return nil, err
	}
	t, err := source.Load(cx, make([]int, len(out.Shape)), out.Shape)
	if err == nil && t.DType() != out.DType {
		actual.assume("its %v values are cast to %v, the dtype of %v", actual.dtype, out.DType, out)
		t, err = cast(cx, t, out.DType)
	}
	p.warnings = append(p.warnings, actual.warnings...)
	return t, err
}

func cast(cx *compute.Context, t *tensor.Tensor, dtype tensor.DType) (*tensor.Tensor, error) {
	result, err := tensor.New(dtype, t.Shape()...)
	if err != nil {
		return nil, err
	}
	if dtype == tensor.Bool {
		return result, tensor.Convert(cx, result, t)
	}
	return result, tensor.Cast(cx, result, t, numfmt.Rounding{})
}
