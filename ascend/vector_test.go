package ascend_test

import (
	"strings"
	"testing"

	"github.com/opkiln/opkiln/ascend"
	"github.com/opkiln/opkiln/ascend/ir"
	"github.com/opkiln/opkiln/ascend/sim"
	"github.com/opkiln/opkiln/ascend/simtest"
	"github.com/opkiln/opkiln/ascend/tiling"
	"github.com/opkiln/opkiln/tensor"
)

// A bench has two buffers of 512 ones, and one with no values.
type bench struct {
	*ascend.Builder
	pipe        ascend.TPipe
	x, y, fresh ascend.LocalTensor[float32]
}

func (b bench) bits() ubBytes { return ascend.ReinterpretCast[uint8](b.y) }

func (b bench) take(bytes int) ascend.LocalTensor[float32] {
	buf := ascend.NewTBuf(b.Builder, "buf", ascend.VecCalc)
	b.pipe.InitBuffer(buf, bytes)
	return ascend.Get[float32](buf)
}

func onBench(body func(b bench)) func(k *ascend.Builder) {
	return func(k *ascend.Builder) {
		b := bench{Builder: k, pipe: ascend.NewTPipe(k)}
		b.x, b.y, b.fresh = b.take(2048), b.take(2048), b.take(2048)
		ascend.Duplicate(b.x, 1, 512)
		ascend.Duplicate(b.y, 1, 512)
		k.PipeBarrier(ascend.PipeV)
		body(b)
	}
}

func TestPlantedVectorBugs(t *testing.T) {
	unary, binary := ascend.UnaryRepeatParams{}, ascend.BinaryRepeatParams{}
	rows := tiling.Rows{DType: tensor.Float32, Count: 4, Width: 64}
	softMax, _ := tiling.SoftMax(rows, 1<<20)
	rmsNorm, _ := tiling.RmsNorm(rows, 1<<20)
	for name, test := range map[string]struct {
		kind sim.Kind
		body func(b bench)
	}{
		"a stride past the end": {sim.OutOfBounds, func(b bench) {
			ascend.Abs(b.fresh, b.x, 64, 8, ascend.UnaryRepeatParams{SrcRepStride: 9}) // bug
		}},
		"a start inside a block": {sim.Misaligned, func(b bench) {
			ascend.Add(b.fresh, b.x.From(4), b.y, 8) // bug
		}},
		"lanes that a mask left out": {sim.Uninitialised, func(b bench) {
			ascend.Exp(b.fresh, b.x, [2]uint64{0x5555}, 1, unary)
			b.PipeBarrier(ascend.PipeV)
			ascend.Abs(b.y, b.fresh, 16) // bug
		}},
		"a sum that starts from nothing": {sim.Uninitialised, func(b bench) {
			ascend.Axpy(b.fresh, b.x, 2, 64) // bug
		}},
		"no barrier": {sim.Hazard, func(b bench) {
			ascend.Abs(b.fresh, b.x, 64) // cause
			ascend.Abs(b.y, b.fresh, 64) // bug
		}},
		"a shifted destination": {sim.Overlap, func(b bench) {
			ascend.Muls(b.x.From(8), b.x, 2, 64) // bug
		}},
		"accumulating in the first source": {sim.Overlap, func(b bench) {
			ascend.Add(b.x, b.x, b.y, 64, 2, ascend.BinaryRepeatParams{DstRepStride: 0, Src0RepStride: 0}) // bug
		}},
		"widening in place": {sim.Overlap, func(b bench) {
			ascend.Cast(b.x, ascend.ReinterpretCast[ascend.Half](b.x), ascend.CastNone, 128) // bug
		}},
		"256 repeats": {sim.BadArgument, func(b bench) {
			ascend.Add(b.x, b.x, b.y, 64, b.GetBlockIdx().Add(256), binary) // bug
		}},
		"a block stride of 0": {sim.BadArgument, func(b bench) {
			ascend.Duplicate(b.x, 0, 64, 1, 0, 8) // bug
		}},
		"a mask for halves": {sim.BadArgument, func(b bench) {
			ascend.Abs(b.x, b.x, [2]uint64{1, 1}, 1, unary) // bug
		}},
		"a forgotten counter mode": {sim.BadArgument, func(b bench) {
			ascend.SetMaskCount(b.Builder)
			ascend.Abs(b.x, b.x, 64, 1, unary) // bug
		}},
		"half a byte": {sim.BadArgument, func(b bench) {
			ascend.Cast(ascend.ReinterpretCast[ascend.Int4](b.y), ascend.ReinterpretCast[ascend.Half](b.x), ascend.CastRint, 7) // bug
		}},
		"no scale": {sim.Uninitialised, func(b bench) {
			ascend.Cast(ascend.ReinterpretCast[ascend.Half](b.y), ascend.ReinterpretCast[int32](b.x), ascend.CastNone, 8) // bug
		}},
		"the tail of a comparison": {sim.RoundedDown, func(b bench) {
			ascend.CompareScalar(b.bits(), b.x, 0, ascend.CmpGT, 100) // bug
		}},
		"no room for Select": {sim.Capacity, func(b bench) {
			b.take(180 << 10)
			ascend.Select(b.x, b.bits(), b.x, 0, ascend.VselTensorScalarMode, 64) // bug
		}},
		"too little work memory": {sim.OutOfBounds, func(b bench) {
			ascend.ReduceMax(b.y, b.x, b.take(32), 512) // bug
		}},
		"a record that is not aligned": {sim.Misaligned, func(b bench) {
			ascend.WholeReduceMax(b.y.From(1), b.x, 64, 1, 1, 1, 8, ascend.OrderValueIndex) // bug
		}},
		"a tiling for more scratch memory": {sim.Capacity, func(b bench) {
			ascend.SoftMax(b.x, b.x, b.bits(), softMax, ascend.SoftMaxShapeInfo{SrcM: 4, SrcK: 64, OriSrcM: 4, OriSrcK: 64}) // bug
		}},
		"rows with no padding": {sim.Misaligned, func(b bench) {
			ascend.SoftMax(b.x, b.x, softMax, ascend.SoftMaxShapeInfo{SrcM: 4, SrcK: 60, OriSrcM: 4, OriSrcK: 60}) // bug
		}},
		"results over gamma": {sim.Overlap, func(b bench) {
			ascend.RmsNorm(b.y, b.x, b.y, 1e-6, rmsNorm) // bug
		}},
	} {
		t.Run(name, func(t *testing.T) {
			simtest.Catches(t, test.kind, simtest.Trace(t, ascend.Vector, "planted()", onBench(test.body)), sim.Config{ManualSync: true})
		})
	}
}

