package mlir

import (
	"fmt"
	"io"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/opkiln/opkiln/ascend/ir"
)

// The limits on what is read.
const (
	MaxBytes = 8 << 20
	MaxDepth = 200     // of brackets, and of regions and calls
	MaxSteps = 1 << 20 // operations, operands and fields, once the calls are inlined
)

// A Module is a file of MLIR whose syntax has been read.
type Module struct {
	file      string
	aliases   map[string]nodes
	functions map[string]*operation
	order     []string
	cubeOnly  bool
	locations map[int]nodes // by line
}

// Parse reads MLIR in the custom or the generic form. Each operation starts on a line of its own.
// file names the text in errors, and in the positions of the kernels' operations.
func Parse(file string, r io.Reader) (m *Module, err error) {
	text, err := io.ReadAll(io.LimitReader(transform.NewReader(r, unicode.BOMOverride(transform.Nop)), MaxBytes+1))
	if err != nil {
		return nil, fmt.Errorf("%s: %w", file, err)
	}
	if len(text) > MaxBytes {
		return nil, fmt.Errorf("%s: larger than the limit of %d MiB", file, MaxBytes>>20)
	}
	defer func() {
		if p := recover(); p != nil {
			fault, ok := p.(*ir.Error)
			if !ok {
				panic(p)
			}
			m, err = nil, fault
		}
	}()
	m = &Module{file: file, aliases: map[string]nodes{}, functions: map[string]*operation{}, locations: map[int]nodes{}}
	s := scanner{file: file, text: strings.NewReplacer("\r\n", "\n", "\r", "\n").Replace(string(text)), line: 1}
	m.collect(m.block(s.group(node{}, 0)), true)
	return m, nil
}

// collect notes the functions, and where each operation came from.
func (m *Module) collect(b *block, top bool) {
	for _, op := range b.ops {
		m.locations[op.line] = op.location
		switch {
		case !top, op.name == "emitc.include", op.name == "emitasc.declare_py_struct":
		case op.name == "module":
			m.cubeOnly = m.cubeOnly || op.has("asc.matmul_cube_only")
		case op.name == "emitc.verbatim":
			m.cubeOnly = m.cubeOnly || strings.Contains(op.literal("value", 0).text, "ASCENDC_CUBE_ONLY")
		case op.name != "func.func":
			failAt(m.file, op.line, "expected a module or a function, not %.60q", op.name)
		case m.functions[op.symbol()] != nil:
			failAt(m.file, op.line, "the function %s is defined twice", op.symbol())
		case op.regions != nil && op.regions[0].ops != nil:
			m.functions[op.symbol()], m.order = op, append(m.order, op.symbol())
		}
		for _, inner := range op.regions {
			m.collect(inner, op.name == "module")
		}
	}
}

// Kernels lists the functions that are marked ascendc.global, or all if none is.
func (m *Module) Kernels() []string {
	marked := slices.DeleteFunc(slices.Clone(m.order), func(name string) bool { return !m.functions[name].has("ascendc.global") })
	if len(marked) == 0 {
		return slices.Clone(m.order)
	}
	return marked
}

// Origin returns the line of Python or Go that the operation at pos came from, or else the zero Pos.
func (m *Module) Origin(pos ir.Pos) ir.Pos {
	budget := MaxDepth
	return m.origin(m.locations[pos.Line], &budget)
}

// origin returns the first place in a location. Of a call site, that is the callee.
func (m *Module) origin(location nodes, budget *int) ir.Pos {
	for i, n := range location {
		if *budget--; *budget < 0 {
			break
		}
		if line, err := strconv.Atoi(location.at(i + 2).text); n.kind == stringNode && location.at(i+1).kind == ':' && err == nil {
			return ir.Pos{File: n.text, Line: line}
		}
		inner := n.kids
		if n.kind == wordNode {
			inner = m.aliases[n.text]
		}
		if pos := m.origin(inner, budget); pos.File != "" {
			return pos
		}
	}
	return ir.Pos{}
}

// nameIn returns the name that a location has, or "".
func (m *Module) nameIn(location nodes) string {
	if alias := m.aliases[location.at(0).text]; location.at(0).kind == wordNode {
		location = alias.at(1).kids
	}
	if location.at(0).kind != stringNode || location.at(1).kind == ':' {
		return ""
	}
	return location[0].text
}

// Annotate adds to each of the file's lines that a message names the line that it came from.
func (m *Module) Annotate(message string) string {
	name := strings.ToValidUTF8(filepath.Base(m.file), "\uFFFD")
	return regexp.MustCompile(regexp.QuoteMeta(name)+`:\d+`).ReplaceAllStringFunc(message, func(place string) string {
		line, _ := strconv.Atoi(place[strings.LastIndexByte(place, ':')+1:])
		if origin := m.Origin(ir.Pos{Line: line}); origin.File != "" {
			return fmt.Sprintf("%s (%v)", place, origin)
		}
		return place
	})
}
