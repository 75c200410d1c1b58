package ir

import (
	"fmt"
	"slices"
	"strings"

	"github.com/opkiln/opkiln/ascend/api/table"
	"github.com/opkiln/opkiln/tensor"
)

// Forms are the overloads of a vector call.
type Forms []*Call

// The operands with which a vector call chooses its lanes. The simulator finds them by name.
var (
	laneCount   = scalar("count", tensor.Int32)
	laneMask    = scalar("mask", tensor.Uint64)
	laneBits    = Operand{Name: "mask", Kind: ArrayKind, Item: ScalarKind, Len: 2, Elem: tensor.Uint64}
	laneRepeats = scalar("repeatTime", tensor.Uint8)
	setsMask    = scalar("isSetMask", tensor.Bool).template()

	unaryStrides  = structure("repeatParams", "UnaryRepeatParams")
	binaryStrides = structure("repeatParams", "BinaryRepeatParams")

	vectorDst  = local("dst").written().in(UB)
	vectorSrc  = local("src").read().in(UB)
	vectorSrc0 = local("src0").read().in(UB)
	vectorSrc1 = local("src1").read().in(UB)
)

var (
	halfAndFloat  = []tensor.DType{tensor.Float16, tensor.Float32}
	signedOrFloat = []tensor.DType{tensor.Float16, tensor.Float32, tensor.Int16, tensor.Int32}
	integers8     = []tensor.DType{tensor.Int8, tensor.Uint8}
	integers16    = []tensor.DType{tensor.Int16, tensor.Uint16}
	integers32    = []tensor.DType{tensor.Int32, tensor.Uint32}
	integers64    = []tensor.DType{tensor.Int64, tensor.Uint64}
	allIntegers   = slices.Concat(integers8, integers16, integers32, integers64)
	brainFloat    = []tensor.DType{tensor.BFloat16}
	allNumbers    = slices.Concat(halfAndFloat, brainFloat, allIntegers)
)

// lanewise defines a call's forms with a count, an integer mask and a bit mask. strides follow repeatTime.
func lanewise(c Call, strides ...Operand) Forms {
	return append(Forms{vectorForm(c, "_l2", laneCount)}, masked(c, slices.Concat([]Operand{laneRepeats}, strides, []Operand{setsMask})...)...)
}

// masked defines a call's forms with an integer mask and a bit mask, which the rest follow.
func masked(c Call, rest ...Operand) Forms {
	return Forms{vectorForm(c, "_l0", append([]Operand{laneMask}, rest...)...), vectorForm(c, "_l1", append([]Operand{laneBits}, rest...)...)}
}

// signedMasked is masked for the calls whose integer mask is an int32, with the operands before and after it.
func signedMasked(c Call, before, after []Operand) Forms {
	return Forms{
		vectorForm(c, "_l0", slices.Concat(before, []Operand{laneMask.of(tensor.Int32)}, after)...),
		vectorForm(c, "_l1", slices.Concat(before, []Operand{laneBits}, after)...),
	}
}

// alwaysSet defines forms for which pyasc's translation ignores isSetMask: as they are, and with it in C++ alone.
func alwaysSet(c Call, forms func(Call, ...Operand) Forms, operands ...Operand) Forms {
	inCpp := c
	inCpp.MLIR = ""
	return append(forms(c, operands...), forms(inCpp, append(slices.Clip(operands), setsMask)...)...)
}

func lanewiseAlwaysSet(c Call, strides Operand) Forms {
	return append(Forms{vectorForm(c, "_l2", laneCount)}, alwaysSet(c, masked, laneRepeats, strides)...)
}

// vectorForm defines c on the vector pipe, with more operands and a suffix to its name in MLIR.
func vectorForm(c Call, suffix string, more ...Operand) *Call {
	c.Pipe, c.Operands = PipeV, slices.Concat(c.Operands, more)
	if c.MLIR != "" {
		c.MLIR += suffix
	}
	if c.Cpp == "" {
		c.Cpp = withElementTypes(&c)
	}
	return define(c)
}

// withElementTypes spells a call whose template arguments follow its element types. It is "" if C++ can deduce them all.
func withElementTypes(c *Call) string {
	templates, deduced := []string{"$T"}, true
	if slices.ContainsFunc(c.Operands, func(o Operand) bool { return o.Var == U }) {
		templates = append(templates, "$U")
	}
	var args []string
	for _, o := range c.Operands {
		if o.Template {
			templates, deduced = append(templates, "$"+o.Name), false
		} else {
			args = append(args, "$"+o.Name)
		}
	}
	if deduced {
		return ""
	}
	return fmt.Sprintf("AscendC::%s<%s>(%s)", c.Name, strings.Join(templates, ", "), strings.Join(args, ", "))
}

// typed gives c the element types of all chips, and those that Ascend 950 adds.
func typed(c Call, everywhere []tensor.DType, on950 ...[]tensor.DType) Call {
	c.Types = slices.Clone(everywhere)
	for _, t := range slices.Concat(on950...) {
		if !slices.Contains(c.Types, t) {
			c.Types = append(c.Types, t)
		}
	}
	c.Check = func(op *Op, _ *Kernel, chip *Chip) error {
		switch t := op.Elem(T); {
		case chip.Family != table.Ascend950 && !slices.Contains(everywhere, t):
			return chip.Lacks(fmt.Sprintf("there it takes %v, and %v only on %v", everywhere, t, table.Ascend950))
		case op.Arg("mask") != nil && t.Size() != 2 && t.Size() != 4:
			return fmt.Errorf("takes %v only with a count, not with a mask", t)
		}
		return nil
	}
	return c
}

func alsoChecking(c Call, check func(*Op, *Kernel, *Chip) error) Call {
	first := c.Check
	c.Check = func(op *Op, k *Kernel, chip *Chip) error {
		if err := first(op, k, chip); err != nil {
			return err
		}
		return check(op, k, chip)
	}
	return c
}
