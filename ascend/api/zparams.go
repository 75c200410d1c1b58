// Code generated from ascend/api/table. DO NOT EDIT.

package api

import "github.com/opkiln/opkiln/ascend/api/table"

// TBuffAddr says where a local buffer lies.
type TBuffAddr struct {
	DataLen      Value // uint32_t; in bytes
	BufferAddr   Value // uint32_t; in bytes
	BufferHandle Value // AscendC::TBufHandle
	LogicPos     Value // uint8_t; a TPosition
}

func (TBuffAddr) Type() *table.Type { return table.Named("TBuffAddr") }

func (p TBuffAddr) Values() []Value {
	return []Value{p.DataLen, p.BufferAddr, p.BufferHandle, p.LogicPos}
}

// ShapeInfo is a shape attached to a tensor.
type ShapeInfo struct {
	ShapeDim         Value    // uint8_t
	Shape            [8]Value // uint32_t
	OriginalShapeDim Value    // uint8_t
	OriginalShape    [8]Value // uint32_t; the shape before padding; constructors without it copy the shape
	DataFormat       Value    // DataFormat
}

func (ShapeInfo) Type() *table.Type { return table.Named("ShapeInfo") }

func (p ShapeInfo) Values() []Value {
	return []Value{p.ShapeDim, p.Shape[0], p.Shape[1], p.Shape[2], p.Shape[3], p.Shape[4], p.Shape[5], p.Shape[6], p.Shape[7], p.OriginalShapeDim, p.OriginalShape[0], p.OriginalShape[1], p.OriginalShape[2], p.OriginalShape[3], p.OriginalShape[4], p.OriginalShape[5], p.OriginalShape[6], p.OriginalShape[7], p.DataFormat}
}

// SyncAllConfig limits SyncAll to the pipe that signals and the pipe that waits.
type SyncAllConfig struct {
	TriggerPipe Value // PipeT; default PipeAll
	WaitPipe    Value // PipeT; default PipeAll
}

// DefaultSyncAllConfig is the vendor's AscendC::DEFAULT_SYNC_ALL_CONFIG.
var DefaultSyncAllConfig = SyncAllConfig{}

func (SyncAllConfig) Type() *table.Type { return table.Named("SyncAllConfig") }

func (p SyncAllConfig) Values() []Value {
	return []Value{p.TriggerPipe, p.WaitPipe}
}

// CheckLocalMemoryIAParam sets a watchpoint on a range of the unified buffer.
type CheckLocalMemoryIAParam struct {
	EnableBit     Value // uint8_t; which of the four watchpoints
	StartAddr     Value // uint32_t; in 32-byte blocks
	EndAddr       Value // uint32_t; in 32-byte blocks
	IsScalarRead  Value // bool
	IsScalarWrite Value // bool
	IsVectorRead  Value // bool
	IsVectorWrite Value // bool
	IsMteRead     Value // bool
	IsMteWrite    Value // bool
	IsEnable      Value // bool
	Reserved      Value // uint32_t
}

func (CheckLocalMemoryIAParam) Type() *table.Type { return table.Named("CheckLocalMemoryIAParam") }

func (p CheckLocalMemoryIAParam) Values() []Value {
	return []Value{p.EnableBit, p.StartAddr, p.EndAddr, p.IsScalarRead, p.IsScalarWrite, p.IsVectorRead, p.IsVectorWrite, p.IsMteRead, p.IsMteWrite, p.IsEnable, p.Reserved}
}

// DataCopyParams describes a copy as bursts with gaps between them.
type DataCopyParams struct {
	BlockCount Value // uint16_t; default 1; the number of bursts
	BlockLen   Value // uint16_t; in 32-byte blocks; in bytes for DataCopyPad
	SrcStride  Value // uint16_t; the gap after a burst, in 32-byte blocks; in bytes on DataCopyPad's global side
	DstStride  Value // uint16_t; the gap after a burst, in 32-byte blocks; in bytes on DataCopyPad's global side
}

func (DataCopyParams) Type() *table.Type { return table.Named("DataCopyParams") }

func (p DataCopyParams) Values() []Value {
	return []Value{p.BlockCount, p.BlockLen, p.SrcStride, p.DstStride}
}

// DataCopyExtParams describes the bursts of DataCopyPad, with wider fields.
type DataCopyExtParams struct {
	BlockCount Value // uint16_t; default 1; the number of bursts
	BlockLen   Value // uint32_t; in bytes
	SrcStride  Value // uint32_t; the gap after a burst: bytes in global memory, 32-byte blocks in local memory
	DstStride  Value // uint32_t; the gap after a burst: bytes in global memory, 32-byte blocks in local memory
	Rsv        Value // uint32_t; reserved
}

func (DataCopyExtParams) Type() *table.Type { return table.Named("DataCopyExtParams") }

func (p DataCopyExtParams) Values() []Value {
	return []Value{p.BlockCount, p.BlockLen, p.SrcStride, p.DstStride, p.Rsv}
}

// DataCopyPadParams says how DataCopyPad pads each burst that it brings in.
type DataCopyPadParams struct {
	IsPad        Value // bool; whether the padding gets paddingValue
	LeftPadding  Value // uint8_t; in elements
	RightPadding Value // uint8_t; in elements
	PaddingValue Value // uint64_t
}

func (DataCopyPadParams) Type() *table.Type { return table.Named("DataCopyPadParams") }

func (p DataCopyPadParams) Values() []Value {
	return []Value{p.IsPad, p.LeftPadding, p.RightPadding, p.PaddingValue}
}

// DataCopyPadExtParams is the padding that goes with DataCopyExtParams.
type DataCopyPadExtParams struct {
	IsPad        Value // bool; whether the padding gets paddingValue
	LeftPadding  Value // uint8_t; in elements
	RightPadding Value // uint8_t; in elements
	PaddingValue Value // T
}

func (DataCopyPadExtParams) Type() *table.Type { return table.Named("DataCopyPadExtParams") }

func (p DataCopyPadExtParams) Values() []Value {
	return []Value{p.IsPad, p.LeftPadding, p.RightPadding, p.PaddingValue}
}

// DataCopyEnhancedParams makes a copy dequantise and rectify; Atlas A2 ignores it.
type DataCopyEnhancedParams struct {
	BlockMode     Value // BlockMode
	DeqScale      Value // DeqScale
	DeqValue      Value // uint64_t
	SidStoreMode  Value // uint8_t
	IsRelu        Value // bool
	PadMode       Value // PadT
	PadValue      Value // uint64_t
	DeqTensorAddr Value // uint64_t
}

func (DataCopyEnhancedParams) Type() *table.Type { return table.Named("DataCopyEnhancedParams") }

func (p DataCopyEnhancedParams) Values() []Value {
	return []Value{p.BlockMode, p.DeqScale, p.DeqValue, p.SidStoreMode, p.IsRelu, p.PadMode, p.PadValue, p.DeqTensorAddr}
}

// SliceInfo selects elements along one axis of a sliced copy.
type SliceInfo struct {
	StartIndex Value // uint32_t
	EndIndex   Value // uint32_t; default 31; inclusive
	Stride     Value // uint32_t; the gap between bursts, in elements
	BurstLen   Value // uint32_t; default 32; in 32-byte blocks on the innermost axis, else 1
	ShapeValue Value // uint32_t; the length of the axis
}

func (SliceInfo) Type() *table.Type { return table.Named("SliceInfo") }

func (p SliceInfo) Values() []Value {
	return []Value{p.StartIndex, p.EndIndex, p.Stride, p.BurstLen, p.ShapeValue}
}

