package ir

import (
	"fmt"
	"math"
	"reflect"

	"github.com/opkiln/opkiln/tensor"
)

// Literal returns the Go number or bool x as a scalar of type t. It rounds to a
// float's precision, and refuses any other change of value.
func Literal(t tensor.DType, x any) (uint64, error) {
	if half, ok := x.(interface{ Float32() float32 }); ok {
		x = half.Float32()
	}
	var from tensor.DType
	var bits uint64
	switch v := reflect.ValueOf(x); {
	case v.Kind() == reflect.Bool && !IsFloat(t):
		from, bits = tensor.Bool, Truth(v.Bool())
	case v.CanInt():
		from, bits = tensor.Int64, uint64(v.Int())
	case v.CanUint():
		from, bits = tensor.Uint64, v.Uint()
	case v.CanFloat():
		from, bits = tensor.Float64, math.Float64bits(v.Float())
	default:
		return 0, fmt.Errorf("a %T cannot be a %v", x, t)
	}
	converted, kept := ConvertScalar(t, from, bits)
	before, after := Float(from, bits), Float(t, converted)
	if !kept || !IsFloat(t) && before != after || math.IsInf(after, 0) && !math.IsInf(before, 0) {
		return 0, fmt.Errorf("%v does not fit %v", x, t)
	}
	return converted, nil
}
