package judge

import (
	"bytes"
	"cmp"
	"math"
	"math/bits"
	"slices"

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

// ULPs sums up distances in units in the last place: how many steps lead from one value of a dtype to another.
// Both zeros are one value, two NaNs are equal, and a NaN that meets a number is left out.
type ULPs struct {
	Counts [65]int // Counts[k] of the distances have k bits
	Max    uint64
	Mean   float64
}

func (u *ULPs) total() (n int) {
	for _, count := range u.Counts {
		n += count
	}
	return n
}

func (u *ULPs) merge(v *ULPs) {
	for k, n := range v.Counts {
		u.Counts[k] += n
	}
	u.Max, u.Mean = max(u.Max, v.Max), u.Mean+(v.Mean-u.Mean)*float64(v.total())/float64(max(u.total(), 1))
}

// Histogram returns Counts up to the last that is not 0.
func (u *ULPs) Histogram() []int { return slices.Clone(u.Counts[:bits.Len64(u.Max)+1]) }

// CountULPs measures the distances between the first n scalars of two runs of a real dtype.
func CountULPs(dtype tensor.DType, b, r []byte, n int) (u ULPs) {
	switch f := dtype.Format(); {
	case bytes.Equal(b, r):
		u.Counts[0] = n
	case dtype == tensor.Float16 || dtype == tensor.BFloat16:
		floatULPs(&u, memory.Cast[int16](b)[:n], memory.Cast[int16](r), f)
	case dtype == tensor.Float32:
		floatULPs(&u, memory.Cast[int32](b)[:n], memory.Cast[int32](r), f)
	case dtype == tensor.Float64:
		floatULPs(&u, memory.Cast[int64](b)[:n], memory.Cast[int64](r), f)
	default:
		f = cmp.Or(f, numfmt.S8)
		rank := ranking(f)
		for i := range n {
			x, isNumber := rank(f.Load(b, i))
			if y, alsoNumber := rank(f.Load(r, i)); isNumber == alsoNumber {
				d := max(x, y) - min(x, y)
				u.Counts[bits.Len64(d)]++
				u.Max, u.Mean = max(u.Max, d), u.Mean+float64(d)
			}
		}
	}
	u.Mean /= float64(max(u.total(), 1))
	return u
}

// floatULPs leaves the sum of the distances in u.Mean. The bits of an IEEE magnitude count its steps from zero.
func floatULPs[T int16 | int32 | int64](u *ULPs, b, r []T, f numfmt.Format) {
	magnitude := int64(1<<(f.Bits()-1) - 1)
	infinity := int64(f.Code(math.Inf(1), numfmt.Rounding{Overflow: numfmt.NoSaturate}))
	var most, low, high uint64
	r = r[:len(b)]
	for i := range b {
		signX, signY := int64(b[i])>>63, int64(r[i])>>63
		x, y := int64(b[i])&magnitude, int64(r[i])&magnitude
		if x > infinity || y > infinity {
			if x > infinity && y > infinity {
				u.Counts[0]++
			}
			continue
		}
		x, y = x^signX-signX, y^signY-signY
		d := uint64(max(x, y) - min(x, y))
		u.Counts[bits.Len64(d)]++
		most, low, high = max(most, d), low+d&math.MaxUint32, high+d>>32
	}
	u.Max, u.Mean = most, float64(low)+float64(high)*(1<<32)
}

// ranking numbers in order the values of an integer format, or of a float format of 8 bits at most.
func ranking(f numfmt.Format) func(code uint64) (rank uint64, isNumber bool) {
	if f.IsInteger() {
		sign := uint64(1) << (f.Bits() - 1)
		if f.Value(sign) > 0 {
			sign = 0
		}
		return func(code uint64) (uint64, bool) { return code ^ sign, true }
	}
	values := make([]float64, 1<<f.Bits())
	for code := range values {
		values[code] = f.Value(uint64(code))
	}
	sorted, ranks := slices.Compact(slices.Sorted(slices.Values(values))), make([]int, len(values))
	for code, value := range values {
		ranks[code], _ = slices.BinarySearch(sorted, value)
	}
	return func(code uint64) (uint64, bool) { return uint64(ranks[code]), !math.IsNaN(values[code]) }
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
