package ir

import (
	"slices"

	"github.com/opkiln/opkiln/ascend/api/table"
	"github.com/opkiln/opkiln/tensor"
)

// Moves of lanes and blocks within UB.
var (
	Brcb           *Call
	Gatherb        *Call
	GatherMask     *Call
	GatherMaskBits *Call
	Copy           Forms
	Gather         Forms
	Scatter        Forms
)

var byteOffsets = local("offset").of(tensor.Uint32).read().in(UB)

func defineLaneMoves() {
	Brcb = vectorForm(typed(Call{Name: "Brcb", MLIR: "brcb_l0"}, of16Or32Bits, allIntegers), "",
		vectorDst, vectorSrc, laneRepeats, structure("repeatParams", "BrcbRepeatParams"))
	// pyasc numbers these two the other way round from the rest.
	Copy = Forms{maskedCopy("copy_l1", laneMask), maskedCopy("copy_l0", laneBits)}

	Gather = byOffsets(typed(Call{Name: "Gather", MLIR: "gather"}, of16Or32Bits, allIntegers), "dstRepStride", tensor.Uint16)
	Scatter = byOffsets(typed(Call{
		Name: "Scatter", MLIR: "scatter", Only: table.Atlas310P | table.Ascend950, Lack: "it has only Gather",
	}, []tensor.DType{tensor.Uint16, tensor.Float16, tensor.Uint32, tensor.Float32}, allNumbers), "srcRepStride", tensor.Uint8)
	Gatherb = vectorForm(typed(Call{
		Name: "Gatherb", MLIR: "gatherb_l0", Only: sinceA2, Lack: "it gathers only single elements",
	}, []tensor.DType{tensor.Uint16, tensor.Uint32}, allNumbers), "",
		vectorDst, vectorSrc, byteOffsets, laneRepeats, structure("repeatParams", "GatherRepeatParams"))

	GatherMask = gatherMask(Call{Types: of16Or32Bits}, scalar("pattern", tensor.Uint8))
	GatherMaskBits = gatherMask(Call{Pairs: [][2]tensor.DType{
		{tensor.Int16, tensor.Uint16}, {tensor.Uint16, tensor.Uint16}, {tensor.Float16, tensor.Uint16}, {tensor.BFloat16, tensor.Uint16},
		{tensor.Int32, tensor.Uint32}, {tensor.Uint32, tensor.Uint32}, {tensor.Float32, tensor.Uint32},
	}}, local("pattern").generic(U).read().in(UB))
}

func maskedCopy(mlir string, mask Operand) *Call {
	return vectorForm(Call{
		Name: "Copy", Types: of16Or32Bits, Only: sinceA2, Lack: "it copies within UB only with DataCopy",
		MLIR: mlir + " $dst, $src, $mask, $repeatTime, $repeatParams, $isSetMask : " +
			"type($dst), type($src), type($mask), type($repeatTime), type($repeatParams), type($isSetMask)",
	}, "", vectorDst, vectorSrc, mask, laneRepeats, structure("repeatParams", "CopyRepeatParams"), setsMask)
}

func byOffsets(c Call, stride string, strideType tensor.DType) Forms {
	c.Operands = []Operand{vectorDst, vectorSrc, byteOffsets, scalar("baseAddr", tensor.Uint32)}
	return append(Forms{vectorForm(c, "_l2", scalar("count", tensor.Uint32))}, masked(c, laneRepeats, scalar(stride, strideType))...)
}

func gatherMask(c Call, pattern Operand) *Call {
	c.Name, c.Result = "GatherMask", scalar("", tensor.Uint64).result()
	c.Cpp = "uint64_t $result = 0; AscendC::GatherMask($dst, $src0, $pattern, $reduceMode, $mask, $params, $result)"
	c.MLIR = "gather_mask $dst, $src0, $pattern, $reduceMode, $mask, $params, default : " +
		"type($dst), type($src0), type($pattern), type($reduceMode), type($mask), type($params) -> type($result)"
	return vectorForm(c, "", vectorDst, vectorSrc0, pattern,
		scalar("reduceMode", tensor.Bool), scalar("mask", tensor.Uint32), structure("params", "GatherMaskParams"))
}

// Sorting, of records that have a score and an index.
var (
	Sort32           *Call
	MrgSort          *Call
	GetMrgSortResult *Call
)

