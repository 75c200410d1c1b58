package numfmt

import (
	"fmt"
	"slices"
	"strings"
)

// A Chip is a family of Ascend processors that share a list of casts.
type Chip uint8

// The families.
const (
	AtlasA2 Chip = iota // and A3
	Ascend950
	Atlas200IA2 // and 500 A2
	AtlasInference
	AtlasTraining
)

var chipNames = []string{"Atlas A2/A3", "Ascend 950", "Atlas 200I/500 A2", "Atlas inference series", "Atlas training series"}

func (c Chip) String() string { return nameOf(c, chipNames) }

// A modeSet has bit m set for each RoundMode m.
type modeSet uint16

const (
	none, rint, trunc modeSet = 1 << CastNone, 1 << CastRint, 1 << CastTrunc

	directed = 1<<CastFloor | 1<<CastCeil | 1<<CastRound | trunc
	five     = rint | directed
	six      = five | none
	odd      = none | 1<<CastOdd
	ignored  = six | odd
)

// vectorCasts lists the modes that the vector unit's Cast takes, on each Chip in order.
var vectorCasts = []struct {
	from  Format
	to    []Format
	modes [AtlasTraining + 1]modeSet
}{
	{F32, []Format{F16}, [...]modeSet{five | odd, five | odd, five | odd, odd, odd}},
	{F32, []Format{F32, BF16, S16, S64}, [...]modeSet{five, five, five, 0, 0}},
	{F32, []Format{S32}, [...]modeSet{five, five, five, five, five}},
	{F32, []Format{E4M3FN, E5M2}, only950(rint)},
	{F32, []Format{HiF8}, only950(1<<CastRound | 1<<CastHybrid)},
	{F16, []Format{F32}, [...]modeSet{none, none, none, none, none}},
	{F16, []Format{S32}, [...]modeSet{five, five, five, five, five}},
	{F16, []Format{S16}, [...]modeSet{five, five, five, rint, 0}},
	{F16, []Format{S8, U8}, [...]modeSet{six, five, six, none | directed, none | directed}},
	{F16, []Format{S4}, [...]modeSet{six, five, 0, none, 0}},
	{F16, []Format{BF16}, only950(five)},
	{F16, []Format{HiF8}, only950(1<<CastRound | 1<<CastHybrid)},
	{BF16, []Format{F32}, [...]modeSet{none, none, none, 0, 0}},
	{BF16, []Format{S32}, [...]modeSet{five, five, five, 0, 0}},
	{BF16, []Format{F16, E2M1, E1M2}, only950(five)},
	{F64, []Format{F32, BF16}, only950(five)},
	{F64, []Format{S32, S64}, only950(trunc)},
	{E4M3FN, []Format{F32}, only950(none)},
	{E5M2, []Format{F32}, only950(none)},
	{HiF8, []Format{F16, F32}, only950(none)},
	{E2M1, []Format{BF16}, only950(none)},
	{E1M2, []Format{BF16}, only950(none)},
	{S4, []Format{F16}, [...]modeSet{none, none, 0, 0, 0}},
	{S4, []Format{S16, BF16}, only950(none)},
	{S8, []Format{F16}, [...]modeSet{none, none, none, none, none}},
	{S8, []Format{S16, S32}, only950(none)},
	{U8, []Format{F16}, [...]modeSet{none, none, none, none, none}},
	{U8, []Format{U16, U32}, only950(none)},
	{S16, []Format{F16}, [...]modeSet{six, five, six, none, none}},
	{S16, []Format{F32}, [...]modeSet{none, none, none, 0, 0}},
	{S16, []Format{S4, U8, S32, U32}, only950(none)},
	{U16, []Format{U8, U32}, only950(none)},
	{S32, []Format{F32}, [...]modeSet{six, five, six, none, none}},
	{S32, []Format{F16}, [...]modeSet{ignored, ignored, none, ignored, 0}},
	{S32, []Format{S16}, [...]modeSet{none, none, none, none, 0}},
	{S32, []Format{S64}, [...]modeSet{none, none, none, 0, 0}},
	{S32, []Format{U8, U16}, only950(none)},
	{U32, []Format{U8, S16, U16}, only950(none)},
	{S64, []Format{F32}, [...]modeSet{five, five, five, 0, 0}},
	{S64, []Format{S32}, [...]modeSet{none, none, none, 0, 0}},
	{S64, []Format{F64}, only950(five)},
}

func only950(modes modeSet) [AtlasTraining + 1]modeSet {
	return [AtlasTraining + 1]modeSet{Ascend950: modes}
}

// Modes returns the rounding modes in which the chip's vector Cast converts a pair; none if it cannot.
func (c Chip) Modes(to, from Format) (modes []RoundMode) {
	for _, row := range vectorCasts {
		if row.from != from || !slices.Contains(row.to, to) || c > AtlasTraining {
			continue
		}
		for mode := range CastZero + 1 {
			if row.modes[c]>>mode&1 == 1 {
				modes = append(modes, mode)
			}
		}
	}
	return modes
}

// Rounding returns the Rounding with which Cast equals the chip's vector Cast, or why the chip
// refuses. From S32 to F16 the chip also scales, which is Deq.
func (c Chip) Rounding(to, from Format, asked Rounding) (Rounding, error) {
	modes := c.Modes(to, from)
	if len(modes) == 0 {
		return Rounding{}, fmt.Errorf("%v has no cast from %v to %v%s", c, from, to, c.advice(to, from))
	}
	if !slices.Contains(modes, asked.Mode) {
		var names []string
		for _, mode := range modes {
			names = append(names, mode.String())
		}
		return Rounding{}, fmt.Errorf("%v casts %v to %v only with %s, not %v", c, from, to, strings.Join(names, ", "), asked.Mode)
	}
	r := asked
	r.Integral = to == from
	switch {
	case to == F32 || to == F64:
		r.Overflow = NoSaturate
	case formats[from].family == signed && formats[to].family == unsigned && to.Bits() > from.Bits():
		r.Overflow = Saturate
	case from == S32 && to == F16:
		r.Mode = CastRint
	}
	return r, r.Check(to, from)
}

// advice names a way round a cast that the chip lacks, if there is one.
func (c Chip) advice(to, from Format) (text string) {
	for _, via := range []Format{F32, F16, S32, S16, BF16} {
		if c.Modes(via, from) != nil && c.Modes(to, via) != nil {
			text = fmt.Sprintf("; go through %v, which may round twice", via)
			break
		}
	}
	for other := range AtlasTraining + 1 {
		if other.Modes(to, from) != nil {
			return fmt.Sprintf(" (%v has)%s", other, text)
		}
	}
	return text
}
