// Code generated from ascend/api/table. DO NOT EDIT.

package plain

import (
	"math"

	"github.com/opkiln/opkiln/ascend/api"
)

// TBuffAddr says where a local buffer lies.
type TBuffAddr struct {
	DataLen      int // in bytes
	BufferAddr   int // in bytes
	BufferHandle uint64
	LogicPos     int // a TPosition
}

// DecodeTBuffAddr reads words[:4].
func DecodeTBuffAddr(words []uint64) (p TBuffAddr) {
	p.DataLen = int(uint32(words[0]))
	p.BufferAddr = int(uint32(words[1]))
	p.BufferHandle = words[2]
	p.LogicPos = int(uint8(words[3]))
	return p
}

// ShapeInfo is a shape attached to a tensor.
type ShapeInfo struct {
	ShapeDim         int
	Shape            [8]int
	OriginalShapeDim int
	OriginalShape    [8]int // the shape before padding; constructors without it copy the shape
	DataFormat       api.DataFormat
}

// DecodeShapeInfo reads words[:19].
func DecodeShapeInfo(words []uint64) (p ShapeInfo) {
	p.ShapeDim = int(uint8(words[0]))
	p.Shape[0] = int(uint32(words[1]))
	p.Shape[1] = int(uint32(words[2]))
	p.Shape[2] = int(uint32(words[3]))
	p.Shape[3] = int(uint32(words[4]))
	p.Shape[4] = int(uint32(words[5]))
	p.Shape[5] = int(uint32(words[6]))
	p.Shape[6] = int(uint32(words[7]))
	p.Shape[7] = int(uint32(words[8]))
	p.OriginalShapeDim = int(uint8(words[9]))
	p.OriginalShape[0] = int(uint32(words[10]))
	p.OriginalShape[1] = int(uint32(words[11]))
	p.OriginalShape[2] = int(uint32(words[12]))
	p.OriginalShape[3] = int(uint32(words[13]))
	p.OriginalShape[4] = int(uint32(words[14]))
	p.OriginalShape[5] = int(uint32(words[15]))
	p.OriginalShape[6] = int(uint32(words[16]))
	p.OriginalShape[7] = int(uint32(words[17]))
	p.DataFormat = api.DataFormat(words[18])
	return p
}

// SyncAllConfig limits SyncAll to the pipe that signals and the pipe that waits.
type SyncAllConfig struct {
	TriggerPipe api.PipeT
	WaitPipe    api.PipeT
}

// DecodeSyncAllConfig reads words[:2].
func DecodeSyncAllConfig(words []uint64) (p SyncAllConfig) {
	p.TriggerPipe = api.PipeT(words[0])
	p.WaitPipe = api.PipeT(words[1])
	return p
}

// CheckLocalMemoryIAParam sets a watchpoint on a range of the unified buffer.
type CheckLocalMemoryIAParam struct {
	EnableBit     int // which of the four watchpoints
	StartAddr     int // in 32-byte blocks
	EndAddr       int // in 32-byte blocks
	IsScalarRead  bool
	IsScalarWrite bool
	IsVectorRead  bool
	IsVectorWrite bool
	IsMteRead     bool
	IsMteWrite    bool
	IsEnable      bool
	Reserved      int
}

// DecodeCheckLocalMemoryIAParam reads words[:11].
func DecodeCheckLocalMemoryIAParam(words []uint64) (p CheckLocalMemoryIAParam) {
	p.EnableBit = int(uint8(words[0]))
	p.StartAddr = int(uint32(words[1]))
	p.EndAddr = int(uint32(words[2]))
	p.IsScalarRead = words[3] != 0
	p.IsScalarWrite = words[4] != 0
	p.IsVectorRead = words[5] != 0
	p.IsVectorWrite = words[6] != 0
	p.IsMteRead = words[7] != 0
	p.IsMteWrite = words[8] != 0
	p.IsEnable = words[9] != 0
	p.Reserved = int(uint32(words[10]))
	return p
}

// DataCopyParams describes a copy as bursts with gaps between them.
type DataCopyParams struct {
	BlockCount int // the number of bursts
	BlockLen   int // in 32-byte blocks; in bytes for DataCopyPad
	SrcStride  int // the gap after a burst, in 32-byte blocks; in bytes on DataCopyPad's global side
	DstStride  int // the gap after a burst, in 32-byte blocks; in bytes on DataCopyPad's global side
}

// DecodeDataCopyParams reads words[:4].
func DecodeDataCopyParams(words []uint64) (p DataCopyParams) {
	p.BlockCount = int(uint16(words[0]))
	p.BlockLen = int(uint16(words[1]))
	p.SrcStride = int(uint16(words[2]))
	p.DstStride = int(uint16(words[3]))
	return p
}

// DataCopyExtParams describes the bursts of DataCopyPad, with wider fields.
type DataCopyExtParams struct {
	BlockCount int // the number of bursts
	BlockLen   int // in bytes
	SrcStride  int // the gap after a burst: bytes in global memory, 32-byte blocks in local memory
	DstStride  int // the gap after a burst: bytes in global memory, 32-byte blocks in local memory
	Rsv        int // reserved
}

// DecodeDataCopyExtParams reads words[:5].
func DecodeDataCopyExtParams(words []uint64) (p DataCopyExtParams) {
	p.BlockCount = int(uint16(words[0]))
	p.BlockLen = int(uint32(words[1]))
	p.SrcStride = int(uint32(words[2]))
	p.DstStride = int(uint32(words[3]))
	p.Rsv = int(uint32(words[4]))
	return p
}

// DataCopyPadParams says how DataCopyPad pads each burst that it brings in.
type DataCopyPadParams struct {
	IsPad        bool // whether the padding gets paddingValue
	LeftPadding  int  // in elements
	RightPadding int  // in elements
	PaddingValue uint64
}

// DecodeDataCopyPadParams reads words[:4].
func DecodeDataCopyPadParams(words []uint64) (p DataCopyPadParams) {
	p.IsPad = words[0] != 0
	p.LeftPadding = int(uint8(words[1]))
	p.RightPadding = int(uint8(words[2]))
	p.PaddingValue = words[3]
	return p
}

// DataCopyPadExtParams is the padding that goes with DataCopyExtParams.
type DataCopyPadExtParams struct {
	IsPad        bool // whether the padding gets paddingValue
	LeftPadding  int  // in elements
	RightPadding int  // in elements
	PaddingValue uint64
}

// DecodeDataCopyPadExtParams reads words[:4].
func DecodeDataCopyPadExtParams(words []uint64) (p DataCopyPadExtParams) {
	p.IsPad = words[0] != 0
	p.LeftPadding = int(uint8(words[1]))
	p.RightPadding = int(uint8(words[2]))
	p.PaddingValue = words[3]
	return p
}

// DataCopyEnhancedParams makes a copy dequantise and rectify; Atlas A2 ignores it.
type DataCopyEnhancedParams struct {
	BlockMode     api.BlockMode
	DeqScale      api.DeqScale
	DeqValue      uint64
	SidStoreMode  int
	IsRelu        bool
	PadMode       api.PadT
	PadValue      uint64
	DeqTensorAddr uint64
}

// DecodeDataCopyEnhancedParams reads words[:8].
func DecodeDataCopyEnhancedParams(words []uint64) (p DataCopyEnhancedParams) {
	p.BlockMode = api.BlockMode(words[0])
	p.DeqScale = api.DeqScale(words[1])
	p.DeqValue = words[2]
	p.SidStoreMode = int(uint8(words[3]))
	p.IsRelu = words[4] != 0
	p.PadMode = api.PadT(words[5])
	p.PadValue = words[6]
	p.DeqTensorAddr = words[7]
	return p
}

// SliceInfo selects elements along one axis of a sliced copy.
type SliceInfo struct {
	StartIndex int
	EndIndex   int // inclusive
	Stride     int // the gap between bursts, in elements
	BurstLen   int // in 32-byte blocks on the innermost axis, else 1
	ShapeValue int // the length of the axis
}

// DecodeSliceInfo reads words[:5].
func DecodeSliceInfo(words []uint64) (p SliceInfo) {
	p.StartIndex = int(uint32(words[0]))
	p.EndIndex = int(uint32(words[1]))
	p.Stride = int(uint32(words[2]))
	p.BurstLen = int(uint32(words[3]))
	p.ShapeValue = int(uint32(words[4]))
	return p
}

// Nd2NzParams makes a copy turn row-major matrices into fractals.
type Nd2NzParams struct {
	NdNum             int // the number of matrices
	NValue            int // rows
	DValue            int // columns
	SrcNdMatrixStride int // in elements
	SrcDValue         int // in elements
	DstNzC0Stride     int // in 32-byte blocks
	DstNzNStride      int // in 32-byte blocks
	DstNzMatrixStride int // in elements
}

