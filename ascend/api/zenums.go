// Code generated from ascend/api/table. DO NOT EDIT.

package api

import "github.com/opkiln/opkiln/ascend/api/table"

// DataFormat is the layout that a ShapeInfo declares.
type DataFormat uint8

const (
	FormatND         DataFormat = 0 // ND
	FormatNZ         DataFormat = 1 // NZ
	FormatNCHW       DataFormat = 2 // NCHW
	FormatNC1HWC0    DataFormat = 3 // NC1HWC0
	FormatNHWC       DataFormat = 4 // NHWC
	FormatNCDHW      DataFormat = 5 // NCDHW
	FormatNDC1HWC0   DataFormat = 6 // NDC1HWC0
	FormatFractalZ3D DataFormat = 7 // FRACTAL_Z_3D
)

func (DataFormat) Type() *table.Type { return table.Named("DataFormat") }
func (e DataFormat) Int() int64      { return int64(e) }
func (e DataFormat) String() string  { return e.Type().Spell(int64(e)) }

// TPosition is a buffer's role, which decides the memory that it lies in.
type TPosition uint8

const (
	GM           TPosition = 0  // GM
	A1           TPosition = 1  // A1
	A2           TPosition = 2  // A2
	B1           TPosition = 3  // B1
	B2           TPosition = 4  // B2
	C1           TPosition = 5  // C1
	C2           TPosition = 6  // C2
	CO1          TPosition = 7  // CO1
	CO2          TPosition = 8  // CO2
	VecIn        TPosition = 9  // VECIN
	VecOut       TPosition = 10 // VECOUT
	VecCalc      TPosition = 11 // VECCALC
	SPM          TPosition = 12 // SPM
	TSCM         TPosition = 13 // TSCM
	C2PIPE2GM    TPosition = 14 // C2PIPE2GM
	C2PIPE2LOCAL TPosition = 15 // C2PIPE2LOCAL
)

func (TPosition) Type() *table.Type { return table.Named("TPosition") }
func (e TPosition) Int() int64      { return int64(e) }
func (e TPosition) String() string  { return e.Type().Spell(int64(e)) }

// Hardware names a physical memory.
type Hardware uint8

const (
	MemGM     Hardware = 0 // GM
	MemUB     Hardware = 1 // UB
	MemL1     Hardware = 2 // L1
	MemL0A    Hardware = 3 // L0A
	MemL0B    Hardware = 4 // L0B
	MemL0C    Hardware = 5 // L0C
	MemBias   Hardware = 6 // BIAS
	MemFixBuf Hardware = 7 // FIXBUF
)

func (Hardware) Type() *table.Type { return table.Named("Hardware") }
func (e Hardware) Int() int64      { return int64(e) }
func (e Hardware) String() string  { return e.Type().Spell(int64(e)) }

// PipeT names one of a core's instruction queues.
type PipeT uint8

const (
	PipeS    PipeT = 0  // PIPE_S
	PipeV    PipeT = 1  // PIPE_V
	PipeM    PipeT = 2  // PIPE_M
	PipeMTE1 PipeT = 3  // PIPE_MTE1
	PipeMTE2 PipeT = 4  // PIPE_MTE2
	PipeMTE3 PipeT = 5  // PIPE_MTE3
	PipeAll  PipeT = 6  // PIPE_ALL
	PipeFix  PipeT = 10 // PIPE_FIX
)

func (PipeT) Type() *table.Type { return table.Named("PipeT") }
func (e PipeT) Int() int64      { return int64(e) }
func (e PipeT) String() string  { return e.Type().Spell(int64(e)) }

// HardEvent names the pipe that sets a flag and the pipe that waits for it.
type HardEvent uint8