// Nd2NzParams makes a copy turn row-major matrices into fractals.
type Nd2NzParams struct {
	NdNum             Value // uint16_t; the number of matrices
	NValue            Value // uint16_t; rows
	DValue            Value // uint16_t; columns
	SrcNdMatrixStride Value // uint16_t; in elements
	SrcDValue         Value // uint16_t; in elements
	DstNzC0Stride     Value // uint16_t; in 32-byte blocks
	DstNzNStride      Value // uint16_t; in 32-byte blocks
	DstNzMatrixStride Value // uint16_t; in elements
}

func (Nd2NzParams) Type() *table.Type { return table.Named("Nd2NzParams") }

func (p Nd2NzParams) Values() []Value {
	return []Value{p.NdNum, p.NValue, p.DValue, p.SrcNdMatrixStride, p.SrcDValue, p.DstNzC0Stride, p.DstNzNStride, p.DstNzMatrixStride}
}

// Nz2NdParamsFull makes a copy turn fractals into row-major matrices.
type Nz2NdParamsFull struct {
	NdNum             Value // uint16_t; default 1; the number of matrices
	NValue            Value // uint16_t; rows
	DValue            Value // uint16_t; columns
	SrcNdMatrixStride Value // uint16_t; default 1; in 256 elements
	SrcNStride        Value // uint16_t; in 16 elements
	DstDStride        Value // uint16_t; in elements
	DstNdMatrixStride Value // uint16_t; default 1; in elements
}

func (Nz2NdParamsFull) Type() *table.Type { return table.Named("Nz2NdParamsFull") }

func (p Nz2NdParamsFull) Values() []Value {
	return []Value{p.NdNum, p.NValue, p.DValue, p.SrcNdMatrixStride, p.SrcNStride, p.DstDStride, p.DstNdMatrixStride}
}

// DataCopyCO12DstParams describes a copy of the cube's result out of CO1.
type DataCopyCO12DstParams struct {
	NSize        Value // uint16_t
	MSize        Value // uint16_t
	DstStride    Value // uint32_t
	SrcStride    Value // uint16_t
	QuantPre     Value // QuantModes
	ReluPre      Value // uint8_t
	ChannelSplit Value // bool
	Nz2ndEn      Value // bool
	Sid          Value // uint8_t
	UnitFlag     Value // uint8_t
	ClipReluPre  Value // uint8_t
	EltWiseOp    Value // uint8_t; 1 adds a tensor, and 2 subtracts it
}

func (DataCopyCO12DstParams) Type() *table.Type { return table.Named("DataCopyCO12DstParams") }

func (p DataCopyCO12DstParams) Values() []Value {
	return []Value{p.NSize, p.MSize, p.DstStride, p.SrcStride, p.QuantPre, p.ReluPre, p.ChannelSplit, p.Nz2ndEn, p.Sid, p.UnitFlag, p.ClipReluPre, p.EltWiseOp}
}

// UnaryRepeatParams holds the strides of a vector call with one source.
type UnaryRepeatParams struct {
	DstBlkStride     Value // uint16_t; default 1; from one block of a repeat to the next, in 32-byte blocks
	SrcBlkStride     Value // uint16_t; default 1; from one block of a repeat to the next, in 32-byte blocks
	DstRepStride     Value // uint8_t; default 8; from one repeat to the next, in 32-byte blocks
	SrcRepStride     Value // uint8_t; default 8; from one repeat to the next, in 32-byte blocks
	HalfBlock        Value // bool
	BlockNumber      Value // uint32_t; default 8
	RepeatStrideMode Value // bool
	StrideSizeMode   Value // bool
}

func (UnaryRepeatParams) Type() *table.Type { return table.Named("UnaryRepeatParams") }

func (p UnaryRepeatParams) Values() []Value {
	return []Value{p.DstBlkStride, p.SrcBlkStride, p.DstRepStride, p.SrcRepStride, p.HalfBlock, p.BlockNumber, p.RepeatStrideMode, p.StrideSizeMode}
}

// BinaryRepeatParams holds the strides of a vector call with two sources.
type BinaryRepeatParams struct {
	DstBlkStride     Value // uint8_t; default 1; from one block of a repeat to the next, in 32-byte blocks
	Src0BlkStride    Value // uint8_t; default 1; from one block of a repeat to the next, in 32-byte blocks
	Src1BlkStride    Value // uint8_t; default 1; from one block of a repeat to the next, in 32-byte blocks
	DstRepStride     Value // uint8_t; default 8; from one repeat to the next, in 32-byte blocks
	Src0RepStride    Value // uint8_t; default 8; from one repeat to the next, in 32-byte blocks
	Src1RepStride    Value // uint8_t; default 8; from one repeat to the next, in 32-byte blocks
	BlockNumber      Value // uint32_t; default 8
	RepeatStrideMode Value // bool
	StrideSizeMode   Value // bool
}

func (BinaryRepeatParams) Type() *table.Type { return table.Named("BinaryRepeatParams") }

func (p BinaryRepeatParams) Values() []Value {
	return []Value{p.DstBlkStride, p.Src0BlkStride, p.Src1BlkStride, p.DstRepStride, p.Src0RepStride, p.Src1RepStride, p.BlockNumber, p.RepeatStrideMode, p.StrideSizeMode}
}

// CopyRepeatParams holds the strides of Copy, whose block strides default to 0.
type CopyRepeatParams struct {
	DstStride     Value // uint16_t; from one block of a repeat to the next, in 32-byte blocks
	SrcStride     Value // uint16_t; from one block of a repeat to the next, in 32-byte blocks
	DstRepeatSize Value // uint16_t; default 8; from one repeat to the next, in 32-byte blocks
	SrcRepeatSize Value // uint16_t; default 8; from one repeat to the next, in 32-byte blocks
}

func (CopyRepeatParams) Type() *table.Type { return table.Named("CopyRepeatParams") }

func (p CopyRepeatParams) Values() []Value {
	return []Value{p.DstStride, p.SrcStride, p.DstRepeatSize, p.SrcRepeatSize}
}

// BrcbRepeatParams holds the strides of Brcb.
type BrcbRepeatParams struct {
	DstBlkStride Value // uint16_t; default 1; from one block of a repeat to the next, in 32-byte blocks
	DstRepStride Value // uint16_t; default 8; from one repeat to the next, in 32-byte blocks
}

func (BrcbRepeatParams) Type() *table.Type { return table.Named("BrcbRepeatParams") }

func (p BrcbRepeatParams) Values() []Value {
	return []Value{p.DstBlkStride, p.DstRepStride}
}

// GatherRepeatParams holds the strides of Gatherb.
type GatherRepeatParams struct {
	DstBlkStride Value // uint8_t; default 1; from one block of a repeat to the next, in 32-byte blocks
	DstRepStride Value // uint16_t; default 8; from one repeat to the next, in 32-byte blocks
}

func (GatherRepeatParams) Type() *table.Type { return table.Named("GatherRepeatParams") }

func (p GatherRepeatParams) Values() []Value {
	return []Value{p.DstBlkStride, p.DstRepStride}
}

// GatherMaskParams holds the repeats and strides of GatherMask.
type GatherMaskParams struct {
	Src0BlockStride  Value // uint8_t; default 1; from one block of a repeat to the next, in 32-byte blocks
	RepeatTimes      Value // uint16_t
	Src0RepeatStride Value // uint16_t; default 8; from one repeat to the next, in 32-byte blocks
	Src1RepeatStride Value // uint8_t; default 8; from one repeat to the next, in 32-byte blocks
}

func (GatherMaskParams) Type() *table.Type { return table.Named("GatherMaskParams") }

func (p GatherMaskParams) Values() []Value {
	return []Value{p.Src0BlockStride, p.RepeatTimes, p.Src0RepeatStride, p.Src1RepeatStride}
}

