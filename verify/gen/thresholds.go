package gen

import (
	"math"
	"strconv"

	"github.com/opkiln/opkiln/tensor"
	"github.com/opkiln/opkiln/verify/cases/schema"
	"github.com/opkiln/opkiln/verify/judge"
)

const (
	// rate is how many times the measured error a derived threshold allows, as in MLU-OPS.
	rate = 10
	// headroom is how many times the sensitivity a fixed threshold must be for a case to be fair.
	headroom = 3
	// biasThreshold is what MLU-OPS writes for DIFF4, whose verdict does not depend on it.
	biasThreshold = 0.75
)

// limits are a dtype's thresholds for DIFF1 and DIFF2.
type limits struct {
	fixed, floor float64 // the floor of derived thresholds allows two places of error in every element
	leastNormal  float64
}

var limitsOf = map[tensor.DType]limits{
	tensor.Float16:  {2e-3, 2e-3, 0x1p-14},
	tensor.BFloat16: {1e-2, 1.6e-2, 0x1p-126},
	tensor.Float32:  {1e-5, 1e-5, 0x1p-126},
	tensor.Float64:  {1e-12, 1e-12, 0x1p-1022},
}

// limits returns those of an output. They are zero for integers.
func (s *study) limits(output int) limits {
	dtype := s.file.Outputs[output].DType.Part()
	l := limitsOf[dtype]
	if dtype == tensor.Float32 && s.op.Tolerance > 0 {
		l.fixed, l.floor = s.op.Tolerance, s.op.Tolerance
	}
	return l
}

// standard returns the static standard of MLU-OPS for an output that is rounded.
func (s *study) standard(output int) float64 {
	const products = 1e-5
	if s.op.Family == "dense" && s.file.Outputs[output].DType.Part().Size() >= 4 {
		return products
	}
	return judge.StaticThreshold
}

func (s *study) isExact(output int) bool {
	return s.op.Exact || s.exact != nil && s.exact[output] || !s.file.Outputs[output].DType.Part().IsFloat()
}

// chooseFormulas picks the criteria, which all outputs share. Sums dilute a few wrong elements,
// so derived thresholds bound the largest error too. No threshold tells truncation to a half type from a few
// roundings in it, so they ask for DIFF4 there.
func (s *study) chooseFormulas(fixed bool) {
	rounds := false
	for i := range s.file.Outputs {
		rounds = rounds || !s.isExact(i)
		s.watchesHalves = s.watchesHalves || !fixed && s.roundsToHalf(i)
	}
	if rounds {
		s.formulas = []judge.Formula{judge.Diff1, judge.Diff2}
	}
	if !rounds || !fixed {
		s.formulas = append(s.formulas, judge.Diff3Abs)
	}
	if s.watchesHalves {
		s.formulas = append(s.formulas, judge.Diff4)
	}
}

func (s *study) roundsToHalf(output int) bool {
	return !s.isExact(output) && s.file.Outputs[output].DType.Part().Size() == 2
}

// isFair reports whether every output is well conditioned, and large enough to keep its dtype's precision.
func (s *study) isFair() bool {
	for key, moved := range s.sensitivity {
		if (key.formula == judge.Diff1 || key.formula == judge.Diff2) && moved*headroom > s.limits(key.output).fixed {
			return false
		}
	}
	for i, size := range s.sizes {
		if !s.isExact(i) && size.mean > 0 && size.mean < s.limits(i).leastNormal {
			return false
		}
	}
	return true
}

// setThresholds writes the criteria into the case.
func (s *study) setThresholds(fixed bool) {
	s.file.Node.EvaluationCriterion = criteriaOf(s.formulas)
	for i, t := range s.file.Outputs {
		own := &schema.Thresholds{}
		for _, formula := range s.formulas {
			own.EvaluationThreshold = append(own.EvaluationThreshold, s.threshold(measure{i, formula, false}, fixed))
			if t.DType.IsComplex() {
				own.EvaluationThresholdImag = append(own.EvaluationThresholdImag, s.threshold(measure{i, formula, true}, fixed))
			}
		}
		t.Message.Thresholds = own
	}
}

func criteriaOf(formulas []judge.Formula) (criteria []schema.EvaluationCriterion) {
	for _, formula := range formulas {
		criteria = append(criteria, schema.EvaluationCriterion(schema.EvaluationCriterion_value[formula.String()]))
	}
	return criteria
}

func (s *study) threshold(key measure, fixed bool) float64 {
	l := s.limits(key.output)
	floor, ceiling := l.floor, max(s.standard(key.output), l.floor)
	switch {
	case key.formula == judge.Diff4 && s.watchesHalves && !s.roundsToHalf(key.output):
		return -1 // off, as one rounded constant, such as 1/3, moves every float32 the same way
	case key.formula == judge.Diff4:
		return biasThreshold
	case s.isExact(key.output):
		return 0
	case key.formula == judge.Diff3Abs: // one element strays further than the mean
		scale := 2 * s.sizes[key.output].largest
		floor, ceiling = roundUp(floor*scale), roundUp(ceiling*scale)
	case key.formula == judge.Diff3: // the standard has no figure for it
		ceiling = 1
	case fixed:
		return l.fixed
	}
	if fixed {
		return floor
	}
	return min(max(roundUp(rate*max(s.observed[key], s.sensitivity[key])), floor), ceiling)
}

// roundUp returns the least of 1, 2 and 5 times a power of ten that is at least x.
// Thresholds so coarse are easy to read, and seldom feel the last bits in which processors differ.
func roundUp(x float64) float64 {
	if x == 0 || x > 1e300 {
		return x
	}
	exponent := strconv.Itoa(int(math.Floor(math.Log10(x))))
	for _, digits := range []string{"1", "2", "5"} {
		if step, _ := strconv.ParseFloat(digits+"e"+exponent, 64); step >= x {
			return step
		}
	}
	step, _ := strconv.ParseFloat("10e"+exponent, 64)
	return step
}