// DecodeNd2NzParams reads words[:8].
func DecodeNd2NzParams(words []uint64) (p Nd2NzParams) {
	p.NdNum = int(uint16(words[0]))
	p.NValue = int(uint16(words[1]))
	p.DValue = int(uint16(words[2]))
	p.SrcNdMatrixStride = int(uint16(words[3]))
	p.SrcDValue = int(uint16(words[4]))
	p.DstNzC0Stride = int(uint16(words[5]))
	p.DstNzNStride = int(uint16(words[6]))
	p.DstNzMatrixStride = int(uint16(words[7]))
	return p
}

// Nz2NdParamsFull makes a copy turn fractals into row-major matrices.
type Nz2NdParamsFull struct {
	NdNum             int // the number of matrices
	NValue            int // rows
	DValue            int // columns
	SrcNdMatrixStride int // in 256 elements
	SrcNStride        int // in 16 elements
	DstDStride        int // in elements
	DstNdMatrixStride int // in elements
}

// DecodeNz2NdParamsFull reads words[:7].
func DecodeNz2NdParamsFull(words []uint64) (p Nz2NdParamsFull) {
	p.NdNum = int(uint16(words[0]))
	p.NValue = int(uint16(words[1]))
	p.DValue = int(uint16(words[2]))
	p.SrcNdMatrixStride = int(uint16(words[3]))
	p.SrcNStride = int(uint16(words[4]))
	p.DstDStride = int(uint16(words[5]))
	p.DstNdMatrixStride = int(uint16(words[6]))
	return p
}

// DataCopyCO12DstParams describes a copy of the cube's result out of CO1.
type DataCopyCO12DstParams struct {
	NSize        int
	MSize        int
	DstStride    int
	SrcStride    int
	QuantPre     api.QuantModes
	ReluPre      int
	ChannelSplit bool
	Nz2ndEn      bool
	Sid          int
	UnitFlag     int
	ClipReluPre  int
	EltWiseOp    int // 1 adds a tensor, and 2 subtracts it
}

// DecodeDataCopyCO12DstParams reads words[:12].
func DecodeDataCopyCO12DstParams(words []uint64) (p DataCopyCO12DstParams) {
	p.NSize = int(uint16(words[0]))
	p.MSize = int(uint16(words[1]))
	p.DstStride = int(uint32(words[2]))
	p.SrcStride = int(uint16(words[3]))
	p.QuantPre = api.QuantModes(words[4])
	p.ReluPre = int(uint8(words[5]))
	p.ChannelSplit = words[6] != 0
	p.Nz2ndEn = words[7] != 0
	p.Sid = int(uint8(words[8]))
	p.UnitFlag = int(uint8(words[9]))
	p.ClipReluPre = int(uint8(words[10]))
	p.EltWiseOp = int(uint8(words[11]))
	return p
}

// UnaryRepeatParams holds the strides of a vector call with one source.
type UnaryRepeatParams struct {
	DstBlkStride     int // from one block of a repeat to the next, in 32-byte blocks
	SrcBlkStride     int // from one block of a repeat to the next, in 32-byte blocks
	DstRepStride     int // from one repeat to the next, in 32-byte blocks
	SrcRepStride     int // from one repeat to the next, in 32-byte blocks
	HalfBlock        bool
	BlockNumber      int
	RepeatStrideMode bool
	StrideSizeMode   bool
}

// DecodeUnaryRepeatParams reads words[:8].
func DecodeUnaryRepeatParams(words []uint64) (p UnaryRepeatParams) {
	p.DstBlkStride = int(uint16(words[0]))
	p.SrcBlkStride = int(uint16(words[1]))
	p.DstRepStride = int(uint8(words[2]))
	p.SrcRepStride = int(uint8(words[3]))
	p.HalfBlock = words[4] != 0
	p.BlockNumber = int(uint32(words[5]))
	p.RepeatStrideMode = words[6] != 0
	p.StrideSizeMode = words[7] != 0
	return p
}

// BinaryRepeatParams holds the strides of a vector call with two sources.
type BinaryRepeatParams struct {
	DstBlkStride     int // from one block of a repeat to the next, in 32-byte blocks
	Src0BlkStride    int // from one block of a repeat to the next, in 32-byte blocks
	Src1BlkStride    int // from one block of a repeat to the next, in 32-byte blocks
	DstRepStride     int // from one repeat to the next, in 32-byte blocks
	Src0RepStride    int // from one repeat to the next, in 32-byte blocks
	Src1RepStride    int // from one repeat to the next, in 32-byte blocks
	BlockNumber      int
	RepeatStrideMode bool
	StrideSizeMode   bool
}

// DecodeBinaryRepeatParams reads words[:9].
func DecodeBinaryRepeatParams(words []uint64) (p BinaryRepeatParams) {
	p.DstBlkStride = int(uint8(words[0]))
	p.Src0BlkStride = int(uint8(words[1]))
	p.Src1BlkStride = int(uint8(words[2]))
	p.DstRepStride = int(uint8(words[3]))
	p.Src0RepStride = int(uint8(words[4]))
	p.Src1RepStride = int(uint8(words[5]))
	p.BlockNumber = int(uint32(words[6]))
	p.RepeatStrideMode = words[7] != 0
	p.StrideSizeMode = words[8] != 0
	return p
}

// CopyRepeatParams holds the strides of Copy, whose block strides default to 0.
type CopyRepeatParams struct {
	DstStride     int // from one block of a repeat to the next, in 32-byte blocks
	SrcStride     int // from one block of a repeat to the next, in 32-byte blocks
	DstRepeatSize int // from one repeat to the next, in 32-byte blocks
	SrcRepeatSize int // from one repeat to the next, in 32-byte blocks
}

// DecodeCopyRepeatParams reads words[:4].
func DecodeCopyRepeatParams(words []uint64) (p CopyRepeatParams) {
	p.DstStride = int(uint16(words[0]))
	p.SrcStride = int(uint16(words[1]))
	p.DstRepeatSize = int(uint16(words[2]))
	p.SrcRepeatSize = int(uint16(words[3]))
	return p
}

// BrcbRepeatParams holds the strides of Brcb.
type BrcbRepeatParams struct {
	DstBlkStride int // from one block of a repeat to the next, in 32-byte blocks
	DstRepStride int // from one repeat to the next, in 32-byte blocks
}

// DecodeBrcbRepeatParams reads words[:2].
func DecodeBrcbRepeatParams(words []uint64) (p BrcbRepeatParams) {
	p.DstBlkStride = int(uint16(words[0]))
	p.DstRepStride = int(uint16(words[1]))
	return p
}

// GatherRepeatParams holds the strides of Gatherb.
type GatherRepeatParams struct {
	DstBlkStride int // from one block of a repeat to the next, in 32-byte blocks
	DstRepStride int // from one repeat to the next, in 32-byte blocks
}

// DecodeGatherRepeatParams reads words[:2].
func DecodeGatherRepeatParams(words []uint64) (p GatherRepeatParams) {
	p.DstBlkStride = int(uint8(words[0]))
	p.DstRepStride = int(uint16(words[1]))
	return p
}

// GatherMaskParams holds the repeats and strides of GatherMask.
type GatherMaskParams struct {
	Src0BlockStride  int // from one block of a repeat to the next, in 32-byte blocks
	RepeatTimes      int
	Src0RepeatStride int // from one repeat to the next, in 32-byte blocks
	Src1RepeatStride int // from one repeat to the next, in 32-byte blocks
}

// DecodeGatherMaskParams reads words[:4].
func DecodeGatherMaskParams(words []uint64) (p GatherMaskParams) {
	p.Src0BlockStride = int(uint8(words[0]))
	p.RepeatTimes = int(uint16(words[1]))
	p.Src0RepeatStride = int(uint16(words[2]))
	p.Src1RepeatStride = int(uint8(words[3]))
	return p
}

// BinaryConfig says which of two tensors holds a call's scalar.
type BinaryConfig struct {
	ScalarTensorIndex int // 0 for the first source, 1 for the second
}

// DecodeBinaryConfig reads words[:1].
func DecodeBinaryConfig(words []uint64) (p BinaryConfig) {
	p.ScalarTensorIndex = int(int8(words[0]))
	return p
}

// VdeqInfo holds a scale, an offset and a signedness for each of CastDeq's 16 lanes.
type VdeqInfo struct {
	VdeqScale    [16]float32
	VdeqOffset   [16]int
	VdeqSignMode [16]bool
}

