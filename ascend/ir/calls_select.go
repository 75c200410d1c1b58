package ir

import (
	"fmt"
	"slices"

	"github.com/opkiln/opkiln/ascend/api"
	"github.com/opkiln/opkiln/ascend/api/table"
	"github.com/opkiln/opkiln/tensor"
)

// Comparisons, which give a bit for each lane.
var (
	Compare       Forms
	CompareScalar Forms
	// CompareToRegister compares one repeat, for GetCmpMask and SelectByRegister.
	CompareToRegister Forms
	GetCmpMask        *Call
	SetCmpMask        *Call
)

var bitsDst = vectorDst.generic(U)

func defineComparisons() {
	Compare = lanewiseAlwaysSet(comparing("Compare", "compare", bitsDst, vectorSrc0, vectorSrc1), binaryStrides)
	CompareScalar = lanewiseAlwaysSet(comparing("CompareScalar", "compare_scalar", bitsDst, vectorSrc0, element("scalar")), unaryStrides)
	CompareToRegister = alwaysSet(comparing("Compare", "compare_r", vectorSrc0, vectorSrc1), masked, binaryStrides)

	GetCmpMask = vectorForm(Call{Name: "GetCmpMask", MLIR: "get_cmp_mask"}, "", vectorDst.aligned(16))
	SetCmpMask = vectorForm(Call{Name: "SetCmpMask", MLIR: "set_cmp_mask"}, "", vectorSrc.aligned(16))
}

func comparing(name, mlir string, operands ...Operand) Call {
	c := Call{Name: name, MLIR: mlir, Operands: append(operands, enum("cmpMode", "CmpMode"))}
	c.Pairs = withBitsIn(operands, integers8...)
	return alsoChecking(typed(c, append(slices.Clone(halfAndFloat), tensor.Int32), allNumbers), func(op *Op, _ *Kernel, chip *Chip) error {
		if op.Elem(T) != tensor.Int32 {
			return nil
		}
		if api.CmpMode(op.Arg("cmpMode").Bits) != api.CmpEQ {
			return chip.offers(table.Ascend950, "there int32 is compared only for equality")
		}
		return chip.offers(sinceA2, "there it takes only floats")
	})
}

// withBitsIn pairs all numbers with the types that may hold their bits, if the first operand does.
func withBitsIn(operands []Operand, holders ...tensor.DType) (pairs [][2]tensor.DType) {
	if operands[0].Var != U {
		return nil
	}
	for _, t := range allNumbers {
		for _, u := range holders {
			pairs = append(pairs, [2]tensor.DType{t, u})
		}
	}
	return pairs
}

// Choices between two sources, by a bit for each lane.
var (
	SelectTensors Forms
	SelectScalar  Forms
	// SelectByRegister finds the bits, or their address, in the register of SetCmpMask.
	SelectByRegister *Call
	// SelectRegisterScalar finds its scalar there.
	SelectRegisterScalar *Call
)

var (
	selMask = local("selMask").read().in(UB).generic(U)
	selMode = enum("selMode", "SelMode")
)

func defineSelections() {
	SelectTensors = lanewiseAlwaysSet(selecting("select", selMask, vectorSrc0, vectorSrc1, selMode), binaryStrides)
	SelectScalar = lanewiseAlwaysSet(selecting("select_scalar", selMask, vectorSrc0, element("scalar"), selMode), binaryStrides)

	SelectByRegister = vectorForm(selecting("select_reg", vectorSrc0, vectorSrc1), "", laneRepeats, binaryStrides, selMode.template())
	SelectByRegister.Indirect = readsIf(UB, func(op *Op) bool { return api.SelMode(op.Arg("selMode").Bits) != api.VselCmpMaskSPR })
	SelectRegisterScalar = vectorForm(selecting("select_scalar_reg", selMask, vectorSrc0), "", laneRepeats, binaryStrides)
}

func selecting(mlir string, operands ...Operand) Call {
	c := Call{Name: "Select", MLIR: mlir, Operands: append([]Operand{vectorDst}, operands...)}
	c.Pairs = withBitsIn(operands, tensor.Uint8, tensor.Uint16, tensor.Uint32, tensor.Uint64)
	return alsoChecking(typed(c, halfAndFloat, allNumbers), func(op *Op, _ *Kernel, _ *Chip) error {
		if mode := op.Arg("selMode"); mode != nil && (api.SelMode(mode.Bits) == api.VselTensorScalarMode) != (op.Arg("scalar") != nil) {
			return fmt.Errorf("takes a scalar in the mode %v, and a second tensor in the others", api.VselTensorScalarMode)
		}
		return nil
	})
}
