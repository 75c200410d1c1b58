// Package emit prints kernels as Ascend C, alone or as a project that is ready to build.
package emit

import (
	"cmp"
	"fmt"
	"strings"

	"github.com/opkiln/opkiln/ascend/internal/cpp"
	"github.com/opkiln/opkiln/ascend/ir"
)

// Kernel returns the Ascend C source of k, whose function is k's name followed by _custom.
// It refuses what the chip lacks; nil is Atlas A2.
func Kernel(k *ir.Kernel, chip *ir.Chip) (string, error) {
	p, err := printKernel(k, cmp.Or(chip, ir.A2))
	if err != nil {
		return "", err
	}
	return p.text.String(), nil
}

// A printer writes one kernel.
type printer struct {
	*layout
	lines

	records  cpp.Records
	scope    cpp.Scope
	names    map[*ir.Value]string
	declared []string        // the identifiers in scope, oldest first
	chosen   map[string]bool // the author's names, which made-up ones avoid
}

func printKernel(k *ir.Kernel, chip *ir.Chip) (*printer, error) {
	if err := k.Check(chip); err != nil {
		return nil, err
	}
	p := &printer{layout: layOut(k), names: map[*ir.Value]string{}, chosen: map[string]bool{}}
	for op := range k.Body.All() {
		if op.Result != nil && p.live[op] && !p.folded[op] {
			p.chosen[op.Result.Name] = true
		}
	}
	name := p.scope.Take(cpp.KernelName(k))
	p.records = cpp.RecordsOf(k, &p.scope)
	p.preamble(k, chip)

	params := make([]string, len(k.Params))
	for i, param := range k.Params {
		params[i] = p.declaration(param)
		if p.isSystemWorkspace(param) {
			params[i] = "__kfc_workspace__ " + params[i]
		}
	}
	kind := k.Kind.String()
	if chip.Coupled {
		kind = "__aicore__"
	}
	p.line("__global__ %s void %s(%s)", kind, name, strings.Join(params, ", "))
	p.line("{")
	if k.InheritsState() {
		p.line("    %s;", cpp.Pattern(ir.InitSocState))
	}
	p.region(k.Body)
	p.line("}")
	return p, nil
}

func (p *printer) preamble(k *ir.Kernel, chip *ir.Chip) {
	p.line("// Emitted by opkiln for %s.", chip.Name)
	macros, includes := cpp.Preamble(k)
	for _, macro := range macros {
		p.line("#define %s", macro)
	}
	for _, header := range includes {
		p.line("#include %q", header)
	}
	for _, record := range p.records {
		p.line("")
		p.line("struct %s {", record.Name)
		for i, f := range record.Type.Fields {
			p.line("    %s;", p.declarator(f.Type, record.Fields[i]))
		}
		p.line("};")
	}
	p.line("")
}

// lines is indented text.
type lines struct {
	text   strings.Builder
	indent int
}

const width = 120

// line adds a line, broken after commas and logical operators if it is too long.
func (l *lines) line(format string, args ...any) {
	rest, margin := fmt.Sprintf(format, args...), strings.Repeat("    ", l.indent)
	for continued := margin + "    "; len(margin)+len(rest) > width; margin = continued {
		cut := breakAt(rest, width-len(margin))
		if cut < 0 {
			break
		}
		l.text.WriteString(margin + rest[:cut+1] + "\n")
		rest = rest[cut+2:]
	}
	l.text.WriteString(strings.TrimRight(margin+rest, " ") + "\n")
}

// breakAt returns the end of the last of the least nested separators that leave a line a third full, or -1.
func breakAt(text string, room int) int {
	best, bestDepth, depth, quoted := -1, 0, 0, false
	for i := 0; i < len(text) && (i < room || best < 0); i++ {
		switch c := text[i]; {
		case c == '\\':
			i++
		case c == '"':
			quoted = !quoted
		case quoted:
		case (c == '<' || c == '>') && strings.HasSuffix(strings.TrimRight(text[:i], "<>"), " "): // an operator
		case c == '(' || c == '{' || c == '<':
			depth++
		case c == ')' || c == '}' || c == '>':
			depth--
		case strings.HasPrefix(text[i+1:], " ") && (c == ',' || strings.HasSuffix(text[:i+1], "&&") || strings.HasSuffix(text[:i+1], "||")):
			if best < max(room/3, 0) || depth <= bestDepth {
				best, bestDepth = i, depth
			}
		}
	}
	return best
}
