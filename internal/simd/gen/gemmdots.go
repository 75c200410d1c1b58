package main

import (
	"fmt"

	"github.com/opkiln/opkiln/internal/simd/gen/vec"
)

// dotKernels returns those for so many rows of a, with b in each format.
func dotKernels(isa vec.ISA, lane vec.Type, rows int) []kernel {
	of := func(field, name string, format vec.Type) kernel {
		return generic(lane, fmt.Sprintf("%s[%d]", field, rows-1), fmt.Sprint(name, rows),
			fmt.Sprintf("sums, a []T, lda int, b []%s, ldb, depth int", format.Go()),
			func(k *vec.Kernel) { dots(k, format, rows, tileVectors(isa)) })
	}
	return []kernel{of("Dots", "dots", lane), of("DotsF16", "dotsHalf", vec.F16), of("DotsBF16", "dotsBrain", vec.BF16)}
}

// dots keeps a vector of partial sums for each pair of rows.
func dots(k *vec.Kernel, format vec.Type, rows, group int) {
	size, sums := k.Lane.Size(), zeroTile(k.Whole(group), rows)
	b := []vec.Int{k.Arg("b")}
	for j := 1; j < group; j++ {
		b = append(b, k.Arg("ldb").Mul(j*format.Size()).Add(b[0]))
	}
	k.Sweep(k.Arg("depth"), func(s vec.Span, at vec.Int) {
		values := make([]vec.Vec, group)
		for j, row := range b {
			k.Prefetch(row.Index(at, format.Size()).Plus(prefetchDistance), 1)
			values[j] = s.LoadAs(format, row.Index(at, format.Size()))
		}
		a, lda := k.Arg("a"), k.Arg("lda").Mul(size)
		for _, sum := range sums {
			sum.AddProduct(s.Load(a.Index(at, size)), vec.Join(values...))
			a.Add(lda)
		}
	})
	out, n := k.Arg("sums"), min(group, k.Lanes())
	part := k.Whole(1).Cut(k.Int(n))
	for i, sum := range sums {
		for j := 0; j < group; j += n {
			part.Store(out.At((i*group+j)*size), k.Totals(n, func(at int) vec.Vec { return sum.Part(j + at) }))
		}
	}
}
