package tree

import (
	"encoding/json"
	"errors"
	"fmt"
	"strings"
)

// ParseJSON reads any number of values, one after another. Repeated keys stay.
func ParseJSON(text string) (values []*Node, _ error) {
	b := builder{text: text, line: 1, checker: json.NewDecoder(strings.NewReader(text))}
	for b.skip(" \t\n"); b.at < len(text); b.skip(" \t\n") {
		if err := b.validate(); err != nil {
			return nil, err
		}
		value := b.value(1)
		if b.err != nil {
			return nil, b.err
		}
		values = append(values, value)
	}
	return values, nil
}

var tooDeep = fmt.Sprint("values nest deeper than the limit of ", MaxDepth)

// A builder walks text that the standard library has found valid.
type builder struct {
	text     string
	at, line int
	checker  *json.Decoder // stays one value ahead
	raw      json.RawMessage
	nodes    pool
	err      error
}

// validate checks the value that comes next.
func (b *builder) validate() error {
	if b.checker.Decode(&b.raw) == nil {
		return nil
	}
	rest := b.text[b.at:]
	err := json.NewDecoder(strings.NewReader(rest)).Decode(&b.raw) // for an offset that counts from here
	end, cause := len(strings.TrimSpace(rest)), "the text ends in the middle of a value"
	if syntax, ok := errors.AsType[*json.SyntaxError](err); ok {
		end, cause = max(int(syntax.Offset)-1, 0), syntax.Error()
		if strings.HasSuffix(cause, "exceeded max depth") {
			cause = tooDeep
		}
	}
	// With one object a line, a line that is cut short shows only in a later one.
	if first, next, _ := strings.Cut(rest, "\n"); end > len(first) && first[0] == '{' && strings.HasPrefix(strings.TrimLeft(next, "\n"), "{") {
		return Errorf(b.line, "the line ends in the middle of its object")
	}
	return Errorf(b.line+strings.Count(rest[:end], "\n"), "%s", cause)
}

func (b *builder) skip(set string) {
	for ; b.at < len(b.text) && strings.IndexByte(set, b.text[b.at]) >= 0; b.at++ {
		if b.text[b.at] == '\n' {
			b.line++
		}
	}
}

func (b *builder) value(depth int) *Node {
	n := b.nodes.new(Node{Line: b.line})
	switch b.text[b.at] {
	case '"':
		n.Text = b.quoted()
	case '[':
		n.Kind = Array
		b.items(n, depth)
	case '{':
		n.Kind = Object
		b.items(n, depth)
	default:
		length := strings.IndexAny(b.text[b.at:], " \t\n,[]{}\"")
		if length < 0 {
			length = len(b.text) - b.at
		}
		n.Kind, n.Text = Literal, b.text[b.at:b.at+length]
		if b.at += length; depth == 1 && !json.Valid([]byte(n.Text)) { // as in "1true"
			b.err = Errorf(b.line, "%.40q is not JSON", n.Text)
		}
	}
	return n
}

func (b *builder) items(n *Node, depth int) {
	const between = " \t\n,:"
	if depth > MaxDepth {
		b.err = Errorf(b.line, "%s", tooDeep)
	}
	b.at++
	for b.skip(between); b.err == nil && b.text[b.at] != ']' && b.text[b.at] != '}'; b.skip(between) {
		key, line := "", b.line
		if n.Kind == Object {
			key = b.quoted()
			b.skip(between)
		}
		item := b.value(depth + 1)
		item.Key, item.Line = key, line
		n.Add(item)
	}
	b.at++
}

func (b *builder) quoted() (text string) {
	start, escaped := b.at, false
	for b.at++; b.text[b.at] != '"'; b.at++ {
		if b.text[b.at] == '\\' {
			b.at, escaped = b.at+1, true
		}
	}
	if b.at++; !escaped {
		return b.text[start+1 : b.at-1]
	}
	_ = json.Unmarshal([]byte(b.text[start:b.at]), &text) // it is valid
	return text
}
