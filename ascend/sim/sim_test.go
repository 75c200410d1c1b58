package sim_test

import (
	"context"
	"errors"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/opkiln/opkiln/ascend"
	"github.com/opkiln/opkiln/ascend/ir"
	"github.com/opkiln/opkiln/ascend/sim"
	"github.com/opkiln/opkiln/ascend/simtest"
	"github.com/opkiln/opkiln/compute"
)

func TestSoundKernelsHaveNoFindings(t *testing.T) {
	for name, sound := range map[string]struct {
		kind   ir.KernelKind
		config sim.Config
		body   func(k rig)
		want   []float32 // at the start of z
	}{
		"the compiler orders scalars and vectors": {ascend.Vector, sim.Config{}, func(k rig) {
			ascend.DataCopy(k.scratch, k.x, 8)
			k.scratch.SetValue(0, k.scratch.GetValue(7))
			ascend.Add(k.scratch, k.scratch, k.scratch, 8)
			ascend.Add(k.scratch, k.scratch, k.scratch, 8)
			k.z.SetValue(0, k.scratch.GetValue(0))
		}, []float32{28}},
		"flags by hand": {ascend.Vector, sim.Config{ManualSync: true}, func(k rig) {
			ascend.DataCopy(k.scratch, k.x, 8)
			k.SetFlag(ascend.MTE2ToS, 0)
			k.WaitFlag(ascend.MTE2ToS, 0)
			k.scratch.SetValue(0, 9)
			id := k.pipe.AllocEventID(ascend.SToMTE3)
			k.SetFlag(ascend.SToMTE3, id)
			k.WaitFlag(ascend.SToMTE3, id)
			k.pipe.ReleaseEventID(ascend.SToMTE3, id)
			ascend.DataCopy(k.z, k.scratch, 8)
		}, []float32{9, 1}},
		"bursts through a bound queue of depth 0": {ascend.Vector, sim.Config{}, func(k rig) {
			k.pipe.Reset()
			q := ascend.NewTQueBind[float32](k.Builder, "through", ascend.VecIn, ascend.VecOut, 0)
			k.pipe.InitQueue(q, 1, 64)
			for i := range k.Range(2) {
				t := q.AllocTensor()
				ascend.DataCopy(t, k.x.From(i), ascend.DataCopyParams{BlockCount: 2, BlockLen: 1, SrcStride: 3})
				q.EnQue(t)
				t = q.DeQue()
				ascend.DataCopyPad(k.z.From(i.Mul(4)), t, ascend.DataCopyParams{BlockCount: 2, BlockLen: 8})
				q.FreeTensor(t)
			}
		}, []float32{0, 1, 32, 33, 1, 2, 33, 34}},
		"every id that a TPipe hands out": {ascend.Vector, sim.Config{}, func(k rig) {
			for range k.Range(ir.EventIDs) {
				id := k.pipe.AllocEventID(ascend.SToV)
				k.SetFlag(ascend.SToV, id)
				k.WaitFlag(ascend.SToV, id)
				k.z.SetValue(0, ascend.As[float32](id))
			}
		}, []float32{7}},
		"InitSocState and Reset end the modes": {ascend.Vector, sim.Config{}, func(k rig) {
			ascend.SetAtomicAdd[float32](k.Builder)
			ascend.SetMaskCount(k.Builder)
			ascend.InitSocState(k.Builder)
			ascend.Duplicate(k.scratch, 3, 64, 1, 1, 8)
			k.PipeBarrier(ascend.PipeAll)
			ascend.DataCopy(k.z, k.scratch, 8)
			ascend.SetAtomicMax[float32](k.Builder)
			k.pipe.Reset()
		}, []float32{3, 3}},
		"padding": {ascend.Vector, sim.Config{}, func(k rig) {
			three := ascend.DataCopyExtParams{BlockLen: 12}
			ascend.DataCopyPad(k.scratch, k.x.From(5), three, ascend.DataCopyPadExtParams{IsPad: true, LeftPadding: 2, PaddingValue: -1})
			ascend.DataCopyPad(k.scratch.From(8), k.x.From(5), three, ascend.DataCopyPadExtParams{IsPad: true, PaddingValue: -1})
			k.PipeBarrier(ascend.PipeAll)
			ascend.DataCopy(k.z, k.scratch, 16)
		}, []float32{-1, -1, 5, 6, 7, -1, -1, -1, 5, 6, 7, 5, 5}},
		"padding from the register": {ascend.Vector, sim.Config{}, func(k rig) {
			ascend.SetPadValue[float32](k.Builder, 4)
			ascend.DataCopyPad(k.scratch, k.x, ascend.DataCopyParams{BlockLen: 8}, ascend.DataCopyPadParams{RightPadding: 1})
			k.PipeBarrier(ascend.PipeAll)
			ascend.DataCopy(k.z, k.scratch, 8)
		}, []float32{0, 1, 4, 4}},
		"atomic sums after a barrier": {ascend.MixVector, sim.Config{Blocks: 40}, func(k rig) {
			k.load(k.x)
			k.If(k.GetBlockIdx().Eq(39), func() { ascend.DataCopy(k.z, k.scratch, 64) })
			k.SyncAll(true)
			ascend.SetAtomicAdd[float32](k.Builder)
			ascend.DataCopy(k.z, k.scratch, 64)
			ascend.SetAtomicNone(k.Builder)
		}, []float32{0, 41, 82}},
		"from the cube core through flags": {ascend.Mix, sim.Config{}, func(k rig) {
			l1 := ascend.NewLocalTensor[float32](k.Builder, ascend.A1, 0, 64)
			ascend.DataCopy(l1, k.x.From(8), 64)
			k.PipeBarrier(ascend.PipeAll)
			ascend.DataCopy(k.z.From(128), l1, 64)
			k.IfElse(k.IsAIC(), func() { k.CrossCoreSetFlag(ascend.BetweenTwoKinds, ascend.PipeMTE3, 1) }, func() { k.CrossCoreWaitFlag(1) })
			k.load(k.z.From(128))
			ascend.DataCopy(k.z.From(k.GetBlockIdx().Mul(64)), k.scratch, 64)
		}, []float32{8, 9}},
		"one cache line in turn": {ascend.MixVector, sim.Config{Blocks: 3}, func(k rig) {
			for turn := range k.Range(k.GetBlockNum()) {
				k.If(turn.Eq(k.GetBlockIdx()), func() {
					k.z.SetValue(turn, ascend.As[float32](turn).Add(0.5))
					ascend.DataCacheCleanAndInvalid(ascend.SingleCacheLine, k.z)
				})
				k.SyncAll(true)
			}
		}, []float32{0.5, 1.5, 2.5}},
	} {
		t.Run(name, func(t *testing.T) {
			z := make([]float32, 256)
			simtest.Run(t, traceRig(t, sound.kind, sound.body), sound.config, sim.Input(counting(256)), sim.Output(z))
			if !slices.Equal(z[:len(sound.want)], sound.want) {
				t.Errorf("got %v, expected %v", z[:len(sound.want)], sound.want)
			}
		})
	}
}

