package main

import (
	"fmt"
	"go/token"
	"go/types"
	"iter"
	"slices"
	"strings"
)

// typeName returns the C++ for a type, which has the same layout. It declares structs as it meets them.
func (u *unit) typeName(t types.Type, at token.Pos) string {
	switch t := types.Unalias(t).(type) {
	case *types.Basic:
		switch t, _ = types.Default(t).(*types.Basic); {
		case t.Kind() == types.Int || t.Kind() == types.Uint:
			return t.Name() + "64"
		case t.Info()&(types.IsBoolean|types.IsInteger|types.IsFloat) != 0 && t.Kind() != types.Uintptr:
			return types.Typ[t.Kind()].Name()
		}
	case *types.TypeParam:
		return t.Obj().Name()
	case *types.Pointer:
		return u.typeName(t.Elem(), at) + "*"
	case *types.Array:
		if t.Len() > 0 {
			return fmt.Sprintf("go_Array<%s, %d>", u.typeName(t.Elem(), at), t.Len())
		}
	case *types.Slice:
		return "go_Slice<" + u.typeName(t.Elem(), at) + ">"
	case *types.Named:
		if _, ok := t.Underlying().(*types.Struct); !ok {
			return u.typeName(t.Underlying(), at)
		}
		return u.declareStruct(t.Origin()) + u.typeArguments(t.TypeArgs(), at)
	case *types.Tuple:
		return u.resultType(t, at)
	}
	u.refuse(at, "the type %v", t)
	return ""
}

func (u *unit) resultType(results *types.Tuple, at token.Pos) string {
	names := join(results.Variables(), func(v *types.Var) string { return u.typeName(v.Type(), at) })
	switch results.Len() {
	case 0:
		return "void"
	case 1:
		return names
	case 2, 3, 4:
		return "go_Results<" + names + ">"
	}
	u.refuse(at, "more than four results")
	return ""
}

func (u *unit) typeArguments(list *types.TypeList, at token.Pos) string {
	if list.Len() == 0 {
		return ""
	}
	return "<" + join(list.Types(), func(t types.Type) string { return u.typeName(t, at) }) + ">"
}

func template(list *types.TypeParamList) string {
	if list.Len() == 0 {
		return ""
	}
	return "template <" + join(list.TypeParams(), func(p *types.TypeParam) string { return "class " + p.Obj().Name() }) + "> "
}

func (u *unit) declareStruct(t *types.Named) string {
	object := t.Obj()
	name := object.Pkg().Name() + "_" + object.Name()
	if u.begun[object] || strings.Contains(u.prelude, "struct "+name+" ") {
		return name
	}
	u.begun[object] = true
	s, _ := t.Underlying().(*types.Struct)
	if s.NumFields() == 0 || object.Parent() != object.Pkg().Scope() {
		u.refuse(object.Pos(), "a struct that is empty or local")
	}
	var fields strings.Builder
	for field := range s.Fields() {
		fmt.Fprintf(&fields, "  %s %s;\n", u.typeName(field.Type(), field.Pos()), safe(field.Name()))
	}
	fmt.Fprintf(&u.structs, "\n%sstruct %s {\n%s};\n", template(t.TypeParams()), name, &fields)
	return name
}

// function returns the C++ name of a function or method, which it translates on first use.
// A method becomes a function whose first parameter is the receiver.
func (u *unit) function(f *types.Func, at token.Pos) string {
	f = f.Origin()
	name, signature := f.Pkg().Name()+"_", f.Signature()
	typeParams, params := signature.TypeParams(), slices.Collect(signature.Params().Variables())
	if receiver := signature.Recv(); receiver != nil {
		name += named(receiver.Type()).Obj().Name() + "_"
		typeParams, params = signature.RecvTypeParams(), slices.Insert(params, 0, receiver)
	}
	name += f.Name()
	d, known := u.declarations[f]
	switch {
	case u.finished[f] || strings.Contains(u.prelude, " "+name+"("):
		return name
	case !known:
		u.refuse(at, "%s, which has no GPU version", f.FullName())
	case u.begun[f] || signature.Variadic():
		u.refuse(at, "%s, which is recursive or variadic", f.FullName())
	}
	u.begun[f] = true
	b := &body{unit: u, info: d.info, results: signature.Results(), names: map[types.Object]string{}, taken: map[string]bool{}}
	list := join(slices.Values(params), func(v *types.Var) string { return u.typeName(v.Type(), v.Pos()) + " " + b.name(v) })
	b.open("%sFUNC %s %s(%s)", template(typeParams), u.typeName(b.results, f.Pos()), name, list)
	for result := range b.results.Variables() {
		if _, pointer := result.Type().Underlying().(*types.Pointer); pointer {
			u.refuse(result.Pos(), "a pointer as a result")
		}
		if result.Name() != "" {
			b.declare(result, "")
		}
	}
	b.statements(d.Body.List)
	b.close()
	u.functions.WriteString("\n" + b.text.String())
	u.finished[f] = true
	return name
}

// named returns the type of a receiver, less any pointer.
func named(t types.Type) *types.Named {
	if pointer, ok := t.(*types.Pointer); ok {
		t = pointer.Elem()
	}
	n, _ := types.Unalias(t).(*types.Named)
	return n
}

// reserved holds the words of C++ and CUDA that Go allows as names.
var reserved = strings.Fields(`alignas alignof and asm auto bitand bitor blockDim blockIdx bool catch char class compl concept
	constexpr decltype delete do double enum explicit export extern float friend gridDim inline int long mutable namespace new
	noexcept not nullptr operator or private protected public register requires short signed sizeof static template this
	threadIdx throw try typedef typeid typename union unsigned using virtual void volatile warpSize while xor`)

func safe(name string) string {
	if slices.Contains(reserved, name) {
		return name + "_"
	}
	return name
}

func join[T any](items iter.Seq[T], text func(T) string) string {
	var texts []string
	for item := range items {
		texts = append(texts, text(item))
	}
	return strings.Join(texts, ", ")
}
