package ascend

import (
	"reflect"
	"strings"

	"github.com/opkiln/opkiln/ascend/api"
	"github.com/opkiln/opkiln/ascend/ir"
	"github.com/opkiln/opkiln/tensor"
)

// A Kernel is the record of a kernel's function.
type Kernel = ir.Kernel

// The kinds of kernel, by the cores that run each block. Only the mixed kinds have flags between cores.
var (
	Vector    = ir.Vector    // one vector core
	Cube      = ir.Cube      // one cube core
	Mix       = ir.Mix       // a cube core and two vector cores
	MixPair   = ir.MixPair   // a cube core and one vector core
	MixVector = ir.MixVector // one vector core
	MixCube   = ir.MixCube   // one cube core
)

// Trace records a kernel. signature names it and its parameters, as in "add(x, y, z, n)".
//
// function takes a *Builder and then those parameters, each a [GlobalTensor], a [Pointer],
// a [Scalar] or a tiling. A tiling is a struct such as [TCubeTiling], or your own
// struct, whose exported fields are scalars, tilings and arrays of them.
func Trace(kind ir.KernelKind, signature string, function any) (*Kernel, error) {
	words := strings.Fields(strings.NewReplacer("(", " ", ",", " ", ")", " ").Replace(signature))
	name, params := "", words
	if len(words) > 0 {
		name, params = words[0], words[1:]
	}
	return ir.Build(name, kind, caller(), func(recorder *ir.Builder) {
		checkName(name)
		k, f := &Builder{recorder}, reflect.ValueOf(function)
		if f.Kind() != reflect.Func || f.IsNil() || f.Type().NumIn() == 0 || f.Type().In(0) != reflect.TypeOf(k) || f.Type().NumOut() > 0 {
			fail("a kernel is a function that takes a *ascend.Builder first and returns nothing, not a %T", function)
		}
		if n := f.Type().NumIn() - 1; n != len(params) {
			fail("%q names %d parameters, but the function has %d after its builder", signature, len(params), n)
		}
		args := []reflect.Value{reflect.ValueOf(k)}
		for i, param := range params {
			arg := reflect.New(f.Type().In(i + 1)).Elem()
			handle{k, recorder.Param(checkName(param), parameterType(arg.Type(), param))}.bindTo(arg)
			args = append(args, arg)
		}
		f.Call(args)
	})
}

// A parameter is a pointer to a type that a kernel takes as it stands.
type parameter interface {
	parameterType() ir.Type
	bind(handle)
}

func parameterType(t reflect.Type, name string) ir.Type {
	switch zero := reflect.New(t).Interface().(type) {
	case parameter:
		return zero.parameterType()
	case api.Params:
		if zero.Type().Template == nil && zero.Type().Name == t.Name() {
			return ir.StructOf(zero.Type(), tensor.Invalid)
		}
	}
	if t.Kind() == reflect.Array && t.Len() > 0 {
		return ir.ArrayOf(memberType(t.Elem(), name), t.Len())
	}
	if t.Kind() != reflect.Struct || t.NumField() == 0 || t.Implements(reflect.TypeFor[symbolic]()) {
		fail("%s cannot be a %v: a kernel takes tensors in GM, pointers, scalars such as ascend.Int, and structs of scalars", name, t)
	}
	structName, _, _ := strings.Cut(t.Name(), "[")
	own := ir.Type{Kind: ir.StructKind, Name: checkName(structName)}
	for f := range t.Fields() {
		if !f.IsExported() {
			fail("%s cannot be a %v: all fields of a tiling must be exported", name, t)
		}
		own.Fields = append(own.Fields, ir.Field{Name: checkName(f.Name), Type: memberType(f.Type, name+"."+f.Name)})
	}
	return own
}

func memberType(t reflect.Type, name string) ir.Type {
	member := parameterType(t, name)
	if member.Kind == ir.PointerKind {
		fail("%s points to GM, and so must be a parameter of its own", name)
	}
	return member
}

// bindTo sets a Go variable of a parameter's type to h, or to its members.
func (h handle) bindTo(target reflect.Value) {
	if p, ok := target.Addr().Interface().(parameter); ok {
		p.bind(h)
		return
	}
	for i, part := range parts(target, h.v.Type.API != nil) {
		member := handle{h.k, h.k.at().Member(h.v, i)}
		if part.Kind() == reflect.Interface {
			part.Set(reflect.ValueOf(member))
		} else {
			member.bindTo(part)
		}
	}
}

// parts returns the fields or elements of v; if flat, its leaves.
func parts(v reflect.Value, flat bool) (all []reflect.Value) {
	add := func(part reflect.Value) {
		if flat && part.Kind() != reflect.Interface {
			all = append(all, parts(part, flat)...)
		} else {
			all = append(all, part)
		}
	}
	if v.Kind() == reflect.Array {
		for _, part := range v.Seq2() {
			add(part)
		}
		return all
	}
	for _, part := range v.Fields() {
		add(part)
	}
	return all
}
