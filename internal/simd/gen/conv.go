package main

import (
	"fmt"

	"github.com/opkiln/opkiln/internal/simd/gen/vec"
)

const intSize = 8

func convKernels(isa vec.ISA) (kernels []kernel) {
	const params = "c []T, ldc int, a, zeros []T, offsets []int, run int, b []T, cols int, " +
		"scale T, init []T, ldInit int, bounds *[2]T, ahead *[4]uintptr"
	for _, lane := range lanes {
		for rows := 1; rows <= tileRows; rows++ {
			for vectors := 1; vectors <= tileVectors(isa); vectors++ {
				field, name := fmt.Sprintf("Indirect[%d][%d]", rows-1, vectors-1), fmt.Sprintf("indirect%dx%d", rows, vectors)
				kernels = append(kernels, generic(lane, field, name, params, func(k *vec.Kernel) { indirect(k, rows, vectors) }))
			}
		}
		for vectors := 1; vectors <= tileVectors(isa); vectors++ {
			kernels = append(kernels, generic(lane, fmt.Sprintf("Strips[%d]", vectors-1), fmt.Sprint("strips", vectors),
				"c []T, ldc int, a []T, lda int, offsets []int, run int, b []T, cols, strips int, scale T, bias []T, bounds *[2]T, walk, step uintptr",
				func(k *vec.Kernel) { strips(k, vectors) }))
			kernels = append(kernels, generic(lane, fmt.Sprintf("Outer[%d]", vectors-1), fmt.Sprint("outer", vectors),
				"c, a, zeros []T, offsets []int, b []T, rows int, scale T, ahead int",
				func(k *vec.Kernel) { outer(k, vectors, tileVectors(isa)) }))
		}
		kernels = append(kernels, depthwiseKernels(lane)...)
		kernels = append(kernels, winogradKernels(lane)...)
	}
	return kernels
}

// pieceAt returns the address that an offset gives in the slice values, or in zeros if it is negative.
func pieceAt(k *vec.Kernel, offset vec.Addr, values string) vec.Int {
	pointer := k.LoadInt(offset)
	k.IfElse(pointer.Is(vec.Below, 0),
		func() { pointer.Add(1).Mul(-k.Lane.Size()).Add(k.Arg("zeros")) },
		func() { pointer.Mul(k.Lane.Size()).Add(k.Arg(values)) })
	return pointer
}

// bound returns the lower (0) or upper (1) of the argument bounds.
func bound(k *vec.Kernel, i int) vec.Vec { return k.Broadcast(k.Arg("bounds").At(i * k.Lane.Size())) }

// indirect describes a simd.Indirect.
func indirect(k *vec.Kernel, rows, vectors int) {
	size, row := k.Lane.Size(), k.Whole(vectors)
	sums, c, ldc := make([]vec.Vec, rows), k.Arg("c"), k.Arg("ldc").Mul(size)
	for i := range sums {
		sums[i] = row.Fill(0)
		row.Prefetch(k.Lane, c.At(0), 2) // so that the stores do not wait
		c.Add(ldc)
	}
	ahead := func(field int) vec.Int { return k.LoadInt(k.Arg("ahead").At(intSize * field)) }
	walks := [2]struct {
		at, end vec.Int
		lines   int
	}{{ahead(0), ahead(1), 3}, {ahead(2), ahead(3), 2}}

	b, offsets := k.Arg("b"), k.Arg("offsets")
	last := k.Len("offsets").Mul(intSize).Add(offsets)
	k.While(offsets.Is(vec.Below, last), func() {
		// The pointers are to the ends of the pieces, so that one negative index counts the run.
		a, index := make([]vec.Int, rows), k.Int(0).Sub(k.Arg("run").Mul(size))
		for i := range a {
			a[i] = pieceAt(k, offsets.At(i*intSize), "a").Sub(index)
		}
		steps := func(n int) {
			addTerms(k, sums, row, b, n, true, func(i int) vec.Addr { return a[i].Index(index, 1) })
			index.Add(n * size)
		}
		k.While(index.Is(vec.Below, -3*size), func() {
			steps(4)
			for _, walk := range walks {
				k.If(walk.at.Is(vec.Below, walk.end), func() {
					for line := range walk.lines {
						k.Prefetch(walk.at.At(line*vec.CacheLine), 2)
					}
					walk.at.Add(walk.lines * vec.CacheLine)
				})
			}
		})
		k.While(index.Is(vec.Below, 0), func() { steps(1) })
		offsets.Add(tileRows * intSize)
	})

	withCols(k, row, rows == tileRows, func(row vec.Span) {
		finishTile(k, sums, row, k.Arg("c"), k.Arg("init"), k.Arg("ldInit").Mul(size))
	})
}

