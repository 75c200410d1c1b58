package numfmt

import "math"

// Tie says where a value halfway between two codes goes.
type Tie uint8

// The rules for ties, with what each makes of 2.5, -2.5 and 3.5.
const (
	TieAwayFromZero Tie = iota // 3, -3, 4
	TieUp                      // 3, -2, 4
	TieToEven                  // 2, -2, 4
)

func (t Tie) round(v float64) float64 {
	switch t {
	case TieUp:
		// Not Floor(v + 0.5): that sum rounds up for the value just below a half.
		if below := math.Floor(v); v-below < 0.5 {
			return below
		}
		return math.Ceil(v)
	case TieToEven:
		return math.RoundToEven(v)
	default:
		whole := math.Trunc(v) // math.Round, without its branches
		return whole + math.Trunc(2*(v-whole))
	}
}

// Fixed is a signed fixed-point format: the code q stands for (q - Offset) * 2^Position / Scale.
type Fixed struct {
	Bits     int // width of a code; 0 marks data that is not quantised
	Position int
	Scale    float32 // 0 means 1
	Offset   int
	Tie      Tie
}

// Quantize returns the code nearest to x, clamped to the width. NaN stays NaN.
func (f Fixed) Quantize(x float64) float64 {
	limit := pow2(f.Bits - 1)
	v := float64(x*f.scale()*pow2(-f.Position)) + float64(f.Offset)
	if v < -limit { // rarely true, so cheaper than min and max
		v = -limit
	} else if v > limit-1 {
		v = limit - 1
	}
	return f.Tie.round(v)
}

// Dequantize returns the value that code stands for.
func (f Fixed) Dequantize(code float64) float64 {
	return (code - float64(f.Offset)) * pow2(f.Position) / f.scale()
}

// Step returns the distance between the values of neighbouring codes.
func (f Fixed) Step() float64 { return pow2(f.Position) / f.scale() }

func (f Fixed) scale() float64 {
	if f.Scale == 0 {
		return 1
	}
	return float64(f.Scale)
}

// pow2 returns 2^e for e clamped to the normal range. Unlike math.Ldexp, it inlines.
func pow2(e int) float64 {
	return math.Float64frombits(uint64(min(max(e, -1022), 1023)+1023) << 52)
}

// FixedMode says which parameters of a Fixed are fitted to data.
type FixedMode uint8

// The modes, from fewest free parameters to most.
const (
	FitNone                FixedMode = iota // codes are plain integers
	FitPosition                             // the step is a power of two
	FitPositionScale                        // the largest magnitude gets the largest code
	FitPositionScaleOffset                  // the range, widened to hold zero, fills all codes
)

// FitFixed returns the format of the given width for data between lo and hi.
// Data that is all zero, or not finite, gets plain integers.
func FitFixed(mode FixedMode, bits int, lo, hi float64) Fixed {
	f := Fixed{Bits: bits, Scale: 1}
	lo, hi = min(lo, 0), max(hi, 0)
	extent, magnitudeBits := max(hi, -lo), bits-1
	if mode == FitPositionScaleOffset {
		extent, magnitudeBits = hi-lo, bits
	}
	if mode == FitNone || extent == 0 || math.IsNaN(extent) || math.IsInf(extent, 0) {
		return f
	}
	steps := pow2(magnitudeBits) - 1
	f.Position = math.Ilogb(extent) - (magnitudeBits - 1)
	if mode != FitPosition {
		f.Scale = float32(pow2(f.Position) * steps / extent)
	}
	if mode == FitPositionScaleOffset {
		f.Offset = int(math.Round(-pow2(bits-1) - lo*steps/extent))
	}
	return f
}
