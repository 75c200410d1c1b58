package ir

import (
	"errors"
	"slices"

	"github.com/opkiln/opkiln/ascend/api"
	"github.com/opkiln/opkiln/ascend/api/plain"
	"github.com/opkiln/opkiln/ascend/api/table"
	"github.com/opkiln/opkiln/tensor"
)

var (
	mmadOperands = []Operand{
		local("dst").read().written().in(L0C).aligned(1024),
		local("fm").read().in(L0A).generic(U), local("filter").read().in(L0B).generic(U),
	}
	mmadParams = structure("params", "MmadParams")
	mmadPairs  = [][2]tensor.DType{
		{tensor.Float32, tensor.Float16}, {tensor.Float32, tensor.BFloat16}, {tensor.Float32, tensor.Float32},
		{tensor.Int32, tensor.Int8}, {tensor.Int32, tensor.Int4x2}, {tensor.Int32, tensor.Uint8},
	}
)

// The product of matrices.
var (
	Mmad             *Call
	MmadWithBias     *Call
	SetHF32Mode      *Call
	SetHF32TransMode *Call
	// SetMMLayoutTransform chooses the order in which Mmad finishes its fractals.
	SetMMLayoutTransform *Call
)

func defineMmad() {
	Mmad = define(Call{
		Name: "Mmad", MLIR: "mmad", Pipe: PipeM, Pairs: mmadPairs, Operands: append(slices.Clone(mmadOperands), mmadParams),
		Indirect: readsIf(BiasTable, func(op *Op) bool { return op.Arg("params").maySet("cmatrixSource") }),
		Check: func(op *Op, _ *Kernel, chip *Chip) error {
			if op.Elem(U) == tensor.Uint8 {
				return chip.offers(table.Atlas310P, "its cube takes no uint8")
			}
			if op.Elem(U) == tensor.Int4x2 {
				return chip.offers(untilA2, "its cube takes no int4")
			}
			return checkCubeType(op.Elem(U), chip)
		},
	})
	MmadWithBias = define(Call{
		Name: "Mmad", MLIR: "mmad_with_bias", Pipe: PipeM, Pairs: mmadPairs[:4],
		Operands: append(slices.Clone(mmadOperands), local("bias").read().in(BiasTable), mmadParams),
		Only:     sinceA2, Lack: "it has no bias table",
	})

	SetHF32Mode = cubeSetting("SetHF32Mode", "set_hf32_mode", scalar("mode", tensor.Bool))
	SetHF32TransMode = cubeSetting("SetHF32TransMode", "set_hf32_trans_mode", scalar("mode", tensor.Bool))
	SetMMLayoutTransform = cubeSetting("SetMMLayoutTransform", "set_mm_layout_transform", scalar("mode", tensor.Bool))
}

func cubeSetting(name, mlir string, operands ...Operand) *Call {
	return define(Call{Name: name, MLIR: mlir, Operands: operands, Core: on(CubeCore), Only: sinceA2, Lack: "its cube has no such register"})
}

var (
	fixSrc    = local("src").read().generic(U)
	fixWords  = local("cbufWorkspace").read().in(L1).of(tensor.Uint64)
	fixRoutes = []Route{{From: L0C, To: GM, Pipe: PipeFix}, {From: L0C, To: L1, Pipe: PipeFix}}
	fixConfig = structure("config", "FixpipeConfig").template()
	fixV220   = structure("params", "FixpipeParamsV220")
	fix3510   = structure("params", "FixpipeParamsArch3510")
	fixBursts = structure("params", "FixpipeParams").generic(U)
	fixPairs  = [][2]tensor.DType{
		{tensor.Float32, tensor.Float32}, {tensor.Float16, tensor.Float32}, {tensor.BFloat16, tensor.Float32},
		{tensor.Int8, tensor.Float32}, {tensor.Uint8, tensor.Float32},
		{tensor.Int32, tensor.Int32}, {tensor.Float16, tensor.Int32}, {tensor.Int8, tensor.Int32}, {tensor.Uint8, tensor.Int32},
	}
)

// The ways out of L0C. Each form of Fixpipe may also take a tensor with a word for each column.
var (
	Fixpipe                []*Call
	FixpipeBursts          []*Call
	FixpipeColumns         []*Call
	DataCopyCO12Dst        *Call
	SetFixpipePreQuantFlag *Call
	SetFixpipeNz2ndFlag    *Call
	SetFixPipeConfig       *Call
	SetFixPipeClipRelu     *Call
	SetFixPipeAddr         *Call
)

