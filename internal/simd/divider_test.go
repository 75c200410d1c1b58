package simd

import (
	"math"
	"slices"
	"testing"
)

// Between them, these starts take each value through a register that does not go to the divider.
var shifts = []int{0, 16}

// refiningTable returns the table that refines estimates in place of dividing.
func refiningTable(t *testing.T) *Table {
	if Best.Level != "avx512" {
		t.Skip("this processor leaves roots and quotients to its divider")
	}
	t.Parallel()
	return Best
}

func TestRefinedRootsAreCorrectlyRounded(t *testing.T) {
	table := refiningTable(t)
	var got [4096]float32
	check := func(x []float32) {
		for _, shift := range shifts {
			x := x[min(shift, len(x)):]
			table.F32.Map[Sqrt](got[:len(x)], x, nil, nil, nil)
			for i, v := range x {
				if want := float32(math.Sqrt(float64(v))); math.Float32bits(got[i]) != math.Float32bits(want) && (want == want || got[i] == got[i]) {
					t.Fatalf("the root of %x is %x, want %x", v, got[i], want)
				}
			}
		}
	}
	eachFloat32(len(got), check)
	// The squares of ties, rounded, have the roots that are hardest to round.
	var hard []float32
	for tie := 1 + 0x1p-24; tie < 2; tie += 0x1p-23 {
		if x := float32(tie * tie); math.Abs(float64(x)-tie*tie) < 0x1p-38 {
			hard = append(hard, x, x*0x1p-76, x*0x1p126)
		}
	}
	check(append(hard, hard[:64]...))
}

func TestRefinedFloat16QuotientsAreCorrectlyRounded(t *testing.T) {
	k := &refiningTable(t).F16
	all, divisors, got, want := make([]uint16, 1<<16), make([]uint16, 1<<16), make([]uint16, 1<<16), make([]uint16, 1<<16)
	values, quotients := make([]float32, len(all)), make([]float32, len(all))
	for i := range all {
		all[i] = uint16(i)
	}
	k.Widen(values, all)
	chosen := []uint16{0, 1, 0x3c00, 0x4000, 0x4600, 0x7bff, 0x7c00, 0x7e00, 0x8000, 0xc200, 0xfc00}
	for bits := 0; bits < len(all); bits += 1 + *stride/8 {
		chosen = append(chosen, uint16(bits))
	}
	same := func(a, b uint16) bool { return a == b || min(a&0x7fff, b&0x7fff) > 0x7c00 }
	for _, b := range chosen {
		for i, a := range values {
			divisors[i], quotients[i] = b, a/values[b]
		}
		k.Narrow(want, quotients)
		if k.Map[Div](got, all, divisors, nil, nil); !slices.EqualFunc(got, want, same) {
			t.Fatalf("a quotient by %v differs", values[b])
		}
		if k.DivRows(got, all, values[b:][:1], len(all)); !slices.EqualFunc(got, want, same) {
			t.Fatalf("a quotient of a row by %v differs", values[b])
		}
	}
}
