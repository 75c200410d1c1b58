package mlir

import (
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/opkiln/opkiln/ascend/api/table"
	"github.com/opkiln/opkiln/ascend/internal/cpp"
	"github.com/opkiln/opkiln/ascend/internal/lazy"
	"github.com/opkiln/opkiln/ascend/ir"
	"github.com/opkiln/opkiln/tensor"
)

// maxArray is the most elements in an array on the scalar unit's stack.
const maxArray = 4096

// A readType is a type, or an array of that length on the stack. A pointer to a struct is that struct.
type readType struct {
	ir.Type
	length int
}

var mlirScalars, cppScalars = func() (mlir, inCpp map[string]tensor.DType) {
	mlir = map[string]tensor.DType{"index": tensor.Uint32, "bf16": tensor.BFloat16, "i4": tensor.Int4x2} // as pyasc translates index
	inCpp = map[string]tensor.DType{}
	for t := tensor.Invalid + 1; t.Size() > 0; t++ {
		inCpp[cpp.Scalar(t)] = t
		if name, ok := scalarTypes[t]; ok {
			mlir[name] = t
		}
	}
	return mlir, inCpp
}()

func (r *reader) resolve(n node) node {
	if alias, ok := r.aliases[n.text]; ok && n.kind == wordNode {
		defer r.descend()()
		return r.resolve(alias.at(0))
	}
	return n
}

func (r *reader) typeOf(n node) readType {
	defer r.descend()()
	n = r.resolve(n)
	if t, ok := mlirScalars[n.text]; ok {
		return readType{Type: ir.ScalarOf(t)}
	}
	switch n.text {
	case "memref":
		return r.memref(n)
	case "!ascendc.local_tensor":
		return readType{Type: ir.Type{Kind: ir.LocalKind, Elem: r.elemOf(n)}}
	case "!ascendc.global_tensor":
		return readType{Type: ir.Type{Kind: ir.GlobalKind, Elem: r.elemOf(n)}}
	case "!emitc.ptr":
		return readType{Type: ir.Type{Kind: ir.PointerKind, Elem: r.elemOf(n)}}
	case "!emitc.opaque":
		return readType{Type: typeInCpp(n.kids.at(0).text)}
	case "!emitasc.py_struct":
		return readType{Type: r.pyStruct(n.kids.heads())}
	}
	record, ok := table.ByMnemonic(strings.TrimPrefix(n.text, "!ascendc."))
	if !ok {
		r.Fail("expected a type that is supported, not %.80q", n.text)
	}
	elem := tensor.Invalid
	if record.Kind != table.Class && n.kids != nil {
		elem = r.elemOf(n)
	}
	return readType{Type: typeOfRecord(record, elem)}
}

func typeOfRecord(record *table.Type, elem tensor.DType) ir.Type {
	switch record.Kind {
	case table.Enum:
		return ir.EnumOf(record)
	case table.Class:
		return ir.Type{Kind: ir.ObjectKind, Name: record.Name, API: record}
	}
	return ir.StructOf(record, elem)
}

// typeInCpp takes what it does not know for a class.
func typeInCpp(text string) ir.Type {
	text = strings.TrimPrefix(text, "__gm__ ")
	if t, ok := cppScalars[text]; ok {
		return ir.ScalarOf(t)
	}
	name, argument, _ := strings.Cut(strings.TrimSuffix(text, ">"), "<")
	for _, record := range table.All() {
		if record.Cpp == text || strings.TrimPrefix(record.Cpp, "AscendC::") == strings.TrimPrefix(name, "AscendC::") {
			return typeOfRecord(record, cppScalars[argument])
		}
	}
	return ir.Type{Kind: ir.ObjectKind, Name: text}
}

var extentPrefix = lazy.Regexp(`^(\d+|[?*])x`)

// shaped returns the extents, -1 where unknown, and the element type in a type's angle brackets.
func (r *reader) shaped(n node) (shape []int, elem readType) {
	inner := r.resolve(n).kids.at(0)
	for prefix := extentPrefix().FindString(inner.text); prefix != ""; prefix = extentPrefix().FindString(inner.text) {
		r.spend(1)
		extent, err := strconv.Atoi(strings.TrimSuffix(prefix, "x"))
		if err != nil {
			extent = -1
		}
		shape, inner.text = append(shape, extent), inner.text[len(prefix):]
	}
	return shape, r.typeOf(inner)
}

func (r *reader) elemOf(n node) tensor.DType {
	_, elem := r.shaped(n)
	if elem.Kind != ir.ScalarKind {
		r.Fail("the elements of %s must be numbers", n.text)
	}
	return elem.Elem
}

func (r *reader) scalarOf(n node) tensor.DType {
	t := r.typeOf(n)
	if t.Kind != ir.ScalarKind || t.length > 0 {
		r.Fail("%s needs the type of a number, not %.80q", r.op.name, n.text)
	}
	return t.Elem
}

