package simd

import "github.com/opkiln/opkiln/internal/half"

// A HalfFormat converts len(dst) values between float32 and a 16-bit format,
// with the bits that package half gives.
type HalfFormat struct {
	Widen  func(dst []float32, src []uint16)
	Narrow func(dst []uint16, src []float32)
}

// The 16-bit formats.
var (
	Float16  = HalfFormat{each(half.FromFloat16), each(half.ToFloat16)}
	BFloat16 = HalfFormat{each(half.FromBFloat16), each(half.ToBFloat16)}
)

// Conversions of len(dst) values between float32 and float64.
var (
	WidenFloat32  = Convert[float64, float32]
	NarrowFloat64 = Convert[float32, float64]
)

// Number is any type that Go converts to any other.
type Number interface {
	~int8 | ~int16 | ~int32 | ~int64 | ~uint8 | ~uint16 | ~uint32 | ~uint64 | ~float32 | ~float64
}

// Convert is Go's own conversion of len(dst) values.
func Convert[To, From Number](dst []To, src []From) {
	for i, v := range src[:len(dst)] {
		dst[i] = To(v)
	}
}

func each[To, From any](f func(From) To) func([]To, []From) {
	return func(dst []To, src []From) {
		for i, v := range src[:len(dst)] {
			dst[i] = f(v)
		}
	}
}
