package simd

import (
	"math"
	"testing"
)

func TestGateOfInfinities(t *testing.T) {
	eachTable(t, func(tr trial) {
		gates := []float32{float32(math.NaN()), float32(math.Inf(1)), float32(math.Inf(-1))}
		for gate := float32(-100); gate < 100; gate += 0.25 {
			gates = append(gates, gate)
		}
		for _, sign := range []int{1, -1} {
			values := draw(tr, len(gates), func() float32 { return float32(math.Inf(sign)) })
			got, want := make([]float32, len(gates)), make([]float32, len(gates))
			tr.table.F32.Map[Gate](got, values, gates, nil, new([3]float32))
			tr.plain.F32.Map[Gate](want, values, gates, nil, new([3]float32))
			for i := range want {
				if ulps(got[i], float64(want[i])) != 0 {
					tr.Fatalf("%v gated by %v is %v, want %v", values[i], gates[i], got[i], want[i])
				}
			}
		}
	})
}

func TestGateIgnoresItsNeighbours(t *testing.T) {
	eachTable(t, func(tr trial) {
		const n = 500
		values := draw(tr, n, func() float32 { return float32(tr.NormFloat64()) * 1e30 })
		gates := draw(tr, n, func() float32 { return float32(tr.NormFloat64()) * 50 })
		together, alone := make([]float32, n), make([]float32, 1)
		tr.table.F32.Map[Gate](together, values, gates, nil, new([3]float32))
		for i := range together {
			if tr.table.F32.Map[Gate](alone, values[i:], gates[i:], nil, new([3]float32)); alone[0] != together[i] {
				tr.Fatalf("%v gated by %v is %v alone, and %v among others", values[i], gates[i], alone[0], together[i])
			}
		}
	})
}
