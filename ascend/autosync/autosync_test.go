package autosync_test

import (
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/opkiln/opkiln/ascend"
	"github.com/opkiln/opkiln/ascend/autosync"
	"github.com/opkiln/opkiln/ascend/ir"
	"github.com/opkiln/opkiln/ascend/sim"
	"github.com/opkiln/opkiln/ascend/simtest"
	"github.com/opkiln/opkiln/tensor/numfmt"
)

type (
	local  = ascend.LocalTensor[float32]
	global = ascend.GlobalTensor[float32]
)

var manual = sim.Config{ManualSync: true}

func synchronised(t *testing.T, kind ir.KernelKind, signature string, function any) *ir.Kernel {
	t.Helper()
	k := simtest.Trace(t, kind, signature, function)
	if err := autosync.Insert(k, ir.A2); err != nil {
		t.Fatal(err)
	}
	return k
}

func buffer[T ascend.Element](k *ascend.Builder, pipe ascend.TPipe, pos ascend.TPosition, n int) ascend.LocalTensor[T] {
	b := ascend.NewTBuf(k, "buffer", pos)
	pipe.InitBuffer(b, n*ascend.SizeOf[T]())
	return ascend.Get[T](b)
}

// A drawer makes an arbitrary kernel with no synchronisation, on buffers of four tiles.
type drawer struct {
	*rand.Rand
	k       *ascend.Builder
	n       ascend.Int
	gm      []global
	buffers []local
	indexes []ascend.Int
	toggle  ascend.Var[int32]
}

const tile = 16

func pick[T any](r *rand.Rand, from []T) T { return from[r.IntN(len(from))] }

func (d *drawer) local() local {
	b, i := pick(d.Rand, d.buffers), d.indexes[max(len(d.indexes)-1-d.IntN(4)/3, 0)]
	switch d.IntN(8) {
	case 0:
		return b.From(8 * d.IntN(5))
	case 1:
		return ascend.ChooseTensor(i.Rem(2).Eq(0), b, pick(d.Rand, d.buffers).From(tile))
	case 2:
		return b.From(d.toggle.Get().Mul(tile))
	case 3:
		return b.From(i.Add(d.IntN(2)).Rem(3).Mul(tile))
	}
	return b.From(i.Rem(2).Mul(tile))
}

func (d *drawer) block(depth int, inLoop bool) {
	for range 2 + d.IntN(5) {
		count, i := pick(d.Rand, []int{8, tile, tile, tile, 2 * tile}), pick(d.Rand, d.indexes)
		switch choice := d.IntN(24); {
		case choice < 4:
			ascend.DataCopy[float32, float32](d.local(), pick(d.Rand, d.gm).From(i.Mul(8)), count)
		case choice < 8:
			ascend.DataCopy[float32, float32](d.gm[1].From(i.Mul(8)), d.local(), count)
		case choice < 12:
			ascend.Adds(d.local(), d.local(), 1, count)
		case choice < 13:
			d.local().SetValue(d.IntN(tile), d.local().GetValue(d.IntN(tile)))
		case choice < 14:
			d.toggle.Set(d.toggle.Get().Xor(1))
		case choice < 15 && inLoop:
			d.k.If(i.Eq(d.IntN(4)), pick(d.Rand, []func(){d.k.Break, d.k.Continue, d.k.Return}))
		case depth == 0:
		case choice < 17:
			side := func() { d.block(depth-1, inLoop) }
			d.k.IfElse(i.Rem(3).Eq(d.IntN(3)), side, pick(d.Rand, []func(){side, nil}))
		default:
			for index := range d.k.Range(d.n.Sub(d.IntN(2))) {
				d.indexes = append(d.indexes, index)
				d.block(depth-1, true)
				d.indexes = d.indexes[:len(d.indexes)-1]
			}
		}
	}
}

func TestRandomKernelsHaveNoHazardLeft(t *testing.T) {
	tokens := 0
	for seed := range uint64(100) {
		function := func(k *ascend.Builder, x, y global, n ascend.Int) {
			d := &drawer{Rand: rand.New(rand.NewPCG(seed, 1)), k: k, n: n, gm: []global{x, y}, indexes: []ascend.Int{n}}
			d.toggle = ascend.NewVar[int32](k, "toggle", 0)
			pipe := ascend.NewTPipe(k)
			for range 2 + d.IntN(5) {
				d.buffers = append(d.buffers, buffer[float32](k, pipe, ascend.VecCalc, 4*tile))
				ascend.Duplicate(d.buffers[len(d.buffers)-1], len(d.buffers), 4*tile)
			}
			d.block(3, false)
		}
		before, after := simtest.Trace(t, ascend.Vector, "k(x, y, n)", function), synchronised(t, ascend.Vector, "k(x, y, n)", function)
		for op := range after.Body.All() {
			if op.Call == ir.SetFlag && !op.Args[1].IsConstant() {
				tokens++
			}
		}
		for _, n := range []int{0, 1, 2, 4} {
			x, want, got := make([]float32, 128), make([]float32, 128), make([]float32, 128)
			for i := range x {
				x[i] = float32(i)
			}
			reference, _ := sim.Run(nil, before, manual, sim.Input(x), sim.Input(want), n) // in program order, whatever its hazards
			report, _ := sim.Run(nil, after, manual, sim.Input(x), sim.Input(got), n)
			// No order helps an instruction whose own operands overlap.
			left := slices.DeleteFunc(report.Findings, func(f *sim.Finding) bool { return f.Kind == sim.Overlap })
			if len(left) > 0 || !reference.Finished || !report.Finished || !slices.Equal(got, want) {
				t.Fatalf("seed %d with n = %d: %v\n%v", seed, n, left, after)
			}
		}
	}
	if tokens < 5 {
		t.Errorf("only %d flags have an id for each buffer", tokens)
	}
}