// DecodeVdeqInfo reads words[:48].
func DecodeVdeqInfo(words []uint64) (p VdeqInfo) {
	p.VdeqScale[0] = math.Float32frombits(uint32(words[0]))
	p.VdeqScale[1] = math.Float32frombits(uint32(words[1]))
	p.VdeqScale[2] = math.Float32frombits(uint32(words[2]))
	p.VdeqScale[3] = math.Float32frombits(uint32(words[3]))
	p.VdeqScale[4] = math.Float32frombits(uint32(words[4]))
	p.VdeqScale[5] = math.Float32frombits(uint32(words[5]))
	p.VdeqScale[6] = math.Float32frombits(uint32(words[6]))
	p.VdeqScale[7] = math.Float32frombits(uint32(words[7]))
	p.VdeqScale[8] = math.Float32frombits(uint32(words[8]))
	p.VdeqScale[9] = math.Float32frombits(uint32(words[9]))
	p.VdeqScale[10] = math.Float32frombits(uint32(words[10]))
	p.VdeqScale[11] = math.Float32frombits(uint32(words[11]))
	p.VdeqScale[12] = math.Float32frombits(uint32(words[12]))
	p.VdeqScale[13] = math.Float32frombits(uint32(words[13]))
	p.VdeqScale[14] = math.Float32frombits(uint32(words[14]))
	p.VdeqScale[15] = math.Float32frombits(uint32(words[15]))
	p.VdeqOffset[0] = int(int16(words[16]))
	p.VdeqOffset[1] = int(int16(words[17]))
	p.VdeqOffset[2] = int(int16(words[18]))
	p.VdeqOffset[3] = int(int16(words[19]))
	p.VdeqOffset[4] = int(int16(words[20]))
	p.VdeqOffset[5] = int(int16(words[21]))
	p.VdeqOffset[6] = int(int16(words[22]))
	p.VdeqOffset[7] = int(int16(words[23]))
	p.VdeqOffset[8] = int(int16(words[24]))
	p.VdeqOffset[9] = int(int16(words[25]))
	p.VdeqOffset[10] = int(int16(words[26]))
	p.VdeqOffset[11] = int(int16(words[27]))
	p.VdeqOffset[12] = int(int16(words[28]))
	p.VdeqOffset[13] = int(int16(words[29]))
	p.VdeqOffset[14] = int(int16(words[30]))
	p.VdeqOffset[15] = int(int16(words[31]))
	p.VdeqSignMode[0] = words[32] != 0
	p.VdeqSignMode[1] = words[33] != 0
	p.VdeqSignMode[2] = words[34] != 0
	p.VdeqSignMode[3] = words[35] != 0
	p.VdeqSignMode[4] = words[36] != 0
	p.VdeqSignMode[5] = words[37] != 0
	p.VdeqSignMode[6] = words[38] != 0
	p.VdeqSignMode[7] = words[39] != 0
	p.VdeqSignMode[8] = words[40] != 0
	p.VdeqSignMode[9] = words[41] != 0
	p.VdeqSignMode[10] = words[42] != 0
	p.VdeqSignMode[11] = words[43] != 0
	p.VdeqSignMode[12] = words[44] != 0
	p.VdeqSignMode[13] = words[45] != 0
	p.VdeqSignMode[14] = words[46] != 0
	p.VdeqSignMode[15] = words[47] != 0
	return p
}

// MrgSortSrcList holds the sorted lists that MrgSort merges.
type MrgSortSrcList struct {
	Src1 uint64
	Src2 uint64
	Src3 uint64
	Src4 uint64
}

// DecodeMrgSortSrcList reads words[:4].
func DecodeMrgSortSrcList(words []uint64) (p MrgSortSrcList) {
	p.Src1 = words[0]
	p.Src2 = words[1]
	p.Src3 = words[2]
	p.Src4 = words[3]
	return p
}

// MrgSort4Info describes a merge of up to four sorted lists.
type MrgSort4Info struct {
	ElementLengths        [4]int
	IfExhaustedSuspension bool // whether to stop when a list runs out
	ValidBit              int  // a bit for each list in use: 3, 7 or 15
	RepeatTimes           int
}

// DecodeMrgSort4Info reads words[:7].
func DecodeMrgSort4Info(words []uint64) (p MrgSort4Info) {
	p.ElementLengths[0] = int(uint16(words[0]))
	p.ElementLengths[1] = int(uint16(words[1]))
	p.ElementLengths[2] = int(uint16(words[2]))
	p.ElementLengths[3] = int(uint16(words[3]))
	p.IfExhaustedSuspension = words[4] != 0
	p.ValidBit = int(uint16(words[5]))
	p.RepeatTimes = int(uint8(words[6]))
	return p
}

// TransDataTo5HDParams holds the repeats and strides of TransDataTo5HD.
type TransDataTo5HDParams struct {
	DstHighHalf  bool // for 8-bit elements, whether the upper half of each block is meant
	SrcHighHalf  bool // for 8-bit elements, whether the upper half of each block is meant
	RepeatTimes  int
	DstRepStride int // from one repeat to the next, in 32-byte blocks
	SrcRepStride int // from one repeat to the next, in 32-byte blocks
}

// DecodeTransDataTo5HDParams reads words[:5].
func DecodeTransDataTo5HDParams(words []uint64) (p TransDataTo5HDParams) {
	p.DstHighHalf = words[0] != 0
	p.SrcHighHalf = words[1] != 0
	p.RepeatTimes = int(uint8(words[2]))
	p.DstRepStride = int(uint16(words[3]))
	p.SrcRepStride = int(uint16(words[4]))
	return p
}

// TransposeParamsExt gives Transpose a shape and the layouts to go between.
type TransposeParamsExt struct {
	NSize         int
	CSize         int
	HSize         int
	WSize         int
	TransposeType api.TransposeType
}

// DecodeTransposeParamsExt reads words[:5].
func DecodeTransposeParamsExt(words []uint64) (p TransposeParamsExt) {
	p.NSize = int(uint16(words[0]))
	p.CSize = int(uint16(words[1]))
	p.HSize = int(uint16(words[2]))
	p.WSize = int(uint16(words[3]))
	p.TransposeType = api.TransposeType(words[4])
	return p
}

// LoadData2DParams describes a load of whole fractals.
type LoadData2DParams struct {
	StartIndex  int // in 512-byte fractals
	RepeatTimes int // the number of fractals
	SrcStride   int // in 512-byte fractals
	Sid         int
	DstGap      int // in 512-byte fractals
	IfTranspose bool
	AddrMode    int
}

// DecodeLoadData2DParams reads words[:7].
func DecodeLoadData2DParams(words []uint64) (p LoadData2DParams) {
	p.StartIndex = int(uint16(words[0]))
	p.RepeatTimes = int(uint8(words[1]))
	p.SrcStride = int(uint16(words[2]))
	p.Sid = int(uint8(words[3]))
	p.DstGap = int(uint16(words[4]))
	p.IfTranspose = words[5] != 0
	p.AddrMode = int(uint8(words[6]))
	return p
}

// LoadData2DParamsV2 describes a load of a rectangle of fractals.
type LoadData2DParamsV2 struct {
	MStartPosition int
	KStartPosition int
	MStep          int
	KStep          int
	SrcStride      int // in 512-byte fractals
	DstStride      int // in 512-byte fractals
	IfTranspose    bool
	Sid            int
}

// DecodeLoadData2DParamsV2 reads words[:8].
func DecodeLoadData2DParamsV2(words []uint64) (p LoadData2DParamsV2) {
	p.MStartPosition = int(uint32(words[0]))
	p.KStartPosition = int(uint32(words[1]))
	p.MStep = int(uint16(words[2]))
	p.KStep = int(uint16(words[3]))
	p.SrcStride = int(int32(words[4]))
	p.DstStride = int(uint16(words[5]))
	p.IfTranspose = words[6] != 0
	p.Sid = int(uint8(words[7]))
	return p
}

// LoadData2dTransposeParams describes a load that transposes square tiles.
type LoadData2dTransposeParams struct {
	StartIndex  int
	RepeatTimes int
	SrcStride   int
	DstGap      int
	DstFracGap  int
	AddrMode    int
}

// DecodeLoadData2dTransposeParams reads words[:6].
func DecodeLoadData2dTransposeParams(words []uint64) (p LoadData2dTransposeParams) {
	p.StartIndex = int(uint16(words[0]))
	p.RepeatTimes = int(uint8(words[1]))
	p.SrcStride = int(uint16(words[2]))
	p.DstGap = int(uint16(words[3]))
	p.DstFracGap = int(uint16(words[4]))
	p.AddrMode = int(uint8(words[5]))
	return p
}

// LoadData2dTransposeParamsV2 adds a gap between the source's fractals to a transposing load.
type LoadData2dTransposeParamsV2 struct {
	StartIndex  int
	RepeatTimes int
	SrcStride   int
	DstGap      int
	DstFracGap  int
	SrcFracGap  int
	AddrMode    int
}

// DecodeLoadData2dTransposeParamsV2 reads words[:7].
func DecodeLoadData2dTransposeParamsV2(words []uint64) (p LoadData2dTransposeParamsV2) {
	p.StartIndex = int(uint16(words[0]))
	p.RepeatTimes = int(uint8(words[1]))
	p.SrcStride = int(uint16(words[2]))
	p.DstGap = int(uint16(words[3]))
	p.DstFracGap = int(uint16(words[4]))
	p.SrcFracGap = int(uint16(words[5]))
	p.AddrMode = int(uint8(words[6]))
	return p
}

