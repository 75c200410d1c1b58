// Code generated from ascend/api/table. DO NOT EDIT.

package ascend

import "github.com/opkiln/opkiln/ascend/api"

// TBuffAddr says where a local buffer lies.
type TBuffAddr = api.TBuffAddr

// ShapeInfo is a shape attached to a tensor.
type ShapeInfo = api.ShapeInfo

// SyncAllConfig limits SyncAll to the pipe that signals and the pipe that waits.
type SyncAllConfig = api.SyncAllConfig

// DefaultSyncAllConfig is the vendor's AscendC::DEFAULT_SYNC_ALL_CONFIG.
var DefaultSyncAllConfig = api.DefaultSyncAllConfig

// CheckLocalMemoryIAParam sets a watchpoint on a range of the unified buffer.
type CheckLocalMemoryIAParam = api.CheckLocalMemoryIAParam

// DataCopyParams describes a copy as bursts with gaps between them.
type DataCopyParams = api.DataCopyParams

// DataCopyExtParams describes the bursts of DataCopyPad, with wider fields.
type DataCopyExtParams = api.DataCopyExtParams

// DataCopyPadParams says how DataCopyPad pads each burst that it brings in.
type DataCopyPadParams = api.DataCopyPadParams

// DataCopyPadExtParams is the padding that goes with DataCopyExtParams.
type DataCopyPadExtParams = api.DataCopyPadExtParams

// DataCopyEnhancedParams makes a copy dequantise and rectify; Atlas A2 ignores it.
type DataCopyEnhancedParams = api.DataCopyEnhancedParams

// SliceInfo selects elements along one axis of a sliced copy.
type SliceInfo = api.SliceInfo

// Nd2NzParams makes a copy turn row-major matrices into fractals.
type Nd2NzParams = api.Nd2NzParams

// Nz2NdParamsFull makes a copy turn fractals into row-major matrices.
type Nz2NdParamsFull = api.Nz2NdParamsFull

// DataCopyCO12DstParams describes a copy of the cube's result out of CO1.
type DataCopyCO12DstParams = api.DataCopyCO12DstParams

// UnaryRepeatParams holds the strides of a vector call with one source.
type UnaryRepeatParams = api.UnaryRepeatParams

// BinaryRepeatParams holds the strides of a vector call with two sources.
type BinaryRepeatParams = api.BinaryRepeatParams

// CopyRepeatParams holds the strides of Copy, whose block strides default to 0.
type CopyRepeatParams = api.CopyRepeatParams

// BrcbRepeatParams holds the strides of Brcb.
type BrcbRepeatParams = api.BrcbRepeatParams

// GatherRepeatParams holds the strides of Gatherb.
type GatherRepeatParams = api.GatherRepeatParams

// GatherMaskParams holds the repeats and strides of GatherMask.
type GatherMaskParams = api.GatherMaskParams

// BinaryConfig says which of two tensors holds a call's scalar.
type BinaryConfig = api.BinaryConfig

// VdeqInfo holds a scale, an offset and a signedness for each of CastDeq's 16 lanes.
type VdeqInfo = api.VdeqInfo

// MrgSortSrcList holds the sorted lists that MrgSort merges.
type MrgSortSrcList = api.MrgSortSrcList

// MrgSort4Info describes a merge of up to four sorted lists.
type MrgSort4Info = api.MrgSort4Info

// TransDataTo5HDParams holds the repeats and strides of TransDataTo5HD.
type TransDataTo5HDParams = api.TransDataTo5HDParams

// TransposeParamsExt gives Transpose a shape and the layouts to go between.
type TransposeParamsExt = api.TransposeParamsExt

// LoadData2DParams describes a load of whole fractals.
type LoadData2DParams = api.LoadData2DParams

// LoadData2DParamsV2 describes a load of a rectangle of fractals.
type LoadData2DParamsV2 = api.LoadData2DParamsV2