const (
	MTE2ToMTE1 HardEvent = 0  // MTE2_MTE1
	MTE1ToMTE2 HardEvent = 1  // MTE1_MTE2
	MTE1ToM    HardEvent = 2  // MTE1_M
	MToMTE1    HardEvent = 3  // M_MTE1
	MTE2ToV    HardEvent = 4  // MTE2_V
	VToMTE2    HardEvent = 5  // V_MTE2
	MTE3ToV    HardEvent = 6  // MTE3_V
	VToMTE3    HardEvent = 7  // V_MTE3
	MToV       HardEvent = 8  // M_V
	VToM       HardEvent = 9  // V_M
	VToV       HardEvent = 10 // V_V
	MTE3ToMTE1 HardEvent = 11 // MTE3_MTE1
	MTE1ToMTE3 HardEvent = 12 // MTE1_MTE3
	MTE1ToV    HardEvent = 13 // MTE1_V
	MTE2ToM    HardEvent = 14 // MTE2_M
	MToMTE2    HardEvent = 15 // M_MTE2
	VToMTE1    HardEvent = 16 // V_MTE1
	MToFix     HardEvent = 17 // M_FIX
	FixToM     HardEvent = 18 // FIX_M
	MTE3ToMTE2 HardEvent = 19 // MTE3_MTE2
	MTE2ToMTE3 HardEvent = 20 // MTE2_MTE3
	SToV       HardEvent = 21 // S_V
	VToS       HardEvent = 22 // V_S
	SToMTE2    HardEvent = 23 // S_MTE2
	MTE2ToS    HardEvent = 24 // MTE2_S
	SToMTE3    HardEvent = 25 // S_MTE3
	MTE3ToS    HardEvent = 26 // MTE3_S
	MTE2ToFix  HardEvent = 27 // MTE2_FIX
	FixToMTE2  HardEvent = 28 // FIX_MTE2
	FixToS     HardEvent = 29 // FIX_S
	MToS       HardEvent = 30 // M_S
	FixToMTE3  HardEvent = 31 // FIX_MTE3
	MTE1ToFix  HardEvent = 32 // MTE1_FIX
	FixToMTE1  HardEvent = 33 // FIX_MTE1
	FixToFix   HardEvent = 34 // FIX_FIX
)

func (HardEvent) Type() *table.Type { return table.Named("HardEvent") }
func (e HardEvent) Int() int64      { return int64(e) }
func (e HardEvent) String() string  { return e.Type().Spell(int64(e)) }

// MemDsbT says which memory accesses DataSyncBarrier waits for.
type MemDsbT uint8

const (
	DsbAll MemDsbT = 0 // ALL
	DsbDDR MemDsbT = 1 // DDR
	DsbUB  MemDsbT = 2 // UB
	DsbSeq MemDsbT = 3 // SEQ
)

func (MemDsbT) Type() *table.Type { return table.Named("MemDsbT") }
func (e MemDsbT) Int() int64      { return int64(e) }
func (e MemDsbT) String() string  { return e.Type().Spell(int64(e)) }

// CacheMode says how the L2 cache treats a global tensor.
type CacheMode uint8

const (
	CacheModeDisable    CacheMode = 0 // CACHE_MODE_DISABLE
	CacheModeNormal     CacheMode = 1 // CACHE_MODE_NORMAL
	CacheModeLast       CacheMode = 2 // CACHE_MODE_LAST
	CacheModePersistent CacheMode = 4 // CACHE_MODE_PERSISTENT
)

func (CacheMode) Type() *table.Type { return table.Named("CacheMode") }
func (e CacheMode) Int() int64      { return int64(e) }
func (e CacheMode) String() string  { return e.Type().Spell(int64(e)) }

// CacheRwMode says which accesses a CacheMode applies to.
type CacheRwMode uint8

const (
	CacheRead  CacheRwMode = 1 // READ
	CacheWrite CacheRwMode = 2 // WRITE
	CacheRW    CacheRwMode = 3 // RW
)

func (CacheRwMode) Type() *table.Type { return table.Named("CacheRwMode") }
func (e CacheRwMode) Int() int64      { return int64(e) }
func (e CacheRwMode) String() string  { return e.Type().Spell(int64(e)) }

// CacheLine says how much of the scalar unit's data cache is written back.
type CacheLine uint8

const (
	SingleCacheLine CacheLine = 0 // SINGLE_CACHE_LINE
	EntireDataCache CacheLine = 1 // ENTIRE_DATA_CACHE
)

func (CacheLine) Type() *table.Type { return table.Named("CacheLine") }
func (e CacheLine) Int() int64      { return int64(e) }
func (e CacheLine) String() string  { return e.Type().Spell(int64(e)) }

