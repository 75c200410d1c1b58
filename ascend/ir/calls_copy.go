package ir

import (
	"fmt"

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
	blockRoutes = []Route{
		copyIn, copyOut, copyToL1, copyUBToL1, {From: UB, To: UB, Pipe: PipeV},
		{From: L1, To: GM, Pipe: PipeMTE3, Only: table.AtlasA2},
		{From: L1, To: UB, Pipe: PipeMTE1, Only: table.Atlas310P},
		{From: L1, To: BiasTable, Pipe: PipeMTE1, Only: sinceA2},
		{From: L1, To: FixpipeBuffer, Pipe: PipeFix, Only: sinceA2},
	}

	upTo32Bits = []tensor.DType{
		tensor.Int8, tensor.Uint8, tensor.Int16, tensor.Uint16, tensor.Float16, tensor.BFloat16, tensor.Int32, tensor.Uint32, tensor.Float32,
	}
	of16Or32Bits = upTo32Bits[2:]
)

// Copies of whole blocks of 32 bytes.
var (
	DataCopy = define(Call{
		Name: "DataCopy", MLIR: "data_copy_l2", Routes: blockRoutes, Check: checkCopy,
		Operands: []Operand{copyDst, copySrc, scalar("count", tensor.Uint32)},
	})
	DataCopyBursts = define(Call{
		Name: "DataCopy", MLIR: "data_copy_l0", Routes: blockRoutes, Check: checkCopy,
		Operands: []Operand{copyDst, copySrc.generic(U), structure("params", "DataCopyParams")},
	})
	DataCopyNd2Nz = define(Call{
		Name: "DataCopy", MLIR: "data_copy_nd2nz", Types: upTo32Bits, Check: checkCopy,
		Routes:   []Route{copyToL1, copyIn, {From: UB, To: L1, Pipe: PipeMTE3, Only: sinceA2}},
		Operands: []Operand{copyDst, copySrc, structure("params", "Nd2NzParams")},
	})
)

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
	case L1:
		if src.Memory() == UB && !chip.Coupled && dst.Position != api.TSCM {
			return chip.Lacks(fmt.Sprintf("a vector core reaches L1 only at TSCM, through Matmul's workspace, and not at %v", dst.Position))
		}
	}
	if !fits {
		return fmt.Errorf("cannot copy %v in %v to %v in %v", src.Elem, src.Memory(), dst.Elem, dst.Memory())
	}
	return nil
}

// Copies of any number of bytes.
var (
	DataCopyPadIn       = padCopy("data_copy_pad_l0_ext", copyIn, structure("params", "DataCopyExtParams"), structure("pad", "DataCopyPadExtParams"))
	DataCopyPadInShort  = padCopy("data_copy_pad_l0", copyIn, structure("params", "DataCopyParams"), structure("pad", "DataCopyPadParams"))
	DataCopyPadOut      = padCopy("data_copy_pad_l2_ext", copyOut, structure("params", "DataCopyExtParams"))
	DataCopyPadOutShort = padCopy("data_copy_pad_l2", copyOut, structure("params", "DataCopyParams"))

	SetPadValue = define(Call{
		Name: "SetPadValue", Cpp: "AscendC::SetPadValue<$T, $pos>($value)",
		MLIR: "set_pad_value", Operands: []Operand{element("value"), position("pos")}, Core: on(VectorCore),
		Only: sinceA2, Lack: "it has no DataCopyPad",
	})
)

func padCopy(mlir string, route Route, params ...Operand) *Call {
	return define(Call{
		Name: "DataCopyPad", MLIR: mlir, Routes: []Route{route}, Operands: append([]Operand{copyDst, copySrc}, params...),
		Only: sinceA2, Lack: "its copies move only whole blocks of 32 bytes",
	})
}
