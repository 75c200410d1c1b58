package main

import (
	"cmp"
	"fmt"
	"go/ast"
	"go/token"
	"go/types"
	"slices"
	"strings"
)

// A body is one function on its way to C++.
type body struct {
	*unit
	info     *types.Info
	results  *types.Tuple
	names    map[types.Object]string
	taken    map[string]bool
	text     strings.Builder
	depth    int
	inSwitch bool // which becomes a chain of ifs, and so cannot be broken out of
}

func (b *body) line(format string, args ...any) {
	fmt.Fprintf(&b.text, "%s%s\n", strings.Repeat("  ", b.depth), strings.TrimSpace(fmt.Sprintf(format, args...)))
}

func (b *body) open(format string, args ...any) {
	b.line(format+" {", args...)
	b.depth++
}

func (b *body) close() {
	b.depth--
	b.line("}")
}

// fresh returns a name that the function has not used. No variable then hides another, which
// matters because a C++ variable is in scope in its own initial value.
func (b *body) fresh(stem string) string {
	name := safe(stem)
	for i := 2; b.taken[name]; i++ {
		name = fmt.Sprint(stem, i)
	}
	b.taken[name] = true
	return name
}

func (b *body) name(v types.Object) string {
	if b.names[v] == "" {
		b.names[v] = b.fresh(cmp.Or(strings.Trim(v.Name(), "_"), "unused"))
	}
	return b.names[v]
}

// declare gives a variable its first value, or zero for "".
func (b *body) declare(v types.Object, value string) {
	b.line("%s %s = %s;", b.typeName(v.Type(), v.Pos()), b.name(v), cmp.Or(value, "{}"))
}

// hold computes a value now, and returns a name for it.
func (b *body) hold(stem, value string) string {
	name := b.fresh(stem)
	b.line("auto %s = %s;", name, value)
	return name
}

func (b *body) statements(list []ast.Stmt) {
	for _, s := range list {
		b.statement(s)
	}
}

func (b *body) block(head string, list []ast.Stmt) {
	b.open("%s", head)
	b.statements(list)
	b.close()
}

func (b *body) statement(s ast.Stmt) {
	switch s := s.(type) {
	case nil:
	case *ast.BlockStmt:
		b.block("", s.List)
	case *ast.DeclStmt:
		b.declaration(s)
	case *ast.AssignStmt:
		if s.Tok == token.DEFINE || s.Tok == token.ASSIGN {
			b.assign(s.Lhs, s.Rhs)
		} else {
			b.line("%s;", b.simple(s))
		}
	case *ast.ExprStmt, *ast.IncDecStmt:
		b.line("%s;", b.simple(s))
	case *ast.ReturnStmt:
		b.leave(s)
	case *ast.IfStmt:
		b.statement(s.Init)
		b.block("if ("+b.expression(s.Cond)+")", s.Body.List)
		if otherwise, plain := s.Else.(*ast.BlockStmt); plain {
			b.block("else", otherwise.List)
		} else if s.Else != nil {
			b.block("else", []ast.Stmt{s.Else})
		}
	case *ast.SwitchStmt:
		b.choose(s)
	case *ast.ForStmt:
		b.statement(s.Init)
		b.open("for (; %s; %s)", b.expression(s.Cond), b.simple(s.Post))
		b.finishLoop(s.Body)
	case *ast.RangeStmt:
		b.loopOver(s)
	case *ast.BranchStmt:
		if s.Label != nil || (s.Tok != token.CONTINUE && (s.Tok != token.BREAK || b.inSwitch)) {
			b.refuse(s.Pos(), "%v here", s.Tok)
		}
		b.line("%v;", s.Tok)
	default:
		b.refuse(s.Pos(), "this kind of statement")
	}
}

// simple returns a statement that is an expression in C++.
func (b *body) simple(s ast.Stmt) string {
	switch s := s.(type) {
	case nil:
		return ""
	case *ast.ExprStmt:
		return b.expression(s.X)
	case *ast.IncDecStmt:
		return b.operand(s.X) + s.Tok.String()
	case *ast.AssignStmt:
		if len(s.Lhs) == 1 {
			return b.expression(s.Lhs[0]) + " " + b.operator(s.Tok, s.Rhs[0])
		}
	}
	b.refuse(s.Pos(), "this statement at the end of a loop")
	return ""
}

