package ir

import (
	"fmt"
	"slices"

	"github.com/opkiln/opkiln/ascend/api/table"
	"github.com/opkiln/opkiln/tensor"
)

// Calls with two sources.
var (
	Add       Forms
	Sub       Forms
	Mul       Forms
	Div       Forms
	Max       Forms
	Min       Forms
	VectorAnd Forms
	VectorOr  Forms
	AddRelu   Forms
	SubRelu   Forms
)

var reluSumTypes = []tensor.DType{tensor.Float16, tensor.Float32, tensor.Int16}

func defineTwoSources() {
	Add = twoSources("Add", "add", signedOrFloat, allNumbers)
	Sub = twoSources("Sub", "sub", signedOrFloat, allNumbers)
	Mul = twoSources("Mul", "mul", signedOrFloat, brainFloat, integers16, integers32, integers64)
	Div = twoSources("Div", "div", halfAndFloat, integers16, integers32, integers64)
	Max = twoSources("Max", "max", signedOrFloat, allNumbers)
	Min = twoSources("Min", "min", signedOrFloat, allNumbers)

	VectorAnd = twoSources("And", "and", integers16, allIntegers)
	VectorOr = twoSources("Or", "or", integers16, allIntegers)

	AddRelu = twoSources("AddRelu", "add_relu", reluSumTypes, integers64)
	SubRelu = twoSources("SubRelu", "sub_relu", reluSumTypes, integers64)
}

func twoSources(name, mlir string, everywhere []tensor.DType, on950 ...[]tensor.DType) Forms {
	c := Call{Name: name, MLIR: mlir, Operands: []Operand{vectorDst, vectorSrc0, vectorSrc1}}
	return lanewise(typed(c, everywhere, on950...), binaryStrides)
}

// Calls with one source.
var (
	Abs        Forms
	Exp        Forms
	Ln         Forms
	Sqrt       Forms
	Rsqrt      Forms
	Reciprocal Forms
	Relu       Forms
	VectorNot  Forms
	Duplicate  Forms
)

func defineOneSource() {
	Abs = oneSource("Abs", "abs", halfAndFloat, []tensor.DType{tensor.Int8, tensor.Int16, tensor.Int32, tensor.Int64})
	Exp = oneSource("Exp", "exp", halfAndFloat)
	Ln = oneSource("Ln", "ln", halfAndFloat)
	Sqrt = oneSource("Sqrt", "sqrt", halfAndFloat)
	Rsqrt = oneSource("Rsqrt", "rsqrt", halfAndFloat)
	Reciprocal = oneSource("Reciprocal", "reciprocal", halfAndFloat)
	Relu = oneSource("Relu", "relu", []tensor.DType{tensor.Float16, tensor.Float32, tensor.Int32}, []tensor.DType{tensor.Int64})
	VectorNot = oneSource("Not", "not", integers16, allIntegers, halfAndFloat)

	Duplicate = lanewise(typed(
		Call{Name: "Duplicate", MLIR: "duplicate", Operands: []Operand{vectorDst, element("scalar")}},
		slices.Concat(halfAndFloat, brainFloat, integers16, integers32), allIntegers,
	), scalar("dstBlkStride", tensor.Uint16), scalar("dstRepStride", tensor.Uint8))
}

func oneSource(name, mlir string, everywhere []tensor.DType, on950 ...[]tensor.DType) Forms {
	return lanewise(typed(Call{Name: name, MLIR: mlir, Operands: []Operand{vectorDst, vectorSrc}}, everywhere, on950...), unaryStrides)
}

// Calls with a source and a scalar.
var (
	Adds       Forms
	Muls       Forms
	Maxs       Forms
	Mins       Forms
	Subs       Forms
	Divs       Forms
	Ands       Forms
	Ors        Forms
	LeakyRelu  Forms
	ShiftLeft  Forms
	ShiftRight Forms
)

