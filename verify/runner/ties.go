package runner

import (
	"bytes"
	"cmp"
	"math"
	"slices"

	"github.com/opkiln/opkiln/tensor"
)

// breakTies tells if the kernel passes once the equal values of one input are moved apart.
func (t *trial) breakTies(l *launch) *Finding {
	l.release() // a backend may have room for only one kernel
	for i, in := range t.inputs {
		if in == nil || !in.DType().IsFloat() || in.Span() > maxExperiment {
			continue
		}
		original := bytes.Clone(in.Bytes())
		passes := separate(in.Tensor) && t.passesOnChanged(i)
		copy(in.Bytes(), original)
		if passes {
			return findingf(Ties, "only ties differ: the kernel passes once the equal values of %v are moved apart; the reference gives a tie to the lowest index", in.source)
		}
	}
	return nil
}

// passesOnChanged tests the kernel against the reference, on an input that is no longer as it was loaded.
func (t *trial) passesOnChanged(input int) bool {
	again := *t
	again.result, again.thorough, again.checksums = &Result{}, false, slices.Clone(t.checksums)
	again.checksums[input] = t.inputs[input].checksum()
	expected, err := again.reference()
	if err != nil {
		return false
	}
	l, err := again.prepare(t.Backend)
	if err != nil {
		return false
	}
	defer l.release()
	again.mask(l, expected, true)
	_, err = l.once()
	return err == nil && again.judge(l, expected) == nil && again.result.Status == Pass
}

// separate raises the finite values of a float tensor a little where they are equal, and keeps their order.
// It reports whether any were.
func separate(x *tensor.Tensor) (tied bool) {
	dtype, raw := x.DType(), x.Bytes()
	values := make([]float64, x.Span())
	tensor.Decode(values, dtype, raw)
	var order []int
	largest := 0.0
	for i, v := range values {
		if math.Abs(v) <= math.MaxFloat64 {
			order, largest = append(order, i), max(largest, math.Abs(v))
		}
	}
	slices.SortStableFunc(order, func(a, b int) int { return cmp.Compare(values[a], values[b]) })
	const gap = 1.0 / (1 << 16) // of the largest value: well clear of float32's rounding
	before, floor := math.NaN(), math.Inf(-1)
	for _, i := range order {
		value, element := values[i:i+1], raw[i*dtype.Size():][:dtype.Size()]
		tied, before = tied || value[0] == before, value[0]
		for step := gap * cmp.Or(largest, 1); value[0] <= floor && floor <= math.MaxFloat64 && step > 0; step *= 2 {
			value[0] = floor + step
			tensor.Encode(element, dtype, value)
			tensor.Decode(value, dtype, element)
		}
		floor = value[0]
	}
	return tied
}
