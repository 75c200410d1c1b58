package judge

import (
	"strconv"

	"github.com/opkiln/opkiln/internal/simd"
	"github.com/opkiln/opkiln/tensor"
)

// An Element is one place in a baseline and its result.
type Element struct {
	Index     []int
	Imaginary bool // the values are imaginary parts
	// The values are text, as no number type holds every dtype exactly.
	Baseline, Result string
}

// worst finds the element that Verdict.Worst describes. Only its block is read again.
func (c *comparison) worst(s *survey, relative bool) (*Element, error) {
	start := s.absolute.start
	switch {
	case s.mismatched > 0:
		start = s.firstMismatch
	case relative:
		start = s.relative.start
	}
	start, err := c.seek(start)
	if err != nil {
		return nil, err
	}
	if s.mismatched > 0 {
		return c.element(start), nil
	}
	k := blocks.Get().(*block)
	defer blocks.Put(k)
	c.load(k, start)
	c.scrub(k)
	var found peak
	for i, d := range c.distances(k) {
		if relative {
			d = simd.Ratio(k.b[i], d, c.cutoff, c.delta)
		}
		found.merge(peak{d, i})
	}
	return c.element(k.start + found.start), nil
}

func (c *comparison) element(scalar int) *Element {
	at, part := scalar/c.parts, scalar%c.parts
	shape := c.Baseline.Shape()
	index := make([]int, len(shape))
	for axis, rest := len(shape)-1, at; axis >= 0; axis-- {
		index[axis], rest = rest%shape[axis], rest/shape[axis]
	}
	for axis, first := range c.Origin {
		index[axis] += first
	}
	return &Element{index, part == 1, c.text(c.Baseline, at, part), c.text(c.Result, at, part)}
}

// text prints one scalar with the fewest digits that identify it.
func (c *comparison) text(t *tensor.Tensor, at, part int) string {
	dtype := t.DType().Part()
	switch {
	case dtype == tensor.Uint64:
		return strconv.FormatUint(uint64(scalarOf[int64](t, at, 0, 1)), 10)
	case dtype.IsInteger():
		return strconv.FormatInt(scalarOf[int64](t, at, 0, 1), 10)
	}
	return strconv.FormatFloat(scalarOf[float64](t, at, part, c.parts), 'g', -1, max(32, 8*dtype.Size()))
}

func scalarOf[T tensor.Working](t *tensor.Tensor, at, part, parts int) T {
	values := make([]T, parts)
	tensor.Read(values, t, at)
	return values[part]
}
