package main

import (
	"fmt"
	"strconv"
	"strings"

	"github.com/opkiln/opkiln/ascend/api/table"
)

// plainScalars has, for each C type, the type of a twin's field and the expression that makes it from a word.
var plainScalars = map[table.Scalar]struct{ name, from string }{
	table.Bool:    {"bool", "%s != 0"},
	table.U8:      {"int", "int(uint8(%s))"},
	table.U16:     {"int", "int(uint16(%s))"},
	table.U32:     {"int", "int(uint32(%s))"},
	table.U64:     {"uint64", "%s"},
	table.I8:      {"int", "int(int8(%s))"},
	table.I16:     {"int", "int(int16(%s))"},
	table.I32:     {"int", "int(int32(%s))"},
	table.Half:    {"uint16", "uint16(%s)"},
	table.F32:     {"float32", "math.Float32frombits(uint32(%s))"},
	table.Element: {"uint64", "%s"},
	table.Tensor:  {"uint64", "%s"},
	table.Handle:  {"uint64", "%s"},
}

func valueType(f table.Field) string {
	if f.Nested() {
		return f.Type.Name
	}
	return arrayPrefix(f) + "Value"
}

func plainType(f table.Field) string {
	switch {
	case f.Nested():
		return f.Type.Name
	case f.Type != nil:
		return "api." + f.Type.Name
	}
	return arrayPrefix(f) + plainScalars[f.Scalar].name
}

func arrayPrefix(f table.Field) string {
	if f.Len == 0 {
		return ""
	}
	return fmt.Sprintf("[%d]", f.Len)
}

// decode returns the expression for leaf i of a twin.
func decode(l table.Leaf, i int) string {
	word := fmt.Sprintf("words[%d]", i)
	if l.Enum != nil {
		return fmt.Sprintf("api.%s(%s)", l.Enum.Name, word)
	}
	return fmt.Sprintf(plainScalars[l.Scalar].from, word)
}

// literal spells a field's value in Go.
func literal(f table.Field, value int64) string {
	switch {
	case f.Type != nil:
		e, _ := f.Type.Enumerator(value)
		return e.GoName
	case f.Scalar == table.Bool:
		return strconv.FormatBool(value != 0)
	case value > 1<<32:
		return fmt.Sprintf("%#x", value)
	}
	return strconv.FormatInt(value, 10)
}

// comment tells a user what a field of type Value takes.
func comment(f table.Field) string {
	var parts []string
	switch {
	case f.Preset != nil:
		parts = append(parts, "default "+f.Preset.Name)
	case f.Nested():
		return ""
	case f.Type != nil:
		parts = append(parts, f.Type.Name)
	default:
		parts = append(parts, f.Scalar.Cpp())
	}
	if f.Default != 0 {
		parts = append(parts, "default "+literal(f, f.Default))
	}
	if f.Doc != "" {
		parts = append(parts, f.Doc)
	}
	return "// " + strings.Join(parts, "; ")
}
