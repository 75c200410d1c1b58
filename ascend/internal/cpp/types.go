// Package cpp spells the IR's types, constants, structs and calls in Ascend C. Both emitters
// use it, since MLIR carries as C++ whatever pyasc's dialect lacks.
package cpp

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/opkiln/opkiln/ascend/ir"
	"github.com/opkiln/opkiln/tensor"
)

// Scalar returns the type of a scalar.
func Scalar(t tensor.DType) string {
	return cmp.Or(scalars[t], t.String()+"_t")
}

var scalars = map[tensor.DType]string{
	tensor.Bool: "bool", tensor.Float16: "half", tensor.Float32: "float", tensor.Float64: "double",
	tensor.Int4x2: "AscendC::int4b_t", tensor.Float4E2M1x2: "fp4x2_e2m1_t", tensor.Float4E1M2x2: "fp4x2_e1m2_t",
	tensor.Float8E4M3FN: "fp8_e4m3fn_t", tensor.Float8E5M2: "fp8_e5m2_t",
}

// Type returns any type but an array, an object or a struct of the kernel's author.
func Type(t ir.Type) string {
	switch t.Kind {
	case ir.PointerKind:
		return "__gm__ " + Scalar(t.Elem) + "*"
	case ir.LocalKind:
		return "AscendC::LocalTensor<" + Scalar(t.Elem) + ">"
	case ir.GlobalKind:
		return "AscendC::GlobalTensor<" + Scalar(t.Elem) + ">"
	case ir.EnumKind:
		return t.API.Cpp
	case ir.StructKind:
		if t.API.Template == nil {
			return t.API.Cpp
		}
		return t.API.Cpp + "<" + Scalar(t.Elem) + ">"
	}
	return Scalar(t.Elem)
}

// Constant returns the shortest spelling of v. That of an integer may have another type.
func Constant(v *ir.Value) string {
	t := v.Type.Elem
	switch {
	case v.Type.Kind == ir.EnumKind:
		return v.Type.API.Scope + v.String()
	case v.Type.Kind == ir.TypeKind:
		return Scalar(t)
	case t == tensor.Float32, t == tensor.Float64:
		return float(t, v.Bits)
	case ir.IsFloat(t):
		return Cast(t, float(t, v.Bits))
	case t == tensor.Int32 && int64(v.Bits) == math.MinInt32:
		return "INT32_MIN"
	case t == tensor.Int64 && int64(v.Bits) == math.MinInt64:
		return "INT64_MIN"
	case ir.IsSigned(t) || v.Bits <= math.MaxInt32:
		return v.String()
	}
	return fmt.Sprintf("0x%XU", v.Bits)
}

// Typed returns v so that C++ gives it its own type.
func Typed(v *ir.Value) string {
	text, t := Constant(v), v.Type.Elem
	switch {
	case !v.Type.IsInteger() || t == tensor.Int32:
		return text
	case t == tensor.Uint32:
		return strings.TrimSuffix(text, "U") + "U"
	}
	return Cast(t, text)
}

func float(t tensor.DType, bits uint64) string {
	text, suffix := ir.FormatScalar(t, bits), "f"
	if t == tensor.Float64 {
		suffix = ""
	}
	switch x := ir.Float(t, bits); {
	case math.IsNaN(x):
		return "__builtin_nan" + suffix + `("")`
	case math.IsInf(x, 0):
		return strings.Trim(text, "+Inf") + "__builtin_inf" + suffix + "()"
	case !strings.ContainsAny(text, ".e"):
		text += ".0"
	}
	return text + suffix
}

// Cast returns x as a scalar of type t.
func Cast(t tensor.DType, x string) string { return "static_cast<" + Scalar(t) + ">(" + x + ")" }

// Via returns the type through which a conversion has to go, or tensor.Invalid. The floats of 16 bits
// convert only to and from float, and floats go to and from the narrower unsigned integers as signed ones.
func Via(to, from tensor.DType) tensor.DType {
	short := func(t tensor.DType) bool { return ir.IsFloat(t) && t.Size() == 2 }
	unsigned := func(t tensor.DType) bool { return ir.IsInteger(t) && !ir.IsSigned(t) && t.Size() < 8 }
	switch {
	case (short(to) || short(from)) && to != tensor.Float32 && from != tensor.Float32:
		return tensor.Float32
	case ir.IsFloat(to) && unsigned(from), ir.IsFloat(from) && unsigned(to):
		return tensor.Int64
	}
	return tensor.Invalid
}

// Converter returns the function for a conversion that has no Via.
func Converter(to, from tensor.DType) string {
	if to == tensor.BFloat16 || from == tensor.BFloat16 {
		return "AscendC::Cast"
	}
	return "static_cast<" + Scalar(to) + ">"
}

// Bitcaster returns the function that reads a scalar's bits as another type.
func Bitcaster(to, from tensor.DType) string {
	return fmt.Sprintf("AscendC::GetScalarBitcodeValue<%s, %s>", Scalar(from), Scalar(to))
}

var headers = map[string]string{
	"Matmul": matmulHeader, "KfcServer": matmulHeader, "MatmulConfig": matmulHeader,
	"MatmulApiStaticTiling": matmulHeader, "MatrixOffset": matmulHeader,
	"ListTensorDesc": "kernel_operator_list_tensor_intf.h", "TensorDesc": "kernel_operator_list_tensor_intf.h",
}

const matmulHeader = "lib/matmul_intf.h"

// Preamble returns the macros that k must define first, and the headers that it then includes.
func Preamble(k *ir.Kernel) (macros, includes []string) {
	includes = []string{"kernel_operator.h"}
	for op := range k.Body.All() {
		for _, v := range append(slices.Clip(op.Args), op.Result) {
			if v != nil && v.Type.API != nil && headers[v.Type.Name] != "" && !slices.Contains(includes, headers[v.Type.Name]) {
				includes = append(includes, headers[v.Type.Name])
			}
		}
	}
	if k.Kind.Vectors == 0 && slices.Contains(includes, matmulHeader) {
		macros = append(macros, "ASCENDC_CUBE_ONLY")
	}
	return macros, includes
}
