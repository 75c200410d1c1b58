package tensor

import (
	"fmt"
	"slices"
	"strings"

	"github.com/opkiln/opkiln/tensor/numfmt"
)

// A DType is the type of a tensor's elements.
type DType uint8

// The element types. Operators only move those from Int31 on; Cast knows all that have a Format.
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
	Int4x2 // two 4-bit integers in a byte, which a shape counts as one element
	Int8Q16
	HiFloat8
	Float4E2M1x2 // packed like Int4x2, as is the next
	Float4E1M2x2
)

var dtypes = [...]struct {
	name    string
	size    int
	format  numfmt.Format
	aliases string
}{
	Invalid:      {"invalid", 0, 0, ""},
	Bool:         {"bool", 1, 0, "bool_"},
	Int8:         {"int8", 1, numfmt.S8, "s8 qint8"},
	Int16:        {"int16", 2, numfmt.S16, "s16 qint16"},
	Int32:        {"int32", 4, numfmt.S32, "s32 qint32"},
	Int64:        {"int64", 8, numfmt.S64, "s64"},
	Uint8:        {"uint8", 1, numfmt.U8, "u8 quint8"},
	Uint16:       {"uint16", 2, numfmt.U16, "u16 quint16"},
	Uint32:       {"uint32", 4, numfmt.U32, "u32"},
	Uint64:       {"uint64", 8, numfmt.U64, "u64"},
	Float16:      {"float16", 2, numfmt.F16, "half fp16 f16"},
	BFloat16:     {"bfloat16", 2, numfmt.BF16, "bf16"},
	Float32:      {"float32", 4, numfmt.F32, "float single fp32 f32"},
	Float64:      {"float64", 8, numfmt.F64, "double fp64 f64"},
	Complex32:    {"complex32", 4, numfmt.F16, "complex_half"},
	Complex64:    {"complex64", 8, numfmt.F32, "complex_float"},
	Complex128:   {"complex128", 16, numfmt.F64, "complex_double"},
	Int31:        {"int31", 4, 0, ""},
	Float8E4M3FN: {"float8_e4m3fn", 1, numfmt.E4M3FN, "fp8_e4m3fn e4m3fn f8_e4m3"},
	Float8E5M2:   {"float8_e5m2", 1, numfmt.E5M2, "fp8_e5m2 e5m2 f8_e5m2"},
	Float8E8M0:   {"float8_e8m0fnu", 1, numfmt.E8M0, "float8_e8m0 fp8_e8m0 e8m0 f8_e8m0"},
	Int4x2:       {"int4x2", 1, numfmt.S4, "int4 int4b s4"},
	Int8Q16:      {"int8_q1_6", 1, 0, ""},
	HiFloat8:     {"hifloat8", 1, numfmt.HiF8, "hif8"},
	Float4E2M1x2: {"float4_e2m1fn_x2", 1, numfmt.E2M1, "float4_e2m1fn float4_e2m1 fp4x2_e2m1 fp4_e2m1 e2m1"},
	Float4E1M2x2: {"float4_e1m2_x2", 1, numfmt.E1M2, "float4_e1m2 fp4x2_e1m2 fp4_e1m2 e1m2"},
}

// ParseDType returns the type of a name in NumPy, ml_dtypes, PyTorch, Ascend C, CANN or MLU-OPS, in
// any letter case: float16, half, fp16, DT_FLOAT16 and DTYPE_HALF are one type. As in C, float is
// Float32. The names of 4-bit numbers give the packed types.
func ParseDType(name string) (DType, error) {
	bare := strings.TrimSuffix(strings.ToLower(strings.TrimSpace(name)), "_t")
	for _, prefix := range []string{"dtype_", "dt_", "acl_", "torch."} {
		bare = strings.TrimPrefix(bare, prefix)
	}
	for d := Bool; int(d) < len(dtypes); d++ {
		if bare == dtypes[d].name || slices.Contains(strings.Fields(dtypes[d].aliases), bare) {
			return d, nil
		}
	}
	return Invalid, fmt.Errorf("unknown dtype %.40q; expected a name such as float32, bfloat16 or int8", name)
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

// Format returns the format of the numbers in an element, or 0 for Bool, Int31 and Int8Q16.
func (d DType) Format() numfmt.Format {
	if int(d) >= len(dtypes) {
		return 0
	}
	return dtypes[d].format
}

// IsPacked reports whether an element is a byte that holds two 4-bit numbers.
func (d DType) IsPacked() bool { return d.Format().Bits() == 4 }

// IsInteger reports whether d is one of Int8 to Uint64.
func (d DType) IsInteger() bool { return Int8 <= d && d <= Uint64 }

// IsFloat reports whether d is one of Float16 to Float64.
func (d DType) IsFloat() bool { return Float16 <= d && d <= Float64 }

// IsComplex reports whether an element is a real part followed by an imaginary one.
func (d DType) IsComplex() bool { return Complex32 <= d && d <= Complex128 }

// IsNumeric reports whether operators compute on the type, and Convert takes it.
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
