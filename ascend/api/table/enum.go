package table

import (
	"fmt"
	"strings"
)

// Enumerator is a named value of an enum.
type Enumerator struct {
	Name   string // in C++, to follow the enum's Scope
	GoName string
	Value  int64
	Chips  Chips

	// MLIR is the keyword in the dialect's custom syntax, and MLIRValue the number in an attribute dictionary. The
	// keyword is empty if the dialect has no attribute for the enum, or lacks this enumerator.
	MLIR      string
	MLIRValue int64
}

// Enumerator returns the enumerator with this value.
func (t *Type) Enumerator(value int64) (Enumerator, bool) {
	return find(t.Enumerators, func(e Enumerator) bool { return e.Value == value })
}

// Spell returns the name of an enum's value, or the form Type(3) if it has none.
func (t *Type) Spell(value int64) string {
	if e, ok := t.Enumerator(value); ok {
		return e.Name
	}
	return fmt.Sprintf("%s(%d)", t.Name, value)
}

// spellings has the words of enumerators that the rule in camel would get wrong.
var spellings = map[string]string{
	"VECIN": "VecIn", "VECOUT": "VecOut", "VECCALC": "VecCalc", "FIXBUF": "FixBuf", "CMPMASK": "CmpMask", "NOCLIP": "NoClip",
	"CACHELINE": "CacheLine", "NO": "No", "TSCM": "TSCM", "SPM": "SPM", "SPR": "SPR", "DDR": "DDR", "VDEQ": "VDeq",
	"DEQ8": "Deq8", "VDEQ8": "VDeq8", "DEQ16": "Deq16", "VDEQ16": "VDeq16", "BSNGD": "BSNGD", "SBNGD": "SBNGD",
}

// camel turns an enumerator's name into Go's style. Short words, words with digits and orders of axes stay as they are.
func camel(name string) string {
	var b strings.Builder
	for word := range strings.SplitSeq(name, "_") {
		switch {
		case spellings[word] != "":
			word = spellings[word]
		case len(word) <= 2, strings.ContainsAny(word, "0123456789"), strings.Trim(word, "NCDHWT") == "", word != strings.ToUpper(word):
		default:
			word = title(strings.ToLower(word))
		}
		b.WriteString(word)
	}
	return b.String()
}

func title(s string) string { return strings.ToUpper(s[:1]) + s[1:] }
