package numfmt_test

import (
	"testing"

	"github.com/opkiln/opkiln/tensor/numfmt"
)

func TestChipsGiveReasons(t *testing.T) {
	refusal := func(c numfmt.Chip, to, from numfmt.Format, mode numfmt.RoundMode) error {
		_, err := c.Rounding(to, from, numfmt.Rounding{Mode: mode})
		return err
	}
	for want, err := range map[string]error{
		"Atlas A2/A3 has no cast from float32 to int8; go through float16": refusal(numfmt.AtlasA2, numfmt.S8, numfmt.F32, numfmt.CastRint),
		"to bfloat16 (Ascend 950 has); go through float32":                 refusal(numfmt.AtlasA2, numfmt.BF16, numfmt.F16, numfmt.CastRint),
		"only with CAST_NONE, CAST_ODD, not CAST_RINT":                     refusal(numfmt.AtlasInference, numfmt.F16, numfmt.F32, numfmt.CastRint),
		"only with CAST_RINT, not CAST_EVEN":                               refusal(numfmt.Ascend950, numfmt.E5M2, numfmt.F32, numfmt.CastEven),
		"Chip(9) has no cast":                                              refusal(9, numfmt.F16, numfmt.F32, numfmt.CastRint),
	} {
		expectError(t, err, want)
	}
}

func TestChipsHaveTheDocumentedNumberOfPairs(t *testing.T) {
	for chip, want := range map[numfmt.Chip]int{
		numfmt.AtlasA2: 25, numfmt.Ascend950: 61, numfmt.Atlas200IA2: 23, numfmt.AtlasInference: 14, numfmt.AtlasTraining: 10,
	} {
		pairs := 0
		for _, from := range allFormats() {
			for _, to := range allFormats() {
				for i, mode := range chip.Modes(to, from) {
					must(chip.Rounding(to, from, numfmt.Rounding{Mode: mode}))
					pairs += 1 - min(i, 1)
				}
			}
		}
		if pairs != want {
			t.Errorf("%v has %d pairs, want %d", chip, pairs, want)
		}
	}
}

func TestChipsOverrideWhatIsAsked(t *testing.T) {
	floor := must(numfmt.AtlasA2.Rounding(numfmt.F32, numfmt.F32, numfmt.Rounding{Mode: numfmt.CastFloor, Overflow: numfmt.Saturate}))
	if floor != (numfmt.Rounding{Mode: numfmt.CastFloor, Overflow: numfmt.NoSaturate, Integral: true}) {
		t.Errorf("float32 to itself uses %+v", floor)
	}
	if r := must(numfmt.Ascend950.Rounding(numfmt.U32, numfmt.S16, numfmt.Rounding{Overflow: numfmt.NoSaturate})); r.Overflow != numfmt.Saturate {
		t.Error("a negative int16 wraps into uint32")
	}
}
