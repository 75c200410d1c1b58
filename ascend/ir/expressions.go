package ir

import "github.com/opkiln/opkiln/tensor"

// Binary records arithmetic on two scalars of one type, or their comparison.
func (b *Builder) Binary(code Code, x, y *Value) *Value {
	if !x.Type.Matches(y.Type) {
		b.Fail("%v of %v and %v: convert one of them", code, x.Type, y.Type)
	}
	b.checkArithmetic(code, x.Type)
	result := x.Type
	if code.IsComparison() {
		result = ScalarOf(tensor.Bool)
	}
	return b.add(&Op{Code: code, Args: []*Value{x, y}}, result)
}

// Unary records Negate or Not.
func (b *Builder) Unary(code Code, x *Value) *Value {
	b.checkArithmetic(code, x.Type)
	return b.add(&Op{Code: code, Args: []*Value{x}}, x.Type)
}

func (b *Builder) checkArithmetic(code Code, t Type) {
	logical := code == And || code == Or || code == Xor || code == Not
	integral := logical || code == Remainder || code == ShiftedLeft || code == ShiftedRight
	switch {
	case t.Kind != ScalarKind, IsFloat(t.Elem) && integral, t.Elem == tensor.Bool && !logical && code != Equal && code != NotEqual:
		b.Fail("%v is not defined for %v", code, t)
	case t.Elem == tensor.Float16 || t.Elem == tensor.BFloat16:
		b.Fail("the scalar unit does not compute in %v: convert to float32 first", t)
	}
}

// Convert records C's conversion of a scalar, or gives a pointer another element type.
func (b *Builder) Convert(x *Value, to tensor.DType) *Value {
	switch {
	case x.Type.Kind != ScalarKind && x.Type.Kind != PointerKind:
		b.Fail("a %v cannot be converted to %v", x.Type, to)
	case x.Type.Elem == to:
		return x
	}
	return b.add(&Op{Code: Convert, Args: []*Value{x}}, Type{Kind: x.Type.Kind, Elem: to})
}

// Bitcast records the reading of a scalar's bits as another type.
func (b *Builder) Bitcast(x *Value, to tensor.DType) *Value {
	if x.Type.Kind != ScalarKind || x.Type.Elem.Size() != to.Size() {
		b.Fail("%v and %v are not scalars of one width", x.Type, to)
	}
	return b.add(&Op{Code: Bitcast, Args: []*Value{x}}, ScalarOf(to))
}

// Choose records condition ? x : y.
func (b *Builder) Choose(condition, x, y *Value) *Value {
	b.checkAlike(x.Type, y.Type)
	return b.add(&Op{Code: Choose, Args: []*Value{b.truth(condition), x, y}}, x.Type)
}

func (b *Builder) checkAlike(t, u Type) {
	switch {
	case t.Kind != ScalarKind && t.Kind != PointerKind && !t.IsTensor():
		b.Fail("a %v cannot be chosen or assigned while the kernel runs", t)
	case !t.Matches(u) || t.Memory() != u.Memory():
		b.Fail("expected %v, got %v", t, u)
	}
}

// Offset records a pointer plus so many elements.
func (b *Builder) Offset(pointer, elements *Value) *Value {
	if pointer.Type.Kind != PointerKind || !elements.Type.IsInteger() {
		b.Fail("an offset takes a pointer and an integer, not %v and %v", pointer.Type, elements.Type)
	}
	return b.add(&Op{Code: Offset, Args: []*Value{pointer, elements}}, pointer.Type)
}

// Construct records a struct or an array from one value for each field. In a struct, nil leaves the default.
func (b *Builder) Construct(t Type, fields []*Value) *Value {
	if t.Kind != StructKind && t.Kind != ArrayKind || len(fields) != len(t.Fields) {
		b.Fail("%v takes %d values, not %d", t, len(t.Fields), len(fields))
	}
	for i, v := range fields {
		want := &t.Fields[i]
		if v == nil && t.Kind == ArrayKind {
			b.Fail("element %d of %v is missing", i, t)
		}
		if v != nil && !want.Type.accepts(v.Type) {
			b.Fail("%v: %s must be %v, not %v", t, want.Name, want.Type, v.Type)
		}
	}
	if whole := wholeOf(fields); whole != nil && whole.Type.Matches(t) {
		return whole
	}
	code := Construct
	if t.Kind == ArrayKind {
		code = Collect
	}
	return b.add(&Op{Code: code, Args: fields}, t)
}

// wholeOf returns the struct whose members these are, in order, or nil. It lets
// a tiling pass from the kernel's arguments to a call without being rebuilt.
func wholeOf(fields []*Value) (whole *Value) {
	for i, f := range fields {
		if f == nil || f.Def == nil || f.Def.Code != Member || f.Def.Field != i || i > 0 && f.Def.Args[0] != whole {
			return nil
		}
		whole = f.Def.Args[0]
	}
	return whole
}

// Member records the reading of a struct's field, or of an array's element.
func (b *Builder) Member(x *Value, field int) *Value {
	if field < 0 || field >= len(x.Type.Fields) {
		b.Fail("%v has no such member", x.Type)
	}
	v := b.add(&Op{Code: Member, Field: field, Args: []*Value{x}}, x.Type.Fields[field].Type)
	v.Name = x.Type.Fields[field].Name
	return v
}

// Declare records a variable that holds a scalar, a pointer or a tensor.
func (b *Builder) Declare(initial *Value) *Value {
	b.checkAlike(initial.Type, initial.Type)
	return b.add(&Op{Code: Declare, Args: []*Value{initial}}, initial.Type)
}

// Load records the reading of a variable.
func (b *Builder) Load(variable *Value) *Value {
	return b.add(&Op{Code: Load, Args: []*Value{variable}}, variable.Type)
}

// Store records an assignment.
func (b *Builder) Store(variable, x *Value) {
	b.checkAlike(variable.Type, x.Type)
	b.add(&Op{Code: Store, Args: []*Value{variable, x}}, Type{})
}