// LoadData3DParamsV1 describes an image-to-column load, fractal by fractal.
type LoadData3DParamsV1 struct {
	PadList         [4]int // left, right, top, bottom
	L1H             int
	L1W             int
	C1Index         int
	FetchFilterW    int
	FetchFilterH    int
	LeftTopW        int
	LeftTopH        int
	StrideW         int
	StrideH         int
	FilterW         int
	FilterH         int
	DilationFilterW int
	DilationFilterH int
	JumpStride      int
	RepeatMode      int
	RepeatTime      int
	CSize           int
	PadValue        uint64
}

// DecodeLoadData3DParamsV1 reads words[:22].
func DecodeLoadData3DParamsV1(words []uint64) (p LoadData3DParamsV1) {
	p.PadList[0] = int(uint8(words[0]))
	p.PadList[1] = int(uint8(words[1]))
	p.PadList[2] = int(uint8(words[2]))
	p.PadList[3] = int(uint8(words[3]))
	p.L1H = int(uint16(words[4]))
	p.L1W = int(uint16(words[5]))
	p.C1Index = int(uint16(words[6]))
	p.FetchFilterW = int(uint8(words[7]))
	p.FetchFilterH = int(uint8(words[8]))
	p.LeftTopW = int(int16(words[9]))
	p.LeftTopH = int(int16(words[10]))
	p.StrideW = int(uint8(words[11]))
	p.StrideH = int(uint8(words[12]))
	p.FilterW = int(uint8(words[13]))
	p.FilterH = int(uint8(words[14]))
	p.DilationFilterW = int(uint8(words[15]))
	p.DilationFilterH = int(uint8(words[16]))
	p.JumpStride = int(uint8(words[17]))
	p.RepeatMode = int(uint8(words[18]))
	p.RepeatTime = int(uint8(words[19]))
	p.CSize = int(uint8(words[20]))
	p.PadValue = words[21]
	return p
}

// LoadData3DParamsV2 describes an image-to-column load of a window of the unfolded matrix.
type LoadData3DParamsV2 struct {
	PadList         [4]int // left, right, top, bottom
	L1H             int
	L1W             int
	ChannelSize     int
	KExtension      int
	MExtension      int
	KStartPt        int
	MStartPt        int
	StrideW         int
	StrideH         int
	FilterW         int
	FilterH         int
	DilationFilterW int
	DilationFilterH int
	EnTranspose     bool
	EnSmallK        bool
	PadValue        uint64
	FilterSizeW     bool // whether 256 is added to the filter's size
	FilterSizeH     bool // whether 256 is added to the filter's size
	FMatrixCtrl     bool
}

// DecodeLoadData3DParamsV2 reads words[:23].
func DecodeLoadData3DParamsV2(words []uint64) (p LoadData3DParamsV2) {
	p.PadList[0] = int(uint8(words[0]))
	p.PadList[1] = int(uint8(words[1]))
	p.PadList[2] = int(uint8(words[2]))
	p.PadList[3] = int(uint8(words[3]))
	p.L1H = int(uint16(words[4]))
	p.L1W = int(uint16(words[5]))
	p.ChannelSize = int(uint16(words[6]))
	p.KExtension = int(uint16(words[7]))
	p.MExtension = int(uint16(words[8]))
	p.KStartPt = int(uint16(words[9]))
	p.MStartPt = int(uint16(words[10]))
	p.StrideW = int(uint8(words[11]))
	p.StrideH = int(uint8(words[12]))
	p.FilterW = int(uint8(words[13]))
	p.FilterH = int(uint8(words[14]))
	p.DilationFilterW = int(uint8(words[15]))
	p.DilationFilterH = int(uint8(words[16]))
	p.EnTranspose = words[17] != 0
	p.EnSmallK = words[18] != 0
	p.PadValue = words[19]
	p.FilterSizeW = words[20] != 0
	p.FilterSizeH = words[21] != 0
	p.FMatrixCtrl = words[22] != 0
	return p
}

// LoadData3DParamsV2Pro is LoadData3DParamsV2 with its numbers packed into two words.
type LoadData3DParamsV2Pro struct {
	ChannelSize  int
	EnTranspose  bool
	EnSmallK     bool
	FilterSizeW  bool
	FilterSizeH  bool
	FMatrixCtrl  bool
	ExtConfig    uint64 // 16 bits each, from the lowest: kExtension, mExtension, kStartPt, mStartPt
	FilterConfig uint64 // 8 bits each, from the lowest: stride, filter size and dilation, each W then H
}

// DecodeLoadData3DParamsV2Pro reads words[:8].
func DecodeLoadData3DParamsV2Pro(words []uint64) (p LoadData3DParamsV2Pro) {
	p.ChannelSize = int(uint16(words[0]))
	p.EnTranspose = words[1] != 0
	p.EnSmallK = words[2] != 0
	p.FilterSizeW = words[3] != 0
	p.FilterSizeH = words[4] != 0
	p.FMatrixCtrl = words[5] != 0
	p.ExtConfig = words[6]
	p.FilterConfig = words[7]
	return p
}

// IsResetLoad3dConfig says whether a 3D load sets the image's shape and padding value itself.
type IsResetLoad3dConfig struct {
	IsSetFMatrix bool
	IsSetPadding bool
}

// DecodeIsResetLoad3dConfig reads words[:2].
func DecodeIsResetLoad3dConfig(words []uint64) (p IsResetLoad3dConfig) {
	p.IsSetFMatrix = words[0] != 0
	p.IsSetPadding = words[1] != 0
	return p
}

// LoadDataRepeatParam makes later 3D loads repeat.
type LoadDataRepeatParam struct {
	RepeatStride int
	RepeatTime   int
	RepeatMode   int // 0 along M, 1 along K
	Reserved     int
}

// DecodeLoadDataRepeatParam reads words[:4].
func DecodeLoadDataRepeatParam(words []uint64) (p LoadDataRepeatParam) {
	p.RepeatStride = int(uint16(words[0]))
	p.RepeatTime = int(uint8(words[1]))
	p.RepeatMode = int(uint8(words[2]))
	p.Reserved = int(uint8(words[3]))
	return p
}

// InitConstValueParams describes a fill of the cube's input memory.
type InitConstValueParams struct {
	RepeatTimes int
	BlockNum    int
	DstGap      int
	InitValue   uint64
}

// DecodeInitConstValueParams reads words[:4].
func DecodeInitConstValueParams(words []uint64) (p InitConstValueParams) {
	p.RepeatTimes = int(uint16(words[0]))
	p.BlockNum = int(uint16(words[1]))
	p.DstGap = int(uint16(words[2]))
	p.InitValue = words[3]
	return p
}

// MmadParams gives a matrix product its sizes and its starting value.
type MmadParams struct {
	M               int
	N               int
	K               int
	UnitFlag        int
	CmatrixSource   bool // whether the sum starts from the bias table
	CmatrixInitVal  bool // whether the sum starts from zero
	IsBias          bool
	FmOffset        int
	EnSsparse       bool
	EnWinogradA     bool
	EnWinogradB     bool
	KDirectionAlign bool
}

// DecodeMmadParams reads words[:12].
func DecodeMmadParams(words []uint64) (p MmadParams) {
	p.M = int(uint16(words[0]))
	p.N = int(uint16(words[1]))
	p.K = int(uint16(words[2]))
	p.UnitFlag = int(uint8(words[3]))
	p.CmatrixSource = words[4] != 0
	p.CmatrixInitVal = words[5] != 0
	p.IsBias = words[6] != 0
	p.FmOffset = int(int32(words[7]))
	p.EnSsparse = words[8] != 0
	p.EnWinogradA = words[9] != 0
	p.EnWinogradB = words[10] != 0
	p.KDirectionAlign = words[11] != 0
	return p
}

// FixpipeParamsV220 describes how Fixpipe moves and converts the cube's result.
type FixpipeParamsV220 struct {
	NSize          int
	MSize          int
	SrcStride      int
	DstStride      int
	ReluEn         bool
	QuantPre       api.QuantModes
	DeqScalar      uint64
	NdNum          int
	SrcNdStride    int
	DstNdStride    int
	UnitFlag       int
	IsChannelSplit bool
}

// DecodeFixpipeParamsV220 reads words[:12].
func DecodeFixpipeParamsV220(words []uint64) (p FixpipeParamsV220) {
	p.NSize = int(uint16(words[0]))
	p.MSize = int(uint16(words[1]))
	p.SrcStride = int(uint16(words[2]))
	p.DstStride = int(uint32(words[3]))
	p.ReluEn = words[4] != 0
	p.QuantPre = api.QuantModes(words[5])
	p.DeqScalar = words[6]
	p.NdNum = int(uint16(words[7]))
	p.SrcNdStride = int(uint16(words[8]))
	p.DstNdStride = int(uint16(words[9]))
	p.UnitFlag = int(uint8(words[10]))
	p.IsChannelSplit = words[11] != 0
	return p
}

