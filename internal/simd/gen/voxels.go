package main

import (
	"fmt"
	"math"

	"github.com/opkiln/opkiln/internal/simd/gen/vec"
)

func voxelKernels(isa vec.ISA) (kernels []kernel) {
	for _, lane := range lanes {
		for vectors := 1; vectors <= tileVectors(isa); vectors++ {
			kernels = append(kernels,
				generic(lane, fmt.Sprintf("LinkedProduct[%d]", vectors-1), fmt.Sprint("linkedProduct", vectors),
					"c []T, ldc int, a []T, lda int, b []T, depth, cols int, from, to []int32", func(k *vec.Kernel) { linkedProduct(k, vectors) }),
				generic(lane, fmt.Sprintf("LinkedOuter[%d]", vectors-1), fmt.Sprint("linkedOuter", vectors),
					"c []T, ldc int, a []T, lda int, b []T, ldb, rows, cols int, from, to []int32", func(k *vec.Kernel) { linkedOuter(k, vectors) }))
		}
		kernels = append(kernels,
			generic(lane, "Cells", "cells", "dst, src, origin, step, size []T", voxelCells),
			generic(lane, "PlaceRows", "placeRows", "dst, src []T, width int, places []int64", placeRows),
			generic(lane, "GroupShare", "groupShare", "dst, grad []T, width int, counts, rows []int32, divisors []T", groupShare),
			generic(lane, "GroupAward", "groupAward", "dst, grad []T, width int, counts, rows []int32, src, best []T", groupAward))
	}
	return kernels
}

// linkedHeights lists the heights of tiles: a whole one, and those that take the rest.
var linkedHeights = []int{tileRows, 4, 2, 1}

// linkedRow returns the address of the row of a matrix that entry link+i of a list names.
func linkedRow(k *vec.Kernel, matrix, list string, link vec.Int, i int) vec.Int {
	return k.LoadInt32(k.Arg(list).Index(link, 4).Plus(4 * i)).Mul(k.Arg("ld" + matrix)).Mul(k.Lane.Size()).Add(k.Arg(matrix))
}

// linkedCols returns the span of the argument cols.
func linkedCols(k *vec.Kernel, whole vec.Span) vec.Span {
	return whole.Cut(k.Arg("cols").Sub(whole.Len() - k.Lanes()))
}

// addTile adds each of the sums to its row in turn, so rows may repeat.
func addTile(k *vec.Kernel, sums []vec.Vec, whole vec.Span, row func(i int) vec.Int) {
	add := func(s vec.Span) {
		for i, sum := range sums {
			at := row(i)
			s.Each(func(one vec.Span, j, offset int) { one.Store(at.At(offset), sum.Part(j).Add(one.Load(at.At(offset)))) })
		}
	}
	if len(sums) < tileRows {
		add(linkedCols(k, whole))
		return
	}
	// Masked stores are slow on some processors.
	k.IfElse(k.Arg("cols").Is(vec.Same, whole.Len()), func() { add(whole) }, func() { add(linkedCols(k, whole)) })
}

func zeroTile(whole vec.Span, rows int) []vec.Vec {
	sums := make([]vec.Vec, rows)
	for i := range sums {
		sums[i] = whole.Fill(0)
	}
	return sums
}

// linkedProduct takes a tile's height of links at a time. Each turn of its inner loop prefetches for
// one of them: its row of c, and the row of a that takes its place in the next tile.
func linkedProduct(k *vec.Kernel, vectors int) {
	const unroll = 4
	size, whole, link := k.Lane.Size(), k.Whole(vectors), k.Int(0)
	for _, rows := range linkedHeights {
		last := k.Len("from").Sub(rows - 1)
		k.While(link.Is(vec.Below, last), func() {
			// The pointers are to the ends of the rows, so that one negative index counts the depth.
			sums, a, b, index := zeroTile(whole, rows), make([]vec.Int, rows), k.Arg("b"), k.Int(0).Sub(k.Arg("depth").Mul(size))
			for i := range a {
				a[i] = linkedRow(k, "a", "from", link, i).Sub(index)
			}
			steps := func(n int) {
				for step := range n {
					values := whole.Load(b.At(step * vectors * k.Bytes()))
					for i, sum := range sums {
						sum.AddProduct(k.Broadcast(a[i].Index(index, 1).Plus(step*size)), values)
					}
				}
				b.Add(n * vectors * k.Bytes())
				index.Add(n * size)
			}
			ahead := k.Int(link)
			k.While(index.Is(vec.Below, -(unroll-1)*size), func() {
				if rows == tileRows {
					prefetchLink(k, whole, ahead, link, last)
				}
				steps(unroll)
			})
			k.While(index.Is(vec.Below, 0), func() { steps(1) })
			addTile(k, sums, whole, func(i int) vec.Int { return linkedRow(k, "c", "to", link, i) })
			link.Add(rows)
		})
	}
}

