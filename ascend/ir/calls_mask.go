package ir

import "github.com/opkiln/opkiln/tensor"

// The mask register, which serves the calls whose isSetMask is false.
var (
	SetMaskCount        *Call
	SetMaskNorm         *Call
	ResetMask           *Call
	SetVectorMaskLength *Call
	SetVectorMaskBits   *Call
)

func defineMasks() {
	SetMaskCount = vectorSetting(Call{Name: "SetMaskCount", MLIR: "set_mask_count"})
	SetMaskNorm = vectorSetting(Call{Name: "SetMaskNorm", MLIR: "set_mask_norm"})
	ResetMask = vectorSetting(Call{Name: "ResetMask", MLIR: "reset_mask"})

	SetVectorMaskLength = vectorSetting(Call{
		Name: "SetVectorMask", MLIR: "set_vector_mask_l0",
		Operands: []Operand{typeName("dtype"), enum("mode", "MaskMode").template(), scalar("len", tensor.Int32)},
	})
	SetVectorMaskBits = vectorSetting(Call{
		Name: "SetVectorMask", MLIR: "set_vector_mask_l1",
		Operands: []Operand{
			typeName("dtype"), enum("mode", "MaskMode").template(), scalar("maskHigh", tensor.Uint64), scalar("maskLow", tensor.Uint64),
		},
	})
}

func vectorSetting(c Call) *Call {
	c.Core = on(VectorCore)
	return define(c)
}

// The switches for what becomes of results that overflow.
var (
	SetSaturationFlag *Call
	GetSaturationFlag *Call
)

var saturationMode = enum("mode", "SaturationMode").template()

func defineSaturation() {
	SetSaturationFlag = define(Call{
		Name: "SetSaturationFlag", Operands: []Operand{saturationMode, scalar("enableSat", tensor.Bool)},
		Only: sinceA2, Lack: noSaturationFlags,
	})
	GetSaturationFlag = define(Call{
		Name: "GetSaturationFlag", Operands: []Operand{saturationMode}, Result: scalar("", tensor.Bool).result(),
		Only: sinceA2, Lack: noSaturationFlags,
	})
}

const noSaturationFlags = "it has no switches for saturation"

// The registers of special purpose.
var (
	GetSpr   *Call
	ClearSpr *Call
)

func defineRegisters() {
	GetSpr = vectorSetting(Call{
		Name: "GetSpr", Operands: []Operand{enum("spr", "SpecialPurposeReg").template()}, Result: scalar("", tensor.Int64).result(),
	})
	ClearSpr = vectorSetting(Call{Name: "ClearSpr", Operands: []Operand{enum("spr", "SpecialPurposeReg").template()}})
}
