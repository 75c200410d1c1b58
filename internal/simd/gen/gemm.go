package main

import (
	"fmt"

	"github.com/opkiln/opkiln/internal/simd/gen/vec"
)

// As in package simd.
const (
	tileRows           = 6
	paceNear, paceSlow = 1, 2
)

// tileVectors is the widest tile whose sums, one row of b and one value of a all
// stay in registers.
func tileVectors(isa vec.ISA) int { return (isa.Registers() - 1) / (tileRows + 1) }

func gemmKernels(isa vec.ISA) (kernels []kernel) {
	const params = "c []T, ldc int, a []T, lda int, b []T, ldb, depth, cols int, alpha T, add int, ahead *[5]uintptr"
	for _, lane := range lanes {
		for rows := 1; rows <= tileRows; rows++ {
			for vectors := 1; vectors <= tileVectors(isa); vectors++ {
				whole := vectors == tileVectors(isa)
				field, name := fmt.Sprintf("Tile[%d][%d]", rows-1, vectors-1), fmt.Sprintf("tile%dx%d", rows, vectors)
				kernels = append(kernels, generic(lane, field, name, params, func(k *vec.Kernel) { tile(k, rows, vectors, whole) }))
			}
			kernels = append(kernels, dotKernels(isa, lane, rows)...)
		}
		for vectors := 1; vectors <= tileVectors(isa); vectors++ {
			kernels = append(kernels, generic(lane, fmt.Sprintf("Column[%d]", vectors-1), fmt.Sprint("column", vectors),
				"c []T, ldc int, a []T, lda, step int, b []T, ldb, rows, depth, cols int, alpha T, add, lead, stride int",
				func(k *vec.Kernel) {
					withCols(k, k.Whole(vectors), true, func(row vec.Span) { column(k, k.Whole(vectors), row) })
				}))
		}
		kernels = append(kernels, generic(lane, "Pack", "pack", "dst, src []T, stride, depth, cols int",
			func(k *vec.Kernel) { pack(k, tileVectors(isa)) }))
	}
	return kernels
}

// tile describes a simd.Tile. Whole ones do nearly all the work, and get more code.
func tile(k *vec.Kernel, rows, vectors int, whole bool) {
	size, row := k.Lane.Size(), k.Whole(vectors)
	sums := make([]vec.Vec, rows)
	for i := range sums {
		sums[i] = row.Fill(0)
	}

	lda := k.Arg("lda").Mul(size)
	a := rowsFrom(k, k.Arg("a"), lda, rows)
	b, ldb, depth := k.Arg("b"), k.Arg("ldb").Mul(size), k.Arg("depth")
	ahead := func(field int) vec.Int { return k.LoadInt(k.Arg("ahead").At(8 * field)) }
	walks := [2]struct{ at, step vec.Int }{{ahead(0), ahead(1)}, {ahead(2), ahead(3)}}
	brisk := func(level int) func(int) {
		return func(step int) {
			walk := walks[step%2]
			k.Prefetch(walk.at.At(0), level)
			k.Prefetch(walk.at.At(vec.CacheLine), level)
			walk.at.Add(walk.step)
		}
	}
	leisurely := func(step int) {
		const distance = 768
		if row.Prefetch(k.Lane, b.At(distance), 1); step < len(walks) {
			k.Prefetch(walks[step].at.At(0), 2)
			walks[step].at.Add(walks[step].step).Add(walks[step].step)
		}
	}
	// steps takes the depth n at a time.
	steps := func(n int, prefetch func(step int)) {
		k.While(depth.Is(vec.AtLeast, n), func() {
			for step := range n {
				values := row.Load(b.At(0))
				prefetch(step)
				for i, sum := range sums {
					sum.AddProduct(k.Broadcast(a.at(i).Plus(step*size)), values)
				}
				b.Add(ldb)
			}
			a.advance(n * size)
			depth.Sub(n)
		})
	}
	if whole {
		k.If(ahead(4).Is(vec.Same, paceNear), func() { steps(2, brisk(1)) })
		k.If(ahead(4).Is(vec.Same, paceSlow), func() { steps(4, leisurely) })
		steps(4, brisk(2))
	} else {
		steps(2, brisk(2))
	}
	steps(1, func(int) {})

	withCols(k, row, whole, func(row vec.Span) { storeTile(k, sums, row, func() vec.Int { return k.Arg("c") }) })
}

