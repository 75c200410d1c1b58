// Package tree reads and writes JSON and CANN's INI as one kind of tree, which keeps the order of keys,
// the spelling of numbers, and the line of everything.
package tree

import (
	"errors"
	"fmt"
)

// The limits of a file.
const (
	MaxBytes = 64 << 20
	MaxDepth = 64
	// maxValues bounds the commas, and the lines: a node takes far more memory than its text.
	maxValues = 6_000_000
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

// A pool hands out nodes from blocks that grow with the file, which spares the allocator.
type pool []Node

func (p *pool) new(n Node) *Node {
	if len(*p) == cap(*p) {
		*p = make(pool, 0, min(2*cap(*p)+1, 1024))
	}
	*p = append(*p, n)
	return &(*p)[len(*p)-1]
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
