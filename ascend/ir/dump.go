package ir

import (
	"fmt"
	"strings"
)

// String returns the kernel as plain text, an operation to a line. The form is for tests and people, and may change.
func (k *Kernel) String() string {
	var text strings.Builder
	params := make([]string, len(k.Params))
	for i, p := range k.Params {
		params[i] = fmt.Sprintf("%v %v", p, p.Type)
	}
	fmt.Fprintf(&text, "%v %s(%s) {\n", k.Kind, k.Name, strings.Join(params, ", "))
	dump(&text, k.Body, "  ")
	return text.String() + "}\n"
}

func dump(text *strings.Builder, r *Region, indent string) {
	for _, op := range r.Ops {
		text.WriteString(indent + op.String())
		for _, inner := range op.Regions {
			if len(inner.Ops) > 0 || inner == op.Regions[0] {
				text.WriteString(" {\n")
				dump(text, inner, indent+"  ")
				text.WriteString(indent + "}")
			}
		}
		text.WriteString("\n")
	}
}

// String returns op without its regions.
func (op *Op) String() string {
	var args []string
	for i, arg := range op.Args {
		switch {
		case op.Code == Member:
			args = append(args, arg.String(), fmt.Sprint(op.Field))
		case op.Code != Construct:
			args = append(args, arg.String())
		case arg != nil:
			args = append(args, fmt.Sprintf("%s: %v", op.Result.Type.Fields[i].Name, arg))
		}
	}
	line := op.Name() + "(" + strings.Join(args, ", ") + ")"
	if op.Result == nil {
		return line
	}
	return fmt.Sprintf("%v = %s %v", op.Result, line, op.Result.Type)
}
