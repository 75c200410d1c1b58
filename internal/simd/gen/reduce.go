package main

import (
	"math"

	"github.com/opkiln/opkiln/internal/simd/gen/vec"
)

// A folding describes a simd.Fold. Its lanes are F64, whatever it reads.
type folding struct {
	name     string
	identity float64
	merge    vec.Op
	keepsNaN bool // merge alone might lose it
	take     func(total, v vec.Vec)
}

var foldings = []folding{
	{"Sum", 0, vec.Add, false, func(total, v vec.Vec) { total.Accumulate(vec.Add, v) }},
	{"Magnitudes", 0, vec.Add, false, func(total, v vec.Vec) { total.Accumulate(vec.Add, v.Abs()) }},
	{"Squares", 0, vec.Add, false, func(total, v vec.Vec) { total.AddProduct(v, v) }},
	{"NonZeros", 0, vec.Add, false, func(total, v vec.Vec) { total.Accumulate(vec.Add, v.NotEqual(0).Select(1, 0)) }},
	{"Product", 1, vec.Mul, false, func(total, v vec.Vec) { total.Accumulate(vec.Mul, v) }},
	{"Greatest", math.Inf(-1), vec.Max, false, func(total, v vec.Vec) { total.Set(v.Greater(total).Select(v, total)) }},
	{"Least", math.Inf(1), vec.Min, false, func(total, v vec.Vec) { total.Set(v.Less(total).Select(v, total)) }},
	{"GreatestOrNaN", math.Inf(-1), vec.Max, true, func(total, v vec.Vec) { total.Set(v.NotEqual(v).Select(v, total.Max(v))) }},
	{"LeastOrNaN", math.Inf(1), vec.Min, true, func(total, v vec.Vec) { total.Set(v.NotEqual(v).Select(v, total.Min(v))) }},
}

func reduceKernels(vec.ISA) (kernels []kernel) {
	for _, format := range []vec.Type{vec.F32, vec.F64, vec.F16, vec.BF16} {
		for _, f := range foldings {
			field := "Folders[Fold" + f.name + "]."
			rows := generic(format, field+"rows", "foldRows"+f.name, "dst []float64, src []T, n int, ones *[8]float64",
				func(k *vec.Kernel) { f.rows(k, format) })
			columns := generic(format, field+"Columns", "foldColumns"+f.name, "totals []float64, src []T, stride, rows int",
				func(k *vec.Kernel) { f.columns(k, format) })
			rows.Lane, columns.Lane = vec.F64, vec.F64
			kernels = append(kernels, rows, columns)
		}
	}
	scan := generic(vec.F32, "LogScan", "logScan", "dst, src, head, tail []T, stride, rows int", logScan)
	scan.Unroll = 4
	return append(kernels, scan)
}

// foldChains is how many totals advance side by side, to hide the latency of each.
const foldChains = 4

func (f folding) rows(k *vec.Kernel, format vec.Type) {
	dst, src, count, size := k.Arg("dst"), k.Arg("src"), k.Len("dst"), format.Size()
	k.While(count.Is(vec.AtLeast, 1), func() {
		totals := k.Whole(foldChains).Fill(f.identity)
		k.SweepBy(k.Arg("n"), []int{foldChains, 1}, func(s vec.Span, i vec.Int) {
			s.Prefetch(format, src.Index(i, size).Plus(prefetchDistance), 1)
			v := s.LoadAs(format, src.Index(i, size))
			if s.IsCut() && f.identity != 0 {
				v = s.Load(k.Arg("ones").At(0)).Equal(1).Select(v, f.identity)
			}
			f.take(s.Of(totals), v)
		})
		if f.keepsNaN {
			k.If(totals.NotEqual(totals).Any(), func() { totals.Set(math.NaN()) })
		}
		k.StoreFolded(dst.At(0), f.merge, totals)
		dst.Add(8)
		src.Add(k.Arg("n").Mul(size))
		count.Sub(1)
	})
}

func (f folding) columns(k *vec.Kernel, format vec.Type) {
	const ahead = prefetchDistance / 4 // several rows stream at once, and share L1
	totals, src, size := k.Arg("totals"), k.Arg("src"), format.Size()
	stride := k.Arg("stride").Mul(size)
	k.SweepBy(k.Len("totals"), []int{foldChains, 1}, func(s vec.Span, i vec.Int) {
		total, line, rows := s.Load(totals.Index(i, 8)), k.Int(i).Mul(size).Add(src), k.Arg("rows")
		k.While(rows.Is(vec.AtLeast, 1), func() {
			s.Prefetch(format, line.At(ahead), 1)
			f.take(total, s.LoadAs(format, line.At(0)))
			line.Add(stride)
			rows.Sub(1)
		})
		s.Store(totals.Index(i, 8), total)
	})
}

func logScan(k *vec.Kernel) {
	const vanishes = 87 // e^−87 is the last power that is a normal float32
	dst, src, heads, tails := k.Arg("dst"), k.Arg("src"), k.Arg("head"), k.Arg("tail")
	rows, stride := k.Arg("rows"), k.Arg("stride").Mul(4)
	k.While(rows.Is(vec.AtLeast, 1), func() {
		k.Sweep(k.Len("head"), func(s vec.Span, i vec.Int) {
			// Loading these again keeps few values alive through the long formulas.
			load := func(from vec.Int) vec.Vec { return s.Load(from.Index(i, 4)) }
			gap := func() vec.Vec { return load(src).Sub(load(heads)).Sub(load(tails)) }
			ratio := exp(gap().Abs().Neg().Max(-vanishes)).value()
			step := log1pUnit(ratio.Max(0x1p-30)).Min(ratio) // a smaller square would be subnormal, and slow
			s.Each(func(one vec.Span, part, offset int) {
				at := func(slice vec.Int) vec.Addr { return slice.Index(i, 4).Plus(offset) }
				x, head, tail := one.Load(at(src)), one.Load(at(heads)), one.Load(at(tails))
				gap := x.Sub(head).Sub(tail) // NaN between like infinities, which then take no step
				leads := gap.Greater(0).Or(x.NotEqual(x))
				base := leads.Select(x, head)
				rise := gap.Abs().Less(vanishes).Select(step.Part(part), 0).Add(leads.Select(0, tail))
				head = base.Add(rise)
				tail = rise.Sub(head.Sub(base))
				one.Store(at(tails), tail.Equal(tail).Select(tail, 0)) //nolint:gocritic // only a NaN differs from itself
				one.Store(at(heads), head)
				one.Store(at(dst), head)
			})
		})
		dst.Add(stride)
		src.Add(stride)
		rows.Sub(1)
	})
}