// addTerms adds n terms to each of the sums, and moves b on. a gives the place of a row's first.
// A b that is cold is prefetched.
func addTerms(k *vec.Kernel, sums []vec.Vec, row vec.Span, b vec.Int, n int, cold bool, a func(row int) vec.Addr) {
	const distance = 768
	size := k.Lane.Size()
	for step := range n {
		at := b.At(step * row.Len() * size)
		values := row.Load(at)
		if cold && at.Offset%vec.CacheLine == 0 {
			row.Prefetch(k.Lane, at.Plus(distance), 1)
		}
		for i, sum := range sums {
			sum.AddProduct(k.Broadcast(a(i).Plus(step*size)), values)
		}
	}
	b.Add(n * row.Len() * size)
}

// strips describes a simd.Strips. While one strip is summed, the rows of c two strips on are prefetched.
func strips(k *vec.Kernel, vectors int) {
	size, row := k.Lane.Size(), k.Whole(vectors)
	first, lda, left, walk := k.Arg("a"), k.Arg("lda").Mul(size), k.Arg("strips"), k.Arg("walk")
	fetched := k.Arg("ldc").Mul(2 * tileRows * size).Add(k.Arg("c"))
	k.While(left.Is(vec.AtLeast, 1), func() {
		sums, unfetched := make([]vec.Vec, tileRows), k.Int(tileRows)
		for i := range sums {
			sums[i] = row.Fill(0)
		}
		fetchRow := func() {
			row.Prefetch(k.Lane, fetched.At(0), 2)
			fetched.Add(k.Arg("ldc").Mul(size))
			unfetched.Sub(1)
		}
		b, offsets, pieces := k.Arg("b"), k.Arg("offsets"), k.Len("offsets")
		k.While(pieces.Is(vec.AtLeast, 1), func() {
			a, run := rowsFrom(k, k.LoadInt(offsets.At(0)).Mul(size).Add(first), lda, tileRows), k.Arg("run")
			steps := func(n int) {
				addTerms(k, sums, row, b, n, false, a.at)
				a.advance(n * size)
				run.Sub(n)
			}
			k.While(run.Is(vec.AtLeast, 4), func() {
				steps(4)
				k.Prefetch(walk.At(0), 2)
				k.Prefetch(walk.At(vec.CacheLine), 2)
				walk.Add(k.Arg("step"))
				k.If(unfetched.Is(vec.AtLeast, 1), fetchRow)
			})
			k.While(run.Is(vec.AtLeast, 1), func() { steps(1) })
			offsets.Add(intSize)
			pieces.Sub(1)
		})
		k.While(unfetched.Is(vec.AtLeast, 1), fetchRow)
		withCols(k, row, true, func(row vec.Span) {
			finishTile(k, sums, row, k.Arg("ldc").Mul(-3*tileRows*size).Add(fetched), k.Arg("bias"), 0)
		})
		first.Add(k.Int(lda).Mul(tileRows))
		left.Sub(1)
	})
}

// outer describes a simd.Outer, whose panels are so many vectors wide. Each tile goes through all the pieces.
func outer(k *vec.Kernel, vectors, panel int) {
	size, row := k.Lane.Size(), k.Whole(vectors)
	c, left, done, fetched := k.Arg("c"), k.Arg("rows"), k.Int(0), k.Arg("ahead")
	last := k.Len("offsets").Mul(intSize).Add(k.Arg("offsets"))
	for rows := tileRows; rows > 0; rows-- {
		k.While(left.Is(vec.AtLeast, rows), func() {
			sums, b, offsets := zeroTile(row, rows), k.Arg("b"), k.Arg("offsets")
			k.While(offsets.Is(vec.Below, last), func() {
				piece, values := pieceAt(k, offsets.At(0), "a"), row.Load(b.At(0))
				k.Prefetch(piece.Index(fetched, size), 2)
				for i, sum := range sums {
					sum.AddProduct(k.Broadcast(piece.Index(done, size).Plus(i*size)), values)
				}
				b.Add(panel * k.Bytes())
				offsets.Add(intSize)
			})
			scale := k.FloatArg("scale")
			for _, sum := range sums {
				row.Each(func(one vec.Span, j, offset int) {
					total := one.Load(c.At(offset))
					total.AddProduct(sum.Part(j), scale)
					one.Store(c.At(offset), total)
				})
				c.Add(vectors * k.Bytes())
			}
			done.Add(rows)
			fetched.Add(rows)
			left.Sub(rows)
		})
	}
}

// finishTile stores the sums from c on. ldInit, in bytes, is an Int or an int.
func finishTile(k *vec.Kernel, sums []vec.Vec, row vec.Span, c, init vec.Int, ldInit any) {
	scale := k.FloatArg("scale")
	for _, sum := range sums {
		row.Each(func(one vec.Span, j, offset int) {
			total := one.Load(init.At(offset))
			total.AddProduct(sum.Part(j), scale)
			sum.Part(j).Set(total)
		})
		init.Add(ldInit)
	}
	k.If(k.Arg("bounds").Is(vec.Different, 0), func() {
		all := vec.Join(sums...)
		all.Accumulate(vec.Max, bound(k, 0))
		all.Accumulate(vec.Min, bound(k, 1))
	})
	ldc := k.Arg("ldc").Mul(k.Lane.Size())
	for _, sum := range sums {
		row.Store(c.At(0), sum)
		c.Add(ldc)
	}
}
