package sim_test

import (
	"testing"

	"github.com/opkiln/opkiln/ascend"
	"github.com/opkiln/opkiln/ascend/ir"
	"github.com/opkiln/opkiln/ascend/sim"
	"github.com/opkiln/opkiln/ascend/simtest"
)

// A rig is what most of these kernels start with: 256 floats in and out, and buffers of 64.
type rig struct {
	*ascend.Builder
	x, z    ascend.GlobalTensor[float32]
	pipe    ascend.TPipe
	in, out ascend.TQue[float32]
	scratch ascend.LocalTensor[float32]
}

func traceRig(t *testing.T, kind ir.KernelKind, body func(k rig)) *ir.Kernel {
	return simtest.Trace(t, kind, "rig(x, z)", func(k *ascend.Builder, x, z ascend.GlobalTensor[float32]) {
		r := rig{Builder: k, x: x, z: z, pipe: ascend.NewTPipe(k)}
		r.in, r.out = ascend.NewTQue[float32](k, "in", ascend.VecIn, 1), ascend.NewTQue[float32](k, "out", ascend.VecOut, 1)
		buf := ascend.NewTBuf(k, "scratch", ascend.VecCalc)
		r.pipe.InitQueue(r.in, 1, 256)
		r.pipe.InitQueue(r.out, 2, 256)
		r.pipe.InitBuffer(buf, 256)
		r.scratch = ascend.Get[float32](buf)
		body(r)
	})
}

// load fills scratch, for every pipe to see.
func (k rig) load(from ascend.GlobalTensor[float32]) {
	k.PipeBarrier(ascend.PipeAll)
	ascend.DataCopy(k.scratch, from, 64)
	k.PipeBarrier(ascend.PipeAll)
}

func counting(n int) []float32 {
	x := make([]float32, n)
	for i := range x {
		x[i] = float32(i)
	}
	return x
}

var twoBlocks = sim.Config{Blocks: 2}