// DcciDst says which memory the data cache is made consistent with.
type DcciDst uint8

const (
	CacheLineAll    DcciDst = 0 // CACHELINE_ALL
	CacheLineUB     DcciDst = 1 // CACHELINE_UB
	CacheLineOut    DcciDst = 2 // CACHELINE_OUT
	CacheLineAtomic DcciDst = 3 // CACHELINE_ATOMIC
)

func (DcciDst) Type() *table.Type { return table.Named("DcciDst") }
func (e DcciDst) Int() int64      { return int64(e) }
func (e DcciDst) String() string  { return e.Type().Spell(int64(e)) }

// SpecialPurposeReg names a register that GetSpr reads and ClearSpr clears.
type SpecialPurposeReg uint8

const (
	RegAR SpecialPurposeReg = 0 // AR
)

func (SpecialPurposeReg) Type() *table.Type { return table.Named("SpecialPurposeReg") }
func (e SpecialPurposeReg) Int() int64      { return int64(e) }
func (e SpecialPurposeReg) String() string  { return e.Type().Spell(int64(e)) }

// PcieCtrl is the direction of an access over PCIe.
type PcieCtrl uint8

const (
	PcieWR PcieCtrl = 0 // WR
	PcieRD PcieCtrl = 1 // RD
)

func (PcieCtrl) Type() *table.Type { return table.Named("PcieCtrl") }
func (e PcieCtrl) Int() int64      { return int64(e) }
func (e PcieCtrl) String() string  { return e.Type().Spell(int64(e)) }

// DumpType tags a record in a kernel's debug output.
type DumpType uint8

const (
	DumpTypeDefault   DumpType = 0  // DUMP_DEFAULT
	DumpTypeScalar    DumpType = 1  // DUMP_SCALAR
	DumpTypeTensor    DumpType = 2  // DUMP_TENSOR
	DumpTypeShape     DumpType = 3  // DUMP_SHAPE
	DumpTypeAssert    DumpType = 4  // DUMP_ASSERT
	DumpTypeMeta      DumpType = 5  // DUMP_META
	DumpTypeTimeStamp DumpType = 6  // DUMP_TIME_STAMP
	DumpTypeSimt      DumpType = 7  // DUMP_SIMT
	DumpTypeBufi      DumpType = 8  // DUMP_BUFI
	DumpTypeBufo      DumpType = 9  // DUMP_BUFO
	DumpTypeSkip      DumpType = 10 // DUMP_SKIP
)

func (DumpType) Type() *table.Type { return table.Named("DumpType") }
func (e DumpType) Int() int64      { return int64(e) }
func (e DumpType) String() string  { return e.Type().Spell(int64(e)) }

// BlockMode is the shape of the blocks that an enhanced copy counts.
type BlockMode uint8

const (
	BlockModeNormal       BlockMode = 0 // BLOCK_MODE_NORMAL
	BlockModeMatrix       BlockMode = 1 // BLOCK_MODE_MATRIX
	BlockModeVector       BlockMode = 2 // BLOCK_MODE_VECTOR
	BlockModeSmallChannel BlockMode = 3 // BLOCK_MODE_SMALL_CHANNEL
	BlockModeDepthwise    BlockMode = 4 // BLOCK_MODE_DEPTHWISE
)

func (BlockMode) Type() *table.Type { return table.Named("BlockMode") }
func (e BlockMode) Int() int64      { return int64(e) }
func (e BlockMode) String() string  { return e.Type().Spell(int64(e)) }

// PadT is the reserved padding mode of an enhanced copy.
type PadT uint8

const (
	PadNone PadT = 0 // PAD_NONE
)

func (PadT) Type() *table.Type { return table.Named("PadT") }
func (e PadT) Int() int64      { return int64(e) }
func (e PadT) String() string  { return e.Type().Spell(int64(e)) }

// MaskMode says whether the vector mask selects lanes or counts elements.
type MaskMode uint8

const (
	MaskNormal  MaskMode = 0 // NORMAL
	MaskCounter MaskMode = 1 // COUNTER
)

