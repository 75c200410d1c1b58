package mlir

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/opkiln/opkiln/ascend/internal/cpp"
	"github.com/opkiln/opkiln/ascend/ir"
	"github.com/opkiln/opkiln/tensor"
)

var scalarTypes = map[tensor.DType]string{
	tensor.Bool: "i1", tensor.Int8: "i8", tensor.Int16: "i16", tensor.Int32: "i32", tensor.Int64: "i64",
	tensor.Uint8: "ui8", tensor.Uint16: "ui16", tensor.Uint32: "ui32", tensor.Uint64: "ui64",
	tensor.Float16: "f16", tensor.Float32: "f32", tensor.Float64: "f64",
}

// scalarType is opaque for bfloat16, too: pyasc would translate bf16 as half.
func scalarType(t tensor.DType) string { return cmp.Or(scalarTypes[t], opaque(cpp.Scalar(t))) }

func opaque(typ string) string { return "!emitc.opaque<" + quote(typ) + ">" }

func isOpaque(typ string) bool { return strings.HasPrefix(typ, "!emitc.") }

func inGM(elem string) string { return "memref<?x" + elem + ", 22>" }

// typeOf returns any type but an array or an object.
func (p *printer) typeOf(t ir.Type) string {
	elem := scalarType(t.Elem)
	switch {
	case t.Kind == ir.ScalarKind, t.Kind == ir.TypeKind:
		return elem
	case t.Kind == ir.PointerKind && isOpaque(elem):
		return "!emitc.ptr<" + opaque("__gm__ "+cpp.Scalar(t.Elem)) + ">"
	case t.Kind == ir.PointerKind:
		return inGM(elem)
	case t.Kind == ir.LocalKind:
		return "!ascendc.local_tensor<*x" + elem + ">"
	case t.Kind == ir.GlobalKind:
		return "!ascendc.global_tensor<*x" + elem + ">"
	case t.Kind == ir.StructKind && t.API == nil:
		return p.recordType(p.records.Of(t))
	case t.API.Mnemonic == "", isMistranslated(t):
	case t.API.MLIRParameters:
		return "!ascendc." + t.API.Mnemonic + "<" + elem + ">"
	default:
		return "!ascendc." + t.API.Mnemonic
	}
	return opaque(cpp.Type(t))
}

// isMistranslated reports whether pyasc has the type, but does not print it as C++ needs. It drops most
// template arguments, puts pad_t in a namespace, and declares no part of AippParams.
func isMistranslated(t ir.Type) bool {
	return t.API.Template != nil && !t.API.MLIRParameters || t.Name == "PadT" || t.Kind == ir.StructKind && strings.HasPrefix(t.Name, "Aipp")
}

// recordType gives each element of an array a field of its own, which leaves the layout as it is.
func (p *printer) recordType(record *cpp.Record) string {
	var types, names []string
	var add func(name string, t ir.Type)
	add = func(name string, t ir.Type) {
		if t.Kind != ir.ArrayKind {
			types, names = append(types, p.typeOf(t)), append(names, quote(name))
			return
		}
		for i, item := range t.Fields {
			add(elementName(name, i), item.Type)
		}
	}
	for i, f := range record.Type.Fields {
		add(record.Fields[i], f.Type)
	}
	return fmt.Sprintf("!emitasc.py_struct<%s, [%s], [%s]>", quote(record.Name), strings.Join(types, ", "), strings.Join(names, ", "))
}

// elementName ends as no identifier of a field does.
func elementName(array string, i int) string {
	return fmt.Sprintf("%s_%d_", strings.TrimSuffix(array, "_"), i)
}

