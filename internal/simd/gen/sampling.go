package main

import "github.com/opkiln/opkiln/internal/simd/gen/vec"

func samplingKernels(vec.ISA) (kernels []kernel) {
	const padded = "results, source []T, stride int, padding []T, count int, rows []int32, weights []T"
	const shared = "results, source []T, stride int, padding []T, at *[8]int, rows []int32, weights []T"
	for _, lane := range lanes {
		kernels = append(kernels,
			generic(lane, "ScatterPadded", "scatterPadded", padded, scatterPadded),
			generic(lane, "DotPadded", "dotPadded", padded, dotPadded),
			generic(lane, "GatherShared", "gatherShared", shared, gatherShared),
			generic(lane, "ScatterShared", "scatterShared", shared, scatterShared),
			generic(lane, "DotShared", "dotShared", shared, dotShared))
		kernels = append(kernels, neighbourKernels(lane)...)
	}
	kernels = append(kernels, kernel{"prefetchRows", vec.Function{Name: "prefetchRows", Params: "first []byte, stride, width, count int", Describe: prefetchRows}})
	// These two mix floats and 32-bit integers in one lane.
	return append(kernels,
		generic(vec.F32, "Locate", "locate", "rows []int32, weights, xs, ys, attention []T, levels []int32, n int", locate),
		generic(vec.F32, "Slopes", "slopes", "corners, xs, ys, attention []T, levels []int32, n int", slopes))
}

// paddedRows finds the rows of taps, without a branch for those that are padding.
type paddedRows struct {
	k           stored
	stride, gap vec.Int // in bytes; gap leads from where row −1 would be to the padding
}

func newPaddedRows(k stored) paddedRows {
	stride := k.bytes(k.Arg("stride"))
	return paddedRows{k, stride, k.Arg("padding").Sub(k.Arg("source")).Add(stride)}
}

// row returns where the row whose number is at an address starts, counted from source.
func (p paddedRows) row(number vec.Addr, source vec.Int) vec.Int {
	row := p.k.LoadInt32(number)
	detour := p.k.Int(row).Shift(-63).Mul(p.gap)
	return row.Mul(p.stride).Add(source).Add(detour)
}

// from starts a walk over the first count rows, from a column on.
func (p paddedRows) from(rows, count, column vec.Int) tapWalk {
	k := p.k
	return tapWalk{p, rows, count, k.bytes(k.Int(column)).Add(k.Arg("source")), k.Int(0)}
}

// A tapWalk passes over some taps once.
type tapWalk struct {
	paddedRows
	rows, count, source, tap vec.Int
}

// by visits n taps at a time, for as long as so many are left.
func (w tapWalk) by(n int, visit func(row func(i int) vec.Int)) {
	w.count.Sub(n - 1)
	w.k.While(w.tap.Is(vec.Below, w.count), func() {
		visit(func(i int) vec.Int { return w.row(w.rows.Index(w.tap, 4).Plus(4*i), w.source) })
		w.tap.Add(n)
	})
	w.count.Add(n - 1)
}

// each visits the taps that are left.
func (w tapWalk) each(visit func(row vec.Int)) {
	w.k.While(w.tap.Is(vec.Below, w.count), func() {
		visit(w.row(w.rows.Index(w.tap, 4), w.source))
		w.tap.Add(1)
	})
}

// weight returns the place of the present tap among some weights.
func (w tapWalk) weight(weights vec.Int) vec.Addr { return weights.Index(w.tap, w.k.Lane.Size()) }

// A piece is as much of a result as stays in registers during a pass over its taps.
type piece struct {
	vec.Span
	column, weights vec.Int
	result          vec.Addr
	taps            tapWalk
}

