package ascend

import (
	"fmt"
	"reflect"
	"slices"
	"strings"

	"github.com/opkiln/opkiln/ascend/api"
	"github.com/opkiln/opkiln/ascend/ir"
	"github.com/opkiln/opkiln/tensor"
)

// A Value is a [Scalar], a [Var], or a Go number or bool that fits where it is
// used. Where a call has overloads, it may also be a struct, an enumerator or a slice.
type Value = api.Value

// call records a call whose arguments fix all its types.
func (k *Builder) call(call *ir.Call, args ...Value) handle {
	return k.callFor(call, tensor.Invalid, args...)
}

// callFor is call, with the element type that no tensor among the arguments gives.
func (k *Builder) callFor(call *ir.Call, elem tensor.DType, args ...Value) handle {
	if len(args) != len(call.Operands) {
		fail("%s takes %d arguments, not %d", call.Signature(), len(call.Operands), len(args))
	}
	bound := [...]tensor.DType{ir.T: elem, ir.U: elem, ir.AnyElem: elem}
	for i, arg := range slices.Backward(args) {
		if t, o := typeOf(arg), &call.Operands[i]; o.IsGeneric() && o.Kind != ir.ScalarKind && t.Elem != tensor.Invalid {
			bound[o.Var] = t.Elem
		}
	}
	values := make([]*ir.Value, len(args))
	for i, arg := range args {
		o := &call.Operands[i]
		if o.Kind == ir.ArrayKind && o.Takes(typeOf(arg)) {
			sized := *o
			sized.Len = reflect.ValueOf(arg).Len()
			o = &sized
		}
		values[i] = k.value(arg, o.ValueType(bound[o.Var]), call.Name+": "+o.Name)
	}
	return handle{k, k.at().Invoke(call, elem, values...)}
}

// overload records the first call of that name whose operands are of the arguments' kinds.
// Its arguments are those in fixed, and then the rest.
func (k *Builder) overload(name string, fixed []Value, rest ...Value) handle {
	args := slices.Concat(fixed, rest)
	var forms, given []string
	for _, call := range ir.Overloads(name) {
		if slices.EqualFunc(call.Operands, args, func(o ir.Operand, arg Value) bool { return o.Takes(typeOf(arg)) }) {
			return k.call(call, args...)
		}
		forms = append(forms, call.Signature())
	}
	for _, arg := range args {
		given = append(given, describe(arg))
	}
	fail("no form of %s takes (%s); there are %s", name, strings.Join(given, ", "), strings.Join(forms, ", "))
	return handle{}
}

// typeOf returns as much of x's type as shows without knowing where x is used.
func typeOf(x Value) ir.Type {
	if reflect.ValueOf(x).Kind() == reflect.Pointer {
		fail("a %T cannot be an argument: pass what it points to", x)
	}
	switch x := x.(type) {
	case symbolic:
		x.traced().k.mustExist()
		return x.traced().v.Type
	case api.Enum:
		return ir.EnumOf(x.Type())
	case api.Params:
		return ir.Type{Kind: ir.StructKind, Name: x.Type().Name, API: x.Type()}
	case tensor.DType:
		return ir.TypeArgument(x).Type
	}
	if v := reflect.ValueOf(x); (v.Kind() == reflect.Slice || v.Kind() == reflect.Array) && v.Len() > 0 {
		return ir.ArrayOf(typeOf(v.Index(0).Interface()), v.Len())
	}
	return ir.Type{Kind: ir.ScalarKind}
}

func describe(x Value) string {
	if t := typeOf(x); t.Elem != tensor.Invalid || t.Name != "" {
		return t.String()
	}
	return fmt.Sprintf("%T", x)
}

// value returns x in the IR. A Go value takes the wanted type; the recorder checks any other.
// what names x in errors.
func (k *Builder) value(x Value, want ir.Type, what string) *ir.Value {
	got := typeOf(x)
	if s, ok := x.(symbolic); ok {
		return s.traced().use()
	}
	if got.API != want.API && want.Kind != ir.ScalarKind || got.Kind != want.Kind && got.Kind != ir.EnumKind {
		fail("%s cannot be a %s", what, describe(x))
	}
	switch want.Kind {
	case ir.EnumKind:
		return ir.Enumerator(x.(api.Enum))
	case ir.TypeKind:
		return ir.TypeArgument(x.(tensor.DType))
	case ir.StructKind:
		return k.construct(want, x.(api.Params).Values(), what)
	case ir.ArrayKind:
		var items []Value
		for _, item := range reflect.ValueOf(x).Seq2() {
			items = append(items, item.Interface())
		}
		return k.construct(want, items, what)
	}
	bits, err := ir.Literal(want.Elem, x)
	if err != nil {
		fail("%s: %v", what, err)
	}
	return ir.Constant(want.Elem, bits)
}

func (k *Builder) construct(t ir.Type, parts []Value, what string) *ir.Value {
	if len(parts) != len(t.Fields) {
		fail("%s has %d elements, not %d", what, len(t.Fields), len(parts))
	}
	fields := make([]*ir.Value, len(parts))
	for i, part := range parts {
		if part != nil {
			fields[i] = k.value(part, t.Fields[i].Type, strings.TrimSuffix(what+"."+t.Fields[i].Name, "."))
		}
	}
	return k.at().Construct(t, fields)
}

// unpack returns a struct or array that the kernel holds as a Go value of its members.
func unpack[P any](h handle) (p P) {
	h.bindTo(reflect.ValueOf(&p).Elem())
	return p
}