func (b *body) declaration(s *ast.DeclStmt) {
	d, _ := s.Decl.(*ast.GenDecl)
	for _, spec := range d.Specs {
		v, ok := spec.(*ast.ValueSpec)
		if !ok || d.Tok == token.CONST { // constants are written out where they are used
			continue
		}
		var targets []ast.Expr
		for _, name := range v.Names {
			if targets = append(targets, name); v.Values == nil {
				b.set(name, "")
			}
		}
		b.assign(targets, v.Values)
	}
}

// assign computes all values before it changes any target.
func (b *body) assign(targets, sources []ast.Expr) {
	var values []string
	isNew := func(target ast.Expr) bool { name, _ := target.(*ast.Ident); return b.info.Defs[name] != nil }
	direct := len(targets) == 1 || !slices.ContainsFunc(targets, func(e ast.Expr) bool { return !isNew(e) })
	for _, source := range sources {
		switch value := b.expression(source); {
		case len(sources) < len(targets):
			results := b.hold("results", value)
			for i := range targets {
				values = append(values, fmt.Sprint(results, ".r", i))
			}
		case direct:
			values = append(values, value)
		default:
			values = append(values, b.hold("value", value))
		}
	}
	places := make([]string, len(values))
	for i := range values {
		if _, plain := targets[i].(*ast.Ident); !plain && !direct { // its index may be another target
			places[i] = b.hold("target", "&"+b.operand(targets[i]))
		}
	}
	for i, value := range values {
		if places[i] != "" {
			b.line("*%s = %s;", places[i], value)
		} else {
			b.set(targets[i], value)
		}
	}
}

func (b *body) set(target ast.Expr, value string) {
	switch name, _ := target.(*ast.Ident); {
	case target == nil:
	case name != nil && name.Name == "_":
		b.line("(void)(%s);", cmp.Or(value, "0"))
	case b.info.Defs[name] != nil:
		b.declare(b.info.Defs[name], value)
	default:
		b.line("%s = %s;", b.expression(target), value)
	}
}

func (b *body) leave(s *ast.ReturnStmt) {
	values := join(slices.Values(s.Results), b.expression)
	if s.Results == nil {
		values = join(b.results.Variables(), func(v *types.Var) string { return b.name(v) })
	}
	if b.results.Len() > 1 && len(s.Results) != 1 {
		values = "{" + values + "}"
	}
	b.line("%s;", strings.TrimSpace("return "+values))
}

func (b *body) choose(s *ast.SwitchStmt) {
	defer func(was bool) { b.inSwitch = was }(b.inSwitch)
	b.inSwitch = true
	b.statement(s.Init)
	tag, otherwise := "", ""
	if s.Tag != nil {
		tag = b.hold("tag", b.expression(s.Tag)) + " == "
	}
	var fallback *ast.CaseClause
	for _, c := range s.Body.List {
		clause, _ := c.(*ast.CaseClause)
		if clause.List == nil {
			fallback = clause
			continue
		}
		var tests []string
		for _, e := range clause.List {
			tests = append(tests, tag+b.operand(e))
		}
		b.block(otherwise+"if ("+strings.Join(tests, " || ")+")", clause.Body)
		otherwise = "else "
	}
	if fallback != nil {
		b.block(strings.TrimSpace(otherwise), fallback.Body)
	}
}

// loopOver unrolls a range of constant length, so that arrays that it indexes can stay in registers.
func (b *body) loopOver(s *ast.RangeStmt) {
	counter, end, items := "int64", "", ""
	switch t := b.info.TypeOf(s.X).Underlying().(type) {
	case *types.Array:
		if end = fmt.Sprint(t.Len()); s.Value != nil {
			items = b.hold("items", b.expression(s.X))
		}
	case *types.Slice:
		items = b.hold("items", b.expression(s.X))
		end = items + ".len"
	case *types.Basic:
		counter, end = b.typeName(t, s.Pos()), b.hold("end", b.expression(s.X))
	default:
		b.refuse(s.Pos(), "a range over %v", t)
	}
	at := b.fresh("at")
	if _, array := b.info.TypeOf(s.X).Underlying().(*types.Array); array || b.info.Types[s.X].Value != nil {
		b.line("#pragma unroll")
	}
	b.open("for (%[1]s %[2]s = 0; %[2]s < %[3]s; %[2]s++)", counter, at, end)
	b.set(s.Key, at)
	b.set(s.Value, items+"["+at+"]")
	b.finishLoop(s.Body)
}

func (b *body) finishLoop(loop *ast.BlockStmt) {
	defer func(was bool) { b.inSwitch = was }(b.inSwitch)
	b.inSwitch = false
	b.statements(loop.List)
	b.close()
}
