package simd

import (
	"math"
	"math/big"
	"slices"
	"testing"
)

func TestInt32Maps(t *testing.T) {
	eachTable(t, func(tr trial) {
		value := func() int32 { return []int32{math.MinInt32, -1, int32(tr.Uint32()), int32(tr.Uint32())}[tr.IntN(4)] }
		for n := range longest {
			a, b, c, got, want := draw(tr, n, value), draw(tr, n, value), draw(tr, n, value), draw(tr, n, value), make([]int32, n)
			p := &[3]int32{value(), value(), value()}
			for f, plain := range tr.plain.Int32Map {
				if plain == nil {
					continue
				}
				tr.table.Int32Map[f](got, a, b, c, p)
				if plain(want, a, b, c, p); !slices.Equal(got, want) {
					tr.Fatalf("formula %d of %d values: got %v, want %v", f, n, got, want)
				}
			}
		}
	})
}

// preciseGELU takes back the rounding of erfc's argument, which in the tail is worth hundreds of ULP.
func preciseGELU(x float64) float64 {
	const head = 0x1.6a09e667f3bcdp-1
	if math.IsNaN(x) || math.Abs(x) > 40 {
		return max(x, 0)
	}
	z := float64(-x * head)
	lost := math.FMA(-x, head, -z) - x*(1/math.Sqrt2-head)
	return x * (math.Erfc(z) - lost*(2/math.SqrtPi)*math.Exp(-z*z)) / 2
}

func TestFloat64GELU(t *testing.T) {
	x, tables := wideSamples(5), allTables()
	for i := range 25_000 {
		x = append(x, float64(i)/499-40)
	}
	got := make([]float64, len(x))
	for _, table := range tables[:len(tables)-1] {
		table.F64.Map[GELU](got, x, nil, nil, nil)
		for i, v := range x {
			// The bound includes the errors of package math, whose erfc is subnormal before the result is.
			if want := preciseGELU(v); wideULPs(got[i], want) > 6 && !(math.Abs(got[i]-want) < 0x1p-1066) {
				t.Fatalf("%s: GELU of %v is %v, want %v", table.Level, v, got[i], want)
			}
		}
	}
}

var preciseLnOfTwo = preciseLog(2)

// preciseLgamma steps up to where a few terms of Stirling's series suffice. math.Lgamma is hundreds of ULP off near 1.2.
func preciseLgamma(x float64) float64 {
	log := func(v *big.Float) *big.Float {
		mantissa := precise(0)
		power := precise(float64(v.MantExp(mantissa)))
		head, _ := mantissa.Abs(mantissa).Float64()
		rest := mantissa.Quo(mantissa, precise(head)).Sub(mantissa, precise(1))
		return power.Mul(power, preciseLnOfTwo).Add(power, preciseLog(head)).Add(power, rest)
	}
	z, product := precise(x), precise(1)
	for ; z.Cmp(precise(200)) < 0; z.Add(z, precise(1)) {
		product.Mul(product, z)
	}
	sum, _ := precise(0).SetString("0.918938533204672741780329736405617639861") // ln(2π)/2
	term := precise(0).Sub(z, precise(0.5))
	sum.Add(sum, term.Mul(term, log(z))).Sub(sum, z).Sub(sum, log(product))
	power := precise(0).Set(z)
	for _, divisor := range []float64{12, -360, 1260, -1680, 1188, -360360.0 / 691} {
		sum.Add(sum, term.Quo(precise(1), term.Mul(power, precise(divisor))))
		power.Mul(power, z).Mul(power, z)
	}
	y, _ := sum.Float64()
	return y
}

func TestFloat64Lgamma(t *testing.T) {
	x, tables := wideSamples(6)[:600], allTables()
	for i := range 250 {
		x = append(x, float64(i)/17-8, float64(i)/2-60)
	}
	got := make([]float64, 1)
	for i, v := range x {
		want := Evaluate(Lgamma, v, 0, 0, [3]float64{})
		if want != 0 && math.Abs(want) <= math.MaxFloat64 && v > -800 {
			want = preciseLgamma(v)
		}
		for _, table := range tables[:len(tables)-1] {
			table.F64.Map[Lgamma](got, x[i:], nil, nil, nil)
			if cancels := v < -2 && math.Abs(got[0]-want) < 2e-15; wideULPs(got[0], want) > 4 && !cancels {
				t.Errorf("%s: lgamma of %v is %v, want %v", table.Level, v, got[0], want)
			}
		}
	}
}