// FixpipeParams describes Fixpipe in its older form, as bursts.
type FixpipeParams struct {
	CburstNum   int
	BurstLen    int
	SrcStride   int
	DstStride   int
	QuantParams QuantParams
	ReluEn      bool
	Nz2ndParams Nz2NdParams
	UnitFlag    int
}

// DecodeFixpipeParams reads words[:13].
func DecodeFixpipeParams(words []uint64) (p FixpipeParams) {
	p.CburstNum = int(uint16(words[0]))
	p.BurstLen = int(uint16(words[1]))
	p.SrcStride = int(uint16(words[2]))
	p.DstStride = int(uint32(words[3]))
	p.QuantParams.QuantPre = api.QuantModes(words[4])
	p.QuantParams.DeqScalar = words[5]
	p.ReluEn = words[6] != 0
	p.Nz2ndParams.Nz2ndEn = words[7] != 0
	p.Nz2ndParams.NdNum = int(uint16(words[8]))
	p.Nz2ndParams.SrcNdStride = int(uint16(words[9]))
	p.Nz2ndParams.DstNdStride = int(uint16(words[10]))
	p.Nz2ndParams.OriginalNSize = int(uint16(words[11]))
	p.UnitFlag = int(uint8(words[12]))
	return p
}

// FixpipeParamsArch3510 describes Fixpipe on Ascend 950, in the form that writes columns.
type FixpipeParamsArch3510 struct {
	NSize           int
	MSize           int
	SrcStride       int
	DstStride       int
	PreReluMode     api.ReluMode
	PreClipReluMode api.ClipReluMode
	ReluScalar      uint64
	VectorRelu      uint64
	QuantPre        api.QuantModes
	DeqScalar       uint64
	ReluEn          bool
	UnitFlag        int
	Params          Nz2DnParams
}

// DecodeFixpipeParamsArch3510 reads words[:16].
func DecodeFixpipeParamsArch3510(words []uint64) (p FixpipeParamsArch3510) {
	p.NSize = int(uint16(words[0]))
	p.MSize = int(uint16(words[1]))
	p.SrcStride = int(uint16(words[2]))
	p.DstStride = int(uint32(words[3]))
	p.PreReluMode = api.ReluMode(words[4])
	p.PreClipReluMode = api.ClipReluMode(words[5])
	p.ReluScalar = words[6]
	p.VectorRelu = words[7]
	p.QuantPre = api.QuantModes(words[8])
	p.DeqScalar = words[9]
	p.ReluEn = words[10] != 0
	p.UnitFlag = int(uint8(words[11]))
	p.Params.DnNum = int(uint16(words[12]))
	p.Params.SrcNzMatrixStride = int(uint16(words[13]))
	p.Params.DstDnMatrixStride = int(uint32(words[14]))
	p.Params.SrcNzC0Stride = int(uint16(words[15]))
	return p
}

// Nz2DnParams describes column-major output inside FixpipeParamsArch3510.
type Nz2DnParams struct {
	DnNum             int
	SrcNzMatrixStride int // in 16 elements
	DstDnMatrixStride int // in elements
	SrcNzC0Stride     int // from one row to the next, in 16 elements
}

// DecodeNz2DnParams reads words[:4].
func DecodeNz2DnParams(words []uint64) (p Nz2DnParams) {
	p.DnNum = int(uint16(words[0]))
	p.SrcNzMatrixStride = int(uint16(words[1]))
	p.DstDnMatrixStride = int(uint32(words[2]))
	p.SrcNzC0Stride = int(uint16(words[3]))
	return p
}

// FixpipeConfig chooses Fixpipe's output layout at compile time.
type FixpipeConfig struct {
	Format api.CO2Layout
}

// DecodeFixpipeConfig reads words[:1].
func DecodeFixpipeConfig(words []uint64) (p FixpipeConfig) {
	p.Format = api.CO2Layout(words[0])
	return p
}

// QuantParams is the conversion inside FixpipeParams.
type QuantParams struct {
	QuantPre  api.QuantModes
	DeqScalar uint64
}

// DecodeQuantParams reads words[:2].
func DecodeQuantParams(words []uint64) (p QuantParams) {
	p.QuantPre = api.QuantModes(words[0])
	p.DeqScalar = words[1]
	return p
}

// Nz2NdParams asks for row-major output inside FixpipeParams.
type Nz2NdParams struct {
	Nz2ndEn       bool
	NdNum         int
	SrcNdStride   int
	DstNdStride   int
	OriginalNSize int
}

// DecodeNz2NdParams reads words[:5].
func DecodeNz2NdParams(words []uint64) (p Nz2NdParams) {
	p.Nz2ndEn = words[0] != 0
	p.NdNum = int(uint16(words[1]))
	p.SrcNdStride = int(uint16(words[2]))
	p.DstNdStride = int(uint16(words[3]))
	p.OriginalNSize = int(uint16(words[4]))
	return p
}

// AippParams holds every step of image preprocessing.
type AippParams struct {
	PaddingParams    AippPaddingParams
	SwapParams       AippSwapParams
	SingleLineParams AippSingleLineParams
	DtcParams        AippDataTypeConvParams
	CPaddingParams   AippChannelPaddingParams
	CscParams        AippColorSpaceConvParams
}

// DecodeAippParams reads words[:37].
func DecodeAippParams(words []uint64) (p AippParams) {
	p.PaddingParams.PaddingMode = int(uint32(words[0]))
	p.PaddingParams.PaddingValueCh0 = words[1]
	p.PaddingParams.PaddingValueCh1 = words[2]
	p.PaddingParams.PaddingValueCh2 = words[3]
	p.PaddingParams.PaddingValueCh3 = words[4]
	p.SwapParams.IsSwapRB = words[5] != 0
	p.SwapParams.IsSwapUV = words[6] != 0
	p.SwapParams.IsSwapAX = words[7] != 0
	p.SingleLineParams.IsSingleLineCopy = words[8] != 0
	p.DtcParams.DtcMeanCh0 = int(uint8(words[9]))
	p.DtcParams.DtcMeanCh1 = int(uint8(words[10]))
	p.DtcParams.DtcMeanCh2 = int(uint8(words[11]))
	p.DtcParams.DtcMinCh0 = uint16(words[12])
	p.DtcParams.DtcMinCh1 = uint16(words[13])
	p.DtcParams.DtcMinCh2 = uint16(words[14])
	p.DtcParams.DtcVarCh0 = uint16(words[15])
	p.DtcParams.DtcVarCh1 = uint16(words[16])
	p.DtcParams.DtcVarCh2 = uint16(words[17])
	p.DtcParams.DtcRoundMode = int(uint32(words[18]))
	p.CPaddingParams.CPaddingMode = int(uint32(words[19]))
	p.CPaddingParams.CPaddingValue = words[20]
	p.CscParams.IsEnableCsc = words[21] != 0
	p.CscParams.CscMatrixR0C0 = int(int16(words[22]))
	p.CscParams.CscMatrixR0C1 = int(int16(words[23]))
	p.CscParams.CscMatrixR0C2 = int(int16(words[24]))
	p.CscParams.CscMatrixR1C0 = int(int16(words[25]))
	p.CscParams.CscMatrixR1C1 = int(int16(words[26]))
	p.CscParams.CscMatrixR1C2 = int(int16(words[27]))
	p.CscParams.CscMatrixR2C0 = int(int16(words[28]))
	p.CscParams.CscMatrixR2C1 = int(int16(words[29]))
	p.CscParams.CscMatrixR2C2 = int(int16(words[30]))
	p.CscParams.CscBiasIn0 = int(uint8(words[31]))
	p.CscParams.CscBiasIn1 = int(uint8(words[32]))
	p.CscParams.CscBiasIn2 = int(uint8(words[33]))
	p.CscParams.CscBiasOut0 = int(uint8(words[34]))
	p.CscParams.CscBiasOut1 = int(uint8(words[35]))
	p.CscParams.CscBiasOut2 = int(uint8(words[36]))
	return p
}

// AippPaddingParams says what surrounds an image.
type AippPaddingParams struct {
	PaddingMode     int
	PaddingValueCh0 uint64
	PaddingValueCh1 uint64
	PaddingValueCh2 uint64
	PaddingValueCh3 uint64
}

// DecodeAippPaddingParams reads words[:5].
func DecodeAippPaddingParams(words []uint64) (p AippPaddingParams) {
	p.PaddingMode = int(uint32(words[0]))
	p.PaddingValueCh0 = words[1]
	p.PaddingValueCh1 = words[2]
	p.PaddingValueCh2 = words[3]
	p.PaddingValueCh3 = words[4]
	return p
}

// AippSwapParams exchanges an image's channels.
type AippSwapParams struct {
	IsSwapRB bool
	IsSwapUV bool
	IsSwapAX bool
}

// DecodeAippSwapParams reads words[:3].
func DecodeAippSwapParams(words []uint64) (p AippSwapParams) {
	p.IsSwapRB = words[0] != 0
	p.IsSwapUV = words[1] != 0
	p.IsSwapAX = words[2] != 0
	return p
}

