package opinfo

import (
	"cmp"
	"fmt"
)

// A Rule is a kind of finding.
type Rule string

// The rules.
const (
	UnequalLists  Rule = "unequal-lists"
	StraySpace    Rule = "stray-space"
	Spelling      Rule = "spelling"
	UnknownDType  Rule = "unknown-dtype"
	UnknownFormat Rule = "unknown-format"
	RepeatedRow   Rule = "repeated-row"
	RepeatedEntry Rule = "repeated-entry"
	RepeatedKey   Rule = "repeated-key"
	Numbering     Rule = "numbering"
	BadDefault    Rule = "bad-default"
	BadValue      Rule = "bad-value"
	MissingKey    Rule = "missing-key"
	Comment       Rule = "comment"
)

// Rules lists them.
var Rules = []Rule{UnequalLists, StraySpace, Spelling, UnknownDType, UnknownFormat, RepeatedRow, RepeatedEntry, RepeatedKey, Numbering, BadDefault, BadValue, MissingKey, Comment}

// A Finding is a fault in a registry that could still be read.
type Finding struct {
	Path    string `json:"file"`
	Line    int    `json:"line"`
	Op      string `json:"op,omitempty"`
	Rule    Rule   `json:"rule"`
	Message string `json:"message"`
	unread  bool   // the model does not hold the faulty text
}

func (f Finding) String() string {
	if f.Op != "" {
		f.Message = fmt.Sprintf("%.80s: %s", f.Op, f.Message)
	}
	return fmt.Sprintf("%s:%d: %s [%s]", f.Path, f.Line, f.Message, f.Rule)
}

func (e *Entry) flaw(line int, rule Rule, format string, args ...any) {
	e.flaws = append(e.flaws, Finding{Line: cmp.Or(line, e.Line), Rule: rule, Message: fmt.Sprintf(format, args...)})
}

// unread is flaw for text that the reader had to pass over.
func (e *Entry) unread(line int, rule Rule, format string, args ...any) {
	e.flaw(line, rule, format, args...)
	e.flaws[len(e.flaws)-1].unread = true
}
