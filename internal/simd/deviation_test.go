package simd

import (
	"math"
	"testing"

	"github.com/opkiln/opkiln/internal/memory"
)

func TestDeviationKernels(t *testing.T) {
	const cutoff, delta, floor = 0.5, 1e-9, 1e-10
	eachTable(t, func(tr trial) {
		for n := range longest {
			for _, values := range []func(trial, int) []float64{normals[float64], wholes[float64]} { // wholes has zeros
				b, r := values(tr, n), values(tr, n)

				got, want := [2]Deviation{}, [2]Deviation{NoDeviation(), NoDeviation()}
				tr.table.Deviations(&got, b, r, cutoff, delta)
				addDeviations(want[:], b, r, cutoff, delta)
				expectClose(tr, memory.Cast[float64](got[:]), memory.Cast[float64](want[:]), 1e-14, "deviations of", n)

				var gotBalance, wantBalance [2]Balance
				tr.table.Balances(&gotBalance, b, r, floor)
				addBalances(wantBalance[:], b, r, floor)
				expectClose(tr, memory.Cast[float64](gotBalance[:]), memory.Cast[float64](wantBalance[:]), 1e-14, "balances of", n)

				var divergence [1]float64
				tr.table.Divergence(&divergence, b, r, floor, 0.3, 0.7)
				expectClose(tr, divergence[:], []float64{divergenceGo(b, r, floor, 0.3, 0.7)}, 1e-14, "divergence of", n)
			}
		}
	})
}

func TestDeviationsRevealNonFiniteValues(t *testing.T) {
	eachTable(t, func(tr trial) {
		for at := range 2*widestF64 + 3 {
			for _, pair := range [][2]float64{{math.NaN(), 1}, {1, math.Inf(-1)}, {math.Inf(1), math.Inf(1)}} {
				b, r := normals[float64](tr, 2*widestF64+3), normals[float64](tr, 2*widestF64+3)
				b[at], r[at] = pair[0], pair[1]
				var got [2]Deviation
				tr.table.Deviations(&got, b, r, 1, 0)
				if sum := got[at&1].SumD; sum <= math.MaxFloat64 {
					tr.Fatalf("%v at %d gave SumD = %v", pair, at, sum)
				}
			}
		}
	})
}
