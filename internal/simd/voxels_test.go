package simd

import (
	"math"
	"slices"
	"testing"
)

func TestVoxelKernels(t *testing.T) {
	eachTable(t, func(tr trial) {
		checkLinked[float32](tr)
		checkLinked[float64](tr)
		checkCells[float32](tr)
		checkCells[float64](tr)
		checkGroups[float32](tr)
		checkGroups[float64](tr)
	})
}

func checkLinked[T Float](tr trial) {
	const rows = 5 // so few that they repeat within a tile
	k := kernelsOf[T](tr.table)
	for cols := 1; cols <= k.Panel; cols++ {
		for _, links := range []int{tr.IntN(6), 6 + tr.IntN(20)} {
			row := func() int32 { return tr.Int32N(rows) }
			from, to, depth, vectors := draw(tr, links, row), draw(tr, links, row), 1+tr.IntN(35), (cols+k.Lanes-1)/k.Lanes
			lda, ld := depth+tr.IntN(3), cols+tr.IntN(3)
			a, b, c := wholes[T](tr, (rows-1)*lda+depth), wholes[T](tr, depth*vectors*k.Lanes), wholes[T](tr, (rows-1)*ld+cols)
			outer := wholes[T](tr, (depth-1)*ld+cols)
			wantC, wantOuter := slices.Clone(c), slices.Clone(outer)
			for l := range links {
				for i := range depth {
					for j := range cols {
						wantC[int(to[l])*ld+j] += a[int(from[l])*lda+i] * b[i*vectors*k.Lanes+j]
						wantOuter[i*ld+j] += a[int(from[l])*lda+i] * c[int(to[l])*ld+j]
					}
				}
			}
			k.LinkedOuter[vectors-1](outer, ld, a, lda, c, ld, depth, cols, from, to)
			expectClose(tr, outer, wantOuter, 0, "outer", links, depth, cols)
			k.LinkedProduct[vectors-1](c, ld, a, lda, b, depth, cols, from, to)
			expectClose(tr, c, wantC, 0, "product", links, depth, cols)
		}
	}
}

func checkCells[T Float](tr trial) {
	k, plain := kernelsOf[T](tr.table), kernelsOf[T](tr.plain)
	for n := 1; n <= longest; n++ {
		src, origin, step, size := wholes[T](tr, n), wholes[T](tr, n), wholes[T](tr, n), wholes[T](tr, n)
		got, want := normals[T](tr, n), make([]T, n)
		k.Cells(got, src, origin, step, size)
		plain.Cells(want, src, origin, step, size)
		expectClose(tr, got, want, 0, "cells")

		places, rows := draw(tr, n%40, func() int64 { return tr.Int64N(5) - 2 }), normals[T](tr, n%40*n)
		got = normals[T](tr, 3*n)
		want = slices.Clone(got)
		k.PlaceRows(got, rows, n, places)
		plain.PlaceRows(want, rows, n, places)
		expectClose(tr, got, want, 0, "rows", n)
	}
}

func checkGroups[T Float](tr trial) {
	k, plain := kernelsOf[T](tr.table), kernelsOf[T](tr.plain)
	for width := 1; width <= longest; width += 1 + width/20 {
		counts := guarded(tr.T, tr.atEnd, []int32{2, 0, 13, 1})
		rows := guarded(tr.T, tr.atEnd, []int32{15, 2, 0, 3, 4, 6, 7, 8, 9, 10, 11, 12, 13, 14, 1, 5})
		src := draw(tr, len(rows)*width, func() T { return T([]float64{-1, 2, 2, 3, math.NaN(), math.Inf(-1)}[tr.IntN(6)]) })
		grad, best, divisors := normals[T](tr, len(counts)*width), normals[T](tr, len(counts)*width), normals[T](tr, len(counts))
		for name, run := range map[string]func(k *Kernels[T], dst []T){
			"share": func(k *Kernels[T], dst []T) { k.GroupShare(dst, grad, width, counts, rows, divisors) },
			"award": func(k *Kernels[T], dst []T) {
				plain.GroupMax(best, RowsOf(src).Bytes, width, counts, rows)
				k.GroupAward(dst, grad, width, counts, rows, src, best)
			},
		} {
			got := normals[T](tr, len(src))
			want := slices.Clone(got)
			run(k, got)
			run(plain, want)
			expectClose(tr, got, want, 0, name, width)
		}
	}
}
