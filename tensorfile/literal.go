package tensorfile

import (
	"errors"
	"fmt"
	"strconv"
	"strings"
)

// A literal reads the Python expression in a .npy header. Its values are strings, bools, ints,
// []any for tuples and lists, and map[string]any.
type literal struct{ rest string }

const maxLiteralDepth = 16

func (l *literal) skipSpace() { l.rest = strings.TrimLeft(l.rest, " \t\r\n") }

func (l *literal) take(token string) (found bool) {
	l.skipSpace()
	l.rest, found = strings.CutPrefix(l.rest, token)
	return found
}

func (l *literal) expected(what string) error {
	return fmt.Errorf("expected %s at %.20q", what, l.rest)
}

func (l *literal) value(depth int) (any, error) {
	switch {
	case depth > maxLiteralDepth:
		return nil, errors.New("nested too deeply")
	case l.take("{"):
		return l.dict(depth)
	case l.take("("):
		return l.sequence(")", depth)
	case l.take("["):
		return l.sequence("]", depth)
	case l.take("True"):
		return true, nil
	case l.take("False"):
		return false, nil
	case l.take("'"), l.take("u'"):
		return l.text("'")
	case l.take(`"`):
		return l.text(`"`)
	}
	after := strings.TrimLeft(l.rest, "-0123456789")
	n, err := strconv.Atoi(l.rest[:len(l.rest)-len(after)])
	if err != nil {
		return nil, l.expected("a string, a tuple or a number that fits 64 bits")
	}
	l.rest = strings.TrimPrefix(after, "L") // Python 2 marks long integers
	return n, nil
}

func (l *literal) text(quote string) (any, error) {
	text, rest, closed := strings.Cut(l.rest, quote)
	if !closed {
		return nil, l.expected("a string that ends")
	}
	l.rest = rest
	return text, nil
}

// items calls item at each of the comma-separated items before end.
func (l *literal) items(end string, item func() error) error {
	for !l.take(end) {
		if err := item(); err != nil {
			return err
		}
		if !l.take(",") && !strings.HasPrefix(l.rest, end) {
			return l.expected("a comma or " + end)
		}
	}
	return nil
}

func (l *literal) sequence(end string, depth int) (any, error) {
	list := []any{}
	err := l.items(end, func() error {
		v, err := l.value(depth + 1)
		list = append(list, v)
		return err
	})
	return list, err
}

func (l *literal) dict(depth int) (any, error) {
	dict := map[string]any{}
	return dict, l.items("}", func() error {
		key, err := l.value(depth + 1)
		if err != nil {
			return err
		}
		name, isText := key.(string)
		if !isText || !l.take(":") {
			return l.expected("a name and a colon")
		}
		dict[name], err = l.value(depth + 1)
		return err
	})
}