func prefetchLink(k *vec.Kernel, whole vec.Span, ahead, link, last vec.Int) {
	k.If(ahead.Is(vec.Below, k.Int(link).Add(tileRows)), func() {
		whole.Prefetch(k.Lane, linkedRow(k, "c", "to", ahead, 0).At(0), 1)
		k.If(ahead.Is(vec.Below, k.Int(last).Sub(1)), func() {
			k.Whole(4*vec.CacheLine/k.Bytes()).Prefetch(k.Lane, linkedRow(k, "a", "from", ahead, tileRows).At(0), 1)
		})
		ahead.Add(1)
	})
}

// linkedOuter passes over the links once for each tile of c.
func linkedOuter(k *vec.Kernel, vectors int) {
	size, whole := k.Lane.Size(), k.Whole(vectors)
	c, a, left := k.Arg("c"), k.Arg("a"), k.Arg("rows")
	for _, rows := range linkedHeights {
		k.While(left.Is(vec.AtLeast, rows), func() {
			sums, cols, link, links := zeroTile(whole, rows), linkedCols(k, whole), k.Int(0), k.Len("from")
			from, to, b, lda, ldb := k.Arg("from"), k.Arg("to"), k.Arg("b"), k.Arg("lda").Mul(size), k.Arg("ldb").Mul(size)
			k.While(link.Is(vec.Below, links), func() {
				values := cols.Load(k.LoadInt32(to.Index(link, 4)).Mul(ldb).Add(b).At(0))
				row := k.LoadInt32(from.Index(link, 4)).Mul(lda).Add(a)
				for i, sum := range sums {
					sum.AddProduct(k.Broadcast(row.At(i*size)), values)
				}
				link.Add(1)
			})
			addTile(k, sums, whole, func(i int) vec.Int { return k.Arg("ldc").Mul(i * size).Add(c) })
			c.Add(k.Arg("ldc").Mul(rows * size))
			a.Add(rows * size)
			left.Sub(rows)
		})
	}
}

func voxelCells(k *vec.Kernel) {
	dst, src, origin, step, size := k.Arg("dst"), k.Arg("src"), k.Arg("origin"), k.Arg("step"), k.Arg("size")
	k.Sweep(k.Len("dst"), func(s vec.Span, i vec.Int) {
		at := func(slice vec.Int) vec.Addr { return slice.Index(i, k.Lane.Size()) }
		s.Prefetch(k.Lane, at(src).Plus(prefetchDistance), 2)
		q := s.Load(at(src)).Sub(s.Load(at(origin))).Div(s.Load(at(step)))
		s.Store(at(dst), q.AtLeast(0).And(q.Less(s.Load(at(size)))).Select(q, -1))
	})
}

// placeRows expects narrow rows, so it takes one vector's columns of all rows at a time.
func placeRows(k *vec.Kernel) {
	const distance = 16
	size := k.Lane.Size()
	stride, last := k.Arg("width").Mul(size), k.Len("places").Mul(intSize).Add(k.Arg("places"))
	lastAhead := k.Int(last).Sub(distance * intSize)
	k.SweepBy(k.Arg("width"), nil, func(s vec.Span, column vec.Int) {
		place, dst, src := k.Arg("places"), k.Int(column).Mul(size).Add(k.Arg("dst")), k.Int(column).Mul(size).Add(k.Arg("src"))
		k.While(place.Is(vec.Below, last), func() {
			k.If(place.Is(vec.Below, lastAhead), func() { k.Prefetch(dst.Index(k.LoadInt(place.At(distance*intSize)).Mul(stride), 1), 1) })
			row := k.LoadInt(place.At(0))
			k.If(row.Is(vec.AtLeast, 0), func() { s.Store(dst.Index(row.Mul(stride), 1), s.Load(src.At(0))) })
			src.Add(stride)
			place.Add(intSize)
		})
	})
}

