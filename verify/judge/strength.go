package judge

import (
	"fmt"
	"slices"

	"github.com/opkiln/opkiln/compute"
	"github.com/opkiln/opkiln/tensor"
)

// A Strength tells how well a baseline and its criteria keep wrong answers out.
type Strength struct {
	// Accepted describes a wrong answer that differs from the baseline and passes, or is empty.
	Accepted string
	// Blank means that the baseline is all zeros, and Copies lists the inputs that equal it.
	// No criteria could tell those answers apart; whether they are wrong is for the operator's contract to say.
	Blank  bool
	Copies []int
}

// Probe is Compare that, if the result passes, also judges wrong answers: zeros, a copy of each
// input that is like the baseline, a dropped tail, and a shift by one. Inputs may be nil.
//
// The answers are never stored, and each is given up at the first block that is sure to fail it.
func Probe(cx *compute.Context, baseline, result *tensor.Tensor, inputs []*tensor.Tensor, list []Criterion, opts Options) (*Verdict, Strength, error) {
	c, err := newComparison(cx, baseline, result, list, opts)
	if err != nil {
		return nil, Strength{}, fmt.Errorf("judge: %w", err)
	}
	v, err := c.judge()
	if err != nil || !v.Passed() || c.scalars == 0 {
		return v, Strength{}, err
	}
	whole := c.surveyed
	strength := Strength{Blank: whole.magnitude() == 0 && whole.nonFinite == 0}
	for _, answer := range c.wrongAnswers(inputs, strength.Blank) {
		c.forged = answer.forge
		differs, fails := c.screen(whole, answer.from)
		if !differs && answer.input >= 0 {
			strength.Copies = append(strength.Copies, answer.input)
		}
		if !differs || fails {
			continue
		}
		forged, err := c.judge()
		if err != nil {
			return nil, Strength{}, err
		}
		if forged.Passed() {
			strength.Accepted = answer.name
			break
		}
	}
	return v, strength, nil
}

// A wrongAnswer makes up a result, block by block.
type wrongAnswer struct {
	name  string
	input int // the one that it copies, or -1
	from  int // the scalars before it are right
	forge func(k *block)
}

func (c *comparison) wrongAnswers(inputs []*tensor.Tensor, blank bool) []wrongAnswer {
	answers := make([]wrongAnswer, 0, 4)
	if !blank {
		answers = append(answers, wrongAnswer{"a result of all zeros", -1, 0, func(k *block) { clear(k.r) }})
	}
	for i, in := range inputs {
		if in != nil && in.DType() == c.Baseline.DType() && slices.Equal(in.Shape(), c.Baseline.Shape()) {
			answers = append(answers, wrongAnswer{fmt.Sprint("a copy of input ", i), i, 0, func(k *block) { tensor.Read(k.r, in, k.start/c.parts) }})
		}
	}
	if n := c.Baseline.Len(); !blank && n > 1 {
		tail := min((n+3)/4, max(64, n/1000)) // a vector or so, but no speck in a huge tensor
		from := (n - tail) * c.parts
		answers = append(answers, wrongAnswer{fmt.Sprintf("a result with zeros for the last %d of its %d elements", tail, n), -1, from, func(k *block) {
			clear(k.r[copy(k.r, k.b[:min(max(from-k.start, 0), len(k.b))]):])
		}})
	}
	if !c.constant() {
		answers = append(answers, wrongAnswer{"a result shifted by one element", -1, 0, func(k *block) {
			tensor.Read(k.r[:c.parts], c.Baseline, max(k.start/c.parts-1, 0))
			copy(k.r[c.parts:], k.b)
		}})
	}
	return answers
}

// constant reports whether all elements of the baseline are known to be equal.
func (c *comparison) constant() bool {
	s := c.surveyed
	for _, d := range s.deviation[:c.parts] {
		if d.MinB != d.MaxB {
			return false
		}
	}
	return s.nonFinite == 0
}

// screen surveys the forged result until it is sure to fail. Against the scale of
// the whole baseline, the errors of the blocks so far can only grow.
func (c *comparison) screen(whole *survey, from int) (differs, fails bool) {
	k := blocks.Get().(*block)
	defer blocks.Put(k)
	var seen survey
	var e errorTable
	for start := from; start < c.scalars; start += blockLen {
		c.load(k, start)
		seen.merge(c.surveyBlock(k, 1, c.balanced()))
		differs = seen.absolute.value > 0
		if seen.mismatched > 0 || differs && Discrete(c.dtype) {
			return true, true
		}
		s := seen
		c.fold(&s)
		for part := range c.parts {
			d, scale := &s.deviation[part], &whole.deviation[part]
			d.SumB, d.SumB2, d.MinB, d.MaxB = scale.SumB, scale.SumB2, scale.MinB, scale.MaxB
		}
		c.tabulate(&e, &s, &s)
		if slices.ContainsFunc(c.criteria, func(limit Criterion) bool {
			errors := &e[limit.Formula]
			return !limit.Advisory && !limit.Formula.statistical() && (errors[0] > limit.Threshold || c.parts == 2 && errors[1] > limit.ThresholdImag)
		}) {
			return true, true
		}
	}
	return differs, false
}