// LoadData2dTransposeParams describes a load that transposes square tiles.
type LoadData2dTransposeParams = api.LoadData2dTransposeParams

// LoadData2dTransposeParamsV2 adds a gap between the source's fractals to a transposing load.
type LoadData2dTransposeParamsV2 = api.LoadData2dTransposeParamsV2

// LoadData3DParamsV1 describes an image-to-column load, fractal by fractal.
type LoadData3DParamsV1 = api.LoadData3DParamsV1

// LoadData3DParamsV2 describes an image-to-column load of a window of the unfolded matrix.
type LoadData3DParamsV2 = api.LoadData3DParamsV2

// LoadData3DParamsV2Pro is LoadData3DParamsV2 with its numbers packed into two words.
type LoadData3DParamsV2Pro = api.LoadData3DParamsV2Pro

// IsResetLoad3dConfig says whether a 3D load sets the image's shape and padding value itself.
type IsResetLoad3dConfig = api.IsResetLoad3dConfig

// LoadDataRepeatParam makes later 3D loads repeat.
type LoadDataRepeatParam = api.LoadDataRepeatParam

// InitConstValueParams describes a fill of the cube's input memory.
type InitConstValueParams = api.InitConstValueParams

// MmadParams gives a matrix product its sizes and its starting value.
type MmadParams = api.MmadParams

// FixpipeParamsV220 describes how Fixpipe moves and converts the cube's result.
type FixpipeParamsV220 = api.FixpipeParamsV220

// FixpipeParams describes Fixpipe in its older form, as bursts.
type FixpipeParams = api.FixpipeParams

// FixpipeParamsArch3510 describes Fixpipe on Ascend 950, in the form that writes columns.
type FixpipeParamsArch3510 = api.FixpipeParamsArch3510

// Nz2DnParams describes column-major output inside FixpipeParamsArch3510.
type Nz2DnParams = api.Nz2DnParams

// FixpipeConfig chooses Fixpipe's output layout at compile time.
type FixpipeConfig = api.FixpipeConfig

// CfgNZ is the vendor's AscendC::CFG_NZ.
var CfgNZ = api.CfgNZ

// CfgRowMajor is the vendor's AscendC::CFG_ROW_MAJOR.
var CfgRowMajor = api.CfgRowMajor

// CfgColumnMajor is the vendor's AscendC::CFG_COLUMN_MAJOR.
var CfgColumnMajor = api.CfgColumnMajor

// QuantParams is the conversion inside FixpipeParams.
type QuantParams = api.QuantParams

// Nz2NdParams asks for row-major output inside FixpipeParams.
type Nz2NdParams = api.Nz2NdParams

// AippParams holds every step of image preprocessing.
type AippParams = api.AippParams

// AippPaddingParams says what surrounds an image.
type AippPaddingParams = api.AippPaddingParams

// AippSwapParams exchanges an image's channels.
type AippSwapParams = api.AippSwapParams

// AippSingleLineParams limits an image load to one row.
type AippSingleLineParams = api.AippSingleLineParams

// AippDataTypeConvParams normalises pixels as they change type.
type AippDataTypeConvParams = api.AippDataTypeConvParams

// AippChannelPaddingParams says how a pixel is filled up with further channels.
type AippChannelPaddingParams = api.AippChannelPaddingParams

// AippColorSpaceConvParams converts colours by a 3×3 matrix and biases.
type AippColorSpaceConvParams = api.AippColorSpaceConvParams

// LoadImageToLocalParams crops and pads an image as it is loaded.
type LoadImageToLocalParams = api.LoadImageToLocalParams

// TCubeTiling divides a matrix product among cores and into tiles.
type TCubeTiling = api.TCubeTiling

// MatmulApiStaticTiling is a tiling known at compile time; -1 leaves a number to run time.
type MatmulApiStaticTiling = api.MatmulApiStaticTiling

// MatmulConfig chooses Matmul's algorithm and features at compile time.
type MatmulConfig = api.MatmulConfig

