package ir

import (
	"github.com/opkiln/opkiln/ascend/api"
	"github.com/opkiln/opkiln/ascend/api/table"
	"github.com/opkiln/opkiln/tensor"
)

// EnumOf returns the type of an enumeration's values.
func EnumOf(record *table.Type) Type {
	return Type{Kind: EnumKind, Name: record.Name, Elem: tensor.Int64, API: record}
}

// Enumerator returns e as a constant.
func Enumerator(e api.Enum) *Value { return &Value{Type: EnumOf(e.Type()), Bits: uint64(e.Int())} }

var leafTypes = [...]tensor.DType{
	table.Bool: tensor.Bool, table.U8: tensor.Uint8, table.U16: tensor.Uint16, table.U32: tensor.Uint32, table.U64: tensor.Uint64,
	table.I8: tensor.Int8, table.I16: tensor.Int16, table.I32: tensor.Int32, table.I64: tensor.Int64, table.Half: tensor.Float16, table.F32: tensor.Float32,
	table.Handle: tensor.Uint64,
}

// StructOf returns the type of a parameter struct, whose fields are the record's
// Leaves. elem is its template argument, if it has one.
func StructOf(record *table.Type, elem tensor.DType) Type {
	t := Type{Kind: StructKind, Name: record.Name, API: record, Fields: make([]Field, len(record.Leaves))}
	if record.Template != nil {
		t.Elem = elem
	}
	for i, leaf := range record.Leaves {
		f := Field{Name: leaf.Path, Default: uint64(leaf.Default)}
		switch {
		case leaf.Enum != nil:
			f.Type = EnumOf(leaf.Enum)
		case leaf.Scalar == table.Tensor:
			f.Type = Type{Kind: LocalKind, Elem: elem}
		case leaf.Scalar == table.Element:
			f.Type = ScalarOf(elem)
		default:
			f.Type = ScalarOf(leafTypes[leaf.Scalar])
		}
		if IsFloat(f.Type.Elem) {
			f.Default = FloatBits(f.Type.Elem, float64(leaf.Default))
		}
		t.Fields[i] = f
	}
	return t
}