func (MaskMode) Type() *table.Type { return table.Named("MaskMode") }
func (e MaskMode) Int() int64      { return int64(e) }
func (e MaskMode) String() string  { return e.Type().Spell(int64(e)) }

// CmpMode is the relation that Compare tests.
type CmpMode uint8

const (
	CmpLT CmpMode = 0 // LT
	CmpGT CmpMode = 1 // GT
	CmpEQ CmpMode = 2 // EQ
	CmpLE CmpMode = 3 // LE
	CmpGE CmpMode = 4 // GE
	CmpNE CmpMode = 5 // NE
)

func (CmpMode) Type() *table.Type { return table.Named("CmpMode") }
func (e CmpMode) Int() int64      { return int64(e) }
func (e CmpMode) String() string  { return e.Type().Spell(int64(e)) }

// SelMode says where Select finds its mask and its second operand.
type SelMode uint8

const (
	VselCmpMaskSPR       SelMode = 0 // VSEL_CMPMASK_SPR
	VselTensorScalarMode SelMode = 1 // VSEL_TENSOR_SCALAR_MODE
	VselTensorTensorMode SelMode = 2 // VSEL_TENSOR_TENSOR_MODE
)

func (SelMode) Type() *table.Type { return table.Named("SelMode") }
func (e SelMode) Int() int64      { return int64(e) }
func (e SelMode) String() string  { return e.Type().Spell(int64(e)) }

// BinaryScalarOp is an operation between a tensor and a scalar.
type BinaryScalarOp uint8

const (
	OpAdds BinaryScalarOp = 0 // ADDS
	OpMuls BinaryScalarOp = 1 // MULS
	OpMaxs BinaryScalarOp = 2 // MAXS
	OpMins BinaryScalarOp = 3 // MINS
	OpSubs BinaryScalarOp = 4 // SUBS
	OpDivs BinaryScalarOp = 5 // DIVS
	OpAnds BinaryScalarOp = 6 // ANDS
	OpOrs  BinaryScalarOp = 7 // ORS
)

func (BinaryScalarOp) Type() *table.Type { return table.Named("BinaryScalarOp") }
func (e BinaryScalarOp) Int() int64      { return int64(e) }
func (e BinaryScalarOp) String() string  { return e.Type().Spell(int64(e)) }

// SaturationMode names a kind of result that may stop at its type's limits.
type SaturationMode uint8

const (
	SaturationFloat  SaturationMode = 0 // FLOAT
	SaturationFLOAT8 SaturationMode = 1 // FLOAT8
	SaturationInt    SaturationMode = 2 // INT
	SaturationCast   SaturationMode = 3 // CAST
)

func (SaturationMode) Type() *table.Type { return table.Named("SaturationMode") }
func (e SaturationMode) Int() int64      { return int64(e) }
func (e SaturationMode) String() string  { return e.Type().Spell(int64(e)) }

// ClampMode says which side a clamp bounds.
type ClampMode uint8

const (
	ClampModeMax ClampMode = 0 // CLAMP_MAX
	ClampModeMin ClampMode = 1 // CLAMP_MIN
)

func (ClampMode) Type() *table.Type { return table.Named("ClampMode") }
func (e ClampMode) Int() int64      { return int64(e) }
func (e ClampMode) String() string  { return e.Type().Spell(int64(e)) }

// ReduceMode is the operation of a reduction.
type ReduceMode uint8

const (
	ReduceModeMax ReduceMode = 0 // REDUCE_MAX
	ReduceModeMin ReduceMode = 1 // REDUCE_MIN
	ReduceModeSum ReduceMode = 2 // REDUCE_SUM
)

func (ReduceMode) Type() *table.Type { return table.Named("ReduceMode") }
func (e ReduceMode) Int() int64      { return int64(e) }
func (e ReduceMode) String() string  { return e.Type().Spell(int64(e)) }

// ReduceOrder says which of value and index a reduction stores, and in which order.
type ReduceOrder uint8

const (
	OrderValueIndex ReduceOrder = 0 // ORDER_VALUE_INDEX
	OrderIndexValue ReduceOrder = 1 // ORDER_INDEX_VALUE
	OrderOnlyValue  ReduceOrder = 2 // ORDER_ONLY_VALUE
	OrderOnlyIndex  ReduceOrder = 3 // ORDER_ONLY_INDEX
)

