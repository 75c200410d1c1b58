package simd

import (
	"math"
	"math/big"
	"math/rand/v2"
	"testing"

	"github.com/opkiln/opkiln/internal/fmath"
)

// wideULPs is ulps for a float64. It is infinite unless both values are finite or both the same.
func wideULPs(got, want float64) float64 {
	switch {
	case got == want, math.IsNaN(got) && math.IsNaN(want):
		return 0
	case math.IsNaN(got - want), math.IsInf(got-want, 0):
		return math.Inf(1)
	}
	return math.Abs(got-want) / math.Ldexp(1, max(math.Ilogb(want), -1022)-52)
}

// wideSamples returns the special values, then values of every exponent, near 1, and all over the range of exp.
func wideSamples(seed uint64) (x []float64) {
	for _, v := range []float64{0, 0x1p-1074, 0x1p-1022, 0.5, 0.75, 1, 1.5, 2, 3, 709.7, 709.8, 745, 746, math.MaxFloat64, math.Inf(1), math.NaN()} {
		x = append(x, v, -v)
	}
	r := rand.New(rand.NewPCG(seed, 2))
	for range 20_000 {
		x = append(x, math.Float64frombits(r.Uint64()), math.Float64frombits(r.Uint64()>>(12+r.IntN(52))),
			1+math.Ldexp(r.NormFloat64(), -r.IntN(50)), 3*r.NormFloat64(), 1500*r.Float64()-750)
	}
	return x
}

func TestFloat64MapsAgreeWithPackageMath(t *testing.T) {
	// The bounds include the errors of package math, which are about as large as the kernels'.
	bounds := map[Formula]float64{
		Log: 1, Log2: 2, Log10: 3, Sigmoid: 4, LogSigmoid: 4, SiLU: 4, Tanh: 4, GELUTanh: 4, Gate: 4, ELU: 3, HardSwish: 2,
	}
	a, b, c := wideSamples(1), wideSamples(2), wideSamples(3)
	p := [3]float64{0.5, 2, 1}
	got := make([]float64, len(a))
	for _, table := range allTables() {
		for f := range formulaCount {
			if f == GELU || f == Lgamma { // they have a test of their own
				continue
			}
			table.F64.Map[f](got, a, b, c, &p)
			worst, at := 0.0, 0
			for i := range got {
				want := Evaluate(f, a[i], b[i], c[i], p)
				if (f == SiLU || f == GELUTanh || f == Gate) && math.Abs((got[i]-want)/a[i]) <= 0x1p-1073 {
					continue // a magnifies the last place of a subnormal σ
				}
				if e := wideULPs(got[i], want); e > worst {
					worst, at = e, i
				}
			}
			if worst > bounds[f] {
				t.Errorf("%s: formula %d of %v, %v and %v is %v, %g ULP off", table.Level, f, a[at], b[at], c[at], got[at], worst)
			}
		}
	}
}

func precise(x float64) *big.Float { return big.NewFloat(x).SetPrec(200) }

// preciseExp squares the series of a small fraction of x.
func preciseExp(x *big.Float) *big.Float {
	const halvings = 24
	small, sum := precise(0).SetMantExp(x, -halvings), precise(1)
	for n := 10.0; n > 0; n-- {
		sum.Mul(sum, small).Quo(sum, precise(n)).Add(sum, precise(1))
	}
	for range halvings {
		sum.Mul(sum, sum)
	}
	return sum
}

// preciseLog takes two steps of Newton's method from package math's result.
func preciseLog(x float64) *big.Float {
	y := precise(fmath.Log(x))
	for range 2 {
		step := precise(x)
		y.Add(y, step.Quo(step, preciseExp(y)).Sub(step, precise(1)))
	}
	return y
}

func TestFloat64LogAndExpAreWithinTwoULP(t *testing.T) {
	logarithm := func(base *big.Float) func(float64) *big.Float {
		return func(x float64) *big.Float { return precise(0).Quo(preciseLog(x), base) }
	}
	positive := func(x float64) bool { return x > 0 && x <= math.MaxFloat64 }
	cases := map[Formula]struct {
		covers func(float64) bool
		exact  func(float64) *big.Float
	}{
		Log: {positive, preciseLog}, Log2: {positive, logarithm(preciseLog(2))}, Log10: {positive, logarithm(preciseLog(10))},
		// Here σ(x) is e^x to 80 bits.
		Sigmoid: {func(x float64) bool { return x < -56 && x > -800 }, func(x float64) *big.Float { return preciseExp(precise(x)) }},
	}
	x, tables := wideSamples(4)[:4000], allTables()
	for f, c := range cases {
		worst, got := 0.0, make([]float64, 1)
		for i := range x {
			if !c.covers(x[i]) {
				continue
			}
			exact := c.exact(x[i])
			want, _ := exact.Float64()
			for _, table := range tables[:len(tables)-1] {
				table.F64.Map[f](got, x[i:], nil, nil, nil)
				miss := precise(got[0])
				ulps, _ := miss.SetMantExp(miss.Sub(miss, exact), 52-max(math.Ilogb(want), -1022)).Float64()
				worst = max(worst, math.Abs(ulps))
			}
		}
		if t.Logf("formula %d: %.2f ULP", f, worst); worst > 2 {
			t.Errorf("formula %d is over 2 ULP", f)
		}
	}
}
