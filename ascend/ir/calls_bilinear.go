package ir

import "github.com/opkiln/opkiln/tensor"

// BilinearInterpolation gathers blocks, weights them and adds them up.
var BilinearInterpolation Forms

func defineBilinear() {
	BilinearInterpolation = masked(Call{
		Name: "BilinearInterpolation", MLIR: "bilinearInterpolation", Types: []tensor.DType{tensor.Float16},
		Operands: []Operand{vectorDst, local("src0").read().in(UB), byteOffsets, local("src1").read().in(UB)},
	}, scalar("hRepeat", tensor.Uint8), scalar("repeatMode", tensor.Bool), scalar("dstBlkStride", tensor.Uint16),
		scalar("vROffset", tensor.Uint16), scalar("vRepeat", tensor.Uint8), sharedTmp)
}
