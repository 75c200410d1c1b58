package mlir

import (
	"fmt"
	"slices"
	"strings"

	"github.com/opkiln/opkiln/ascend/internal/lazy"
	"github.com/opkiln/opkiln/ascend/ir"
	"github.com/opkiln/opkiln/tensor"
)

// A patternWord is $name, alone or as in type($name); attr-dict with any brace next to it; a brace; or a string.
var patternWord = lazy.Regexp(`\b(type|len|u?i\d+)\(\$(\w+)\)|\$(\w+)|\}? attr-dict(?: \{)?|[{}]|"(?:[^"\\]|\\.)*"`)

// isAttribute reports whether the dialect has a static operand as an attribute. It has structs as values.
func isAttribute(o *ir.Operand) bool {
	return o.IsStatic() && o.Kind != ir.StructKind && o.Kind != ir.ArrayKind
}

// patternOf returns the call's MLIR in full.
func patternOf(call *ir.Call) string {
	if call.MLIR == "" || strings.Contains(call.MLIR, " ") {
		return call.MLIR
	}
	var names, types []string
	for _, o := range call.Operands {
		if !isAttribute(&o) {
			names, types = append(names, "$"+o.Name), append(types, "type($"+o.Name+")")
		}
	}
	if call.Result != nil {
		types = append(types, "type($result)")
	}
	return strings.TrimSpace(call.MLIR+" "+strings.Join(names, ", ")) + " attr-dict : " + strings.Join(types, ", ")
}

// fixedType returns the integer type that a pattern gives an operand or the result, or tensor.Invalid.
func fixedType(pattern, name string) tensor.DType {
	for t, typ := range scalarTypes {
		if strings.Contains(pattern, " "+typ+"($"+name+")") {
			return t
		}
	}
	return tensor.Invalid
}

func (p *printer) call(op *ir.Op) ssa {
	pattern, resultType := patternOf(op.Call), ""
	switch r := op.Result; {
	case r == nil:
	case r.Type.Kind == ir.ArrayKind:
		resultType = strings.Join(slices.Repeat([]string{p.typeOf(r.Type.Fields[0].Type)}, len(r.Type.Fields)), ", ")
	case r.Type.Kind != ir.ObjectKind:
		resultType = p.typeOf(r.Type)
	default:
		if resultType = p.objectType(r.Type); resultType == "" {
			return p.callInCpp(op)
		}
	}
	if pattern == "" || !p.inDialect(op, pattern) {
		return p.callInCpp(op)
	}
	own := fixedType(pattern, "result")
	if own != tensor.Invalid {
		resultType = scalarType(own)
	}
	text := "ascendc." + strings.TrimSpace(p.expand(op, pattern, resultType))
	if name, rest, _ := strings.Cut(text, " "); strings.HasSuffix(rest, ":") {
		text = quote(name) + "() " + strings.TrimSpace(rest) + " () -> ()" // only the generic form takes an empty list of types
	}
	switch {
	case op.Result == nil:
		p.op("%s", text)
		return ssa{}
	case op.Result.Type.Kind == ir.ArrayKind:
		for _, f := range op.Result.Type.Fields {
			p.arrays[op.Result] = append(p.arrays[op.Result], p.fresh(p.typeOf(f.Type)))
		}
		names, _ := lists(p.arrays[op.Result]...)
		p.op("%s = %s", names, text)
		return ssa{}
	}
	result := p.def(resultType, "%s", text)
	if own != tensor.Invalid {
		return p.convert(op.Result.Type.Elem, own, result)
	}
	return result
}

// inDialect reports whether the dialect has each argument that the pattern takes, and the result.
func (p *printer) inDialect(op *ir.Op, pattern string) bool {
	for i, v := range append(slices.Clip(op.Args), op.Result) {
		switch {
		case v == nil, v.Type.Kind == ir.ScalarKind, v.Type.Kind == ir.ArrayKind, v.Type.Kind == ir.TypeKind:
		case v.Type.Kind == ir.ObjectKind:
			if isOpaque(p.values[v].typ) {
				return false
			}
		case v.Type.Kind == ir.EnumKind && i < len(op.Args):
			if lacksKeyword(v) && (strings.Contains(pattern, "attr-dict") || strings.Contains(pattern, "$"+op.Call.Operands[i].Name)) {
				return false
			}
		case isOpaque(p.typeOf(v.Type)):
			return false
		}
	}
	return true
}

func (p *printer) expand(op *ir.Op, pattern, resultType string) string {
	values, attributes := p.operands(op, pattern)
	values["result"] = []ssa{{typ: resultType}}
	inBraces := false
	return patternWord().ReplaceAllStringFunc(pattern, func(word string) string {
		parts := patternWord().FindStringSubmatch(word)
		name := parts[2] + parts[3]
		names, types := lists(values[name]...)
		switch {
		case word == "{", word == "}":
			inBraces = word == "{"
			return word
		case word[0] == '"':
			return word
		case name == "":
			inBraces = strings.HasSuffix(word, "{")
			return dictionary(word, attributes)
		case name == "T":
			return scalarType(op.Elem(ir.T))
		case name == "U":
			return scalarType(op.Elem(ir.U))
		case parts[1] == "len":
			return fmt.Sprint(len(values[name]))
		case parts[1] != "":
			return types
		case values[name] != nil:
			return names
		case inBraces:
			return p.attribute(op.Arg(name))
		}
		return p.keyword(op.Arg(name))
	})
}

// dictionary expands attr-dict, and joins it to a dictionary that it touches.
func dictionary(word string, attributes []string) string {
	if attributes == nil {
		return strings.Replace(word, " attr-dict", "", 1)
	}
	return strings.ReplaceAll(strings.Replace(word, "attr-dict", "{"+strings.Join(attributes, ", ")+"}", 1), "} {", ", ")
}

// operands returns by name the values that a pattern takes, and the attributes that it does not name.
func (p *printer) operands(op *ir.Op, pattern string) (values map[string][]ssa, attributes []string) {
	values = map[string][]ssa{}
	named := map[string]bool{}
	for _, parts := range patternWord().FindAllStringSubmatch(pattern, -1) {
		named[parts[2]+parts[3]] = true
	}
	for i, arg := range op.Args {
		o := &op.Call.Operands[i]
		fixed := fixedType(pattern, o.Name)
		switch {
		case !named[o.Name] && !isAttribute(o):
		case !named[o.Name] && arg.Type.Matches(ir.ScalarOf(tensor.Bool)):
			if arg.Bits != 0 {
				attributes = append(attributes, o.Name)
			}
		case !named[o.Name]:
			attributes = append(attributes, o.Name+" = "+p.attribute(arg))
		case fixed != tensor.Invalid:
			values[o.Name] = []ssa{p.as(fixed, arg)}
		case !isAttribute(o) || strings.Contains(pattern, "type($"+o.Name+")"):
			values[o.Name] = p.argument(arg, o)
		}
	}
	return values, attributes
}

// argument returns the values for one operand: several for an array.
func (p *printer) argument(arg *ir.Value, o *ir.Operand) []ssa {
	switch {
	case o.Kind == ir.ArrayKind:
		return p.elements(arg)
	case o.Kind == ir.ScalarKind && ir.IsInteger(o.Elem):
		return []ssa{p.as(o.Elem, arg)}
	}
	return []ssa{p.value(arg)}
}
