package ir

import (
	"errors"
	"fmt"
	"slices"

	"github.com/opkiln/opkiln/tensor"
)

// A Builder makes a well-formed Kernel, one operation at a time. Its methods
// panic with an *Error at a fault, which Build returns.
type Builder struct {
	Pos Pos // of the operations that follow

	kernel *Kernel
	region *Region
}

// Build returns the kernel that body records, less the values that nothing uses.
func Build(name string, kind KernelKind, pos Pos, body func(*Builder)) (k *Kernel, err error) {
	defineAll()
	k = &Kernel{Name: name, Kind: kind, Pos: pos, Body: &Region{}, Values: 1}
	b := &Builder{Pos: pos, kernel: k, region: k.Body}
	defer func() {
		b.region = nil
		if p := recover(); p != nil {
			fault, ok := p.(*Error)
			if !ok {
				panic(p)
			}
			k, err = nil, fault
		}
	}()
	if kind.Cubes>>1 != 0 || kind.Vectors < 0 || kind.Vectors > 2 || kind.Cubes+kind.Vectors == 0 {
		b.Fail("a block cannot have %d cube and %d vector cores", kind.Cubes, kind.Vectors)
	}
	body(b)
	prune(k.Body, make([]bool, k.Values))
	return k, nil
}

// prune removes unused pure operations. It goes backwards, so that it meets every use before its definition.
func prune(r *Region, used []bool) {
	for i, op := range slices.Backward(r.Ops) {
		if (op.Code.IsPure() || op.Code == Load) && !used[op.Result.ID] {
			r.Ops[i] = nil
			continue
		}
		for _, inner := range op.Regions {
			prune(inner, used)
		}
		for _, arg := range op.Args {
			if arg != nil {
				used[arg.ID] = true
			}
		}
	}
	r.Ops = slices.DeleteFunc(r.Ops, func(op *Op) bool { return op == nil })
}

// Fail ends the building with an error at b.Pos.
func (b *Builder) Fail(format string, args ...any) {
	panic(&Error{b.Pos, fmt.Errorf(format, args...)})
}

// Param adds a parameter to the kernel.
func (b *Builder) Param(name string, t Type) *Value {
	if t.Kind != ScalarKind && t.Kind != PointerKind && t.Kind != StructKind {
		b.Fail("a kernel cannot take %s, a %v", name, t)
	}
	v := b.kernel.NewValue(t, nil, b.kernel.Body)
	v.Name = name
	b.kernel.Params = append(b.kernel.Params, v)
	return v
}

// NewValue numbers a new value of k, for a pass that adds operations.
func (k *Kernel) NewValue(t Type, def *Op, visible *Region) *Value {
	k.Values++
	return &Value{ID: k.Values - 1, Type: t, Def: def, Region: visible}
}

// add appends op, and gives it a result unless the type is zero.
func (b *Builder) add(op *Op, result Type) *Value {
	if b.region == nil {
		panic(&Error{b.Pos, errors.New("the value belongs to a kernel that is already complete")})
	}
	if n := len(b.region.Ops); n > 0 && b.region.Ops[n-1].Code.IsJump() {
		b.Fail("%s can never run: it follows the %s at %v", op.Name(), b.region.Ops[n-1].Name(), b.region.Ops[n-1].Pos)
	}
	for i, arg := range op.Args {
		if arg != nil {
			b.checkUse(arg, i == 0 && (op.Code == Load || op.Code == Store))
		}
	}
	op.Pos = b.Pos
	b.region.Ops = append(b.region.Ops, op)
	if result.Kind != 0 {
		op.Result = b.kernel.NewValue(result, op, b.region)
	}
	return op.Result
}

func (b *Builder) checkUse(v *Value, asVariable bool) {
	if v.IsVariable() != asVariable {
		b.Fail("only a variable can be loaded or stored, and it has no other use")
	}
	if v.IsConstant() {
		b.checkEnumerator(v)
		return
	}
	for r := b.region; r != nil; r = r.Parent {
		if r == v.Region {
			return
		}
	}
	if owner := v.Region.Owner; owner != nil {
		b.Fail("the value made at %v is used outside its %s, which starts at %v: carry it out in a variable", v.Def.Pos, owner.Name(), owner.Pos)
	}
	b.Fail("the value belongs to another kernel")
}

func (b *Builder) checkEnumerator(v *Value) {
	if v.IsConstant() && v.Type.Kind == EnumKind {
		if _, ok := v.Type.API.Enumerator(int64(v.Bits)); !ok {
			b.Fail("%s has no enumerator %d", v.Type.Name, v.Bits)
		}
	}
}

// nest records a new region of op.
func (b *Builder) nest(op *Op, body func()) {
	inner := &Region{Parent: b.region, Owner: op}
	op.Regions = append(op.Regions, inner)
	b.region = inner
	if body != nil {
		body()
	}
	b.region = inner.Parent
}

// For records a counted loop. The index has the type of the bounds.
func (b *Builder) For(from, to, step *Value, body func(index *Value)) {
	if !from.Type.IsInteger() || !from.Type.Matches(to.Type) || !from.Type.Matches(step.Type) {
		b.Fail("a loop's bounds and step must be integers of one type, not %v, %v and %v", from.Type, to.Type, step.Type)
	}
	if step.IsConstant() && int64(step.Bits) <= 0 {
		b.Fail("a loop's step must be positive, not %v", step)
	}
	op := &Op{Code: For, Args: []*Value{from, to, step}}
	index := b.add(op, from.Type)
	b.nest(op, func() {
		index.Region = b.region
		body(index)
	})
}

// While records a loop that computes its condition before each turn.
func (b *Builder) While(condition func() *Value, body func()) {
	op := &Op{Code: While}
	b.add(op, Type{})
	b.nest(op, func() { b.add(&Op{Code: Condition, Args: []*Value{b.truth(condition())}}, Type{}) })
	b.nest(op, body)
}

// If records a branch. Either side may be nil.
func (b *Builder) If(condition *Value, then, otherwise func()) {
	op := &Op{Code: If, Args: []*Value{b.truth(condition)}}
	b.add(op, Type{})
	b.nest(op, then)
	b.nest(op, otherwise)
}

func (b *Builder) truth(v *Value) *Value {
	if !v.Type.Matches(ScalarOf(tensor.Bool)) {
		b.Fail("a condition must be a bool, not %v", v.Type)
	}
	return v
}

// Jump records Break, Continue or Return.
func (b *Builder) Jump(code Code) {
	r := b.region
	for r != nil && r.Owner != nil && r.Owner.Code == If {
		r = r.Parent
	}
	inBody := r != nil && r.Owner != nil && (r.Owner.Code == For || r.Owner.Regions[0] != r)
	if code != Return && !inBody {
		b.Fail("%v is outside the body of a loop", code)
	}
	b.add(&Op{Code: code}, Type{})
}
