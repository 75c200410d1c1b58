package runner

import (
	"slices"
	"time"

	"github.com/opkiln/opkiln/tensor"
	"github.com/opkiln/opkiln/verify/backend"
	"github.com/opkiln/opkiln/verify/diagnose"
	"github.com/opkiln/opkiln/verify/internal/poison"
	"github.com/opkiln/opkiln/verify/judge"
)

// The kinds of diagnosis that take more runs of the kernel.
const (
	Nondeterministic = "nondeterministic"
	Ties             = "ties"
)

// maxExperiment is the most elements of an input that is changed, to see what comes of it.
const maxExperiment = 1 << 22

// diagnose says why a case failed. It may run the kernel again, which spoils the results and the baselines.
func (t *trial) diagnose(l *launch, baselines, results []*tensor.Tensor, mayBeTied bool) error {
	var patterns, patternless []Finding
	for k := range t.result.Outputs {
		out := &t.result.Outputs[k]
		if out.Passed() && !t.result.found(diagnose.Unwritten) {
			continue
		}
		o := l.outputs[out.Position]
		evidence, err := t.evidence(l, out.Position, baselines[out.Position], results[out.Position])
		if err != nil {
			return err
		}
		failure, err := diagnose.Examine(t.cx, evidence)
		if err != nil {
			return err
		}
		if t.Pictures && !out.Passed() {
			out.Picture = failure.Picture()
		}
		for _, p := range failure.Patterns() {
			finding := Finding{p.Kind, o.source.String() + ": " + p.Message}
			if p.Kind == diagnose.NoPattern {
				patternless = append(patternless, finding)
			} else if !t.result.found(p.Kind) {
				patterns = append(patterns, finding)
			}
		}
	}
	// A kernel that has harmed memory is not run again.
	harmless := !slices.ContainsFunc(slices.Concat(t.result.Faults, t.result.Warnings), func(f Finding) bool {
		return f.Kind == backend.OutOfBounds || f.Kind == backend.InputChanged
	})
	faults := t.result.Faults
	if t.thorough && harmless {
		if len(faults) == 0 && !slices.ContainsFunc(patterns, func(p Finding) bool { return p.Kind == diagnose.LowPrecision }) {
			if narrow := t.narrowInputs(l, results); narrow != nil {
				patterns = []Finding{*narrow}
			}
		}
		if varies := t.repeat(l, results, baselines); varies != nil {
			faults = slices.Concat([]Finding{*varies}, faults)
		} else if mayBeTied && len(faults) == 0 {
			if tied := t.breakTies(l); tied != nil {
				patterns = []Finding{*tied}
			}
		}
	}
	if t.result.Diagnosis = slices.Concat(faults, patterns); t.result.Diagnosis == nil {
		t.result.Diagnosis = patternless[:1]
	}
	return nil
}

func (t *trial) evidence(l *launch, position int, baseline, result *tensor.Tensor) (e diagnose.Evidence, err error) {
	o := l.outputs[position]
	if o.mayOverlap() {
		if baseline, err = o.scatter(t.cx, baseline); err != nil {
			return e, err
		}
	}
	e = diagnose.Evidence{Baseline: o.written(baseline), Result: o.written(result), Criteria: t.criteria[position]}
	if o.initial != nil {
		e.Before = o.initial.Tensor
	} else if !o.zeroed {
		e.Before = tensor.Must(tensor.FromBytes(o.DType(), poison.Guard, []int{len(poison.Guard) / o.DType().Size()}, nil))
	}
	if position == 0 {
		e.Terms = t.op.FLOPs(l.call) / (2 * o.Len()) // each is a product and a sum
	}
	return e, nil
}

const (
	// A failing kernel runs again up to maxRepeats times, and more than once only while that is quick.
	maxRepeats   = 4
	repeatBudget = 100 * time.Millisecond
)

// repeat runs the kernel again, and tells if the criteria find the runs to differ.
// Smaller differences, as from the order of atomic sums, do not explain a failure.
// first, a tensor like each judged result, is overwritten.
func (t *trial) repeat(l *launch, results, first []*tensor.Tensor) *Finding {
	for _, out := range t.result.Outputs {
		copy(first[out.Position].Bytes(), results[out.Position].Bytes())
	}
	start := time.Now()
	for run := 2; run < 2+maxRepeats && time.Since(start) < repeatBudget; run++ {
		if _, err := l.once(); t.cx.Cancel.Err() != nil {
			return nil
		} else if err != nil {
			return findingf(Nondeterministic, "two runs differ: run %d ended in an error: %v", run, err)
		}
		again, err := l.results(t.cx)
		if err != nil {
			return nil
		}
		t.mask(l, again, false)
		for _, out := range t.result.Outputs {
			i := out.Position
			v, err := judge.Compare(t.cx, first[i], again[i], t.criteria[i], judge.Options{})
			if err == nil && !v.Passed() {
				return findingf(Nondeterministic, "%v: two runs on the same inputs differ: at %v, run 1 gave %s and run %d gave %s",
					l.outputs[i].source, v.Worst.Index, v.Worst.Baseline, run, v.Worst.Result)
			}
		}
	}
	return nil
}
