package cases

import (
	"bytes"
	"errors"
	"fmt"
	"regexp"
	"strconv"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
	"google.golang.org/protobuf/encoding/prototext"

	"github.com/opkiln/opkiln/verify/cases/schema"
)

var (
	newline   = []byte{'\n'}
	errLoneCR = errors.New("lines end in a lone CR, which does not end a comment; save the file with LF or CRLF")
)

// A textScanner lifts the first run of each value field out of each tensor, all but the run's last
// value. What remains is valid exactly if the file was, whatever it looks like, and any values that
// remain follow the lifted ones.
type textScanner struct {
	*scanner
	skeleton []byte
	line     int // of the skeleton's end
	lost     int // how many lines the file is ahead of the skeleton
	cuts     []cut
}

// A cut says that, from a line of the skeleton on, the file is ahead by lost lines.
type cut struct{ line, lost int }

func scanText(base *scanner, node *schema.Node) error {
	s := textScanner{scanner: base, line: 1, skeleton: make([]byte, 0, 1024)}
	if s.walk(); s.err != nil {
		return s.err
	}
	text, _, err := transform.Bytes(unicode.BOMOverride(transform.Nop), s.skeleton)
	if err != nil {
		return err
	}
	if err := (prototext.UnmarshalOptions{AllowPartial: true}).Unmarshal(text, node); err != nil {
		return s.locate(err)
	}
	return nil
}

// walk follows just enough of the syntax to know which tensor it is in.
func (s *textScanner) walk() {
	const longestName = 32
	var (
		closer byte   // what ends the current comment or string
		depth  int    // of nested messages
		name   string // the last word outside any message
		tensor *columns
		seen   [numFields]bool
	)
	for b := s.peek(longestName); len(b) > 0; b = s.peek(longestName) {
		n := 1
		switch c := b[0]; {
		case closer != 0:
			switch {
			case c == closer || c == '\n':
				closer = 0
			case c == '\\' && closer != '\n':
				n = min(2, len(b))
			case c == '\r' && closer == '\n' && len(b) > 1 && b[1] > '\r':
				s.err = &lineError{s.line + s.lost, errLoneCR}
			}
		case c == '#':
			closer = '\n'
		case class[c] == quote:
			closer = c
		case c == '{' || c == '<':
			if depth++; depth == 1 {
				tensor, seen = s.beginMessage(name), [numFields]bool{}
			}
		case c == '}' || c == '>':
			depth--
		case class[c] == word:
			n = tokenLen(b)
			if depth == 0 {
				name = string(b[:n])
			} else if f, ok := fieldNamed(b[:n]); ok && depth == 1 && tensor != nil && !seen[f] {
				seen[f] = true
				s.keepText(b[:n])
				s.liftRun(f, &tensor[f])
				continue
			}
		}
		s.keepText(b[:n])
	}
}

func (s *textScanner) beginMessage(name string) *columns {
	for _, r := range []role{input, output} {
		if name == r.String() {
			return s.beginTensor(r)
		}
	}
	return nil
}

func (s *textScanner) keepText(b []byte) {
	s.line += bytes.Count(b, newline)
	s.skeleton = s.keep(s.skeleton, b)
}

// liftRun starts just after the name of a value field.
func (s *textScanner) liftRun(f field, to *column) {
	b := s.peek(windowSize)
	n, list := opening(b)
	if n == 0 {
		return
	}
	s.keepText(b[:n])
	for {
		b = s.peek(windowSize)
		size, count := 0, 0
		for r := (run{field: f, list: list}); ; count++ {
			if _, n = r.step(b[size:]); n == 0 {
				break
			}
			size += n
		}
		if count == 0 {
			break
		}
		line := s.line + s.lost
		s.lost += bytes.Count(b[:size], newline)
		s.lift(to, size, 1, count, func(raw []byte, b *batch) error {
			return run{field: f, list: list}.decode(raw, line, b)
		})
	}
	// A line break keeps what precedes the cut apart from what follows it.
	s.skeleton = append(s.skeleton, '\n')
	s.line++
	s.lost--
	s.cuts = append(s.cuts, cut{s.line, s.lost})
}

// locate turns an error about the skeleton into one about the file.
func (s *textScanner) locate(err error) error {
	match := regexp.MustCompile(`\(line (\d+):\d+\): (.*)`).FindStringSubmatch(err.Error())
	if match == nil {
		return &lineError{s.line + s.lost, errors.New("the file ends inside a field or message")}
	}
	line, _ := strconv.Atoi(match[1])
	lost := 0
	for _, c := range s.cuts {
		if c.line <= line {
			lost = c.lost
		}
	}
	return &lineError{line + lost, fmt.Errorf("%.200s", match[2])}
}
