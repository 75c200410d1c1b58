package ir

import (
	"fmt"
	"slices"

	"github.com/opkiln/opkiln/ascend/api"
	"github.com/opkiln/opkiln/ascend/api/table"
	"github.com/opkiln/opkiln/tensor"
)

var (
	copyDst = anyTensor("dst").written()
	copySrc = anyTensor("src").read()

	copyIn      = Route{From: GM, To: UB, Pipe: PipeMTE2}
	copyOut     = Route{From: UB, To: GM, Pipe: PipeMTE3}
	copyToL1    = Route{From: GM, To: L1, Pipe: PipeMTE2}
	copyUBToL1  = Route{From: UB, To: L1, Pipe: PipeMTE3}
	plainRoutes = []Route{
		copyIn, copyOut, copyToL1, copyUBToL1, {From: UB, To: UB, Pipe: PipeV},
		{From: L1, To: GM, Pipe: PipeMTE3, Only: table.AtlasA2},
		{From: L1, To: UB, Pipe: PipeMTE1, Only: table.Atlas310P},
	}
	blockRoutes = slices.Concat(plainRoutes, []Route{
		{From: L1, To: BiasTable, Pipe: PipeMTE1, Only: sinceA2}, {From: L1, To: FixpipeBuffer, Pipe: PipeFix, Only: sinceA2},
	})
	enhancedRoutes = slices.Concat(plainRoutes, []Route{
		{From: L0C, To: UB, Pipe: PipeV, Only: table.Atlas310P}, {From: UB, To: L0C, Pipe: PipeV, Only: table.Atlas310P},
	})

	burstParams = structure("params", "DataCopyParams")
	byteParams  = structure("params", "DataCopyExtParams")

	upTo32Bits = []tensor.DType{
		tensor.Int8, tensor.Uint8, tensor.Int16, tensor.Uint16, tensor.Float16, tensor.BFloat16, tensor.Int32, tensor.Uint32, tensor.Float32,
	}
	of16Or32Bits = upTo32Bits[2:]
)

// Copies of whole blocks of 32 bytes.
var (
	DataCopy         *Call
	DataCopyBursts   *Call
	DataCopyNd2Nz    *Call
	DataCopyNz2Nd    *Call
	DataCopySlices   *Call
	DataCopyEnhanced *Call
)

func defineBlockCopies() {
	DataCopy = define(Call{
		Name: "DataCopy", MLIR: "data_copy_l2", Routes: blockRoutes, Check: checkCopy,
		Operands: []Operand{copyDst, copySrc, scalar("count", tensor.Uint32)},
	})
	DataCopyBursts = define(Call{
		Name: "DataCopy", MLIR: "data_copy_l0", Routes: blockRoutes, Check: checkCopy,
		Operands: []Operand{copyDst, copySrc.generic(U), burstParams},
	})
	DataCopyNd2Nz = define(Call{
		Name: "DataCopy", MLIR: "data_copy_nd2nz", Types: upTo32Bits, Check: checkCopy,
		Routes:   []Route{copyToL1, copyIn, {From: UB, To: L1, Pipe: PipeMTE3, Only: sinceA2}},
		Operands: []Operand{copyDst, copySrc, structure("params", "Nd2NzParams")},
	})
	DataCopyNz2Nd = define(Call{
		Name: "DataCopy", MLIR: "data_copy_nz2nd", Types: of16Or32Bits, Routes: []Route{copyOut},
		Operands: []Operand{copyDst, copySrc, structure("params", "Nz2NdParamsFull")},
	})
	DataCopySlices = define(Call{
		Name: "DataCopy", Types: upTo32Bits, Routes: []Route{copyIn, copyOut},
		MLIR: "data_copy_slice $dst, $src, $dstSliceInfo, $srcSliceInfo, $dimValue " +
			"{operandSegmentSizes = array<i32: 1, 1, len($dstSliceInfo), len($srcSliceInfo), 1>} : " +
			"type($dst), type($src), type($dstSliceInfo), type($srcSliceInfo), type($dimValue)",
		Operands: []Operand{copyDst, copySrc, sliceAxes("dstSliceInfo"), sliceAxes("srcSliceInfo"), scalar("dimValue", tensor.Uint32)},
	})
	DataCopyEnhanced = define(Call{
		Name: "DataCopy", MLIR: "data_copy_enhanced", Routes: enhancedRoutes, Check: checkCopy,
		Operands: []Operand{copyDst, copySrc.generic(U), burstParams, structure("enhancedParams", "DataCopyEnhancedParams")},
		Indirect: readsIf(UB, func(op *Op) bool { return op.memory(Reads) == L0C }), // at deqTensorAddr
	})
}

