package simd

import (
	"math"

	"github.com/opkiln/opkiln/internal/memory"
)

// RoundingKernels holds the steps of which casts are made. Each converts len(dst) values.
type RoundingKernels struct {
	// Shorten gives float32 values that round, into any format of up to 16 bits and in any
	// mode, as the float64 values do.
	Shorten func(dst []float32, src []float64)

	// WholeF32 and WholeF64 round to whole numbers.
	WholeF32 func(dst, src []float32, bounds *Bounds[float32])
	WholeF64 func(dst, src []float64, bounds *Bounds[float64])

	// Encode8 and Encode16 round to a float format of that width.
	Encode8  func(dst []uint8, src []float32, grid *Grid)
	Encode16 func(dst []uint16, src []float32, grid *Grid)

	Int8   IntegerCasts[int8]
	Uint8  IntegerCasts[uint8]
	Int16  IntegerCasts[int16]
	Uint16 IntegerCasts[uint16]
	Int32  IntegerCasts[int32]
}

// IntegerCasts holds Convert and Truncate between T and float32.
type IntegerCasts[T Number] struct {
	Float    func(dst []float32, src []T)
	Truncate func(dst []T, src []float32)
}

func plainRounding() RoundingKernels {
	return RoundingKernels{
		each(shorten), wholeGo[float32], wholeGo[float64], encodeGo[uint8], encodeGo[uint16],
		plainCasts[int8](), plainCasts[uint8](), plainCasts[int16](), plainCasts[uint16](), plainCasts[int32](),
	}
}

func plainCasts[T Number]() IntegerCasts[T] {
	return IntegerCasts[T]{Convert[float32, T], Truncate[T, float32]}
}

// Bounds is a rounding mode: the least part of a step that moves a magnitude up, for positive
// and then negative values, from an even and then an odd step. Each is above 0.
type Bounds[T Float] = [4]T

func stepUp[T Float](b *Bounds[T], down, exact T, negative, odd uint64) T {
	if exact-down >= b[negative&1*2+odd&1] {
		return down + 1
	}
	return down
}

// A Grid is a float format with subnormals, and how to round to it: Bounds, then the fields below.
type Grid = [GridKeepNaN + 1]float32

// The fields of a Grid. Codes have no sign.
const (
	GridLimit = 4 + iota // the greatest code that a positive finite value gets
	GridNegativeLimit
	GridLeastNormal
	GridPerNormal   // 1 / the least normal value
	GridSteps       // in a binade
	GridPerExponent // the bits of a power of two, times this, plus the next, are its code less the steps
	GridOrigin
	GridInfinity // the code that infinity gets
	GridNaN      // the code that NaN gets, with the top of its payload added
	GridKeepNaN  // −1, or 0 to turn NaN into 0
)

// shorten keeps 13 bits, and sets the last if any were lost. Those fit a float32 from 2^-136 up,
// and smaller values all round alike.
func shorten(x float64) float32 {
	const lost = 1<<40 - 1
	bits := math.Float64bits(math.Abs(x))
	a := math.Float64frombits((bits | (bits&lost + lost)) &^ lost)
	if a > 0 && a < 0x1p-136 {
		a = 0x1p-136
	} else if a > math.MaxFloat32 && a <= math.MaxFloat64 {
		a = math.MaxFloat32
	}
	return float32(math.Copysign(a, x))
}

func wholeGo[T Float](dst, src []T, bounds *Bounds[T]) {
	for i, v := range src[:len(dst)] {
		x := float64(v)
		a := math.Abs(x)
		down := math.Floor(a) // too large for an integer only if nothing is left to round
		dst[i] = T(math.Copysign(float64(stepUp(bounds, T(down), T(a), math.Float64bits(x)>>63, uint64(int64(down)))), x))
	}
}

func encodeGo[T uint8 | uint16](dst []T, src []float32, g *Grid) {
	const fraction, exponent = 1<<23 - 1, 0xff << 23
	for i, x := range src[:len(dst)] {
		bits := math.Float32bits(x)
		negative, a := bits>>31, math.Float32frombits(bits&(exponent|fraction))
		sign := negative << (8*memory.SizeOf[T]() - 1)
		exact := math.Float32frombits(bits&fraction | math.Float32bits(g[GridSteps]))
		switch {
		case bits&(exponent|fraction) > exponent:
			dst[i] = T((uint32(exact-g[GridSteps]) | uint32(g[GridNaN]) | sign) & uint32(int32(g[GridKeepNaN])))
			continue
		case bits&exponent == exponent:
			dst[i] = T(uint32(g[GridInfinity]) | sign)
			continue
		case a < g[GridLeastNormal]:
			exact, bits = a*g[GridPerNormal]*g[GridSteps], math.Float32bits(g[GridLeastNormal])
		}
		down := uint32(exact)
		code := float32(bits&exponent)*g[GridPerExponent] + g[GridOrigin] + stepUp((*Bounds[float32])(g[:]), float32(down), exact, uint64(negative), uint64(down))
		dst[i] = T(min(uint32(code), uint32(g[GridLimit+negative])) | sign)
	}
}

// Truncate converts len(dst) floats to integers. Go leaves values out of range to the
// processor; here they saturate, and NaN becomes 0.
func Truncate[To Number, From Float](dst []To, src []From) {
	width, least := 8*memory.SizeOf[To](), To(0)
	if least-1 < 0 {
		width--
		least = To(int64(-1) << width)
	}
	above := math.Ldexp(1, width)
	for i, v := range src[:len(dst)] {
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
