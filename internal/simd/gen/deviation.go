package main

import (
	"math"

	"github.com/opkiln/opkiln/internal/simd/gen/vec"
)

func deviationKernels(vec.ISA) []kernel {
	reduction := func(field, name, params string, describe func(*vec.Kernel)) kernel {
		return kernel{field, vec.Function{Name: name, Params: params, Lane: vec.F64, Describe: describe}}
	}
	return []kernel{
		reduction("deviations", "deviations", "out, b, r, parity []float64, cutoff, delta float64", deviations),
		reduction("balances", "balances", "out, b, r, parity []float64, floor float64", balances),
		reduction("divergence", "divergence", "out, b, r []float64, floor, scaleB, scaleR float64", divergence),
	}
}

// eachPair visits the arguments b and r, which are whole vectors long.
func eachPair(k *vec.Kernel, visit func(b, r vec.Vec)) {
	one, b, r, n, i := k.Whole(1), k.Arg("b"), k.Arg("r"), k.Len("b"), k.Int(0)
	k.While(i.Is(vec.Below, n), func() {
		visit(one.Load(b.Index(i, 8)), one.Load(r.Index(i, 8)))
		i.Add(one.Len())
	})
}

// A tally is an accumulator with its operation, and the value that leaves it unchanged.
type tally struct {
	vec.Vec
	op       vec.Op
	identity float64
}

func newTally(k *vec.Kernel, op vec.Op, identity float64) tally {
	return tally{k.Whole(1).Fill(identity), op, identity}
}

func (t tally) take(v vec.Vec) { t.Accumulate(t.op, v) }

// storeByParity writes the tallies of the even lanes to out, and then those of the odd lanes.
func storeByParity(k *vec.Kernel, tallies ...tally) {
	out := k.Arg("out")
	for part := range 2 {
		chosen := k.Whole(1).Load(k.Arg("parity").At(0)).Equal(part)
		for i, t := range tallies {
			k.StoreFolded(out.At(8*(part*len(tallies)+i)), t.op, chosen.Select(t.Vec, t.identity))
		}
	}
}

func deviations(k *vec.Kernel) {
	sumD, sumB, sumD2, sumB2 := newTally(k, vec.Add, 0), newTally(k, vec.Add, 0), newTally(k, vec.Add, 0), newTally(k, vec.Add, 0)
	maxD, maxRatio := newTally(k, vec.Max, 0), newTally(k, vec.Max, 0)
	maxB, minB := newTally(k, vec.Max, math.Inf(-1)), newTally(k, vec.Min, math.Inf(1))
	cutoff, delta := k.FloatArg("cutoff"), k.FloatArg("delta")
	eachPair(k, func(b, r vec.Vec) {
		d, size := r.Sub(b).Abs(), b.Abs()
		sumD.take(d)
		sumB.take(size)
		sumD2.AddProduct(d, d)
		sumB2.AddProduct(b, b)
		maxD.take(d)
		maxB.take(b)
		minB.take(b)
		maxRatio.take(d.Div(size.Less(cutoff).Select(1, size.Add(delta))))
	})
	storeByParity(k, sumD, sumB, sumD2, sumB2, maxD, maxRatio, maxB, minB)
}

func balances(k *vec.Kernel) {
	sumShare, maxShare := newTally(k, vec.Add, 0), newTally(k, vec.Max, 0)
	massB, massR := newTally(k, vec.Add, 0), newTally(k, vec.Add, 0)
	floor := k.FloatArg("floor")
	eachPair(k, func(b, r vec.Vec) {
		x, y := b.Abs(), r.Abs()
		sum := x.Add(y)
		share := r.Sub(b).Abs().Div(sum.Equal(0).Select(1, sum))
		sumShare.take(share)
		maxShare.take(share)
		massB.take(x.Max(floor))
		massR.take(y.Max(floor))
	})
	storeByParity(k, sumShare, maxShare, massB, massR)
}

func divergence(k *vec.Kernel) {
	sum := k.Whole(1).Fill(0)
	floor, scaleB, scaleR := k.FloatArg("floor"), k.FloatArg("scaleB"), k.FloatArg("scaleR")
	eachPair(k, func(b, r vec.Vec) {
		p, q := b.Abs().Max(floor).Mul(scaleB), r.Abs().Max(floor).Mul(scaleR)
		sum.AddProduct(p.Sub(q), logExact(p.Div(q)))
	})
	k.StoreFolded(k.Arg("out").At(0), vec.Add, sum)
}

// logExact returns ln x in F64 lanes, to nearly their precision.
func logExact(x vec.Vec) vec.Vec {
	m, exponent := x.Frexp()
	// ln m = 2·(z + z³/3 + z⁵/5 + …) with |z| ≤ 1/5, so eleven terms leave 2e-17.
	z, series := m.Sub(1).Div(m.Add(1)), make([]float64, 11)
	for i := range series {
		series[i] = 2 / float64(2*i+1)
	}
	return exponent.MulAdd(math.Ln2, z.Mul(z).Poly(series...).Mul(z))
}
