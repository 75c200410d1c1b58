package runner

import (
	"bufio"
	"cmp"
	"context"
	"fmt"
	"io"
	"iter"
	"math"
	"net/url"
	"path/filepath"
	"slices"
	"time"

	"github.com/opkiln/opkiln/internal/atomicfile"
	"github.com/opkiln/opkiln/internal/machine"
	"github.com/opkiln/opkiln/tensor"
	"github.com/opkiln/opkiln/verify/judge"
)

// Launches says how Measure runs a case.
type Launches struct {
	// Count is how many are timed, after one that is not. With 1 or less, the first is timed.
	Count int
	// Unjudged skips the baseline and the verdict.
	Unjudged bool
	// AllCriteria also measures DIFF1 to DIFF3, as advice.
	AllCriteria bool
	// DumpFolder, if set, gets each judged output and its baseline as text. A case replaces the files of the one before.
	DumpFolder string
}

// Measure tests cases one after another, and times a fixed number of single launches, as mluop_gtest does.
func (r *Runner) Measure(ctx context.Context, sources []Source, launches Launches) iter.Seq[*Result] {
	return func(yield func(*Result) bool) {
		roofline, c := machine.NewRoofline(r.Threads), r.contender(ctx, r.Backend)
		for _, source := range sources {
			result := c.run(ctx, source, c.memory, launches.steps)
			if result == nil {
				return
			}
			if c.rate(result, roofline); !yield(result) {
				return
			}
		}
	}
}

func (o Launches) steps(t *trial) error {
	if o.Unjudged {
		l, err := t.runUnjudged()
		if err == nil {
			t.result.Status = Unjudged
			t.result.Timing, err = o.time(t, l, nil)
		}
		return err
	}
	for i, list := range t.criteria {
		if list != nil && o.AllCriteria {
			t.criteria[i] = slices.Concat(advice(judge.Diff1, judge.Diff2, judge.Diff3), list)
		}
	}
	t.thorough = true
	return t.testAfter(func(l *launch) (err error) {
		var first []time.Duration
		if o.Count <= 1 {
			first = append(first, t.result.Elapsed)
		}
		if t.result.Timing, err = o.time(t, l, first); err != nil || o.DumpFolder == "" {
			return err
		}
		return t.dump(l, o.DumpFolder)
	})
}

func advice(formulas ...judge.Formula) []judge.Criterion {
	list := judge.Within(math.Inf(1), formulas...)
	for i := range list {
		list[i].Advisory = true
	}
	return list
}

// time adds launches to those that are timed already, until there are enough.
func (o Launches) time(t *trial, l *launch, timed []time.Duration) (*Timing, error) {
	for len(timed) < max(o.Count, 1) {
		elapsed, err := l.once()
		if err := cmp.Or(err, t.cx.Cancel.Err()); err != nil {
			return nil, err
		}
		timed = append(timed, elapsed)
	}
	seconds := make([]float64, len(timed))
	for i, elapsed := range timed {
		seconds[i] = elapsed.Seconds()
	}
	return l.timing(seconds, len(seconds)), nil
}

// dump writes baseline_<id>_0 and mlu_<id>_0 for each judged output.
func (t *trial) dump(l *launch, folder string) error {
	baselines, errBaselines := t.baselines(l)
	results, errResults := l.results(t.cx)
	err := cmp.Or(errBaselines, errResults)
	for i, source := range t.file.Outputs {
		if err != nil || t.criteria[i] == nil {
			continue
		}
		name := "_" + url.QueryEscape(source.ID) + "_0" // an id cannot lead out of the folder
		err = cmp.Or(writeValues(filepath.Join(folder, "baseline"+name), baselines[i]), writeValues(filepath.Join(folder, "mlu"+name), results[i]))
	}
	return err
}

// writeValues writes the scalars of a row-major tensor, one to a line.
func writeValues(path string, t *tensor.Tensor) error {
	dtype := t.DType().Part()
	values := make([]float64, len(t.Bytes())/dtype.Size())
	tensor.Decode(values, dtype, t.Bytes())
	return atomicfile.Write(path, func(w io.Writer) error {
		out := bufio.NewWriter(w)
		for _, x := range values {
			_, _ = fmt.Fprintf(out, "%.17g\n", x) // Flush tells of any error
		}
		return out.Flush()
	})
}
