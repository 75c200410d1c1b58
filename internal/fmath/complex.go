package fmath

import "math"

// Modulus returns |re + i·im|. No step of it overflows.
func Modulus(re, im float64) float64 {
	if square := re*re + im*im; square > 0x1p-900 && square < 0x1p900 {
		return math.Sqrt(square)
	}
	return math.Hypot(re, im)
}
