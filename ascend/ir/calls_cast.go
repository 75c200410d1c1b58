package ir

import (
	"github.com/opkiln/opkiln/tensor"
	"github.com/opkiln/opkiln/tensor/numfmt"
)

// Cast converts elements from U to T.
var Cast Forms

func defineCast() {
	Cast = lanewise(Call{
		Name: "Cast", MLIR: "cast", Operands: []Operand{vectorDst, vectorSrc.generic(U), enum("roundMode", "RoundMode")},
		Check: func(op *Op, _ *Kernel, chip *Chip) error {
			_, err := chip.Rounding(op.Elem(T), op.Elem(U), numfmt.Rounding{Mode: numfmt.RoundMode(op.Arg("roundMode").Bits)})
			return err
		},
	}, unaryStrides)
}

// Rounding returns how the chip's Cast rounds when it is asked to, or why it cannot.
func (c *Chip) Rounding(to, from tensor.DType, asked numfmt.Rounding) (numfmt.Rounding, error) {
	return c.Casts.Rounding(to.Format(), from.Format(), asked)
}

// Arithmetic whose result is converted.
var (
	AddReluCast Forms
	SubReluCast Forms
	AddDeqRelu  Forms
	MulCast     Forms
)

var (
	narrowedSums = [][2]tensor.DType{{tensor.Float16, tensor.Float32}, {tensor.Int8, tensor.Float16}, {tensor.Int8, tensor.Int16}}
	twoToConvert = []Operand{vectorDst, vectorSrc0.generic(U), vectorSrc1.generic(U)}
)

func defineThenCast() {
	AddReluCast = thenCast(Call{Name: "AddReluCast", MLIR: "add_relu_cast", Pairs: narrowedSums})
	SubReluCast = thenCast(Call{Name: "SubReluCast", MLIR: "sub_relu_cast", Pairs: narrowedSums})
	AddDeqRelu = thenCast(Call{Name: "AddDeqRelu", MLIR: "add_deq_relu", Pairs: [][2]tensor.DType{{tensor.Float16, tensor.Int32}}})
	MulCast = lanewiseAlwaysSet(Call{
		Name: "MulCast", MLIR: "mul_cast", Operands: twoToConvert,
		Pairs: [][2]tensor.DType{{tensor.Int8, tensor.Float16}, {tensor.Uint8, tensor.Float16}},
	}, binaryStrides)
}

func thenCast(c Call) Forms {
	c.Operands = twoToConvert
	return lanewise(c, binaryStrides)
}

// CastDeq, and the register of its scales.
var (
	CastDeq          Forms
	SetDeqScaleHalf  *Call
	SetDeqScale      *Call
	SetDeqScaleLanes *Call
)

func defineCastDeq() {
	CastDeq = castDeq()

	SetDeqScaleHalf = vectorSetting(Call{
		Name: "SetDeqScale", MLIR: "set_deq_scale $scale {operandSegmentSizes = array<i32: 1, 0, 0>} : type($scale)",
		Operands: []Operand{scalar("scale", tensor.Float16)},
	})
	SetDeqScale = vectorSetting(Call{
		Name:     "SetDeqScale",
		MLIR:     "set_deq_scale $scale {operandSegmentSizes = array<i32: 1, 1, 1>}, $offset, $signMode : type($scale), type($offset), type($signMode)",
		Operands: []Operand{scalar("scale", tensor.Float32), scalar("offset", tensor.Int16), scalar("signMode", tensor.Bool)},
	})
	SetDeqScaleLanes = vectorSetting(Call{
		Name: "SetDeqScale", MLIR: "set_deq_scale_l4", Operands: []Operand{local("vdeq").written().in(UB).of(tensor.Uint64), structure("vdeqInfo", "VdeqInfo")},
	})
}

func castDeq() Forms {
	c := Call{
		Name: "CastDeq", MLIR: "cast_deq", Operands: []Operand{vectorDst, vectorSrc.generic(U)},
		Pairs:    [][2]tensor.DType{{tensor.Int8, tensor.Int16}, {tensor.Uint8, tensor.Int16}, {tensor.Float16, tensor.Int32}},
		Indirect: readsIf(UB, func(op *Op) bool { return op.Arg("isVecDeq").Bits != 0 }),
		Check: func(op *Op, _ *Kernel, chip *Chip) error {
			if op.Elem(U) == tensor.Int32 {
				return chip.offers(sinceA2, "there it takes only int16")
			}
			return nil
		},
	}
	perLane, halfBlock := scalar("isVecDeq", tensor.Bool).template(), scalar("halfBlock", tensor.Bool).template()
	counted, after := vectorForm(c, "_l2", laneCount, perLane, halfBlock), []Operand{laneRepeats, unaryStrides, setsMask, perLane, halfBlock}
	return append(Forms{counted}, signedMasked(c, nil, after)...)
}
