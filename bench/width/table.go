package main

import (
	_ "embed"
	"fmt"
	"slices"
	"strings"

	"github.com/opkiln/opkiln/tensor"
	"github.com/opkiln/opkiln/verify/cases"
	"github.com/opkiln/opkiln/verify/catalog"
	"github.com/opkiln/opkiln/verify/draft"
)

//go:embed table.txt
var table string

const (
	tiny = iota
	usual
	large
)

var sizeNames = []string{"tiny", "usual", "large"}

// A series is one row of the table, in one dtype and one layout. Its cases differ in size.
type series struct {
	name    string
	op      *catalog.Op
	dtype   tensor.DType
	strided bool
	choices map[string]string
}

func allSeries() (all []series) {
	for line := range strings.Lines(table) {
		if line = strings.TrimSpace(line); line == "" || line[0] == '#' {
			continue
		}
		fields := strings.Split(line, ", ")
		op, _, _ := strings.Cut(fields[0], "/")
		choices := map[string]string{"dtype": "float32 float16"}
		for _, field := range fields[1:] {
			name, value, _ := strings.Cut(field, "=")
			choices[name] = value
		}
		dtypes := strings.Fields(choices["dtype"])
		delete(choices, "dtype")
		for _, dtype := range catalog.Find(op).DTypes {
			if slices.Contains(dtypes, dtype.String()) {
				all = append(all, series{fields[0], catalog.Find(op), dtype, false, choices}, series{fields[0], catalog.Find(op), dtype, true, choices})
			}
		}
	}
	return all
}

func (s series) layout() string {
	if s.strided {
		return "strided"
	}
	return "contiguous"
}

// draw returns the case of a size, or nil if it should have strides and cannot.
func (s series) draw(size int) (*cases.Case, error) {
	timed := &draft.Timed{Given: map[string]string{}, Turned: s.strided}
	for name, text := range s.choices {
		values := strings.Split(text, "|")
		timed.Given[name] = values[min(size, len(values)-1)]
	}
	drawn, err := s.op.Draw(draft.Recipe{Seed: 1, Simplest: true, DTypes: []tensor.DType{s.dtype}, Timed: timed})
	if err != nil {
		return nil, err
	}
	for name := range s.choices {
		if !slices.ContainsFunc(drawn.Choices, func(c draft.Choice) bool { return c.Name == name }) {
			return nil, fmt.Errorf("the generator makes no choice %q", name)
		}
	}
	if s.strided && !slices.ContainsFunc(drawn.Case.Inputs, func(t *cases.Tensor) bool { return t.Strides != nil }) {
		return nil, nil
	}
	return drawn.Case, nil
}
