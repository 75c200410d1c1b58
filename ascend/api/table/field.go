package table

import "fmt"

// Scalar is the C type of a single value.
type Scalar uint8

// The scalar types. Fields that hold an enumerator are U8, in which every enumerator fits.
const (
	Bool Scalar = iota + 1
	U8
	U16
	U32
	U64
	I8
	I16
	I32
	I64
	Half
	F32
	Element // the struct's template parameter T
	Tensor  // a LocalTensor<T>
	Handle  // a queue's handle of a buffer
)

var scalars = [...]struct{ cpp, mlir string }{
	Bool: {"bool", "i1"}, U8: {"uint8_t", "ui8"}, U16: {"uint16_t", "ui16"}, U32: {"uint32_t", "ui32"}, U64: {"uint64_t", "ui64"},
	I8: {"int8_t", "i8"}, I16: {"int16_t", "i16"}, I32: {"int32_t", "i32"}, I64: {"int64_t", "i64"}, Half: {"half", "f16"}, F32: {"float", "f32"},
	Element: {cpp: "T"}, Tensor: {cpp: "AscendC::LocalTensor<T>"}, Handle: {cpp: "AscendC::TBufHandle"},
}

// Cpp returns the type in C++.
func (s Scalar) Cpp() string { return scalars[s].cpp }

// MLIR returns the type in MLIR. It is empty for Element, Tensor and Handle.
func (s Scalar) MLIR() string { return scalars[s].mlir }

// Field is a member of a struct or aggregate.
type Field struct {
	Name string // in C++
	Doc  string

	Scalar Scalar // zero for a nested struct
	Arg    Scalar // the type that constructors take it as, which may differ from Scalar
	Type   *Type  // the enum or the nested struct, if it is one
	Names  *Type  // the enum that names the values of a field that C++ declares as a number
	Len    int    // the length of an array, else 0

	Default int64   // every default is a whole number; for Half and F32 this is the value, not its bits
	Preset  *Preset // a nested struct's default, if it is not the struct's own
	Unset   bool    // the header has no initialiser, so emitted code has to set the field
	Chips   Chips   // those on which the field may differ from its default; it can be empty

	First, Count int // its span of the struct's Leaves
}

// GoName returns the field's name in Go.
func (f Field) GoName() string { return title(f.Name) }

// Nested reports whether the field is itself a struct.
func (f Field) Nested() bool { return f.Scalar == 0 }

// Leaf is a single value inside a struct: a scalar field, an element of an array, or a leaf of a nested struct.
type Leaf struct {
	Path    string // in C++, as in "padList[2]" or "swapParams.isSwapRB"
	GoPath  string // in Go, as in "SwapParams.IsSwapRB"
	Scalar  Scalar
	Enum    *Type // nil unless the value is an enumerator
	Default int64
	Chips   Chips
}

// Field returns the field with this name in C++.
func (t *Type) Field(name string) (Field, bool) {
	return find(t.Fields, func(f Field) bool { return f.Name == name })
}

func (f Field) leaves() []Leaf {
	var leaves []Leaf
	if f.Nested() {
		for _, l := range f.Type.Leaves {
			if f.Preset != nil {
				if v, ok := f.Preset.Values[l.Path]; ok {
					l.Default = v
				}
			}
			l.Path, l.GoPath = f.Name+"."+l.Path, f.GoName()+"."+l.GoPath
			leaves = append(leaves, l)
		}
		return leaves
	}
	for i := range max(f.Len, 1) {
		index := ""
		if f.Len > 0 {
			index = fmt.Sprintf("[%d]", i)
		}
		leaves = append(leaves, Leaf{f.Name + index, f.GoName() + index, f.Scalar, f.Type, f.Default, f.Chips})
	}
	return leaves
}
