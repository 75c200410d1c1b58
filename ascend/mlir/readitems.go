package mlir

import (
	"slices"
	"strings"

	"github.com/opkiln/opkiln/ascend/api/table"
	"github.com/opkiln/opkiln/ascend/ir"
	"github.com/opkiln/opkiln/tensor"
)

// An item is what a name in the text stands for. MLIR changes structs and arrays in place and
// the IR does not, so those are kept in parts, and put together at each use.
type item struct {
	value *ir.Value // may be a variable; nil for what has parts, or no value yet
	typ   ir.Type   // if value is nil
	parts []*item   // nil for a field that has its default
	scope *block    // of a struct: the reader's when it was made
}

func (r *reader) value(it *item) *ir.Value {
	switch {
	case it.value != nil && it.value.IsVariable():
		return r.Load(it.value)
	case it.value != nil:
		return it.value
	case it.parts == nil:
		r.Fail("%s uses something that has no value here", r.op.name)
	}
	r.spend(len(it.parts))
	fields := make([]*ir.Value, len(it.parts))
	for i, part := range it.parts {
		if part != nil {
			fields[i] = r.value(part)
		}
	}
	return r.Construct(it.typ, fields)
}

func (r *reader) values(items []*item) []*ir.Value {
	values := make([]*ir.Value, len(items))
	for i, it := range items {
		values[i] = r.value(it)
	}
	return values
}

func (r *reader) emptyStruct(t ir.Type) *item {
	return &item{typ: t, parts: make([]*item, len(t.Fields)), scope: r.scope}
}

// outermost returns the member of a struct to which a leaf such as padList[2] belongs.
func outermost(leaf string) string {
	if end := strings.IndexAny(leaf, ".["); end >= 0 {
		return leaf[:end]
	}
	return leaf
}

// itemOf takes a struct apart. A field that is set in another block than its struct's becomes a variable.
func (r *reader) itemOf(v *ir.Value) *item {
	if v.Type.Kind != ir.StructKind {
		return &item{value: v}
	}
	r.spend(len(v.Type.Fields))
	it := r.emptyStruct(v.Type)
	for i, field := range v.Type.Fields {
		var part *ir.Value
		if v.Def != nil && v.Def.Code == ir.Construct {
			part = v.Def.Args[i]
		} else {
			part = r.Member(v, i)
		}
		if r.assigned[outermost(field.Name)] && field.Type.Kind == ir.ScalarKind {
			if part == nil {
				part = ir.Constant(field.Type.Elem, field.Default)
			}
			part = r.Declare(r.convert(part, field.Type.Elem))
		}
		if part != nil {
			it.parts[i] = r.itemOf(part)
		}
	}
	return it
}

// span returns the fields that a name stands for: several, for an array or a struct in a struct of the API.
func (r *reader) span(whole *item, name string) (first, end int) {
	within := func(f ir.Field) bool {
		rest, ok := strings.CutPrefix(f.Name, name)
		return ok && (rest == "" || rest[0] == '.' || rest[0] == '[')
	}
	r.spend(len(whole.parts) / 16)
	if first = slices.IndexFunc(whole.typ.Fields, within); first < 0 || whole.parts == nil {
		r.Fail("%s: there is no struct with a field %.80q", r.op.name, name)
	}
	for end = first + 1; end < len(whole.parts) && within(whole.typ.Fields[end]); {
		end++
	}
	return first, end
}

func (r *reader) member(whole *item, name string) *item {
	i, end := r.span(whole, name)
	r.expect(end-i, 1, "field of that name")
	switch field := whole.typ.Fields[i]; {
	case whole.parts[i] != nil:
		return r.itemOf(r.value(whole.parts[i]))
	case field.Type.Kind == ir.StructKind:
		return r.construct(field.Type, nil)
	default:
		return &item{value: r.coerce(ir.Constant(field.Type.Elem, field.Default), field.Type)}
	}
}

func (r *reader) setMember(whole *item, name string, x *item) {
	first, end := r.span(whole, name)
	given := []*item{x}
	if x.parts != nil && whole.typ.API != nil {
		given = x.parts
	}
	r.expect(min(len(given), end-first), len(given), "places in the field "+name)
	for i, it := range given {
		if it == nil {
			continue
		}
		want, part := whole.typ.Fields[first+i].Type, &whole.parts[first+i]
		v := r.coerce(r.value(it), want)
		switch {
		case *part != nil && (*part).value != nil && (*part).value.IsVariable():
			r.Store((*part).value, r.convert(v, want.Elem))
		case whole.scope != r.scope:
			r.Fail("the field %s is a %v, and so can be set only in the loop or branch that makes its struct", name, want)
		default:
			*part = r.itemOf(v)
		}
	}
}

// construct makes a struct with the constructor that takes so many arguments.
func (r *reader) construct(t ir.Type, args []*item) *item {
	var names []string
	switch {
	case t.API == nil:
		for _, f := range t.Fields {
			names = append(names, f.Name)
		}
	case t.API.Kind == table.Aggregate:
		for _, f := range t.API.Fields {
			names = append(names, f.Name)
		}
	default:
		for _, form := range t.API.Forms {
			if len(form) >= len(args) && (names == nil || len(form) < len(names)) {
				names = form
			}
		}
	}
	if len(args) > len(names) {
		r.Fail("%v has no constructor of %d arguments", t, len(args))
	}
	it := r.emptyStruct(t)
	for i, arg := range args {
		r.setMember(it, names[i], arg)
	}
	return r.itemOf(r.value(it))
}

// array returns a memref on the stack, whose elements are variables.
func (r *reader) array(t readType, initial *ir.Value) *item {
	if t.length == 0 || t.Kind != ir.ScalarKind {
		r.Fail("%s needs a memref of 1 to %d numbers", r.op.name, maxArray)
	}
	r.spend(t.length)
	it := &item{typ: ir.ArrayOf(t.Type, t.length)}
	for range t.length {
		it.parts = append(it.parts, &item{value: r.Declare(r.convert(initial, t.Elem))})
	}
	return it
}

// element reads an element of a memref, or sets it if x is not nil.
func (r *reader) element(memref *item, index, x *ir.Value) *ir.Value {
	if memref.typ.Kind != ir.ArrayKind {
		pointer := r.value(memref)
		global := r.Invoke(ir.NewGlobal, pointer.Type.Elem)
		r.Invoke(ir.SetGlobalBuffer, tensor.Invalid, global, pointer)
		if x != nil {
			return r.Invoke(ir.GlobalSetValue, tensor.Invalid, global, index, x)
		}
		return r.Invoke(ir.GlobalGetValue, tensor.Invalid, global, index)
	}
	index, parts := r.convert(index, tensor.Uint32), memref.parts
	if index.IsConstant() {
		if index.Bits >= uint64(len(parts)) {
			r.Fail("an array of %d has no element %v", len(parts), index)
		}
		parts = parts[index.Bits:][:1]
	}
	r.spend(4 * len(parts))
	var found *ir.Value
	for i, part := range parts {
		here := func(then, otherwise *ir.Value) *ir.Value {
			if index.IsConstant() || otherwise == nil {
				return then
			}
			return r.Choose(r.Binary(ir.Equal, index, ir.Constant(tensor.Uint32, uint64(i))), then, otherwise)
		}
		if old := r.Load(part.value); x != nil {
			r.Store(part.value, here(x, old))
		} else {
			found = here(old, found)
		}
	}
	return found
}