func sliceAxes(name string) Operand {
	return Operand{Name: name, Kind: ArrayKind, Item: StructKind, record: "SliceInfo"}
}

// leavingL0C has what each type of the cube's results can become on its way to UB.
var leavingL0C = map[tensor.DType][]tensor.DType{
	tensor.Float16: {tensor.Float16}, tensor.Float32: halfAndFloat, tensor.Uint32: {tensor.Uint32},
	tensor.Int32: {tensor.Int32, tensor.Float16, tensor.Int16, tensor.Int8, tensor.Uint8},
}

// checkCopy holds a copy to the element types and positions of its path.
func checkCopy(op *Op, _ *Kernel, chip *Chip) error {
	dst, src := op.Args[0].Type, op.Args[1].Type
	fits := dst.Elem == src.Elem
	switch dst.Memory() {
	case BiasTable:
		widens := src.Elem == tensor.Float16 || src.Elem == tensor.BFloat16 && chip.Family == table.Ascend950
		fits = fits && dst.Elem == tensor.Int32 || dst.Elem == tensor.Float32 && (fits || widens)
	case FixpipeBuffer:
		fits = fits && dst.Elem == tensor.Uint64
	case L0C:
		fits = fits && leavingL0C[src.Elem] != nil
	case UB:
		if src.Memory() == L0C {
			fits = slices.Contains(leavingL0C[src.Elem], dst.Elem)
		}
	case L1:
		if src.Memory() == UB && !chip.Coupled && dst.Position != api.TSCM {
			return chip.Lacks("a vector core reaches L1 only at TSCM")
		}
	}
	if !fits {
		return fmt.Errorf("cannot copy %v in %v to %v in %v", src.Elem, src.Memory(), dst.Elem, dst.Memory())
	}
	return nil
}

// Copies of any number of bytes.
var (
	DataCopyPadIn         *Call
	DataCopyPadInShort    *Call
	DataCopyPadOut        *Call
	DataCopyPadOutShort   *Call
	DataCopyPadNd2Nz      *Call
	DataCopyPadNd2NzShort *Call
	SetPadValue           *Call
)

func defineByteCopies() {
	DataCopyPadIn = padCopy("data_copy_pad_l0_ext", []Route{copyIn, {From: GM, To: L1, Pipe: PipeMTE2, Only: table.Ascend950}},
		byteParams, structure("pad", "DataCopyPadExtParams"))
	DataCopyPadInShort = padCopy("data_copy_pad_l0", []Route{copyIn}, burstParams, structure("pad", "DataCopyPadParams"))
	DataCopyPadOut = padCopy("data_copy_pad_l2_ext", []Route{copyOut}, byteParams)
	DataCopyPadOutShort = padCopy("data_copy_pad_l2", []Route{copyOut}, burstParams)
	DataCopyPadNd2Nz = padCopy("data_copy_pad_nd2nz_ext", []Route{copyUBToL1}, byteParams, structure("nd2nzParams", "Nd2NzParams"))
	DataCopyPadNd2NzShort = padCopy("data_copy_pad_nd2nz", []Route{copyUBToL1}, burstParams, structure("nd2nzParams", "Nd2NzParams"))

	SetPadValue = define(Call{
		Name: "SetPadValue", Cpp: "AscendC::SetPadValue<$T, $pos>($value)",
		MLIR: "set_pad_value", Operands: []Operand{element("value"), position("pos")}, Core: on(VectorCore),
		Only: sinceA2, Lack: "it has no DataCopyPad",
	})
}

func padCopy(mlir string, routes []Route, params ...Operand) *Call {
	return define(Call{
		Name: "DataCopyPad", MLIR: mlir, Routes: routes, Operands: append([]Operand{copyDst, copySrc}, params...), Check: checkCopy,
		Only: sinceA2, Lack: "its copies move only whole blocks of 32 bytes",
	})
}
