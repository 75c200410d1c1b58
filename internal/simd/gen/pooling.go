package main

import "github.com/opkiln/opkiln/internal/simd/gen/vec"

// poolingKernels hold 32-bit integers beside floats, so they exist for float32 alone.
func poolingKernels(vec.ISA) []kernel {
	const samples = "results []T, winners []int32, source []T, stride int, rows []int32, weights []T"
	return []kernel{
		generic(vec.F32, "LargestRows", "largestRows", "best []T, winners []int32, src []T, width int, counts, rows, names []int32", largestRows),
		generic(vec.F32, "LargestSample", "largestSample", samples, largestSample),
		generic(vec.F32, "SpreadWinners", "spreadWinners", samples, spreadWinners),
		generic(vec.F32, "AllWithin", "allWithin", "verdict *T, winners []int32, bounds *[2]int32", allWithin),
	}
}

// contestSizes is pieceSizes for a row of values and one of winners.
func contestSizes(k *vec.Kernel) []int {
	if k.Registers() >= 32 {
		return []int{8, 4, 2}
	}
	return []int{3, 2}
}

// A contest holds the leading value of each column of a span, and its name.
type contest struct {
	vec.Span
	best, winners vec.Vec
}

func newContest(s vec.Span) contest { return contest{s, s.Fill(0), s.Fill(0)} }

// challenge enters a rival in the columns of vector i.
func (c contest) challenge(i int, value, name vec.Vec) {
	wins := value.Greater(c.best.Part(i))
	c.best.Part(i).Set(wins.Select(value, c.best.Part(i)))
	c.winners.Part(i).Set(wins.Select(name, c.winners.Part(i)))
}

func largestRows(k *vec.Kernel) {
	done, counts, left := k.Int(0), k.Arg("counts"), k.Len("counts")
	rows, names, stride := k.Arg("rows"), k.Arg("names"), k.Arg("width").Mul(4)
	k.While(left.Is(vec.AtLeast, 1), func() {
		k.SweepBy(k.Arg("width"), contestSizes(k), func(s vec.Span, column vec.Int) {
			result := func(slice string) vec.Addr { return k.Arg(slice).Add(done).Index(column, 4) }
			s.Prefetch(k.Lane, result("best").Plus(prefetchDistance), 2) // so that the stores do not wait
			s.Prefetch(k.Lane, result("winners").Plus(prefetchDistance), 2)
			c, src, tap := newContest(s), k.Int(column).Mul(4).Add(k.Arg("src")), k.Int(0)
			row := func() vec.Int { return k.LoadInt32(rows.Index(tap, 4)).Mul(stride).Add(src) }
			count := k.LoadInt32(counts.At(0))
			k.IfElse(count.Is(vec.Same, 0), func() { c.winners.Set(k.Bits(1<<32 - 1)) }, func() {
				first := row()
				s.Each(func(one vec.Span, i, offset int) { c.best.Part(i).Set(one.Load(first.At(offset))) })
				c.winners.Set(k.Broadcast(names.At(0)))
			})
			k.While(tap.Add(1).Is(vec.Below, count), func() {
				rival, name := row(), k.Broadcast(names.Index(tap, 4))
				s.Each(func(one vec.Span, i, offset int) { c.challenge(i, one.Load(rival.At(offset)), name) })
				tap.Add(1)
			})
			s.Store(result("best"), c.best)
			s.Store(result("winners"), c.winners)
		})
		taken := k.LoadInt32(counts.At(0)).Mul(4)
		rows.Add(taken)
		names.Add(taken)
		done.Add(stride)
		counts.Add(4)
		left.Sub(1)
	})
}

// A sampleWalk steps through the samples of a simd.SampleKernel, from a column on.
type sampleWalk struct {
	k                   *vec.Kernel
	rows, source, first vec.Int // first is the sample's first tap
	number              vec.Vec // of the sample, as an integer
}

func newSampleWalk(k *vec.Kernel, column vec.Int) sampleWalk {
	return sampleWalk{k, k.Arg("rows"), k.Int(column).Mul(4).Add(k.Arg("source")), k.Int(0), k.Const(0)}
}

func (w sampleWalk) more() vec.Test { return w.first.Is(vec.Below, w.k.Len("rows")) }

