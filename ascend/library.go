package ascend

// ClampMax sets dst, which lies apart from src, to min(src, scalar):
//
//	ClampMax(dst, src, [tmp,] scalar, count)
//
// Here and in the library's other calls, tmp is scratch memory of uint8. Without it, a call takes the UB
// that the TPipe has not handed out. Package tiling gives the sizes.
func ClampMax[T Element](dst, src LocalTensor[T], how ...Value) {
	dst.k.vector("ClampMax", []Value{dst, src}, how...)
}

// ClampMin is [ClampMax] for max(src, scalar).
func ClampMin[T Element](dst, src LocalTensor[T], how ...Value) {
	dst.k.vector("ClampMin", []Value{dst, src}, how...)
}

// Clamp is [ClampMax] or [ClampMin].
func Clamp[T Element](mode ClampMode, dst, src LocalTensor[T], how ...Value) {
	if mode == ClampModeMax {
		ClampMax(dst, src, how...)
	} else {
		ClampMin(dst, src, how...)
	}
}

// AscendQuant sets dst to src*scale + offset, computed in halves. A tensor of scales or offsets repeats along src.
//
//	AscendQuant(dst, src, [tmp,] scale, offset, count)
//	AscendQuant(dst, src, [tmp,] scales, offset, scaleCount, count)
//	AscendQuant(dst, src, [tmp,] scales, offsets, scaleCount, offsetCount, count)
//
// A last AscendQuantConfig replaces the counts if it has CalcCount, and ScaleCount or, with one scale, WorkLocalSize.
func AscendQuant[T Element](dst LocalTensor[int8], src LocalTensor[T], how ...Value) { //nolint:revive // its name in Ascend C
	dst.k.vector("AscendQuant", []Value{dst, src}, how...)
}

// AscendDequant sets dst, whose rows are padded to whole blocks, to src*scale. scale is a float, or a tensor with
// an element for each column; for halves that holds uint64, with a float in each low half.
//
//	AscendDequant(dst, src, scale, mode, [tmp,] DequantParams{})
func AscendDequant[T Element](dst LocalTensor[T], src LocalTensor[int32], scale Value, mode DeQuantMode, how ...Value) { //nolint:revive // its name in Ascend C
	dst.k.vector("AscendDequant", []Value{dst, src, scale, mode}, how...)
}

// SoftMax normalises each row of src, which may be dst. sum and max get a block for each row.
//
//	SoftMax(dst, [sum, max,] src, [tmp,] SoftMaxTiling{}, SoftMaxShapeInfo{}[, SoftmaxConfig{}])
func SoftMax[T Element](dst LocalTensor[T], how ...Value) {
	dst.k.vector("SoftMax", []Value{dst}, how...)
}

// RmsNorm sets each row of dst to src * gamma / √(mean(src²) + epsilon).
//
//	RmsNorm(dst, src, gamma, [tmp,] epsilon, RmsNormTiling{})
func RmsNorm[T Element](dst, src, gamma LocalTensor[T], how ...Value) {
	dst.k.vector("RmsNorm", []Value{dst, src, gamma}, how...)
}
