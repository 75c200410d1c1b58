package main

import (
	"go/ast"
	"go/constant"
	"go/token"
	"go/types"
	"slices"
	"strconv"
	"strings"

	"golang.org/x/tools/go/types/typeutil"
)

// expression returns C++ of the same type and value.
func (b *body) expression(e ast.Expr) string {
	if e == nil {
		return ""
	}
	if known := b.info.Types[e]; known.Value != nil {
		return b.constant(known, e.Pos())
	}
	switch e := e.(type) {
	case *ast.ParenExpr:
		return b.expression(e.X)
	case *ast.Ident:
		if v, ok := b.info.Uses[e].(*types.Var); ok && v.Kind() != types.PackageVar {
			return b.name(v)
		}
	case *ast.SelectorExpr:
		if s := b.info.Selections[e]; s != nil && s.Kind() == types.FieldVal {
			text, _ := b.fields(e.X, s.Index())
			return text
		}
	case *ast.IndexExpr:
		if _, indirect := b.info.TypeOf(e.X).Underlying().(*types.Pointer); indirect {
			return "(*" + b.operand(e.X) + ")[" + b.expression(e.Index) + "]"
		}
		return b.operand(e.X) + "[" + b.expression(e.Index) + "]"
	case *ast.SliceExpr:
		if _, ok := b.info.TypeOf(e.X).Underlying().(*types.Slice); ok && !e.Slice3 {
			return b.operand(e.X) + b.bound(".upto", e.High) + b.bound(".from", e.Low)
		}
	case *ast.StarExpr:
		return "*" + b.operand(e.X)
	case *ast.UnaryExpr:
		if _, literal := ast.Unparen(e.X).(*ast.CompositeLit); !literal {
			return b.narrowed(e, strings.ReplaceAll(e.Op.String(), "^", "~")+b.operand(e.X))
		}
	case *ast.BinaryExpr:
		return b.narrowed(e, b.operand(e.X)+" "+b.operator(e.Op, e.Y))
	case *ast.CompositeLit:
		return b.literal(e)
	case *ast.CallExpr:
		return b.call(e)
	}
	b.refuse(e.Pos(), "%s", types.ExprString(e))
	return ""
}

// operand is expression, in brackets if it has an operator: the two languages bind them differently.
func (b *body) operand(e ast.Expr) string {
	switch ast.Unparen(e).(type) {
	case *ast.BinaryExpr, *ast.UnaryExpr, *ast.StarExpr:
		if b.info.Types[e].Value == nil {
			return "(" + b.expression(e) + ")"
		}
	}
	return b.expression(e)
}

// operator returns a binary or assigning operator with its right side.
func (b *body) operator(op token.Token, right ast.Expr) string {
	switch b.info.TypeOf(right).Underlying().(type) {
	case *types.Struct, *types.Array:
		b.refuse(right.Pos(), "%v on a struct or an array", op)
	}
	if text, clears := strings.CutPrefix(op.String(), "&^"); clears {
		return "&" + text + " ~" + b.operand(right)
	}
	return op.String() + " " + b.operand(right)
}

// narrowed undoes the promotion of small integers in C++.
func (b *body) narrowed(e ast.Expr, text string) string {
	t := b.info.TypeOf(e)
	if slices.ContainsFunc([]types.BasicKind{types.Int8, types.Int16, types.Uint8, types.Uint16}, func(small types.BasicKind) bool {
		constraint, generic := t.Underlying().(*types.Interface)
		return t.Underlying() == types.Typ[small] || (generic && types.Satisfies(types.Typ[small], constraint))
	}) {
		return b.typeName(t, e.Pos()) + "(" + text + ")"
	}
	return text
}

func (b *body) constant(c types.TypeAndValue, at token.Pos) string {
	name, text := b.typeName(c.Type, at), c.Value.ExactString()
	_, signed := constant.Int64Val(constant.ToInt(c.Value))
	switch {
	case c.Value.Kind() == constant.Bool:
		return text
	case signed:
		text = constant.ToInt(c.Value).ExactString()
	case name == "uint64":
		text += "ull"
	default:
		value, _ := constant.Float64Val(c.Value)
		text = strconv.FormatFloat(value, 'e', -1, 64)
	}
	return name + "(" + text + ")"
}

func (b *body) bound(method string, e ast.Expr) string {
	if e == nil {
		return ""
	}
	return method + "(" + b.expression(e) + ")"
}

// fields follows a path of fields from x, through embedded structs and pointers.
func (b *body) fields(x ast.Expr, path []int) (string, types.Type) {
	text, t := b.operand(x), b.info.TypeOf(x)
	for _, i := range path {
		dot := "."
		if pointer, ok := t.Underlying().(*types.Pointer); ok {
			dot, t = "->", pointer.Elem()
		}
		s, _ := t.Underlying().(*types.Struct)
		text, t = text+dot+safe(s.Field(i).Name()), s.Field(i).Type()
	}
	return text, t
}

