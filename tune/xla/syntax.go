package xla

import (
	"errors"
	"fmt"
	"math"
	"regexp"
	"slices"
	"strconv"
	"strings"
)

const (
	maxDefinition = 1 << 10 // bytes from the start of a line to its shape
	maxShapeText  = 1 << 9
	maxExtent     = math.MaxInt32 // of an axis, a stride or a pad
)

var (
	comment       = regexp.MustCompile(`^(?:\s|/\*[^*]*\*/|//.*)*`)
	attributeName = regexp.MustCompile(`^([\w-]+)\s*=\s*`)
)

func skipSpace(text string) string { return text[len(comment.FindString(text)):] }

// splitInstruction reads "operand, operand), name=value, name=value", and ignores what follows.
func splitInstruction(text string) (operands []string, attributes map[string]string, err error) {
	for closed := false; !closed; text = text[1:] {
		var operand string
		if operand, text, err = cutValue(skipSpace(text), ",)"); err != nil || text == "" {
			return nil, nil, errors.New("the list of operands does not end")
		}
		operands, closed = append(operands, strings.TrimSpace(operand)), text[0] == ')'
	}
	attributes = map[string]string{}
	for text = skipSpace(text); strings.HasPrefix(text, ","); text = skipSpace(text) {
		text = skipSpace(text[1:])
		name := attributeName.FindStringSubmatch(text)
		if name == nil {
			return nil, nil, fmt.Errorf("found %.24q, expected an attribute", text)
		}
		if attributes[name[1]], text, err = cutValue(text[len(name[0]):], ", \t\r\n}"); err != nil {
			return nil, nil, fmt.Errorf("%.40s: %w", name[1], err)
		}
	}
	return operands, attributes, nil
}

// cutValue splits text before the first of the given bytes that is outside all brackets and strings.
func cutValue(text, ends string) (value, rest string, err error) {
	depth, quoted := 0, false
	for i := 0; i < len(text); i++ {
		switch b := text[i]; {
		case quoted && b == '\\':
			i++
		case b == '"':
			quoted = !quoted
		case quoted:
		case depth == 0 && strings.IndexByte(ends, b) >= 0:
			return text[:i], text[i:], nil
		case b == '(' || b == '[' || b == '{':
			depth++
		case b == ')' || b == ']' || b == '}':
			depth--
		}
	}
	if depth != 0 || quoted {
		return "", "", errors.New("a bracket or a string does not end")
	}
	return text, "", nil
}

// A layout may go on after a colon, with tiles and a memory space. Bounded axes are written <=N.
var arrayShape = regexp.MustCompile(`^([a-z]\w*)\[([^\]]*)\](?:\{([^:}]*))?`)

// parseShape reads the array shape that text starts with.
func parseShape(text string) (s Shape, err error) {
	m := arrayShape.FindStringSubmatch(text[:min(len(text), maxShapeText)])
	if m == nil {
		return s, fmt.Errorf("found %.24q, expected a shape such as f32[8,3]{1,0}", text)
	}
	s.Element = m[1]
	if s.Dims, err = numbers(strings.ReplaceAll(m[2], "<=", ""), ",", 0); err != nil {
		return s, err
	}
	axes := make([]int, len(s.Dims))
	for i := range axes {
		axes[i] = i
	}
	if m[3] == "" {
		slices.Reverse(axes)
		s.Layout = axes
	} else if s.Layout, err = numbers(m[3], ",", 0); err == nil && !slices.Equal(slices.Sorted(slices.Values(s.Layout)), axes) {
		err = fmt.Errorf("the layout %v is not a permutation of %d axes", s.Layout, len(axes))
	}
	return s, err
}

func numbers(text, separator string, least int) (list []int, err error) {
	if text == "" {
		return nil, nil
	}
	for item := range strings.SplitSeq(text, separator) {
		n, err := strconv.Atoi(strings.TrimSpace(item))
		if err != nil || n < least || n > maxExtent {
			return nil, fmt.Errorf("found %.24q, expected a number from %d to %d", item, least, maxExtent)
		}
		list = append(list, n)
	}
	return list, nil
}

// parseWindow reads {size=3x3 stride=2x2 pad=0_1x0_1 lhs_dilate=1x1 rhs_dilate=1x1 rhs_reversal=0x0}.
// It drops the reversal: on random data, a flipped filter is the same problem.
func parseWindow(text string) (window []WindowAxis, err error) {
	fields := map[string][]int{}
	for field := range strings.FieldsSeq(strings.Trim(text, "{}")) {
		name, value, _ := strings.Cut(field, "=")
		least, known := map[string]int{"size": 1, "stride": 1, "lhs_dilate": 1, "rhs_dilate": 1, "rhs_reversal": 0, "pad": -maxExtent}[name]
		if !known {
			return nil, fmt.Errorf("unknown field %.24q", name)
		}
		if fields[name], err = numbers(strings.ReplaceAll(value, "_", "x"), "x", least); err != nil {
			return nil, fmt.Errorf("%s: %w", name, err)
		}
	}
	rank := len(fields["size"])
	field := func(name string, count, fallback int) []int {
		if values := fields[name]; len(values) == count {
			return values
		} else if values != nil {
			err = fmt.Errorf("%s has %d numbers, expected %d", name, len(values), count)
		}
		return slices.Repeat([]int{fallback}, count)
	}
	stride, pad, lhs, rhs := field("stride", rank, 1), field("pad", 2*rank, 0), field("lhs_dilate", rank, 1), field("rhs_dilate", rank, 1)
	for i, size := range fields["size"] {
		window = append(window, WindowAxis{size, stride[i], pad[2*i], pad[2*i+1], lhs[i], rhs[i]})
	}
	return window, err
}
