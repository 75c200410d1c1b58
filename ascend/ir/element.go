package ir

import (
	"reflect"

	"github.com/opkiln/opkiln/tensor"
	"github.com/opkiln/opkiln/tensor/numfmt"
)

// The elements that only conversions and the cube unit take.
type (
	// Int4 is a byte of two signed integers, the first in its low half.
	Int4 uint8
	// Float4E2M1 is a byte of two floats with two bits of exponent.
	Float4E2M1 uint8
	// Float4E1M2 is a byte of two floats with one bit of exponent.
	Float4E1M2 uint8
	// Float8E4M3 is a float with four bits of exponent, and no infinity.
	Float8E4M3 uint8
	// Float8E5M2 is a float with five bits of exponent.
	Float8E5M2 uint8
	// HiFloat8 is a float whose precision tapers away from 1.
	HiFloat8 uint8
)

// Narrow is an element that Go has no type for.
type Narrow interface {
	Int4 | Float4E2M1 | Float4E1M2 | Float8E4M3 | Float8E5M2 | HiFloat8
}

// DTypeOf returns the type of such elements, or tensor.Invalid if no kernel takes them.
func DTypeOf[E tensor.Element | Narrow]() tensor.DType { return elementTypes[reflect.TypeFor[E]()] }

var elementTypes = map[reflect.Type]tensor.DType{
	reflect.TypeFor[bool]():            tensor.Bool,
	reflect.TypeFor[int8]():            tensor.Int8,
	reflect.TypeFor[int16]():           tensor.Int16,
	reflect.TypeFor[int32]():           tensor.Int32,
	reflect.TypeFor[int64]():           tensor.Int64,
	reflect.TypeFor[uint8]():           tensor.Uint8,
	reflect.TypeFor[uint16]():          tensor.Uint16,
	reflect.TypeFor[uint32]():          tensor.Uint32,
	reflect.TypeFor[uint64]():          tensor.Uint64,
	reflect.TypeFor[float32]():         tensor.Float32,
	reflect.TypeFor[numfmt.Float16]():  tensor.Float16,
	reflect.TypeFor[numfmt.BFloat16](): tensor.BFloat16,
	reflect.TypeFor[Int4]():            tensor.Int4x2,
	reflect.TypeFor[Float4E2M1]():      tensor.Float4E2M1x2,
	reflect.TypeFor[Float4E1M2]():      tensor.Float4E1M2x2,
	reflect.TypeFor[Float8E4M3]():      tensor.Float8E4M3FN,
	reflect.TypeFor[Float8E5M2]():      tensor.Float8E5M2,
	reflect.TypeFor[HiFloat8]():        tensor.HiFloat8,
}
