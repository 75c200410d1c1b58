package ir

import (
	"fmt"
	"slices"
	"strings"

	"github.com/opkiln/opkiln/ascend/api"
	"github.com/opkiln/opkiln/ascend/api/table"
	"github.com/opkiln/opkiln/tensor"
)

// The calls that the vendor's library composes of vector instructions. Each has forms with and without
// sharedTmpBuffer; the latter take the UB that the TPipe has not handed out.
var (
	ClampMax      Forms
	ClampMin      Forms
	AscendQuant   Forms
	AscendDequant Forms
	SoftMax       Forms
	RmsNorm       Forms
)

var (
	sharedTmp  = local("sharedTmpBuffer").written().in(UB).of(tensor.Uint8)
	tmpOrNone  = [][]Operand{{sharedTmp}, nil}
	countOfAll = scalar("count", tensor.Uint32)
)

func defineLibrary() {
	ClampMax = clamp("ClampMax", "clamp_max")
	ClampMin = clamp("ClampMin", "clamp_min")
	AscendQuant = ascendQuant()
	AscendDequant = ascendDequant()
	SoftMax = softMax()
	RmsNorm = rmsNorm()
}

// library defines c with the template arguments given.
func library(c Call, templates string) *Call {
	var args []string
	for _, o := range c.Operands {
		if !o.IsStatic() {
			args = append(args, "$"+o.Name)
		}
	}
	c.Cpp = fmt.Sprintf("AscendC::%s<%s>(%s)", c.Name, templates, strings.Join(args, ", "))
	if !slices.ContainsFunc(c.Operands, func(o Operand) bool { return o.Name == sharedTmp.Name }) {
		c.Indirect = touching(Touch{Memory: UB, Access: Writes, Scratch: true})
	}
	return vectorForm(c, "")
}

// inOrder spells an operation with those of its operands that c has. If segmented, an attribute says which they are.
func inOrder(c *Call, name string, segmented bool, operands ...string) string {
	var values, types, sizes []string
	for _, operand := range operands {
		present := slices.ContainsFunc(c.Operands, func(o Operand) bool { return o.Name == operand })
		if sizes = append(sizes, fmt.Sprint(Truth(present))); present {
			values, types = append(values, "$"+operand), append(types, "type($"+operand+")")
		}
	}
	name += " " + strings.Join(values, ", ")
	if segmented {
		name += " {operandSegmentSizes = array<i32: " + strings.Join(sizes, ", ") + ">}"
	}
	return name + " : " + strings.Join(types, ", ")
}

func clamp(name, mlir string) (forms Forms) {
	for _, tmp := range tmpOrNone {
		c, reserved := Call{Name: name, Types: halfAndFloat, Implied: table.Named("ClampMode")}, scalar("isReuseSource", tensor.Bool).template()
		c.Operands = slices.Concat([]Operand{vectorDst, vectorSrc}, tmp, []Operand{element("scalar"), countOfAll, reserved})
		c.MLIR = inOrder(&c, mlir, false, "dst", "src", "sharedTmpBuffer", "scalar", "count", "isReuseSource")
		forms = append(forms, library(c, "$T, $isReuseSource"))
	}
	return forms
}

func ascendQuant() (forms Forms) {
	scales, scaleCount := local("scale").read().in(UB), scalar("scaleCount", tensor.Uint32)
	for _, tmp := range tmpOrNone {
		for i, factors := range [][]Operand{
			{scalar("scale", tensor.Float32), scalar("offset", tensor.Float32)},
			{scales, element("offset"), scaleCount},
			{scales, local("offset").read().in(UB), scaleCount, scalar("offsetCount", tensor.Uint32)},
		} {
			c := Call{Name: "AscendQuant", Types: halfAndFloat}
			c.Operands = slices.Concat([]Operand{vectorDst.of(tensor.Int8), vectorSrc}, tmp, factors, []Operand{countOfAll})
			configured := c
			configured.Operands = append(slices.Clone(c.Operands), structure("config", "AscendQuantConfig").template())
			configured.Check = checkQuantConfig
			if i == 0 {
				c.MLIR = inOrder(&c, "quant", true, "dst", "src", "scale", "offset", "count", "sharedTmpBuffer", "config")
			}
			forms = append(forms, library(c, "$T"), library(configured, "$T, false, $config"))
		}
	}
	return forms
}

