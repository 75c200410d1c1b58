package ascend

import (
	"github.com/opkiln/opkiln/ascend/ir"
	"github.com/opkiln/opkiln/tensor"
)

// The elements that only conversions and the cube unit take. Of those that lie two to a byte,
// Cast, From, GetSize and the calls that make a tensor count the numbers. Copy them as uint8.
type (
	// Int4 is a byte of two signed integers, the first in its low half.
	Int4 = ir.Int4
	// Float4E2M1 is a byte of two floats with two bits of exponent.
	Float4E2M1 = ir.Float4E2M1
	// Float4E1M2 is a byte of two floats with one bit of exponent.
	Float4E1M2 = ir.Float4E1M2
	// Float8E4M3 is a float with four bits of exponent, and no infinity.
	Float8E4M3 = ir.Float8E4M3
	// Float8E5M2 is a float with five bits of exponent.
	Float8E5M2 = ir.Float8E5M2
	// HiFloat8 is a float whose precision tapers away from 1.
	HiFloat8 = ir.HiFloat8
)

func dtypeOf[T Primitive]() tensor.DType { return ir.DTypeOf[T]() }
