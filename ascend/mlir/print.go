// Package mlir holds kernels as MLIR in pyasc's dialect.
package mlir

import (
	"cmp"
	"fmt"
	"path/filepath"
	"strings"

	"github.com/opkiln/opkiln/ascend/internal/cpp"
	"github.com/opkiln/opkiln/ascend/ir"
)

// Print returns k as a module that pyasc's ascir-translate turns into Ascend C. What the dialect cannot
// express is carried as C++ in emitasc operations. It refuses what the chip lacks; nil is Atlas A2.
func Print(k *ir.Kernel, chip *ir.Chip) (string, error) {
	if err := k.Check(cmp.Or(chip, ir.A2)); err != nil {
		return "", err
	}
	var globals cpp.Scope
	name := globals.Take(cpp.KernelName(k))
	p := &printer{
		pos: k.Pos, indent: 2, records: cpp.RecordsOf(k, &globals),
		values: map[*ir.Value]ssa{}, paths: map[*ir.Value]path{}, arrays: map[*ir.Value][]ssa{}, constants: map[string]ssa{},
	}
	params := make([]string, len(k.Params))
	for i, param := range k.Params {
		params[i] = p.parameter(param)
	}
	if k.InheritsState() {
		p.call(&ir.Op{Call: ir.InitSocState})
	}
	p.kernelBody(k.Body)
	p.pos = k.Pos
	p.op("return")

	var text strings.Builder
	at := p.location("")
	text.WriteString("module {\n")
	macros, includes := cpp.Preamble(k)
	for _, macro := range macros {
		fmt.Fprintf(&text, "  emitc.verbatim %s %s\n", quote("#define "+macro), at)
	}
	for _, header := range includes {
		fmt.Fprintf(&text, "  emitc.include %s %s\n", quote(header), at)
	}
	for _, record := range p.records {
		fmt.Fprintf(&text, "  emitasc.declare_py_struct %s %s\n", p.typeOf(record.Type), at)
	}
	fmt.Fprintf(&text, "  func.func @%s(%s) attributes {ascendc.aicore, ascendc.global, opkiln.kind = %s} {\n%s%s  } %s\n}\n",
		name, strings.Join(params, ", "), quote(k.Kind.String()), &p.head, &p.body, at)
	return text.String(), nil
}

// An ssa is a value in the printed text.
type ssa struct{ name, typ string }

// A printer writes one kernel.
type printer struct {
	head, body strings.Builder // the constants, and the rest
	indent     int
	pos        ir.Pos
	label      string // the author's name for the values being made
	count      int

	records   cpp.Records
	values    map[*ir.Value]ssa
	paths     map[*ir.Value]path  // of arrays in structs, which the dialect has no values for
	arrays    map[*ir.Value][]ssa // that calls give
	constants map[string]ssa      // pyasc names a constant by its value, so each may appear only once
	frames    []frame
	hasMatmul bool
}

// location returns the present line of Go, under a name that pyasc adds to that of its variable.
func (p *printer) location(name string) string {
	line := fmt.Sprintf("%s:%d:0", quote(filepath.Base(p.pos.File)), p.pos.Line)
	if name != "" {
		line = quote(cpp.Identifier(name)) + "(" + line + ")"
	}
	return "loc(" + line + ")"
}

func (p *printer) line(format string, args ...any) {
	p.body.WriteString(strings.Repeat("  ", p.indent) + fmt.Sprintf(format, args...) + "\n")
}

// op prints an operation that has no result.
func (p *printer) op(format string, args ...any) {
	p.line("%s %s", fmt.Sprintf(format, args...), p.location(""))
}

// def prints an operation whose result is of that type.
func (p *printer) def(typ, format string, args ...any) ssa {
	v := p.fresh(typ)
	p.line("%s = %s %s", v.name, fmt.Sprintf(format, args...), p.location(p.label))
	return v
}

func (p *printer) fresh(typ string) ssa {
	p.count++
	if p.label != "" {
		return ssa{fmt.Sprintf("%%%s.%d", cpp.Identifier(p.label), p.count), typ}
	}
	return ssa{fmt.Sprintf("%%%d", p.count), typ}
}

// parameter returns a parameter's declaration. As in pyasc, a struct comes in GM, and is copied.
func (p *printer) parameter(v *ir.Value) string {
	p.label = v.Name
	typ := p.typeOf(v.Type)
	param := p.fresh(typ)
	p.values[v] = param
	if v.Type.Kind == ir.StructKind {
		param.typ = inGM(typ)
		p.values[v] = p.def(typ, "emitasc.copy_struct %s : %s, %s", param.name, param.typ, typ)
	}
	p.label = ""
	return fmt.Sprintf("%s: %s %s", param.name, param.typ, p.location(v.Name))
}

// quote returns a string literal.
func quote(text string) string {
	var literal strings.Builder
	for _, c := range []byte(text) {
		if c < ' ' || c > '~' || c == '"' || c == '\\' {
			fmt.Fprintf(&literal, `\%02X`, c)
		} else {
			literal.WriteByte(c)
		}
	}
	return `"` + literal.String() + `"`
}

// lists returns the names of values, and their types.
func lists(values ...ssa) (names, types string) {
	var ns, ts []string
	for _, v := range values {
		ns, ts = append(ns, v.name), append(ts, v.typ)
	}
	return strings.Join(ns, ", "), strings.Join(ts, ", ")
}
