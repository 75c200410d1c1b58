package simd

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"
)

func TestUniforms(t *testing.T) {
	const modulus = 1<<31 - 1
	edges := []float64{1, 2, 1<<24 + 2, 1<<24 + 4, 1 << 30, modulus - 128, modulus - 63, modulus - 62, modulus - 1}
	ranges := [][2]float32{{1, 0}, {0.3, -0.1}, {-7e-42, 1e-40}, {math.MaxFloat32, math.MaxFloat32}}
	eachTable(t, func(tr trial) {
		random := rand.New(rand.NewPCG(1, 2))
		for n := range longest {
			leaps, got, want := normals[float64](tr, n), normals[float64](tr, n), make([]float64, n)
			for i := range leaps {
				leaps[i] = float64(1 + random.IntN(modulus-1))
			}
			copy(leaps, edges)
			for _, state := range append(edges, float64(1+random.IntN(modulus-1))) {
				for _, r := range ranges {
					tr.table.Uniforms(got, leaps, state, float64(r[0]), float64(r[1]))
					if uniformsGo(want, leaps, state, float64(r[0]), float64(r[1])); !slices.Equal(got, want) {
						tr.Fatalf("state %v, width and lo %v: got %v, want %v", state, r, got, want)
					}
				}
			}
		}
	})
}
