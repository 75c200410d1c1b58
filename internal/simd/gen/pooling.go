package main

import (
	"math"

	"github.com/opkiln/opkiln/internal/simd/gen/vec"
)

func poolingKernels(vec.ISA) (kernels []kernel) {
	for _, lane := range lanes {
		kernels = append(kernels, generic(lane, "SpreadRectangles", "spreadRectangles", "results, source []T, "+rectangleParams, spreadRectangles))
	}
	// These hold 32-bit integers beside floats.
	return append(kernels,
		generic(vec.F32, "Corners", "corners", "rows []int32, weights, ys, xs []T, share T, plane *[3]int32", sampleCorners),
		generic(vec.F32, "NameWinners", "nameWinners", "winners []int32, ys, xs []T, y, x T, name *int32", nameWinners),
		generic(vec.F32, "SpreadWinners", "spreadWinners", "results []T, winners []int32, source []T, stride int, rows []int32, weights []T", spreadWinners),
		generic(vec.F32, "AllWithin", "allWithin", "verdict *T, winners []int32, bounds *[2]int32", allWithin))
}

// contestSizes is pieceSizes for a row of values and one of winners.
func contestSizes(k stored) []int {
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

func largestRows(k stored) {
	done, counts, left := k.Int(0), k.Arg("counts"), k.Len("counts")
	rows, names, stride := k.Arg("rows"), k.Arg("names"), k.bytes(k.Arg("width"))
	k.While(left.Is(vec.AtLeast, 1), func() {
		k.sweep(k.Arg("width"), contestSizes(k), func(s vec.Span, column vec.Int) {
			result := func(slice string) vec.Addr { return k.Arg(slice).Add(done).Index(column, 4) }
			s.Prefetch(k.Lane, result("best").Plus(prefetchDistance), 2) // so that the stores do not wait
			s.Prefetch(k.Lane, result("winners").Plus(prefetchDistance), 2)
			c, src, tap := newContest(s), k.bytes(k.Int(column)).Add(k.Arg("src")), k.Int(0)
			row := func() vec.Int { return k.LoadInt32(rows.Index(tap, 4)).Mul(stride).Add(src) }
			count := k.LoadInt32(counts.At(0))
			k.IfElse(count.Is(vec.Same, 0), func() { c.winners.Set(k.Bits(1<<32 - 1)) }, func() {
				k.eachOf(s, row(), func(i int, v vec.Vec) { c.best.Part(i).Set(v) })
				c.winners.Set(k.Broadcast(names.At(0)))
			})
			k.While(tap.Add(1).Is(vec.Below, count), func() {
				rival, name := row(), k.Broadcast(names.Index(tap, 4))
				k.eachOf(s, rival, func(i int, v vec.Vec) { c.challenge(i, v, name) })
				tap.Add(1)
			})
			s.Store(result("best"), c.best)
			s.Store(result("winners"), c.winners)
		})
		taken := k.LoadInt32(counts.At(0)).Mul(4)
		rows.Add(taken)
		names.Add(taken)
		done.Add(k.Arg("width").Mul(4))
		counts.Add(4)
		left.Sub(1)
	})
}

// A sampleWalk steps through samples as simd.Corners lists them, from a column on.
type sampleWalk struct {
	k                   stored
	rows, source, first vec.Int // first is the sample's first tap
}

func newSampleWalk(k stored, column vec.Int) sampleWalk {
	return sampleWalk{k, k.Arg("rows"), k.bytes(k.Int(column)).Add(k.Arg("source")), k.Int(0)}
}

// each visits the samples that are left.
func (w sampleWalk) each(visit func()) {
	w.k.While(w.first.Is(vec.Below, w.k.Len("rows")), func() {
		visit()
		w.first.Add(4)
	})
}

func (w sampleWalk) hasTaps() vec.Test {
	return w.k.LoadInt32(w.rows.Index(w.first, 4)).Is(vec.AtLeast, 0)
}

func (w sampleWalk) taps() (rows [4]vec.Int, weights [4]vec.Vec) {
	stride, all, size := w.k.bytes(w.k.Arg("stride")), w.k.Arg("weights"), w.k.Lane.Size()
	for corner := range rows {
		rows[corner] = w.k.LoadInt32(w.rows.Index(w.first, 4).Plus(4 * corner)).Mul(stride).Add(w.source)
		weights[corner] = w.k.Broadcast(all.Index(w.first, size).Plus(size * corner))
	}
	return rows, weights
}

// values visits the vectors of a span of the present sample.
func (w sampleWalk) values(s vec.Span, visit func(i int, value vec.Vec)) {
	w.k.IfElse(w.hasTaps(), func() {
		rows, weights := w.taps()
		s.Each(func(one vec.Span, i, _ int) {
			value := w.k.Const(0)
			for corner, row := range rows {
				value.AddProduct(weights[corner], w.k.load(one, row, i))
			}
			visit(i, value)
		})
	}, func() { s.Each(func(_ vec.Span, i, _ int) { visit(i, w.k.Const(0)) }) })
}

func largestSample(k stored) {
	k.sweep(k.Len("results"), contestSizes(k), func(s vec.Span, column vec.Int) {
		result := func(slice string) vec.Addr { return k.Arg(slice).Index(column, 4) }
		s.Prefetch(k.Lane, result("results"), 2) // so that the stores do not wait
		s.Prefetch(k.Lane, result("winners"), 2)
		c, w, number := newContest(s), newSampleWalk(k, column), k.Const(0)
		w.values(s, func(i int, value vec.Vec) { c.best.Part(i).Set(value) })
		w.first.Add(4)
		w.each(func() {
			number.Accumulate(vec.AddInt, k.Bits(1))
			w.values(s, func(i int, value vec.Vec) { c.challenge(i, value, number) })
		})
		s.Store(result("results"), c.best)
		s.Store(result("winners"), c.winners)
	})
}

func largestPlace(k stored) {
	size := k.Lane.Size()
	k.sweep(k.Len("results"), []int{k.Registers() / 8}, func(s vec.Span, column vec.Int) {
		kept := [3]vec.Vec{s.Fill(-math.MaxFloat32), s.Fill(-1), s.Fill(-1)}
		eachKept := func(visit func(v vec.Vec, at vec.Addr)) {
			for i, slice := range []string{"results", "bestYs", "bestXs"} {
				visit(kept[i], k.Arg(slice).Index(column, size))
			}
		}
		eachKept(func(_ vec.Vec, at vec.Addr) { s.Prefetch(k.Lane, at.Plus(prefetchDistance), 2) }) // so that later stores do not wait
		k.If(k.Arg("resume").Is(vec.Different, 0), func() { eachKept(func(v vec.Vec, at vec.Addr) { v.Set(s.Load(at)) }) })
		w := newSampleWalk(k, column)
		w.each(func() {
			y, x := k.Broadcast(k.Arg("ys").Index(w.first, size/4)), k.Broadcast(k.Arg("xs").Index(w.first, size/4))
			w.values(s, func(i int, value vec.Vec) {
				wins := value.Greater(kept[0].Part(i))
				for j, rival := range []vec.Vec{value, y, x} {
					kept[j].Part(i).Set(wins.Select(rival, kept[j].Part(i)))
				}
			})
		})
		eachKept(func(v vec.Vec, at vec.Addr) { s.Store(at, v) })
	})
}

func nameWinners(k *vec.Kernel) {
	y, x, name := k.FloatArg("y"), k.FloatArg("x"), k.Broadcast(k.Arg("name").At(0))
	sweepSlices(k, []string{"winners", "ys", "xs"}, func(s vec.Span, at func(string) vec.Addr) {
		s.Prefetch(k.Lane, at("ys").Plus(prefetchDistance), 2)
		s.Prefetch(k.Lane, at("xs").Plus(prefetchDistance), 2)
		there := s.Load(at("ys")).Equal(y).And(s.Load(at("xs")).Equal(x))
		s.Store(at("winners"), there.Select(name, s.Load(at("winners"))))
	})
}

// spreadWinners visits every sample, and adds 0 in the columns that it has not won.
func spreadWinners(k *vec.Kernel) {
	k.SweepBy(k.Len("results"), contestSizes(native(k)), func(s vec.Span, column vec.Int) {
		results, winners := s.Load(k.Arg("results").Index(column, 4)), s.Load(k.Arg("winners").Index(column, 4))
		w, number := newSampleWalk(native(k), column), k.Const(wholeBias)
		winners.Accumulate(vec.AddInt, wholeBias) // to compare them as floats
		w.each(func() {
			k.If(w.hasTaps(), func() {
				rows, weights := w.taps()
				s.Each(func(one vec.Span, i, offset int) {
					won := winners.Part(i).Equal(number).Select(results.Part(i), 0)
					for corner, row := range rows {
						sum := one.Load(row.At(offset))
						sum.AddProduct(weights[corner], won)
						one.Store(row.At(offset), sum)
					}
				})
			})
			number.Accumulate(vec.Add, 1)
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
