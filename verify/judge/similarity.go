package judge

import (
	"math"

	"github.com/opkiln/opkiln/internal/memory"
	"github.com/opkiln/opkiln/internal/scratch"
	"github.com/opkiln/opkiln/internal/simd"
	"github.com/opkiln/opkiln/internal/work"
	"github.com/opkiln/opkiln/tensor"
	"github.com/opkiln/opkiln/tensor/numfmt"
)

// Similarity says how alike two tensors are, without a say in the verdict.
type Similarity struct {
	// Cosine is that of the angle between the finite values: 1 if both sides are all zeros, and 0 if one is.
	Cosine float64
	// Magnitude is the mean of |b|.
	Magnitude float64
	// ULPs are those of Unit, to which a finer side is rounded. Unit is Invalid unless both sides are floats.
	Unit tensor.DType
	ULPs ULPs
}

// countULPs takes in the current piece.
func (c *comparison) countULPs(into *ULPs) error {
	chunks := make([]ULPs, work.Chunks(c.scalars, chunkLen))
	err := work.For(c.cx, len(chunks), func(i int) {
		frame := work.Frame(c.cx)
		defer frame.Close()
		start := i * chunkLen
		n := min(chunkLen, c.scalars-start)
		chunks[i] = CountULPs(c.unit, c.codes(&frame, c.Baseline, start, n), c.codes(&frame, c.Result, start, n), n)
	})
	for i := range chunks {
		into.merge(&chunks[i])
	}
	return err
}

// codes returns n scalars of t, rounded to the unit of ULPs.
func (c *comparison) codes(frame *scratch.Frame, t *tensor.Tensor, start, n int) []byte {
	from, to := t.DType().Format(), c.unit.Format()
	var stored []byte
	if t.IsContiguous() {
		stored = t.Bytes()[from.Size(start):][:from.Size(n)]
	} else {
		values := scratch.Take[float64](frame, n)
		tensor.Read(values, t, start/c.parts)
		from, stored = numfmt.F64, memory.Cast[byte](values)
	}
	if from == to {
		return stored
	}
	rounded := scratch.Take[byte](frame, to.Size(n))
	_ = numfmt.Cast(rounded, to, stored, from, numfmt.Rounding{}) // any two formats can be cast to nearest
	return rounded
}

// similarity concludes from a survey.
func (c *comparison) similarity(s *survey) (*Similarity, error) {
	sums, err := c.summable(s)
	if err != nil {
		return nil, err
	}
	like := &Similarity{Unit: c.unit, ULPs: c.ulps}
	squares := 0.0
	for part := range c.parts {
		like.Magnitude += s.deviation[part].SumB / float64(c.total)
		squares += sums.deviation[part].SumB2
	}
	switch norms := math.Sqrt(squares) * math.Sqrt(sums.squaresR); {
	case s.absolute.value == 0:
		like.Cosine = 1
	case norms > 0 && finite(norms):
		like.Cosine = max(-1, min(1, sums.dot/norms))
	}
	return like, nil
}

// dots returns Σb·r and Σr². The two sides of a block are rows of one matrix.
func (k *block) dots() (dot, squaresR float64) {
	kernels := &simd.For[float64]().GEMMKernels
	kernels.Dots[1](k.sums[:], k.b[:blockLen+len(k.r)], blockLen, k.r, 0, len(k.r))
	return k.sums[0], k.sums[kernels.Panel/kernels.Lanes]
}