// CfgNorm is the vendor's CFG_NORM.
var CfgNorm = api.CfgNorm

// CfgMDL is the vendor's CFG_MDL.
var CfgMDL = api.CfgMDL

// MatrixOffset says where the current tile lies in the result.
type MatrixOffset = api.MatrixOffset

// SoftMaxTiling divides SoftMax's rows into batches that fit its scratch memory.
type SoftMaxTiling = api.SoftMaxTiling

// SoftMaxShapeInfo is the shape of SoftMax's input, with and without padding.
type SoftMaxShapeInfo = api.SoftMaxShapeInfo

// SoftmaxConfig fixes SoftMax's shape and mode at compile time.
type SoftmaxConfig = api.SoftmaxConfig

// RmsNormTiling divides RmsNorm's rows into batches that fit its scratch memory.
type RmsNormTiling = api.RmsNormTiling

// DequantParams is the shape of AscendDequant's input: the first calCount elements of m rows of n.
type DequantParams = api.DequantParams

// AscendQuantConfig fixes AscendQuant's sizes at compile time.
type AscendQuantConfig = api.AscendQuantConfig

// DataFormat is the layout that a ShapeInfo declares.
type DataFormat = api.DataFormat

const (
	FormatND         = api.FormatND
	FormatNZ         = api.FormatNZ
	FormatNCHW       = api.FormatNCHW
	FormatNC1HWC0    = api.FormatNC1HWC0
	FormatNHWC       = api.FormatNHWC
	FormatNCDHW      = api.FormatNCDHW
	FormatNDC1HWC0   = api.FormatNDC1HWC0
	FormatFractalZ3D = api.FormatFractalZ3D
)

// TPosition is a buffer's role, which decides the memory that it lies in.
type TPosition = api.TPosition

const (
	GM           = api.GM
	A1           = api.A1
	A2           = api.A2
	B1           = api.B1
	B2           = api.B2
	C1           = api.C1
	C2           = api.C2
	CO1          = api.CO1
	CO2          = api.CO2
	VecIn        = api.VecIn
	VecOut       = api.VecOut
	VecCalc      = api.VecCalc
	SPM          = api.SPM
	TSCM         = api.TSCM
	C2PIPE2GM    = api.C2PIPE2GM
	C2PIPE2LOCAL = api.C2PIPE2LOCAL
)

// Hardware names a physical memory.
type Hardware = api.Hardware

const (
	MemGM     = api.MemGM
	MemUB     = api.MemUB
	MemL1     = api.MemL1
	MemL0A    = api.MemL0A
	MemL0B    = api.MemL0B
	MemL0C    = api.MemL0C
	MemBias   = api.MemBias
	MemFixBuf = api.MemFixBuf
)

// PipeT names one of a core's instruction queues.
type PipeT = api.PipeT

const (
	PipeS    = api.PipeS
	PipeV    = api.PipeV
	PipeM    = api.PipeM
	PipeMTE1 = api.PipeMTE1
	PipeMTE2 = api.PipeMTE2
	PipeMTE3 = api.PipeMTE3
	PipeAll  = api.PipeAll
	PipeFix  = api.PipeFix
)

// HardEvent names the pipe that sets a flag and the pipe that waits for it.
type HardEvent = api.HardEvent

