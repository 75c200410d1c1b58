// Package numfmt defines the number formats that Go lacks, and the rounding into them.
package numfmt

import (
	"github.com/opkiln/opkiln/internal/half"
	"github.com/opkiln/opkiln/internal/memory"
	"github.com/opkiln/opkiln/internal/simd"
)

// Float16 holds the bits of an IEEE 754 binary16 number.
type Float16 uint16

// BFloat16 holds the bits of a bfloat16 number: the upper half of a float32.
type BFloat16 uint16

// Half is either 16-bit float format.
type Half interface{ Float16 | BFloat16 }

// ToFloat16 rounds x once, to nearest, ties to even.
func ToFloat16(x float64) Float16 { return Float16(half.ToFloat16(half.RoundToOdd(x))) }

// ToBFloat16 rounds x once, to nearest, ties to even.
func ToBFloat16(x float64) BFloat16 { return BFloat16(half.ToBFloat16(half.RoundToOdd(x))) }

// Float32 returns h exactly.
func (h Float16) Float32() float32 { return half.FromFloat16(uint16(h)) }

// Float32 returns h exactly.
func (h BFloat16) Float32() float32 { return half.FromBFloat16(uint16(h)) }

// Widen converts as many values as both slices hold.
func Widen[H Half](dst []float32, src []H) {
	n := min(len(dst), len(src))
	formatOf[H]().Widen(dst[:n], memory.Cast[uint16](src))
}

// Narrow rounds as many values as both slices hold, to nearest, ties to even.
func Narrow[H Half](dst []H, src []float32) {
	n := min(len(dst), len(src))
	formatOf[H]().Narrow(memory.Cast[uint16](dst[:n]), src)
}

func formatOf[H Half]() *simd.HalfKernels {
	if _, ok := any(H(0)).(Float16); ok {
		return &simd.Best.F16
	}
	return &simd.Best.BF16
}