// objectType returns the type of what a call makes, or "" if the dialect lacks it or one of its parameters.
func (p *printer) objectType(t ir.Type) string {
	if t.API.Mnemonic == "" || isMistranslated(t) || slices.ContainsFunc(t.Params, lacksKeyword) {
		return ""
	}
	if t.Name == "Matmul" {
		return p.matmulType(t)
	}
	if !t.API.MLIRParameters {
		return "!ascendc." + t.API.Mnemonic
	}
	params := make([]string, len(t.Params))
	for i, param := range t.Params {
		if params[i] = p.keyword(param); param.Type.Name == "Hardware" {
			params[i] = fmt.Sprint(param.Bits)
		}
	}
	return "!ascendc." + t.API.Mnemonic + "<" + strings.Join(params, ", ") + ">"
}

func lacksKeyword(v *ir.Value) bool {
	if v.Type.Kind != ir.EnumKind {
		return false
	}
	e, _ := v.Type.API.Enumerator(int64(v.Bits))
	return e.MLIR == ""
}

// keyword returns a constant in an operation's own syntax.
func (p *printer) keyword(v *ir.Value) string {
	switch v.Type.Kind {
	case ir.EnumKind:
		e, _ := v.Type.API.Enumerator(int64(v.Bits))
		return e.MLIR
	case ir.TypeKind:
		return p.typeOf(v.Type)
	}
	return v.String()
}

// attribute returns a constant in a dictionary.
func (p *printer) attribute(v *ir.Value) string {
	switch {
	case v.Type.Kind == ir.EnumKind:
		e, _ := v.Type.API.Enumerator(int64(v.Bits))
		if v.Type.Name == "CmpMode" {
			return fmt.Sprintf("%d : i64", e.MLIRValue)
		}
		return fmt.Sprintf("%d : i32", e.MLIRValue)
	case v.Type.IsInteger():
		return v.String() + " : " + p.typeOf(v.Type)
	}
	return p.keyword(v)
}

// value returns v, which is not an array.
func (p *printer) value(v *ir.Value) ssa {
	switch {
	case !v.IsStatic():
		return p.values[v]
	case v.Type.Kind == ir.StructKind:
		return p.construct(v.Def)
	}
	typ, t := p.typeOf(v.Type), v.Type.Elem
	switch {
	case v.Type.Kind == ir.EnumKind:
		return p.def(typ, "ascendc.construct %s(%s) [%s] : i32", typ, p.number(int64(v.Bits), "i32").name, typ)
	case t == tensor.Bool:
		return p.constant(v.String(), typ, "arith.constant "+v.String())
	case ir.IsSigned(t):
		return p.number(int64(v.Bits), typ)
	case ir.IsInteger(t):
		return p.constant("c"+v.String()+"_"+typ, typ, fmt.Sprintf(`"emitc.constant"() <{value = %v : %s}> : () -> %[2]s`, v, typ))
	case !ir.IsFloat(t) || t == tensor.BFloat16 || math.IsNaN(ir.Float(t, v.Bits)) || math.IsInf(ir.Float(t, v.Bits), 0):
		return p.computed(typ, cpp.Constant(v))
	}
	digits := fmt.Sprintf("%.*e", 2*t.Size(), ir.Float(t, v.Bits)) // enough for the same bits
	return p.constant(fmt.Sprintf("c%x_%s", v.Bits, typ), typ, "arith.constant "+digits+" : "+typ)
}

// number returns a constant of a signless type, or an index.
func (p *printer) number(n int64, typ string) ssa {
	return p.constant(fmt.Sprintf("c%d_%s", n, typ), typ, fmt.Sprintf("arith.constant %d : %s", n, typ))
}

// constant returns the value of that name, which an operation at the top of the function defines.
func (p *printer) constant(name, typ, definition string) ssa {
	if _, ok := p.constants[name]; !ok {
		p.constants[name] = ssa{"%" + name, typ}
		fmt.Fprintf(&p.head, "    %%%s = %s %s\n", name, definition, p.location(""))
	}
	return p.constants[name]
}

func (p *printer) truth(b bool) ssa { return p.value(ir.Constant(tensor.Bool, ir.Truth(b))) }