// A groupPiece is some columns of one group.
type groupPiece struct {
	vec.Span
	k                   stored
	group, rows, column vec.Int
}

// sweepGroups visits the pieces of each group.
func sweepGroups(k stored, visit func(groupPiece)) {
	group, rows := k.Int(0), k.Arg("rows")
	k.While(group.Is(vec.Below, k.Len("counts")), func() {
		k.sweep(k.Arg("width"), []int{k.Registers() / 8}, func(s vec.Span, column vec.Int) { visit(groupPiece{s, k, group, rows, column}) })
		rows.Add(k.LoadInt32(k.Arg("counts").Index(group, 4)).Mul(4))
		group.Add(1)
	})
}

// in returns where the piece lies in a row of a matrix.
func (p groupPiece) in(matrix string, row vec.Int) vec.Addr {
	return p.k.Arg(matrix).Index(p.k.Arg("width").Mul(row).Add(p.column), p.formatOf(matrix).Size())
}

func (p groupPiece) formatOf(matrix string) vec.Type {
	if matrix == "src" {
		return p.k.format
	}
	return p.k.Lane
}

// members visits the group's rows. They lie anywhere, so it prefetches the piece of a later one in some matrices.
func (p groupPiece) members(visit func(row vec.Int), matrices ...string) {
	const distance = 12
	k := p.k
	at, end := k.Int(p.rows), k.LoadInt32(k.Arg("counts").Index(p.group, 4)).Mul(4).Add(p.rows)
	lastAhead := k.Len("rows").Sub(distance).Mul(4).Add(k.Arg("rows"))
	k.While(at.Is(vec.Below, end), func() {
		k.If(at.Is(vec.Below, lastAhead), func() {
			for _, matrix := range matrices {
				k.Whole(p.Len()/k.Lanes()).Prefetch(p.formatOf(matrix), p.in(matrix, k.LoadInt32(at.At(4*distance))), 2)
			}
		})
		visit(k.LoadInt32(at.At(0)))
		at.Add(4)
	})
}

func (p groupPiece) divisor() vec.Vec {
	return p.k.Broadcast(p.k.Arg("divisors").Index(p.group, p.k.Lane.Size()))
}

func groupMax(k stored) {
	sweepGroups(k, func(p groupPiece) {
		best := p.Fill(math.Inf(-1))
		p.members(func(row vec.Int) {
			v := p.LoadAs(k.format, p.in("src", row))
			best.Set(v.Greater(best).Select(v, best))
		}, "src")
		p.Store(p.in("dst", p.group), best)
	})
}

func groupSum(k stored) {
	sweepGroups(k, func(p groupPiece) {
		sum := p.Fill(0)
		p.members(func(row vec.Int) { sum.Accumulate(vec.Add, p.LoadAs(k.format, p.in("src", row))) }, "src")
		p.Store(p.in("dst", p.group), sum.Div(p.divisor()))
	})
}

func groupShare(k *vec.Kernel) {
	sweepGroups(native(k), func(p groupPiece) {
		share := p.Load(p.in("grad", p.group)).Div(p.divisor())
		p.members(func(row vec.Int) { p.Store(p.in("dst", row), share) }, "dst")
	})
}

// groupAward turns a value of best that has been met into NaN, which equals nothing.
func groupAward(k *vec.Kernel) {
	sweepGroups(native(k), func(p groupPiece) {
		best, grad := p.Load(p.in("best", p.group)), p.Load(p.in("grad", p.group))
		p.members(func(row vec.Int) {
			wins := p.Load(p.in("src", row)).Equal(best)
			p.Store(p.in("dst", row), wins.Select(grad, 0))
			best.Set(wins.Select(math.NaN(), best))
		}, "src", "dst")
	})
}
