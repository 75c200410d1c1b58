package ir

import (
	"errors"
	"fmt"
	"slices"

	"github.com/opkiln/opkiln/ascend/api/table"
	"github.com/opkiln/opkiln/tensor"
)

var (
	loadDst = local("dst").written()
	toL0A   = Route{From: L1, To: L0A, Pipe: PipeMTE1}
	toL0B   = Route{From: L1, To: L0B, Pipe: PipeMTE1}
	toL0    = []Route{toL0A, toL0B}
	gmToL1  = Route{From: GM, To: L1, Pipe: PipeMTE2}

	fillTypes = []tensor.DType{tensor.Int16, tensor.Uint16, tensor.Float16, tensor.BFloat16, tensor.Int32, tensor.Uint32, tensor.Float32}
	loadTypes = append([]tensor.DType{tensor.Int4x2, tensor.Int8, tensor.Uint8}, fillTypes...)
)

// Loads of whole fractals.
var (
	Load2D           *Call
	Load2DGlobal     *Call
	Load2DV2         *Call
	Load2DV2Global   *Call
	LoadTransposed   *Call
	LoadTransposedV2 *Call
)

func defineLoads2D() {
	Load2D = loadCall("LoadData", "load_data_l0", local("src"), "LoadData2DParams", toL0, checkLoad2D)
	Load2DGlobal = loadCall("LoadData", "load_data_g2l", global("src"), "LoadData2DParams", []Route{
		{From: GM, To: L1, Pipe: PipeMTE2, Only: untilA2},
		{From: GM, To: L0A, Pipe: PipeMTE2, Only: untilA2}, {From: GM, To: L0B, Pipe: PipeMTE2, Only: untilA2},
	}, checkLoad2D)
	Load2DV2 = loadCall("LoadData", "load_data_l0_v2", local("src"), "LoadData2DParamsV2", toL0, checkLoadOn950)
	Load2DV2Global = loadCall("LoadData", "load_data_g2l_v2", global("src"), "LoadData2DParamsV2", []Route{gmToL1}, checkLoadOn950)

	LoadTransposed = loadCall("LoadDataWithTranspose", "load_data_with_transpose", local("src"), "LoadData2dTransposeParams",
		[]Route{{From: L1, To: L0A, Pipe: PipeMTE1, Only: table.AtlasA2}, toL0B}, func(op *Op, k *Kernel, chip *Chip) error {
			if op.Elem(T) == tensor.Int4x2 && op.memory(Writes) == L0A {
				return errors.New("transposes int4 only into L0B")
			}
			return checkLoadOn950(op, k, chip)
		})
	LoadTransposedV2 = loadCall("LoadDataWithTranspose", "load_data_with_transpose_v2", local("src"), "LoadData2dTransposeParamsV2", []Route{toL0B}, checkLoadOn950)
}

// Loads that unfold an image into the columns of a convolution.
var (
	Load3DV1                *Call
	Load3DV2                *Call
	Load3DV2Pro             *Call
	Load3DV1Reset           *Call
	Load3DV2Reset           *Call
	SetFmatrix              *Call
	SetLoadDataPaddingValue *Call
	SetLoadDataRepeat       *Call
)

func defineLoads3D() {
	Load3DV1 = load3D("load_data_3d_l0_v1", "LoadData3DParamsV1")
	Load3DV2 = load3D("load_data_3d_l0_v2", "LoadData3DParamsV2")
	Load3DV2Pro = load3D("load_data_3d_l0_v2pro", "LoadData3DParamsV2Pro")
	Load3DV1Reset = withResetConfig(*Load3DV1)
	Load3DV2Reset = withResetConfig(*Load3DV2)

	SetFmatrix = define(Call{
		Name: "SetFmatrix", Core: on(CubeCore), Operands: []Operand{
			scalar("l1H", tensor.Uint16), scalar("l1W", tensor.Uint16),
			{Name: "padList", Kind: ArrayKind, Item: ScalarKind, Elem: tensor.Uint8, Len: 4}, enum("mode", "FmatrixMode"),
		},
	})
	SetLoadDataPaddingValue = define(Call{
		Name: "SetLoadDataPaddingValue", Cpp: "AscendC::SetLoadDataPaddingValue<$T>($value)", MLIR: "set_load_data_padding_value",
		Operands: []Operand{element("value")}, Types: loadTypes[1:], Core: on(CubeCore),
	})
	SetLoadDataRepeat = define(Call{
		Name: "SetLoadDataRepeat", MLIR: "set_load_data_repeat", Core: on(CubeCore),
		Operands: []Operand{structure("params", "LoadDataRepeatParam")},
	})
}

// Fill has its older name, which every version of the headers knows.
var Fill *Call

func defineFill() {
	Fill = define(Call{
		Name: "InitConstValue", MLIR: "init_const_value", Types: fillTypes,
		Operands: []Operand{loadDst, structure("params", "InitConstValueParams")},
		Routes: []Route{ // a call that reads nothing counts as coming from GM
			gmToL1, {To: L0A, Pipe: PipeMTE1, Only: untilA2}, {To: L0B, Pipe: PipeMTE1, Only: untilA2},
		},
	})
}

func loadCall(name, mlir string, src Operand, params string, routes []Route, check func(*Op, *Kernel, *Chip) error) *Call {
	return define(Call{
		Name: name, MLIR: mlir, Routes: routes, Types: loadTypes, Check: check,
		Operands: []Operand{loadDst, src.read(), structure("params", params)},
	})
}

func load3D(mlir, params string) *Call {
	c := loadCall("LoadData", mlir, local("src"), params, toL0, checkLoad3D)
	c.Only, c.Lack = untilA2, "its 3D loads need a dstStride in LoadDataRepeatParam, and that struct is as on Atlas A2 here"
	return c
}

func withResetConfig(c Call) *Call {
	c.Cpp, c.MLIR = "AscendC::LoadData<$T, $config>($dst, $src, $params)", ""
	c.Operands = append(slices.Clone(c.Operands), structure("config", "IsResetLoad3dConfig").template())
	return define(c)
}

// checkCubeType refuses the element types that the inference series lacks.
func checkCubeType(t tensor.DType, chip *Chip) error {
	if chip.Family == table.Atlas310P && (t.Size() == 4 || t == tensor.BFloat16) {
		return chip.Lacks(fmt.Sprintf("its cube takes no %v", t))
	}
	return nil
}

func checkLoadOn950(op *Op, _ *Kernel, chip *Chip) error {
	if t := op.Elem(T); t == tensor.Int4x2 || slices.Contains(integers16, t) {
		return chip.offers(untilA2, fmt.Sprintf("this load takes no %v there", t))
	}
	return nil
}

func checkLoad2D(op *Op, _ *Kernel, chip *Chip) error {
	if op.Elem(T) == tensor.Int4x2 && op.memory(Reads) == GM {
		return errors.New("loads int4 only from L1; move its bytes there as int8")
	}
	if op.Elem(T) == tensor.Int4x2 {
		return chip.offers(untilA2, "its cube takes no int4")
	}
	return checkCubeType(op.Elem(T), chip)
}

func checkLoad3D(op *Op, _ *Kernel, chip *Chip) error {
	t := op.Elem(T)
	if chip.Family == table.AtlasA2 && op.memory(Writes) == L0B && t.Size() < 2 {
		return chip.Lacks(fmt.Sprintf("a 3D load into L0B transposes, which it cannot do to %v", t))
	}
	return checkCubeType(t, chip)
}