// column describes a simd.Column whose rows of b and c are the part row of some whole vectors.
func column(k *vec.Kernel, whole, row vec.Span) {
	c, first, lda, left := k.Arg("c"), k.Arg("a"), k.Arg("lda").Mul(k.Lane.Size()), k.Arg("rows")
	for rows := tileRows; rows > 0; rows-- {
		k.While(left.Is(vec.AtLeast, rows), func() {
			sums := zeroTile(whole, rows)
			sumColumnTile(k, sums, whole, row, rowsFrom(k, k.Int(first), lda, rows), c)
			storeTile(k, sums, row, func() vec.Int { return k.Int(c) })
			c.Add(k.Arg("ldc").Mul(rows * k.Lane.Size()))
			first.Add(k.Int(lda).Mul(rows))
			left.Sub(rows)
		})
	}
}

// sumColumnTile goes through the depth. Meanwhile it prefetches as many rows of c as it has, some tiles on.
func sumColumnTile(k *vec.Kernel, sums []vec.Vec, whole, row vec.Span, a evenRows, c vec.Int) {
	const rowsAhead, unrolled = 4 * tileRows, 8
	size := k.Lane.Size()
	b, ldb, depth, walk := k.Arg("b"), k.Arg("ldb").Mul(size), k.Arg("depth"), k.Arg("lead").Add(a.pointers[0])
	later, unfetched := k.Arg("ldc").Mul(rowsAhead*size).Add(c), k.Int(len(sums))
	k.If(k.Arg("ldc").Is(vec.Below, vec.CacheLine/size), func() { unfetched.Set(0) }) // the processor foresees those
	addTerm := func(offset int) {
		values := row.Load(b.At(0))
		for i, sum := range sums {
			sum.AddProduct(k.Broadcast(a.at(i).Plus(offset)), values)
		}
		b.Add(ldb)
	}
	fetchA := func() {
		k.Prefetch(walk.At(0), 2)
		walk.Add(k.Arg("stride"))
	}
	fetchC := func() {
		whole.Prefetch(k.Lane, later.At(0), 2)
		later.Add(k.Arg("ldc").Mul(size))
		unfetched.Sub(1)
	}
	adjacentTerms := func() {
		for i := 0; i < unrolled; i += 2 {
			addTerm(i * size)
			addTerm((i + 1) * size)
			fetchA()
		}
		k.If(unfetched.Is(vec.AtLeast, 1), fetchC)
		a.advance(unrolled * size)
		depth.Sub(unrolled)
	}
	if len(sums) == tileRows {
		k.If(k.Arg("step").Is(vec.Same, 1), func() { k.While(depth.Is(vec.AtLeast, unrolled), adjacentTerms) })
	}
	countDown(k, depth, func() {
		addTerm(0)
		fetchA()
		a.advance(k.Arg("step").Mul(size))
	})
	k.While(unfetched.Is(vec.AtLeast, 1), fetchC)
}

// evenRows are rows of a tile that lie a stride apart. One pointer reaches three.
type evenRows struct {
	pointers []vec.Int
	stride   vec.Int
}

func rowsFrom(k *vec.Kernel, first, stride vec.Int, rows int) evenRows {
	r := evenRows{[]vec.Int{first}, stride}
	for row := 3; row < rows; row += 3 {
		r.pointers = append(r.pointers, k.Int(stride).Mul(row).Add(first))
	}
	return r
}

func (r evenRows) at(i int) vec.Addr {
	if i%3 == 0 {
		return r.pointers[i/3].At(0)
	}
	return r.pointers[i/3].Index(r.stride, i%3)
}

// advance takes an Int or an int.
func (r evenRows) advance(bytes any) {
	for _, pointer := range r.pointers {
		pointer.Add(bytes)
	}
}

// withCols gives body the row, cut to the argument cols. Masked stores are slow on some
// processors, so a kernel that does much of the work has a second body without them.
func withCols(k *vec.Kernel, row vec.Span, busy bool, body func(row vec.Span)) {
	cols := k.Arg("cols")
	cut := func() { body(row.Cut(cols.Sub(row.Len() - k.Lanes()))) }
	if busy {
		k.IfElse(cols.Is(vec.Same, row.Len()), func() { body(row) }, cut)
	} else {
		cut()
	}
}

func storeTile(k *vec.Kernel, sums []vec.Vec, row vec.Span, corner func() vec.Int) {
	alpha := k.FloatArg("alpha")
	store := func(add bool) {
		c, ldc := corner(), k.Arg("ldc").Mul(k.Lane.Size())
		for _, sum := range sums {
			row.Each(func(one vec.Span, j, offset int) {
				if add {
					old := one.Load(c.At(offset))
					old.AddProduct(sum.Part(j), alpha)
					one.Store(c.At(offset), old)
				} else {
					one.Store(c.At(offset), sum.Part(j).Mul(alpha))
				}
			})
			c.Add(ldc)
		}
	}
	k.IfElse(k.Arg("add").Is(vec.Same, 0), func() { store(false) }, func() { store(true) })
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
			s.Prefetch(k.Lane, from.Index(ahead, 1), 2)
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
