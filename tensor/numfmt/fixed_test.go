package numfmt_test

import (
	"math"
	"testing"

	"pgregory.net/rapid"

	"github.com/opkiln/opkiln/tensor/numfmt"
)

func TestFixedRoundsAndClamps(t *testing.T) {
	values := []float64{2.5, -2.5, 3.5, math.Nextafter(0.5, 0), 1000, math.Inf(-1)}
	for tie, codes := range map[numfmt.Tie][]float64{
		numfmt.TieAwayFromZero: {3, -3, 4, 0, 127, -128},
		numfmt.TieUp:           {3, -2, 4, 0, 127, -128},
		numfmt.TieToEven:       {2, -2, 4, 0, 127, -128},
	} {
		for i, x := range values {
			if got := (numfmt.Fixed{Bits: 8, Tie: tie}).Quantize(x); got != codes[i] {
				t.Errorf("tie %d: Quantize(%v) = %v, want %v", tie, x, got, codes[i])
			}
		}
	}
}

func TestFixedAppliesParameters(t *testing.T) {
	f := numfmt.Fixed{Bits: 16, Position: -3, Scale: 2, Offset: 5}
	if code, x, step := f.Quantize(1.5), f.Dequantize(29), f.Step(); code != 29 || x != 1.5 || step != 0.0625 {
		t.Errorf("got code %v, value %v, step %v; want 29, 1.5, 0.0625", code, x, step)
	}
}

func TestFitFixed(t *testing.T) {
	for _, c := range []struct {
		mode   numfmt.FixedMode
		lo, hi float64
		want   numfmt.Fixed
	}{
		{numfmt.FitNone, -3, 5, numfmt.Fixed{Bits: 8, Scale: 1}},
		{numfmt.FitPosition, -3, 5, numfmt.Fixed{Bits: 8, Position: -4, Scale: 1}},
		{numfmt.FitPositionScale, -4, 1, numfmt.Fixed{Bits: 16, Position: -12, Scale: 32767.0 / 16384}},
		{numfmt.FitPositionScaleOffset, -1, 3, numfmt.Fixed{Bits: 8, Position: -5, Scale: 255.0 / 128, Offset: -64}},
		{numfmt.FitPositionScaleOffset, 2, 4, numfmt.Fixed{Bits: 8, Position: -5, Scale: 255.0 / 128, Offset: -128}},
		{numfmt.FitPositionScale, 0, 0, numfmt.Fixed{Bits: 8, Scale: 1}},
		{numfmt.FitPositionScale, 0, math.Inf(1), numfmt.Fixed{Bits: 8, Scale: 1}},
	} {
		if got := numfmt.FitFixed(c.mode, c.want.Bits, c.lo, c.hi); got != c.want {
			t.Errorf("mode %d on [%v, %v]: got %+v, want %+v", c.mode, c.lo, c.hi, got, c.want)
		}
	}
}

func TestFittedFormatCoversItsRange(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		mode := numfmt.FixedMode(rapid.IntRange(1, 3).Draw(t, "mode"))
		bits := rapid.SampledFrom([]int{8, 16}).Draw(t, "bits")
		lo := float64(rapid.Float32Range(-1e6, 1e6).Draw(t, "lo"))
		hi := float64(rapid.Float32Range(float32(lo), 1e6).Draw(t, "hi"))
		x := rapid.Float64Range(lo, hi).Draw(t, "x")
		f := numfmt.FitFixed(mode, bits, lo, hi)
		if got := f.Dequantize(f.Quantize(x)); math.Abs(got-x) > f.Step() {
			t.Fatalf("%+v turns %v into %v", f, x, got)
		}
	})
}
