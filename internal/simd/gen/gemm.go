package main

import (
	"fmt"

	"github.com/opkiln/opkiln/internal/simd/gen/vec"
)

const (
	tileRows  = 6 // as simd.TileRows
	cacheLine = 64
)

// tileVectors is the widest tile whose sums, one row of b and one value of a all
// stay in registers.
func tileVectors(isa vec.ISA) int { return (isa.Registers() - 1) / (tileRows + 1) }

func gemmKernels(isa vec.ISA) (kernels []kernel) {
	const params = "c []T, ldc int, a []T, lda int, b []T, ldb, depth, cols int, alpha T, add, aheadA, aheadB int"
	for _, lane := range lanes {
		for rows := 1; rows <= tileRows; rows++ {
			for vectors := 1; vectors <= tileVectors(isa); vectors++ {
				unroll := 1
				if vectors == tileVectors(isa) && rows > tileRows/2 {
					unroll = 4
				}
				field, name := fmt.Sprintf("Tile[%d][%d]", rows-1, vectors-1), fmt.Sprintf("tile%dx%d", rows, vectors)
				kernels = append(kernels, generic(lane, field, name, params, func(k *vec.Kernel) { tile(k, rows, vectors, unroll) }))
			}
		}
		kernels = append(kernels, generic(lane, "Pack", "pack", "dst, src []T, stride, depth, cols int",
			func(k *vec.Kernel) { pack(k, tileVectors(isa)) }))
	}
	return kernels
}

func tile(k *vec.Kernel, rows, vectors, unroll int) {
	size, row := k.Lane.Size(), k.Whole(vectors)
	eachRowOfC := func(visit func(i int, c vec.Int)) {
		c, ldc := k.Arg("c"), k.Arg("ldc").Mul(size)
		for i := range rows {
			visit(i, c)
			c.Add(ldc)
		}
	}
	prefetchRow := func(at vec.Addr, level int) {
		for offset := 0; offset < vectors*k.Bytes(); offset += cacheLine {
			k.Prefetch(at.Plus(offset), level)
		}
	}
	sums := make([]vec.Vec, rows)
	eachRowOfC(func(i int, c vec.Int) {
		prefetchRow(c.At(0), 1)
		sums[i] = row.Fill(0)
	})

	// One pointer reaches three rows of a.
	lda := k.Arg("lda").Mul(size)
	a := []vec.Int{k.Arg("a")}
	if rows > 3 {
		a = append(a, k.Int(lda).Mul(3).Add(a[0]))
	}
	b, ldb, depth := k.Arg("b"), k.Arg("ldb").Mul(size), k.Arg("depth")
	aheadA, aheadB := k.Arg("aheadA"), k.Arg("aheadB")
	steps := func(n int) {
		k.While(depth.Is(vec.AtLeast, n), func() {
			k.Prefetch(a[0].Index(aheadA, size), 2)
			for step := range n {
				values := row.Load(b.At(0))
				prefetchRow(b.Index(aheadB, size), 1)
				for i, sum := range sums {
					at := a[i/3].At(0)
					if i%3 > 0 {
						at = a[i/3].Index(lda, i%3)
					}
					sum.AddProduct(k.Broadcast(at.Plus(step*size)), values)
				}
				b.Add(ldb)
			}
			for _, pointer := range a {
				pointer.Add(n * size)
			}
			depth.Sub(n)
		})
	}
	if unroll > 1 {
		steps(unroll)
	}
	steps(1)

	alpha, cut := k.FloatArg("alpha"), row.Cut(k.Arg("cols").Sub((vectors-1)*k.Lanes()))
	finish := func(combine func(sum vec.Vec, one vec.Span, at vec.Addr) vec.Vec) func() {
		return func() {
			eachRowOfC(func(i int, c vec.Int) {
				cut.Each(func(one vec.Span, j, offset int) {
					one.Store(c.At(offset), combine(sums[i].Part(j), one, c.At(offset)))
				})
			})
		}
	}
	k.IfElse(k.Arg("add").Is(vec.Same, 0),
		finish(func(sum vec.Vec, _ vec.Span, _ vec.Addr) vec.Vec { return sum.Mul(alpha) }),
		finish(func(sum vec.Vec, one vec.Span, at vec.Addr) vec.Vec {
			old := one.Load(at)
			old.AddProduct(sum, alpha)
			return old
		}))
}

// pack reads the source row by row, which the hardware prefetchers follow.
func pack(k *vec.Kernel, vectors int) {
	size, panel := k.Lane.Size(), k.Whole(vectors)
	dst, src, rows := k.Arg("dst"), k.Arg("src"), k.Arg("depth")
	stride, panelBytes := k.Arg("stride").Mul(size), k.Arg("depth").Mul(vectors*k.Bytes())
	ahead := k.Int(stride).Mul(4)
	k.While(rows.Is(vec.AtLeast, 1), func() {
		to, from, cols := k.Int(dst), k.Int(src), k.Arg("cols")
		move := func(s vec.Span, toStep any) {
			for offset := 0; offset < s.Len()*size; offset += cacheLine {
				k.Prefetch(from.Index(ahead, 1).Plus(offset), 2)
			}
			k.Whole(s.Len()/k.Lanes()).Store(to.At(0), s.Load(from.At(0)))
			to.Add(toStep)
			from.Add(s.Len() * size)
			cols.Sub(s.Len())
		}
		k.While(cols.Is(vec.AtLeast, panel.Len()), func() { move(panel, panelBytes) })
		k.While(cols.Is(vec.AtLeast, 1), func() { move(k.Whole(1).Cut(cols), k.Bytes()) })
		dst.Add(vectors * k.Bytes())
		src.Add(stride)
		rows.Sub(1)
	})
}
