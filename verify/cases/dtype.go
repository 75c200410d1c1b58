package cases

import (
	"fmt"
	"slices"

	"github.com/opkiln/opkiln/tensor"
	"github.com/opkiln/opkiln/verify/cases/schema"
)

var dtypes = [...]tensor.DType{
	schema.DataType_DTYPE_BOOL:           tensor.Bool,
	schema.DataType_DTYPE_INT8:           tensor.Int8,
	schema.DataType_DTYPE_INT16:          tensor.Int16,
	schema.DataType_DTYPE_INT31:          tensor.Int31,
	schema.DataType_DTYPE_INT32:          tensor.Int32,
	schema.DataType_DTYPE_INT64:          tensor.Int64,
	schema.DataType_DTYPE_UINT8:          tensor.Uint8,
	schema.DataType_DTYPE_UINT16:         tensor.Uint16,
	schema.DataType_DTYPE_UINT32:         tensor.Uint32,
	schema.DataType_DTYPE_UINT64:         tensor.Uint64,
	schema.DataType_DTYPE_HALF:           tensor.Float16,
	schema.DataType_DTYPE_BFLOAT16:       tensor.BFloat16,
	schema.DataType_DTYPE_FLOAT:          tensor.Float32,
	schema.DataType_DTYPE_DOUBLE:         tensor.Float64,
	schema.DataType_DTYPE_COMPLEX_HALF:   tensor.Complex32,
	schema.DataType_DTYPE_COMPLEX_FLOAT:  tensor.Complex64,
	schema.DataType_DTYPE_COMPLEX64:      tensor.Complex64,
	schema.DataType_DTYPE_COMPLEX_DOUBLE: tensor.Complex128,
	schema.DataType_DTYPE_COMPLEX128:     tensor.Complex128,
	schema.DataType_DTYPE_FLOAT8_E4M3FN:  tensor.Float8E4M3FN,
	schema.DataType_DTYPE_FLOAT8_E5M2:    tensor.Float8E5M2,
	schema.DataType_DTYPE_FLOAT8_E8M0FNU: tensor.Float8E8M0,
	schema.DataType_DTYPE_INT4X2:         tensor.Int4x2,
	schema.DataType_DTYPE_INT8_Q1_6:      tensor.Int8Q16,
}

// DType returns the element type that d names, or tensor.Invalid.
func DType(d schema.DataType) tensor.DType {
	if d < 0 || int(d) >= len(dtypes) {
		return tensor.Invalid
	}
	return dtypes[d]
}

// DataType is the reverse of DType. Of two names for a complex type, it gives the one MLU-OPS reads.
func DataType(d tensor.DType) schema.DataType {
	for name, dtype := range slices.Backward(dtypes[:]) {
		if dtype == d && d != tensor.Invalid {
			return schema.DataType(name)
		}
	}
	return schema.DataType_DTYPE_INVALID
}

// ParseDType is tensor.ParseDType for the dtypes on which operators compute.
func ParseDType(name string) (tensor.DType, error) {
	dtype, err := tensor.ParseDType(name)
	if err == nil && !dtype.IsNumeric() {
		return tensor.Invalid, fmt.Errorf("no operator computes in %v; expected a dtype such as float32, bfloat16 or int8", dtype)
	}
	return dtype, err
}

// encodings returns the fields that can hold values of type d. The first is the one to write.
func encodings(d tensor.DType) []field {
	switch d.Part() {
	case tensor.Float16, tensor.Float32:
		return []field{valueI, valueH, valueF}
	case tensor.Float64:
		return []field{valueL, valueH, valueF}
	case tensor.BFloat16:
		return []field{valueUI, valueH, valueI}
	case tensor.Bool, tensor.Int8, tensor.Int16, tensor.Int32:
		return []field{valueI, valueL}
	case tensor.Int64:
		return []field{valueL, valueI}
	case tensor.Uint8, tensor.Uint16:
		return []field{valueUI, valueI, valueUL}
	case tensor.Uint32:
		return []field{valueUI, valueUL}
	case tensor.Uint64:
		return []field{valueUL}
	case tensor.Int31:
		return []field{valueI}
	default:
		return []field{valueUI, valueI}
	}
}

// scalarSize returns how many bytes one stored value fills: half an element if that has two parts.
func scalarSize(d tensor.DType) int {
	if d == tensor.Int31 {
		return 2
	}
	return d.Part().Size()
}