// BinaryConfig says which of two tensors holds a call's scalar.
type BinaryConfig struct {
	ScalarTensorIndex Value // int8_t; default 1; 0 for the first source, 1 for the second
}

func (BinaryConfig) Type() *table.Type { return table.Named("BinaryConfig") }

func (p BinaryConfig) Values() []Value {
	return []Value{p.ScalarTensorIndex}
}

// VdeqInfo holds a scale, an offset and a signedness for each of CastDeq's 16 lanes.
type VdeqInfo struct {
	VdeqScale    [16]Value // float
	VdeqOffset   [16]Value // int16_t
	VdeqSignMode [16]Value // bool
}

func (VdeqInfo) Type() *table.Type { return table.Named("VdeqInfo") }

func (p VdeqInfo) Values() []Value {
	return []Value{p.VdeqScale[0], p.VdeqScale[1], p.VdeqScale[2], p.VdeqScale[3], p.VdeqScale[4], p.VdeqScale[5], p.VdeqScale[6], p.VdeqScale[7], p.VdeqScale[8], p.VdeqScale[9], p.VdeqScale[10], p.VdeqScale[11], p.VdeqScale[12], p.VdeqScale[13], p.VdeqScale[14], p.VdeqScale[15], p.VdeqOffset[0], p.VdeqOffset[1], p.VdeqOffset[2], p.VdeqOffset[3], p.VdeqOffset[4], p.VdeqOffset[5], p.VdeqOffset[6], p.VdeqOffset[7], p.VdeqOffset[8], p.VdeqOffset[9], p.VdeqOffset[10], p.VdeqOffset[11], p.VdeqOffset[12], p.VdeqOffset[13], p.VdeqOffset[14], p.VdeqOffset[15], p.VdeqSignMode[0], p.VdeqSignMode[1], p.VdeqSignMode[2], p.VdeqSignMode[3], p.VdeqSignMode[4], p.VdeqSignMode[5], p.VdeqSignMode[6], p.VdeqSignMode[7], p.VdeqSignMode[8], p.VdeqSignMode[9], p.VdeqSignMode[10], p.VdeqSignMode[11], p.VdeqSignMode[12], p.VdeqSignMode[13], p.VdeqSignMode[14], p.VdeqSignMode[15]}
}

// MrgSortSrcList holds the sorted lists that MrgSort merges.
type MrgSortSrcList struct {
	Src1 Value // AscendC::LocalTensor<T>
	Src2 Value // AscendC::LocalTensor<T>
	Src3 Value // AscendC::LocalTensor<T>
	Src4 Value // AscendC::LocalTensor<T>
}

func (MrgSortSrcList) Type() *table.Type { return table.Named("MrgSortSrcList") }

func (p MrgSortSrcList) Values() []Value {
	return []Value{p.Src1, p.Src2, p.Src3, p.Src4}
}

// MrgSort4Info describes a merge of up to four sorted lists.
type MrgSort4Info struct {
	ElementLengths        [4]Value // uint16_t
	IfExhaustedSuspension Value    // bool; whether to stop when a list runs out
	ValidBit              Value    // uint16_t; a bit for each list in use: 3, 7 or 15
	RepeatTimes           Value    // uint8_t; default 1
}

func (MrgSort4Info) Type() *table.Type { return table.Named("MrgSort4Info") }

func (p MrgSort4Info) Values() []Value {
	return []Value{p.ElementLengths[0], p.ElementLengths[1], p.ElementLengths[2], p.ElementLengths[3], p.IfExhaustedSuspension, p.ValidBit, p.RepeatTimes}
}

// TransDataTo5HDParams holds the repeats and strides of TransDataTo5HD.
type TransDataTo5HDParams struct {
	DstHighHalf  Value // bool; for 8-bit elements, whether the upper half of each block is meant
	SrcHighHalf  Value // bool; for 8-bit elements, whether the upper half of each block is meant
	RepeatTimes  Value // uint8_t; default 1
	DstRepStride Value // uint16_t; from one repeat to the next, in 32-byte blocks
	SrcRepStride Value // uint16_t; from one repeat to the next, in 32-byte blocks
}

func (TransDataTo5HDParams) Type() *table.Type { return table.Named("TransDataTo5HDParams") }

func (p TransDataTo5HDParams) Values() []Value {
	return []Value{p.DstHighHalf, p.SrcHighHalf, p.RepeatTimes, p.DstRepStride, p.SrcRepStride}
}

// TransposeParamsExt gives Transpose a shape and the layouts to go between.
type TransposeParamsExt struct {
	NSize         Value // uint16_t
	CSize         Value // uint16_t
	HSize         Value // uint16_t
	WSize         Value // uint16_t
	TransposeType Value // TransposeType; default TransposeND2NDB16
}

func (TransposeParamsExt) Type() *table.Type { return table.Named("TransposeParamsExt") }

func (p TransposeParamsExt) Values() []Value {
	return []Value{p.NSize, p.CSize, p.HSize, p.WSize, p.TransposeType}
}

// LoadData2DParams describes a load of whole fractals.
type LoadData2DParams struct {
	StartIndex  Value // uint16_t; in 512-byte fractals
	RepeatTimes Value // uint8_t; the number of fractals
	SrcStride   Value // uint16_t; in 512-byte fractals
	Sid         Value // uint8_t
	DstGap      Value // uint16_t; in 512-byte fractals
	IfTranspose Value // bool
	AddrMode    Value // uint8_t
}

func (LoadData2DParams) Type() *table.Type { return table.Named("LoadData2DParams") }

func (p LoadData2DParams) Values() []Value {
	return []Value{p.StartIndex, p.RepeatTimes, p.SrcStride, p.Sid, p.DstGap, p.IfTranspose, p.AddrMode}
}

// LoadData2DParamsV2 describes a load of a rectangle of fractals.
type LoadData2DParamsV2 struct {
	MStartPosition Value // uint32_t
	KStartPosition Value // uint32_t
	MStep          Value // uint16_t
	KStep          Value // uint16_t
	SrcStride      Value // int32_t; in 512-byte fractals
	DstStride      Value // uint16_t; in 512-byte fractals
	IfTranspose    Value // bool
	Sid            Value // uint8_t
}

func (LoadData2DParamsV2) Type() *table.Type { return table.Named("LoadData2DParamsV2") }

func (p LoadData2DParamsV2) Values() []Value {
	return []Value{p.MStartPosition, p.KStartPosition, p.MStep, p.KStep, p.SrcStride, p.DstStride, p.IfTranspose, p.Sid}
}

// LoadData2dTransposeParams describes a load that transposes square tiles.
type LoadData2dTransposeParams struct {
	StartIndex  Value // uint16_t
	RepeatTimes Value // uint8_t
	SrcStride   Value // uint16_t
	DstGap      Value // uint16_t
	DstFracGap  Value // uint16_t
	AddrMode    Value // uint8_t
}

func (LoadData2dTransposeParams) Type() *table.Type { return table.Named("LoadData2dTransposeParams") }

func (p LoadData2dTransposeParams) Values() []Value {
	return []Value{p.StartIndex, p.RepeatTimes, p.SrcStride, p.DstGap, p.DstFracGap, p.AddrMode}
}

// LoadData2dTransposeParamsV2 adds a gap between the source's fractals to a transposing load.
type LoadData2dTransposeParamsV2 struct {
	StartIndex  Value // uint16_t
	RepeatTimes Value // uint8_t
	SrcStride   Value // uint16_t
	DstGap      Value // uint16_t
	DstFracGap  Value // uint16_t
	SrcFracGap  Value // uint16_t
	AddrMode    Value // uint8_t
}

func (LoadData2dTransposeParamsV2) Type() *table.Type {
	return table.Named("LoadData2dTransposeParamsV2")
}