// AippSingleLineParams limits an image load to one row.
type AippSingleLineParams struct {
	IsSingleLineCopy bool
}

// DecodeAippSingleLineParams reads words[:1].
func DecodeAippSingleLineParams(words []uint64) (p AippSingleLineParams) {
	p.IsSingleLineCopy = words[0] != 0
	return p
}

// AippDataTypeConvParams normalises pixels as they change type.
type AippDataTypeConvParams struct {
	DtcMeanCh0   int
	DtcMeanCh1   int
	DtcMeanCh2   int
	DtcMinCh0    uint16
	DtcMinCh1    uint16
	DtcMinCh2    uint16
	DtcVarCh0    uint16
	DtcVarCh1    uint16
	DtcVarCh2    uint16
	DtcRoundMode int
}

// DecodeAippDataTypeConvParams reads words[:10].
func DecodeAippDataTypeConvParams(words []uint64) (p AippDataTypeConvParams) {
	p.DtcMeanCh0 = int(uint8(words[0]))
	p.DtcMeanCh1 = int(uint8(words[1]))
	p.DtcMeanCh2 = int(uint8(words[2]))
	p.DtcMinCh0 = uint16(words[3])
	p.DtcMinCh1 = uint16(words[4])
	p.DtcMinCh2 = uint16(words[5])
	p.DtcVarCh0 = uint16(words[6])
	p.DtcVarCh1 = uint16(words[7])
	p.DtcVarCh2 = uint16(words[8])
	p.DtcRoundMode = int(uint32(words[9]))
	return p
}

// AippChannelPaddingParams says how a pixel is filled up with further channels.
type AippChannelPaddingParams struct {
	CPaddingMode  int
	CPaddingValue uint64
}

// DecodeAippChannelPaddingParams reads words[:2].
func DecodeAippChannelPaddingParams(words []uint64) (p AippChannelPaddingParams) {
	p.CPaddingMode = int(uint32(words[0]))
	p.CPaddingValue = words[1]
	return p
}

// AippColorSpaceConvParams converts colours by a 3×3 matrix and biases.
type AippColorSpaceConvParams struct {
	IsEnableCsc   bool
	CscMatrixR0C0 int
	CscMatrixR0C1 int
	CscMatrixR0C2 int
	CscMatrixR1C0 int
	CscMatrixR1C1 int
	CscMatrixR1C2 int
	CscMatrixR2C0 int
	CscMatrixR2C1 int
	CscMatrixR2C2 int
	CscBiasIn0    int
	CscBiasIn1    int
	CscBiasIn2    int
	CscBiasOut0   int
	CscBiasOut1   int
	CscBiasOut2   int
}

// DecodeAippColorSpaceConvParams reads words[:16].
func DecodeAippColorSpaceConvParams(words []uint64) (p AippColorSpaceConvParams) {
	p.IsEnableCsc = words[0] != 0
	p.CscMatrixR0C0 = int(int16(words[1]))
	p.CscMatrixR0C1 = int(int16(words[2]))
	p.CscMatrixR0C2 = int(int16(words[3]))
	p.CscMatrixR1C0 = int(int16(words[4]))
	p.CscMatrixR1C1 = int(int16(words[5]))
	p.CscMatrixR1C2 = int(int16(words[6]))
	p.CscMatrixR2C0 = int(int16(words[7]))
	p.CscMatrixR2C1 = int(int16(words[8]))
	p.CscMatrixR2C2 = int(int16(words[9]))
	p.CscBiasIn0 = int(uint8(words[10]))
	p.CscBiasIn1 = int(uint8(words[11]))
	p.CscBiasIn2 = int(uint8(words[12]))
	p.CscBiasOut0 = int(uint8(words[13]))
	p.CscBiasOut1 = int(uint8(words[14]))
	p.CscBiasOut2 = int(uint8(words[15]))
	return p
}

// LoadImageToLocalParams crops and pads an image as it is loaded.
type LoadImageToLocalParams struct {
	HorizSize     int
	VertSize      int
	HorizStartPos int
	VertStartPos  int
	SrcHorizSize  int
	TopPadSize    int
	BotPadSize    int
	LeftPadSize   int
	RightPadSize  int
	Sid           int
}

// DecodeLoadImageToLocalParams reads words[:10].
func DecodeLoadImageToLocalParams(words []uint64) (p LoadImageToLocalParams) {
	p.HorizSize = int(uint16(words[0]))
	p.VertSize = int(uint16(words[1]))
	p.HorizStartPos = int(uint16(words[2]))
	p.VertStartPos = int(uint16(words[3]))
	p.SrcHorizSize = int(uint16(words[4]))
	p.TopPadSize = int(uint8(words[5]))
	p.BotPadSize = int(uint8(words[6]))
	p.LeftPadSize = int(uint16(words[7]))
	p.RightPadSize = int(uint16(words[8]))
	p.Sid = int(uint8(words[9]))
	return p
}

// TCubeTiling divides a matrix product among cores and into tiles.
type TCubeTiling struct {
	UsedCoreNum     int
	M               int
	N               int
	Ka              int
	Kb              int
	SingleCoreM     int
	SingleCoreN     int
	SingleCoreK     int
	BaseM           int
	BaseN           int
	BaseK           int
	DepthA1         int
	DepthB1         int
	StepM           int
	StepN           int
	IsBias          int
	TransLength     int
	IterateOrder    int
	ShareMode       int
	ShareL1Size     int
	ShareL0CSize    int
	ShareUbSize     int
	BatchM          int
	BatchN          int
	SingleBatchM    int
	SingleBatchN    int
	StepKa          int
	StepKb          int
	DepthAL1CacheUB int
	DepthBL1CacheUB int
	DbL0A           int
	DbL0B           int
	DbL0C           int
	ALayoutInfoB    int
	ALayoutInfoS    int
	ALayoutInfoN    int
	ALayoutInfoG    int
	ALayoutInfoD    int
	BLayoutInfoB    int
	BLayoutInfoS    int
	BLayoutInfoN    int
	BLayoutInfoG    int
	BLayoutInfoD    int
	CLayoutInfoB    int
	CLayoutInfoS1   int
	CLayoutInfoN    int
	CLayoutInfoG    int
	CLayoutInfoS2   int
	BatchNum        int
	MxTypePara      int
}

// DecodeTCubeTiling reads words[:50].
func DecodeTCubeTiling(words []uint64) (p TCubeTiling) {
	p.UsedCoreNum = int(int32(words[0]))
	p.M = int(int32(words[1]))
	p.N = int(int32(words[2]))
	p.Ka = int(int32(words[3]))
	p.Kb = int(int32(words[4]))
	p.SingleCoreM = int(int32(words[5]))
	p.SingleCoreN = int(int32(words[6]))
	p.SingleCoreK = int(int32(words[7]))
	p.BaseM = int(int32(words[8]))
	p.BaseN = int(int32(words[9]))
	p.BaseK = int(int32(words[10]))
	p.DepthA1 = int(int32(words[11]))
	p.DepthB1 = int(int32(words[12]))
	p.StepM = int(int32(words[13]))
	p.StepN = int(int32(words[14]))
	p.IsBias = int(int32(words[15]))
	p.TransLength = int(int32(words[16]))
	p.IterateOrder = int(int32(words[17]))
	p.ShareMode = int(int32(words[18]))
	p.ShareL1Size = int(int32(words[19]))
	p.ShareL0CSize = int(int32(words[20]))
	p.ShareUbSize = int(int32(words[21]))
	p.BatchM = int(int32(words[22]))
	p.BatchN = int(int32(words[23]))
	p.SingleBatchM = int(int32(words[24]))
	p.SingleBatchN = int(int32(words[25]))
	p.StepKa = int(int32(words[26]))
	p.StepKb = int(int32(words[27]))
	p.DepthAL1CacheUB = int(int32(words[28]))
	p.DepthBL1CacheUB = int(int32(words[29]))
	p.DbL0A = int(int32(words[30]))
	p.DbL0B = int(int32(words[31]))
	p.DbL0C = int(int32(words[32]))
	p.ALayoutInfoB = int(int32(words[33]))
	p.ALayoutInfoS = int(int32(words[34]))
	p.ALayoutInfoN = int(int32(words[35]))
	p.ALayoutInfoG = int(int32(words[36]))
	p.ALayoutInfoD = int(int32(words[37]))
	p.BLayoutInfoB = int(int32(words[38]))
	p.BLayoutInfoS = int(int32(words[39]))
	p.BLayoutInfoN = int(int32(words[40]))
	p.BLayoutInfoG = int(int32(words[41]))
	p.BLayoutInfoD = int(int32(words[42]))
	p.CLayoutInfoB = int(int32(words[43]))
	p.CLayoutInfoS1 = int(int32(words[44]))
	p.CLayoutInfoN = int(int32(words[45]))
	p.CLayoutInfoG = int(int32(words[46]))
	p.CLayoutInfoS2 = int(int32(words[47]))
	p.BatchNum = int(int32(words[48]))
	p.MxTypePara = int(int32(words[49]))
	return p
}

