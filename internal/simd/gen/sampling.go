package main

import "github.com/opkiln/opkiln/internal/simd/gen/vec"

// sharedResults is simd.SharedResults.
const sharedResults = 4

func samplingKernels(vec.ISA) (kernels []kernel) {
	const padded = "results, source []T, stride int, padding []T, count int, rows []int32, weights []T"
	for _, lane := range lanes {
		kernels = append(kernels,
			generic(lane, "GatherPadded", "gatherPadded", padded, gatherPadded),
			generic(lane, "ScatterPadded", "scatterPadded", padded, scatterPadded),
			generic(lane, "DotPadded", "dotPadded", padded, dotPadded),
			generic(lane, "GatherShared", "gatherShared",
				"results, source []T, stride int, padding []T, at *[8]int, rows []int32, weights []T", gatherShared))
		kernels = append(kernels, neighbourKernels(lane)...)
	}
	// These two mix floats and 32-bit integers in one lane.
	return append(kernels,
		generic(vec.F32, "Locate", "locate", "rows []int32, weights, xs, ys, attention []T, levels []int32, n int", locate),
		generic(vec.F32, "Slopes", "slopes", "corners, xs, ys, attention []T, levels []int32, n int", slopes))
}

// paddedRows finds the rows of taps, without a branch for those that are padding.
type paddedRows struct {
	k           *vec.Kernel
	stride, gap vec.Int // in bytes; gap leads from where row −1 would be to the padding
}

func newPaddedRows(k *vec.Kernel) paddedRows {
	stride := k.Arg("stride").Mul(k.Lane.Size())
	return paddedRows{k, stride, k.Arg("padding").Sub(k.Arg("source")).Add(stride)}
}

// each visits the first count rows, from a column on.
func (p paddedRows) each(rows, count, column vec.Int, visit func(tap, row vec.Int)) {
	k := p.k
	source, tap := k.Int(column).Mul(k.Lane.Size()).Add(k.Arg("source")), k.Int(0)
	k.While(tap.Is(vec.Below, count), func() {
		row := k.LoadInt32(rows.Index(tap, 4))
		detour := k.Int(row).Shift(-63).Mul(p.gap)
		visit(tap, row.Mul(p.stride).Add(source).Add(detour))
		tap.Add(1)
	})
}

// A piece is as much of a result as stays in registers during a pass over its taps.
type piece struct {
	vec.Span
	column vec.Int
	result vec.Addr
	taps   func(visit func(weight vec.Addr, row vec.Int))
}

// eachPiece is the loop of a simd.PaddedKernel.
func eachPiece(k *vec.Kernel, body func(piece)) {
	size, source := k.Lane.Size(), newPaddedRows(k)
	results, count, rows, weights, left := k.Arg("results"), k.Arg("count"), k.Arg("rows"), k.Arg("weights"), k.Len("rows")
	k.While(left.Is(vec.AtLeast, count), func() {
		k.SweepBy(k.Len("padding"), pieceSizes(k), func(s vec.Span, column vec.Int) {
			body(piece{s, column, results.Index(column, size), func(visit func(vec.Addr, vec.Int)) {
				source.each(rows, count, column, func(tap, row vec.Int) { visit(weights.Index(tap, size), row) })
			}})
		})
		results.Add(source.stride)
		rows.Add(k.Int(count).Mul(4))
		weights.Add(k.Int(count).Mul(size))
		left.Sub(count)
	})
}

func gatherPadded(k *vec.Kernel) {
	eachPiece(k, func(p piece) {
		sum := p.Fill(0)
		p.Prefetch(k.Lane, p.result, 1) // so that the stores do not wait
		p.taps(func(at vec.Addr, row vec.Int) {
			weight := k.Broadcast(at)
			p.Each(func(one vec.Span, i, offset int) { sum.Part(i).AddProduct(weight, one.Load(row.At(offset))) })
		})
		p.Store(p.result, sum)
	})
}

func scatterPadded(k *vec.Kernel) {
	eachPiece(k, func(p piece) {
		result := p.Load(p.result)
		p.taps(func(at vec.Addr, row vec.Int) {
			weight := k.Broadcast(at)
			p.Each(func(one vec.Span, i, offset int) {
				sum := one.Load(row.At(offset))
				sum.AddProduct(weight, result.Part(i))
				one.Store(row.At(offset), sum)
			})
		})
	})
}

func dotPadded(k *vec.Kernel) {
	eachPiece(k, func(p piece) {
		result := p.Load(p.result)
		p.taps(func(at vec.Addr, row vec.Int) {
			const chainLen = 4
			var sums []vec.Vec
			p.Each(func(one vec.Span, i, offset int) {
				if v := one.Load(row.At(offset)); i%chainLen == 0 {
					sums = append(sums, v.Mul(result.Part(i)))
				} else {
					sums[i/chainLen].AddProduct(v, result.Part(i))
				}
			})
			k.If(p.column.Is(vec.Different, 0), func() { sums[0].Accumulate(vec.Add, k.Whole(1).Cut(k.Int(1)).Load(at)) })
			k.StoreFolded(at, vec.Add, vec.Join(sums...))
		})
	})
}

// gatherShared is a small matrix product: each vector that it loads serves all results.
func gatherShared(k *vec.Kernel) {
	size, source, sizes := k.Lane.Size(), newPaddedRows(k), []int{2}
	if k.Registers() >= 32 {
		sizes = []int{6, 4, 2}
	}
	start := func(slice string, i int) vec.Int { return k.LoadInt(k.Arg("at").At(8 * i)).Mul(size).Add(k.Arg(slice)) }
	k.SweepBy(k.Len("padding"), sizes, func(s vec.Span, column vec.Int) {
		var sums [sharedResults]vec.Vec
		var weights [sharedResults]vec.Int
		for i := range sums {
			s.Prefetch(k.Lane, start("results", i).Index(column, size).Plus(prefetchDistance), 2) // so that later stores do not wait
			sums[i], weights[i] = s.Fill(0), start("weights", sharedResults+i)
		}
		source.each(k.Arg("rows"), k.Len("rows"), column, func(tap, row vec.Int) {
			values := s.Load(row.At(0))
			for i, sum := range sums {
				sum.AddProduct(k.Broadcast(weights[i].Index(tap, size)), values)
			}
		})
		for i, sum := range sums {
			s.Store(start("results", i).Index(column, size), sum)
		}
	})
}
