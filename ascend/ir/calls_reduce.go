package ir

import (
	"slices"

	"github.com/opkiln/opkiln/ascend/api/table"
	"github.com/opkiln/opkiln/tensor"
)

// Reductions within each repeat.
var (
	BlockReduceSum Forms
	BlockReduceMax Forms
	BlockReduceMin Forms
	PairReduceSum  Forms
	WholeReduceSum Forms
	WholeReduceMax Forms
	WholeReduceMin Forms
	// RepeatReduceSum is the older WholeReduceSum. No chip heeds its dstBlkStride.
	RepeatReduceSum Forms
)

func defineRepeatReductions() {
	BlockReduceSum = blockReduction("BlockReduceSum", "block_reduce_sum")
	BlockReduceMax = blockReduction("BlockReduceMax", "block_reduce_max")
	BlockReduceMin = blockReduction("BlockReduceMin", "block_reduce_min")
	PairReduceSum = blockReduction("PairReduceSum", "pair_reduce_sum")

	WholeReduceSum = wholeReduction("WholeReduceSum", "whole_reduce_sum")
	WholeReduceMax = wholeReduction("WholeReduceMax", "whole_reduce_max", enum("order", "ReduceOrder"))
	WholeReduceMin = wholeReduction("WholeReduceMin", "whole_reduce_min", enum("order", "ReduceOrder"))

	RepeatReduceSum = alwaysSet(reduced(Call{Name: "RepeatReduceSum", MLIR: "repeat_reduce_sum_l0"}),
		func(c Call, operands ...Operand) Forms { return Forms{vectorForm(c, "", operands...)} },
		laneRepeats, laneMask.of(tensor.Int32), scalar("dstBlkStride", tensor.Int32),
		scalar("srcBlkStride", tensor.Int32), scalar("dstRepStride", tensor.Int32), scalar("srcRepStride", tensor.Int32))
}

// Reductions over all repeats.
var (
	ReduceSum Forms
	ReduceMax Forms
	ReduceMin Forms
	GetAccVal *Call
)

func defineFullReductions() {
	ReduceSum = fullReduction("ReduceSum", "reduce_sum")
	ReduceMax = fullReduction("ReduceMax", "reduce_max", scalar("calIndex", tensor.Bool))
	ReduceMin = fullReduction("ReduceMin", "reduce_min", scalar("calIndex", tensor.Bool))

	GetAccVal = vectorSetting(Call{
		Name: "GetAccVal", Cpp: "AscendC::GetAccVal<$T>()", Result: element("").result(), Types: halfAndFloat,
		Only: sinceA2, Lack: "it keeps no sum in a register",
	})
}

// reduced is a destination and a source. The simulator knows how the former is aligned.
func reduced(c Call) Call {
	c.Operands, c.Types = []Operand{vectorDst.aligned(1), vectorSrc}, halfAndFloat
	return c
}

func reduceStrides() []Operand {
	return []Operand{scalar("dstRepStride", tensor.Int32), scalar("srcBlkStride", tensor.Int32), scalar("srcRepStride", tensor.Int32)}
}

func reduction(c Call, before, after []Operand) Forms { return signedMasked(reduced(c), before, after) }

func blockReduction(name, mlir string) Forms {
	repeatsFirst := func(c Call, after ...Operand) Forms { return reduction(c, []Operand{laneRepeats}, after) }
	return alwaysSet(Call{Name: name, MLIR: mlir}, repeatsFirst, reduceStrides()...)
}

func wholeReduction(name, mlir string, order ...Operand) Forms {
	maskFirst := func(c Call, after ...Operand) Forms { return reduction(c, nil, after) }
	return alwaysSet(Call{Name: name, MLIR: mlir}, maskFirst, slices.Concat([]Operand{laneRepeats}, reduceStrides(), order)...)
}

func fullReduction(name, mlir string, index ...Operand) Forms {
	c, work := Call{Name: name, MLIR: mlir, Implied: table.Named("ReduceMode")}, []Operand{local("sharedTmpBuffer").written().in(UB)}
	repeats := []Operand{laneRepeats.of(tensor.Int32), scalar("srcRepStride", tensor.Int32)}
	return append(reduction(c, work, append(repeats, index...)), vectorForm(reduced(c), "_l2", slices.Concat(work, []Operand{laneCount}, index)...))
}
