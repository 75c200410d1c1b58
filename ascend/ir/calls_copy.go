package ir

import (
	"github.com/opkiln/opkiln/ascend/api/table"
	"github.com/opkiln/opkiln/tensor"
)

var (
	copyDst = anyTensor("dst").written()
	copySrc = anyTensor("src").read()

	copyIn      = Route{From: GM, To: UB, Pipe: PipeMTE2}
	copyOut     = Route{From: UB, To: GM, Pipe: PipeMTE3}
	blockRoutes = []Route{
		copyIn, copyOut, {From: UB, To: UB, Pipe: PipeV}, {From: GM, To: L1, Pipe: PipeMTE2},
		{From: L1, To: GM, Pipe: PipeMTE3, Only: table.AtlasA2},
	}
)

// Copies of whole blocks of 32 bytes.
var (
	DataCopy = define(Call{
		Name: "DataCopy", MLIR: "data_copy_l2", Routes: blockRoutes,
		Operands: []Operand{copyDst, copySrc, scalar("count", tensor.Uint32)},
	})
	DataCopyBursts = define(Call{
		Name: "DataCopy", MLIR: "data_copy_l0", Routes: blockRoutes,
		Operands: []Operand{copyDst, copySrc, structure("params", "DataCopyParams")},
	})
)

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
