package tree

import (
	"bytes"
	"encoding/json"
	"errors"
	"strings"
)

// ParseJSON reads any number of values, one after another. Repeated keys stay.
func ParseJSON(text string) (values []*Node, _ error) {
	b := builder{text: text, line: 1}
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

// A builder walks text that the standard library has found valid.
type builder struct {
	text     string
	at, line int
	err      error
}

// validate checks the value that comes next.
func (b *builder) validate() error {
	rest := b.text[b.at:]
	err := json.NewDecoder(strings.NewReader(rest)).Decode(new(json.RawMessage))
	if err == nil {
		return nil
	}
	end, cause := len(strings.TrimSpace(rest)), "the text ends in the middle of a value"
	if syntax, ok := errors.AsType[*json.SyntaxError](err); ok {
		end, cause = max(int(syntax.Offset)-1, 0), syntax.Error()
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
	n := &Node{Line: b.line}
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
		b.err = Errorf(b.line, "values nest deeper than the limit of %d", MaxDepth)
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

// CheckKeys fails if an object in n has a key twice.
func (n *Node) CheckKeys() error {
	seen := map[string]int{}
	for _, item := range n.Items {
		if n.Kind == Object {
			if first, ok := seen[item.Key]; ok {
				return Errorf(item.Line, "the key %.60q is repeated from line %d", item.Key, first)
			}
			seen[item.Key] = item.Line
		}
		if len(item.Items) > 0 {
			if err := item.CheckKeys(); err != nil {
				return err
			}
		}
	}
	return nil
}

// A Style is a way to space JSON.
type Style struct{ Colon, Indent string }

// Compact returns the value on one line, spaced as Python does it.
func (n *Node) Compact() string { return string(n.AppendJSON(nil, Style{Colon: ": "})) }

// AppendJSON appends the value, without its key.
func (n *Node) AppendJSON(out []byte, style Style) []byte { return n.appendAt(out, style, 0) }

func (n *Node) appendAt(out []byte, style Style, depth int) []byte {
	brackets := "[]"
	switch n.Kind {
	case String:
		return appendQuoted(out, n.Text)
	case Literal:
		return append(out, n.Text...)
	case Object:
		brackets = "{}"
	}
	out = append(out, brackets[0])
	for i, item := range n.Items {
		if i > 0 {
			out = append(out, ',')
		}
		if style.Indent != "" {
			out = style.newLine(out, depth+1)
		} else if i > 0 {
			out = append(out, ' ')
		}
		if n.Kind == Object {
			out = append(appendQuoted(out, item.Key), style.Colon...)
		}
		out = item.appendAt(out, style, depth+1)
	}
	if style.Indent != "" && len(n.Items) > 0 {
		out = style.newLine(out, depth)
	}
	return append(out, brackets[1])
}

func (s Style) newLine(out []byte, depth int) []byte {
	out = append(out, '\n')
	for range depth {
		out = append(out, s.Indent...)
	}
	return out
}

func appendQuoted(out []byte, text string) []byte {
	if !strings.ContainsFunc(text, func(r rune) bool { return r < ' ' || r > '~' || r == '"' || r == '\\' }) {
		return append(append(append(out, '"'), text...), '"')
	}
	var quoted bytes.Buffer
	encoder := json.NewEncoder(&quoted)
	encoder.SetEscapeHTML(false)
	_ = encoder.Encode(text) // a string cannot fail
	return append(out, bytes.TrimSpace(quoted.Bytes())...)
}
