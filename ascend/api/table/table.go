// Package table describes each type of the Ascend C API once. The Go types of package api are generated from these
// records, and the C++ and MLIR spellings are read from them.
//
// Records are made at their first use, and shared: do not change them. Fields and constructors are those of the headers for
// Atlas A2; on Ascend 950 a few structs have more fields, or wider ones.
package table

import (
	"fmt"
	"slices"
	"strings"
	"sync"
)

// Kind says how values of a type are made.
type Kind uint8

const (
	// Enum has Enumerators.
	Enum Kind = iota
	// Struct has Fields, which are set by one of its constructors (Forms) or by assignment.
	Struct
	// Aggregate has Fields, in the order of its members, and no constructor.
	Aggregate
	// Class has behaviour of its own, which package ascend provides.
	Class
)

func (k Kind) String() string { return [...]string{"enum", "struct", "aggregate", "class"}[k] }

// Type is the record of one type.
type Type struct {
	Name     string // in Go
	Cpp      string // in C++, with its namespace and without template arguments
	Mnemonic string // follows "!ascendc." in MLIR; empty if the dialect has no such type
	Kind     Kind
	Doc      string // completes a sentence that starts with Name
	Chips    Chips  // those with a call that takes the type

	Template       []string // the C++ template's parameters; a struct has at most T, the element type
	MLIRParameters bool     // whether the MLIR type, too, has parameters in angle brackets

	Fields  []Field
	Leaves  []Leaf     // the fields, with arrays and nested structs flattened
	Forms   [][]string // for each constructor, the fields that it takes; an empty form is the default constructor
	Presets []Preset

	Enumerators []Enumerator
	Scope       string // what precedes an enumerator's name in C++

	Gaps []Gap
}

// A Gap is behaviour that the vendor leaves undocumented, and which is therefore emitted but not simulated.
type Gap struct {
	Parts  []string // fields or enumerators, in C++; none for the whole type
	Reason string
}

// Preset is a constant of a struct type that the headers define.
type Preset struct {
	Name   string           // in Go
	Cpp    string           // with its namespace
	Values map[string]int64 // by field, where they are not the defaults
}

// Chips is a set of chip families.
type Chips uint8

const (
	// Atlas310P is the inference series, __NPU_ARCH__ 2002.
	Atlas310P Chips = 1 << iota
	// AtlasA2 is the A2 and A3 series, __NPU_ARCH__ 2201.
	AtlasA2
	// Ascend950 is the 950 series, __NPU_ARCH__ 3510.
	Ascend950
	// Atlas200I is the 200I/500 A2, __NPU_ARCH__ 3002. It marks only what that has beyond Atlas A2.
	Atlas200I

	// AllChips holds every family that is described in full.
	AllChips = Atlas310P | AtlasA2 | Ascend950

	sinceA2 = AtlasA2 | Ascend950
	untilA2 = Atlas310P | AtlasA2
	noChips = 0
)

// Has reports whether every family of other is in c.
func (c Chips) Has(other Chips) bool { return c&other == other }

func (c Chips) String() string {
	var names []string
	for i, name := range []string{"Atlas 310P", "Atlas A2", "Ascend 950", "Atlas 200I/500 A2"} {
		if c.Has(1 << i) {
			names = append(names, name)
		}
	}
	return strings.Join(names, ", ")
}

var all = sync.OnceValue(func() []*Type {
	return slices.Concat(coreTypes(), copyTypes(), vectorTypes(), cubeTypes(), aippTypes(), matmulTypes(), libraryTypes(), formatTypes())
})

var byName = sync.OnceValue(func() map[string]*Type {
	records := map[string]*Type{}
	for _, t := range all() {
		records[t.Name] = t
	}
	return records
})

// All returns every record, grouped by the unit that the types serve.
func All() []*Type { return slices.Clone(all()) }

// Named returns the record of the type with this name in Go. The name is the programmer's, so an unknown one panics.
func Named(name string) *Type {
	t := byName()[name]
	if t == nil {
		panic(fmt.Sprintf("table: no type %s", name))
	}
	return t
}

// ByMnemonic returns the record of the MLIR type !ascendc.mnemonic.
func ByMnemonic(mnemonic string) (*Type, bool) {
	return find(all(), func(t *Type) bool { return mnemonic != "" && t.Mnemonic == mnemonic })
}

func find[T any](list []T, match func(T) bool) (found T, ok bool) {
	if i := slices.IndexFunc(list, match); i >= 0 {
		return list[i], true
	}
	return found, false
}
