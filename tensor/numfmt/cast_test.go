package numfmt_test

import (
	"math"
	"math/big"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/opkiln/opkiln/tensor/numfmt"
)

// awkward draws codes that end in runs of zeros or ones, and so lie at and beside ties and limits.
func awkward(random *rand.Rand, f numfmt.Format, n int) []byte {
	data := make([]byte, f.Size(n))
	for i := range n {
		code := random.Uint64() >> (64 - f.Bits())
		switch {
		case f.IsInteger():
			code = (code >> random.IntN(f.Bits())) ^ -random.Uint64N(2)
		case i%4 > 0:
			exponent := []int{random.IntN(50) - 28, random.IntN(70), random.IntN(30) - 152}[random.IntN(3)]
			code = f.Code(math.Ldexp(random.NormFloat64(), exponent+random.IntN(20)/19*100), numfmt.Rounding{})
		case i%64 == 0:
			code = f.Code([]float64{0, math.Inf(1), math.Inf(-1), math.NaN(), 0x1p128}[random.IntN(5)], numfmt.Rounding{})
		}
		zeros := random.IntN(f.Bits())
		f.Store(data, i, code>>zeros<<zeros+random.Uint64N(3)-1)
	}
	return data
}

func TestRoutesEqualTheScalarRoutine(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	all := roundings([]numfmt.Overflow{numfmt.Saturate, numfmt.NoSaturate, numfmt.SaturateKeepNaN})
	for _, from := range allFormats() {
		n, all := 4000, all
		if from.Bits() <= 16 { // these are tested exhaustively elsewhere
			n, all = 300, all[:3]
		}
		src := append([]byte{0}, awkward(random, from, n)...)[1:] // at an odd address
		for _, to := range allFormats() {
			for _, r := range all {
				expectScalar(t, to, src, from, r)
				if r.Integral = true; to == from {
					expectScalar(t, to, src, from, r)
				}
			}
		}
	}
}

func expectScalar(t *testing.T, to numfmt.Format, src []byte, from numfmt.Format, r numfmt.Rounding) {
	t.Helper()
	results := castAll(to, src, from, r)
	for i := range from.Count(len(src)) {
		code := from.Load(src, i)
		got, want := to.Load(results, i), numfmt.CastOne(code, to, from, r)
		// Moving a signalling NaN need not make it quiet.
		moved := to == from || (from == numfmt.BF16 && to == numfmt.F32)
		if got != want && (!moved || !math.IsNaN(to.Value(got)) || !math.IsNaN(to.Value(want))) {
			t.Fatalf("%v %#x to %v with %+v: got %#x, want %#x", from, code, to, r, got, want)
		}
	}
}

func TestHalfTypesEqualTheScalarRoutine(t *testing.T) {
	src := awkward(rand.New(rand.NewPCG(3, 4)), numfmt.F64, 50000)
	for i := range numfmt.F64.Count(len(src)) {
		x := math.Float64frombits(numfmt.F64.Load(src, i))
		if uint64(numfmt.ToFloat16(x)) != numfmt.F16.Code(x, numfmt.Rounding{}) ||
			uint64(numfmt.ToBFloat16(x)) != numfmt.BF16.Code(x, numfmt.Rounding{}) {
			t.Fatalf("%x rounds in two ways", x)
		}
	}
}

func TestWideIntegersRoundOnce(t *testing.T) {
	modes := map[numfmt.RoundMode]big.RoundingMode{
		numfmt.CastRint: big.ToNearestEven, numfmt.CastRound: big.ToNearestAway, numfmt.CastTrunc: big.ToZero,
		numfmt.CastFloor: big.ToNegativeInf, numfmt.CastCeil: big.ToPositiveInf,
	}
	src := awkward(rand.New(rand.NewPCG(5, 6)), numfmt.S64, 4000)
	for to, precision := range map[numfmt.Format]uint{numfmt.BF16: 8, numfmt.F32: 24, numfmt.F64: 53} {
		for mode, bigMode := range modes {
			signed, unsigned := castAll(to, src, numfmt.S64, numfmt.Rounding{Mode: mode}), castAll(to, src, numfmt.U64, numfmt.Rounding{Mode: mode})
			for i := range numfmt.S64.Count(len(src)) {
				code, exact := numfmt.S64.Load(src, i), new(big.Float).SetPrec(precision).SetMode(bigMode)
				wantSigned, _ := exact.SetInt64(int64(code)).Float64()
				wantUnsigned, _ := exact.SetUint64(code).Float64()
				if to.Value(to.Load(signed, i)) != wantSigned || to.Value(to.Load(unsigned, i)) != wantUnsigned {
					t.Fatalf("%#x to %v under %v: want %v and %v", code, to, mode, wantSigned, wantUnsigned)
				}
			}
		}
	}
}

