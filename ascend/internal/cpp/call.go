package cpp

import (
	"slices"
	"strings"

	"github.com/opkiln/opkiln/ascend/internal/lazy"
	"github.com/opkiln/opkiln/ascend/ir"
)

// Pattern returns the call's Cpp, or the default.
func Pattern(call *ir.Call) string {
	if call.Cpp != "" {
		return call.Cpp
	}
	var templates, args []string
	for _, o := range call.Operands {
		if o.Template {
			templates = append(templates, "$"+o.Name)
		} else {
			args = append(args, "$"+o.Name)
		}
	}
	name := "AscendC::" + call.Name
	if templates != nil {
		name += "<" + strings.Join(templates, ", ") + ">"
	}
	return name + "(" + strings.Join(args, ", ") + ")"
}

// Declares reports whether the call's pattern is the declaration of its result.
func Declares(call *ir.Call) bool { return strings.Contains(call.Cpp, "$result") }

var placeholder = lazy.Regexp(`\$\w+`)

// Expand fills a pattern of op's call. spell returns the argument for an operand, which alone says
// stands between brackets or commas, and so needs no parentheses. result is the result's name.
func Expand(op *ir.Op, pattern, result string, spell func(arg *ir.Value, operand *ir.Operand, alone bool) string) string {
	var text strings.Builder
	done := 0
	for _, span := range placeholder().FindAllStringIndex(pattern, -1) {
		text.WriteString(pattern[done:span[0]])
		done = span[1]
		switch name := pattern[span[0]+1 : done]; name {
		case "T":
			text.WriteString(Scalar(op.Elem(ir.T)))
		case "U":
			text.WriteString(Scalar(op.Elem(ir.U)))
		case "result":
			text.WriteString(result)
		default:
			i := slices.IndexFunc(op.Call.Operands, func(o ir.Operand) bool { return o.Name == name })
			before := strings.TrimSpace(pattern[:span[0]])
			alone := strings.TrimRight(before, "([{<,") != before && strings.IndexAny(pattern[done:], ")]}>,") == 0
			text.WriteString(spell(op.Args[i], &op.Call.Operands[i], alone))
		}
	}
	return text.String() + pattern[done:]
}

// Argument returns a constant as the argument for an operand.
func Argument(v *ir.Value, operand *ir.Operand) string {
	// A plain 0 is also a null pointer, and so would fit both a mask's number and its array.
	if operand.Elem != v.Type.Elem && !ir.IsInteger(operand.Elem) || v.Bits == 0 && operand.Name == "mask" {
		return Typed(v)
	}
	return Constant(v)
}
