package ir

import (
	"errors"

	"github.com/opkiln/opkiln/ascend/api"
	"github.com/opkiln/opkiln/ascend/api/table"
	"github.com/opkiln/opkiln/tensor"
)

var pixelTypes = []tensor.DType{tensor.Int8, tensor.Uint8, tensor.Float16}

// Image preprocessing, or AIPP.
var (
	SetAippFunctions    *Call
	SetAippFunctionsYUV *Call
	LoadImageToLocal    *Call
)

func defineImages() {
	SetAippFunctions = aippSetting("$src0, $config, format = $format : (type($src0), type($config)) -> ()", "src0")
	SetAippFunctionsYUV = aippSetting("$src0, $src1, $config, format = $format : (type($src0), type($src1), type($config)) -> ()", "src0", "src1")

	LoadImageToLocal = define(Call{
		Name: "LoadImageToLocal", MLIR: "load_image_to_local", Types: pixelTypes, Pipe: PipeMTE2,
		Operands: []Operand{local("dst").written().in(L1, UB), structure("params", "LoadImageToLocalParams")},
		Indirect: touching(Touch{Memory: GM, Access: Reads}),
		Check: func(op *Op, _ *Kernel, chip *Chip) error {
			switch dst := op.Args[0].Type; {
			case dst.Memory() == UB && chip.Family != table.Ascend950:
				return chip.Lacks("it loads images only into L1")
			case dst.Elem == tensor.Uint8 && chip.Family == table.AtlasA2:
				return chip.Lacks("it turns pixels only into int8 or float16")
			}
			return nil
		},
	})
}

func aippSetting(syntax string, planes ...string) *Call {
	c := Call{Name: "SetAippFunctions", MLIR: "set_aipp_functions " + syntax, Types: pixelTypes}
	for _, name := range planes {
		c.Operands = append(c.Operands, global(name).of(tensor.Uint8))
	}
	c.Operands = append(c.Operands, enum("format", "AippInputFormat"), structure("config", "AippParams"))
	c.Check = func(op *Op, _ *Kernel, _ *Chip) error {
		if len(planes) == 1 && api.AippInputFormat(op.Arg("format").Bits) == api.AippYUV420SPU8 {
			return errors.New("YUV420SP has a second plane, of U and V")
		}
		return nil
	}
	return define(c)
}