func (ReduceOrder) Type() *table.Type { return table.Named("ReduceOrder") }
func (e ReduceOrder) Int() int64      { return int64(e) }
func (e ReduceOrder) String() string  { return e.Type().Spell(int64(e)) }

// TransposeType says which layouts a transposition goes between.
type TransposeType uint8

const (
	TransposeTypeNone         TransposeType = 0  // TRANSPOSE_TYPE_NONE
	TransposeNZ2ND0213        TransposeType = 1  // TRANSPOSE_NZ2ND_0213
	TransposeNZ2NZ0213        TransposeType = 2  // TRANSPOSE_NZ2NZ_0213
	TransposeNZ2NZ012WithN    TransposeType = 3  // TRANSPOSE_NZ2NZ_012_WITH_N
	TransposeNZ2ND012WithN    TransposeType = 4  // TRANSPOSE_NZ2ND_012_WITH_N
	TransposeNZ2ND012WithoutN TransposeType = 5  // TRANSPOSE_NZ2ND_012_WITHOUT_N
	TransposeNZ2NZ012WithoutN TransposeType = 6  // TRANSPOSE_NZ2NZ_012_WITHOUT_N
	TransposeND2NDOnly        TransposeType = 7  // TRANSPOSE_ND2ND_ONLY
	TransposeNDUBGM           TransposeType = 8  // TRANSPOSE_ND_UB_GM
	TransposeGradNDUBGM       TransposeType = 9  // TRANSPOSE_GRAD_ND_UB_GM
	TransposeND2NDB16         TransposeType = 10 // TRANSPOSE_ND2ND_B16
	TransposeNCHW2NHWC        TransposeType = 11 // TRANSPOSE_NCHW2NHWC
	TransposeNHWC2NCHW        TransposeType = 12 // TRANSPOSE_NHWC2NCHW
)

func (TransposeType) Type() *table.Type { return table.Named("TransposeType") }
func (e TransposeType) Int() int64      { return int64(e) }
func (e TransposeType) String() string  { return e.Type().Spell(int64(e)) }

// FmatrixMode says which operand's image SetFmatrix describes.
type FmatrixMode uint8

const (
	FmatrixLeft  FmatrixMode = 0 // FMATRIX_LEFT
	FmatrixRight FmatrixMode = 1 // FMATRIX_RIGHT
)

func (FmatrixMode) Type() *table.Type { return table.Named("FmatrixMode") }
func (e FmatrixMode) Int() int64      { return int64(e) }
func (e FmatrixMode) String() string  { return e.Type().Spell(int64(e)) }

// QuantModes is the conversion on the way out of the cube; a leading V means a factor for each column.
type QuantModes uint8

const (
	NoQuant          QuantModes = 0  // NoQuant
	QuantF322F16     QuantModes = 1  // F322F16
	QuantVREQ8       QuantModes = 8  // VREQ8
	QuantREQ8        QuantModes = 9  // REQ8
	QuantVDEQF16     QuantModes = 10 // VDEQF16
	QuantDEQF16      QuantModes = 11 // DEQF16
	QuantF322BF16    QuantModes = 16 // F322BF16
	QuantVQF322B8Pre QuantModes = 23 // VQF322B8_PRE
	QuantQF322B8Pre  QuantModes = 24 // QF322B8_PRE
)

func (QuantModes) Type() *table.Type { return table.Named("QuantModes") }
func (e QuantModes) Int() int64      { return int64(e) }
func (e QuantModes) String() string  { return e.Type().Spell(int64(e)) }

// CO2Layout is the layout that Fixpipe writes.
type CO2Layout uint8

const (
	CO2NZ          CO2Layout = 0 // NZ
	CO2RowMajor    CO2Layout = 1 // ROW_MAJOR
	CO2ColumnMajor CO2Layout = 2 // COLUMN_MAJOR
)

func (CO2Layout) Type() *table.Type { return table.Named("CO2Layout") }
func (e CO2Layout) Int() int64      { return int64(e) }
func (e CO2Layout) String() string  { return e.Type().Spell(int64(e)) }

