package ascend

import "github.com/opkiln/opkiln/ascend/ir"

// Brcb fills a block of dst with each element of src, eight in a repeat.
func Brcb[T Element](dst, src LocalTensor[T], repeatTime Value, params BrcbRepeatParams) {
	dst.k.call(ir.Brcb, dst, src, repeatTime, params)
}

// Copy moves the lanes that a mask selects. After [SetMaskCount], the mask counts the lanes of each repeat.
func Copy[T Element](dst, src LocalTensor[T], mask, repeatTime Value, params CopyRepeatParams) {
	dst.k.vector("Copy", []Value{dst, src, mask, repeatTime, params})
}

// Gather sets dst[i] to the element that lies baseAddr + offset[i] bytes into src. It takes a
// count, or a mask, repeatTime and dstRepStride.
func Gather[T Element](dst, src LocalTensor[T], offset LocalTensor[uint32], baseAddr Value, how ...Value) {
	dst.k.vector("Gather", []Value{dst, src, offset, baseAddr}, how...)
}

// Scatter is the inverse of [Gather], which Atlas A2 lacks.
func Scatter[T Element](dst, src LocalTensor[T], offset LocalTensor[uint32], baseAddr Value, how ...Value) {
	dst.k.vector("Scatter", []Value{dst, src, offset, baseAddr}, how...)
}

// Gatherb sets block i of dst to the block that lies offset[i] bytes into src, eight in a repeat.
func Gatherb[T Element](dst, src LocalTensor[T], offset LocalTensor[uint32], repeatTime Value, params GatherRepeatParams) {
	dst.k.call(ir.Gatherb, dst, src, offset, repeatTime, params)
}

// The patterns that GatherMask has built in.
const (
	EvenLanes = iota + 1
	OddLanes
	FirstOfFour
	SecondOfFour
	ThirdOfFour
	FourthOfFour
	AllLanes
)

// GatherMask packs the lanes that a pattern selects, and returns their number. The pattern is one such
// as [EvenLanes], or a tensor of bits. With reduceMode a repeat has mask lanes, and else 256 bytes.
func GatherMask[T Element](dst, src LocalTensor[T], pattern, reduceMode, mask Value, params GatherMaskParams) Scalar[uint64] {
	return Scalar[uint64]{dst.k.overload("GatherMask", []Value{dst, src, pattern, reduceMode, mask, params})}
}

// Sort32 sorts each 32 scores, greatest first, into records of 8 bytes: the score, and at byte 4 its index.
func Sort32[T Element](dst, scores LocalTensor[T], indices LocalTensor[uint32], repeatTime Value) {
	dst.k.call(ir.Sort32, dst, scores, indices, repeatTime)
}

// MrgSort merges two to four sorted runs of records. Of equal scores, that of the earlier run comes first.
func MrgSort[T Element](dst LocalTensor[T], src MrgSortSrcList, params MrgSort4Info) {
	dst.k.call(ir.MrgSort, dst, src, params)
}

// GetMrgSortResult returns how many records of each run the last MrgSort took before one ran out.
func GetMrgSortResult(k *Builder) [4]Scalar[uint16] {
	return unpack[[4]Scalar[uint16]](k.call(ir.GetMrgSortResult))
}

// The fields of a region proposal, which takes eight elements. Atlas 310P sorts these in place of records.
const (
	ProposalX1 = iota
	ProposalY1
	ProposalX2
	ProposalY2
	ProposalScore
	ProposalLabel
)

// ProposalConcat sets one field of 16 proposals in each repeat.
func ProposalConcat[T Element](dst, src LocalTensor[T], repeatTime, field Value) {
	dst.k.call(ir.ProposalConcat, dst, src, repeatTime, field)
}

// ProposalExtract is the inverse of [ProposalConcat].
func ProposalExtract[T Element](dst, src LocalTensor[T], repeatTime, field Value) {
	dst.k.call(ir.ProposalExtract, dst, src, repeatTime, field)
}

// RpSort16 sorts each 16 proposals, greatest score first.
func RpSort16[T Element](dst, src LocalTensor[T], repeatTime Value) {
	dst.k.call(ir.RpSort16, dst, src, repeatTime)
}

// MrgSort4 is [MrgSort] for proposals.
func MrgSort4[T Element](dst LocalTensor[T], src MrgSortSrcList, params MrgSort4Info) {
	dst.k.call(ir.MrgSort4, dst, src, params)
}

// Transpose transposes a tile of 16×16 elements of 16 bits, in place if need be. With a scratch
// tensor of uint8 and TransposeParamsExt, it also goes between NCHW and NHWC.
func Transpose[T Element](dst, src LocalTensor[T], how ...Value) {
	dst.k.overload("Transpose", []Value{dst, src}, how...)
}

// TransDataTo5HD takes the blocks at which 16 tensors start as the rows of a tile, and writes its columns to 16 others.
func TransDataTo5HD[T Element](dst, src [16]LocalTensor[T], params TransDataTo5HDParams) {
	dst[0].k.call(ir.TransDataTo5HD, dst, src, params)
}

// TransDataTo5HDAt is [TransDataTo5HD] for results of GetPhyAddr, which are in two arrays or in two tensors of uint64.
func TransDataTo5HDAt[T Element](k *Builder, dst, src Value, params TransDataTo5HDParams) {
	k.overload("TransDataTo5HD", []Value{dst, src, params, dtypeOf[T]()})
}
