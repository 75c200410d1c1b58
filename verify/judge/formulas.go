package judge

import (
	"math"

	"github.com/opkiln/opkiln/internal/simd"
	"github.com/opkiln/opkiln/tensor"
)

const (
	klFloor      = 1e-10 // DIFF_KL raises magnitudes to this
	klMinScalars = 1000  // and skips smaller tensors
)

// errorTable holds an error for each formula and part.
type errorTable [NRMSE + 1][2]float64

func (e *errorTable) of(f Formula, part int) float64 { return e[f][part] }

// evaluate computes the formulas from the survey, with a further pass for those that need one.
func (c *comparison) evaluate(s *survey) (*errorTable, error) {
	sums, err := c.summable(s)
	if err != nil {
		return nil, err
	}
	e := new(errorTable)
	c.tabulate(e, s, sums)
	if c.criteria.has(Diff4) {
		for part := range c.parts {
			if e[Diff4][part], err = c.bias(s, part); err != nil {
				return nil, err
			}
		}
	}
	if c.criteria.has(DiffKL) {
		kl, err := c.divergence(s)
		if err != nil {
			return nil, err
		}
		e[DiffKL] = [2]float64{kl, kl}
		if c.Mode == Upstream { // it leaves the imaginary error of the criterion before in place
			e[DiffKL][1] = Skipped
			if before := len(c.criteria) - 2; before >= 0 {
				e[DiffKL][1] = e[c.criteria[before].Formula][1]
			}
		}
	}
	return e, nil
}

// tabulate computes the formulas that are not statistical. The baseline's scale and the sums come from sums.
func (c *comparison) tabulate(e *errorTable, s, sums *survey) {
	n := float64(c.total / c.parts)
	for part := range c.parts {
		d := &sums.deviation[part]
		sumB, sumB2 := c.denominators(sums, part)
		e[Diff1][part] = d.SumD / sumB
		e[Diff2][part] = math.Sqrt(d.SumD2 / sumB2)
		e[Diff3][part] = s.deviation[part].MaxRatio
		e[Diff3Abs][part] = s.deviation[part].MaxD
		e[SMAPE][part] = 2 * s.balance[part].SumShare / n
		e[SMAXAPE][part] = 2 * s.balance[part].MaxShare
		e[NRMSE][part] = math.Sqrt(d.SumD2/n) / spread(d)
	}
}

// summable returns s, or a survey in other units if float64 squares overflow or vanish in s.
func (c *comparison) summable(s *survey) (*survey, error) {
	const safe = 400 // binary exponent; its double leaves room for a sum and for a small difference
	_, exponent := math.Frexp(s.magnitude())
	if c.Mode == Upstream || c.dtype != tensor.Float64 || -safe < exponent && exponent < safe {
		return s, nil
	}
	scaled, err := c.survey(math.Ldexp(1, min(-exponent, 1023)))
	if err != nil || scaled.nonFinite > s.nonFinite { // a result so far off that scaling overflowed it
		return s, err
	}
	return scaled, nil
}

// denominators returns those of DIFF1 and DIFF2.
func (c *comparison) denominators(s *survey, part int) (sumB, sumB2 float64) {
	d := &s.deviation[part]
	if other := &s.deviation[1-part]; c.Mode == Default && c.parts == 2 && d.SumB <= c.cutoff*other.SumB {
		d = other // this part is only the other's rounding noise
	}
	if d.SumB == 0 {
		return upstreamDelta, upstreamDelta
	}
	return d.SumB + c.delta, d.SumB2 + c.delta
}

// spread returns the denominator of NRMSE.
func spread(d *simd.Deviation) float64 {
	switch {
	case d.MaxB > d.MinB:
		return d.MaxB - d.MinB
	case d.MaxB != 0:
		return math.Abs(d.MaxB)
	}
	return 1
}

// divergence returns DIFF_KL, with both parts of a complex tensor pooled.
func (c *comparison) divergence(s *survey) (float64, error) {
	if c.total < klMinScalars {
		return Skipped, nil
	}
	mass := s.balance[0]
	if c.parts == 2 {
		mass.Merge(&s.balance[1])
	}
	total := 0.0
	err := c.eachPiece(func() error {
		chunks, err := eachChunk(c, func(sum *float64, k *block) {
			if s.nonFinite > 0 {
				c.scrub(k)
			}
			simd.Best.Divergence(&k.divergence, k.b, k.r, klFloor, 1/mass.MassB, 1/mass.MassR)
			*sum += k.divergence[0]
		})
		for _, sum := range chunks {
			total += sum
		}
		return err
	})
	return total / 2, err
}
