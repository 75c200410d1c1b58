package table

import (
	"slices"
	"strconv"
	"strings"
)

// This file is the notation in which the records are written. Lists of names are separated by blanks.

func record(kind Kind, name, mnemonic, doc string) *Type {
	return &Type{Name: name, Cpp: "AscendC::" + name, Mnemonic: mnemonic, Kind: kind, Doc: doc, Chips: AllChips}
}

func class(name, mnemonic, doc string) *Type { return record(Class, name, mnemonic, doc) }

func aggregate(name, mnemonic, doc string, groups ...group) *Type {
	return record(Aggregate, name, mnemonic, doc).also(groups...)
}

// structure describes a struct with a default constructor and one that takes these fields.
func structure(name, mnemonic, doc string, groups ...group) *Type {
	return record(Struct, name, mnemonic, doc).form("").longer(groups...)
}

// also adds fields without a constructor for them.
func (t *Type) also(groups ...group) *Type {
	for _, f := range slices.Concat(groups...) {
		leaves := f.leaves()
		f.First, f.Count = len(t.Leaves), len(leaves)
		t.Fields, t.Leaves = append(t.Fields, f), append(t.Leaves, leaves...)
		if slices.ContainsFunc(leaves, func(l Leaf) bool { return l.Scalar == Element || l.Scalar == Tensor }) {
			t.generic("T")
		}
	}
	return t
}

// longer adds fields, and a constructor that takes all fields so far.
func (t *Type) longer(groups ...group) *Type {
	var form []string
	for _, f := range t.also(groups...).Fields {
		form = append(form, f.Name)
	}
	t.Forms = append(t.Forms, form)
	return t
}

func (t *Type) form(fields string) *Type {
	t.Forms = append(t.Forms, strings.Fields(fields))
	return t
}

func (t *Type) noDefaultConstructor() *Type {
	t.Forms = t.Forms[1:]
	return t
}

func (t *Type) generic(parameters string) *Type {
	t.Template = strings.Fields(parameters)
	return t
}

func (t *Type) withMLIRParameters() *Type {
	t.MLIRParameters = true
	return t
}

func (t *Type) on(chips Chips) *Type {
	t.Chips = chips
	return t
}

func (t *Type) cpp(name string) *Type {
	t.Cpp = name
	if t.Kind == Enum {
		t.Scope = name + "::"
	}
	return t
}

// global marks a type that is declared outside the vendor's namespace.
func (t *Type) global() *Type { return t.cpp(t.Name) }

func (t *Type) preset(name, cpp string, values map[string]int64) *Type {
	t.Presets = append(t.Presets, Preset{name, cpp, values})
	return t
}

// undocumented adds a Gap.
func (t *Type) undocumented(parts, reason string) *Type {
	t.Gaps = append(t.Gaps, Gap{strings.Fields(parts), reason})
	return t
}

// unused marks an enum that none of the vendor's calls takes.
func (t *Type) unused(instead string) *Type {
	return t.undocumented("", "none of the vendor's calls takes it, so a kernel has just its number"+instead)
}

// enum describes an enum whose enumerators count up from 0, or from the last "NAME=value". Their Go names start with prefix.
func enum(name, mnemonic, doc, prefix, enumerators string) *Type {
	t := record(Enum, name, mnemonic, doc)
	var value int64
	for word := range strings.FieldsSeq(enumerators) {
		word, number, _ := strings.Cut(word, "=")
		if n, err := strconv.ParseInt(number, 10, 64); err == nil {
			value = n
		}
		t.Enumerators = append(t.Enumerators, Enumerator{Name: word, GoName: prefix + camel(word), Value: value, Chips: AllChips})
		value++
	}
	return t.cpp(t.Cpp)
}

// edit changes the named enumerators, or all of them if none is named.
func (t *Type) edit(names string, change func(*Enumerator)) *Type {
	for i := range t.Enumerators {
		if e := &t.Enumerators[i]; names == "" || slices.Contains(strings.Fields(names), e.Name) {
			change(e)
		}
	}
	return t
}

// upper and lower give an enum an MLIR attribute, whose keywords are the names as they are or in lower case.
func (t *Type) upper() *Type {
	return t.edit("", func(e *Enumerator) { e.MLIR, e.MLIRValue = e.Name, e.Value })
}

func (t *Type) lower() *Type {
	return t.edit("", func(e *Enumerator) { e.MLIR, e.MLIRValue = strings.ToLower(e.Name), e.Value })
}

func (t *Type) notInMLIR(names string) *Type {
	return t.edit(names, func(e *Enumerator) { e.MLIR, e.MLIRValue = "", 0 })
}

func (t *Type) only(chips Chips, names string) *Type {
	return t.edit(names, func(e *Enumerator) { e.Chips = chips })
}

// namedByType puts the type's name in place of each Go name's first word, where calls such as ReduceMax have the plain names.
func (t *Type) namedByType() *Type {
	return t.edit("", func(e *Enumerator) {
		_, rest, _ := strings.Cut(e.Name, "_")
		e.GoName = t.Name + camel(rest)
	})
}

// unscoped marks an enum of the compiler's, whose enumerators are written bare.
func (t *Type) unscoped() *Type {
	t.Scope = ""
	return t
}

// group is a run of fields that share a type and a default.
type group []Field

func (s Scalar) of(names string) group {
	var g group
	for name := range strings.FieldsSeq(names) {
		g = append(g, Field{Name: name, Scalar: s, Arg: s, Chips: AllChips})
	}
	return g
}

// of makes fields of an enum or struct type.
func (t *Type) of(names string) group {
	var s Scalar
	if t.Kind == Enum {
		s = U8
	}
	return s.of(names).edit(func(f *Field) { f.Type = t })
}

func (g group) edit(change func(*Field)) group {
	for i := range g {
		change(&g[i])
	}
	return g
}

func (g group) is(value int64) group     { return g.edit(func(f *Field) { f.Default = value }) }
func (g group) array(n int) group        { return g.edit(func(f *Field) { f.Len = n }) }
func (g group) passedAs(s Scalar) group  { return g.edit(func(f *Field) { f.Arg = s }) }
func (g group) unset() group             { return g.edit(func(f *Field) { f.Unset = true }) }
func (g group) on(chips Chips) group     { return g.edit(func(f *Field) { f.Chips = chips }) }
func (g group) doc(text string) group    { return g.edit(func(f *Field) { f.Doc = text }) }
func (g group) namedBy(enum *Type) group { return g.edit(func(f *Field) { f.Names = enum }) }
