package numfmt

import (
	"math"

	"github.com/opkiln/opkiln/internal/memory"
	"github.com/opkiln/opkiln/internal/simd"
)

// A step is one pass of a cast, over the first n values.
type step func(dst, src []byte, n int)

func kernel[To, From any](f func(dst []To, src []From)) step {
	return func(dst, src []byte, n int) { f(memory.Cast[To](dst)[:n], memory.Cast[From](src)[:n]) }
}

func kernelWith[To, From, P any](f func(dst []To, src []From, parameters P), parameters P) step {
	return kernel(func(dst []To, src []From) { f(dst, src, parameters) })
}

// integers holds Go's own conversions of each integer format of whole bytes.
var integers = [formatCount]integerSteps{
	S8: stepsOf[int8](), S16: stepsOf[int16](), S32: stepsOf[int32](), S64: stepsOf[int64](),
	U8: stepsOf[uint8](), U16: stepsOf[uint16](), U32: stepsOf[uint32](), U64: stepsOf[uint64](),
}

type integerSteps struct{ toInt32, fromInt32, toInt64, fromInt64, toFloat32, fromFloat32, toFloat64, fromFloat64 step }

func stepsOf[T simd.Number]() integerSteps {
	return integerSteps{
		kernel(simd.Convert[int32, T]), kernel(simd.Convert[T, int32]),
		kernel(simd.Convert[int64, T]), kernel(simd.Convert[T, int64]),
		kernel(simd.Convert[float32, T]), kernel(simd.Truncate[T, float32]),
		kernel(simd.Convert[float64, T]), kernel(simd.Truncate[T, float64]),
	}
}

func toFloat32(from Format) step {
	switch from {
	case F16:
		return kernel(simd.Best.F16.Widen)
	case BF16:
		return kernel(simd.Best.BF16.Widen)
	case S8:
		return kernel(simd.Best.Int8.Float)
	case U8:
		return kernel(simd.Best.Uint8.Float)
	case S16:
		return kernel(simd.Best.Int16.Float)
	case U16:
		return kernel(simd.Best.Uint16.Float)
	case S32:
		return kernel(simd.Best.Int32.Float)
	default:
		return integers[from].toFloat32
	}
}

// truncate takes F32 or F64 to an integer, saturating.
func truncate(to, from Format) step {
	if from == F64 {
		return integers[to].fromFloat64
	}
	switch to {
	case S8:
		return kernel(simd.Best.Int8.Truncate)
	case U8:
		return kernel(simd.Best.Uint8.Truncate)
	case S16:
		return kernel(simd.Best.Int16.Truncate)
	case U16:
		return kernel(simd.Best.Uint16.Truncate)
	case S32:
		return kernel(simd.Best.Int32.Truncate)
	default:
		return integers[to].fromFloat32
	}
}

// clamp limits values of an integer format, widened to 64 bits, to the range of another.
func clamp(to, from Format) step {
	least, most := int64(0), formats[to].mask()
	if formats[to].family == signed {
		most /= 2
		least = ^int64(most)
	}
	if from == U64 {
		return clampTo(0, most)
	}
	return clampTo(least, int64(min(most, math.MaxInt64)))
}

func clampTo[T int64 | uint64](least, most T) step {
	return kernel(func(dst, src []T) {
		for i, v := range src {
			dst[i] = min(max(v, least), most)
		}
	})
}

// roundToOdd drops the 11 bits for which a float64 may lack room, and marks their loss in the next.
func roundToOdd[T int64 | uint64](dst []float64, src []T) {
	const lost = 1<<11 - 1
	for i, v := range src {
		if top := v >> 53; top != 0 && top+1 != 0 {
			v = (v | (v&lost + lost)) &^ lost
		}
		dst[i] = float64(v)
	}
}

func whole(f Format, mode RoundMode) step {
	if f == F32 {
		return kernelWith(simd.Best.WholeF32, bounds(mode, math.Nextafter32))
	}
	return kernelWith(simd.Best.WholeF64, bounds(mode, math.Nextafter))
}

// bounds is RoundMode.bound in floats. Where that is one above a round number, so is this.
func bounds[T simd.Float](mode RoundMode, next func(T, T) T) *simd.Bounds[T] {
	var b simd.Bounds[T]
	for i := range b {
		bound := mode.bound(i/2 == 1, i%2 == 1)
		part := T(bound&^1) / wholeStep
		b[i] = next(part, part+T(bound&1))
	}
	return &b
}

// grid describes a format of the binary family to the vector kernels.
func (d *description) grid(r rule) *simd.Grid {
	code := func(x number) float32 { return float32(d.encode(x, r) &^ d.signBit()) }
	steps := pow2(d.fraction)
	g := &simd.Grid{
		simd.GridLimit:         code(number{mantissa: 1, exponent: 1024}),
		simd.GridNegativeLimit: code(number{mantissa: 1, exponent: 1024, negative: true}),
		simd.GridLeastNormal:   float32(pow2(1 - d.bias)),
		simd.GridPerNormal:     float32(pow2(d.bias - 1)),
		simd.GridSteps:         float32(steps),
		simd.GridPerExponent:   float32(steps * pow2(-formats[F32].fraction)),
		simd.GridOrigin:        float32(steps * float64(d.bias-1-formats[F32].bias)),
		simd.GridInfinity:      code(number{class: infinite}),
		simd.GridNaN:           code(number{class: notANumber}),
		simd.GridKeepNaN:       -min(code(number{class: notANumber}), 1),
	}
	copy(g[:], bounds(r.mode, math.Nextafter32)[:])
	return g
}

// unpacked returns a format as wide as f is between steps.
func (f Format) unpacked() Format {
	if f.Bits() == 4 {
		return U8
	}
	return f
}

func oneByOne(to, from Format, r rule) step {
	out, in := to.unpacked(), from.unpacked()
	return func(dst, src []byte, n int) {
		for i := range n {
			out.Store(dst, i, convert(in.Load(src, i), to, from, r))
		}
	}
}

// table converts every value of a source of up to 16 bits beforehand.
func table(to, from Format, r rule) step {
	switch to.unpacked().Bits() {
	case 8:
		return tableOf[uint8](to, from, r)
	case 16:
		return tableOf[uint16](to, from, r)
	case 32:
		return tableOf[uint32](to, from, r)
	default:
		return tableOf[uint64](to, from, r)
	}
}

func tableOf[To uint8 | uint16 | uint32 | uint64](to, from Format, r rule) step {
	results := make([]To, 1<<from.Bits())
	for code := range results {
		results[code] = To(convert(uint64(code), to, from, r))
	}
	if from.Bits() == 16 {
		return kernelWith(lookUp[To, uint16], results)
	}
	return kernelWith(lookUp[To, uint8], results)
}

func lookUp[To any, From uint8 | uint16](dst []To, src []From, results []To) {
	dst = dst[:len(src)]
	for i, code := range src {
		dst[i] = results[code]
	}
}

func unpack(dst, src []byte, n int) {
	pairs := memory.Cast[uint16](dst)[:(n+1)/2]
	for i, b := range src[:len(pairs)] {
		pairs[i] = (uint16(b) | uint16(b)<<4) & 0x0f0f
	}
}

func pack(dst, src []byte, n int) {
	for i, pair := range memory.Cast[uint16](src[:n]) {
		dst[i] = byte(pair | pair>>4)
	}
	if n%2 == 1 {
		dst[n/2] = src[n-1]
	}
}
