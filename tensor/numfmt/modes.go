package numfmt

import (
	"fmt"
	"strings"
)

// A RoundMode says where a value between two neighbours of the destination goes.
// It has Ascend C's values, as do DeqScale, DeQuantMode, ReluMode and ClipReluMode.
type RoundMode uint8

// The rounding modes.
const (
	CastNone   RoundMode = iota // as CastRint; E8M0 alone takes the source's exponent, and by default saturates
	CastRint                    // to nearest, ties to even
	CastFloor                   // toward −∞
	CastCeil                    // toward +∞
	CastRound                   // to nearest, ties away from zero
	CastTrunc                   // toward zero
	CastOdd                     // toward zero, then the last bit is set if anything was lost
	CastHybrid                  // F32 or F16 to HiF8: CastRound near 1, elsewhere dithered by the source's low bits
	CastEven                    // another name for CastRint
	CastZero                    // another name for CastTrunc
)

var roundModes = []string{
	"CAST_NONE", "CAST_RINT", "CAST_FLOOR", "CAST_CEIL", "CAST_ROUND", "CAST_TRUNC", "CAST_ODD", "CAST_HYBRID", "CAST_EVEN", "CAST_ZERO",
}

// String returns the name in Ascend C, as do those of the other enumerations.
func (m RoundMode) String() string { return nameOf(m, roundModes) }

// ParseRoundMode returns the mode of a name such as rint or CAST_RINT, in any letter case.
func ParseRoundMode(name string) (RoundMode, error) {
	for mode, known := range roundModes {
		if strings.EqualFold(name, known) || strings.EqualFold("CAST_"+name, known) {
			return RoundMode(mode), nil
		}
	}
	all := strings.ToLower(strings.ReplaceAll(strings.Join(roundModes, ", "), "CAST_", ""))
	return 0, fmt.Errorf("unknown rounding mode %.40q; expected one of %s", name, all)
}

func nameOf[E ~uint8](value E, names []string) string {
	if int(value) >= len(names) {
		return fmt.Sprintf("%T(%d)", value, uint8(value))
	}
	return names[value]
}

// An Overflow says what becomes of values that the destination cannot reach.
// The two 4-bit floats always saturate, and NaN always becomes the integer 0.
type Overflow uint8

// The ways to overflow.
const (
	DefaultOverflow Overflow = iota // integer results saturate and float results do not, as on Atlas A2 and A3
	Saturate                        // overflow and infinity give the nearest finite value; NaN gives 0
	NoSaturate                      // integers keep their low bits; floats become infinite, or NaN if they cannot
	SaturateKeepNaN                 // as Saturate, but NaN stays in a format that has one
)

// Rounding is how a cast treats values that its destination lacks. The zero Rounding goes to
// nearest, ties to even.
type Rounding struct {
	Mode     RoundMode
	Overflow Overflow
	Integral bool // round to a whole number; only between a float format and itself
}

// A DeqScale picks the conversion made while copying out of the matrix accumulator.
// The V forms take a parameter for each of 16 lanes.
type DeqScale uint8

// The conversions.
const (
	DeqNone DeqScale = iota
	Deq              // S32 or F16 to F16, times a half
	VDeq             // S32 to F16
	Deq8             // S32 to S8 or U8, by a ScaleWord
	VDeq8
	Deq16 // S32 to F16 or S16, by a ScaleWord
	VDeq16
)

func (s DeqScale) String() string {
	return nameOf(s, []string{"DEQ_NONE", "DEQ", "VDEQ", "DEQ8", "VDEQ8", "DEQ16", "VDEQ16"})
}

// A DeQuantMode says whether AscendDequant may fold a single row into several.
type DeQuantMode uint8

// The modes of AscendDequant.
const (
	DequantWithSingleRow DeQuantMode = iota
	DequantWithMultiRow
)

func (m DeQuantMode) String() string {
	return nameOf(m, []string{"DEQUANT_WITH_SINGLE_ROW", "DEQUANT_WITH_MULTI_ROW"})
}

// A ReluMode says what becomes of negative values on their way out of the matrix accumulator.
type ReluMode uint8

// The activations.
const (
	NoRelu     ReluMode = iota
	NormalRelu          // they become 0
	ScalarRelu          // they are multiplied by one slope
	VectorRelu          // they are multiplied by their column's slope
)

func (m ReluMode) String() string {
	return nameOf(m, []string{"NO_RELU", "NORMAL_RELU", "SCALAR_RELU", "VECTOR_RELU"})
}

// A ClipReluMode says whether results of NormalRelu have an upper limit.
type ClipReluMode uint8

// Without and with the limit.
const (
	NoClipRelu ClipReluMode = iota
	ClipRelu
)

func (m ClipReluMode) String() string { return nameOf(m, []string{"NOCLIP_RELU", "CLIP_RELU"}) }
