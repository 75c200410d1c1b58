package numfmt_test

import (
	"math"
	"testing"

	"github.com/x448/float16"

	"github.com/opkiln/opkiln/tensor/numfmt"
)

func TestFloat16AgreesWithAnotherLibrary(t *testing.T) {
	for bits := range 1 << 16 {
		got, want := numfmt.Float16(bits).Float32(), float16.Frombits(uint16(bits)).Float32()
		if math.Float32bits(got) != math.Float32bits(want) {
			t.Fatalf("%#x widens to %v, want %v", bits, got, want)
		}
	}
	var src [1021]float32
	var got [len(src)]numfmt.Float16
	for first := uint64(0); first < 1<<32; first += 1 << 22 {
		for i := range src {
			src[i] = math.Float32frombits(uint32(first) + uint32(i)<<12 + uint32(i%3) - 1)
		}
		numfmt.Narrow(got[:], src[:])
		for i, x := range src {
			if want := float16.Fromfloat32(x).Bits(); uint16(got[i]) != want {
				t.Fatalf("%v narrows to %#x, want %#x", x, got[i], want)
			}
		}
	}
}

// Between each two neighbours, the tie goes to the even one, and the float64 values
// next to the tie do not: rounding through float32 would get those wrong.
func TestFloat64RoundsOnce(t *testing.T) {
	testTies(t, 0x7c00, numfmt.Float16.Float32, numfmt.ToFloat16)
	testTies(t, 0x7f80, numfmt.BFloat16.Float32, numfmt.ToBFloat16)
}

func testTies[H numfmt.Half](t *testing.T, infinity H, widen func(H) float32, narrow func(float64) H) {
	for h := range infinity {
		low, step := float64(widen(h)), float64(widen(h|1))-float64(widen(h&^1))
		tie := low + step/2
		for x, want := range map[float64]H{low: h, math.Nextafter(tie, 0): h, tie: (h + 1) &^ 1, math.Nextafter(tie, 1e300): h + 1} {
			if narrow(x) != want || narrow(-x) != want|0x8000 {
				t.Fatalf("%v rounds to %#x, want %#x", x, narrow(x), want)
			}
		}
	}
	if narrow(1e300) != infinity || !math.IsNaN(float64(widen(narrow(math.NaN())))) {
		t.Error("overflow or NaN is wrong")
	}
}
