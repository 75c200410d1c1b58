package simd

import (
	"math"
	"slices"
	"testing"

	"github.com/opkiln/opkiln/internal/half"
)

func TestFolders(t *testing.T) {
	eachTable(t, func(tr trial) {
		testFolders(tr, tr.table.F32.Folders[:], tr.plain.F32.Folders[:], func(v float32) float32 { return v })
		testFolders(tr, tr.table.F64.Folders[:], tr.plain.F64.Folders[:], func(v float32) float64 { return float64(v) })
		testFolders(tr, tr.table.F16.Folders[:], tr.plain.F16.Folders[:], half.ToFloat16)
		testFolders(tr, tr.table.BF16.Folders[:], tr.plain.BF16.Folders[:], half.ToBFloat16)
	})
}

func testFolders[S Foldable](tr trial, folders, plains []Folder[S, float64], stored func(float32) S) {
	for f := range foldCount {
		fast, plain := &folders[f], &plains[f]
		for n := 1; n < 75; n++ {
			// One sign shows a tail that is filled with the wrong value. Powers of two keep products exact.
			rows, sign := 1+n%3, float32(1-n%2*2)
			src := draw(tr, rows*n, func() S { return stored(sign * float32(math.Ldexp(1, tr.IntN(5)-2))) })
			if n%5 < 2 {
				src[tr.IntN(len(src))] = stored([]float32{0, float32(math.NaN())}[n%5])
			}
			got, want := wholes[float64](tr, rows), make([]float64, rows)
			fast.Rows(got, src, n)
			plain.Rows(want, src, n)
			expectClose(tr, got, want, 0, "rows", f, n)

			got = wholes[float64](tr, n-n%2)
			want = slices.Clone(got)
			fast.Columns(got, src, n, rows)
			plain.Columns(want, src, n, rows)
			expectClose(tr, got, want, 0, "columns", f, n)
		}
	}
}

func TestLogScan(t *testing.T) {
	specials := []float64{math.Inf(-1), math.Inf(-1), math.Inf(1), math.NaN(), 3e38, -3e38, 0, -90, 100}
	eachTable(t, func(tr trial) {
		const rows = 5
		for n := 1; n < longest; n++ {
			src := normals[float32](tr, rows*n)
			for range n {
				src[tr.IntN(len(src))] = float32(specials[tr.IntN(len(specials))])
			}
			scan := func(table *Table) []float32 {
				dst, head := wholes[float32](tr, rows*n), draw(tr, n, func() float32 { return float32(math.Inf(-1)) })
				table.F32.LogScan(dst, src, head, draw(tr, n, func() float32 { return 0 }), n, rows)
				expectClose(tr, dst[:n], src[:n], 0, "the first row", n)
				expectClose(tr, head, dst[(rows-1)*n:], 0, "the heads", n)
				return dst
			}
			expectClose(tr, scan(tr.table), scan(tr.plain), 3e-7, n)
		}
	})
}

func TestTransposeOfEachWidth(t *testing.T) {
	eachTable(t, func(tr trial) {
		testTransposeOf[uint8](tr, 1)
		testTransposeOf[uint16](tr, 2)
		testTransposeOf[uint64](tr, 8)
	})
}

func testTransposeOf[E uint8 | uint16 | uint64](tr trial, width int) {
	rows, cols := 4*TransposeSide(width), 6*TransposeSide(width)
	random := func() E { return E(tr.Uint64()) }
	src, got := draw(tr, rows*(cols+3)-3, random), draw(tr, cols*(rows+5)-5, random)
	want := slices.Clone(got)
	transposeWith(tr.table, got, rows+5, src, cols+3, rows, cols)
	if transposeAs(want, rows+5, src, cols+3, rows, cols); !slices.Equal(got, want) {
		tr.Errorf("elements of %d bytes are misplaced", width)
	}
}
