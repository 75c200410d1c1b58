package dense

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"
)

const attributeName = "#lmhlo_gpu.convolution_backend_config"

// An attributeField points at an int64, a bool, or a list of int64 or int.
type attributeField struct {
	name     string
	value    any
	optional bool // a flag that is printed only when set
}

// attributeFields lists the fields in the order of their declaration in the dialect.
func (c *ConvConfig) attributeFields(knobIDs, knobValues *[]int64) []attributeField {
	return []attributeField{
		{name: "algorithm", value: &c.Algorithm},
		{name: "tensor_ops_enabled", value: &c.TensorOps},
		{name: "knob_ids", value: knobIDs},
		{name: "knob_values", value: knobValues},
		{name: "is_cudnn_frontend", value: &c.Frontend},
		{name: "is_cudnn_reordered_int8", value: &c.ReorderedInt8, optional: true},
		{name: "workspace_size", value: &c.Workspace},
		{name: "operand_0_layout", value: &c.Operand0Layout},
		{name: "operand_1_layout", value: &c.Operand1Layout},
		{name: "result_layout", value: &c.ResultLayout},
	}
}

// MLIR writes the config as an attribute of the lmhlo_gpu dialect, the one notation that holds every field.
func (c ConvConfig) MLIR() string {
	ids := c.KnobIDs()
	values := make([]int64, len(ids))
	for i, id := range ids {
		values[i] = c.Knobs[id]
	}
	var items []string
	for _, f := range c.attributeFields(&ids, &values) {
		var value any
		switch v := f.value.(type) {
		case *int64:
			value = *v
		case *bool:
			value = *v
		case *[]int64:
			value = *v
		case *[]int:
			value = *v
		}
		if !f.optional || value == true {
			items = append(items, f.name+" = "+strings.ReplaceAll(fmt.Sprint(value), " ", ", "))
		}
	}
	return attributeName + "<" + strings.Join(items, ", ") + ">"
}

// A configScanner reads lower-case text. It keeps the first error, after which it accepts nothing.
type configScanner struct {
	text string
	at   int
	err  error
}

func (s *configScanner) attribute() (c ConvConfig) {
	var ids, values []int64
	unread := c.attributeFields(&ids, &values)
	s.items("<", ">", func() {
		start := s.at
		name := s.word()
		i := slices.IndexFunc(unread, func(f attributeField) bool { return f.name == name })
		if i < 0 {
			s.at = start
			s.expected("the name of a field that is not set yet")
			return
		}
		s.expect("=")
		s.value(unread[i].value)
		unread = slices.Delete(unread, i, i+1)
	})
	for _, f := range unread {
		if !f.optional {
			s.fail(fmt.Errorf("%s is missing", f.name))
		}
	}
	if len(ids) != len(values) {
		s.fail(fmt.Errorf("%d knob_ids, but %d knob_values", len(ids), len(values)))
		return c
	}
	for i, id := range ids {
		s.fail(c.setKnob(id, values[i]))
	}
	return c
}

func (s *configScanner) value(into any) {
	switch v := into.(type) {
	case *int64:
		*v = s.integer(64)
	case *bool:
		if *v = s.accept("true"); !*v && !s.accept("false") {
			s.expected("true or false")
		}
	case *[]int64:
		s.items("[", "]", func() { *v = append(*v, s.integer(64)) })
	case *[]int:
		s.items("[", "]", func() { *v = append(*v, int(s.integer(32))) })
	}
}

// engine reads what follows "eng".
func (s *configScanner) engine() ConvConfig {
	c := ConvConfig{Algorithm: s.integer(64), Frontend: true, Workspace: UnknownWorkspace}
	s.items("{", "}", func() {
		s.expect("k")
		id := s.integer(64)
		s.expect("=")
		s.fail(c.setKnob(id, s.integer(64)))
	})
	return c
}

// items reads a list between brackets, with commas.
func (s *configScanner) items(opening, closing string, item func()) {
	s.expect(opening)
	if s.accept(closing) {
		return
	}
	for more := true; more; more = s.accept(",") {
		item()
	}
	s.expect(closing)
}

func (s *configScanner) integer(bits int) int64 {
	start := s.at
	n, err := strconv.ParseInt(s.word(), 10, bits)
	if err != nil {
		s.at = start
		s.expected(fmt.Sprintf("a %d-bit integer", bits))
	}
	return n
}

func (s *configScanner) word() string {
	s.space()
	return s.span("abcdefghijklmnopqrstuvwxyz0123456789_-")
}

func (s *configScanner) space() { s.span(" \t\r\n") }

func (s *configScanner) span(letters string) string {
	start := s.at
	s.at = len(s.text) - len(strings.TrimLeft(s.text[start:], letters))
	return s.text[start:s.at]
}

func (s *configScanner) accept(token string) bool {
	s.space()
	found := s.err == nil && strings.HasPrefix(s.text[s.at:], token)
	if found {
		s.at += len(token)
	}
	return found
}

func (s *configScanner) expect(token string) {
	if !s.accept(token) {
		s.expected(strconv.Quote(token))
	}
}

func (s *configScanner) end() {
	if s.space(); s.at < len(s.text) {
		s.expected("the end")
	}
}

func (s *configScanner) expected(what string) {
	found := "the end"
	if s.space(); s.at < len(s.text) {
		found = fmt.Sprintf("%.24q", s.text[s.at:])
	}
	s.fail(fmt.Errorf("column %d: found %s, expected %s", s.at+1, found, what))
}

func (s *configScanner) fail(err error) { s.err = cmp.Or(s.err, err) }
