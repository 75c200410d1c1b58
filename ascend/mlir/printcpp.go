package mlir

import (
	"cmp"
	"fmt"
	"strings"

	"github.com/opkiln/opkiln/ascend/internal/cpp"
	"github.com/opkiln/opkiln/ascend/internal/lazy"
	"github.com/opkiln/opkiln/ascend/ir"
)

// verbatim prints a C++ statement, in which $0, $1 and so on are the values.
func (p *printer) verbatim(statement string, values ...ssa) {
	if len(values) == 0 {
		p.op("emitasc.verbatim %s", quote(statement))
		return
	}
	names, types := lists(values...)
	p.op("emitasc.verbatim %s %s : %s", quote(statement), names, types)
}

// callOpaque prints the call of a C++ function. With no function, it copies its argument.
func (p *printer) callOpaque(typ, function string, args ...ssa) ssa {
	names, types := lists(args...)
	return p.def(typ, "emitasc.call_opaque %s(%s) : (%s) -> %s", quote(function), names, types, typ)
}

// blank declares a value that a later operation sets.
func (p *printer) blank(typ string) ssa {
	return p.def(typ, "ascendc.construct %s()%s", typ, p.distinct())
}

// distinct returns an attribute that keeps pyasc's passes from merging equal objects that then change.
func (p *printer) distinct() string { return fmt.Sprintf(" {opkiln.object = %d}", p.count+1) }

// computed returns the value of a C++ expression, in which $1, $2 and so on are the values.
func (p *printer) computed(typ, expression string, values ...ssa) ssa {
	result := p.blank(typ)
	p.verbatim("$0 = "+expression, append([]ssa{result}, values...)...)
	return p.settled(result)
}

// settled copies a blank that has been set. Pure operations on the blank itself could move to before that.
func (p *printer) settled(blank ssa) ssa { return p.callOpaque(blank.typ, "", blank) }

// A snippet is a C++ statement in the making.
type snippet struct {
	*printer
	operands []ssa
	arrays   string // declarations that must come first
}

// refer returns what stands for these values in the statement.
func (s *snippet) refer(values ...ssa) string {
	var holes []string
	for _, v := range values {
		holes, s.operands = append(holes, fmt.Sprintf("$%d", len(s.operands))), append(s.operands, v)
	}
	return strings.Join(holes, ", ")
}

func (s *snippet) argument(arg *ir.Value, o *ir.Operand, _ bool) string {
	switch {
	case arg.IsConstant():
		return cpp.Argument(arg, o)
	case o.Kind == ir.ArrayKind:
		s.arrays += fmt.Sprintf("%s %s[] = {%s}; ", cpp.Type(arg.Type.Fields[0].Type), o.Name, s.refer(s.elements(arg)...))
		return o.Name
	case o.Template:
		return s.templateArgument(arg)
	}
	return s.refer(s.value(arg))
}

func (s *snippet) print(statement string, declares bool) {
	if declares || s.arrays != "" {
		statement = "{ " + s.arrays + statement + "; }"
	}
	s.verbatim(statement, s.operands...)
}

// templateArgument returns the name of a constant struct. It is no value, since it may be part of a type.
func (p *printer) templateArgument(v *ir.Value) string {
	plan := cpp.PlanOf(v.Type, v.Def.Args, true)
	var args []string
	for _, part := range plan.Args {
		args = append(args, cpp.Constant(part.Value))
	}
	p.count++
	name := cmp.Or(plan.Preset, fmt.Sprint("config", p.count))
	if plan.Preset == "" {
		p.verbatim(fmt.Sprintf("static constexpr %s %s{%s}", cpp.Type(v.Type), name, strings.Join(args, ", ")))
	}
	return name
}

var arrayDeclaration = lazy.Regexp(`^\w+ \$result\[(\d+)\]$`)

// callInCpp prints a call that the dialect lacks, or lacks for these arguments.
func (p *printer) callInCpp(op *ir.Op) ssa {
	s := &snippet{printer: p}
	statement := cpp.Expand(op, cpp.Pattern(op.Call), "$result", s.argument)
	class, arguments, declares := strings.Cut(statement, " $result")
	switch length := arrayDeclaration().FindStringSubmatch(statement); {
	case op.Result == nil:
		s.print(statement, false)
		return ssa{}
	case length != nil:
		typ := "memref<" + length[1] + "x" + scalarType(op.Result.Type.Elem) + ">"
		return p.def(typ, "memref.alloca() : %s", typ)
	case op.Result.Type.Kind == ir.ObjectKind:
		object := p.blank(opaque(class))
		if arguments != "" {
			s.print(s.refer(object)+" = "+class+arguments, false)
		}
		return object
	}
	result := p.blank(p.typeOf(op.Result.Type))
	if declares {
		s.print(strings.ReplaceAll(statement, "$result", "result")+"; "+s.refer(result)+" = result", true)
	} else {
		s.print(s.refer(result)+" = "+statement, false)
	}
	return p.settled(result)
}