func (b *body) literal(e *ast.CompositeLit) string {
	t := b.info.TypeOf(e)
	name := b.typeName(t, e.Pos())
	switch t := t.Underlying().(type) {
	case *types.Array:
		return name + "{{" + join(slices.Values(e.Elts), b.expression) + "}}"
	case *types.Struct:
		values, fields := slices.Repeat([]string{"{}"}, t.NumFields()), slices.Collect(t.Fields())
		for i, element := range e.Elts {
			if pair, ok := element.(*ast.KeyValueExpr); ok {
				i = slices.IndexFunc(fields, func(f *types.Var) bool { return f.Name() == types.ExprString(pair.Key) })
				element = pair.Value
			}
			values[i] = b.expression(element)
		}
		return name + "{" + strings.Join(values, ", ") + "}"
	}
	b.refuse(e.Pos(), "a literal of %v", t)
	return ""
}

func (b *body) call(e *ast.CallExpr) string {
	var args []string
	for _, arg := range e.Args {
		if _, several := b.info.TypeOf(arg).(*types.Tuple); several {
			b.refuse(arg.Pos(), "several results as arguments")
		}
		if !b.info.Types[arg].IsType() {
			args = append(args, b.expression(arg))
		}
	}
	if b.info.Types[e.Fun].IsType() {
		if _, number := b.info.TypeOf(e).Underlying().(*types.Basic); number || isTypeParam(b.info.TypeOf(e)) {
			return b.typeName(b.info.TypeOf(e), e.Pos()) + "(" + args[0] + ")"
		}
	}
	switch callee := typeutil.Callee(b.info, e).(type) {
	case *types.Builtin:
		return b.builtin(e, callee.Name(), args)
	case *types.Func:
		if method, ok := ast.Unparen(e.Fun).(*ast.SelectorExpr); ok && b.info.Selections[method] != nil {
			return b.methodCall(method, callee, args)
		}
		name, instance := b.function(callee, e.Pos()), b.info.Instances[calledName(e.Fun)].TypeArgs
		if name == "gpu_Shared" && losesName(instance.At(0)) {
			b.refuse(e.Pos(), "a named type other than a struct as shared memory, since C++ cannot tell it from another")
		}
		return name + b.typeArguments(instance, e.Pos()) + "(" + strings.Join(args, ", ") + ")"
	}
	b.refuse(e.Pos(), "%s", types.ExprString(e))
	return ""
}

// losesName reports whether a type, or its elements, have a name that the translation drops.
func losesName(t types.Type) bool {
	if array, ok := t.(*types.Array); ok {
		return losesName(array.Elem())
	}
	_, isStruct := t.Underlying().(*types.Struct)
	return named(t) != nil && !isStruct
}

func isTypeParam(t types.Type) bool {
	_, ok := t.(*types.TypeParam)
	return ok
}

func (b *body) builtin(e *ast.CallExpr, name string, args []string) string {
	switch name {
	case "len":
		return b.operand(e.Args[0]) + ".len"
	case "min", "max":
		text := args[0]
		for _, arg := range args[1:] {
			text = "go_" + name + "(" + text + ", " + arg + ")"
		}
		return text
	}
	b.refuse(e.Pos(), "%s", name)
	return ""
}

func (b *body) methodCall(e *ast.SelectorExpr, method *types.Func, args []string) string {
	s := b.info.Selections[e]
	if s.Kind() != types.MethodVal || types.IsInterface(method.Signature().Recv().Type()) {
		b.refuse(e.Pos(), "%s", types.ExprString(e))
	}
	receiver, t := b.fields(e.X, s.Index()[:len(s.Index())-1])
	_, has := t.(*types.Pointer)
	switch _, wants := method.Signature().Recv().Type().(*types.Pointer); {
	case wants && !has:
		receiver = "&" + receiver
	case has && !wants:
		receiver = "*" + receiver
	}
	return b.function(method, e.Pos()) + b.typeArguments(named(t).TypeArgs(), e.Pos()) + "(" + strings.Join(slices.Insert(args, 0, receiver), ", ") + ")"
}

// calledName strips a function of its package and its type arguments.
func calledName(e ast.Expr) *ast.Ident {
	switch e := ast.Unparen(e).(type) {
	case *ast.IndexExpr:
		return calledName(e.X)
	case *ast.IndexListExpr:
		return calledName(e.X)
	case *ast.SelectorExpr:
		return e.Sel
	default:
		name, _ := e.(*ast.Ident)
		return name
	}
}
