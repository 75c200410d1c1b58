package simd

import (
	"slices"
	"testing"
)

func TestColumn(t *testing.T) {
	eachTable(t, func(tr trial) {
		checkColumn[float32](tr)
		checkColumn[float64](tr)
	})
}

func checkColumn[T Float](tr trial) {
	k := kernelsOf[T](tr.table)
	for cols := 1; cols <= k.Panel; cols++ {
		for rows := 1; rows <= 2*TileRows+1; rows++ {
			depth, add, lda, step, ldb, ldc := 1+tr.IntN(20), tr.IntN(2), tr.IntN(12), max(1, tr.IntN(12)-5)*min(1, tr.IntN(9)), cols+tr.IntN(3), cols+tr.IntN(3)
			a, b, c := wholes[T](tr, (rows-1)*lda+(depth-1)*step+1), wholes[T](tr, (depth-1)*ldb+cols), wholes[T](tr, (rows-1)*ldc+cols)
			want := slices.Clone(c)
			for i := range rows {
				for j := range cols {
					sum := T(add) * c[i*ldc+j]
					for term := range depth {
						sum += 2 * a[i*lda+term*step] * b[term*ldb+j]
					}
					want[i*ldc+j] = sum
				}
			}
			k.Column[(cols-1)/k.Lanes](c, ldc, a, lda, step, b, ldb, rows, depth, cols, 2, add, 500, 24)
			expectClose(tr, c, want, 0, "column", rows, cols)
		}
	}
}
