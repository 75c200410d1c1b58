package compare

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/opkiln/opkiln/compute"
	"github.com/opkiln/opkiln/tensor"
	"github.com/opkiln/opkiln/verify/diagnose"
	"github.com/opkiln/opkiln/verify/judge"
	"github.com/opkiln/opkiln/verify/runner"
)

// thresholds leave room for a few roundings in a half type or a smaller one, and for long sums in the others.
var thresholds = map[tensor.DType]float64{
	tensor.Float64: 1e-9, tensor.Float32: 1e-4, tensor.Float16: judge.StaticThreshold, tensor.BFloat16: 1.6e-2,
	tensor.Float8E4M3FN: 0.06, tensor.Float8E5M2: 0.12, tensor.HiFloat8: 0.12,
	tensor.Float8E8M0: 0.3, tensor.Float4E2M1x2: 0.3, tensor.Float4E1M2x2: 0.3,
}

// DefaultCriteria returns those for two sides of which the coarser has the given dtype. Integers must be equal.
func DefaultCriteria(dtype tensor.DType) []judge.Criterion {
	if threshold, isFloat := thresholds[dtype.Part()]; isFloat {
		return Within(threshold)
	}
	return judge.Within(0, judge.Diff3Abs)
}

// Within holds DIFF1 and DIFF2 to a threshold. As those average a few wrong elements away, it also
// holds each difference to ten times that share of the largest expected magnitude.
func Within(threshold float64) []judge.Criterion {
	each := judge.Within(10*threshold, judge.Diff3Abs)[0]
	each.OfLargest = true
	return append(judge.Within(threshold, judge.Diff1, judge.Diff2), each)
}

// judgePair fills in the result of two tensors that exist.
func (c *Comparison) judgePair(cx *compute.Context, p pair, r *runner.Result) error {
	expected, errExpected := c.expected.describe(p.expected)
	actual, errActual := c.actual.describe(p.actual)
	if err := cmp.Or(errExpected, errActual); err != nil {
		return err
	}
	defer expected.close()
	defer actual.close()
	shape, err := align(expected, actual, &c.options)
	r.Warnings = slices.Concat(expected.warnings, actual.warnings)
	if err != nil {
		return err
	}
	stream, err := newStream(expected, actual, shape)
	if err != nil {
		return err
	}
	criteria := c.options.Criteria
	if criteria == nil {
		criteria = DefaultCriteria(stream.Precision())
	}
	verdict, err := judge.CompareStream(cx, stream, criteria, c.options.Judge)
	if err != nil {
		return err
	}
	r.Status, r.Outputs = runner.Pass, []runner.Output{{ID: p.actual.name, Type: typeOf(expected, actual, shape), Verdict: verdict}}
	for _, w := range verdict.Warnings {
		r.Warnings = append(r.Warnings, runner.Finding(w))
	}
	if !verdict.Passed() {
		patterns, picture, err := diagnose.Stream(cx, stream, criteria, verdict)
		if err != nil {
			return err
		}
		for _, found := range patterns {
			r.Diagnosis = append(r.Diagnosis, runner.Finding(found))
		}
		if r.Status = runner.Fail; c.options.Pictures {
			r.Outputs[0].Picture = picture
		}
	}
	c.options.holdSimilar(r)
	return nil
}

// typeOf describes a pair, as in "float16[30 20] in FRACTAL_NZ, against float32".
func typeOf(expected, actual *operand, shape []int) string {
	text := fmt.Sprintf("%v%v%s", actual.dtype, shape, actual.where())
	if expected.dtype != actual.dtype || expected.where() != "" {
		text += fmt.Sprintf(", against %v%s", expected.dtype, expected.where())
	}
	return text
}

// holdSimilar fails a result whose outputs are not as alike as the options ask.
func (o *Options) holdSimilar(r *runner.Result) {
	fault := func(kind, format string, args ...any) {
		found := runner.Finding{Kind: kind, Message: fmt.Sprintf(format, args...)}
		r.Status, r.Faults, r.Diagnosis = runner.Fail, append(r.Faults, found), append(r.Diagnosis, found)
	}
	for _, out := range r.Outputs {
		like := out.Similarity
		if like != nil && o.MinCosine != nil && like.Cosine < *o.MinCosine {
			fault("cosine", "%.60q: the cosine similarity is %.10g, below %v", out.ID, like.Cosine, *o.MinCosine)
		}
		if like != nil && o.MaxULP != nil && like.ULPs.Max > *o.MaxULP {
			fault("ulp", "%.60q: a value is off by %d ULP of %v, above %d", out.ID, like.ULPs.Max, like.Unit, *o.MaxULP)
		}
	}
}
