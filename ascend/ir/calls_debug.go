package ir

import (
	"fmt"
	"slices"
	"strings"

	"github.com/opkiln/opkiln/ascend/internal/lazy"
	"github.com/opkiln/opkiln/tensor"
)

// Calls for debugging. Printf and Assert get their text and its values from WithFormat.
var (
	DumpTensor         *Call
	DumpTensorShaped   *Call
	Printf             *Call
	Assert             *Call
	Trap               *Call
	CheckLocalMemoryIA *Call
)

func defineDebugging() {
	DumpTensor = dumping()
	DumpTensorShaped = dumping(structure("shapeInfo", "ShapeInfo"))

	Printf = define(Call{Name: "printf", Cpp: `AscendC::printf("")`, MLIR: `printf {desc = ""} :`})
	Assert = define(Call{Name: "assert", Cpp: "ascendc_assert($condition)", Operands: []Operand{scalar("condition", tensor.Bool)}})
	Trap = define(Call{Name: "Trap", MLIR: "trap attr-dict"})

	CheckLocalMemoryIA = vectorSetting(Call{
		Name: "CheckLocalMemoryIA", MLIR: "check_local_memory_ia", Operands: []Operand{structure("params", "CheckLocalMemoryIAParam")},
		Only: untilA2, Lack: "it has no watchpoints",
	})
}

func dumping(more ...Operand) *Call {
	return define(Call{
		Name: "DumpTensor", MLIR: "dump_tensor",
		Operands: append([]Operand{
			anyTensor("tensor").read().in(GM, UB, L1, L0C), scalar("desc", tensor.Uint32), scalar("dumpSize", tensor.Uint32),
		}, more...),
	})
}

// Conversions matches those of a format, and has the verb of each as its submatch.
var Conversions = lazy.Regexp(`(?s)%l{0,2}(.?)`)

// WithFormat returns the form of Printf or Assert that prints values of these types.
func (c *Call) WithFormat(format string, types ...Type) (*Call, error) {
	verbs := slices.DeleteFunc(Conversions().FindAllStringSubmatch(format, -1), func(m []string) bool { return m[1] == "%" })
	if len(verbs) != len(types) {
		return nil, fmt.Errorf("%q has %d conversions for %d values", format, len(verbs), len(types))
	}
	form := *c
	form.Base, form.Format, form.Operands = c, format, slices.Clone(c.Operands)
	var values, valueTypes []string
	for i, t := range types {
		if !prints(verbs[i][1], t) {
			return nil, fmt.Errorf("%q does not print a %v: %%d and %%i take signed integers, %%u unsigned ones, %%x both, %%f floats and %%p addresses", verbs[i][0], t)
		}
		name := fmt.Sprint("value", i)
		form.Operands = append(form.Operands, Operand{Name: name, Kind: t.Kind, Elem: t.Elem})
		values, valueTypes = append(values, "$"+name), append(valueTypes, "type($"+name+")")
	}
	text := strings.Join(append([]string{quoted(format)}, values...), ", ")
	if c == Assert {
		form.Cpp = "ascendc_assert($condition, " + text + ")"
	} else {
		form.Cpp = "AscendC::printf(" + text + ")"
		// pyasc puts desc between quotes as it stands, so it holds C++'s escapes.
		desc := strings.ReplaceAll(quoted(format), `\`, `\\`)
		form.MLIR = fmt.Sprintf("printf %s {desc = %s} : %s", strings.Join(values, ", "), desc, strings.Join(valueTypes, ", "))
	}
	return &form, nil
}

func prints(verb string, t Type) bool {
	isBool := t.Matches(ScalarOf(tensor.Bool))
	switch verb {
	case "d", "i":
		return isBool || t.IsInteger() && IsSigned(t.Elem)
	case "u":
		return isBool || t.IsInteger() && !IsSigned(t.Elem)
	case "x":
		return t.IsInteger()
	case "f":
		return t.Kind == ScalarKind && IsFloat(t.Elem)
	}
	return verb == "p" && (t.Kind == PointerKind || t.Matches(ScalarOf(tensor.Uint64)))
}

// quoted returns text as a literal in which nothing means anything to C++, to MLIR or to a pattern.
func quoted(text string) string {
	var out strings.Builder
	for _, b := range []byte(text) {
		switch {
		case b == '\n':
			out.WriteString(`\n`)
		case b < ' ' || b > '~' || strings.IndexByte(`"\$?`, b) >= 0:
			fmt.Fprintf(&out, `\%03o`, b)
		default:
			out.WriteByte(b)
		}
	}
	return `"` + out.String() + `"`
}