// MatmulApiStaticTiling is a tiling known at compile time; -1 leaves a number to run time.
type MatmulApiStaticTiling struct {
	UsedCoreNum     int
	M               int
	N               int
	Ka              int
	Kb              int
	SingleCoreM     int
	SingleCoreN     int
	SingleCoreK     int
	BaseM           int
	BaseN           int
	BaseK           int
	DepthA1         int
	DepthB1         int
	StepM           int
	StepN           int
	IsBias          int
	TransLength     int
	IterateOrder    int
	ShareMode       int
	ShareL1Size     int
	ShareL0CSize    int
	ShareUbSize     int
	StepKa          int
	StepKb          int
	DepthAL1CacheUB int
	DepthBL1CacheUB int
	DbL0A           int
	DbL0B           int
	DbL0C           int
	ALayoutInfoB    int
	ALayoutInfoS    int
	ALayoutInfoN    int
	ALayoutInfoG    int
	ALayoutInfoD    int
	BLayoutInfoB    int
	BLayoutInfoS    int
	BLayoutInfoN    int
	BLayoutInfoG    int
	BLayoutInfoD    int
	CLayoutInfoB    int
	CLayoutInfoS1   int
	CLayoutInfoN    int
	CLayoutInfoG    int
	CLayoutInfoS2   int
	BatchNum        int
	MxTypePara      int
	Cfg             MatmulConfig
}

// DecodeMatmulApiStaticTiling reads words[:99].
func DecodeMatmulApiStaticTiling(words []uint64) (p MatmulApiStaticTiling) {
	p.UsedCoreNum = int(int32(words[0]))
	p.M = int(int32(words[1]))
	p.N = int(int32(words[2]))
	p.Ka = int(int32(words[3]))
	p.Kb = int(int32(words[4]))
	p.SingleCoreM = int(int32(words[5]))
	p.SingleCoreN = int(int32(words[6]))
	p.SingleCoreK = int(int32(words[7]))
	p.BaseM = int(int32(words[8]))
	p.BaseN = int(int32(words[9]))
	p.BaseK = int(int32(words[10]))
	p.DepthA1 = int(int32(words[11]))
	p.DepthB1 = int(int32(words[12]))
	p.StepM = int(int32(words[13]))
	p.StepN = int(int32(words[14]))
	p.IsBias = int(int32(words[15]))
	p.TransLength = int(int32(words[16]))
	p.IterateOrder = int(int32(words[17]))
	p.ShareMode = int(int32(words[18]))
	p.ShareL1Size = int(int32(words[19]))
	p.ShareL0CSize = int(int32(words[20]))
	p.ShareUbSize = int(int32(words[21]))
	p.StepKa = int(int32(words[22]))
	p.StepKb = int(int32(words[23]))
	p.DepthAL1CacheUB = int(int32(words[24]))
	p.DepthBL1CacheUB = int(int32(words[25]))
	p.DbL0A = int(int32(words[26]))
	p.DbL0B = int(int32(words[27]))
	p.DbL0C = int(int32(words[28]))
	p.ALayoutInfoB = int(int32(words[29]))
	p.ALayoutInfoS = int(int32(words[30]))
	p.ALayoutInfoN = int(int32(words[31]))
	p.ALayoutInfoG = int(int32(words[32]))
	p.ALayoutInfoD = int(int32(words[33]))
	p.BLayoutInfoB = int(int32(words[34]))
	p.BLayoutInfoS = int(int32(words[35]))
	p.BLayoutInfoN = int(int32(words[36]))
	p.BLayoutInfoG = int(int32(words[37]))
	p.BLayoutInfoD = int(int32(words[38]))
	p.CLayoutInfoB = int(int32(words[39]))
	p.CLayoutInfoS1 = int(int32(words[40]))
	p.CLayoutInfoN = int(int32(words[41]))
	p.CLayoutInfoG = int(int32(words[42]))
	p.CLayoutInfoS2 = int(int32(words[43]))
	p.BatchNum = int(int32(words[44]))
	p.MxTypePara = int(int32(words[45]))
	p.Cfg.DoNorm = words[46] != 0
	p.Cfg.DoBasicBlock = words[47] != 0
	p.Cfg.DoMultiDataLoad = words[48] != 0
	p.Cfg.BasicM = int(uint32(words[49]))
	p.Cfg.BasicN = int(uint32(words[50]))
	p.Cfg.BasicK = int(uint32(words[51]))
	p.Cfg.IntrinsicsCheck = words[52] != 0
	p.Cfg.IsNBatch = words[53] != 0
	p.Cfg.EnVecND2NZ = words[54] != 0
	p.Cfg.DoSpecialBasicBlock = words[55] != 0
	p.Cfg.DoMTE2Preload = int(uint32(words[56]))
	p.Cfg.SingleCoreM = int(uint32(words[57]))
	p.Cfg.SingleCoreN = int(uint32(words[58]))
	p.Cfg.SingleCoreK = int(uint32(words[59]))
	p.Cfg.StepM = int(uint32(words[60]))
	p.Cfg.StepN = int(uint32(words[61]))
	p.Cfg.BaseMN = int(uint32(words[62]))
	p.Cfg.SingleCoreMN = int(uint32(words[63]))
	p.Cfg.EnUnitFlag = words[64] != 0
	p.Cfg.IsPerTensor = words[65] != 0
	p.Cfg.HasAntiQuantOffset = words[66] != 0
	p.Cfg.DoIBShareNorm = words[67] != 0
	p.Cfg.DoSpecialMDL = words[68] != 0
	p.Cfg.EnableInit = words[69] != 0
	p.Cfg.BatchMode = api.BatchMode(words[70])
	p.Cfg.EnableEnd = words[71] != 0
	p.Cfg.EnableGetTensorC = words[72] != 0
	p.Cfg.EnableSetOrgShape = words[73] != 0
	p.Cfg.EnableSetBias = words[74] != 0
	p.Cfg.EnableSetTail = words[75] != 0
	p.Cfg.EnableQuantVector = words[76] != 0
	p.Cfg.EnableSetDefineData = words[77] != 0
	p.Cfg.IterateMode = int(uint8(words[78]))
	p.Cfg.EnableReuse = words[79] != 0
	p.Cfg.EnableUBReuse = words[80] != 0
	p.Cfg.EnableL1CacheUB = words[81] != 0
	p.Cfg.IntraBlockPartSum = words[82] != 0
	p.Cfg.IterateOrder = api.IterateOrder(words[83])
	p.Cfg.ScheduleType = api.ScheduleType(words[84])
	p.Cfg.EnableDoubleCache = words[85] != 0
	p.Cfg.IsBiasBatch = words[86] != 0
	p.Cfg.EnableStaticPadZeros = words[87] != 0
	p.Cfg.IsPartialOutput = words[88] != 0
	p.Cfg.EnableMixDualMaster = words[89] != 0
	p.Cfg.IsA2B2Shared = words[90] != 0
	p.Cfg.IsEnableChannelSplit = words[91] != 0
	p.Cfg.EnableKdimReorderLoad = words[92] != 0
	p.Cfg.IsCO1Shared = words[93] != 0
	p.Cfg.SharedCO1BufferSize = int(uint32(words[94]))
	p.Cfg.BmmOutMode = api.BatchOutMode(words[95])
	p.Cfg.EnableL1BankConflictOptimise = words[96] != 0
	p.Cfg.EnableRelu = words[97] != 0
	p.Cfg.DecompMode = api.DecompressionMode(words[98])
	return p
}

// MatmulConfig chooses Matmul's algorithm and features at compile time.
type MatmulConfig struct {
	DoNorm                       bool
	DoBasicBlock                 bool
	DoMultiDataLoad              bool
	BasicM                       int
	BasicN                       int
	BasicK                       int
	IntrinsicsCheck              bool
	IsNBatch                     bool
	EnVecND2NZ                   bool
	DoSpecialBasicBlock          bool
	DoMTE2Preload                int
	SingleCoreM                  int
	SingleCoreN                  int
	SingleCoreK                  int
	StepM                        int
	StepN                        int
	BaseMN                       int
	SingleCoreMN                 int
	EnUnitFlag                   bool
	IsPerTensor                  bool
	HasAntiQuantOffset           bool
	DoIBShareNorm                bool
	DoSpecialMDL                 bool
	EnableInit                   bool
	BatchMode                    api.BatchMode
	EnableEnd                    bool
	EnableGetTensorC             bool
	EnableSetOrgShape            bool
	EnableSetBias                bool
	EnableSetTail                bool
	EnableQuantVector            bool
	EnableSetDefineData          bool
	IterateMode                  int // bits of IterateMode
	EnableReuse                  bool
	EnableUBReuse                bool
	EnableL1CacheUB              bool
	IntraBlockPartSum            bool
	IterateOrder                 api.IterateOrder
	ScheduleType                 api.ScheduleType
	EnableDoubleCache            bool
	IsBiasBatch                  bool
	EnableStaticPadZeros         bool
	IsPartialOutput              bool
	EnableMixDualMaster          bool
	IsA2B2Shared                 bool
	IsEnableChannelSplit         bool
	EnableKdimReorderLoad        bool
	IsCO1Shared                  bool
	SharedCO1BufferSize          int
	BmmOutMode                   api.BatchOutMode
	EnableL1BankConflictOptimise bool
	EnableRelu                   bool
	DecompMode                   api.DecompressionMode
}

