package emit

import (
	"slices"
	"strings"

	"github.com/opkiln/opkiln/ascend/internal/cpp"
	"github.com/opkiln/opkiln/ascend/ir"
	"github.com/opkiln/opkiln/tensor"
)

// A precedence says how tightly an expression's outermost operator binds.
type precedence uint8

const (
	conditional precedence = iota
	logical
	bitwise // and shifts
	relational
	additive
	multiplicative
	prefix
	postfix
)

// An expression has in C++ the type that its value has in the IR, unless it is a constant.
type expression struct {
	text     string
	binds    precedence
	operator string
}

func atom(text string) expression {
	if strings.HasPrefix(text, "-") {
		return expression{text: text, binds: prefix}
	}
	return expression{text: text, binds: postfix}
}

// within returns e, in parentheses unless it binds at least so tightly.
func (e expression) within(least precedence) string {
	if e.binds < least {
		return "(" + e.text + ")"
	}
	return e.text
}

// value returns v where C++ converts it to its type.
func (p *printer) value(v *ir.Value) expression {
	switch {
	case v.IsConstant():
		return atom(cpp.Constant(v))
	case p.folded[v.Def]:
		return p.compute(v.Def)
	}
	return atom(p.names[v])
}

// typed returns v where C++ goes by its type.
func (p *printer) typed(v *ir.Value) expression {
	if v.IsConstant() {
		return atom(cpp.Typed(v))
	}
	return p.value(v)
}

// pair returns two operands that C++ brings to one type.
func (p *printer) pair(x, y *ir.Value) (left, right expression) {
	if x.IsConstant() && y.IsConstant() {
		return p.typed(x), p.value(y)
	}
	return p.value(x), p.value(y)
}

func (p *printer) compute(op *ir.Op) expression {
	switch op.Code {
	case ir.Invoke:
		return atom(p.call(op, ""))
	case ir.Load:
		return p.value(op.Args[0])
	case ir.Member:
		return atom(p.value(op.Args[0]).text + p.records.Member(op.Args[0].Type, op.Field))
	case ir.Construct:
		plan := p.plan(op)
		if plan.Preset != "" {
			return atom(plan.Preset)
		}
		return atom(p.typeName(op.Result.Type) + p.braces(plan.Args))
	case ir.Convert:
		return p.convert(op.Result.Type, op.Args[0])
	case ir.Bitcast:
		return atom(cpp.Bitcaster(op.Result.Type.Elem, op.Args[0].Type.Elem) + "(" + p.value(op.Args[0]).text + ")")
	case ir.Choose:
		x, y := p.typed(op.Args[1]), p.typed(op.Args[2])
		return expression{text: p.value(op.Args[0]).within(relational) + " ? " + x.within(relational) + " : " + y.within(relational)}
	case ir.Least, ir.Greatest:
		return atom("AscendC::Std::" + op.Code.String() + "(" + p.typed(op.Args[0]).text + ", " + p.typed(op.Args[1]).text + ")")
	}
	e := p.arithmetic(op)
	if t := op.Result.Type; t.IsInteger() && t.Elem.Size() < 4 {
		return atom(cpp.Cast(t.Elem, e.text)) // C++ computes these as int
	}
	return e
}

func (p *printer) arithmetic(op *ir.Op) expression {
	t := op.Args[0].Type.Elem
	switch {
	case op.Code == ir.Not && t == tensor.Bool:
		return not(p.value(op.Args[0]))
	case op.Code == ir.Not, op.Code == ir.Negate:
		return expression{text: op.Code.Operator() + p.typed(op.Args[0]).within(postfix), binds: prefix}
	}
	x, y := p.pair(op.Args[0], op.Args[1])
	operator, binds := op.Code.Operator(), precedences[op.Code]
	switch {
	case op.Code.IsComparison():
		binds = relational
	case t == tensor.Bool && op.Code == ir.Xor:
		operator, binds = "!=", relational
	case t == tensor.Bool:
		operator, binds = operator+operator, logical
	case op.Code == ir.Times && t == tensor.Uint16:
		x = atom(cpp.Cast(tensor.Uint32, x.text)) // the product could overflow int
	case op.Code == ir.ShiftedLeft, op.Code == ir.ShiftedRight:
		x = p.typed(op.Args[0])
	}
	// Readers and compilers' warnings want more parentheses around these operators than the grammar does.
	left, right := binds, binds+1
	switch binds {
	case bitwise:
		left, right = prefix, prefix
	case relational:
		left = additive
	case logical:
		left, right = relational, relational
	}
	if x.operator == operator && binds != relational {
		left = binds
	}
	return expression{x.within(left) + " " + operator + " " + y.within(right), binds, operator}
}

var precedences = map[ir.Code]precedence{
	ir.Plus: additive, ir.Minus: additive, ir.Offset: additive,
	ir.Times: multiplicative, ir.Quotient: multiplicative, ir.Remainder: multiplicative,
	ir.And: bitwise, ir.Or: bitwise, ir.Xor: bitwise, ir.ShiftedLeft: bitwise, ir.ShiftedRight: bitwise,
}

func not(e expression) expression { return expression{text: "!" + e.within(postfix), binds: prefix} }

func (p *printer) convert(to ir.Type, v *ir.Value) expression {
	if to.Kind == ir.PointerKind {
		return atom("reinterpret_cast<" + cpp.Type(to) + ">(" + p.value(v).text + ")")
	}
	return atom(converted(to.Elem, v.Type.Elem, p.value(v).text))
}

func converted(to, from tensor.DType, x string) string {
	if via := cpp.Via(to, from); via != tensor.Invalid {
		return converted(to, via, converted(via, from, x))
	}
	return cpp.Converter(to, from) + "(" + x + ")"
}

func (p *printer) call(op *ir.Op, result string) string {
	return cpp.Expand(op, cpp.Pattern(op.Call), result, func(arg *ir.Value, operand *ir.Operand, alone bool) string {
		e := p.value(arg)
		if arg.IsConstant() {
			e = atom(cpp.Argument(arg, operand))
		} else if p.isSystemWorkspace(arg) {
			e = atom("GetSysWorkSpacePtr()")
		}
		if alone {
			return e.text
		}
		return e.within(postfix)
	})
}

// braces returns an initialiser, in which C++ refuses conversions that may narrow.
func (p *printer) braces(parts []cpp.Part) string {
	items := make([]string, len(parts))
	for i, part := range parts {
		items[i] = p.value(part.Value).text
		if part.Type.IsInteger() && narrows(part.Type.Elem, part.Value) {
			items[i] = cpp.Cast(part.Type.Elem, items[i])
		}
		if len(parts) >= cpp.LongForm && part.Path != "" {
			items[i] = "/*" + part.Path + "=*/" + items[i]
		}
	}
	return "{" + strings.Join(items, ", ") + "}"
}

func narrows(to tensor.DType, v *ir.Value) bool {
	from := v.Type.Elem
	bounds := []uint64{v.Bits}
	switch half := uint64(1) << (8*from.Size() - 1); {
	case v.IsConstant():
	case ir.IsSigned(from):
		bounds = []uint64{-half, half - 1}
	default:
		bounds = []uint64{2*half - 1}
	}
	return slices.ContainsFunc(bounds, func(x uint64) bool { return !ir.Fits(to, from, x) })
}
