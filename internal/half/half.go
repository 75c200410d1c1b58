// Package half converts single values to and from the two 16-bit float formats.
// Narrowing rounds to nearest, ties to even, and keeps subnormals. A NaN keeps its
// sign and leading payload bits and becomes quiet, as in hardware.
package half

import "math"

const (
	signBit  = 1 << 31
	infinity = 0xff << 23
	quietBit = 1 << 22

	// rebias turns a float16 exponent, moved into place, into a float32 one.
	rebias = (127 - 15) << 23
	// dropped is how many more fraction bits float32 has than float16.
	dropped = 13
)

// FromFloat16 widens the IEEE binary16 value with the given bits.
func FromFloat16(h uint16) float32 {
	sign, magnitude := uint32(h&0x8000)<<16, uint32(h&0x7fff)
	var wide uint32
	switch {
	case magnitude > 0x7c00:
		wide = infinity | quietBit | magnitude<<dropped
	case magnitude == 0x7c00:
		wide = infinity
	case magnitude >= 0x0400:
		wide = magnitude<<dropped + rebias
	default:
		wide = math.Float32bits(float32(magnitude) * 0x1p-24)
	}
	return math.Float32frombits(sign | wide)
}

// ToFloat16 returns the bits of x rounded to IEEE binary16.
func ToFloat16(x float32) uint16 {
	sign, magnitude := uint16(math.Float32bits(x)&signBit>>16), math.Float32bits(x)&^signBit
	switch abs := math.Float32frombits(magnitude); {
	case magnitude > infinity:
		return sign | 0x7e00 | uint16(magnitude>>dropped)&0x3ff
	case abs >= 0x1p16:
		return sign | 0x7c00
	case abs >= 0x1p-14:
		return sign | uint16(shiftRounded(magnitude-rebias, dropped))
	default:
		// Floats in [0.5, 1) are 2^-24 apart, as float16 subnormals are.
		return sign | uint16(math.Float32bits(abs+0.5)-math.Float32bits(0.5))
	}
}

// FromBFloat16 widens the bfloat16 value with the given bits.
func FromBFloat16(h uint16) float32 { return math.Float32frombits(uint32(h) << 16) }

// ToBFloat16 returns the bits of x rounded to bfloat16.
func ToBFloat16(x float32) uint16 {
	wide := math.Float32bits(x)
	if wide&^signBit > infinity {
		return uint16((wide | quietBit) >> 16)
	}
	return uint16(shiftRounded(wide, 16))
}

// RoundToOdd narrows x so that rounding the result again, to a 16-bit format,
// equals rounding x once: an inexact result has its last bit set.
func RoundToOdd(x float64) float32 {
	near := float32(x)
	if float64(near) == x || math.IsNaN(x) {
		return near
	}
	towardZero := math.Float32bits(near)
	if math.Abs(float64(near)) > math.Abs(x) {
		towardZero--
	}
	return math.Float32frombits(towardZero | 1)
}

// shiftRounded is v / 2^n, to nearest, ties to even.
func shiftRounded(v uint32, n uint) uint32 {
	return (v + 1<<(n-1) - 1 + v>>n&1) >> n
}
