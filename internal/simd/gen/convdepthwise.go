package main

import (
	"fmt"

	"github.com/opkiln/opkiln/internal/simd/gen/vec"
)

// As in package simd.
const widestWindow = 7

func vectorsPerStep(window int) int {
	if window == 1 {
		return 4
	}
	return 2
}

func depthwiseKernels(lane vec.Type) (kernels []kernel) {
	const params = "c []T, ldc int, a []T, offsets []int, step int, b []T, ld, rows, cols int, scale T, init []T, bounds *[2]T, ahead *[4]uintptr"
	for window := 1; window <= widestWindow; window += 2 {
		kernels = append(kernels, generic(lane, fmt.Sprintf("Depthwise[%d]", window/2), fmt.Sprint("depthwise", window), params,
			func(k *vec.Kernel) { depthwise(k, window) }))
	}
	return kernels
}

// depthwise takes a few rows at a time, which share each load of b, and all their columns
// before the next rows, so that memory is met in order.
func depthwise(k *vec.Kernel, window int) {
	size := k.Lane.Size()
	c, a, left := k.Arg("c"), k.Arg("a"), k.Arg("rows")
	step, ld := k.Arg("step").Mul(size), k.Arg("ld").Mul(size)
	ahead := func(field int) vec.Int { return k.LoadInt(k.Arg("ahead").At(intSize * field)) }
	walks := [2]vec.Int{ahead(0), ahead(2)}
	walk := func(steps int) {
		for i := 0; i < len(walks) && steps > 0; i++ {
			stride := ahead(2*i + 1)
			for range steps {
				k.Prefetch(walks[i].At(0), 2)
				walks[i].Add(stride)
			}
		}
	}
	widths := []int{k.Registers() / 8, k.Registers() / 16}
	if window > 3 { // the weights need the registers
		widths = widths[1:]
	}
	for _, rows := range []int{4, 1} {
		k.While(left.Is(vec.AtLeast, rows), func() {
			k.SweepBy(k.Arg("cols"), widths, func(s vec.Span, column vec.Int) {
				sums := make([]vec.Vec, rows)
				for i := range sums {
					sums[i] = s.Fill(0)
				}
				offsets, pieces, b := k.Arg("offsets"), k.Len("offsets"), k.Arg("b")
				k.While(pieces.Is(vec.AtLeast, 1), func() {
					weights := make([]vec.Vec, window)
					for u := range weights {
						weights[u] = s.Load(b.Index(column, size))
						b.Add(ld)
					}
					from := k.LoadInt(offsets.At(0))
					k.IfElse(from.Is(vec.Below, 0), func() {
						for _, w := range weights {
							vec.Join(sums...).AddProduct(w, 0)
						}
					}, func() { slide(s, sums, weights, from.Add(column).Mul(size).Add(a), step) })
					walk(rows * s.Len() / k.Lanes() / vectorsPerStep(window))
					offsets.Add(intSize)
					pieces.Sub(1)
				})
				finishRows(k, s, sums, k.Int(column).Mul(size).Add(c), k.Arg("ldc").Mul(size), k.Arg("init").Index(column, size))
			})
			a.Add(k.Int(step).Mul(rows))
			c.Add(k.Arg("ldc").Mul(rows * size))
			left.Sub(rows)
		})
	}
}

// slide loads each input once, and adds it to the sums of all the rows that meet it.
func slide(s vec.Span, sums, weights []vec.Vec, from, step vec.Int) {
	for input := range len(sums) + len(weights) - 1 {
		s.Each(func(one vec.Span, j, offset int) {
			v := one.Load(from.At(offset))
			for u, w := range weights {
				if row := input - u; row >= 0 && row < len(sums) {
					sums[row].Part(j).AddProduct(w.Part(j), v)
				}
			}
		})
		from.Add(step)
	}
}

func finishRows(k *vec.Kernel, s vec.Span, sums []vec.Vec, to, ld vec.Int, init vec.Addr) {
	scale, lo, hi := k.FloatArg("scale"), bound(k, 0), bound(k, 1)
	for _, sum := range sums {
		s.Each(func(one vec.Span, j, offset int) {
			total := one.Load(init.Plus(offset))
			total.AddProduct(sum.Part(j), scale)
			one.Store(to.At(offset), total.Clamp(lo, hi))
		})
		to.Add(ld)
	}
}
