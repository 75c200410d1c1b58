package array

import (
	"math"
	"slices"

	"github.com/opkiln/opkiln/internal/memory"
	"github.com/opkiln/opkiln/internal/simd"
	"github.com/opkiln/opkiln/internal/strided"
	"github.com/opkiln/opkiln/tensor"
)

// reduce folds r's input, and turns each run of totals into results while it is in the cache.
func reduce[S simd.Foldable, A simd.Total](r *reduction, first folding[S, A], values, indices []byte) {
	dtype, rank := r.x.DType(), r.x.Rank()
	first.src, first.dtype = r.src, dtype
	end := &ending[A]{mode: r.Mode, n: A(r.n), p: r.P, alpha: 1, values: values, dtype: dtype}
	if r.alpha != 1 || r.Beta != 0 {
		end.alpha, end.beta = parameter[A](r.alpha), parameter[A](r.Beta)
	}
	if indices != nil {
		find := &search[S, A]{cx: r.Context, Folder: first.Folder, reader: first.reader, n: r.n, inner: 1, last: r.LastIndex}
		if len(r.Axes) == 1 {
			find.inner = strided.Count(r.x.Shape()[slices.Index(r.reduced[:], true)+1:])
		}
		end.locate = func(at int, totals []A) { find.locate(memory.Cast[int32](indices)[at:][:len(totals)], at, totals) }
	}
	if r.n > 0 {
		foldAxes(r.Call, first, r.x.Shape(), r.reduced[:rank], end)
		return
	}
	end.emit(0, []A{first.Identity})
	width := dtype.Size()
	rest := []int{len(values)/width - 1}
	r.Move(rest, strided.Dense(values[width:], width, rest), strided.View{Bytes: values[:width], Width: width})
}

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
	locate func(at int, extremes []A) // nil unless indices are wanted
}

// emit takes the totals from result number at on.
func (e *ending[A]) emit(at int, totals []A) {
	if e.locate != nil {
		e.locate(at, totals)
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
