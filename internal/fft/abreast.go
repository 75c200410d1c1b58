package fft

import "github.com/opkiln/opkiln/internal/simd"

// An abreast transforms short rows in groups, with a row in each pair of lanes. That takes two transpositions, but all
// passes between them work on whole, aligned vectors, whatever the length. Rows that fill no group are left to single.
type abreast[T simd.Float] struct {
	rowSize
	single rowTransform[T]
	even   *evenReal[T] // is single, if the rows are real: they are then mirrored while they are transposed
	passes *stockham[T]
}

// newAbreast takes the length, direction and scale of the complex transform within single.
func newAbreast[T simd.Float](single rowTransform[T], n int, inverse bool, scale float64) *abreast[T] {
	lanes := simd.For[T]().Lanes
	a := &abreast[T]{rowSize: single.size(), single: single, passes: newStockham[T](n, lanes, lanes, inverse, scale)}
	a.even, _ = single.(*evenReal[T])
	a.together, a.spare = lanes/2, max(a.spare, 2*wholeLines(2*n+lanes))
	return a
}

func (a *abreast[T]) run(t task, dst, src, spare []T, rows int) {
	groups := rows / a.together
	if groups > 0 {
		// The values lie in the passes' second buffer, which the first pass does not write and the last may overwrite.
		values := spare[groups*a.passes.buffer:]
		a.gather(values, src, groups)
		a.passes.run(t, values, values, spare, groups)
		a.scatter(dst, values, groups)
	}
	if done := groups * a.together; done < rows {
		a.single.run(task{cx: t.cx}, dst[done*a.dst:], src[done*a.src:], spare, rows-done)
	}
}

func (a *abreast[T]) gather(values, src []T, groups int) {
	k, e, layout := simd.For[T](), a.even, simd.FFTGroups{Groups: groups, Length: a.passes.n, Pitch: a.src}
	if e == nil || !e.inverse {
		k.Abreast(values, src, nil, 1, layout)
		return
	}
	k.MirrorAbreast(values, src, e.twiddles, e.weight, layout)
	for group := range groups {
		e.packEnds(values[group*a.passes.src:], 2, src[group*a.together*a.src:], a.together)
	}
}

func (a *abreast[T]) scatter(dst, values []T, groups int) {
	k, e, layout := simd.For[T](), a.even, simd.FFTGroups{Groups: groups, Length: a.passes.n, Pitch: a.dst}
	if e == nil || e.inverse {
		k.Apart(dst, values, nil, 1, layout)
		return
	}
	k.MirrorApart(dst, values, e.twiddles, e.weight, layout)
	for group := range groups {
		e.unpackEnds(dst[group*a.together*a.dst:], values[group*a.passes.dst:], 2, a.together)
	}
}