func TestScalarsAndTilings(t *testing.T) {
	type tiling struct {
		Pair [2]ascend.Int
		Cube ascend.TCubeTiling
	}
	kernel := simtest.Trace(t, ascend.Vector, "scalars(out, t, f)", func(k *ascend.Builder, out ascend.GlobalTensor[int64], t tiling, f ascend.Float) {
		x, y := t.Pair[0], t.Pair[1]
		steps, n := ascend.NewVar[int32](k, "steps", 0), ascend.NewVar[int32](k, "n", ascend.As[int32](t.Cube.BaseM))
		for range k.While(func() ascend.Bool { return ascend.Const[bool](k, true) }) {
			k.If(n.Eq(1), k.Break)
			n.Set(ascend.Choose[int32](n.And(1).Eq(0), n.Shr(1), n.Mul(3).Add(1)))
			steps.Set(steps.Add(1))
		}
		out.SetShapeInfo(ascend.ShapeInfo{ShapeDim: 2, Shape: [8]ascend.Value{3, y}})
		for i, value := range []ascend.Value{
			x.Div(y), x.Rem(y), x.Shr(1), x.Neg().AlignUp(4), x.Not(), x.Max(y), ascend.As[uint8](x), ascend.As[uint32](y).Sub(3),
			ascend.As[uint32](x).Gt(5), f.Mul(-2), ascend.Bitcast[int16](ascend.As[ascend.Half](f)), steps, out.GetShapeInfo().Shape[1],
		} {
			out.SetValue(i, ascend.As[int64](value))
		}
	})
	host := struct {
		Pair []int
		Cube ascend.TCubeTiling
	}{[]int{-7, 2}, ascend.TCubeTiling{BaseM: 27}}
	got := make([]int64, 13)
	simtest.Run(t, kernel, sim.Config{}, sim.Output(got), host, 1.75)
	if diff := cmp.Diff([]int64{-3, -1, -4, 8, 6, 2, 249, 1<<32 - 1, 1, -3, 0x3f00, 111, 2}, got); diff != "" {
		t.Error(diff)
	}
}