func (p LoadData2dTransposeParamsV2) Values() []Value {
	return []Value{p.StartIndex, p.RepeatTimes, p.SrcStride, p.DstGap, p.DstFracGap, p.SrcFracGap, p.AddrMode}
}

// LoadData3DParamsV1 describes an image-to-column load, fractal by fractal.
type LoadData3DParamsV1 struct {
	PadList         [4]Value // uint8_t; left, right, top, bottom
	L1H             Value    // uint16_t
	L1W             Value    // uint16_t
	C1Index         Value    // uint16_t
	FetchFilterW    Value    // uint8_t
	FetchFilterH    Value    // uint8_t
	LeftTopW        Value    // int16_t
	LeftTopH        Value    // int16_t
	StrideW         Value    // uint8_t
	StrideH         Value    // uint8_t
	FilterW         Value    // uint8_t
	FilterH         Value    // uint8_t
	DilationFilterW Value    // uint8_t
	DilationFilterH Value    // uint8_t
	JumpStride      Value    // uint8_t
	RepeatMode      Value    // uint8_t
	RepeatTime      Value    // uint8_t
	CSize           Value    // uint8_t
	PadValue        Value    // T
}

func (LoadData3DParamsV1) Type() *table.Type { return table.Named("LoadData3DParamsV1") }

func (p LoadData3DParamsV1) Values() []Value {
	return []Value{p.PadList[0], p.PadList[1], p.PadList[2], p.PadList[3], p.L1H, p.L1W, p.C1Index, p.FetchFilterW, p.FetchFilterH, p.LeftTopW, p.LeftTopH, p.StrideW, p.StrideH, p.FilterW, p.FilterH, p.DilationFilterW, p.DilationFilterH, p.JumpStride, p.RepeatMode, p.RepeatTime, p.CSize, p.PadValue}
}

// LoadData3DParamsV2 describes an image-to-column load of a window of the unfolded matrix.
type LoadData3DParamsV2 struct {
	PadList         [4]Value // uint8_t; left, right, top, bottom
	L1H             Value    // uint16_t
	L1W             Value    // uint16_t
	ChannelSize     Value    // uint16_t
	KExtension      Value    // uint16_t
	MExtension      Value    // uint16_t
	KStartPt        Value    // uint16_t
	MStartPt        Value    // uint16_t
	StrideW         Value    // uint8_t; default 1
	StrideH         Value    // uint8_t; default 1
	FilterW         Value    // uint8_t; default 1
	FilterH         Value    // uint8_t; default 1
	DilationFilterW Value    // uint8_t; default 1
	DilationFilterH Value    // uint8_t; default 1
	EnTranspose     Value    // bool
	EnSmallK        Value    // bool
	PadValue        Value    // T
	FilterSizeW     Value    // bool; whether 256 is added to the filter's size
	FilterSizeH     Value    // bool; whether 256 is added to the filter's size
	FMatrixCtrl     Value    // bool
}

func (LoadData3DParamsV2) Type() *table.Type { return table.Named("LoadData3DParamsV2") }

func (p LoadData3DParamsV2) Values() []Value {
	return []Value{p.PadList[0], p.PadList[1], p.PadList[2], p.PadList[3], p.L1H, p.L1W, p.ChannelSize, p.KExtension, p.MExtension, p.KStartPt, p.MStartPt, p.StrideW, p.StrideH, p.FilterW, p.FilterH, p.DilationFilterW, p.DilationFilterH, p.EnTranspose, p.EnSmallK, p.PadValue, p.FilterSizeW, p.FilterSizeH, p.FMatrixCtrl}
}

// LoadData3DParamsV2Pro is LoadData3DParamsV2 with its numbers packed into two words.
type LoadData3DParamsV2Pro struct {
	ChannelSize  Value // uint16_t
	EnTranspose  Value // bool
	EnSmallK     Value // bool
	FilterSizeW  Value // bool
	FilterSizeH  Value // bool
	FMatrixCtrl  Value // bool
	ExtConfig    Value // uint64_t; 16 bits each, from the lowest: kExtension, mExtension, kStartPt, mStartPt
	FilterConfig Value // uint64_t; default 0x10101010101; 8 bits each, from the lowest: stride, filter size and dilation, each W then H
}

func (LoadData3DParamsV2Pro) Type() *table.Type { return table.Named("LoadData3DParamsV2Pro") }

func (p LoadData3DParamsV2Pro) Values() []Value {
	return []Value{p.ChannelSize, p.EnTranspose, p.EnSmallK, p.FilterSizeW, p.FilterSizeH, p.FMatrixCtrl, p.ExtConfig, p.FilterConfig}
}

// IsResetLoad3dConfig says whether a 3D load sets the image's shape and padding value itself.
type IsResetLoad3dConfig struct {
	IsSetFMatrix Value // bool; default true
	IsSetPadding Value // bool; default true
}

func (IsResetLoad3dConfig) Type() *table.Type { return table.Named("IsResetLoad3dConfig") }

func (p IsResetLoad3dConfig) Values() []Value {
	return []Value{p.IsSetFMatrix, p.IsSetPadding}
}

// LoadDataRepeatParam makes later 3D loads repeat.
type LoadDataRepeatParam struct {
	RepeatStride Value // uint16_t
	RepeatTime   Value // uint8_t; default 1
	RepeatMode   Value // uint8_t; 0 along M, 1 along K
	Reserved     Value // uint8_t
}

func (LoadDataRepeatParam) Type() *table.Type { return table.Named("LoadDataRepeatParam") }

func (p LoadDataRepeatParam) Values() []Value {
	return []Value{p.RepeatStride, p.RepeatTime, p.RepeatMode, p.Reserved}
}

// InitConstValueParams describes a fill of the cube's input memory.
type InitConstValueParams struct {
	RepeatTimes Value // uint16_t
	BlockNum    Value // uint16_t
	DstGap      Value // uint16_t
	InitValue   Value // T
}

func (InitConstValueParams) Type() *table.Type { return table.Named("InitConstValueParams") }

func (p InitConstValueParams) Values() []Value {
	return []Value{p.RepeatTimes, p.BlockNum, p.DstGap, p.InitValue}
}

// MmadParams gives a matrix product its sizes and its starting value.
type MmadParams struct {
	M               Value // uint16_t
	N               Value // uint16_t
	K               Value // uint16_t
	UnitFlag        Value // uint8_t
	CmatrixSource   Value // bool; whether the sum starts from the bias table
	CmatrixInitVal  Value // bool; default true; whether the sum starts from zero
	IsBias          Value // bool
	FmOffset        Value // int32_t
	EnSsparse       Value // bool
	EnWinogradA     Value // bool
	EnWinogradB     Value // bool
	KDirectionAlign Value // bool
}

func (MmadParams) Type() *table.Type { return table.Named("MmadParams") }

func (p MmadParams) Values() []Value {
	return []Value{p.M, p.N, p.K, p.UnitFlag, p.CmatrixSource, p.CmatrixInitVal, p.IsBias, p.FmOffset, p.EnSsparse, p.EnWinogradA, p.EnWinogradB, p.KDirectionAlign}
}

// FixpipeParamsV220 describes how Fixpipe moves and converts the cube's result.
type FixpipeParamsV220 struct {
	NSize          Value // uint16_t
	MSize          Value // uint16_t
	SrcStride      Value // uint16_t
	DstStride      Value // uint32_t
	ReluEn         Value // bool
	QuantPre       Value // QuantModes
	DeqScalar      Value // uint64_t
	NdNum          Value // uint16_t; default 1
	SrcNdStride    Value // uint16_t
	DstNdStride    Value // uint16_t
	UnitFlag       Value // uint8_t
	IsChannelSplit Value // bool
}

