package main

import "github.com/opkiln/opkiln/internal/simd/gen/vec"

// sharedResults is simd.SharedResults.
const sharedResults = 4

// sharedStart returns where entry i of the argument at points in a slice.
func sharedStart(k *vec.Kernel, slice string, i int) vec.Int {
	return k.LoadInt(k.Arg("at").At(8 * i)).Mul(k.Lane.Size()).Add(k.Arg(slice))
}

// gatherShared is a small matrix product: each vector that it loads serves all results.
func gatherShared(k *vec.Kernel) {
	size, source, sizes := k.Lane.Size(), newPaddedRows(native(k)), []int{2}
	if k.Registers() >= 32 {
		sizes = []int{6, 4, 2}
	}
	k.SweepBy(k.Len("padding"), sizes, func(s vec.Span, column vec.Int) {
		var sums [sharedResults]vec.Vec
		var weights [sharedResults]vec.Int
		for i := range sums {
			s.Prefetch(k.Lane, sharedStart(k, "results", i).Index(column, size).Plus(prefetchDistance), 2) // so that later stores do not wait
			sums[i], weights[i] = s.Fill(0), sharedStart(k, "weights", sharedResults+i)
		}
		taps := source.from(k.Arg("rows"), k.Len("rows"), column)
		taps.each(func(row vec.Int) {
			values := s.Load(row.At(0))
			for i, sum := range sums {
				sum.AddProduct(k.Broadcast(taps.weight(weights[i])), values)
			}
		})
		for i, sum := range sums {
			s.Store(sharedStart(k, "results", i).Index(column, size), sum)
		}
	})
}

// scatterShared holds a piece of every result, so that each row is read and written once for all.
func scatterShared(k *vec.Kernel) {
	size, source := k.Lane.Size(), newPaddedRows(native(k))
	k.SweepBy(k.Len("padding"), []int{k.Registers() / 8}, func(s vec.Span, column vec.Int) {
		var results [sharedResults]vec.Vec
		var weights [sharedResults]vec.Int
		for i := range results {
			at := sharedStart(k, "results", i).Index(column, size)
			s.Prefetch(k.Lane, at.Plus(prefetchDistance), 2)
			results[i], weights[i] = s.Load(at), sharedStart(k, "weights", sharedResults+i)
		}
		taps := source.from(k.Arg("rows"), k.Len("rows"), column)
		taps.each(func(row vec.Int) {
			sum := s.Load(row.At(0))
			for i, result := range results {
				sum.AddProduct(k.Broadcast(taps.weight(weights[i])), result)
			}
			s.Store(row.At(0), sum)
		})
	})
}

// dotShared keeps a vector of partial sums for each result and each of a few taps.
func dotShared(k *vec.Kernel) {
	size, tap := k.Lane.Size(), k.Int(0)
	var results [sharedResults]vec.Int
	for i := range results {
		results[i] = sharedStart(k, "results", i)
	}
	dots := func(n int) {
		rows, sums, source := make([]vec.Int, n), k.Whole(sharedResults*n).Fill(0), newPaddedRows(native(k))
		for j := range rows {
			rows[j] = source.row(k.Arg("rows").Index(tap, 4).Plus(4*j), k.Arg("source"))
		}
		k.SweepBy(k.Len("padding"), []int{1}, func(s vec.Span, column vec.Int) {
			values := make([]vec.Vec, n)
			for j, row := range rows {
				values[j] = s.Load(row.Index(column, size))
			}
			for i, result := range results {
				v := s.Load(result.Index(column, size))
				for j := range values {
					sums.Part(i*n+j).AddProduct(v, values[j])
				}
			}
		})
		// A result's dots are adjacent lanes of one vector.
		for i := range results {
			totals := k.Totals(n, func(j int) vec.Vec { return sums.Part(i*n + j) })
			leading(k, n).Store(sharedStart(k, "weights", sharedResults+i).Index(tap, size), totals)
		}
	}
	left := k.Len("rows")
	for _, n := range []int{min(k.Registers()/8, k.Lanes()), 1} {
		k.While(left.Is(vec.AtLeast, n), func() {
			dots(n)
			tap.Add(n)
			left.Sub(n)
		})
	}
}
