package ascend_test

import (
	"math/rand/v2"
	"testing"

	"github.com/opkiln/opkiln/ascend"
	"github.com/opkiln/opkiln/ascend/sim"
	"github.com/opkiln/opkiln/ascend/simtest"
	"github.com/opkiln/opkiln/tensor/numfmt"
)

func checkAdd[T ascend.Element](t *testing.T, number func(float64) T) {
	kernel := simtest.Trace(t, ascend.Vector, "add(x, y, z, n)", add[T])
	random := rand.New(rand.NewPCG(1, 2))
	for _, n := range []int{0, 1, 7, 4095, 4096, 4097, random.IntN(300_000)} {
		x, y, z, want := make([]T, n), make([]T, n), make([]T, n), make([]T, n)
		for i := range x {
			a, b := float64(random.IntN(4000)/2-1000), float64(random.IntN(4000)/2)
			x[i], y[i], want[i] = number(a), number(b), number(a+b)
		}
		config := sim.Config{Blocks: 1 + random.IntN(60), ManualSync: random.IntN(2) == 0}
		simtest.Run(t, kernel, config, sim.Input(x), sim.Input(y), sim.Output(z), n)
		simtest.Run(t, kernel, config, sim.Input(x), sim.Input(y), sim.Output(x), n)
		for i := range want {
			if z[i] != want[i] || x[i] != want[i] {
				t.Fatalf("element %d of %d is %v, and %v in place; expected %v", i, n, z[i], x[i], want[i])
			}
		}
	}
}

func TestAddIsRightForAnySize(t *testing.T) {
	checkAdd(t, func(x float64) float32 { return float32(x) })
	checkAdd(t, numfmt.ToFloat16)
	checkAdd(t, func(x float64) int16 { return int16(x) })
	checkAdd(t, func(x float64) int32 { return int32(x) })
}

func TestDoubleBufferingOverlapsThePipes(t *testing.T) {
	const n = 1 << 18
	x := sim.Input(make([]float32, n))
	kernel := simtest.Trace(t, ascend.Vector, "add(x, y, z, n)", add[float32])
	report := simtest.Run(t, kernel, sim.Config{Timeline: true}, x, x, sim.Output(make([]float32, n)), n)
	if _, busy := report.Busiest(); report.Cycles < busy || report.Cycles > busy*11/10 {
		t.Errorf("the kernel takes %d cycles, and its busiest pipe %d", report.Cycles, busy)
	}
	if got, want := len(report.Timeline), 4*n/4096; got != want {
		t.Errorf("the timeline has %d instructions, expected %d", got, want)
	}
}

func BenchmarkAdd16M(b *testing.B) {
	const n = 16 << 20
	x, y, z := make([]float32, n), make([]float32, n), make([]float32, n)
	for i := range x {
		x[i], y[i], z[i] = float32(i), 1, 1
	}
	kernel := simtest.Trace(b, ascend.Vector, "add(x, y, z, n)", add[float32])
	for b.Loop() {
		simtest.Run(b, kernel, sim.Config{Blocks: 48}, sim.Input(x), sim.Input(y), sim.Output(z), n)
	}
}
