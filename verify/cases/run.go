package cases

import (
	"bytes"
	"encoding/binary"
	"fmt"
	"math/bits"
)

// Classes of bytes in the text format.
const (
	other = iota
	space
	word // part of a name or a number
	quote
)

var class = func() (table [256]uint8) {
	for c, members := range [...]string{
		space: " \t\r\n",
		word:  "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_+-./",
		quote: `"'`,
	} {
		for _, b := range []byte(members) {
			table[b] = uint8(c)
		}
	}
	return table
}()

// A run is a text's consecutive values of one field: either each after the field's name, or in lists.
// Between one value and the next lies a joint, such as "\n  value_f: " or ", ".
type run struct {
	field     field
	list      bool
	lastJoint []byte // nearly always also the next one
}

// step returns the length of the value that b starts with, without and with its joint.
// It returns zeros unless b goes on to show the start of another value.
func (r *run) step(b []byte) (value, total int) {
	value = tokenLen(b)
	rest := b[value:]
	n := len(r.lastJoint)
	if n == 0 || !startsToken(rest, n) || !bytes.Equal(rest[:n], r.lastJoint) {
		if n = r.jointLen(rest); n == 0 || !startsToken(rest, n) {
			return 0, 0
		}
		r.lastJoint = rest[:n]
	}
	if value == 0 {
		return 0, 0
	}
	return value, value + n
}

// jointLen returns the length of the joint that b starts with, or 0.
func (r *run) jointLen(b []byte) int {
	i := skipBlank(b, 0)
	var ok bool
	if r.list {
		if i, ok = accept(b, i, ','); ok {
			return i
		}
		if i, ok = accept(b, i, ']'); !ok {
			return 0
		}
	}
	if i, ok = accept(b, i, ','); !ok {
		i, _ = accept(b, i, ';')
	}
	rest, ok := bytes.CutPrefix(b[i:], []byte(r.field.String()))
	if n, list := opening(rest); ok && n > 0 && list == r.list {
		return len(b) - len(rest) + n
	}
	return 0
}

// decode appends to b the values in raw, which starts at the given line.
func (r run) decode(raw []byte, line int, b *batch) error {
	for i := 0; ; {
		value, total := r.step(raw[i:])
		if total == 0 {
			return nil
		}
		if token := raw[i : i+value]; !b.appendToken(r.field, token) {
			return &lineError{line + bytes.Count(raw[:i], newline), fmt.Errorf("%s: %.40s is not a valid %s", r.field, token, r.field.kind())}
		}
		i += total
	}
}

// opening returns the length of what leads from a field's name to its first value, or 0.
func opening(b []byte) (n int, list bool) {
	n, ok := accept(b, skipBlank(b, 0), ':')
	if n, list = accept(b, n, '['); !ok || !startsToken(b, n) {
		return 0, false
	}
	return n, list
}

// accept moves from b[i] past c, if it is there, and past the blank after it.
func accept(b []byte, i int, c byte) (int, bool) {
	if i < len(b) && b[i] == c {
		return skipBlank(b, i+1), true
	}
	return i, false
}

// skipBlank moves from b[i] past white space and comments.
func skipBlank(b []byte, i int) int {
	for comment := false; i < len(b); i++ {
		comment = b[i] == '#' || comment && b[i] != '\n'
		if !comment && class[b[i]] != space {
			break
		}
	}
	return i
}

func startsToken(b []byte, i int) bool { return i < len(b) && class[b[i]] >= word }

// tokenLen returns the length of the word or the whole quoted string that b starts with, or 0.
func tokenLen(b []byte) int {
	if len(b) > 0 && class[b[0]] == quote {
		return quotedLen(b)
	}
	i := 0
	if len(b) >= 16 {
		i = prefixLen(outside(binary.LittleEndian.Uint64(b), '-', '9'), outside(binary.LittleEndian.Uint64(b[8:]), '-', '9'))
	}
	for i < len(b) && class[b[i]] == word {
		i++
	}
	return i
}

func quotedLen(b []byte) int {
	const lower = 0x20 * eachByte // moves the backslash past 'z', and no quote or newline up to '0'
	i := 1
	if len(b) > 16 {
		i += prefixLen(outside(binary.LittleEndian.Uint64(b[1:])|lower, '0', 'z'), outside(binary.LittleEndian.Uint64(b[9:])|lower, '0', 'z'))
	}
	for ; i < len(b) && b[i] != '\n'; i++ {
		switch b[i] {
		case b[0]:
			return i + 1
		case '\\':
			i++
		}
	}
	return 0
}

// Values vary in length, so a loop over their bytes ends in a mispredicted branch.
// outside and prefixLen measure 16 bytes without any.
const eachByte = 0x0101010101010101

// outside sets the top bit of the first byte of x that is not within lo and hi, and of none before it.
func outside(x, lo, hi uint64) uint64 {
	return (x | (x - lo*eachByte) | (x + (0x7f-hi)*eachByte)) & (0x80 * eachByte)
}

// prefixLen counts the bytes of two words up to the first that is marked.
func prefixLen(first, second uint64) int {
	n := bits.TrailingZeros64(first) >> 3
	return n + (bits.TrailingZeros64(second)>>3)&-(n>>3)
}