// DecodeMatmulConfig reads words[:53].
func DecodeMatmulConfig(words []uint64) (p MatmulConfig) {
	p.DoNorm = words[0] != 0
	p.DoBasicBlock = words[1] != 0
	p.DoMultiDataLoad = words[2] != 0
	p.BasicM = int(uint32(words[3]))
	p.BasicN = int(uint32(words[4]))
	p.BasicK = int(uint32(words[5]))
	p.IntrinsicsCheck = words[6] != 0
	p.IsNBatch = words[7] != 0
	p.EnVecND2NZ = words[8] != 0
	p.DoSpecialBasicBlock = words[9] != 0
	p.DoMTE2Preload = int(uint32(words[10]))
	p.SingleCoreM = int(uint32(words[11]))
	p.SingleCoreN = int(uint32(words[12]))
	p.SingleCoreK = int(uint32(words[13]))
	p.StepM = int(uint32(words[14]))
	p.StepN = int(uint32(words[15]))
	p.BaseMN = int(uint32(words[16]))
	p.SingleCoreMN = int(uint32(words[17]))
	p.EnUnitFlag = words[18] != 0
	p.IsPerTensor = words[19] != 0
	p.HasAntiQuantOffset = words[20] != 0
	p.DoIBShareNorm = words[21] != 0
	p.DoSpecialMDL = words[22] != 0
	p.EnableInit = words[23] != 0
	p.BatchMode = api.BatchMode(words[24])
	p.EnableEnd = words[25] != 0
	p.EnableGetTensorC = words[26] != 0
	p.EnableSetOrgShape = words[27] != 0
	p.EnableSetBias = words[28] != 0
	p.EnableSetTail = words[29] != 0
	p.EnableQuantVector = words[30] != 0
	p.EnableSetDefineData = words[31] != 0
	p.IterateMode = int(uint8(words[32]))
	p.EnableReuse = words[33] != 0
	p.EnableUBReuse = words[34] != 0
	p.EnableL1CacheUB = words[35] != 0
	p.IntraBlockPartSum = words[36] != 0
	p.IterateOrder = api.IterateOrder(words[37])
	p.ScheduleType = api.ScheduleType(words[38])
	p.EnableDoubleCache = words[39] != 0
	p.IsBiasBatch = words[40] != 0
	p.EnableStaticPadZeros = words[41] != 0
	p.IsPartialOutput = words[42] != 0
	p.EnableMixDualMaster = words[43] != 0
	p.IsA2B2Shared = words[44] != 0
	p.IsEnableChannelSplit = words[45] != 0
	p.EnableKdimReorderLoad = words[46] != 0
	p.IsCO1Shared = words[47] != 0
	p.SharedCO1BufferSize = int(uint32(words[48]))
	p.BmmOutMode = api.BatchOutMode(words[49])
	p.EnableL1BankConflictOptimise = words[50] != 0
	p.EnableRelu = words[51] != 0
	p.DecompMode = api.DecompressionMode(words[52])
	return p
}

// MatrixOffset says where the current tile lies in the result.
type MatrixOffset struct {
	Offset int
	Row    int
	Col    int
	Height int
	Width  int
}

// DecodeMatrixOffset reads words[:5].
func DecodeMatrixOffset(words []uint64) (p MatrixOffset) {
	p.Offset = int(int32(words[0]))
	p.Row = int(int32(words[1]))
	p.Col = int(int32(words[2]))
	p.Height = int(int32(words[3]))
	p.Width = int(int32(words[4]))
	return p
}

// SoftMaxTiling divides SoftMax's rows into batches that fit its scratch memory.
type SoftMaxTiling struct {
	SrcM           int
	SrcK           int
	SrcSize        int
	OutMaxM        int
	OutMaxK        int
	OutMaxSize     int
	SplitM         int
	SplitK         int
	SplitSize      int
	ReduceM        int
	ReduceK        int
	ReduceSize     int
	RangeM         int
	TailM          int
	TailSplitSize  int
	TailReduceSize int
}

// DecodeSoftMaxTiling reads words[:16].
func DecodeSoftMaxTiling(words []uint64) (p SoftMaxTiling) {
	p.SrcM = int(uint32(words[0]))
	p.SrcK = int(uint32(words[1]))
	p.SrcSize = int(uint32(words[2]))
	p.OutMaxM = int(uint32(words[3]))
	p.OutMaxK = int(uint32(words[4]))
	p.OutMaxSize = int(uint32(words[5]))
	p.SplitM = int(uint32(words[6]))
	p.SplitK = int(uint32(words[7]))
	p.SplitSize = int(uint32(words[8]))
	p.ReduceM = int(uint32(words[9]))
	p.ReduceK = int(uint32(words[10]))
	p.ReduceSize = int(uint32(words[11]))
	p.RangeM = int(uint32(words[12]))
	p.TailM = int(uint32(words[13]))
	p.TailSplitSize = int(uint32(words[14]))
	p.TailReduceSize = int(uint32(words[15]))
	return p
}

// SoftMaxShapeInfo is the shape of SoftMax's input, with and without padding.
type SoftMaxShapeInfo struct {
	SrcM    int
	SrcK    int
	OriSrcM int
	OriSrcK int
}

// DecodeSoftMaxShapeInfo reads words[:4].
func DecodeSoftMaxShapeInfo(words []uint64) (p SoftMaxShapeInfo) {
	p.SrcM = int(uint32(words[0]))
	p.SrcK = int(uint32(words[1]))
	p.OriSrcM = int(uint32(words[2]))
	p.OriSrcK = int(uint32(words[3]))
	return p
}

// SoftmaxConfig fixes SoftMax's shape and mode at compile time.
type SoftmaxConfig struct {
	IsCheckTiling bool
	OriSrcM       int
	OriSrcK       int
	Mode          api.SoftmaxMode
}

// DecodeSoftmaxConfig reads words[:4].
func DecodeSoftmaxConfig(words []uint64) (p SoftmaxConfig) {
	p.IsCheckTiling = words[0] != 0
	p.OriSrcM = int(uint32(words[1]))
	p.OriSrcK = int(uint32(words[2]))
	p.Mode = api.SoftmaxMode(words[3])
	return p
}

// RmsNormTiling divides RmsNorm's rows into batches that fit its scratch memory.
type RmsNormTiling struct {
	BLength             int
	SLength             int
	HLength             int
	OriginalHLength     int
	ReciprocalOfHLength float32
	MainBshLength       int
	MainBsLength        int
	MainBsLengthAlign   int
	LoopRound           int
	InputTailPos        int
	TailBshLength       int
	TailBsLength        int
}

// DecodeRmsNormTiling reads words[:12].
func DecodeRmsNormTiling(words []uint64) (p RmsNormTiling) {
	p.BLength = int(uint32(words[0]))
	p.SLength = int(uint32(words[1]))
	p.HLength = int(uint32(words[2]))
	p.OriginalHLength = int(uint32(words[3]))
	p.ReciprocalOfHLength = math.Float32frombits(uint32(words[4]))
	p.MainBshLength = int(uint32(words[5]))
	p.MainBsLength = int(uint32(words[6]))
	p.MainBsLengthAlign = int(uint32(words[7]))
	p.LoopRound = int(uint32(words[8]))
	p.InputTailPos = int(uint32(words[9]))
	p.TailBshLength = int(uint32(words[10]))
	p.TailBsLength = int(uint32(words[11]))
	return p
}

// DequantParams is the shape of AscendDequant's input: the first calCount elements of m rows of n.
type DequantParams struct {
	M        int
	N        int
	CalCount int
}

// DecodeDequantParams reads words[:3].
func DecodeDequantParams(words []uint64) (p DequantParams) {
	p.M = int(uint32(words[0]))
	p.N = int(uint32(words[1]))
	p.CalCount = int(uint32(words[2]))
	return p
}

// AscendQuantConfig fixes AscendQuant's sizes at compile time.
type AscendQuantConfig struct {
	CalcCount     int
	OffsetCount   int
	ScaleCount    int
	WorkLocalSize int
}

// DecodeAscendQuantConfig reads words[:4].
func DecodeAscendQuantConfig(words []uint64) (p AscendQuantConfig) {
	p.CalcCount = int(uint32(words[0]))
	p.OffsetCount = int(uint32(words[1]))
	p.ScaleCount = int(uint32(words[2]))
	p.WorkLocalSize = int(uint32(words[3]))
	return p
}
