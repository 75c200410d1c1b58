package numfmt_test

import (
	"fmt"
	"math"
	"sort"
	"strconv"
	"strings"
	"testing"

	"github.com/opkiln/opkiln/tensor/numfmt"
)

// This file defines the casts a second time, with no shift or remainder: a float format is the
// list of its values, and rounding picks one of two neighbours.

var (
	sixModes     = []numfmt.RoundMode{numfmt.CastRint, numfmt.CastFloor, numfmt.CastCeil, numfmt.CastRound, numfmt.CastTrunc, numfmt.CastOdd}
	twoOverflows = []numfmt.Overflow{numfmt.Saturate, numfmt.NoSaturate}
	fractionBits = map[numfmt.Format]int{numfmt.F16: 10, numfmt.BF16: 7, numfmt.E5M2: 2, numfmt.E4M3FN: 3}
)

func allFormats() (all []numfmt.Format) {
	for f := numfmt.F64; f <= numfmt.U64; f++ {
		all = append(all, f)
	}
	return all
}

func isSigned(f numfmt.Format) bool { return f != numfmt.E8M0 && f < numfmt.U8 }

// valueOf reads a code of up to 16 bits.
func valueOf(f numfmt.Format, code int) float64 {
	sign := 1 << (f.Bits() - 1)
	switch {
	case f == numfmt.E8M0 && code == 0xff, f == numfmt.HiF8 && code == 0x80, f == numfmt.E4M3FN && code == 0x7f:
		return math.NaN()
	case f == numfmt.E8M0:
		return math.Ldexp(1, code-127)
	case f.IsInteger() && isSigned(f) && code >= sign:
		return float64(code - 2*sign)
	case f.IsInteger():
		return float64(code)
	case code >= sign:
		return -valueOf(f, code-sign)
	case f == numfmt.E2M1:
		return []float64{0, 0.5, 1, 1.5, 2, 3, 4, 6}[code]
	case f == numfmt.E1M2:
		return float64(code) / 4
	case f == numfmt.HiF8:
		return hiFloat8(fmt.Sprintf("%07b", code))
	}
	steps := 1 << fractionBits[f]
	exponent, fraction, top := code/steps, float64(code%steps)/float64(steps), sign/steps-1
	switch {
	case exponent == 0:
		return math.Ldexp(fraction, 1-top/2)
	case exponent < top || f == numfmt.E4M3FN:
		return math.Ldexp(1+fraction, exponent-top/2)
	case fraction == 0:
		return math.Inf(1)
	}
	return math.NaN()
}

func hiFloat8(digits string) float64 {
	number := func(s string) int { return int(must(strconv.ParseUint("0"+s, 2, 8))) }
	switch digits {
	case "0000000":
		return 0
	case "1101111":
		return math.Inf(1)
	}
	for length, prefix := range []string{"0001", "001", "01", "10", "11"} {
		if rest, ok := strings.CutPrefix(digits, prefix); ok {
			e, fraction := 0, rest[length:]
			if length > 0 {
				e = number("1"+rest[1:length]) * (1 - 2*number(rest[:1]))
			}
			return math.Ldexp(float64(number("1"+fraction)), e-len(fraction))
		}
	}
	return math.Ldexp(1, number(digits)-23)
}

// ladder returns a small float format's finite magnitudes in order, then the one that would follow.
func ladder(f numfmt.Format) (values []float64) {
	for code := range 1 << f.Bits() {
		if v := valueOf(f, code); !math.Signbit(v) && v <= math.MaxFloat64 {
			values = append(values, v)
		}
	}
	sort.Float64s(values)
	next := map[numfmt.Format]float64{
		numfmt.F16: 0x1p16, numfmt.BF16: 0x1p128, numfmt.E5M2: 0x1p16, numfmt.E4M3FN: 480,
		numfmt.E8M0: 0x1p128, numfmt.HiF8: 49152, numfmt.E2M1: 8, numfmt.E1M2: 2,
	}
	return append(values, next[f])
}

// pick rounds a magnitude that lies between two neighbours.
func pick(mode numfmt.RoundMode, a, below, above float64, negative bool) float64 {
	odd, middle := above > below && int64(below/(above-below))%2 == 1, (below+above)/2
	switch {
	case a <= below:
		return below
	case mode == numfmt.CastRint && (a > middle || (a == middle && odd)), mode == numfmt.CastRound && a >= middle,
		mode == numfmt.CastFloor && negative, mode == numfmt.CastCeil && !negative, mode == numfmt.CastOdd && !odd:
		return above
	}
	return below
}

// floatResult defines a cast to the format of values, in which values[rung] is the last at or below |x|.
func floatResult(to numfmt.Format, values []float64, rung int, x float64, r numfmt.Rounding) float64 {
	saturate, largest := r.Overflow == numfmt.Saturate || to.Bits() == 4, values[len(values)-2]
	if to == numfmt.E8M0 {
		x = math.Abs(x)
	}
	a := math.Abs(x)
	switch {
	case math.IsNaN(x) && saturate && to != numfmt.E8M0:
		return 0
	case math.IsNaN(x):
		return x
	case r.Mode == numfmt.CastOdd && a > largest && !math.IsInf(x, 0):
		a = largest
	case !math.IsInf(x, 0):
		a = pick(r.Mode, a, values[rung], values[rung+1], x < 0)
	}
	switch {
	case a == 0 && to == numfmt.HiF8:
		return 0
	case a > largest && saturate:
		a = largest
	case a > largest && (to == numfmt.E4M3FN || to == numfmt.E8M0):
		return math.NaN()
	case a > largest:
		a = math.Inf(1)
	}
	return math.Copysign(a, x)
}

