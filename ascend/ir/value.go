package ir

import (
	"fmt"
	"slices"
	"strings"

	"github.com/opkiln/opkiln/ascend/api"
	"github.com/opkiln/opkiln/ascend/api/table"
	"github.com/opkiln/opkiln/tensor"
)

// A Value is a constant, a parameter, or the result of an operation.
type Value struct {
	ID     int // from 1; a constant has none
	Type   Type
	Name   string  // the user's choice, if any; neither unique nor sure to be free in C++
	Bits   uint64  // a constant's scalar or enumerator
	Def    *Op     // nil for a constant or a parameter
	Region *Region // where it is visible; nil for a constant
}

// Constant returns the scalar of type t with these bits.
func Constant(t tensor.DType, bits uint64) *Value { return &Value{Type: ScalarOf(t), Bits: bits} }

// TypeArgument returns the constant that names t as a template argument.
func TypeArgument(t tensor.DType) *Value { return &Value{Type: Type{Kind: TypeKind, Elem: t}} }

// IsConstant reports whether v is known before the kernel runs.
func (v *Value) IsConstant() bool { return v.Region == nil }

// IsStatic reports whether v can be a template argument: a constant, or a struct or array of such.
func (v *Value) IsStatic() bool {
	if v.Def == nil || v.Def.Code != Construct && v.Def.Code != Collect {
		return v.IsConstant()
	}
	return !slices.ContainsFunc(v.Def.Args, func(part *Value) bool { return part != nil && !part.IsStatic() })
}

// IsVariable reports whether v is a variable, which only Load and Store take.
func (v *Value) IsVariable() bool { return v.Def != nil && v.Def.Code == Declare }

// A Kind is a family of types.
type Kind uint8

// The kinds.
const (
	ScalarKind Kind = iota + 1
	EnumKind
	PointerKind // to GM
	LocalKind   // LocalTensor
	GlobalKind  // GlobalTensor
	TensorKind  // of an Operand: either of those two
	StructKind
	ArrayKind
	ObjectKind // an instance of any other class, such as TPipe
	TypeKind   // an element type, as a template argument
)

// A Type is the type of a Value.
type Type struct {
	Kind     Kind
	Elem     tensor.DType  // of a scalar, of a tensor's elements, or a struct's template argument
	Name     string        // of an enumeration, struct or class
	Position api.TPosition // where the memory of a LocalTensor, queue, buffer or allocator lies
	Fields   []Field       // of a struct, or the elements of an array
	Params   []*Value      // of an object: the static arguments of the call that made it
	API      *table.Type   // of an enumeration, struct or class; nil for a struct that the kernel's author declares
}

// A Field is a member of a struct, or an element of an array.
type Field struct {
	Name    string
	Type    Type
	Default uint64 // of a scalar or enumeration
}

// ScalarOf returns the type of a scalar.
func ScalarOf(t tensor.DType) Type { return Type{Kind: ScalarKind, Elem: t} }

// ArrayOf returns the type of n items.
func ArrayOf(item Type, n int) Type {
	return Type{Kind: ArrayKind, Elem: item.Elem, Fields: slices.Repeat([]Field{{Type: item}}, n)}
}

// FieldIndex returns the number of the field of that name, or -1.
func (t *Type) FieldIndex(name string) int {
	for i := range t.Fields {
		if t.Fields[i].Name == name {
			return i
		}
	}
	return -1
}

// Memory returns where the data of a tensor, queue, buffer or allocator lies.
func (t *Type) Memory() Memory { return MemoryAt(t.Position) }

// IsTensor reports whether t is a LocalTensor or a GlobalTensor.
func (t *Type) IsTensor() bool { return t.Kind == LocalKind || t.Kind == GlobalKind }

// IsInteger reports whether t is an integer scalar.
func (t *Type) IsInteger() bool { return t.Kind == ScalarKind && IsInteger(t.Elem) }

// Matches reports whether t and u are one type in C++, template arguments of objects aside.
func (t *Type) Matches(u Type) bool {
	return t.Kind == u.Kind && t.Elem == u.Elem && t.Name == u.Name && len(t.Fields) == len(u.Fields)
}

// accepts is Matches with C's conversion between integers.
func (t *Type) accepts(u Type) bool { return t.Matches(u) || t.IsInteger() && u.IsInteger() }

func (t Type) String() string {
	switch t.Kind {
	case ScalarKind, TypeKind:
		return t.Elem.String()
	case PointerKind:
		return "*" + t.Elem.String()
	case LocalKind:
		return fmt.Sprintf("LocalTensor<%v, %v>", t.Elem, t.Position)
	case GlobalKind:
		return fmt.Sprintf("GlobalTensor<%v>", t.Elem)
	case ArrayKind:
		return fmt.Sprintf("[%d]%v", len(t.Fields), t.Elem)
	}
	var params []string
	if t.Kind == StructKind && t.Elem != tensor.Invalid {
		params = append(params, t.Elem.String())
	}
	for _, p := range t.Params {
		params = append(params, p.String())
	}
	if params == nil {
		return t.Name
	}
	return t.Name + "<" + strings.Join(params, ", ") + ">"
}

// String returns a constant's value, or else a name that is unique in the kernel.
func (v *Value) String() string {
	switch {
	case v == nil:
		return "_"
	case !v.IsConstant() && v.Name != "":
		return fmt.Sprintf("%%%s.%d", v.Name, v.ID)
	case !v.IsConstant():
		return fmt.Sprintf("%%%d", v.ID)
	case v.Type.Kind == EnumKind:
		return v.Type.API.Spell(int64(v.Bits))
	case v.Type.Kind == TypeKind:
		return v.Type.String()
	}
	return FormatScalar(v.Type.Elem, v.Bits)
}