func (FixpipeParamsV220) Type() *table.Type { return table.Named("FixpipeParamsV220") }

func (p FixpipeParamsV220) Values() []Value {
	return []Value{p.NSize, p.MSize, p.SrcStride, p.DstStride, p.ReluEn, p.QuantPre, p.DeqScalar, p.NdNum, p.SrcNdStride, p.DstNdStride, p.UnitFlag, p.IsChannelSplit}
}

// FixpipeParams describes Fixpipe in its older form, as bursts.
type FixpipeParams struct {
	CburstNum   Value // uint16_t; default 1
	BurstLen    Value // uint16_t; default 1
	SrcStride   Value // uint16_t
	DstStride   Value // uint32_t
	QuantParams QuantParams
	ReluEn      Value // bool
	Nz2ndParams Nz2NdParams
	UnitFlag    Value // uint8_t
}

func (FixpipeParams) Type() *table.Type { return table.Named("FixpipeParams") }

func (p FixpipeParams) Values() []Value {
	return []Value{p.CburstNum, p.BurstLen, p.SrcStride, p.DstStride, p.QuantParams.QuantPre, p.QuantParams.DeqScalar, p.ReluEn, p.Nz2ndParams.Nz2ndEn, p.Nz2ndParams.NdNum, p.Nz2ndParams.SrcNdStride, p.Nz2ndParams.DstNdStride, p.Nz2ndParams.OriginalNSize, p.UnitFlag}
}

// FixpipeParamsArch3510 describes Fixpipe on Ascend 950, in the form that writes columns.
type FixpipeParamsArch3510 struct {
	NSize           Value // uint16_t
	MSize           Value // uint16_t
	SrcStride       Value // uint16_t
	DstStride       Value // uint32_t
	PreReluMode     Value // ReluMode
	PreClipReluMode Value // ClipReluMode
	ReluScalar      Value // uint64_t
	VectorRelu      Value // uint64_t
	QuantPre        Value // QuantModes
	DeqScalar       Value // uint64_t
	ReluEn          Value // bool
	UnitFlag        Value // uint8_t
	Params          Nz2DnParams
}

func (FixpipeParamsArch3510) Type() *table.Type { return table.Named("FixpipeParamsArch3510") }

func (p FixpipeParamsArch3510) Values() []Value {
	return []Value{p.NSize, p.MSize, p.SrcStride, p.DstStride, p.PreReluMode, p.PreClipReluMode, p.ReluScalar, p.VectorRelu, p.QuantPre, p.DeqScalar, p.ReluEn, p.UnitFlag, p.Params.DnNum, p.Params.SrcNzMatrixStride, p.Params.DstDnMatrixStride, p.Params.SrcNzC0Stride}
}

// Nz2DnParams describes column-major output inside FixpipeParamsArch3510.
type Nz2DnParams struct {
	DnNum             Value // uint16_t; default 1
	SrcNzMatrixStride Value // uint16_t; in 16 elements
	DstDnMatrixStride Value // uint32_t; in elements
	SrcNzC0Stride     Value // uint16_t; from one row to the next, in 16 elements
}

func (Nz2DnParams) Type() *table.Type { return table.Named("Nz2DnParams") }

func (p Nz2DnParams) Values() []Value {
	return []Value{p.DnNum, p.SrcNzMatrixStride, p.DstDnMatrixStride, p.SrcNzC0Stride}
}

// FixpipeConfig chooses Fixpipe's output layout at compile time.
type FixpipeConfig struct {
	Format Value // CO2Layout; default CO2RowMajor
}

// CfgNZ is the vendor's AscendC::CFG_NZ.
var CfgNZ = FixpipeConfig{Format: CO2NZ}

// CfgRowMajor is the vendor's AscendC::CFG_ROW_MAJOR.
var CfgRowMajor = FixpipeConfig{}

// CfgColumnMajor is the vendor's AscendC::CFG_COLUMN_MAJOR.
var CfgColumnMajor = FixpipeConfig{Format: CO2ColumnMajor}

func (FixpipeConfig) Type() *table.Type { return table.Named("FixpipeConfig") }

func (p FixpipeConfig) Values() []Value {
	return []Value{p.Format}
}

// QuantParams is the conversion inside FixpipeParams.
type QuantParams struct {
	QuantPre  Value // QuantModes
	DeqScalar Value // uint64_t
}

func (QuantParams) Type() *table.Type { return table.Named("QuantParams") }

func (p QuantParams) Values() []Value {
	return []Value{p.QuantPre, p.DeqScalar}
}

// Nz2NdParams asks for row-major output inside FixpipeParams.
type Nz2NdParams struct {
	Nz2ndEn       Value // bool
	NdNum         Value // uint16_t; default 1
	SrcNdStride   Value // uint16_t
	DstNdStride   Value // uint16_t
	OriginalNSize Value // uint16_t
}

func (Nz2NdParams) Type() *table.Type { return table.Named("Nz2NdParams") }