func (r *reader) memref(n node) readType {
	shape, t := r.shaped(n)
	space := n.kids.heads().at(1).text
	switch {
	case t.Kind == ir.StructKind && space == "22":
		return t
	case space == "" && len(shape) == 1 && shape[0] > 0 && shape[0] <= maxArray:
		return readType{t.Type, shape[0]}
	case space != "22" && space != "" || t.Kind != ir.ScalarKind:
		r.Fail("a memref must be of numbers or a struct in GM, or an array of at most %d elements", maxArray)
	}
	return readType{Type: ir.Type{Kind: ir.PointerKind, Elem: t.Elem}}
}

func (r *reader) pyStruct(params nodes) ir.Type {
	types, names := params.at(1).kids.heads(), params.at(2).kids.heads()
	if len(types) == 0 || len(types) != len(names) {
		r.Fail("a py_struct needs fields, and a name for each")
	}
	t := ir.Type{Kind: ir.StructKind, Name: params[0].text}
	for i, n := range types {
		field := r.typeOf(n)
		if field.length > 0 || field.Kind != ir.ScalarKind && field.Kind != ir.StructKind {
			r.Fail("the field %s of a py_struct must be a number or a struct", names[i].text)
		}
		t.Fields = append(t.Fields, ir.Field{Name: names[i].text, Type: field.Type})
	}
	return t
}

// number returns a literal as a constant. In MLIR, a float in hexadecimal is its bits.
func (r *reader) number(text string, t tensor.DType) *ir.Value {
	if text == "true" || text == "false" {
		return r.convert(ir.Constant(tensor.Bool, ir.Truth(text == "true")), t)
	}
	base, digits := 10, strings.TrimPrefix(text, "-")
	if rest, ok := strings.CutPrefix(digits, "0x"); ok {
		base, digits = 16, rest
	}
	if x, err := strconv.ParseFloat(text, 64); ir.IsFloat(t) && base == 10 && err == nil {
		return ir.Constant(t, ir.FloatBits(t, x))
	}
	bits, err := strconv.ParseUint(digits, base, 64)
	if err != nil || bits > math.MaxUint64>>(64-8*t.Size()) || !ir.IsInteger(t) && !ir.IsFloat(t) && t != tensor.Bool {
		r.Fail("%.40q is not a number of type %v", text, t)
	}
	if text[0] == '-' {
		bits = -bits
	}
	if t == tensor.Bool {
		bits &= 1
	}
	return ir.Constant(t, ir.Wrap(t, bits))
}

// enumerator takes a keyword or number of the dialect, or a name in C++.
func (r *reader) enumerator(record *table.Type, text string) *ir.Value {
	i := slices.IndexFunc(record.Enumerators, func(e table.Enumerator) bool {
		return e.MLIR != "" && (text == e.MLIR || text == strconv.FormatInt(e.MLIRValue, 10)) || text == record.Scope+e.Name
	})
	if i < 0 {
		r.Fail("%s has no enumerator %.40q", record.Name, text)
	}
	return &ir.Value{Type: ir.EnumOf(record), Bits: uint64(record.Enumerators[i].Value)}
}

// static returns a keyword, an attribute or a parameter of a type as a constant of type t.
func (r *reader) static(n node, t ir.Type) *ir.Value {
	switch t.Kind {
	case ir.EnumKind:
		return r.enumerator(t.API, n.text)
	case ir.TypeKind:
		return ir.TypeArgument(r.scalarOf(n))
	case ir.StructKind:
		fields := make([]*ir.Value, len(t.Fields))
		for i, member := range n.kids.items()[:min(len(fields), len(n.kids.items()))] {
			field := t.Fields[i].Type
			fields[i] = r.coerce(r.number(member.at(2).text, field.Elem), field)
		}
		return r.Construct(t, fields)
	}
	return r.number(n.text, t.Elem)
}

// convert is the builder's, but keeps a constant one, as template arguments need.
func (r *reader) convert(v *ir.Value, to tensor.DType) *ir.Value {
	if v.IsConstant() && v.Type.Kind == ir.ScalarKind {
		bits, _ := ir.ConvertScalar(to, v.Type.Elem, v.Bits)
		return ir.Constant(to, bits)
	}
	return r.Convert(v, to)
}

// coerce is C++'s implicit conversion. It leaves that between integers to the simulator, which checks it.
func (r *reader) coerce(v *ir.Value, to ir.Type) *ir.Value {
	switch {
	case v.Type.Kind != ir.ScalarKind || to.Elem == tensor.Invalid:
	case to.Kind == ir.EnumKind && v.IsConstant():
		return &ir.Value{Type: to, Bits: v.Bits}
	case to.Kind == ir.ScalarKind && (!to.IsInteger() || !v.Type.IsInteger()):
		return r.convert(v, to.Elem)
	}
	return v
}
