// Package tree reads and writes JSON and CANN's INI as one kind of tree, which keeps the order of keys,
// the spelling of numbers, and the line of everything.
package tree

import (
	"errors"
	"fmt"
	"io"
	"os"
	"strings"
	"unicode/utf8"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// The limits of a file.
const (
	MaxBytes = 64 << 20
	MaxDepth = 64
)

// A Kind is a type of JSON value.
type Kind uint8

// The kinds.
const (
	String  Kind = iota
	Literal      // a number, true, false or null
	Array
	Object
)

// A Node is a value, with its key if it is a member of an object.
type Node struct {
	Kind  Kind
	Line  int
	Key   string
	Text  string
	Items []*Node
}

// Text makes a string.
func Text(key, text string) *Node { return &Node{Key: key, Text: text} }

// Value makes a number or a boolean.
func Value(key string, value any) *Node {
	return &Node{Kind: Literal, Key: key, Text: fmt.Sprint(value)}
}

// List makes an array.
func List(key string, items ...*Node) *Node { return &Node{Kind: Array, Key: key, Items: items} }

// Texts makes an array of strings.
func Texts(key string, texts []string) *Node {
	list := List(key)
	for _, text := range texts {
		list.Add(Text("", text))
	}
	return list
}

// Group makes an object.
func Group(key string, members ...*Node) *Node { return &Node{Kind: Object, Key: key, Items: members} }

// Add appends items or members.
func (n *Node) Add(items ...*Node) { n.Items = append(n.Items, items...) }

// Get returns a member, or nil. n may be nil.
func (n *Node) Get(key string) *Node {
	if n != nil && n.Kind == Object {
		for _, member := range n.Items {
			if member.Key == key {
				return member
			}
		}
	}
	return nil
}

// IsNull reports whether n is absent or null.
func (n *Node) IsNull() bool { return n == nil || n.Kind == Literal && n.Text == "null" }

// An Error is a fault at a line of a file.
type Error struct {
	Path  string
	Line  int
	Cause string
}

func (e *Error) Error() string { return fmt.Sprintf("%s:%d: %s", e.Path, e.Line, e.Cause) }

// Errorf makes an Error that has no path yet.
func Errorf(line int, format string, args ...any) error {
	return &Error{Line: line, Cause: fmt.Sprintf(format, args...)}
}

// In gives an Error its path.
func In(path string, err error) error {
	if fault, ok := errors.AsType[*Error](err); ok {
		fault.Path = path
	}
	return err
}

// Expect fails unless n is of the given kind.
func (n *Node) Expect(kind Kind, what string) error {
	if n.Kind == kind {
		return nil
	}
	return Errorf(n.Line, "%.60s is %.40s, expected %s", what, n.Compact(), [...]string{"a string", "a number", "an array", "an object"}[kind])
}

// Load reads a file, but no more of it than it takes for Decode to refuse it.
func Load(path string) ([]byte, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	data, err := io.ReadAll(io.LimitReader(file, MaxBytes+1))
	return data, errors.Join(err, file.Close())
}

var lineEnds = strings.NewReplacer("\r\n", "\n", "\r", "\n")

// Decode turns the content of a file into UTF-8 whose lines end in "\n".
func Decode(data []byte) (string, error) {
	if len(data) > MaxBytes {
		return "", Errorf(1, "the file is larger than the limit of %d MiB", MaxBytes>>20)
	}
	data, _, err := transform.Bytes(unicode.BOMOverride(transform.Nop), data)
	if err != nil {
		return "", Errorf(1, "%v", err)
	}
	text, line := string(data), 1
	if strings.Contains(text, "\r") {
		text = lineEnds.Replace(text)
	}
	for content := range strings.Lines(text) {
		if !utf8.ValidString(content) || strings.Contains(content, "\x00") {
			return "", Errorf(line, "this is not UTF-8 text")
		}
		line++
	}
	return text, nil
}
