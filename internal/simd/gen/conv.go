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
		kernels = append(kernels, generic(lane, "Depthwise", "depthwise",
			"c, a []T, offsets []int, step int, b []T, ld, rows, cols int, scale T, init []T, bounds *[2]T", depthwise))
		kernels = append(kernels, winogradKernels(lane)...)
	}
	return kernels
}

// pieceAt returns the address that an offset gives in the slice values, or that of zeros if it is outside.
func pieceAt(k *vec.Kernel, offset vec.Addr, values string) vec.Int {
	pointer := k.LoadInt(offset)
	k.IfElse(pointer.Is(vec.Below, 0),
		func() { pointer.Set(k.Arg("zeros")) },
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
			const distance = 768
			for step := range n {
				at := b.At(step * vectors * k.Bytes())
				values := row.Load(at)
				if step*vectors*k.Bytes()%vec.CacheLine == 0 {
					row.Prefetch(k.Lane, at.Plus(distance), 1)
				}
				for i, sum := range sums {
					sum.AddProduct(k.Broadcast(a[i].Index(index, 1).Plus(step*size)), values)
				}
			}
			b.Add(n * vectors * k.Bytes())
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

	if cols := k.Arg("cols"); rows == tileRows { // masked stores are slow on some processors
		k.IfElse(cols.Is(vec.Same, row.Len()),
			func() { finishTile(k, sums, row) },
			func() { finishTile(k, sums, row.Cut(cols.Sub(row.Len()-k.Lanes()))) })
	} else {
		finishTile(k, sums, row.Cut(cols.Sub(row.Len()-k.Lanes())))
	}
}

func finishTile(k *vec.Kernel, sums []vec.Vec, row vec.Span) {
	scale, init, ldInit := k.FloatArg("scale"), k.Arg("init"), k.Arg("ldInit").Mul(k.Lane.Size())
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
	c, ldc := k.Arg("c"), k.Arg("ldc").Mul(k.Lane.Size())
	for _, sum := range sums {
		row.Store(c.At(0), sum)
		c.Add(ldc)
	}
}

// depthwise takes a few rows at a time, which share each load of b, and all their columns
// before the next rows, so that memory is met in order.
func depthwise(k *vec.Kernel) {
	size := k.Lane.Size()
	c, a, left := k.Arg("c"), k.Arg("a"), k.Arg("rows")
	step, ld := k.Arg("step").Mul(size), k.Arg("ld").Mul(size)
	for _, rows := range []int{4, 1} {
		k.While(left.Is(vec.AtLeast, rows), func() {
			k.SweepBy(k.Arg("cols"), []int{k.Registers() / 8, k.Registers() / 16}, func(s vec.Span, column vec.Int) {
				sums := make([]vec.Vec, rows)
				for i := range sums {
					sums[i] = s.Fill(0)
				}
				offsets, taps, b, from := k.Arg("offsets"), k.Len("offsets"), k.Arg("b"), k.Int(0)
				k.While(taps.Is(vec.AtLeast, 1), func() {
					weights := s.Load(b.Index(column, size))
					from.Set(k.LoadInt(offsets.At(0)))
					k.IfElse(from.Is(vec.Below, 0), func() {
						for _, sum := range sums {
							sum.AddProduct(weights, 0)
						}
					}, func() {
						from.Add(column).Mul(size).Add(a)
						for _, sum := range sums {
							s.Each(func(one vec.Span, j, offset int) { sum.Part(j).AddProduct(weights.Part(j), one.Load(from.At(offset))) })
							from.Add(step)
						}
					})
					offsets.Add(intSize)
					b.Add(ld)
					taps.Sub(1)
				})
				to, init := k.Int(c), k.Arg("init")
				for _, sum := range sums {
					// The last tap is the first to meet new memory.
					s.Prefetch(k.Lane, from.At(prefetchDistance), 2)
					s.Prefetch(k.Lane, to.Index(column, size).Plus(2*prefetchDistance), 2)
					s.Each(func(one vec.Span, j, offset int) {
						total := one.Load(init.Index(column, size).Plus(offset))
						total.AddProduct(sum.Part(j), k.FloatArg("scale"))
						one.Store(to.Index(column, size).Plus(offset), total.Max(bound(k, 0)).Min(bound(k, 1)))
					})
					from.Add(step)
					to.Add(ld)
				}
			})
			a.Add(k.Int(step).Mul(rows))
			c.Add(k.Int(ld).Mul(rows))
			left.Sub(rows)
		})
	}
}
