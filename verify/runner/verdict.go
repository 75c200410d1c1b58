package runner

import (
	"fmt"
	"slices"

	"github.com/opkiln/opkiln/tensor"
	"github.com/opkiln/opkiln/verify/backend"
	"github.com/opkiln/opkiln/verify/cases"
	"github.com/opkiln/opkiln/verify/diagnose"
	"github.com/opkiln/opkiln/verify/judge"
)

// judge checks what the kernel left in memory, and sets the result's status.
func (t *trial) judge(l *launch, baselines []*tensor.Tensor) error {
	if err := t.checkMemory(l); err != nil {
		return err
	}
	results, err := l.results(t.cx)
	if err != nil {
		return err
	}
	t.mask(l, results, false)
	wrong, strengths := make([]bool, len(l.outputs)), make([]judge.Strength, len(l.outputs))
	for i, o := range l.outputs {
		if t.criteria[i] == nil {
			continue
		}
		verdict, err := t.compare(o, baselines[i], results[i], t.criteria[i], &strengths[i])
		if err != nil {
			return fmt.Errorf("%v: %w", o.source, err)
		}
		wrong[i] = !verdict.Passed()
		t.result.Outputs = append(t.result.Outputs, Output{i, o.source.ID, o.String(), verdict, nil})
		for _, w := range verdict.Warnings {
			t.result.warn(w.Kind, "%v: %s", o.source, w.Message)
		}
		t.checkWritten(o, baselines[i], results[i], verdict)
		if !wrong[i] {
			if err := t.checkBias(l, i, baselines[i], results[i]); err != nil {
				return err
			}
		}
	}

	failed := slices.Contains(wrong, true)
	mayBeTied := failed && t.op.Tied != nil && t.op.Tied(l.call, wrong)
	if mayBeTied {
		t.result.warn("tie", "the difference may come from a tie, which the reference gives to the lowest index")
	}
	exempt := !slices.ContainsFunc(t.file.Outputs, func(out *cases.Tensor) bool { return out.Judged })
	switch {
	case failed || len(t.result.Faults) > 0:
		t.result.Status = Fail
		return t.diagnose(l, baselines, results, mayBeTied)
	case exempt && t.Judge.Mode == judge.Default:
		t.result.Status = Unjudged
	default:
		t.result.Status = Pass
		t.warnIfWeak(l, strengths)
	}
	return nil
}

// compare judges one output, given its baseline and its result in row-major order.
func (t *trial) compare(o *output, baseline, result *tensor.Tensor, criteria []judge.Criterion, strength *judge.Strength) (verdict *judge.Verdict, err error) {
	wholeBuffer := t.Judge.Mode == judge.Upstream && !o.IsContiguous()
	if wholeBuffer || o.mayOverlap() { // of elements that share a place, only the last survives
		if baseline, err = o.scatter(t.cx, baseline); err != nil {
			return nil, err
		}
	}
	if wholeBuffer {
		flat := func(x *tensor.Tensor) *tensor.Tensor {
			return tensor.Must(tensor.FromBytes(x.DType(), x.Bytes(), []int{x.Span()}, nil))
		}
		return judge.Compare(t.cx, flat(baseline), flat(o.Tensor), criteria, t.Judge)
	}
	if !t.probesStrength() {
		return judge.Compare(t.cx, o.written(baseline), o.written(result), criteria, t.Judge)
	}
	verdict, *strength, err = judge.Probe(t.cx, o.written(baseline), o.written(result), t.inputTensors(), criteria, t.Judge)
	return verdict, err
}

// strictly records a fault that upstream does not look for, so in its mode only a warning.
func (t *trial) strictly(kind, format string, args ...any) {
	if t.Judge.Mode == judge.Upstream {
		t.result.warn(kind, format, args...)
	} else {
		t.result.fault(kind, format, args...)
	}
}

// checkMemory finds writes to anything but the outputs' own elements.
func (t *trial) checkMemory(l *launch) error {
	switch fault := l.reported; {
	case fault == nil:
	case fault.Kind == backend.InputChanged:
		t.strictly(fault.Kind, "%s", fault.Message)
	default:
		t.result.fault(fault.Kind, "%s", fault.Message)
	}
	guard := func(b *buffer) {
		if breach := b.breach(); breach != "" {
			t.result.fault(backend.OutOfBounds, "%s", breach)
		}
	}
	for i, in := range t.inputs {
		if _, shared := t.traits.Shared[i]; in == nil || shared {
			continue
		}
		guard(in)
		if in.checksum() != t.checksums[i] {
			t.strictly(backend.InputChanged, "%v: the kernel changed this input", in.source)
		}
	}
	for _, o := range slices.Concat(l.outputs, l.unlisted) {
		if o == nil {
			continue
		}
		guard(o.buffer)
		at, err := o.stray(t.cx)
		if err != nil {
			return err
		}
		if at >= 0 {
			t.strictly("gap_written", "%v: the kernel wrote at offset %d of the buffer, which it must leave alone", o.source, at)
		}
	}
	return nil
}

// checkWritten finds scalars that still hold poison. They fail by value too, unless a NaN is expected there.
func (t *trial) checkWritten(o *output, baseline, result *tensor.Tensor, verdict *judge.Verdict) {
	size := o.DType().Part().Size()
	if size == 1 || verdict.Passed() && verdict.NonFinite == 0 { // a single byte of poison proves nothing
		return
	}
	n := countPoison(result.Bytes(), baseline.Bytes(), size)
	passedOn := func(in *buffer) bool {
		return in != nil && in.DType().Part() == o.DType().Part() && countPoison(in.Bytes(), nil, size) > 0
	}
	if n > 0 && !slices.ContainsFunc(t.inputs, passedOn) {
		t.strictly(diagnose.Unwritten, "%v: %d of %d values were never written", o.source, n, len(result.Bytes())/size)
	}
}

// checkBias completes DIFF4, which is blind to the commonest bias: truncation to a half type errs both ways if the
// signs differ. Only a computed baseline is known to be rounded to nearest.
func (t *trial) checkBias(l *launch, position int, baseline, result *tensor.Tensor) error {
	asked := slices.ContainsFunc(t.criteria[position], func(c judge.Criterion) bool {
		return c.Formula == judge.Diff4 && c.Threshold >= 0 && !c.Advisory
	})
	o := l.outputs[position]
	if part := o.DType().Part(); !asked || !part.IsFloat() || part.Size() > 2 || t.file.StoredBaseline() {
		return nil
	}
	evidence, err := t.evidence(l, position, baseline, result)
	if err != nil {
		return err
	}
	bias, err := diagnose.Bias(t.cx, evidence)
	if bias != nil {
		t.strictly(bias.Kind, "%v: %s", o.source, bias.Message)
	}
	return err
}
