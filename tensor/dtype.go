package tensor

import (
	"fmt"

	"github.com/opkiln/opkiln/tensor/numfmt"
)

// A DType is the type of a tensor's elements.
type DType uint8

// The element types. Those from Int31 on are only stored and moved.
const (
	Invalid DType = iota
	Bool          // a signed byte; any value but 0 is true
	Int8
	Int16
	Int32
	Int64
	Uint8
	Uint16
	Uint32
	Uint64
	Float16
	BFloat16
	Float32
	Float64
	Complex32 // two Float16
	Complex64
	Complex128
	Int31 // Cambricon's fixed-point type: a plane of low int16 halves, then one of high halves
	Float8E4M3FN
	Float8E5M2
	Float8E8M0
	Int4x2 // two 4-bit integers in a byte
	Int8Q16
)

var dtypes = [...]struct {
	name string
	size int
}{
	Invalid:      {"invalid", 0},
	Bool:         {"bool", 1},
	Int8:         {"int8", 1},
	Int16:        {"int16", 2},
	Int32:        {"int32", 4},
	Int64:        {"int64", 8},
	Uint8:        {"uint8", 1},
	Uint16:       {"uint16", 2},
	Uint32:       {"uint32", 4},
	Uint64:       {"uint64", 8},
	Float16:      {"float16", 2},
	BFloat16:     {"bfloat16", 2},
	Float32:      {"float32", 4},
	Float64:      {"float64", 8},
	Complex32:    {"complex32", 4},
	Complex64:    {"complex64", 8},
	Complex128:   {"complex128", 16},
	Int31:        {"int31", 4},
	Float8E4M3FN: {"float8_e4m3fn", 1},
	Float8E5M2:   {"float8_e5m2", 1},
	Float8E8M0:   {"float8_e8m0fnu", 1},
	Int4x2:       {"int4x2", 1},
	Int8Q16:      {"int8_q1_6", 1},
}

// String returns the type's name in NumPy or ml_dtypes, where it has one.
func (d DType) String() string {
	if int(d) >= len(dtypes) {
		return fmt.Sprintf("dtype(%d)", d)
	}
	return dtypes[d].name
}

// Size returns the bytes per element, or 0 if d is not a valid type.
func (d DType) Size() int {
	if int(d) >= len(dtypes) {
		return 0
	}
	return dtypes[d].size
}

// IsInteger reports whether d is one of Int8 to Uint64.
func (d DType) IsInteger() bool { return Int8 <= d && d <= Uint64 }

// IsFloat reports whether d is one of Float16 to Float64.
func (d DType) IsFloat() bool { return Float16 <= d && d <= Float64 }

// IsComplex reports whether an element is a real part followed by an imaginary one.
func (d DType) IsComplex() bool { return Complex32 <= d && d <= Complex128 }

// IsNumeric reports whether Decode and Encode know the type.
func (d DType) IsNumeric() bool { return Bool <= d && d <= Complex128 }

// Part returns the type of each half of a complex type, and any other type as it is.
func (d DType) Part() DType {
	switch d {
	case Complex32:
		return Float16
	case Complex64:
		return Float32
	case Complex128:
		return Float64
	default:
		return d
	}
}

// Element is a Go type that has a DType.
type Element interface {
	bool | int8 | int16 | int32 | int64 | uint8 | uint16 | uint32 | uint64 |
		numfmt.Float16 | numfmt.BFloat16 | float32 | float64 | complex64 | complex128
}

// DTypeOf returns the DType of T.
func DTypeOf[T Element]() DType {
	switch any((*T)(nil)).(type) {
	case *bool:
		return Bool
	case *int8:
		return Int8
	case *int16:
		return Int16
	case *int32:
		return Int32
	case *int64:
		return Int64
	case *uint8:
		return Uint8
	case *uint16:
		return Uint16
	case *uint32:
		return Uint32
	case *uint64:
		return Uint64
	case *numfmt.Float16:
		return Float16
	case *numfmt.BFloat16:
		return BFloat16
	case *float32:
		return Float32
	case *float64:
		return Float64
	case *complex64:
		return Complex64
	default:
		return Complex128
	}
}