func (p Nz2NdParams) Values() []Value {
	return []Value{p.Nz2ndEn, p.NdNum, p.SrcNdStride, p.DstNdStride, p.OriginalNSize}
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

func (AippParams) Type() *table.Type { return table.Named("AippParams") }

func (p AippParams) Values() []Value {
	return []Value{p.PaddingParams.PaddingMode, p.PaddingParams.PaddingValueCh0, p.PaddingParams.PaddingValueCh1, p.PaddingParams.PaddingValueCh2, p.PaddingParams.PaddingValueCh3, p.SwapParams.IsSwapRB, p.SwapParams.IsSwapUV, p.SwapParams.IsSwapAX, p.SingleLineParams.IsSingleLineCopy, p.DtcParams.DtcMeanCh0, p.DtcParams.DtcMeanCh1, p.DtcParams.DtcMeanCh2, p.DtcParams.DtcMinCh0, p.DtcParams.DtcMinCh1, p.DtcParams.DtcMinCh2, p.DtcParams.DtcVarCh0, p.DtcParams.DtcVarCh1, p.DtcParams.DtcVarCh2, p.DtcParams.DtcRoundMode, p.CPaddingParams.CPaddingMode, p.CPaddingParams.CPaddingValue, p.CscParams.IsEnableCsc, p.CscParams.CscMatrixR0C0, p.CscParams.CscMatrixR0C1, p.CscParams.CscMatrixR0C2, p.CscParams.CscMatrixR1C0, p.CscParams.CscMatrixR1C1, p.CscParams.CscMatrixR1C2, p.CscParams.CscMatrixR2C0, p.CscParams.CscMatrixR2C1, p.CscParams.CscMatrixR2C2, p.CscParams.CscBiasIn0, p.CscParams.CscBiasIn1, p.CscParams.CscBiasIn2, p.CscParams.CscBiasOut0, p.CscParams.CscBiasOut1, p.CscParams.CscBiasOut2}
}

// AippPaddingParams says what surrounds an image.
type AippPaddingParams struct {
	PaddingMode     Value // uint32_t
	PaddingValueCh0 Value // T
	PaddingValueCh1 Value // T
	PaddingValueCh2 Value // T
	PaddingValueCh3 Value // T
}

func (AippPaddingParams) Type() *table.Type { return table.Named("AippPaddingParams") }

func (p AippPaddingParams) Values() []Value {
	return []Value{p.PaddingMode, p.PaddingValueCh0, p.PaddingValueCh1, p.PaddingValueCh2, p.PaddingValueCh3}
}

// AippSwapParams exchanges an image's channels.
type AippSwapParams struct {
	IsSwapRB Value // bool
	IsSwapUV Value // bool
	IsSwapAX Value // bool
}

func (AippSwapParams) Type() *table.Type { return table.Named("AippSwapParams") }

func (p AippSwapParams) Values() []Value {
	return []Value{p.IsSwapRB, p.IsSwapUV, p.IsSwapAX}
}

// AippSingleLineParams limits an image load to one row.
type AippSingleLineParams struct {
	IsSingleLineCopy Value // bool
}

func (AippSingleLineParams) Type() *table.Type { return table.Named("AippSingleLineParams") }

func (p AippSingleLineParams) Values() []Value {
	return []Value{p.IsSingleLineCopy}
}

// AippDataTypeConvParams normalises pixels as they change type.
type AippDataTypeConvParams struct {
	DtcMeanCh0   Value // uint8_t
	DtcMeanCh1   Value // uint8_t
	DtcMeanCh2   Value // uint8_t
	DtcMinCh0    Value // half
	DtcMinCh1    Value // half
	DtcMinCh2    Value // half
	DtcVarCh0    Value // half; default 1
	DtcVarCh1    Value // half; default 1
	DtcVarCh2    Value // half; default 1
	DtcRoundMode Value // uint32_t
}

func (AippDataTypeConvParams) Type() *table.Type { return table.Named("AippDataTypeConvParams") }

func (p AippDataTypeConvParams) Values() []Value {
	return []Value{p.DtcMeanCh0, p.DtcMeanCh1, p.DtcMeanCh2, p.DtcMinCh0, p.DtcMinCh1, p.DtcMinCh2, p.DtcVarCh0, p.DtcVarCh1, p.DtcVarCh2, p.DtcRoundMode}
}

// AippChannelPaddingParams says how a pixel is filled up with further channels.
type AippChannelPaddingParams struct {
	CPaddingMode  Value // uint32_t
	CPaddingValue Value // T
}

func (AippChannelPaddingParams) Type() *table.Type { return table.Named("AippChannelPaddingParams") }

func (p AippChannelPaddingParams) Values() []Value {
	return []Value{p.CPaddingMode, p.CPaddingValue}
}

// AippColorSpaceConvParams converts colours by a 3×3 matrix and biases.
type AippColorSpaceConvParams struct {
	IsEnableCsc   Value // bool
	CscMatrixR0C0 Value // int16_t
	CscMatrixR0C1 Value // int16_t
	CscMatrixR0C2 Value // int16_t
	CscMatrixR1C0 Value // int16_t
	CscMatrixR1C1 Value // int16_t
	CscMatrixR1C2 Value // int16_t
	CscMatrixR2C0 Value // int16_t
	CscMatrixR2C1 Value // int16_t
	CscMatrixR2C2 Value // int16_t
	CscBiasIn0    Value // uint8_t
	CscBiasIn1    Value // uint8_t
	CscBiasIn2    Value // uint8_t
	CscBiasOut0   Value // uint8_t
	CscBiasOut1   Value // uint8_t
	CscBiasOut2   Value // uint8_t
}

func (AippColorSpaceConvParams) Type() *table.Type { return table.Named("AippColorSpaceConvParams") }

func (p AippColorSpaceConvParams) Values() []Value {
	return []Value{p.IsEnableCsc, p.CscMatrixR0C0, p.CscMatrixR0C1, p.CscMatrixR0C2, p.CscMatrixR1C0, p.CscMatrixR1C1, p.CscMatrixR1C2, p.CscMatrixR2C0, p.CscMatrixR2C1, p.CscMatrixR2C2, p.CscBiasIn0, p.CscBiasIn1, p.CscBiasIn2, p.CscBiasOut0, p.CscBiasOut1, p.CscBiasOut2}
}

// LoadImageToLocalParams crops and pads an image as it is loaded.
type LoadImageToLocalParams struct {
	HorizSize     Value // uint16_t
	VertSize      Value // uint16_t
	HorizStartPos Value // uint16_t
	VertStartPos  Value // uint16_t
	SrcHorizSize  Value // uint16_t
	TopPadSize    Value // uint8_t
	BotPadSize    Value // uint8_t
	LeftPadSize   Value // uint16_t
	RightPadSize  Value // uint16_t
	Sid           Value // uint8_t
}

func (LoadImageToLocalParams) Type() *table.Type { return table.Named("LoadImageToLocalParams") }

func (p LoadImageToLocalParams) Values() []Value {
	return []Value{p.HorizSize, p.VertSize, p.HorizStartPos, p.VertStartPos, p.SrcHorizSize, p.TopPadSize, p.BotPadSize, p.LeftPadSize, p.RightPadSize, p.Sid}
}

// TCubeTiling divides a matrix product among cores and into tiles.
type TCubeTiling struct {
	UsedCoreNum     Value // int32_t
	M               Value // int32_t
	N               Value // int32_t
	Ka              Value // int32_t
	Kb              Value // int32_t
	SingleCoreM     Value // int32_t
	SingleCoreN     Value // int32_t
	SingleCoreK     Value // int32_t
	BaseM           Value // int32_t
	BaseN           Value // int32_t
	BaseK           Value // int32_t
	DepthA1         Value // int32_t
	DepthB1         Value // int32_t
	StepM           Value // int32_t
	StepN           Value // int32_t
	IsBias          Value // int32_t
	TransLength     Value // int32_t
	IterateOrder    Value // int32_t
	ShareMode       Value // int32_t
	ShareL1Size     Value // int32_t
	ShareL0CSize    Value // int32_t
	ShareUbSize     Value // int32_t
	BatchM          Value // int32_t
	BatchN          Value // int32_t
	SingleBatchM    Value // int32_t
	SingleBatchN    Value // int32_t
	StepKa          Value // int32_t
	StepKb          Value // int32_t
	DepthAL1CacheUB Value // int32_t
	DepthBL1CacheUB Value // int32_t
	DbL0A           Value // int32_t
	DbL0B           Value // int32_t
	DbL0C           Value // int32_t
	ALayoutInfoB    Value // int32_t
	ALayoutInfoS    Value // int32_t
	ALayoutInfoN    Value // int32_t
	ALayoutInfoG    Value // int32_t
	ALayoutInfoD    Value // int32_t
	BLayoutInfoB    Value // int32_t
	BLayoutInfoS    Value // int32_t
	BLayoutInfoN    Value // int32_t
	BLayoutInfoG    Value // int32_t
	BLayoutInfoD    Value // int32_t
	CLayoutInfoB    Value // int32_t
	CLayoutInfoS1   Value // int32_t
	CLayoutInfoN    Value // int32_t
	CLayoutInfoG    Value // int32_t
	CLayoutInfoS2   Value // int32_t
	BatchNum        Value // int32_t
	MxTypePara      Value // int32_t
}

func (TCubeTiling) Type() *table.Type { return table.Named("TCubeTiling") }

func (p TCubeTiling) Values() []Value {
	return []Value{p.UsedCoreNum, p.M, p.N, p.Ka, p.Kb, p.SingleCoreM, p.SingleCoreN, p.SingleCoreK, p.BaseM, p.BaseN, p.BaseK, p.DepthA1, p.DepthB1, p.StepM, p.StepN, p.IsBias, p.TransLength, p.IterateOrder, p.ShareMode, p.ShareL1Size, p.ShareL0CSize, p.ShareUbSize, p.BatchM, p.BatchN, p.SingleBatchM, p.SingleBatchN, p.StepKa, p.StepKb, p.DepthAL1CacheUB, p.DepthBL1CacheUB, p.DbL0A, p.DbL0B, p.DbL0C, p.ALayoutInfoB, p.ALayoutInfoS, p.ALayoutInfoN, p.ALayoutInfoG, p.ALayoutInfoD, p.BLayoutInfoB, p.BLayoutInfoS, p.BLayoutInfoN, p.BLayoutInfoG, p.BLayoutInfoD, p.CLayoutInfoB, p.CLayoutInfoS1, p.CLayoutInfoN, p.CLayoutInfoG, p.CLayoutInfoS2, p.BatchNum, p.MxTypePara}
}

// MatmulApiStaticTiling is a tiling known at compile time; -1 leaves a number to run time.
type MatmulApiStaticTiling struct {
	UsedCoreNum     Value        // int32_t; default -1
	M               Value        // int32_t; default -1
	N               Value        // int32_t; default -1
	Ka              Value        // int32_t; default -1
	Kb              Value        // int32_t; default -1
	SingleCoreM     Value        // int32_t; default -1
	SingleCoreN     Value        // int32_t; default -1
	SingleCoreK     Value        // int32_t; default -1
	BaseM           Value        // int32_t; default -1
	BaseN           Value        // int32_t; default -1
	BaseK           Value        // int32_t; default -1
	DepthA1         Value        // int32_t; default -1
	DepthB1         Value        // int32_t; default -1
	StepM           Value        // int32_t; default -1
	StepN           Value        // int32_t; default -1
	IsBias          Value        // int32_t; default -1
	TransLength     Value        // int32_t; default -1
	IterateOrder    Value        // int32_t; default -1
	ShareMode       Value        // int32_t; default -1
	ShareL1Size     Value        // int32_t; default -1
	ShareL0CSize    Value        // int32_t; default -1
	ShareUbSize     Value        // int32_t; default -1
	StepKa          Value        // int32_t; default -1
	StepKb          Value        // int32_t; default -1
	DepthAL1CacheUB Value        // int32_t; default -1
	DepthBL1CacheUB Value        // int32_t; default -1
	DbL0A           Value        // int32_t; default -1
	DbL0B           Value        // int32_t; default -1
	DbL0C           Value        // int32_t; default -1
	ALayoutInfoB    Value        // int32_t; default -1
	ALayoutInfoS    Value        // int32_t; default -1
	ALayoutInfoN    Value        // int32_t; default -1
	ALayoutInfoG    Value        // int32_t; default -1
	ALayoutInfoD    Value        // int32_t; default -1
	BLayoutInfoB    Value        // int32_t; default -1
	BLayoutInfoS    Value        // int32_t; default -1
	BLayoutInfoN    Value        // int32_t; default -1
	BLayoutInfoG    Value        // int32_t; default -1
	BLayoutInfoD    Value        // int32_t; default -1
	CLayoutInfoB    Value        // int32_t; default -1
	CLayoutInfoS1   Value        // int32_t; default -1
	CLayoutInfoN    Value        // int32_t; default -1
	CLayoutInfoG    Value        // int32_t; default -1
	CLayoutInfoS2   Value        // int32_t; default -1
	BatchNum        Value        // int32_t; default -1
	MxTypePara      Value        // int32_t; default -1
	Cfg             MatmulConfig // default CfgNorm
}

func (MatmulApiStaticTiling) Type() *table.Type { return table.Named("MatmulApiStaticTiling") }

func (p MatmulApiStaticTiling) Values() []Value {
	return []Value{p.UsedCoreNum, p.M, p.N, p.Ka, p.Kb, p.SingleCoreM, p.SingleCoreN, p.SingleCoreK, p.BaseM, p.BaseN, p.BaseK, p.DepthA1, p.DepthB1, p.StepM, p.StepN, p.IsBias, p.TransLength, p.IterateOrder, p.ShareMode, p.ShareL1Size, p.ShareL0CSize, p.ShareUbSize, p.StepKa, p.StepKb, p.DepthAL1CacheUB, p.DepthBL1CacheUB, p.DbL0A, p.DbL0B, p.DbL0C, p.ALayoutInfoB, p.ALayoutInfoS, p.ALayoutInfoN, p.ALayoutInfoG, p.ALayoutInfoD, p.BLayoutInfoB, p.BLayoutInfoS, p.BLayoutInfoN, p.BLayoutInfoG, p.BLayoutInfoD, p.CLayoutInfoB, p.CLayoutInfoS1, p.CLayoutInfoN, p.CLayoutInfoG, p.CLayoutInfoS2, p.BatchNum, p.MxTypePara, p.Cfg.DoNorm, p.Cfg.DoBasicBlock, p.Cfg.DoMultiDataLoad, p.Cfg.BasicM, p.Cfg.BasicN, p.Cfg.BasicK, p.Cfg.IntrinsicsCheck, p.Cfg.IsNBatch, p.Cfg.EnVecND2NZ, p.Cfg.DoSpecialBasicBlock, p.Cfg.DoMTE2Preload, p.Cfg.SingleCoreM, p.Cfg.SingleCoreN, p.Cfg.SingleCoreK, p.Cfg.StepM, p.Cfg.StepN, p.Cfg.BaseMN, p.Cfg.SingleCoreMN, p.Cfg.EnUnitFlag, p.Cfg.IsPerTensor, p.Cfg.HasAntiQuantOffset, p.Cfg.DoIBShareNorm, p.Cfg.DoSpecialMDL, p.Cfg.EnableInit, p.Cfg.BatchMode, p.Cfg.EnableEnd, p.Cfg.EnableGetTensorC, p.Cfg.EnableSetOrgShape, p.Cfg.EnableSetBias, p.Cfg.EnableSetTail, p.Cfg.EnableQuantVector, p.Cfg.EnableSetDefineData, p.Cfg.IterateMode, p.Cfg.EnableReuse, p.Cfg.EnableUBReuse, p.Cfg.EnableL1CacheUB, p.Cfg.IntraBlockPartSum, p.Cfg.IterateOrder, p.Cfg.ScheduleType, p.Cfg.EnableDoubleCache, p.Cfg.IsBiasBatch, p.Cfg.EnableStaticPadZeros, p.Cfg.IsPartialOutput, p.Cfg.EnableMixDualMaster, p.Cfg.IsA2B2Shared, p.Cfg.IsEnableChannelSplit, p.Cfg.EnableKdimReorderLoad, p.Cfg.IsCO1Shared, p.Cfg.SharedCO1BufferSize, p.Cfg.BmmOutMode, p.Cfg.EnableL1BankConflictOptimise, p.Cfg.EnableRelu, p.Cfg.DecompMode}
}

// MatmulConfig chooses Matmul's algorithm and features at compile time.
type MatmulConfig struct {
	DoNorm                       Value // bool
	DoBasicBlock                 Value // bool
	DoMultiDataLoad              Value // bool
	BasicM                       Value // uint32_t
	BasicN                       Value // uint32_t
	BasicK                       Value // uint32_t
	IntrinsicsCheck              Value // bool
	IsNBatch                     Value // bool
	EnVecND2NZ                   Value // bool
	DoSpecialBasicBlock          Value // bool
	DoMTE2Preload                Value // uint32_t
	SingleCoreM                  Value // uint32_t
	SingleCoreN                  Value // uint32_t
	SingleCoreK                  Value // uint32_t
	StepM                        Value // uint32_t
	StepN                        Value // uint32_t
	BaseMN                       Value // uint32_t
	SingleCoreMN                 Value // uint32_t
	EnUnitFlag                   Value // bool; default true
	IsPerTensor                  Value // bool
	HasAntiQuantOffset           Value // bool
	DoIBShareNorm                Value // bool
	DoSpecialMDL                 Value // bool
	EnableInit                   Value // bool; default true
	BatchMode                    Value // BatchMode
	EnableEnd                    Value // bool; default true
	EnableGetTensorC             Value // bool; default true
	EnableSetOrgShape            Value // bool; default true
	EnableSetBias                Value // bool; default true
	EnableSetTail                Value // bool; default true
	EnableQuantVector            Value // bool; default true
	EnableSetDefineData          Value // bool; default true
	IterateMode                  Value // uint8_t; default 255; bits of IterateMode
	EnableReuse                  Value // bool; default true
	EnableUBReuse                Value // bool
	EnableL1CacheUB              Value // bool
	IntraBlockPartSum            Value // bool
	IterateOrder                 Value // IterateOrder; default IterateUndef
	ScheduleType                 Value // ScheduleType
	EnableDoubleCache            Value // bool
	IsBiasBatch                  Value // bool; default true
	EnableStaticPadZeros         Value // bool
	IsPartialOutput              Value // bool
	EnableMixDualMaster          Value // bool
	IsA2B2Shared                 Value // bool
	IsEnableChannelSplit         Value // bool
	EnableKdimReorderLoad        Value // bool
	IsCO1Shared                  Value // bool
	SharedCO1BufferSize          Value // uint32_t; default 65536
	BmmOutMode                   Value // BatchOutMode
	EnableL1BankConflictOptimise Value // bool
	EnableRelu                   Value // bool
	DecompMode                   Value // DecompressionMode
}

// CfgNorm is the vendor's CFG_NORM.
var CfgNorm = MatmulConfig{DoNorm: true, BatchMode: BatchLessThanL1, EnableUBReuse: true}

// CfgMDL is the vendor's CFG_MDL.
var CfgMDL = MatmulConfig{DoMultiDataLoad: true, EnUnitFlag: false, EnableUBReuse: true}

func (MatmulConfig) Type() *table.Type { return table.Named("MatmulConfig") }

func (p MatmulConfig) Values() []Value {
	return []Value{p.DoNorm, p.DoBasicBlock, p.DoMultiDataLoad, p.BasicM, p.BasicN, p.BasicK, p.IntrinsicsCheck, p.IsNBatch, p.EnVecND2NZ, p.DoSpecialBasicBlock, p.DoMTE2Preload, p.SingleCoreM, p.SingleCoreN, p.SingleCoreK, p.StepM, p.StepN, p.BaseMN, p.SingleCoreMN, p.EnUnitFlag, p.IsPerTensor, p.HasAntiQuantOffset, p.DoIBShareNorm, p.DoSpecialMDL, p.EnableInit, p.BatchMode, p.EnableEnd, p.EnableGetTensorC, p.EnableSetOrgShape, p.EnableSetBias, p.EnableSetTail, p.EnableQuantVector, p.EnableSetDefineData, p.IterateMode, p.EnableReuse, p.EnableUBReuse, p.EnableL1CacheUB, p.IntraBlockPartSum, p.IterateOrder, p.ScheduleType, p.EnableDoubleCache, p.IsBiasBatch, p.EnableStaticPadZeros, p.IsPartialOutput, p.EnableMixDualMaster, p.IsA2B2Shared, p.IsEnableChannelSplit, p.EnableKdimReorderLoad, p.IsCO1Shared, p.SharedCO1BufferSize, p.BmmOutMode, p.EnableL1BankConflictOptimise, p.EnableRelu, p.DecompMode}
}

// MatrixOffset says where the current tile lies in the result.
type MatrixOffset struct {
	Offset Value // int32_t
	Row    Value // int32_t
	Col    Value // int32_t
	Height Value // int32_t
	Width  Value // int32_t
}

func (MatrixOffset) Type() *table.Type { return table.Named("MatrixOffset") }

func (p MatrixOffset) Values() []Value {
	return []Value{p.Offset, p.Row, p.Col, p.Height, p.Width}
}

// SoftMaxTiling divides SoftMax's rows into batches that fit its scratch memory.
type SoftMaxTiling struct {
	SrcM           Value // uint32_t
	SrcK           Value // uint32_t
	SrcSize        Value // uint32_t
	OutMaxM        Value // uint32_t
	OutMaxK        Value // uint32_t
	OutMaxSize     Value // uint32_t
	SplitM         Value // uint32_t
	SplitK         Value // uint32_t
	SplitSize      Value // uint32_t
	ReduceM        Value // uint32_t
	ReduceK        Value // uint32_t
	ReduceSize     Value // uint32_t
	RangeM         Value // uint32_t
	TailM          Value // uint32_t
	TailSplitSize  Value // uint32_t
	TailReduceSize Value // uint32_t
}

func (SoftMaxTiling) Type() *table.Type { return table.Named("SoftMaxTiling") }

func (p SoftMaxTiling) Values() []Value {
	return []Value{p.SrcM, p.SrcK, p.SrcSize, p.OutMaxM, p.OutMaxK, p.OutMaxSize, p.SplitM, p.SplitK, p.SplitSize, p.ReduceM, p.ReduceK, p.ReduceSize, p.RangeM, p.TailM, p.TailSplitSize, p.TailReduceSize}
}

// SoftMaxShapeInfo is the shape of SoftMax's input, with and without padding.
type SoftMaxShapeInfo struct {
	SrcM    Value // uint32_t
	SrcK    Value // uint32_t
	OriSrcM Value // uint32_t
	OriSrcK Value // uint32_t
}

func (SoftMaxShapeInfo) Type() *table.Type { return table.Named("SoftMaxShapeInfo") }

func (p SoftMaxShapeInfo) Values() []Value {
	return []Value{p.SrcM, p.SrcK, p.OriSrcM, p.OriSrcK}
}

// SoftmaxConfig fixes SoftMax's shape and mode at compile time.
type SoftmaxConfig struct {
	IsCheckTiling Value // bool; default true
	OriSrcM       Value // uint32_t
	OriSrcK       Value // uint32_t
	Mode          Value // SoftmaxMode
}

func (SoftmaxConfig) Type() *table.Type { return table.Named("SoftmaxConfig") }

func (p SoftmaxConfig) Values() []Value {
	return []Value{p.IsCheckTiling, p.OriSrcM, p.OriSrcK, p.Mode}
}

// RmsNormTiling divides RmsNorm's rows into batches that fit its scratch memory.
type RmsNormTiling struct {
	BLength             Value // uint32_t
	SLength             Value // uint32_t
	HLength             Value // uint32_t
	OriginalHLength     Value // uint32_t
	ReciprocalOfHLength Value // float
	MainBshLength       Value // uint32_t
	MainBsLength        Value // uint32_t
	MainBsLengthAlign   Value // uint32_t
	LoopRound           Value // uint32_t
	InputTailPos        Value // uint32_t
	TailBshLength       Value // uint32_t
	TailBsLength        Value // uint32_t
}

func (RmsNormTiling) Type() *table.Type { return table.Named("RmsNormTiling") }

func (p RmsNormTiling) Values() []Value {
	return []Value{p.BLength, p.SLength, p.HLength, p.OriginalHLength, p.ReciprocalOfHLength, p.MainBshLength, p.MainBsLength, p.MainBsLengthAlign, p.LoopRound, p.InputTailPos, p.TailBshLength, p.TailBsLength}
}

// DequantParams is the shape of AscendDequant's input: the first calCount elements of m rows of n.
type DequantParams struct {
	M        Value // uint32_t
	N        Value // uint32_t
	CalCount Value // uint32_t
}

func (DequantParams) Type() *table.Type { return table.Named("DequantParams") }

func (p DequantParams) Values() []Value {
	return []Value{p.M, p.N, p.CalCount}
}

// AscendQuantConfig fixes AscendQuant's sizes at compile time.
type AscendQuantConfig struct {
	CalcCount     Value // uint32_t
	OffsetCount   Value // uint32_t
	ScaleCount    Value // uint32_t
	WorkLocalSize Value // uint32_t
}

func (AscendQuantConfig) Type() *table.Type { return table.Named("AscendQuantConfig") }

func (p AscendQuantConfig) Values() []Value {
	return []Value{p.CalcCount, p.OffsetCount, p.ScaleCount, p.WorkLocalSize}
}