// AippInputFormat is the pixel format of a source image.
type AippInputFormat uint8

const (
	AippYUV420SPU8 AippInputFormat = 0 // YUV420SP_U8
	AippXRGB8888U8 AippInputFormat = 1 // XRGB8888_U8
	AippRGB888U8   AippInputFormat = 4 // RGB888_U8
	AippYUV400U8   AippInputFormat = 9 // YUV400_U8
)

func (AippInputFormat) Type() *table.Type { return table.Named("AippInputFormat") }
func (e AippInputFormat) Int() int64      { return int64(e) }
func (e AippInputFormat) String() string  { return e.Type().Spell(int64(e)) }

// CubeFormat is the layout of one of Matmul's matrices.
type CubeFormat uint8

const (
	CubeND          CubeFormat = 0 // ND
	CubeNZ          CubeFormat = 1 // NZ
	CubeZN          CubeFormat = 2 // ZN
	CubeZZ          CubeFormat = 3 // ZZ
	CubeNN          CubeFormat = 4 // NN
	CubeNDAlign     CubeFormat = 5 // ND_ALIGN
	CubeScalar      CubeFormat = 6 // SCALAR
	CubeVector      CubeFormat = 7 // VECTOR
	CubeColumnMajor CubeFormat = 8 // COLUMN_MAJOR
)

func (CubeFormat) Type() *table.Type { return table.Named("CubeFormat") }
func (e CubeFormat) Int() int64      { return int64(e) }
func (e CubeFormat) String() string  { return e.Type().Spell(int64(e)) }

// LayoutMode is the order of the axes of a batch of matrices.
type LayoutMode uint8

const (
	LayoutNone    LayoutMode = 0 // NONE
	LayoutBSNGD   LayoutMode = 1 // BSNGD
	LayoutSBNGD   LayoutMode = 2 // SBNGD
	LayoutBNGS1S2 LayoutMode = 3 // BNGS1S2
	LayoutNormal  LayoutMode = 4 // NORMAL
)

func (LayoutMode) Type() *table.Type { return table.Named("LayoutMode") }
func (e LayoutMode) Int() int64      { return int64(e) }
func (e LayoutMode) String() string  { return e.Type().Spell(int64(e)) }

// IterateMode has a bit for each of Matmul's Iterate calls that is compiled in.
type IterateMode uint8

const (
	IterateModeNormal  IterateMode = 1   // ITERATE_MODE_NORMAL
	IterateModeAll     IterateMode = 2   // ITERATE_MODE_ALL
	IterateModeBatch   IterateMode = 4   // ITERATE_MODE_BATCH
	IterateModeNBatch  IterateMode = 8   // ITERATE_MODE_N_BATCH
	IterateModeDefault IterateMode = 255 // ITERATE_MODE_DEFAULT
)

func (IterateMode) Type() *table.Type { return table.Named("IterateMode") }
func (e IterateMode) Int() int64      { return int64(e) }
func (e IterateMode) String() string  { return e.Type().Spell(int64(e)) }

// BatchMode says how a batch of operands compares with L1 in size.
type BatchMode uint8

const (
	BatchNone         BatchMode = 0 // NONE
	BatchLessThanL1   BatchMode = 1 // BATCH_LESS_THAN_L1
	BatchLargeThanL1  BatchMode = 2 // BATCH_LARGE_THAN_L1
	SingleLargeThanL1 BatchMode = 3 // SINGLE_LARGE_THAN_L1
)

func (BatchMode) Type() *table.Type { return table.Named("BatchMode") }
func (e BatchMode) Int() int64      { return int64(e) }
func (e BatchMode) String() string  { return e.Type().Spell(int64(e)) }

// BatchOutMode says how many batches are written at a time.
type BatchOutMode uint8

const (
	OutSingleBatch BatchOutMode = 0 // SINGLE_BATCH
	OutMultiBatch  BatchOutMode = 1 // MULTI_BATCH
	OutDynamic     BatchOutMode = 2 // DYNAMIC
)

