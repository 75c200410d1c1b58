package ascend

import (
	"github.com/opkiln/opkiln/ascend/api"
	"github.com/opkiln/opkiln/ascend/ir"
)

// LoadData moves fractals of 512 bytes towards the cube. What follows src chooses the form:
//
//	LoadData(dst, src, LoadData2DParams{})      // a row of fractals
//	LoadData(dst, src, LoadData3DParamsV2{})    // a window of an image, unfolded for a convolution
//	LoadData(dst, src, LoadData3DParamsV2Pro{}) // the same, after SetFmatrix
//
// An IsResetLoad3dConfig may follow the parameters of a 3D load. LoadData2DParamsV2 is for
// Ascend 950, and LoadData3DParamsV1 for Atlas 310P.
func LoadData[T Element](dst LocalTensor[T], src Tensor[T], how ...Value) {
	move("LoadData", dst, src, how)
}

// LoadDataWithTranspose moves squares of fractals from L1 to L0, and transposes each. It takes
// LoadData2dTransposeParams, or on Ascend 950 LoadData2dTransposeParamsV2.
func LoadDataWithTranspose[T Element](dst, src LocalTensor[T], params api.Params) {
	move("LoadDataWithTranspose", dst, src, []Value{params})
}

// SetFmatrix describes the image of later 3D loads. pads are left, right, top and bottom.
func SetFmatrix(k *Builder, l1H, l1W Value, pads [4]Value, mode FmatrixMode) {
	k.call(ir.SetFmatrix, l1H, l1W, pads, mode)
}

// SetLoadDataPaddingValue sets what later 3D loads find outside the image.
func SetLoadDataPaddingValue[T Element](k *Builder, x Value) {
	k.call(ir.SetLoadDataPaddingValue, Const[T](k, x))
}

// SetLoadDataRepeat makes later 3D loads take several windows.
func SetLoadDataRepeat(k *Builder, params LoadDataRepeatParam) { k.call(ir.SetLoadDataRepeat, params) }

// Fill sets runs of L1, L0A or L0B to one value. Its older name is InitConstValue.
func Fill[T Element](dst LocalTensor[T], params InitConstValueParams) {
	dst.k.call(ir.Fill, dst, params)
}

// Mmad sets c to a·b, or adds that to c unless CmatrixInitVal. The three lie in CO1, A2 and B2.
func Mmad[C, T Element](c LocalTensor[C], a, b LocalTensor[T], params MmadParams) {
	c.k.call(ir.Mmad, c, a, b, params)
}

// MmadWithBias sets c to a·b plus a row in C2. CmatrixInitVal must be false.
func MmadWithBias[C, T Element](c LocalTensor[C], a, b LocalTensor[T], bias LocalTensor[C], params MmadParams) {
	c.k.call(ir.MmadWithBias, c, a, b, bias, params)
}

// SetHF32Mode says whether Mmad rounds float32 operands to HF32, which doubles its speed.
func SetHF32Mode(k *Builder, enabled Value) { k.call(ir.SetHF32Mode, enabled) }

// SetHF32TransMode says whether ties in that rounding go toward zero, and not to even.
func SetHF32TransMode(k *Builder, towardZero Value) { k.call(ir.SetHF32TransMode, towardZero) }

// SetMMLayoutTransform says whether Mmad finishes its fractals along N first. It changes no result.
func SetMMLayoutTransform(k *Builder, alongN Value) { k.call(ir.SetMMLayoutTransform, alongN) }

// Fixpipe moves a result from CO1 to GM or L1, and converts it on the way:
//
//	Fixpipe(dst, c, FixpipeParamsV220{}, CfgRowMajor)
//	Fixpipe(dst, c, words, FixpipeParamsV220{}, CfgNZ) // with a uint64 in L1 for each column
//
// The older FixpipeParams takes no FixpipeConfig. CfgColumnMajor, on Ascend 950, goes with FixpipeParamsArch3510.
func Fixpipe[T, C Element](dst Tensor[T], src LocalTensor[C], how ...Value) {
	move("Fixpipe", dst, src, how)
}

// SetFixpipePreQuantFlag sets the word of a quantisation with one factor. It and the next
// two calls serve DataCopy with DataCopyCO12DstParams, which is otherwise Fixpipe.
func SetFixpipePreQuantFlag(k *Builder, word Value) { k.call(ir.SetFixpipePreQuantFlag, word) }

// SetFixPipeConfig names the words, in C2PIPE2GM, of a quantisation with a factor for each column.
// With clearUnitFlags it also marks all of CO1 as free for Mmad.
func SetFixPipeConfig(words LocalTensor[uint64], clearUnitFlags Value) {
	words.k.call(ir.SetFixPipeConfig, words, clearUnitFlags)
}

// SetFixpipeNz2ndFlag sets the number of row-major matrices and their distances: in fractals in CO1, and in elements outside.
func SetFixpipeNz2ndFlag(k *Builder, ndNum, srcNdStride, dstNdStride Value) {
	k.call(ir.SetFixpipeNz2ndFlag, ndNum, srcNdStride, dstNdStride)
}

// SetFixPipeClipRelu sets the greatest result of a copy with ClipReluPre: the bits of a half, or for results of 8 bits an integer.
func SetFixPipeClipRelu(k *Builder, limit Value) { k.call(ir.SetFixPipeClipRelu, limit) }

// SetFixPipeAddr names the matrix in L1 that a copy with EltWiseOp adds or subtracts. Its strips of 16 columns start so many blocks apart.
func SetFixPipeAddr(matrix LocalTensor[Half], c0ChStride Value) {
	matrix.k.call(ir.SetFixPipeAddr, matrix, c0ChStride)
}
