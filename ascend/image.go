package ascend

import "github.com/opkiln/opkiln/ascend/ir"

// SetAippFunctions says which image later calls of [LoadImageToLocal] read, and how they turn its pixels into T.
func SetAippFunctions[T Element](image GlobalTensor[uint8], format AippInputFormat, config AippParams) {
	image.k.callFor(ir.SetAippFunctions, dtypeOf[T](), image, format, config)
}

// SetAippFunctionsYUV is [SetAippFunctions] for the two planes of YUV420SP.
func SetAippFunctionsYUV[T Element](y, uv GlobalTensor[uint8], config AippParams) {
	y.k.callFor(ir.SetAippFunctionsYUV, dtypeOf[T](), y, uv, AippYUV420SPU8, config)
}

// LoadImageToLocal crops, converts and pads an image on its way into L1. Each pixel's channels lie together.
func LoadImageToLocal[T Element](dst LocalTensor[T], params LoadImageToLocalParams) {
	dst.k.call(ir.LoadImageToLocal, dst, params)
}