func (BatchOutMode) Type() *table.Type { return table.Named("BatchOutMode") }
func (e BatchOutMode) Int() int64      { return int64(e) }
func (e BatchOutMode) String() string  { return e.Type().Spell(int64(e)) }

// IterateOrder says along which axis Iterate advances first.
type IterateOrder uint8

const (
	IterateOrderM IterateOrder = 0 // ORDER_M
	IterateOrderN IterateOrder = 1 // ORDER_N
	IterateUndef  IterateOrder = 2 // UNDEF
)

func (IterateOrder) Type() *table.Type { return table.Named("IterateOrder") }
func (e IterateOrder) Int() int64      { return int64(e) }
func (e IterateOrder) String() string  { return e.Type().Spell(int64(e)) }

// ScheduleType says in which order Matmul feeds tiles to the cube.
type ScheduleType uint8

const (
	InnerProduct ScheduleType = 0 // INNER_PRODUCT
	OuterProduct ScheduleType = 1 // OUTER_PRODUCT
)

func (ScheduleType) Type() *table.Type { return table.Named("ScheduleType") }
func (e ScheduleType) Int() int64      { return int64(e) }
func (e ScheduleType) String() string  { return e.Type().Spell(int64(e)) }

// DecompressionMode says how Matmul widens compressed weights.
type DecompressionMode uint8

const (
	DecompNone         DecompressionMode = 0 // DECOMP_NONE
	Decomp2bitTo8bit   DecompressionMode = 1 // DECOMP_2bitTo8bit
	Decomp3bitTo8bit   DecompressionMode = 2 // DECOMP_3bitTo8bit
	Decomp4bitTo8bit   DecompressionMode = 3 // DECOMP_4bitTo8bit
	Decomp16bitTo64bit DecompressionMode = 4 // DECOMP_16bitTo64bit
	Decomp1bitTo8bit   DecompressionMode = 5 // DECOMP_1bitTo8bit
	Decomp1bitTo4bit   DecompressionMode = 6 // DECOMP_1bitTo4bit
	Decomp2bitTo4bit   DecompressionMode = 7 // DECOMP_2bitTo4bit
	Decomp3bitTo4bit   DecompressionMode = 8 // DECOMP_3bitTo4bit
)

func (DecompressionMode) Type() *table.Type { return table.Named("DecompressionMode") }
func (e DecompressionMode) Int() int64      { return int64(e) }
func (e DecompressionMode) String() string  { return e.Type().Spell(int64(e)) }

// SoftmaxMode says whether SoftMax spreads each row's sum and maximum over a block.
type SoftmaxMode uint8

const (
	SoftmaxNormal           SoftmaxMode = 0 // SOFTMAX_NORMAL
	SoftmaxOutputWithoutBrc SoftmaxMode = 1 // SOFTMAX_OUTPUT_WITHOUT_BRC
)

func (SoftmaxMode) Type() *table.Type { return table.Named("SoftmaxMode") }
func (e SoftmaxMode) Int() int64      { return int64(e) }
func (e SoftmaxMode) String() string  { return e.Type().Spell(int64(e)) }

// RoundMode is the rounding of Cast.
type RoundMode uint8

const (
	CastNone   RoundMode = 0 // CAST_NONE
	CastRint   RoundMode = 1 // CAST_RINT
	CastFloor  RoundMode = 2 // CAST_FLOOR
	CastCeil   RoundMode = 3 // CAST_CEIL
	CastRound  RoundMode = 4 // CAST_ROUND
	CastTrunc  RoundMode = 5 // CAST_TRUNC
	CastOdd    RoundMode = 6 // CAST_ODD
	CastHybrid RoundMode = 7 // CAST_HYBRID
	CastEven   RoundMode = 8 // CAST_EVEN
	CastZero   RoundMode = 9 // CAST_ZERO
)

func (RoundMode) Type() *table.Type { return table.Named("RoundMode") }
func (e RoundMode) Int() int64      { return int64(e) }
func (e RoundMode) String() string  { return e.Type().Spell(int64(e)) }

// DeqScale is the dequantisation of an enhanced copy.
type DeqScale uint8

