package ascend

import "github.com/opkiln/opkiln/tensor/numfmt"

// BilinearInterpolation writes vRepeat repeats, vROffset elements apart. Each is the sum of hRepeat weighted
// repeats, whose eight blocks lie at the offsets in src0. src1 has a weight for each of those repeats, or with
// repeatMode for each block. The mask is an integer or bits.
func BilinearInterpolation(dst, src0 LocalTensor[numfmt.Float16], offsets LocalTensor[uint32], src1 LocalTensor[numfmt.Float16],
	mask, hRepeat, repeatMode, dstBlkStride, vROffset, vRepeat Value, tmp LocalTensor[uint8],
) {
	dst.k.overload("BilinearInterpolation", []Value{dst, src0, offsets, src1}, mask, hRepeat, repeatMode, dstBlkStride, vROffset, vRepeat, tmp)
}
