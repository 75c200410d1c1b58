package ir

import (
	"math"
	"strconv"

	"github.com/opkiln/opkiln/tensor"
	"github.com/opkiln/opkiln/tensor/numfmt"
)

// A scalar is held in 64 bits: an integer extended by its sign, a boolean as 0
// or 1, and a float as the bits of its own format.

// IsFloat reports whether a scalar of type t is a floating-point number.
func IsFloat(t tensor.DType) bool { return tensor.Float16 <= t && t <= tensor.Float64 }

// IsInteger reports whether a scalar of type t is an integer.
func IsInteger(t tensor.DType) bool { return tensor.Int8 <= t && t <= tensor.Uint64 }

// IsSigned reports whether a scalar of type t is a signed integer.
func IsSigned(t tensor.DType) bool { return tensor.Int8 <= t && t <= tensor.Int64 }

// Wrap returns the scalar of type t that has the low bits of x.
func Wrap(t tensor.DType, x uint64) uint64 {
	spare := 64 - 8*t.Size()
	if IsSigned(t) {
		return uint64(int64(x<<spare) >> spare)
	}
	return x << spare >> spare
}

// Fits reports whether x, an integer of type from, is also one of type to.
func Fits(to, from tensor.DType, x uint64) bool {
	if to == tensor.Bool {
		return x <= 1
	}
	return Wrap(to, x) == x && (int64(x) >= 0 || IsSigned(to) == IsSigned(from))
}

// Float returns the value of the scalar x of type t.
func Float(t tensor.DType, x uint64) float64 {
	switch {
	case t == tensor.Float16:
		return float64(numfmt.Float16(x).Float32())
	case t == tensor.BFloat16:
		return float64(numfmt.BFloat16(x).Float32())
	case t == tensor.Float32:
		return float64(math.Float32frombits(uint32(x)))
	case t == tensor.Float64:
		return math.Float64frombits(x)
	case IsSigned(t):
		return float64(int64(x))
	}
	return float64(x)
}

// FloatBits rounds x to a scalar of the floating-point type t.
func FloatBits(t tensor.DType, x float64) uint64 {
	switch t {
	case tensor.Float16:
		return uint64(numfmt.ToFloat16(x))
	case tensor.BFloat16:
		return uint64(numfmt.ToBFloat16(x))
	case tensor.Float32:
		return uint64(math.Float32bits(float32(x)))
	}
	return math.Float64bits(x)
}

// ConvertScalar is C's conversion of x. It also reports whether the result keeps
// the value, give or take a float's rounding.
func ConvertScalar(to, from tensor.DType, x uint64) (y uint64, kept bool) {
	switch {
	case to == from:
		return x, true
	case to == tensor.Bool:
		f := Float(from, x)
		return Truth(f != 0), f == 0 || f == 1
	case to == tensor.Float32 && IsSigned(from): // a detour through float64 would round twice
		return uint64(math.Float32bits(float32(int64(x)))), true
	case IsFloat(to):
		return FloatBits(to, Float(from, x)), true
	case !IsFloat(from):
		return Wrap(to, x), Fits(to, from, x)
	}
	switch f := math.Trunc(Float(from, x)); {
	case f >= 0 && f < 1<<64:
		return Wrap(to, uint64(f)), Fits(to, tensor.Uint64, uint64(f))
	case f < 0 && f >= -(1<<63):
		return Wrap(to, uint64(int64(f))), Fits(to, tensor.Int64, uint64(int64(f)))
	}
	return 0, false
}

// Truth returns the scalar that stands for b.
func Truth(b bool) uint64 {
	if b {
		return 1
	}
	return 0
}

// FormatScalar returns the shortest text of the scalar x of type t.
func FormatScalar(t tensor.DType, x uint64) string {
	switch {
	case t == tensor.Bool:
		return strconv.FormatBool(x != 0)
	case IsFloat(t):
		return strconv.FormatFloat(Float(t, x), 'g', -1, max(32, 8*t.Size()))
	case IsSigned(t):
		return strconv.FormatInt(int64(x), 10)
	}
	return strconv.FormatUint(x, 10)
}
