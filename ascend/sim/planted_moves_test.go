package sim_test

import (
	"strings"
	"testing"

	"github.com/opkiln/opkiln/ascend"
	"github.com/opkiln/opkiln/ascend/ir"
	"github.com/opkiln/opkiln/ascend/sim"
	"github.com/opkiln/opkiln/ascend/simtest"
)

// fresh returns 1024 bytes that have no values.
func fresh[T ascend.Element](k actor, pos ascend.TPosition) ascend.LocalTensor[T] {
	return ascend.NewLocalTensor[T](k.Builder, pos, stageBytes, 1024/ascend.SizeOf[T]())
}

func twoRuns(k actor, dst ascend.LocalTensor[float32]) (ascend.LocalTensor[float32], ascend.MrgSortSrcList, ascend.MrgSort4Info) {
	src := inUB[float32](k, 0)
	return dst, ascend.MrgSortSrcList{Src1: src, Src2: src.From(64), Src3: src, Src4: src},
		ascend.MrgSort4Info{ElementLengths: [4]ascend.Value{32, 32}, ValidBit: 3}
}

// The stage of these is all zeros.
var plantedMoves = map[string]struct {
	kind sim.Kind
	body func(k actor)
}{
	"rows below the matrix are never written": {sim.Uninitialised, func(k actor) {
		l1 := fresh[int16](k, ascend.A1)
		ascend.DataCopy(l1, inGM[int16](k, 0), ascend.Nd2NzParams{NdNum: 1, NValue: 15, DValue: 16, SrcDValue: 16, DstNzC0Stride: 16, DstNzNStride: 1})
		k.drain()
		ascend.DataCopy(inGM[int16](k, 0), l1, 256) // bug
	}},
	"a strip's stride in elements": {sim.OutOfBounds, func(k actor) {
		p := ascend.Nd2NzParams{NdNum: 1, NValue: 16, DValue: 32, SrcDValue: 32, DstNzC0Stride: 256, DstNzNStride: 1}
		ascend.DataCopy(fresh[int16](k, ascend.A1), inGM[int16](k, 0), p) // bug
	}},
	"several matrices into A2's UB": {sim.BadArgument, func(k actor) {
		ascend.DataCopy(inUB[int16](k, 0), inGM[int16](k, 0), ascend.Nd2NzParams{NdNum: 2, NValue: 1, DValue: 16, DstNzNStride: 1}) // bug
	}},
	"a bias of half a unit": {sim.RoundedDown, func(k actor) {
		ascend.DataCopy(ascend.NewLocalTensor[float32](k.Builder, ascend.C2, 0, 16), fresh[float32](k, ascend.C1), 8) // bug
	}},
	"TSCM without a Matmul": {sim.BadArgument, func(k actor) {
		ascend.DataCopy(fresh[int16](k, ascend.TSCM), inUB[int16](k, 0), 16) // bug
	}},
	"a slice's end is inclusive": {sim.BadArgument, func(k actor) {
		axes := []ascend.SliceInfo{{EndIndex: 16, BurstLen: 1, ShapeValue: 32}}
		ascend.DataCopy(inUB[int16](k, 0), inGM[int16](k, 0), axes, axes, 1) // bug
	}},
	"offsets in elements": {sim.Misaligned, func(k actor) {
		offsets := inUB[uint32](k, stageAux)
		offsets.SetValue(1, 1)
		ascend.Gather(inUB[float32](k, stageDst), inUB[float32](k, 0), offsets, 0, 8) // bug
	}},
	"Brcb in place": {sim.Overlap, func(k actor) {
		ascend.Brcb(inUB[float32](k, 0), inUB[float32](k, 0), 2, ascend.BrcbRepeatParams{}) // bug
	}},
	"Copy's default block stride is 0": {sim.BadArgument, func(k actor) {
		ascend.Copy(inUB[float32](k, stageDst), inUB[float32](k, 0), 64, 1, ascend.CopyRepeatParams{}) // bug
	}},
	"a packed lane has no value": {sim.Uninitialised, func(k actor) {
		src := fresh[float32](k, ascend.VecCalc)
		ascend.Duplicate(src, 1, 63)
		ascend.GatherMask(inUB[float32](k, 0), src, ascend.EvenLanes, false, 0, ascend.GatherMaskParams{RepeatTimes: 1})
		ascend.GatherMask(inUB[float32](k, 0), src, ascend.OddLanes, false, 0, ascend.GatherMaskParams{RepeatTimes: 1}) // bug
	}},
	"records are twice as wide as scores": {sim.OutOfBounds, func(k actor) {
		ascend.Sort32(fresh[float32](k, ascend.VecCalc), inUB[float32](k, 0), inUB[uint32](k, stageAux), 8) // bug
	}},
	"a merge in place": {sim.Overlap, func(k actor) {
		ascend.MrgSort(twoRuns(k, inUB[float32](k, 0))) // bug
	}},
	"a run that is not sorted": {sim.BadArgument, func(k actor) {
		inUB[float32](k, 0).SetValue(10, 1)
		ascend.MrgSort(twoRuns(k, inUB[float32](k, stageDst))) // bug
	}},
	"counts of a merge that did not stop": {sim.Uninitialised, func(k actor) {
		ascend.MrgSort(twoRuns(k, inUB[float32](k, stageDst)))
		ascend.GetMrgSortResult(k.Builder) // bug
	}},
	"too little scratch for a transposition": {sim.Capacity, func(k actor) {
		p := ascend.TransposeParamsExt{NSize: 1, CSize: 3, HSize: 4, WSize: 4, TransposeType: ascend.TransposeNCHW2NHWC}
		ascend.Transpose(inUB[float32](k, stageDst), inUB[float32](k, 0), fresh[uint8](k, ascend.VecCalc), p) // bug
	}},
	"a single repeat adds its stride": {sim.OutOfBounds, func(k actor) {
		var dst, src [16]ascend.LocalTensor[int16]
		for i := range dst {
			dst[i], src[i] = inUB[int16](k, stageBytes-512+32*i), inUB[int16](k, 32*i)
		}
		ascend.TransDataTo5HD(dst, src, ascend.TransDataTo5HDParams{RepeatTimes: 1, DstRepStride: 16}) // bug
	}},
	"an image of another type": {sim.BadArgument, func(k actor) {
		ascend.SetAippFunctions[int8](inGM[uint8](k, 0), ascend.AippRGB888U8, ascend.AippParams{}) // cause
		ascend.LoadImageToLocal(fresh[ascend.Half](k, ascend.A1), ascend.LoadImageToLocalParams{}) // bug
	}},
	"pixels have 32 bytes in L1": {sim.OutOfBounds, func(k actor) {
		ascend.SetAippFunctions[int8](inGM[uint8](k, 0), ascend.AippRGB888U8, ascend.AippParams{})
		ascend.LoadImageToLocal(fresh[int8](k, ascend.A1), ascend.LoadImageToLocalParams{HorizSize: 16, VertSize: 16, SrcHorizSize: 16}) // bug
	}},
	"an assertion": {sim.Trap, func(k actor) {
		k.Assert(k.GetBlockNum().Gt(1), "only %d blocks", k.GetBlockNum()) // bug
	}},
	"a trap": {sim.Trap, func(k actor) {
		k.Trap() // bug
	}},
	"a watched block": {sim.Trap, func(k actor) {
		k.CheckLocalMemoryIA(ascend.CheckLocalMemoryIAParam{StartAddr: 1, EndAddr: 2, IsVectorWrite: true, IsEnable: true}) // cause
		ascend.Duplicate(inUB[float32](k, 0), 1, 16)
		ascend.Adds(inUB[float32](k, 96), inUB[float32](k, 64), 1, 8)
		ascend.Duplicate(inUB[float32](k, 0), 1, 17) // bug
	}},
}

