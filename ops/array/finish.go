package array

import (
	"math"

	"github.com/opkiln/opkiln/internal/memory"
	"github.com/opkiln/opkiln/internal/simd"
	"github.com/opkiln/opkiln/tensor"
)

// parameter converts as tensor.Convert does, which unlike Go defines it for every value.
func parameter[A simd.Total](v float64) A {
	var converted [1]A
	tensor.Decode(converted[:], tensor.Float64, memory.Cast[byte]([]float64{v}))
	return converted[0]
}

// An ending is what a mode does to its totals.
type ending[A simd.Total] struct {
	mode           ReduceMode
	n, alpha, beta A
	p              float64

	values []byte
	dtype  tensor.DType
	search interface{ locate(at int, extremes []A) } // nil unless indices are wanted
}

// emit takes the totals from result number at on.
func (e *ending[A]) emit(at int, totals []A) {
	if e.search != nil {
		e.search.locate(at, totals)
	}
	e.apply(totals)
	tensor.Encode(e.values[at*e.dtype.Size():], e.dtype, totals)
}

func (e *ending[A]) apply(totals []A) {
	each := func(f func(total A) A) {
		for i, total := range totals {
			totals[i] = f(total)
		}
	}
	switch {
	case e.mode == Mean:
		each(func(sum A) A { return sum / e.n })
	case e.mode == All:
		each(func(nonZeros A) A { return max(nonZeros-e.n+1, 0) })
	case e.mode == Any:
		each(func(nonZeros A) A { return min(nonZeros, 1) })
	case e.mode == Norm2:
		each(func(sum A) A { return A(math.Sqrt(float64(sum))) })
	case e.mode == NormP && e.p != 0 && e.n > 0:
		each(func(sum A) A { return A(math.Pow(float64(sum), 1/e.p)) })
	}
	if e.alpha != 1 || e.beta != 0 {
		each(func(r A) A { return e.alpha*r + e.beta })
	}
}