func TestAllocatorAndSoftBarrier(t *testing.T) {
	kernel := simtest.Trace(t, ascend.Vector, "rotate(flags, z)", func(k *ascend.Builder, flags, z ascend.GlobalTensor[int32]) {
		ub := ascend.NewLocalMemAllocator(k, ascend.MemUB)
		work, t := ascend.Alloc[int32](ub, ascend.VecCalc, 32), ascend.Alloc[int32](ub, ascend.VecCalc, 8)
		t.SetValue(0, k.GetBlockIdx().Add(ascend.As[int32](ub.GetCurAddr())))
		ascend.DataCopyPad(z.From(k.GetBlockIdx()), t, ascend.DataCopyExtParams{BlockLen: 4})
		k.SyncAllSoft(flags, work, 0)
		t.SetValue(0, z.GetValue(k.GetBlockIdx().Add(1).Rem(4)))
		ascend.DataCopyPad(z.From(k.GetBlockIdx().Add(4)), t, ascend.DataCopyExtParams{BlockLen: 4})
	})
	z := make([]int32, 8)
	simtest.Run(t, kernel, sim.Config{Blocks: 4}, sim.Input(make([]int32, 32)), sim.Output(z))
	if want := []int32{161, 162, 163, 160}; !slices.Equal(z[4:], want) {
		t.Errorf("got %v, expected %v", z[4:], want)
	}
}

func TestRunRefusesBadLaunches(t *testing.T) {
	kernel, x := traceRig(t, ascend.Vector, func(rig) {}), make([]float32, 8)
	for want, args := range map[string][]any{
		"takes 2 arguments":           {sim.Input(x)},
		"expected a sim.Buffer":       {x, x},
		"expected float32, got int32": {sim.Input(x), sim.Input([]int32{1})},
		"overlaps part":               {sim.Input(x), sim.Input(x[1:])},
	} {
		if _, err := sim.Run(nil, kernel, sim.Config{}, args...); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("expected an error with %q, got %v", want, err)
		}
	}
}

func TestCancellationStopsALoop(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	kernel := traceRig(t, ascend.Vector, func(k rig) {
		for range k.While(k.IsAIV) {
			k.x.GetValue(0)
		}
	})
	x := sim.Input(counting(8))
	_, err := sim.Run(&compute.Context{Cancel: ctx}, kernel, sim.Config{Blocks: 3, Observe: func(sim.Access) { cancel() }}, x, x)
	if !errors.Is(err, context.Canceled) {
		t.Errorf("got %v", err)
	}
}