var planted = map[string]struct {
	kind   sim.Kind
	config sim.Config
	body   func(k rig)
}{
	"past a buffer": {kind: sim.OutOfBounds, body: func(k rig) {
		ascend.DataCopy(k.scratch, k.x, 72) // bug
	}},
	"past GM on the last core": {kind: sim.OutOfBounds, config: sim.Config{Blocks: 5}, body: func(k rig) {
		ascend.DataCopy(k.scratch, k.x.From(k.GetBlockIdx().Mul(64)), 64) // bug
	}},
	"a gap that is taken for a pitch": {kind: sim.OutOfBounds, body: func(k rig) {
		ascend.DataCopy(k.scratch, k.x, ascend.DataCopyParams{BlockCount: 8, BlockLen: 1, SrcStride: 4}) // bug
	}},
	"UB is full": {kind: sim.Capacity, body: func(k rig) {
		k.pipe.InitQueue(ascend.NewTQue[float32](k.Builder, "big", ascend.VecIn, 1), 2, 96<<10) // bug
	}},
	"nine buffers in rotation": {kind: sim.Capacity, body: func(k rig) {
		q := ascend.NewTQue[float32](k.Builder, "many", ascend.VecIn, 1)
		k.pipe.InitQueue(q, 9, 32)
		for range k.Range(9) {
			q.FreeTensor(q.AllocTensor()) // bug
		}
	}},
	"a start inside a block": {kind: sim.Misaligned, body: func(k rig) {
		ascend.DataCopy(k.scratch.From(4), k.x, 8) // bug
	}},
	"a tail": {kind: sim.RoundedDown, body: func(k rig) {
		ascend.DataCopy(k.scratch, k.x, 61) // bug
	}},
	"the last tile's leftovers": {kind: sim.Uninitialised, body: func(k rig) {
		for i := range k.Range(2) {
			t := k.in.AllocTensor()
			ascend.DataCopy(t, k.x, i.Mul(-8).Add(64))
			k.in.EnQue(t)
			t = k.in.DeQue()
			ascend.Add(k.scratch, t, t, 64) // bug
			k.in.FreeTensor(t)
		}
	}},
	"padding without a value": {kind: sim.Uninitialised, body: func(k rig) {
		ascend.DataCopyPad(k.scratch, k.x, ascend.DataCopyExtParams{BlockLen: 20}, ascend.DataCopyPadExtParams{RightPadding: 3})
		k.scratch.GetValue(4)
		k.scratch.GetValue(5) // bug
	}},
	"an atomic sum into a fresh output": {kind: sim.Uninitialised, body: func(k rig) {
		k.load(k.x)
		ascend.SetAtomicAdd[float32](k.Builder)
		ascend.DataCopy(k.z, k.scratch, 64) // bug
		ascend.SetAtomicNone(k.Builder)
	}},
	"a freed tensor": {kind: sim.UseAfterFree, body: func(k rig) {
		t := k.in.AllocTensor()
		k.in.FreeTensor(t) // cause
		k.in.AllocTensor()
		ascend.DataCopy(t, k.x, 64) // bug
	}},
	"an empty queue": {kind: sim.QueueMisuse, body: func(k rig) {
		k.in.DeQue() // bug
	}},
	"beyond the depth": {kind: sim.QueueMisuse, body: func(k rig) {
		k.out.EnQue(k.out.AllocTensor()) // cause
		k.out.EnQue(k.out.AllocTensor()) // bug
	}},
	"another queue's tensor": {kind: sim.QueueMisuse, body: func(k rig) {
		k.out.FreeTensor(k.in.AllocTensor()) // bug
	}},
	"a leak": {kind: sim.QueueMisuse, body: func(k rig) {
		k.in.AllocTensor() // bug
	}},
	"no event before the sum": {kind: sim.Hazard, body: func(k rig) {
		ascend.DataCopy(k.scratch, k.x, 64)             // cause
		ascend.Add(k.scratch, k.scratch, k.scratch, 64) // bug
	}},
	"a VECIN tensor straight to GM": {kind: sim.Hazard, body: func(k rig) {
		t := k.in.AllocTensor()
		ascend.DataCopy(t, k.x, 64) // cause
		k.in.EnQue(t)
		ascend.DataCopy(k.z, k.in.DeQue(), 64) // bug
	}},
	"the next turn overwrites": {kind: sim.Hazard, body: func(k rig) {
		for i := range k.For(0, 256, 64) {
			ascend.DataCopy(k.scratch, k.x.From(i), 64) // bug
			k.SetFlag(ascend.MTE2ToMTE3, 0)
			k.WaitFlag(ascend.MTE2ToMTE3, 0)
			k.PipeBarrier(ascend.PipeMTE2)
			ascend.DataCopy(k.z.From(i), k.scratch, 64) // cause
		}
	}},
	"two copies on one pipe": {kind: sim.Hazard, body: func(k rig) {
		ascend.DataCopy(k.scratch, k.x, 64) // cause
		ascend.DataCopy(k.scratch, k.x, 8)  // bug
	}},
	"vector after vector, by hand": {kind: sim.Hazard, config: sim.Config{ManualSync: true}, body: func(k rig) {
		k.load(k.x)
		ascend.Add(k.scratch, k.scratch, k.scratch, 64) // cause
		ascend.Add(k.scratch, k.scratch, k.scratch, 64) // bug
	}},
	"scalar before a copy, by hand": {kind: sim.Hazard, config: sim.Config{ManualSync: true}, body: func(k rig) {
		k.load(k.x)
		k.scratch.SetValue(0, 1)            // cause
		ascend.DataCopy(k.z, k.scratch, 64) // bug
	}},
	"a flag left up": {kind: sim.UnpairedFlag, body: func(k rig) {
		k.SetFlag(ascend.VToMTE3, 1) // bug
	}},
	"a flag set twice": {kind: sim.UnpairedFlag, body: func(k rig) {
		k.SetFlag(ascend.VToMTE3, k.pipe.FetchEventID(ascend.VToMTE3)) // cause
		k.SetFlag(ascend.VToMTE3, k.pipe.FetchEventID(ascend.VToMTE3)) // bug
	}},
	"a flag that no core waits for": {kind: sim.UnpairedFlag, body: func(k rig) {
		k.CrossCoreSetFlag(ascend.BetweenTwoKinds, ascend.PipeFix, 3) // bug
	}},
	"a wait without a set": {kind: sim.Deadlock, body: func(k rig) {
		k.WaitFlag(ascend.MTE2ToV, 0) // bug
	}},
	"no free buffer": {kind: sim.Deadlock, body: func(k rig) {
		k.in.AllocTensor() // cause
		k.in.AllocTensor() // bug
	}},
	"a barrier in a branch": {kind: sim.Deadlock, config: twoBlocks, body: func(k rig) {
		k.If(k.GetBlockIdx().Gt(0), func() {
			k.SyncAll(true) // bug
		})
	}},
	"a barrier over more blocks than cores": {kind: sim.Deadlock, config: sim.Config{Blocks: 25}, body: func(k rig) {
		k.SyncAll(false) // bug
	}},
	"tails that overlap": {kind: sim.Race, config: twoBlocks, body: func(k rig) {
		k.load(k.x)
		ascend.DataCopy(k.z.From(k.GetBlockIdx().Mul(60)), k.scratch, 64) // bug
	}},
	"an input that another core still reads": {kind: sim.Race, body: func(k rig) {
		ascend.DataCopy(k.scratch, k.x, 64) // cause
		k.PipeBarrier(ascend.PipeAll)
		k.If(k.GetSubBlockIdx().Eq(1), func() {
			ascend.DataCopy(k.x, k.scratch, 64) // bug
		})
	}},
	"a flag from the wrong pipe": {kind: sim.Race, body: func(k rig) {
		k.load(k.x)
		ascend.DataCopy(k.z.From(k.GetSubBlockIdx().Mul(64)), k.scratch, 64) // cause
		k.CrossCoreSetFlag(ascend.AmongSubBlocks, ascend.PipeV, 0)
		k.If(k.IsAIV(), func() { k.CrossCoreWaitFlag(0) })
		ascend.DataCopy(k.in.AllocTensor(), k.z.From(k.GetSubBlockIdx().Xor(1).Mul(64)), 64) // bug
	}},
	"one cache line": {kind: sim.Race, body: func(k rig) {
		k.If(k.IsAIV(), func() {
			k.z.SetValue(k.GetBlockIdx(), 1) // bug
		})
	}},
	"a copy of what is only cached": {kind: sim.StaleCache, body: func(k rig) {
		k.If(k.IsAIC().Or(k.GetBlockIdx().Gt(0)), k.Return)
		k.x.SetValue(3, 1)                  // cause
		ascend.DataCopy(k.scratch, k.x, 64) // bug
	}},
	"a cached value after a copy": {kind: sim.StaleCache, body: func(k rig) {
		k.If(k.IsAIC().Or(k.GetBlockIdx().Gt(0)), k.Return)
		k.x.GetValue(0)
		k.load(k.x.From(64))
		ascend.DataCopy(k.x, k.scratch, 64) // cause
		k.x.GetValue(1)                     // bug
	}},
	"a counter that skips its end": {kind: sim.EndlessLoop, config: sim.Config{MaxTurns: 10_000}, body: func(k rig) {
		left := ascend.NewVar[int32](k.Builder, "left", 5)
		for range k.While(func() ascend.Bool { return left.Ne(0) }) { // bug
			left.Set(left.Sub(2))
		}
	}},
	"a computed id that is reserved": {kind: sim.BadArgument, body: func(k rig) {
		k.SetFlag(ascend.MTE2ToV, k.GetBlockNum().Add(5)) // bug
	}},
	"an atomic mode at the end": {kind: sim.ModeLeftOn, body: func(k rig) {
		ascend.SetAtomicAdd[float32](k.Builder) // bug
		ascend.SetAtomicType[int32](k.Builder)
	}},
	"memory that Reset hands out again": {kind: sim.Hazard, body: func(k rig) {
		k.load(k.x)
		ascend.DataCopy(k.z.From(k.GetBlockIdx().Mul(64)), k.scratch, 64) // cause
		k.pipe.Reset()
		again := ascend.NewTBuf(k.Builder, "again", ascend.VecCalc)
		k.pipe.InitBuffer(again, 1024)
		ascend.Duplicate(ascend.Get[float32](again), 0, 256) // bug
	}},
	"past numbers of 4 bits": {kind: sim.OutOfBounds, body: func(k rig) {
		packed := ascend.NewLocalTensor[ascend.Int4](k.Builder, ascend.VecCalc, 4096, 64)
		ascend.ReinterpretCast[uint8](packed).SetValue(32, 0) // bug
	}},
	"a step of 0": {kind: sim.EndlessLoop, body: func(k rig) {
		for range k.For(0, 8, k.GetBlockIdx()) { // bug
			k.PipeBarrier(ascend.PipeV)
		}
	}},
	"a shifted destination": {kind: sim.Overlap, body: func(k rig) {
		k.load(k.x)
		ascend.Add(k.scratch.From(8), k.scratch, k.scratch, 32) // bug
	}},
	"a length that wraps": {kind: sim.BadArgument, body: func(k rig) {
		ascend.DataCopy(k.scratch, k.x, ascend.DataCopyParams{BlockLen: k.GetBlockNum().Shl(16)}) // bug
	}},
	"a negative count": {kind: sim.BadArgument, body: func(k rig) {
		ascend.DataCopy(k.scratch, k.x, k.GetBlockIdx().Sub(8)) // bug
	}},
	"a division by zero": {kind: sim.Arithmetic, body: func(k rig) {
		k.load(k.x.From(k.GetBlockNum().Div(k.GetBlockIdx()))) // bug
	}},
	"an offset beyond int32": {kind: sim.Arithmetic, body: func(k rig) {
		k.load(k.x.From(k.GetBlockNum().Shl(30).Mul(2))) // bug
	}},
}

func TestPlantedBugsAreCaughtAtTheirLines(t *testing.T) {
	for name, bug := range planted {
		t.Run(name, func(t *testing.T) {
			kernel := traceRig(t, ascend.Mix, bug.body)
			t.Log(simtest.Catches(t, bug.kind, kernel, bug.config, sim.Input(counting(256)), sim.Output(make([]float32, 256))))
		})
	}
}