func TestPlantedMovesAreCaughtAtTheirLines(t *testing.T) {
	for name, bug := range plantedMoves {
		t.Run(name, func(t *testing.T) {
			simtest.Catches(t, bug.kind, staged(t, bug.body), sim.Config{}, sim.Input(make([]uint8, stageBytes)), sim.Input(make([]uint8, stageBytes)), kfcWorkspace)
		})
	}
}

func TestMovesThatA2LacksAreRefused(t *testing.T) {
	for reason, body := range map[string]func(k actor){
		"it has only Gather": func(k actor) { ascend.Scatter(inUB[float32](k, 0), inUB[float32](k, 0), inUB[uint32](k, 0), 0, 8) },
		"CO2 is GM":          func(k actor) { placed[int32](k, ascend.CO2, 0) },
		"no path from L0C to UB": func(k actor) {
			ascend.DataCopy(inUB[int32](k, 0), placed[int32](k, ascend.CO1, 0), ascend.DataCopyParams{}, ascend.DataCopyEnhancedParams{})
		},
		"only at TSCM":        func(k actor) { ascend.DataCopy(placed[int32](k, ascend.A1, 0), inUB[int32](k, 0), 8) },
		"cannot copy int32":   func(k actor) { ascend.DataCopy(inUB[float32](k, 0), inGM[int32](k, 0), ascend.DataCopyParams{}) },
		"takes SyncAllConfig": func(k actor) { k.SyncAllPipes(ascend.SyncAllConfig{}) },
	} {
		if err := staged(t, body).Check(ir.A2); err == nil || !strings.Contains(err.Error(), reason) {
			t.Errorf("expected %q, got %v", reason, err)
		}
	}
}

func TestFormatsAreChecked(t *testing.T) {
	for reason, body := range map[string]func(k *ascend.Builder){
		"does not print a int32":     func(k *ascend.Builder) { k.Printf("%f", k.GetBlockIdx()) },
		"2 conversions for 1 values": func(k *ascend.Builder) { k.Printf("%d %d", 1) },
		"0 conversions for 1 values": func(k *ascend.Builder) { k.Assert(true, "%%", 1) },
	} {
		if _, err := ascend.Trace(ascend.Vector, "f()", body); err == nil || !strings.Contains(err.Error(), reason) {
			t.Errorf("expected %q, got %v", reason, err)
		}
	}
}