const (
	MTE2ToMTE1 = api.MTE2ToMTE1
	MTE1ToMTE2 = api.MTE1ToMTE2
	MTE1ToM    = api.MTE1ToM
	MToMTE1    = api.MToMTE1
	MTE2ToV    = api.MTE2ToV
	VToMTE2    = api.VToMTE2
	MTE3ToV    = api.MTE3ToV
	VToMTE3    = api.VToMTE3
	MToV       = api.MToV
	VToM       = api.VToM
	VToV       = api.VToV
	MTE3ToMTE1 = api.MTE3ToMTE1
	MTE1ToMTE3 = api.MTE1ToMTE3
	MTE1ToV    = api.MTE1ToV
	MTE2ToM    = api.MTE2ToM
	MToMTE2    = api.MToMTE2
	VToMTE1    = api.VToMTE1
	MToFix     = api.MToFix
	FixToM     = api.FixToM
	MTE3ToMTE2 = api.MTE3ToMTE2
	MTE2ToMTE3 = api.MTE2ToMTE3
	SToV       = api.SToV
	VToS       = api.VToS
	SToMTE2    = api.SToMTE2
	MTE2ToS    = api.MTE2ToS
	SToMTE3    = api.SToMTE3
	MTE3ToS    = api.MTE3ToS
	MTE2ToFix  = api.MTE2ToFix
	FixToMTE2  = api.FixToMTE2
	FixToS     = api.FixToS
	MToS       = api.MToS
	FixToMTE3  = api.FixToMTE3
	MTE1ToFix  = api.MTE1ToFix
	FixToMTE1  = api.FixToMTE1
	FixToFix   = api.FixToFix
)

// MemDsbT says which memory accesses DataSyncBarrier waits for.
type MemDsbT = api.MemDsbT

const (
	DsbAll = api.DsbAll
	DsbDDR = api.DsbDDR
	DsbUB  = api.DsbUB
	DsbSeq = api.DsbSeq
)

// CacheMode says how the L2 cache treats a global tensor.
type CacheMode = api.CacheMode

const (
	CacheModeDisable    = api.CacheModeDisable
	CacheModeNormal     = api.CacheModeNormal
	CacheModeLast       = api.CacheModeLast
	CacheModePersistent = api.CacheModePersistent
)

// CacheRwMode says which accesses a CacheMode applies to.
type CacheRwMode = api.CacheRwMode

const (
	CacheRead  = api.CacheRead
	CacheWrite = api.CacheWrite
	CacheRW    = api.CacheRW
)

// CacheLine says how much of the scalar unit's data cache is written back.
type CacheLine = api.CacheLine

const (
	SingleCacheLine = api.SingleCacheLine
	EntireDataCache = api.EntireDataCache
)

// DcciDst says which memory the data cache is made consistent with.
type DcciDst = api.DcciDst

const (
	CacheLineAll    = api.CacheLineAll
	CacheLineUB     = api.CacheLineUB
	CacheLineOut    = api.CacheLineOut
	CacheLineAtomic = api.CacheLineAtomic
)

// SpecialPurposeReg names a register that GetSpr reads and ClearSpr clears.
type SpecialPurposeReg = api.SpecialPurposeReg

const (
	RegAR = api.RegAR
)

// PcieCtrl is the direction of an access over PCIe.
type PcieCtrl = api.PcieCtrl

const (
	PcieWR = api.PcieWR
	PcieRD = api.PcieRD
)

// DumpType tags a record in a kernel's debug output.
type DumpType = api.DumpType

const (
	DumpTypeDefault   = api.DumpTypeDefault
	DumpTypeScalar    = api.DumpTypeScalar
	DumpTypeTensor    = api.DumpTypeTensor
	DumpTypeShape     = api.DumpTypeShape
	DumpTypeAssert    = api.DumpTypeAssert
	DumpTypeMeta      = api.DumpTypeMeta
	DumpTypeTimeStamp = api.DumpTypeTimeStamp
	DumpTypeSimt      = api.DumpTypeSimt
	DumpTypeBufi      = api.DumpTypeBufi
	DumpTypeBufo      = api.DumpTypeBufo
	DumpTypeSkip      = api.DumpTypeSkip
)

// BlockMode is the shape of the blocks that an enhanced copy counts.
type BlockMode = api.BlockMode

const (
	BlockModeNormal       = api.BlockModeNormal
	BlockModeMatrix       = api.BlockModeMatrix
	BlockModeVector       = api.BlockModeVector
	BlockModeSmallChannel = api.BlockModeSmallChannel
	BlockModeDepthwise    = api.BlockModeDepthwise
)