func integerResult(to numfmt.Format, x float64, r numfmt.Rounding) uint64 {
	mask := uint64(math.MaxUint64) >> (64 - to.Bits())
	most, least := mask, 0.0
	if isSigned(to) {
		most /= 2
		least = -float64(most + 1)
	}
	a := math.Abs(x)
	a = pick(r.Mode, a, math.Floor(a), math.Ceil(a), x < 0)
	switch clamps := r.Overflow == numfmt.Saturate || math.IsInf(x, 0); {
	case math.IsNaN(x):
		return 0
	case clamps && x > 0 && a >= float64(most):
		return most
	case clamps && x < 0 && -a <= least:
		return mask - most
	}
	low := uint64(a - math.Floor(a/0x1p64)*0x1p64)
	if x < 0 {
		low = -low
	}
	return low & mask
}

func wideResult(to numfmt.Format, x float64, r numfmt.Rounding) float64 {
	switch {
	case r.Overflow != numfmt.Saturate:
	case math.IsNaN(x):
		return 0
	case math.IsInf(x, 0) && to == numfmt.F32:
		return math.Copysign(math.MaxFloat32, x)
	case math.IsInf(x, 0):
		return math.Copysign(math.MaxFloat64, x)
	}
	return x
}

func same(a, b float64) bool {
	return math.Float64bits(a) == math.Float64bits(b) || (math.IsNaN(a) && math.IsNaN(b))
}

// everyCode returns all codes of a format of up to 16 bits, and their values.
func everyCode(f numfmt.Format) (codes []byte, values []float64) {
	codes, values = make([]byte, f.Size(1<<f.Bits())), make([]float64, 1<<f.Bits())
	for code := range values {
		f.Store(codes, code, uint64(code))
		values[code] = valueOf(f, code)
	}
	return codes, values
}

// definitionOf returns the judge of casts of xs.
func definitionOf(to numfmt.Format, xs []float64) func(i int, got uint64, r numfmt.Rounding) bool {
	switch {
	case to.IsInteger():
		return func(i int, got uint64, r numfmt.Rounding) bool { return got == integerResult(to, xs[i], r) }
	case to == numfmt.F64:
		return func(i int, got uint64, r numfmt.Rounding) bool {
			return same(math.Float64frombits(got), wideResult(to, xs[i], r))
		}
	case to == numfmt.F32:
		return func(i int, got uint64, r numfmt.Rounding) bool {
			return same(float64(math.Float32frombits(uint32(got))), wideResult(to, xs[i], r))
		}
	}
	_, read := everyCode(to)
	values, rungs := ladder(to), make([]int, len(xs))
	for i, x := range xs {
		rungs[i] = sort.Search(len(values)-2, func(j int) bool { return values[j+1] > math.Abs(x) })
	}
	return func(i int, got uint64, r numfmt.Rounding) bool {
		return same(read[got], floatResult(to, values, rungs[i], xs[i], r))
	}
}

func TestEverySmallValueInEveryMode(t *testing.T) {
	for _, from := range allFormats() {
		if from.Bits() > 16 {
			continue
		}
		src, xs := everyCode(from)
		for _, to := range allFormats() {
			agrees := definitionOf(to, xs)
			for _, r := range roundings(twoOverflows) {
				results := castAll(to, src, from, r)
				for i, x := range xs {
					if got := to.Load(results, i); !agrees(i, got, r) {
						t.Fatalf("%v %#x (%v) to %v with %+v gives %#x (%v)", from, i, x, to, r, got, to.Value(got))
					}
				}
			}
		}
	}
}

func roundings(overflows []numfmt.Overflow) (all []numfmt.Rounding) {
	for _, mode := range sixModes {
		for _, overflow := range overflows {
			all = append(all, numfmt.Rounding{Mode: mode, Overflow: overflow})
		}
	}
	return all
}

func TestEveryHalfUnderHybrid(t *testing.T) {
	src, xs := everyCode(numfmt.F16)
	values := ladder(numfmt.HiF8)
	for _, overflow := range twoOverflows {
		results := castAll(numfmt.HiF8, src, numfmt.F16, numfmt.Rounding{Mode: numfmt.CastHybrid, Overflow: overflow})
		for i, x := range xs {
			a := math.Abs(x)
			rung := sort.Search(len(values)-2, func(j int) bool { return values[j+1] > a })
			if below, above := values[rung], values[rung+1]; a >= 0x1p-23 && (a < 0x1p-3 || a >= 0x1p4) && a < above {
				x = math.Copysign(below, x)
				if int(4*(a-below)/(above-below)) >= 2*(i%2)+1 {
					x = math.Copysign(above, x)
				}
			}
			want := floatResult(numfmt.HiF8, values, rung, x, numfmt.Rounding{Mode: numfmt.CastRound, Overflow: overflow})
			if got := valueOf(numfmt.HiF8, int(results[i])); !same(got, want) {
				t.Fatalf("%#x (%v) gives %v, want %v", i, xs[i], got, want)
			}
		}
	}
}
