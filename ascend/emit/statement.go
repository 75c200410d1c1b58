package emit

import (
	"fmt"
	"slices"
	"strings"

	"github.com/opkiln/opkiln/ascend/internal/cpp"
	"github.com/opkiln/opkiln/ascend/ir"
)

func (p *printer) statements(r *ir.Region) []*ir.Op {
	return slices.DeleteFunc(slices.Clone(r.Ops), func(op *ir.Op) bool { return !p.live[op] || p.folded[op] })
}

// block prints the inside of a pair of braces, whose names end with it.
func (p *printer) block(body func()) {
	outer := len(p.declared)
	p.indent++
	body()
	p.indent--
	for _, name := range p.declared[outer:] {
		p.scope.Release(name)
	}
	p.declared = p.declared[:outer]
}

func (p *printer) region(r *ir.Region) {
	p.block(func() {
		for _, op := range p.statements(r) {
			p.statement(op)
		}
	})
}

func (p *printer) statement(op *ir.Op) {
	switch op.Code {
	case ir.For:
		p.countedLoop(op)
	case ir.While:
		p.conditionalLoop(op)
	case ir.Condition:
		p.line("if (%s) {", not(p.value(op.Args[0])).text)
		p.block(func() { p.line("break;") })
		p.line("}")
	case ir.If:
		p.branch(op, "if")
	case ir.Break, ir.Continue, ir.Return:
		p.line("%v;", op.Code)
	case ir.Store:
		p.store(op.Args[0], op.Args[1])
	case ir.Declare:
		p.line("%s = %s;", p.declaration(op.Result), p.value(op.Args[0]).text)
	case ir.Construct:
		p.construct(op)
	case ir.Collect:
		parts := make([]cpp.Part, len(op.Args))
		for i, arg := range op.Args {
			parts[i] = cpp.Part{Value: arg, Type: op.Result.Type.Fields[i].Type}
		}
		p.line("%s = %s;", p.declaration(op.Result), p.braces(parts))
	default:
		p.definition(op)
	}
}

func (p *printer) definition(op *ir.Op) {
	switch {
	case op.Call != nil && cpp.Declares(op.Call):
		for statement := range strings.SplitSeq(p.call(op, p.declare(op.Result)), "; ") {
			p.line("%s;", statement)
		}
	case p.uses[op.Result] == nil:
		p.line("%s;", p.call(op, ""))
	case op.Result.Type.Kind == ir.ScalarKind:
		p.line("const %s = %s;", p.declaration(op.Result), p.compute(op).text)
	default:
		p.line("%s = %s;", p.declaration(op.Result), p.compute(op).text)
	}
}

func (p *printer) construct(op *ir.Op) {
	plan, qualifier := p.plan(op), ""
	if p.isTemplateArgument(op.Result) {
		qualifier = "static constexpr "
	}
	if plan.Assigns == nil {
		p.line("%s%s%s;", qualifier, p.declaration(op.Result), p.braces(plan.Args))
		return
	}
	p.line("%s;", p.declaration(op.Result))
	for _, part := range plan.Assigns {
		p.line("%s.%s = %s;", p.names[op.Result], part.Path, p.value(part.Value).text)
	}
}

func (p *printer) store(variable, v *ir.Value) {
	op := v.Def
	if p.folded[op] && precedences[op.Code] != 0 && (v.Type.Kind == ir.PointerKind || v.Type.Elem.Size() >= 4) {
		if load := op.Args[0].Def; p.folded[load] && load.Code == ir.Load && load.Args[0] == variable {
			p.line("%s %s= %s;", p.names[variable], op.Code.Operator(), p.value(op.Args[1]).text)
			return
		}
	}
	p.line("%s = %s;", p.names[variable], p.value(v).text)
}

func (p *printer) countedLoop(op *ir.Op) {
	p.indent--
	p.block(func() {
		declaration := p.declaration(op.Result)
		index, step := p.names[op.Result], p.value(op.Args[2]).text
		advance := fmt.Sprintf("%s += %s", index, step)
		if step == "1" {
			advance = "++" + index
		}
		p.line("for (%s = %s; %s < %s; %s) {", declaration, p.value(op.Args[0]).text, index, p.value(op.Args[1]).within(additive), advance)
		p.region(op.Regions[0])
		p.line("}")
	})
	p.indent++
}

func (p *printer) conditionalLoop(op *ir.Op) {
	if test := p.statements(op.Regions[0]); len(test) == 1 {
		p.line("while (%s) {", p.value(test[0].Args[0]).text)
		p.region(op.Regions[1])
	} else {
		p.line("while (true) {")
		p.block(func() {
			for _, inner := range slices.Concat(test, p.statements(op.Regions[1])) {
				p.statement(inner)
			}
		})
	}
	p.line("}")
}

func (p *printer) branch(op *ir.Op, keyword string) {
	condition, then, otherwise := p.value(op.Args[0]), op.Regions[0], op.Regions[1]
	if len(p.statements(then)) == 0 {
		condition, then, otherwise = not(condition), otherwise, then
	}
	p.line("%s (%s) {", keyword, condition.text)
	p.region(then)
	switch rest := p.statements(otherwise); {
	case len(rest) == 1 && rest[0].Code == ir.If:
		p.branch(rest[0], "} else if")
		return
	case len(rest) > 0:
		p.line("} else {")
		p.region(otherwise)
	}
	p.line("}")
}