func TestRoundTrips(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		f := rapid.SampledFrom(allFormats()).Filter(func(f numfmt.Format) bool { return f < numfmt.S64 || f.Bits() < 64 }).Draw(t, "format")
		r := numfmt.Rounding{Mode: rapid.SampledFrom(sixModes).Draw(t, "mode")}
		src := rapid.SliceOfN(rapid.Byte(), 64, 64).Draw(t, "bytes")
		values := make([]float64, f.Count(len(src)))
		check(numfmt.Decode(values, f, src))
		back := castAll(f, castAll(numfmt.F64, src, f, r), numfmt.F64, r)
		for i, x := range values {
			if code := f.Load(src, i); !same(x, f.Value(code)) || (!math.IsNaN(x) && (f.Load(back, i) != code || f.Code(x, r) != code)) {
				t.Fatalf("%#x becomes %v, then %#x", code, x, f.Load(back, i))
			}
		}
	})
}

func TestCastWritesOnlyItsResults(t *testing.T) {
	ones := slices.Repeat([]byte{1}, 2100)
	for _, to := range allFormats() {
		for _, n := range []int{0, 1, 17, 1025, 2049} {
			dst := slices.Repeat([]byte{0xaa}, to.Size(n)+9)
			check(numfmt.Cast(dst[1:], to, castAll(numfmt.F32, ones[:n], numfmt.U8, numfmt.Rounding{}), numfmt.F32, numfmt.Rounding{}))
			if dst[0] != 0xaa || dst[1+to.Size(n)] != 0xaa || (n > 0 && to.Value(to.Load(dst[1:], n-1)) != 1) {
				t.Fatalf("%d values of %v: got %x", n, to, dst)
			}
		}
	}
}

func TestCastRefuses(t *testing.T) {
	for want, err := range map[string]error{
		"no such format": numfmt.Cast(nil, 0, nil, numfmt.F32, numfmt.Rounding{}),
		"no rounding":    numfmt.Cast(nil, numfmt.F16, nil, numfmt.F32, numfmt.Rounding{Mode: 255}),
		"CAST_HYBRID":    numfmt.Cast(nil, numfmt.F16, nil, numfmt.F32, numfmt.Rounding{Mode: numfmt.CastHybrid}),
		"whole numbers":  numfmt.Cast(nil, numfmt.F16, nil, numfmt.F32, numfmt.Rounding{Integral: true}),
	} {
		expectError(t, err, want)
	}
}

func expectError(t *testing.T, err error, want string) {
	t.Helper()
	if err == nil || !strings.Contains(err.Error(), want) {
		t.Errorf("got error %v, want one with %q", err, want)
	}
}

func FuzzParseRoundMode(f *testing.F) {
	for _, seed := range []string{"rint", "Cast_Zero", "CAST_", ""} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, name string) {
		mode, err := numfmt.ParseRoundMode(name)
		if err == nil && must(numfmt.ParseRoundMode(mode.String())) != mode {
			t.Errorf("%q gives %v, which does not parse back", name, mode)
		}
	})
}

func TestTheChipsCastToE8M0TakesInfinityToTheLargestValue(t *testing.T) {
	for r, want := range map[numfmt.Rounding]uint64{{}: 0xfe, {Overflow: numfmt.NoSaturate}: 0xff, {Mode: numfmt.CastRint}: 0xff} {
		if got := numfmt.E8M0.Code(math.Inf(1), r); got != want {
			t.Errorf("%+v: got %#x, want %#x", r, got, want)
		}
	}
}
