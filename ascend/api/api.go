package api

import "github.com/opkiln/opkiln/ascend/api/table"

// Value is the content of a field: a Go number, bool or enum, or a scalar or tensor of the kernel being built.
// Nil stands for the field's default.
type Value = any

// Params is any parameter struct.
type Params interface {
	// Type returns the struct's record.
	Type() *table.Type
	// Values returns one value for each of the record's Leaves, in their order.
	Values() []Value
}

// Enum is a value of any enum.
type Enum interface {
	// Type returns the enum's record.
	Type() *table.Type
	// Int returns the vendor's number for the value.
	Int() int64
	// String returns the vendor's name for the value.
	String() string
}
