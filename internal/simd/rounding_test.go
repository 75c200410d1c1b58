package simd

import (
	"math"
	"testing"
)

func TestRoundingKernels(t *testing.T) {
	// Positive values go to nearest, ties to even, and negative ones to odd, on a grid like e5m2's.
	tie, tiny := math.Nextafter32(0.5, 1), float32(math.SmallestNonzeroFloat32)
	grid := &Grid{tie, 0.5, tiny, 1, 0x7c, 0x7b, 0x1p-14, 0x1p14, 4, 0x1p-21, 4 * (14 - 127), 0x7c, 0x7e, -1}
	bounds32, bounds64 := (*Bounds[float32])(grid[:]), &Bounds[float64]{math.Nextafter(0.5, 1), 0.5, float64(tiny), 1}
	eachTable(t, func(tr trial) {
		value := func() float64 {
			if tr.IntN(10) == 0 {
				return []float64{math.NaN(), math.Inf(1), math.Inf(-1), 0, 1e300, -1e-300}[tr.IntN(6)]
			}
			return math.Ldexp(float64(tr.IntN(64)-32), tr.IntN(56)-26)
		}
		a, b := &tr.table.RoundingKernels, &tr.plain.RoundingKernels
		for n := range longest {
			doubles, floats := draw(tr, n, value), draw(tr, n, func() float32 { return float32(value()) })
			sameBits(tr, a.Shorten, b.Shorten, doubles)
			sameBits(tr, given(a.WholeF32, bounds32), given(b.WholeF32, bounds32), floats)
			sameBits(tr, given(a.WholeF64, bounds64), given(b.WholeF64, bounds64), doubles)
			sameBits(tr, given(a.Encode8, grid), given(b.Encode8, grid), floats)
			sameBits(tr, given(a.Encode16, grid), given(b.Encode16, grid), floats)
			sameIntegerCasts(tr, a.Int8, b.Int8, floats)
			sameIntegerCasts(tr, a.Uint8, b.Uint8, floats)
			sameIntegerCasts(tr, a.Int16, b.Int16, floats)
			sameIntegerCasts(tr, a.Uint16, b.Uint16, floats)
			sameIntegerCasts(tr, a.Int32, b.Int32, floats)
		}
	})
}

func given[To, From, P any](kernel func([]To, []From, P), parameters P) func([]To, []From) {
	return func(dst []To, src []From) { kernel(dst, src, parameters) }
}

func sameIntegerCasts[T Number](tr trial, casts, plain IntegerCasts[T], floats []float32) {
	sameBits(tr, casts.Truncate, plain.Truncate, floats)
	sameBits(tr, casts.Float, plain.Float, draw(tr, len(floats), func() T { return T(tr.Uint32()) }))
}