// PadT is the reserved padding mode of an enhanced copy.
type PadT = api.PadT

const (
	PadNone = api.PadNone
)

// MaskMode says whether the vector mask selects lanes or counts elements.
type MaskMode = api.MaskMode

const (
	MaskNormal  = api.MaskNormal
	MaskCounter = api.MaskCounter
)

// CmpMode is the relation that Compare tests.
type CmpMode = api.CmpMode

const (
	CmpLT = api.CmpLT
	CmpGT = api.CmpGT
	CmpEQ = api.CmpEQ
	CmpLE = api.CmpLE
	CmpGE = api.CmpGE
	CmpNE = api.CmpNE
)

// SelMode says where Select finds its mask and its second operand.
type SelMode = api.SelMode

const (
	VselCmpMaskSPR       = api.VselCmpMaskSPR
	VselTensorScalarMode = api.VselTensorScalarMode
	VselTensorTensorMode = api.VselTensorTensorMode
)

// BinaryScalarOp is an operation between a tensor and a scalar.
type BinaryScalarOp = api.BinaryScalarOp

const (
	OpAdds = api.OpAdds
	OpMuls = api.OpMuls
	OpMaxs = api.OpMaxs
	OpMins = api.OpMins
	OpSubs = api.OpSubs
	OpDivs = api.OpDivs
	OpAnds = api.OpAnds
	OpOrs  = api.OpOrs
)

// SaturationMode names a kind of result that may stop at its type's limits.
type SaturationMode = api.SaturationMode

const (
	SaturationFloat  = api.SaturationFloat
	SaturationFLOAT8 = api.SaturationFLOAT8
	SaturationInt    = api.SaturationInt
	SaturationCast   = api.SaturationCast
)

// ClampMode says which side a clamp bounds.
type ClampMode = api.ClampMode

const (
	ClampModeMax = api.ClampModeMax
	ClampModeMin = api.ClampModeMin
)

// ReduceMode is the operation of a reduction.
type ReduceMode = api.ReduceMode

const (
	ReduceModeMax = api.ReduceModeMax
	ReduceModeMin = api.ReduceModeMin
	ReduceModeSum = api.ReduceModeSum
)

// ReduceOrder says which of value and index a reduction stores, and in which order.
type ReduceOrder = api.ReduceOrder

const (
	OrderValueIndex = api.OrderValueIndex
	OrderIndexValue = api.OrderIndexValue
	OrderOnlyValue  = api.OrderOnlyValue
	OrderOnlyIndex  = api.OrderOnlyIndex
)

// TransposeType says which layouts a transposition goes between.
type TransposeType = api.TransposeType

const (
	TransposeTypeNone         = api.TransposeTypeNone
	TransposeNZ2ND0213        = api.TransposeNZ2ND0213
	TransposeNZ2NZ0213        = api.TransposeNZ2NZ0213
	TransposeNZ2NZ012WithN    = api.TransposeNZ2NZ012WithN
	TransposeNZ2ND012WithN    = api.TransposeNZ2ND012WithN
	TransposeNZ2ND012WithoutN = api.TransposeNZ2ND012WithoutN
	TransposeNZ2NZ012WithoutN = api.TransposeNZ2NZ012WithoutN
	TransposeND2NDOnly        = api.TransposeND2NDOnly
	TransposeNDUBGM           = api.TransposeNDUBGM
	TransposeGradNDUBGM       = api.TransposeGradNDUBGM
	TransposeND2NDB16         = api.TransposeND2NDB16
	TransposeNCHW2NHWC        = api.TransposeNCHW2NHWC
	TransposeNHWC2NCHW        = api.TransposeNHWC2NCHW
)

// FmatrixMode says which operand's image SetFmatrix describes.
type FmatrixMode = api.FmatrixMode

const (
	FmatrixLeft  = api.FmatrixLeft
	FmatrixRight = api.FmatrixRight
)

