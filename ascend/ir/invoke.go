package ir

import (
	"fmt"
	"slices"
	"strings"

	"github.com/opkiln/opkiln/ascend/api"
	"github.com/opkiln/opkiln/tensor"
)

// Invoke records a call, and returns its result or nil. elem is the result's
// element type where the arguments do not fix it.
func (b *Builder) Invoke(call *Call, elem tensor.DType, args ...*Value) *Value {
	if len(args) != len(call.Operands) || slices.Contains(args, nil) {
		b.Fail("%s takes %d arguments", call.Signature(), len(call.Operands))
	}
	var bound [AnyElem]tensor.DType
	for i, arg := range args {
		b.checkEnumerator(arg) // the result's type may depend on it
		if err := call.Operands[i].check(arg, &bound); err != nil {
			b.Fail("%s: %s %v", call.Name, call.Operands[i].Name, err)
		}
	}
	op := &Op{Code: Invoke, Call: call, Args: args}
	b.add(op, call.resultType(args, bound, elem))
	if err := op.checkUse(); err != nil {
		b.Fail("%s: %v", call.Name, err)
	}
	return op.Result
}

// Signature returns the call's name and those of its operands.
func (c *Call) Signature() string {
	names := make([]string, len(c.Operands))
	for i, o := range c.Operands {
		names[i] = o.Name
		if o.Of != nil {
			names[i] += " " + o.Of.Name
		}
	}
	return c.Name + "(" + strings.Join(names, ", ") + ")"
}

// Takes reports whether the operand takes values of t's kind and name, whatever their elements.
func (o *Operand) Takes(t Type) bool {
	if o.Kind == TensorKind {
		return t.IsTensor()
	}
	if o.Kind == ArrayKind {
		return t.Kind == ArrayKind && len(t.Fields) > 0 && (o.Len == 0 || o.Len == len(t.Fields)) && o.Items().Takes(t.Fields[0].Type)
	}
	return o.Kind == t.Kind && (o.Of == t.API || t.Name == "TQue" && o.Of.Name == "TQueBind")
}

// Fits is Takes, and also tells tensors apart by the elements that the operand fixes, as for scratch memory.
func (o *Operand) Fits(t Type) bool {
	return o.Takes(t) && (!t.IsTensor() || o.Elem == tensor.Invalid || o.Elem == t.Elem)
}

// Items describes each element of an array.
func (o *Operand) Items() *Operand {
	item := *o
	item.Kind = o.Item
	return &item
}

// check binds the operand's type variable, if it is the first to have it.
func (o *Operand) check(arg *Value, bound *[AnyElem]tensor.DType) error {
	t := arg.Type
	if !o.Takes(t) {
		return fmt.Errorf("cannot be a %v", t)
	}
	if o.IsStatic() && !arg.IsStatic() {
		return fmt.Errorf("must be a constant, not a %v that is computed while the kernel runs", t)
	}
	want := o.Elem
	if o.IsGeneric() {
		if bound[o.Var] == tensor.Invalid {
			bound[o.Var] = t.Elem
		}
		want = bound[o.Var]
	}
	if want != tensor.Invalid && want != t.Elem && (!IsInteger(o.Elem) || !t.IsInteger()) {
		return fmt.Errorf("must be of %v, not %v", want, t.Elem)
	}
	return nil
}

// ValueType returns the type of the operand's values, if its type variable is elem.
func (o *Operand) ValueType(elem tensor.DType) Type {
	if o.Elem != tensor.Invalid {
		elem = o.Elem
	}
	switch o.Kind {
	case EnumKind:
		return EnumOf(o.Of)
	case StructKind:
		return StructOf(o.Of, elem)
	case ArrayKind:
		return ArrayOf(o.Items().ValueType(elem), o.Len)
	case ObjectKind:
		return Type{Kind: ObjectKind, Name: o.Of.Name, API: o.Of}
	}
	return Type{Kind: o.Kind, Elem: elem}
}

func (c *Call) resultType(args []*Value, bound [AnyElem]tensor.DType, elem tensor.DType) Type {
	if c.Result == nil {
		return Type{}
	}
	if c.Result.IsGeneric() && bound[c.Result.Var] != tensor.Invalid {
		elem = bound[c.Result.Var]
	}
	t := c.Result.ValueType(elem)
	if t.Kind != LocalKind && t.Kind != ObjectKind {
		return t
	}
	for i, arg := range args {
		if t.Position == api.GM {
			t.Position = arg.Type.Position
		}
		if t.Kind == ObjectKind && c.Operands[i].IsStatic() {
			t.Params = append(t.Params, arg)
		}
	}
	if c.Place != nil {
		t.Position = c.Place(args)
	}
	return t
}

// checkUse holds a call to its element types and memories.
func (op *Op) checkUse() error {
	call, t, u := op.Call, op.Elem(T), op.Elem(U)
	if call.Types != nil && !slices.Contains(call.Types, t) {
		return fmt.Errorf("takes %v, not %v", call.Types, t)
	}
	if call.Pairs != nil && !slices.Contains(call.Pairs, [2]tensor.DType{t, u}) {
		return fmt.Errorf("does not take %v with %v", t, u)
	}
	for v, operand := range op.Tensors() {
		if m := v.Type.Memory(); operand.In != nil && !slices.Contains(operand.In, m) {
			return fmt.Errorf("%s must lie in %v, not in %v", operand.Name, operand.In, m)
		}
	}
	if call.Routes != nil && op.route() == nil {
		return fmt.Errorf("this form has no path from %v to %v", op.memory(Reads), op.memory(Writes))
	}
	if r := op.Result; r != nil && (r.Type.Kind == LocalKind || call.Place != nil) && r.Type.Memory() == GM {
		return fmt.Errorf("%v is not in a core's own memory", r.Type.Position)
	}
	return nil
}