func TestDoubleBufferingIsKept(t *testing.T) {
	const size, tiles = 4096, 40
	type chooser func(i, toggle ascend.Int, both, other local) local
	cycles := func(choose chooser) (all, busiest int64) {
		kernel := synchronised(t, ascend.Vector, "k(x, y, n)", func(k *ascend.Builder, x, y global, n ascend.Int) {
			pipe, toggle := ascend.NewTPipe(k), ascend.NewVar[int32](k, "toggle", 0)
			var b [4]local
			for i := range b {
				b[i] = buffer[float32](k, pipe, ascend.VecCalc, 2*size)
			}
			for i := range k.Range(n.CeilDiv(size)) {
				side, count := toggle.Get(), n.Sub(i.Mul(size)).Min(size)
				in, out := choose(i, side, b[0], b[1]), choose(i, side, b[2], b[3])
				ascend.DataCopy[float32, float32](in, x.From(i.Mul(size)), count)
				ascend.Adds(in, in, 1, count)
				ascend.Adds(out, in, 1, count)
				ascend.DataCopy[float32, float32](y.From(i.Mul(size)), out, count)
				toggle.Set(side.Xor(1))
			}
		})
		report := simtest.Run(t, kernel, manual, sim.Input(make([]float32, size*tiles)), sim.Output(make([]float32, size*tiles)), size*tiles-8)
		_, busiest = report.Busiest()
		return report.Cycles, busiest
	}
	single, _ := cycles(func(_, _ ascend.Int, both, _ local) local { return both })
	for name, choose := range map[string]chooser{
		"remainder": func(i, _ ascend.Int, both, _ local) local { return both.From(i.Rem(2).Mul(size)) },
		"toggle":    func(_, toggle ascend.Int, both, _ local) local { return both.From(toggle.Mul(size)) },
		"choice":    func(i, _ ascend.Int, a, b local) local { return ascend.ChooseTensor(i.And(1).Eq(0), a, b) },
	} {
		all, busiest := cycles(choose)
		if t.Log(name, all, busiest, single); all > busiest*11/10 || all > single*3/4 {
			t.Errorf("%s takes %d cycles, its busiest pipe %d, and one buffer %d", name, all, busiest, single)
		}
	}
}

func TestTheCubesPipesOverlap(t *testing.T) {
	type half = numfmt.Float16
	const side, area, steps = 64, 64 * 64, 12
	run := func(buffers, n int) int64 {
		kernel := synchronised(t, ascend.Cube, "k(x, y, n)", func(k *ascend.Builder, x ascend.GlobalTensor[half], y global, n ascend.Int) {
			pipe := ascend.NewTPipe(k)
			var pairs [3][2]ascend.LocalTensor[half]
			for i, pos := range []ascend.TPosition{ascend.A1, ascend.A2, ascend.B2} {
				pairs[i] = [2]ascend.LocalTensor[half]{buffer[half](k, pipe, pos, area), buffer[half](k, pipe, pos, area)}
			}
			sum := buffer[float32](k, pipe, ascend.CO1, area)
			for round := range k.Range(2) {
				for i := range k.Range(n) {
					own := func(p int) ascend.LocalTensor[half] {
						return ascend.ChooseTensor(i.Rem(2).Eq(0), pairs[p][0], pairs[p][buffers-1])
					}
					ascend.DataCopy[half, half](own(0), x.From(i.Mul(area)), area)
					ascend.LoadData(own(1), own(0), ascend.LoadData2DParams{RepeatTimes: area / 256, SrcStride: 1})
					ascend.LoadData(own(2), own(0), ascend.LoadData2DParams{RepeatTimes: area / 256, SrcStride: 1})
					ascend.Mmad(sum, own(1), own(2), ascend.MmadParams{M: side, N: side, K: side, CmatrixInitVal: i.Eq(0)})
				}
				k.If(n.Gt(0), func() {
					params := ascend.FixpipeParamsV220{NSize: side, MSize: side, SrcStride: side, DstStride: side}
					ascend.Fixpipe(y.From(round.Mul(area)), sum, params, ascend.CfgRowMajor)
				})
			}
		})
		y := make([]float32, 2*area)
		report := simtest.Run(t, kernel, manual, sim.Input(slices.Repeat([]half{numfmt.ToFloat16(1.0)}, steps*area)), sim.Output(y), n)
		if got := y[len(y)-1]; got != float32(n*side) {
			t.Errorf("the sum of %d steps is %v", n, got)
		}
		return report.Cycles
	}
	run(2, 0)
	run(2, 1)
	if one, two := run(1, steps), run(2, steps); two > one*9/10 {
		t.Errorf("two buffers take %d cycles, and one %d", two, one)
	}
}