func checkQuantConfig(op *Op, _ *Kernel, _ *Chip) error {
	const least = 64 // the halves for one block of results
	config := op.Arg("config")
	divides := op.Arg("scaleCount") != nil && fieldOf(config, "calcCount") != 0 && fieldOf(config, "scaleCount") != 0
	if bytes := fieldOf(config, "workLocalSize"); (divides || bytes != 0) && bytes < least {
		return fmt.Errorf("workLocalSize must be at least %d, not %d; it may be 0 only if the config fixes no counts", least, bytes)
	}
	return nil
}

func ascendDequant() (forms Forms) {
	for _, tmp := range tmpOrNone {
		c := Call{Name: "AscendDequant", Check: func(op *Op, _ *Kernel, chip *Chip) error {
			if op.Elem(T) == tensor.BFloat16 || op.Elem(U) == tensor.BFloat16 {
				return chip.offers(sinceA2, "it has no bfloat16")
			}
			return nil
		}}
		with := func(scale Operand) []Operand {
			first := []Operand{vectorDst, vectorSrc.of(tensor.Int32), scale, enum("mode", "DeQuantMode").template()}
			return slices.Concat(first, tmp, []Operand{structure("params", "DequantParams")})
		}
		perColumn, perTensor := c, c
		perColumn.Operands, perColumn.Pairs = with(local("scale").read().in(UB).generic(U)), [][2]tensor.DType{
			{tensor.Float16, tensor.Uint64}, {tensor.Float32, tensor.Float32}, {tensor.Float32, tensor.BFloat16},
			{tensor.BFloat16, tensor.Float32}, {tensor.BFloat16, tensor.BFloat16},
		}
		perTensor.Operands, perTensor.Types = with(scalar("scale", tensor.Float32)), []tensor.DType{tensor.Float32, tensor.BFloat16}
		forms = append(forms, library(perColumn, "$T, $U, $mode"), library(perTensor, "$T, float, $mode"))
	}
	return forms
}

func softMax() (forms Forms) {
	statistics := []Operand{local("sum").written().in(UB).generic(U), local("max").written().in(UB).generic(U)}
	for _, tmp := range tmpOrNone {
		for _, kept := range [][]Operand{nil, statistics} {
			c, flags := Call{Name: "SoftMax", Types: halfAndFloat}, "false, false"
			c.Operands = slices.Concat([]Operand{vectorDst}, kept, []Operand{vectorSrc}, tmp,
				[]Operand{structure("tiling", "SoftMaxTiling"), structure("shape", "SoftMaxShapeInfo")})
			if kept != nil {
				c.Pairs, flags = append(slices.Clone(sameOrWidened[:2]), [2]tensor.DType{tensor.Float16, tensor.Float32}), flags+", false"
			}
			configured := c
			configured.Operands = append(slices.Clone(c.Operands), structure("config", "SoftmaxConfig").template())
			configured.Check = checkSoftmaxMode
			if kept != nil {
				c.MLIR = inOrder(&c, "softmax", true, "dst", "sum", "max", "src", "sharedTmpBuffer", "tiling", "shape")
			}
			forms = append(forms, library(c, "$T"), library(configured, "$T, "+flags+", $config"))
		}
	}
	return forms
}

func checkSoftmaxMode(op *Op, _ *Kernel, chip *Chip) error {
	if api.SoftmaxMode(fieldOf(op.Arg("config"), "mode")) != api.SoftmaxNormal {
		return chip.Lacks("there the mode is reserved")
	}
	return nil
}

func rmsNorm() (forms Forms) {
	for _, tmp := range tmpOrNone {
		c := Call{Name: "RmsNorm", Types: halfAndFloat}
		c.Operands = slices.Concat([]Operand{vectorDst, vectorSrc, local("gamma").read().in(UB)}, tmp,
			[]Operand{element("epsilon"), structure("tiling", "RmsNormTiling")})
		c.MLIR = inOrder(&c, "rmsnorm", false, "dst", "src", "gamma", "epsilon", "tiling", "sharedTmpBuffer")
		forms = append(forms, library(c, "$T"))
	}
	return forms
}
