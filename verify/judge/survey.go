package judge

import (
	"github.com/opkiln/opkiln/internal/simd"
	"github.com/opkiln/opkiln/tensor"
)

// A survey is what one pass over both tensors finds. Its arrays are indexed by part.
type survey struct {
	seen                  bool // whether the sums below hold anything
	deviation             [2]simd.Deviation
	balance               [2]simd.Balance
	absolute, relative    peak
	nonFinite, mismatched int
	firstMismatch         int
	dot, squaresR         float64 // Σb·r and Σr², for Similarity
}

// A peak is the largest difference of some kind, and the start of the first block that has it.
type peak struct {
	value float64
	start int
}

func (p *peak) merge(q peak) {
	if q.value > p.value {
		*p = q
	}
}

// merge takes in t, which lies after s.
func (s *survey) merge(t *survey) {
	if !s.seen {
		*s = *t
		return
	}
	for part := range 2 {
		s.deviation[part].Merge(&t.deviation[part])
		s.balance[part].Merge(&t.balance[part])
	}
	s.absolute.merge(t.absolute)
	s.relative.merge(t.relative)
	if s.mismatched == 0 {
		s.firstMismatch = t.firstMismatch
	}
	s.nonFinite += t.nonFinite
	s.mismatched += t.mismatched
	s.dot, s.squaresR = s.dot+t.dot, s.squaresR+t.squaresR
}

// magnitude returns the largest |b|.
func (s *survey) magnitude() float64 {
	return max(s.deviation[0].MaxB, -s.deviation[0].MinB, s.deviation[1].MaxB, -s.deviation[1].MinB)
}

// balanced reports whether a survey needs its balances.
func (c *comparison) balanced() bool { return c.criteria.has(DiffKL, SMAPE, SMAXAPE) }

// survey makes one pass over both tensors, multiplied by scale.
func (c *comparison) survey(scale float64) (*survey, error) {
	balanced := c.balanced()
	s := new(survey)
	err := c.eachPiece(func() error {
		chunks, err := eachChunk(c, func(chunk *survey, k *block) {
			chunk.merge(c.surveyBlock(k, scale, balanced))
		})
		for i := range chunks {
			s.merge(&chunks[i])
		}
		if err == nil && c.unit != tensor.Invalid && c.surveyed == nil {
			err = c.countULPs(&c.ulps)
		}
		return err
	})
	c.fold(s)
	return s, err
}

// fold finishes a survey. In a real tensor, even and odd positions are the same part.
func (c *comparison) fold(s *survey) {
	if c.parts == 1 {
		s.deviation[0].Merge(&s.deviation[1])
		s.balance[0].Merge(&s.balance[1])
	}
}

func (c *comparison) surveyBlock(k *block, scale float64, balanced bool) *survey {
	if scale != 1 {
		for i := range k.b {
			k.b[i] *= scale
			k.r[i] *= scale
		}
	}
	s := &k.found
	*s = survey{seen: true}
	simd.Best.Deviations(&s.deviation, k.b, k.r, c.cutoff, c.delta)
	even, odd := &s.deviation[0], &s.deviation[1]
	if !finite(even.SumD + odd.SumD) {
		s.nonFinite, s.mismatched, s.firstMismatch = c.scrub(k)
		simd.Best.Deviations(&s.deviation, k.b, k.r, c.cutoff, c.delta)
	}
	if balanced {
		simd.Best.Balances(&s.balance, k.b, k.r, klFloor)
	}
	if c.Similarity {
		s.dot, s.squaresR = k.dots()
	}
	if c.rounded(s.magnitude() + max(even.MaxD, odd.MaxD)) {
		*even, *odd = simd.NoDeviation(), simd.NoDeviation()
		for i, d := range c.distances(k) {
			even.Add(k.b[i], d, c.cutoff, c.delta)
		}
	}
	s.absolute = peak{max(even.MaxD, odd.MaxD), c.base + k.start}
	s.relative = peak{max(even.MaxRatio, odd.MaxRatio), c.base + k.start}
	return s
}
