package opinfo

import (
	"errors"
	"fmt"
	"slices"
)

// A Builder describes an entry step by step. Entry, or Registry.Register, reports any mistake.
type Builder struct {
	entry Entry
	rows  []Row
}

// New starts an entry.
func New(name string, imply Imply) *Builder { return &Builder{entry: Entry{Name: name, Imply: imply}} }

// Input adds an input.
func (b *Builder) Input(name string, t ParamType) *Builder {
	b.entry.Inputs = append(b.entry.Inputs, Param{Name: name, Type: t})
	return b
}

// Output adds an output.
func (b *Builder) Output(name string, t ParamType) *Builder {
	b.entry.Outputs = append(b.entry.Outputs, Param{Name: name, Type: t})
	return b
}

// Attr adds a required attribute, of a type such as "listInt".
func (b *Builder) Attr(name, kind string) *Builder {
	b.entry.Attrs = append(b.entry.Attrs, Attr{Name: name, Type: kind, ParamType: Required})
	return b
}

// OptionalAttr adds an attribute that has a default, such as "[1, 1]".
func (b *Builder) OptionalAttr(name, kind, value string) *Builder {
	b.entry.Attrs = append(b.entry.Attrs, Attr{Name: name, Type: kind, ParamType: Optional, Default: &value})
	return b
}

// Row adds a row: a cell for each input and output, or one cell for all. Names may be those of any dialect.
func (b *Builder) Row(cells ...Cell) *Builder {
	b.rows = append(b.rows, slices.Clone(cells))
	return b
}

// Pattern says where the formats come from.
func (b *Builder) Pattern(p Pattern) *Builder {
	b.entry.DynamicFormat, b.entry.OpPattern = p == DynamicFormat, ""
	if p >= FormatAgnostic && p <= Reduce {
		b.entry.OpPattern = p.String()
	}
	return b
}

// With sets any other field.
func (b *Builder) With(set func(*Entry)) *Builder {
	set(&b.entry)
	return b
}

// Entry returns the entry, or all that Lint finds wrong with it.
func (b *Builder) Entry() (*Entry, error) {
	e := b.entry
	e.Inputs, e.Outputs, e.Attrs = slices.Clone(e.Inputs), slices.Clone(e.Outputs), slices.Clone(e.Attrs)
	if e.Name == "" {
		return nil, errors.New("the operator has no name")
	}
	params := e.Params()
	for k, row := range b.rows {
		if len(row) != 1 && len(row) != len(params) {
			return nil, fmt.Errorf("%s: row %d has %d cells, expected 1 or %d", e.Name, k, len(row), len(params))
		}
		for i, p := range params {
			cell := row[i%len(row)]
			p.DTypes, p.Formats = append(p.DTypes, ownDType(cell.DType)), append(p.Formats, ownFormat(cell.Format))
		}
	}
	for _, p := range params {
		p.Formats = orNone(p.Formats)
	}
	var problems []error
	for _, f := range e.Lint() {
		problems = append(problems, fmt.Errorf("%s: %s", e.Name, f.Message))
	}
	if problems != nil {
		return nil, errors.Join(problems...)
	}
	return &e, nil
}

// CustomImply returns what an Undecided entry becomes when it is first used with a kind of function, such as "aot",
// on a target: Ascend, GPU or CPU. It stays Undecided if the two do not go together.
func CustomImply(function, target string) Imply {
	switch direct := function == "pyfunc" || function == "julia" || function == "aot"; {
	case function == "hybrid" || function == "akg":
		return AKG
	case function == "tbe":
		return TBE
	case function == "aicpu":
		return AiCPU
	case function == "aot" && target == "Ascend":
		return BiSheng
	case direct && target == "GPU":
		return GPU
	case direct && target == "CPU":
		return CPU
	}
	return Undecided
}