const (
	DeqNone DeqScale = 0 // DEQ_NONE
	Deq     DeqScale = 1 // DEQ
	VDeq    DeqScale = 2 // VDEQ
	Deq8    DeqScale = 3 // DEQ8
	VDeq8   DeqScale = 4 // VDEQ8
	Deq16   DeqScale = 5 // DEQ16
	VDeq16  DeqScale = 6 // VDEQ16
)

func (DeqScale) Type() *table.Type { return table.Named("DeqScale") }
func (e DeqScale) Int() int64      { return int64(e) }
func (e DeqScale) String() string  { return e.Type().Spell(int64(e)) }

// DeQuantMode says how AscendDequant divides its input into rows.
type DeQuantMode uint8

const (
	DequantWithSingleRow DeQuantMode = 0 // DEQUANT_WITH_SINGLE_ROW
	DequantWithMultiRow  DeQuantMode = 1 // DEQUANT_WITH_MULTI_ROW
)

func (DeQuantMode) Type() *table.Type { return table.Named("DeQuantMode") }
func (e DeQuantMode) Int() int64      { return int64(e) }
func (e DeQuantMode) String() string  { return e.Type().Spell(int64(e)) }

// ReluMode is the rectifier on the way out of the cube.
type ReluMode uint8

const (
	NoRelu     ReluMode = 0 // NO_RELU
	NormalRelu ReluMode = 1 // NORMAL_RELU
	ScalarRelu ReluMode = 2 // SCALAR_RELU
	VectorRelu ReluMode = 3 // VECTOR_RELU
)

func (ReluMode) Type() *table.Type { return table.Named("ReluMode") }
func (e ReluMode) Int() int64      { return int64(e) }
func (e ReluMode) String() string  { return e.Type().Spell(int64(e)) }

// ClipReluMode says whether the rectifier on the way out of the cube has an upper bound.
type ClipReluMode uint8

const (
	NoClipRelu ClipReluMode = 0 // NOCLIP_RELU
	ClipRelu   ClipReluMode = 1 // CLIP_RELU
)

func (ClipReluMode) Type() *table.Type { return table.Named("ClipReluMode") }
func (e ClipReluMode) Int() int64      { return int64(e) }
func (e ClipReluMode) String() string  { return e.Type().Spell(int64(e)) }

// TShapeType names a tensor layout, or the order of its merged axes.
type TShapeType uint8

const (
	ShapeDefault    TShapeType = 0  // DEFAULT
	ShapeNHWC       TShapeType = 1  // NHWC
	ShapeNC1HWC0    TShapeType = 2  // NC1HWC0
	ShapeNHC        TShapeType = 3  // NHC
	ShapeNCHT       TShapeType = 4  // NCHT
	ShapeND         TShapeType = 5  // ND
	ShapeFractalNZ  TShapeType = 6  // FRACTAL_NZ
	ShapeHNC        TShapeType = 7  // HNC
	ShapeHCNT       TShapeType = 8  // HCNT
	ShapeNDHWC      TShapeType = 9  // NDHWC
	ShapeFractalZ3D TShapeType = 10 // FRACTAL_Z_3D
	ShapeNDHC       TShapeType = 11 // NDHC
	ShapeDCHNT      TShapeType = 12 // DCHNT
	ShapeFractalZ   TShapeType = 13 // FRACTAL_Z
	ShapeNCDHW      TShapeType = 14 // NCDHW
	ShapeNDC1HWC0   TShapeType = 15 // NDC1HWC0
	ShapeNCDH       TShapeType = 16 // NCDH
	ShapeNDCHT      TShapeType = 17 // NDCHT
	ShapeNCHW       TShapeType = 18 // NCHW
	ShapeNCH        TShapeType = 19 // NCH
	ShapeHWCN       TShapeType = 20 // HWCN
	ShapeHCN        TShapeType = 21 // HCN
	ShapeCHNT       TShapeType = 22 // CHNT
	ShapeDHWCN      TShapeType = 23 // DHWCN
	ShapeDHCN       TShapeType = 24 // DHCN
)

func (TShapeType) Type() *table.Type { return table.Named("TShapeType") }
func (e TShapeType) Int() int64      { return int64(e) }
func (e TShapeType) String() string  { return e.Type().Spell(int64(e)) }
