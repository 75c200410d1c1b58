package mlir

import (
	"encoding/hex"
	"fmt"
	"slices"
	"strings"

	"github.com/opkiln/opkiln/ascend/ir"
)

// A node is a token, or a pair of brackets with what lies between them.
type node struct {
	kind  byte // one of the kinds below, a mark of punctuation, or an opening bracket
	first bool // on its line
	line  int
	text  string
	kids  nodes // for a word, those between the angle brackets that follow it
}

const (
	wordNode   = 'w' // also a number, a type, or a name after @, ^ or #
	valueNode  = '%'
	stringNode = '"'
	arrowNode  = '-'
)

type nodes []node

// at returns node i, or else one of no kind.
func (list nodes) at(i int) node {
	if i < 0 || i >= len(list) {
		return node{}
	}
	return list[i]
}

func (list nodes) index(kind byte) int {
	return slices.IndexFunc(list, func(n node) bool { return n.kind == kind })
}

// items returns the runs between commas.
func (list nodes) items() (items []nodes) {
	for len(list) > 0 {
		end := list.index(',')
		if end < 0 {
			return append(items, list)
		}
		items, list = append(items, list[:end]), list[end+1:]
	}
	return items
}

// heads returns the first node of each item.
func (list nodes) heads() (heads nodes) {
	for _, item := range list.items() {
		heads = append(heads, item.at(0))
	}
	return heads
}

// joined returns the tokens without spaces.
func joined(list nodes) string {
	var text strings.Builder
	for _, n := range list {
		text.WriteString(n.text)
	}
	return text.String()
}

func (n node) is(word string) bool { return n.kind == wordNode && n.text == word }

type scanner struct {
	file, text string
	at, line   int
	first      bool
}

func failAt(file string, line int, format string, args ...any) {
	panic(&ir.Error{Pos: ir.Pos{File: file, Line: line}, Err: fmt.Errorf(format, args...)})
}

// group returns the nodes up to the bracket that closes opener, or up to the end at depth 0.
func (s *scanner) group(opener node, depth int) (list nodes) {
	if depth > MaxDepth {
		failAt(s.file, s.line, "brackets nest more than %d deep", MaxDepth)
	}
	for s.skipSpace(); s.at < len(s.text); s.skipSpace() {
		c := s.text[s.at]
		if closes := strings.IndexByte(")]}>", c); closes >= 0 {
			if opener.kind != "([{<"[closes] {
				failAt(s.file, s.line, "unexpected %q", c)
			}
			s.at, s.first = s.at+1, false
			return list
		}
		n := s.token()
		if strings.IndexByte("([{<", n.kind) >= 0 {
			n.kids = s.group(n, depth+1)
		} else if n.kind == wordNode && strings.HasPrefix(s.text[s.at:], "<") {
			n.kids = s.group(s.token(), depth+1)
		}
		list = append(list, n)
	}
	if depth > 0 {
		failAt(s.file, opener.line, "%q is never closed", opener.kind)
	}
	return list
}

func (s *scanner) skipSpace() {
	for comment := false; s.at < len(s.text); s.at++ {
		switch c := s.text[s.at]; {
		case c == '\n':
			s.line, s.first, comment = s.line+1, true, false
		case strings.HasPrefix(s.text[s.at:], "//"):
			comment = true
		case !comment && c != ' ' && c != '\t':
			return
		}
	}
}

func (s *scanner) token() node {
	start := s.at
	n := node{kind: s.text[start], first: s.first, line: s.line}
	s.first = false
	switch {
	case n.kind == stringNode:
		n.text = s.quoted()
		return n
	case strings.HasPrefix(s.text[start:], "->"):
		s.at += 2
	case strings.IndexByte("([{<,:=", n.kind) >= 0:
		s.at++
	case n.kind == valueNode || s.inWord():
		for s.at++; s.at < len(s.text) && s.inWord(); {
			s.at++
		}
		if n.kind != valueNode {
			n.kind = wordNode
		}
	default:
		failAt(s.file, s.line, "unexpected %+q: this is not the text form of MLIR", s.text[start:start+1])
	}
	n.text = s.text[start:s.at]
	return n
}

func (s *scanner) inWord() bool {
	c := s.text[s.at]
	return 'a' <= c|0x20 && c|0x20 <= 'z' || '0' <= c && c <= '9' ||
		strings.IndexByte("_.$?*!#@^+-", c) >= 0 && !strings.HasPrefix(s.text[s.at:], "->")
}

func (s *scanner) quoted() string {
	var text []byte
	for s.at++; s.at+1 < len(s.text) && s.text[s.at] != '"' && s.text[s.at] != '\n'; s.at++ {
		c := s.text[s.at]
		if c == '\\' {
			s.at++
			if i := strings.IndexByte(`nt"\`, s.text[s.at]); i >= 0 {
				c = "\n\t\"\\"[i]
			} else if code, err := hex.DecodeString(s.text[s.at:min(s.at+2, len(s.text))]); err == nil {
				c, s.at = code[0], s.at+1
			} else {
				failAt(s.file, s.line, "a string has an unknown escape")
			}
		}
		text = append(text, c)
	}
	if !strings.HasPrefix(s.text[s.at:], `"`) {
		failAt(s.file, s.line, "a string is never closed")
	}
	s.at++
	return string(text)
}
