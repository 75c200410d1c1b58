// Package ops holds what the operator packages below it have in common.
//
// Every operator is a function of one form:
//
//	dst, err = family.Operator(cx, dst, inputs..., params)
//
// cx may be nil; see compute.Context. A nil dst is allocated and returned. Any
// other must have the result's dtype and shape, and is overwritten. Tensors may
// have any strides, and dst may share memory with the inputs: the result is then
// as if all inputs had been read first. In params, a nil pointer means the default.
//
// Float16 and bfloat16 values are computed in float32 and rounded once. Float64 is
// computed in float64, integers as integers. Parameters are used at their float32
// value unless the tensors are float64.
//
// Tensors are all in host memory or all on one device, which then runs the call;
// see package cuda.
//
// Operators are safe for concurrent calls, give the same bits on any number of
// threads, and report bad arguments as an [*ArgumentError].
package ops

import "fmt"

// An ArgumentError says why an operator refused an argument. Nothing was written.
type ArgumentError struct {
	Op, Arg   string
	Want, Got string
}

func (e *ArgumentError) Error() string {
	return fmt.Sprintf("%s: %s: want %s, got %s", e.Op, e.Arg, e.Want, e.Got)
}