// eachPiece is the loop of a simd.PaddedKernel.
func eachPiece(k stored, body func(piece)) {
	size, source := k.Lane.Size(), newPaddedRows(k)
	results, count, rows, weights, left := k.Arg("results"), k.Arg("count"), k.Arg("rows"), k.Arg("weights"), k.Len("rows")
	k.While(left.Is(vec.AtLeast, count), func() {
		k.sweep(k.Len("padding"), pieceSizes(k.Kernel), func(s vec.Span, column vec.Int) {
			body(piece{s, column, weights, results.Index(column, size), source.from(rows, count, column)})
		})
		results.Add(k.Arg("stride").Mul(size))
		rows.Add(k.Int(count).Mul(4))
		weights.Add(k.Int(count).Mul(size))
		left.Sub(count)
	})
}

func gatherPadded(k stored) {
	eachPiece(k, func(p piece) {
		sum := p.Fill(0)
		p.Prefetch(k.Lane, p.result, 1) // so that the stores do not wait
		add := func(sum vec.Vec, tap int, row vec.Int) {
			weight := k.Broadcast(p.taps.weight(p.weights).Plus(tap * k.Lane.Size()))
			k.eachOf(p.Span, row, func(i int, v vec.Vec) { sum.Part(i).AddProduct(weight, v) })
		}
		if p.Len() <= 2*k.Lanes() { // one sum would wait for each of its terms
			sums := [2]vec.Vec{sum, p.Fill(0)}
			p.taps.by(4, func(row func(int) vec.Int) {
				for tap := range 4 {
					add(sums[tap%2], tap, row(tap))
				}
			})
			sum.Accumulate(vec.Add, sums[1])
		}
		p.taps.each(func(row vec.Int) { add(sum, 0, row) })
		p.Store(p.result, sum)
	})
}

func scatterPadded(k *vec.Kernel) {
	eachPiece(native(k), func(p piece) {
		result := p.Load(p.result)
		p.taps.each(func(row vec.Int) {
			weight := k.Broadcast(p.taps.weight(p.weights))
			p.Each(func(one vec.Span, i, offset int) {
				sum := one.Load(row.At(offset))
				sum.AddProduct(weight, result.Part(i))
				one.Store(row.At(offset), sum)
			})
		})
	})
}

func dotPadded(k *vec.Kernel) {
	eachPiece(native(k), func(p piece) {
		result, at := p.Load(p.result), p.taps.weight(p.weights)
		products := func(row vec.Int) (sum vec.Vec) {
			p.Each(func(one vec.Span, i, offset int) {
				if v := one.Load(row.At(offset)); i == 0 {
					sum = v.Mul(result.Part(i))
				} else {
					sum.AddProduct(v, result.Part(i))
				}
			})
			return sum
		}
		// dots takes n ≤ Lanes taps at a time.
		dots := func(n int) {
			p.taps.by(n, func(row func(int) vec.Int) {
				sums, s := k.Totals(n, func(i int) vec.Vec { return products(row(i)) }), leading(k, n)
				k.If(p.column.Is(vec.Different, 0), func() { sums.Accumulate(vec.Add, s.Load(at)) })
				s.Store(at, sums)
			})
		}
		for n := k.Lanes(); n > 4; n /= 4 {
			dots(n)
		}
		dots(min(4, k.Lanes()))
		dots(1)
	})
}

func prefetchRows(k *vec.Kernel) {
	row, left, stride, width := k.Arg("first"), k.Arg("count"), k.Arg("stride"), k.Arg("width")
	k.While(left.Is(vec.AtLeast, 1), func() {
		offset := k.Int(0)
		k.While(offset.Is(vec.Below, width), func() {
			k.Prefetch(row.Index(offset, 1), 2)
			offset.Add(vec.CacheLine)
		})
		row.Add(stride)
		left.Sub(1)
	})
}

// leading returns the span of the first n lanes of a vector.
func leading(k *vec.Kernel, n int) vec.Span {
	if n == k.Lanes() {
		return k.Whole(1)
	}
	return k.Whole(1).Cut(k.Int(n))
}
