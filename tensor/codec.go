package tensor

import (
	"math"

	"github.com/opkiln/opkiln/internal/half"
	"github.com/opkiln/opkiln/internal/memory"
	"github.com/opkiln/opkiln/internal/scratch"
	"github.com/opkiln/opkiln/internal/simd"
	"github.com/opkiln/opkiln/tensor/numfmt"
)

// Working is a type in which operators compute.
type Working interface {
	float32 | float64 | int32 | int64
}

// Decode converts the leading raw elements of a numeric dtype into dst, as many
// as both hold. A complex element counts as two values. The rules are Convert's.
func Decode[T Working](dst []T, dtype DType, raw []byte) {
	switch dtype.Part() {
	case Bool, Int8:
		cast(dst, memory.Cast[int8](raw))
	case Int16:
		cast(dst, memory.Cast[int16](raw))
	case Int32:
		cast(dst, memory.Cast[int32](raw))
	case Int64:
		cast(dst, memory.Cast[int64](raw))
	case Uint8:
		cast(dst, raw)
	case Uint16:
		cast(dst, memory.Cast[uint16](raw))
	case Uint32:
		cast(dst, memory.Cast[uint32](raw))
	case Uint64:
		cast(dst, memory.Cast[uint64](raw))
	case Float16:
		widen(dst, memory.Cast[numfmt.Float16](raw))
	case BFloat16:
		widen(dst, memory.Cast[numfmt.BFloat16](raw))
	case Float32:
		cast(dst, memory.Cast[float32](raw))
	case Float64:
		cast(dst, memory.Cast[float64](raw))
	}
}

// Encode is the reverse of Decode.
func Encode[T Working](raw []byte, dtype DType, src []T) {
	switch dtype.Part() {
	case Bool:
		truth := memory.Cast[bool](raw)
		for i, v := range src[:min(len(src), len(truth))] {
			truth[i] = v != 0
		}
	case Int8:
		cast(memory.Cast[int8](raw), src)
	case Int16:
		cast(memory.Cast[int16](raw), src)
	case Int32:
		cast(memory.Cast[int32](raw), src)
	case Int64:
		cast(memory.Cast[int64](raw), src)
	case Uint8:
		cast(raw, src)
	case Uint16:
		cast(memory.Cast[uint16](raw), src)
	case Uint32:
		cast(memory.Cast[uint32](raw), src)
	case Uint64:
		cast(memory.Cast[uint64](raw), src)
	case Float16:
		narrow(memory.Cast[numfmt.Float16](raw), src)
	case BFloat16:
		narrow(memory.Cast[numfmt.BFloat16](raw), src)
	case Float32:
		cast(memory.Cast[float32](raw), src)
	case Float64:
		cast(memory.Cast[float64](raw), src)
	}
}

func isFloat[T simd.Number]() bool { return T(1)/2 != 0 }

func cast[To, From simd.Number](dst []To, src []From) {
	n := min(len(dst), len(src))
	dst, src = dst[:n], src[:n]
	switch to, from := memory.SizeOf[To](), memory.SizeOf[From](); {
	case isFloat[From]() && !isFloat[To]():
		truncate(dst, src)
	case isFloat[From]() != isFloat[To]():
		simd.Convert(dst, src)
	case to == from:
		copy(dst, memory.Cast[To](src))
	case !isFloat[To]():
		simd.Convert(dst, src)
	case to > from:
		simd.Best.WidenF32(memory.Cast[float64](dst), memory.Cast[float32](src))
	default:
		simd.Best.NarrowF64(memory.Cast[float32](dst), memory.Cast[float64](src))
	}
}

// truncate converts floats to integers. Go leaves values out of range to the
// processor; here they saturate, and NaN becomes 0.
func truncate[To, From simd.Number](dst []To, src []From) {
	width, least := 8*memory.SizeOf[To](), To(0)
	if least-1 < 0 {
		width--
		least = To(int64(-1) << width)
	}
	above := math.Ldexp(1, width)
	for i, v := range src {
		switch x := float64(v); {
		case x >= above:
			dst[i] = least - 1 // wraps to the greatest
		case x > float64(least):
			dst[i] = To(x)
		case math.IsNaN(x):
			dst[i] = 0
		default:
			dst[i] = least
		}
	}
}

// relay is how many values pass through float32 at a time, on their way between
// a half type and a working type other than float32.
const relay = 1024

func widen[T Working, H numfmt.Half](dst []T, src []H) {
	if DTypeOf[T]() == Float32 {
		numfmt.Widen(memory.Cast[float32](dst), src)
		return
	}
	frame := scratch.Open(nil)
	defer frame.Close()
	via := scratch.Take[float32](&frame, relay)
	for at, n := 0, min(len(dst), len(src)); at < n; at += relay {
		numfmt.Widen(via, src[at:n])
		cast(dst[at:n], via)
	}
}

func narrow[T Working, H numfmt.Half](dst []H, src []T) {
	if DTypeOf[T]() == Float32 {
		numfmt.Narrow(dst, memory.Cast[float32](src))
		return
	}
	frame := scratch.Open(nil)
	defer frame.Close()
	via := scratch.Take[float32](&frame, relay)
	for at, n := 0, min(len(dst), len(src)); at < n; at += relay {
		for i, v := range src[at:min(n, at+relay)] {
			via[i] = half.RoundToOdd(float64(v))
		}
		numfmt.Narrow(dst[at:n], via)
	}
}