// QuantModes is the conversion on the way out of the cube; a leading V means a factor for each column.
type QuantModes = api.QuantModes

const (
	NoQuant          = api.NoQuant
	QuantF322F16     = api.QuantF322F16
	QuantVREQ8       = api.QuantVREQ8
	QuantREQ8        = api.QuantREQ8
	QuantVDEQF16     = api.QuantVDEQF16
	QuantDEQF16      = api.QuantDEQF16
	QuantF322BF16    = api.QuantF322BF16
	QuantVQF322B8Pre = api.QuantVQF322B8Pre
	QuantQF322B8Pre  = api.QuantQF322B8Pre
)

// CO2Layout is the layout that Fixpipe writes.
type CO2Layout = api.CO2Layout

const (
	CO2NZ          = api.CO2NZ
	CO2RowMajor    = api.CO2RowMajor
	CO2ColumnMajor = api.CO2ColumnMajor
)

// AippInputFormat is the pixel format of a source image.
type AippInputFormat = api.AippInputFormat

const (
	AippYUV420SPU8 = api.AippYUV420SPU8
	AippXRGB8888U8 = api.AippXRGB8888U8
	AippRGB888U8   = api.AippRGB888U8
	AippYUV400U8   = api.AippYUV400U8
)

// CubeFormat is the layout of one of Matmul's matrices.
type CubeFormat = api.CubeFormat

const (
	CubeND          = api.CubeND
	CubeNZ          = api.CubeNZ
	CubeZN          = api.CubeZN
	CubeZZ          = api.CubeZZ
	CubeNN          = api.CubeNN
	CubeNDAlign     = api.CubeNDAlign
	CubeScalar      = api.CubeScalar
	CubeVector      = api.CubeVector
	CubeColumnMajor = api.CubeColumnMajor
)

// LayoutMode is the order of the axes of a batch of matrices.
type LayoutMode = api.LayoutMode

const (
	LayoutNone    = api.LayoutNone
	LayoutBSNGD   = api.LayoutBSNGD
	LayoutSBNGD   = api.LayoutSBNGD
	LayoutBNGS1S2 = api.LayoutBNGS1S2
	LayoutNormal  = api.LayoutNormal
)

// IterateMode has a bit for each of Matmul's Iterate calls that is compiled in.
type IterateMode = api.IterateMode

const (
	IterateModeNormal  = api.IterateModeNormal
	IterateModeAll     = api.IterateModeAll
	IterateModeBatch   = api.IterateModeBatch
	IterateModeNBatch  = api.IterateModeNBatch
	IterateModeDefault = api.IterateModeDefault
)

// BatchMode says how a batch of operands compares with L1 in size.
type BatchMode = api.BatchMode

const (
	BatchNone         = api.BatchNone
	BatchLessThanL1   = api.BatchLessThanL1
	BatchLargeThanL1  = api.BatchLargeThanL1
	SingleLargeThanL1 = api.SingleLargeThanL1
)

// BatchOutMode says how many batches are written at a time.
type BatchOutMode = api.BatchOutMode

const (
	OutSingleBatch = api.OutSingleBatch
	OutMultiBatch  = api.OutMultiBatch
	OutDynamic     = api.OutDynamic
)

// IterateOrder says along which axis Iterate advances first.
type IterateOrder = api.IterateOrder

const (
	IterateOrderM = api.IterateOrderM
	IterateOrderN = api.IterateOrderN
	IterateUndef  = api.IterateUndef
)

// ScheduleType says in which order Matmul feeds tiles to the cube.
type ScheduleType = api.ScheduleType

const (
	InnerProduct = api.InnerProduct
	OuterProduct = api.OuterProduct
)

// DecompressionMode says how Matmul widens compressed weights.
type DecompressionMode = api.DecompressionMode

