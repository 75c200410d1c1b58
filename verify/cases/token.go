package cases

import (
	"bytes"
	"math"
	"strconv"

	"google.golang.org/protobuf/encoding/prototext"

	"github.com/opkiln/opkiln/verify/cases/schema"
)

// appendToken appends a value in text form, and reports whether it is valid for the field.
func (b *batch) appendToken(f field, token []byte) bool {
	if f == valueH {
		if text, ok := plainString(token); ok {
			b.texts = append(b.texts, text)
			return true
		}
	} else if w, ok := plainNumber(f, token); ok {
		b.words = append(b.words, w)
		return true
	}
	// Octal, hexadecimal, suffixes and escapes are rare enough to leave to the library.
	var t schema.Tensor
	if (prototext.UnmarshalOptions{AllowPartial: true}).Unmarshal(append([]byte(f.String()+":"), token...), &t) != nil {
		return false
	}
	b.appendList(f, t.ProtoReflect().Get(f.descriptor()).List())
	return true
}

func plainString(token []byte) ([]byte, bool) {
	if class[token[0]] != quote {
		return nil, false
	}
	text := token[1 : len(token)-1]
	classes := uint8(0)
	for _, c := range text {
		classes |= class[c] ^ word
	}
	return text, classes == 0
}

// plainNumber parses the usual spellings of a number, and reports false for all others.
func plainNumber(f field, token []byte) (uint64, bool) {
	var minus uint64 // as a number, since a branch on random signs is slow
	if token[0] == '-' {
		minus = 1
	}
	digits := token[minus:]
	switch {
	case len(digits) == 0:
		return 0, false
	case digits[0]-'0' > 9:
		return nonFinite(f, digits, minus)
	case len(digits) > 1 && digits[1] != '.' && digits[0] == '0': // octal or hexadecimal
		return 0, false
	}
	magnitude, decimals, ok := decimal(digits)
	switch f {
	case valueF:
		// The quotient is within two steps of the nearest float64, by way of which protobuf rounds.
		// That only matters next to a midpoint between two float32.
		const dropped, midpoint = 1<<29 - 1, 1 << 28
		if x := float64(magnitude) / math.Pow10(max(decimals, 0)); ok && math.Float64bits(x)&dropped-(midpoint-4) > 8 {
			return floatWord(x) | minus<<31, true
		}
		x, err := strconv.ParseFloat(string(token), 64)
		return floatWord(x), err == nil && bytes.IndexByte(token, '_') < 0
	case valueI, valueL:
		w := (magnitude ^ -minus) + minus
		return w, ok && decimals < 0 && magnitude < 1<<63 && f.normalize(w) == w
	default:
		return magnitude, ok && decimals < 0 && minus == 0 && f.normalize(magnitude) == magnitude
	}
}

func nonFinite(f field, name []byte, minus uint64) (uint64, bool) {
	if string(name) == "nan" { // C prints a sign, which means nothing
		return floatWord(math.NaN()), f == valueF
	}
	return floatWord(math.Inf(1)) | minus<<31, f == valueF && string(name) == "inf"
}

// decimal parses digits with at most one point. It returns them as an integer, and how many follow
// the point, or -1 without one.
func decimal(text []byte) (digits uint64, decimals int, ok bool) {
	decimals = -1
	for i, c := range text {
		switch d := uint64(c - '0'); {
		case d <= 9 && digits < math.MaxUint64/10:
			digits = 10*digits + d
		case c == '.' && decimals < 0:
			decimals = len(text) - 1 - i
		default:
			return 0, 0, false
		}
	}
	return digits, decimals, decimals <= 22 // higher powers of ten are inexact
}

// hexBits parses one string of value_h.
func hexBits(text []byte) (uint64, bool) {
	if len(text) > 2 && text[0] == '0' && text[1]|0x20 == 'x' {
		text = text[2:]
	}
	var bits, faults uint64
	for _, c := range text {
		digit := uint64(hexDigit[c])
		faults |= bits>>60 | digit>>4
		bits = bits<<4 | digit
	}
	return bits, faults == 0 && len(text) > 0
}

// hexDigit maps a byte to its value, or to 16. A table spares random digits a mispredicted branch each.
var hexDigit = func() (table [256]uint8) {
	for c := range table {
		table[c] = 16
	}
	for i := range uint8(16) {
		table["0123456789abcdef"[i]], table["0123456789ABCDEF"[i]] = i, i
	}
	return table
}()