func TestA2RefusesWhatAscend950Runs(t *testing.T) {
	for reason, body := range map[string]func(b bench){
		"it has Adds, Muls": func(b bench) { ascend.BinaryScalar(ascend.OpDivs, b.x, b.x, 2, 8) },
		"comes second":      func(b bench) { ascend.BinaryScalar(ascend.OpAdds, b.x, 2, b.x, 8) },
		"SpecialPurposeReg": func(b bench) { ascend.ClearSpr(b.Builder, ascend.RegAR) },
		"uint8 only on":     func(b bench) { ascend.Max(b.bits(), b.bits(), b.bits(), 300) },
		"hifloat8":          func(b bench) { ascend.Cast(ascend.ReinterpretCast[ascend.HiFloat8](b.y), b.x, ascend.CastRound, 8) },
		"only for equality": func(b bench) { ascend.CompareScalar(b.bits(), ascend.ReinterpretCast[int32](b.x), 0, ascend.CmpLT, 64) },
	} {
		kernel := simtest.Trace(t, ascend.Vector, "newer()", onBench(body))
		if err := kernel.Check(ir.A2); err == nil || !strings.Contains(err.Error(), reason) {
			t.Errorf("expected an error with %q, got %v", reason, err)
		}
		simtest.Run(t, kernel, sim.Config{Chip: ir.Ascend950})
	}
}

func TestBankConflictsCostCycles(t *testing.T) {
	busy := func(repeats, blockStride int) int64 {
		return simtest.Run(t, simtest.Trace(t, ascend.Vector, "banks()", onBench(func(b bench) {
			ascend.Duplicate(b.take(32<<10), 0, 64, repeats, blockStride, 1)
		})), sim.Config{}).Cores[0].Busy[ir.PipeV]
	}
	for stride, want := range map[int]int64{1: 1, 8: 4, 16: 8, 17: 1} {
		if got := busy(2, stride) - busy(1, stride); got != want {
			t.Errorf("a repeat at a block stride of %d takes %d cycles, expected %d", stride, got, want)
		}
	}
}