func defineWithScalar() {
	Adds = eitherSide("Adds", "adds", signedOrFloat, brainFloat, integers8, integers64)
	Muls = eitherSide("Muls", "muls", signedOrFloat, brainFloat, integers64)
	Maxs = eitherSide("Maxs", "maxs", signedOrFloat, brainFloat, integers8, integers64)
	Mins = eitherSide("Mins", "mins", signedOrFloat, brainFloat, integers8, integers64)
	Subs = eitherSide("Subs", "", nil, signedOrFloat, brainFloat, integers64)
	Divs = eitherSide("Divs", "", nil, halfAndFloat, integers64)
	Ands = eitherSide("Ands", "", nil, integers16, integers64)
	Ors = eitherSide("Ors", "", nil, integers16, integers64)

	LeakyRelu = withScalar(typed(Call{Name: "LeakyRelu", MLIR: "leaky_relu"}, halfAndFloat))
	ShiftLeft = withScalar(shift("ShiftLeft", "shift_left"))
	ShiftRight = append(withScalar(shift("ShiftRight", "shift_right")), roundingShifts()...)
}

var tensorAndScalar = []Operand{vectorDst, vectorSrc, element("scalar")}

func withScalar(c Call) Forms {
	c.Operands = tensorAndScalar
	return append(Forms{vectorForm(c, "_l2", laneCount, setsMask)}, masked(c, laneRepeats, unaryStrides, setsMask)...)
}

func shift(name, mlir string) Call {
	return typed(Call{Name: name, MLIR: mlir, Only: sinceA2, Lack: "it has no shifts"}, slices.Concat(integers16, integers32), allIntegers)
}

func roundingShifts() Forms {
	c := shift("ShiftRight", "")
	c.Operands, c.Only, c.Lack = tensorAndScalar, table.AtlasA2, "its shifts do not round"
	return masked(c, laneRepeats, unaryStrides, scalar("roundEn", tensor.Bool), setsMask)
}

// eitherSide adds the forms of Ascend 950, where the scalar may come first, or be the first element of a tensor.
func eitherSide(name, mlir string, everywhere []tensor.DType, on950 ...[]tensor.DType) Forms {
	c := typed(Call{Name: name, MLIR: mlir, Implied: table.Named("BinaryScalarOp")}, everywhere, on950...)
	if everywhere == nil {
		c.Only, c.Lack = table.Ascend950, "of the calls with a scalar it has Adds, Muls, Maxs and Mins"
	}
	forms := withScalar(c)
	if everywhere != nil {
		c.MLIR, c.Only, c.Lack = "", table.Ascend950, "its scalar comes second, and is not a tensor"
	}
	c.Operands = []Operand{vectorDst, element("scalar"), vectorSrc}
	forms = append(forms, lanewise(c, unaryStrides)...)

	c.Operands = []Operand{vectorDst, vectorSrc0.aligned(1), vectorSrc1.aligned(1)}
	c = alsoChecking(c, func(op *Op, _ *Kernel, _ *Chip) error {
		if index := fieldOf(op.Arg("config"), "scalarTensorIndex"); index > 1 {
			return fmt.Errorf("scalarTensorIndex must be 0 or 1, not %d", int64(index))
		}
		return nil
	})
	config := structure("config", "BinaryConfig").template()
	forms = append(forms, vectorForm(c, "", laneCount, setsMask, config))
	return append(forms, masked(c, laneRepeats, unaryStrides, setsMask, config)...)
}

// Calls that also read their destination.
var (
	Axpy            Forms
	MulAddDst       Forms
	FusedMulAdd     Forms
	FusedMulAddRelu Forms
)

var sameOrWidened = [][2]tensor.DType{{tensor.Float16, tensor.Float16}, {tensor.Float32, tensor.Float32}, {tensor.Float32, tensor.Float16}}

func defineAccumulating() {
	Axpy = lanewise(Call{
		Name: "Axpy", MLIR: "axpy", Pairs: sameOrWidened,
		Operands: []Operand{vectorDst.read(), vectorSrc.generic(U), element("scalar").generic(U)},
	}, unaryStrides)
	MulAddDst = lanewise(Call{
		Name: "MulAddDst", MLIR: "mul_add_dst", Pairs: sameOrWidened,
		Operands: []Operand{vectorDst.read(), vectorSrc0.generic(U), vectorSrc1.generic(U)},
	}, binaryStrides)
	FusedMulAdd = scalingDst("FusedMulAdd", "fused_mul_add", brainFloat, integers64)
	FusedMulAddRelu = scalingDst("FusedMulAddRelu", "fused_mul_add_relu", integers64)
}

func scalingDst(name, mlir string, on950 ...[]tensor.DType) Forms {
	c := Call{Name: name, MLIR: mlir, Operands: []Operand{vectorDst.read(), vectorSrc0, vectorSrc1}}
	return lanewise(typed(c, halfAndFloat, on950...), binaryStrides)
}
