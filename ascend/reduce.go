package ascend

import "github.com/opkiln/opkiln/ascend/ir"

// BlockReduceSum stores the sum of each block that has an active lane. dstRepStride counts 8 results.
func BlockReduceSum[T Element](dst, src LocalTensor[T], repeatTime, mask, dstRepStride, srcBlkStride, srcRepStride Value) {
	dst.k.vector("BlockReduceSum", []Value{dst, src, repeatTime, mask, dstRepStride, srcBlkStride, srcRepStride})
}

// BlockReduceMax is [BlockReduceSum] for the greatest element.
func BlockReduceMax[T Element](dst, src LocalTensor[T], repeatTime, mask, dstRepStride, srcBlkStride, srcRepStride Value) {
	dst.k.vector("BlockReduceMax", []Value{dst, src, repeatTime, mask, dstRepStride, srcBlkStride, srcRepStride})
}

// BlockReduceMin is [BlockReduceSum] for the least element.
func BlockReduceMin[T Element](dst, src LocalTensor[T], repeatTime, mask, dstRepStride, srcBlkStride, srcRepStride Value) {
	dst.k.vector("BlockReduceMin", []Value{dst, src, repeatTime, mask, dstRepStride, srcBlkStride, srcRepStride})
}

// PairReduceSum stores the sum of each pair that has an active lane. dstRepStride counts 128 bytes.
func PairReduceSum[T Element](dst, src LocalTensor[T], repeatTime, mask, dstRepStride, srcBlkStride, srcRepStride Value) {
	dst.k.vector("PairReduceSum", []Value{dst, src, repeatTime, mask, dstRepStride, srcBlkStride, srcRepStride})
}

// WholeReduceSum stores the sum of each repeat. dstRepStride counts results.
func WholeReduceSum[T Element](dst, src LocalTensor[T], mask, repeatTime, dstRepStride, srcBlkStride, srcRepStride Value) {
	dst.k.vector("WholeReduceSum", []Value{dst, src, mask, repeatTime, dstRepStride, srcBlkStride, srcRepStride})
}

// RepeatReduceSum is the older [WholeReduceSum]. Its mask is a number, and dstBlkStride has no effect.
func RepeatReduceSum[T Element](dst, src LocalTensor[T], repeatTime, mask, dstBlkStride, srcBlkStride, dstRepStride, srcRepStride Value) {
	dst.k.vector("RepeatReduceSum", []Value{dst, src, repeatTime, mask, dstBlkStride, srcBlkStride, dstRepStride, srcRepStride})
}

// WholeReduceMax stores the greatest element of each repeat, its first lane, or both. dstRepStride counts such records.
func WholeReduceMax[T Element](dst, src LocalTensor[T], mask, repeatTime, dstRepStride, srcBlkStride, srcRepStride Value, order ReduceOrder) {
	dst.k.vector("WholeReduceMax", []Value{dst, src, mask, repeatTime, dstRepStride, srcBlkStride, srcRepStride, order})
}

// WholeReduceMin is [WholeReduceMax] for the least element.
func WholeReduceMin[T Element](dst, src LocalTensor[T], mask, repeatTime, dstRepStride, srcBlkStride, srcRepStride Value, order ReduceOrder) {
	dst.k.vector("WholeReduceMin", []Value{dst, src, mask, repeatTime, dstRepStride, srcBlkStride, srcRepStride, order})
}

// ReduceSum sets dst[0] to the sum of src. tmp holds an element for each repeat, in whole blocks:
//
//	ReduceSum(dst, src, tmp, count)
//	ReduceSum(dst, src, tmp, mask, repeatTime, srcRepStride)
func ReduceSum[T Element](dst, src, tmp LocalTensor[T], how ...Value) {
	dst.k.vector("ReduceSum", []Value{dst, src, tmp}, how...)
}

// ReduceMax is [ReduceSum] for the greatest element. With a last argument of true, the bits of dst[1] are its
// first index. tmp holds two elements for each repeat, and with an index those of each further round too.
func ReduceMax[T Element](dst, src, tmp LocalTensor[T], how ...Value) {
	dst.k.vector("ReduceMax", []Value{dst, src, tmp}, how...)
}

// ReduceMin is [ReduceMax] for the least element.
func ReduceMin[T Element](dst, src, tmp LocalTensor[T], how ...Value) {
	dst.k.vector("ReduceMin", []Value{dst, src, tmp}, how...)
}

// Reduce is [ReduceSum], [ReduceMax] or [ReduceMin].
func Reduce[T Element](mode ReduceMode, dst, src, tmp LocalTensor[T], how ...Value) {
	forms, known := map[ReduceMode]ir.Forms{ReduceModeSum: ir.ReduceSum, ReduceModeMax: ir.ReduceMax, ReduceModeMin: ir.ReduceMin}[mode]
	if !known {
		fail("%v is not a reduction", mode)
	}
	dst.k.vector(forms[0].Name, []Value{dst, src, tmp}, how...)
}

// GetAccVal returns the result of the last ReduceSum with a count. Its newer name is GetReduceRepeatSumSpr.
func GetAccVal[T Element](k *Builder) Scalar[T] {
	return Scalar[T]{k.callFor(ir.GetAccVal, dtypeOf[T]())}
}