func defineSorting() {
	Sort32 = vectorForm(sorting("Sort32", "sort32"), "",
		vectorDst, vectorSrc0, vectorSrc1.of(tensor.Uint32), scalar("repeatTime", tensor.Int32))
	MrgSort = vectorForm(sorting("MrgSort", "mrg_sort_with_info"), "",
		vectorDst, structure("src", "MrgSortSrcList").read().in(UB).aligned(8), structure("params", "MrgSort4Info"))
	GetMrgSortResult = vectorSetting(Call{
		Name: "GetMrgSortResult", MLIR: "get_mrg_sort_result : type($result)", Only: sinceA2, Lack: sortsProposals,
		Cpp:    "uint16_t $result[4]; AscendC::GetMrgSortResult($result[0], $result[1], $result[2], $result[3])",
		Result: Operand{Kind: ArrayKind, Item: ScalarKind, Len: 4, Elem: tensor.Uint16}.result(),
	})
}

// Sorting on Atlas 310P, of region proposals: eight elements, of which the fifth is the score.
var (
	ProposalConcat  *Call
	ProposalExtract *Call
	RpSort16        *Call
	MrgSort4        *Call
)

var (
	proposalRepeats = scalar("repeatTime", tensor.Int32)
	proposalField   = scalar("modeNumber", tensor.Int32)
)

func defineProposals() {
	ProposalConcat = proposals("ProposalConcat", "proposal_concat", vectorDst, vectorSrc, proposalRepeats, proposalField)
	ProposalExtract = proposals("ProposalExtract", "proposal_extract", vectorDst, vectorSrc, proposalRepeats, proposalField)
	RpSort16 = proposals("RpSort16", "rp_sort16", vectorDst, vectorSrc, proposalRepeats)
	MrgSort4 = proposals("MrgSort4", "mrg_sort4",
		vectorDst.aligned(16), structure("src", "MrgSortSrcList").read().in(UB).aligned(16), structure("params", "MrgSort4Info"))
}

func proposals(name, mlir string, operands ...Operand) *Call {
	return vectorForm(Call{
		Name: name, MLIR: mlir, Types: halfAndFloat, Only: table.Atlas310P, Lack: "it has no region proposals; use Sort32 and MrgSort",
	}, "", operands...)
}

const sortsProposals = "it sorts only region proposals, with RpSort16 and MrgSort4"

func sorting(name, mlir string) Call {
	return Call{Name: name, MLIR: mlir, Types: halfAndFloat, Only: sinceA2, Lack: sortsProposals}
}

// Transpositions.
var (
	Transpose            *Call
	TransposeAxes        *Call
	TransDataTo5HD       *Call
	TransDataTo5HDAt     *Call
	TransDataTo5HDListed *Call
)

func defineTranspositions() {
	Transpose = vectorForm(Call{
		Name: "Transpose", MLIR: "transpose", Types: append(slices.Clone(integers16), tensor.Float16),
	}, "", vectorDst, vectorSrc)
	TransposeAxes = vectorForm(transposing("Transpose", "transpose_ext"), "",
		vectorDst, vectorSrc, local("sharedTmpBuffer").of(tensor.Uint8).written().in(UB), structure("params", "TransposeParamsExt"))

	TransDataTo5HD = to5HD("trans_data_to_5hd_tensor_list $dst, $src, $params {operandSegmentSizes = array<i32: 16, 16, 1>} : "+
		"type($dst), type($src), type($params)", sixteen(vectorDst), sixteen(vectorSrc))
	// These two take addresses in UB. pyasc's operations for them have no element type.
	TransDataTo5HDAt = to5HD("", sixteen(scalar("dst", tensor.Uint64)), sixteen(scalar("src", tensor.Uint64)), typeName("dtype"))
	TransDataTo5HDListed = to5HD("", local("dst").of(tensor.Uint64).read().in(UB), vectorSrc.of(tensor.Uint64), typeName("dtype"))
}

func transposing(name, mlir string) Call {
	return typed(Call{Name: name, MLIR: mlir}, slices.Concat(integers8, integers16, integers32, halfAndFloat), brainFloat)
}

func to5HD(mlir string, dst, src Operand, elem ...Operand) *Call {
	c := transposing("TransDataTo5HD", mlir)
	c.Cpp, c.Operands = "AscendC::TransDataTo5HD<$T>($dst, $src, $params)", []Operand{dst, src, structure("params", "TransDataTo5HDParams")}
	if elem != nil {
		c.Indirect = touching(Touch{Memory: UB, Access: Reads | Writes})
	}
	return vectorForm(c, "", elem...)
}

func sixteen(o Operand) Operand {
	o.Kind, o.Item, o.Len = ArrayKind, o.Kind, 16
	return o
}