func (w sampleWalk) hasTaps() vec.Test {
	return w.k.LoadInt32(w.rows.Index(w.first, 4)).Is(vec.AtLeast, 0)
}

func (w sampleWalk) next() {
	w.first.Add(4)
	w.number.Accumulate(vec.AddInt, w.k.Bits(1))
}

func (w sampleWalk) taps() (rows [4]vec.Int, weights [4]vec.Vec) {
	stride, all := w.k.Arg("stride").Mul(4), w.k.Arg("weights")
	for corner := range rows {
		rows[corner] = w.k.LoadInt32(w.rows.Index(w.first, 4).Plus(4 * corner)).Mul(stride).Add(w.source)
		weights[corner] = w.k.Broadcast(all.Index(w.first, 4).Plus(4 * corner))
	}
	return rows, weights
}

func largestSample(k *vec.Kernel) {
	k.SweepBy(k.Len("results"), contestSizes(k), func(s vec.Span, column vec.Int) {
		result := func(slice string) vec.Addr { return k.Arg(slice).Index(column, 4) }
		s.Prefetch(k.Lane, result("results"), 2) // so that the stores do not wait
		s.Prefetch(k.Lane, result("winners"), 2)
		c, w := newContest(s), newSampleWalk(k, column)
		sample := func(enter func(i int, value vec.Vec)) {
			k.IfElse(w.hasTaps(), func() {
				rows, weights := w.taps()
				s.Each(func(one vec.Span, i, offset int) {
					value := one.Load(rows[0].At(offset)).Mul(weights[0])
					for corner := 1; corner < 4; corner++ {
						value.AddProduct(weights[corner], one.Load(rows[corner].At(offset)))
					}
					enter(i, value)
				})
			}, func() { s.Each(func(_ vec.Span, i, _ int) { enter(i, k.Const(0)) }) })
			w.next()
		}
		sample(func(i int, value vec.Vec) { c.best.Part(i).Set(value) })
		k.While(w.more(), func() { sample(func(i int, value vec.Vec) { c.challenge(i, value, w.number) }) })
		s.Store(result("results"), c.best)
		s.Store(result("winners"), c.winners)
	})
}

// spreadWinners visits every sample, and adds 0 in the columns that it has not won.
func spreadWinners(k *vec.Kernel) {
	k.SweepBy(k.Len("results"), contestSizes(k), func(s vec.Span, column vec.Int) {
		results, winners := s.Load(k.Arg("results").Index(column, 4)), s.Load(k.Arg("winners").Index(column, 4))
		w := newSampleWalk(k, column)
		winners.Accumulate(vec.AddInt, wholeBias) // to compare them as floats
		w.number.Set(wholeBias)
		k.While(w.more(), func() {
			k.If(w.hasTaps(), func() {
				rows, weights := w.taps()
				s.Each(func(one vec.Span, i, offset int) {
					won := winners.Part(i).Equal(w.number).Select(results.Part(i), 0)
					for corner, row := range rows {
						sum := one.Load(row.At(offset))
						sum.AddProduct(weights[corner], won)
						one.Store(row.At(offset), sum)
					}
				})
			})
			w.next()
		})
	})
}

// allWithin collects the signs of v − lo and hi − 1 − v. Either overflows only for a v that is outside.
func allWithin(k *vec.Kernel) {
	ones, winners := k.Bits(1<<32-1), k.Arg("winners")
	minusLo, hi := k.Broadcast(k.Arg("bounds").At(0)).Xor(ones).AddInt(k.Bits(1)), k.Broadcast(k.Arg("bounds").At(4))
	signs := k.Whole(4).Fill(0)
	k.SweepBy(k.Len("winners"), []int{4}, func(s vec.Span, i vec.Int) {
		s.Prefetch(k.Lane, winners.Index(i, 4).Plus(prefetchDistance), 2)
		v := s.Load(winners.Index(i, 4))
		s.Of(signs).Accumulate(vec.Or, v.AddInt(minusLo).Or(v.Xor(ones).AddInt(hi)))
	})
	k.StoreFolded(k.Arg("verdict").At(0), vec.Min, signs.Sign().Or(1))
}
