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
	for _, c := range text {
		if class[c] != word {
			return nil, false
		}
	}
	return text, true
}

// plainNumber parses the spellings on which strconv and protobuf agree.
func plainNumber(f field, token []byte) (uint64, bool) {
	digits := bytes.TrimPrefix(token, []byte("-"))
	switch {
	case len(digits) == 0:
		return 0, false
	case f == valueF && string(digits) == "nan": // C prints a sign, which means nothing
		return floatWord(math.NaN()), true
	case f == valueF && string(digits) == "inf":
	case digits[0] < '0' || digits[0] > '9', digits[0] == '0' && len(digits) > 1 && digits[1] != '.':
		return 0, false
	}
	switch f {
	case valueF:
		// Protobuf rounds twice, by way of float64.
		x, err := strconv.ParseFloat(string(token), 64)
		return floatWord(x), err == nil && bytes.IndexByte(token, '_') < 0
	case valueI, valueL:
		i, err := strconv.ParseInt(string(token), 10, 64)
		return uint64(i), err == nil && f.normalize(uint64(i)) == uint64(i)
	default:
		u, err := strconv.ParseUint(string(token), 10, 64)
		return u, err == nil && f.normalize(u) == u
	}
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
