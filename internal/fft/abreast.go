package fft

import (
	"slices"

	"github.com/opkiln/opkiln/internal/simd"
	"github.com/opkiln/opkiln/internal/work"
)

// An abreast transforms short rows in groups, with a row in each pair of lanes. That takes two transpositions, but all
// passes between them work on whole, aligned vectors, whatever the length. They work in place, which leaves L1 room for
// the rows, and the second transposition sorts the result. Rows that fill no group are left to single.
type abreast[T simd.Float] struct {
	rowSize
	single  rowTransform[T]
	even    *evenReal[T] // is single, if the rows are real: they are then mirrored while they are transposed
	kernels *simd.Kernels[T]
	n       int
	scale   T
	stages  []stage[T]
	order   []int32 // where the stages leave each number of the result
}

// A stage splits each of a group's blocks, of radix·count vectors, into radix of count.
type stage[T simd.Float] struct {
	radix, blocks, count int
	twiddles             []T
}

// newAbreast takes the length, direction and scale of the complex transform within single.
func newAbreast[T simd.Float](single rowTransform[T], n int, inverse bool, scale float64) *abreast[T] {
	k := simd.For[T]()
	a := &abreast[T]{rowSize: single.size(), single: single, kernels: k, n: n, scale: T(scale), order: make([]int32, n+k.Lanes/2)}
	a.even, _ = single.(*evenReal[T])
	a.together, a.spare = k.Lanes/2, max(a.spare, wholeLines(2*n+k.Lanes))
	radices, _ := chooseRadices[T](n, k.Lanes/2, k.Lanes/2)
	blocks := 1
	for _, r := range radices {
		count := n / blocks / r
		a.stages = append(a.stages, stage[T]{r, blocks, count, twiddleTable[T](r, count, 1, false)})
		for j := range n {
			a.order[j] += int32(j / blocks % r * count * k.Lanes)
		}
		blocks *= r
	}
	if inverse { // its result is the forward one, backwards
		slices.Reverse(a.order[1:n])
	}
	return a
}

func (a *abreast[T]) run(t task, dst, src, spare []T, rows int) {
	groups := rows / a.together
	if groups > 0 {
		t.divide(len(a.stages) + 2)
		a.gather(&t, spare, src, groups)
		for _, s := range a.stages {
			nextDst, nextSrc, step := t.fetch(groups * s.blocks * s.count)
			a.kernels.RadixInPlace[s.radix](spare, s.twiddles, groups*s.blocks, s.count, nextDst, nextSrc, step)
		}
		a.scatter(&t, dst, spare, groups)
	}
	if done := groups * a.together; done < rows {
		a.single.run(task{cx: t.cx}, dst[done*a.dst:], src[done*a.src:], spare, rows-done)
	}
}

func (a *abreast[T]) gather(t *task, values, src []T, groups int) {
	k, e := a.kernels, a.even
	if e == nil || !e.inverse {
		a.regroup(t, k.Abreast, values, src, simd.FFTGroups{Groups: groups, Length: a.n, Pitch: a.src})
		return
	}
	a.mirror(t, k.MirrorAbreast, values, src, simd.FFTGroups{Groups: groups, Length: a.n, Pitch: a.src})
	for group := range groups {
		e.packEnds(values[group*a.n*k.Lanes:], 2, src[group*a.together*a.src:], a.together)
	}
}

func (a *abreast[T]) scatter(t *task, dst, values []T, groups int) {
	k, e := a.kernels, a.even
	if e == nil || e.inverse {
		a.regroup(t, k.Apart, dst, values, simd.FFTGroups{Groups: groups, Length: a.n, Pitch: a.dst})
		return
	}
	a.mirror(t, k.MirrorApart, dst, values, simd.FFTGroups{Groups: groups, Length: a.n, Pitch: a.dst})
	for group := range groups {
		e.unpackEnds(dst[group*a.together*a.dst:], values[group*a.n*k.Lanes:], 2, a.together)
	}
}

func (a *abreast[T]) regroup(t *task, kernel simd.Regrouping[T], dst, src []T, layout simd.FFTGroups) {
	nextDst, nextSrc, step := t.fetch(layout.Groups * work.Chunks(a.n, a.together))
	kernel(dst, src, nil, a.order, a.scale, layout, nextDst, nextSrc, step)
}

func (a *abreast[T]) mirror(t *task, kernel simd.Regrouping[T], dst, src []T, layout simd.FFTGroups) {
	nextDst, nextSrc, step := t.fetch(layout.Groups * work.Chunks(a.n/2, a.together))
	kernel(dst, src, a.even.twiddles, a.order, a.even.weight, layout, nextDst, nextSrc, step)
}