func defineFixpipe() {
	Fixpipe = []*Call{
		fixpipe(global("dst"), "<$T, $U, $config>($dst, $src, $params)",
			"fixpipe $dst, $src, $params, $config : type($dst), type($src), type($params), type($config)", fixV220, fixConfig),
		fixpipe(global("dst"), "<$T, $U, $config>($dst, $src, $cbufWorkspace, $params)",
			"fixpipe_with_workspace $dst, $src, $cbufWorkspace, $params, $config : "+
				"type($dst), type($src), type($cbufWorkspace), type($params), type($config)", fixWords, fixV220, fixConfig),
		fixpipe(local("dst"), "<$T, $U, $config>($dst, $src, $params)", "", fixV220, fixConfig),
		fixpipe(local("dst"), "<$T, $U, $config>($dst, $src, $cbufWorkspace, $params)", "", fixWords, fixV220, fixConfig),
	}
	FixpipeBursts = []*Call{
		fixpipe(anyTensor("dst"), "($dst, $src, $params)", "", fixBursts),
		fixpipe(anyTensor("dst"), "($dst, $src, $cbufWorkspace, $params)", "", fixWords, fixBursts),
	}

	FixpipeColumns = []*Call{
		fixpipe(global("dst"), "<$T, $U, $config>($dst, $src, $params)", "", fix3510, fixConfig),
		fixpipe(global("dst"), "<$T, $U, $config>($dst, $src, $cbufWorkspace, $params)", "", fixWords, fix3510, fixConfig),
	}

	DataCopyCO12Dst = define(Call{
		Name: "DataCopy", MLIR: "data_copy_co12dst", Routes: fixRoutes, Pairs: fixPairs,
		Operands: []Operand{anyTensor("dst").written(), fixSrc, structure("params", "DataCopyCO12DstParams")},
		Indirect: func(op *Op) []Touch {
			touches := []Touch{{Memory: FixpipeBuffer, Access: Reads}}
			if op.Arg("params").maySet("eltWiseOp") {
				touches = append(touches, Touch{Memory: L1, Access: Reads})
			}
			return touches
		},
	})
	SetFixpipePreQuantFlag = cubeSetting("SetFixpipePreQuantFlag", "set_fixpipe_pre_quant_flag", scalar("config", tensor.Uint64))
	SetFixpipeNz2ndFlag = cubeSetting("SetFixpipeNz2ndFlag", "",
		scalar("ndNum", tensor.Uint16), scalar("srcNdStride", tensor.Uint16), scalar("dstNdStride", tensor.Uint16))
	SetFixPipeConfig = cubeSetting("SetFixPipeConfig", "",
		local("preData").in(FixpipeBuffer, L0C).of(tensor.Uint64), scalar("isUnitFlag", tensor.Bool))
	SetFixPipeClipRelu = on200I(cubeSetting("SetFixPipeClipRelu", "", scalar("config", tensor.Uint64)))
	SetFixPipeAddr = on200I(cubeSetting("SetFixPipeAddr", "",
		local("eleWiseData").in(L1).of(tensor.Float16), scalar("c0ChStride", tensor.Uint16)))
}

func on200I(c *Call) *Call {
	c.Only, c.Lack = table.Atlas200I, "only Atlas 200I/500 A2 clips, adds or subtracts on the way out of L0C"
	return c
}

func fixpipe(dst Operand, cpp, mlir string, rest ...Operand) *Call {
	return define(Call{
		Name: "Fixpipe", Cpp: "AscendC::Fixpipe" + cpp, MLIR: mlir, Routes: fixRoutes, Pairs: fixPairs,
		Operands: append([]Operand{dst.written(), fixSrc}, rest...), Only: sinceA2, Lack: "its results leave L0C by DataCopy to UB",
		Check: func(op *Op, _ *Kernel, _ *Chip) error {
			config := op.Arg("config")
			byColumns := config != nil && plain.DecodeFixpipeConfig(config.knownWords()).Format == api.CO2ColumnMajor
			if byColumns != (op.Arg("params").Type.Name == fix3510.record) {
				return errors.New("CfgColumnMajor and FixpipeParamsArch3510 go only with each other")
			}
			return nil
		},
	})
}