const (
	DecompNone         = api.DecompNone
	Decomp2bitTo8bit   = api.Decomp2bitTo8bit
	Decomp3bitTo8bit   = api.Decomp3bitTo8bit
	Decomp4bitTo8bit   = api.Decomp4bitTo8bit
	Decomp16bitTo64bit = api.Decomp16bitTo64bit
	Decomp1bitTo8bit   = api.Decomp1bitTo8bit
	Decomp1bitTo4bit   = api.Decomp1bitTo4bit
	Decomp2bitTo4bit   = api.Decomp2bitTo4bit
	Decomp3bitTo4bit   = api.Decomp3bitTo4bit
)

// SoftmaxMode says whether SoftMax spreads each row's sum and maximum over a block.
type SoftmaxMode = api.SoftmaxMode

const (
	SoftmaxNormal           = api.SoftmaxNormal
	SoftmaxOutputWithoutBrc = api.SoftmaxOutputWithoutBrc
)

// RoundMode is the rounding of Cast.
type RoundMode = api.RoundMode

const (
	CastNone   = api.CastNone
	CastRint   = api.CastRint
	CastFloor  = api.CastFloor
	CastCeil   = api.CastCeil
	CastRound  = api.CastRound
	CastTrunc  = api.CastTrunc
	CastOdd    = api.CastOdd
	CastHybrid = api.CastHybrid
	CastEven   = api.CastEven
	CastZero   = api.CastZero
)

// DeqScale is the dequantisation of an enhanced copy.
type DeqScale = api.DeqScale

const (
	DeqNone = api.DeqNone
	Deq     = api.Deq
	VDeq    = api.VDeq
	Deq8    = api.Deq8
	VDeq8   = api.VDeq8
	Deq16   = api.Deq16
	VDeq16  = api.VDeq16
)

// DeQuantMode says how AscendDequant divides its input into rows.
type DeQuantMode = api.DeQuantMode

const (
	DequantWithSingleRow = api.DequantWithSingleRow
	DequantWithMultiRow  = api.DequantWithMultiRow
)

// ReluMode is the rectifier on the way out of the cube.
type ReluMode = api.ReluMode

const (
	NoRelu     = api.NoRelu
	NormalRelu = api.NormalRelu
	ScalarRelu = api.ScalarRelu
	VectorRelu = api.VectorRelu
)

// ClipReluMode says whether the rectifier on the way out of the cube has an upper bound.
type ClipReluMode = api.ClipReluMode

const (
	NoClipRelu = api.NoClipRelu
	ClipRelu   = api.ClipRelu
)

// TShapeType names a tensor layout, or the order of its merged axes.
type TShapeType = api.TShapeType

const (
	ShapeDefault    = api.ShapeDefault
	ShapeNHWC       = api.ShapeNHWC
	ShapeNC1HWC0    = api.ShapeNC1HWC0
	ShapeNHC        = api.ShapeNHC
	ShapeNCHT       = api.ShapeNCHT
	ShapeND         = api.ShapeND
	ShapeFractalNZ  = api.ShapeFractalNZ
	ShapeHNC        = api.ShapeHNC
	ShapeHCNT       = api.ShapeHCNT
	ShapeNDHWC      = api.ShapeNDHWC
	ShapeFractalZ3D = api.ShapeFractalZ3D
	ShapeNDHC       = api.ShapeNDHC
	ShapeDCHNT      = api.ShapeDCHNT
	ShapeFractalZ   = api.ShapeFractalZ
	ShapeNCDHW      = api.ShapeNCDHW
	ShapeNDC1HWC0   = api.ShapeNDC1HWC0
	ShapeNCDH       = api.ShapeNCDH
	ShapeNDCHT      = api.ShapeNDCHT
	ShapeNCHW       = api.ShapeNCHW
	ShapeNCH        = api.ShapeNCH
	ShapeHWCN       = api.ShapeHWCN
	ShapeHCN        = api.ShapeHCN
	ShapeCHNT       = api.ShapeCHNT
	ShapeDHWCN      = api.ShapeDHWCN
	ShapeDHCN       = api.ShapeDHCN
)
