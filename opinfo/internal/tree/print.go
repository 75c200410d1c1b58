package tree

import (
	"bytes"
	"encoding/json"
	"strings"
)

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
