package emit

import (
	"fmt"
	"strings"

	"github.com/opkiln/opkiln/ascend/internal/cpp"
	"github.com/opkiln/opkiln/ascend/ir"
)

// declare gives v an identifier until the end of the present block.
func (p *printer) declare(v *ir.Value) string {
	name := v.Name
	if name == "" {
		if name = p.suggest(v); p.chosen[name] {
			name += "Tmp"
		}
	}
	p.names[v] = p.scope.Take(name)
	p.declared = append(p.declared, p.names[v])
	return p.names[v]
}

// suggest names a value after where it comes from, or else after what it is for.
func (p *printer) suggest(v *ir.Value) string {
	op := v.Def
	switch {
	case op == nil:
		return "param"
	case op.Code == ir.For:
		for _, index := range []string{"i", "j", "k"} {
			if !p.scope.Has(index) && !p.chosen[index] {
				return index
			}
		}
		return "index"
	case v.Type.Name == "TPipe":
		return "pipe"
	case v.Type.Name != "":
		return lowerFirst(v.Type.Name)
	case op.Code == ir.Load:
		return stem(p.names[op.Args[0]]) + "Now"
	case v.Type.IsTensor():
		return p.suggestTensor(v)
	case op.Call != nil:
		return lowerFirst(strings.TrimPrefix(op.Call.Name, "Get"))
	}
	for _, u := range p.uses[v] {
		switch {
		case u.op.Call != nil:
			return u.operand().Name
		case u.op.Code == ir.Construct:
			return u.op.Result.Type.Fields[u.arg].Name
		}
	}
	return "value"
}

func (p *printer) suggestTensor(v *ir.Value) string {
	for _, source := range v.Def.Args {
		switch name := p.names[source]; {
		case name != "" && source.Type.Kind == ir.ObjectKind:
			return stem(name) + "Local"
		case name != "" && source.Type.IsTensor():
			return stem(name) + "Part"
		}
	}
	if v.Type.Kind == ir.GlobalKind {
		return "global"
	}
	return "local"
}

func stem(identifier string) string { return strings.TrimSuffix(identifier, "_") }

func lowerFirst(name string) string { return strings.ToLower(name[:1]) + name[1:] }

func (p *printer) typeName(t ir.Type) string {
	if record := p.records.Of(t); record != nil {
		return record.Name
	}
	return cpp.Type(t)
}

// declaration names v, and returns its type and name.
func (p *printer) declaration(v *ir.Value) string { return p.declarator(v.Type, p.declare(v)) }

func (p *printer) declarator(t ir.Type, name string) string {
	if t.Kind == ir.ArrayKind {
		return p.declarator(t.Fields[0].Type, fmt.Sprintf("%s[%d]", name, len(t.Fields)))
	}
	return p.typeName(t) + " " + name
}
