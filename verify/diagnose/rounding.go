package diagnose

import (
	"math"
	"math/bits"
	"slices"

	"github.com/opkiln/opkiln/tensor"
)

// minTerms is the shortest sum whose accumulator can be told from the size of its errors.
const minTerms = 8

// narrower lists the formats with fewer bits than the result's, the coarsest first.
func (f *Failure) narrower() []format {
	return slices.DeleteFunc([]format{formats[tensor.BFloat16], formats[tensor.Float16], formats[tensor.Float32]},
		func(narrow format) bool { return narrow.bits >= f.format().bits })
}

// growth is how many times one rounding's error a sum may gather.
func (f *Failure) growth() float64 { return math.Sqrt(float64(max(f.Terms, 1))) }

// lowPrecision looks for a step in too narrow a format. unit is the epsilon at which the result seems to be rounded.
func (f *Failure) lowPrecision() (found *Pattern, unit float64) {
	own, worst := f.format(), f.worstError(&f.tolerance)
	if f.wrongs == 0 || math.IsInf(worst, 1) {
		return nil, own.epsilon()
	}
	used := 0
	for i := range f.wrong.all() {
		used = max(used, bitsIn(f.got(i)))
	}
	for _, narrow := range f.narrower() {
		if used > narrow.bits || worst > lastBits*narrow.epsilon()*f.growth() {
			continue
		}
		var seen []complex128
		lost := 0 // bits that are all 0 by luck, if not by rounding
		for _, i := range f.probes {
			if r, had := f.got(i), bitsIn(f.expected(i)); r != 0 && had > narrow.bits && !slices.Contains(seen, r) {
				seen, lost = append(seen, r), lost+had-narrow.bits
			}
		}
		if math.Ldexp(1, -lost) <= significant {
			return patternf(LowPrecision, "it was computed or accumulated in lower precision: no wrong value has more than the %d bits of %s, and the largest error is %.2g of that format's epsilon",
				narrow.bits, narrow.name, worst/narrow.epsilon()), narrow.epsilon()
		}
	}
	return f.narrowSums(worst), own.epsilon()
}

// bitsIn counts the significant bits of a finite value.
func bitsIn(v complex128) (n int) {
	for _, x := range [...]float64{real(v), imag(v)} {
		if x != 0 {
			n = max(n, 53-bits.TrailingZeros64(math.Float64bits(x)|1<<52))
		}
	}
	return n
}

// KeepBits rounds x to a significand of so many bits.
func KeepBits(x float64, bits int, round func(float64) float64) float64 {
	fraction, exponent := math.Frexp(x)
	return math.Ldexp(round(math.Ldexp(fraction, bits)), exponent-bits)
}

// narrowSums tells if errors are everywhere, and as large as the roundings of a narrow accumulator would leave them.
func (f *Failure) narrowSums(worst float64) *Pattern {
	const leastElements, outlying = 4, 12
	if f.Terms < minTerms || !f.isFloat() {
		return nil
	}
	var squares, counted, differing float64
	for i := range f.n {
		if b := f.expected(i); b != 0 && finite(b) {
			d := distance(b, f.got(i)) / f.tolerance.scale(magnitude(b))
			squares, counted = squares+d*d, counted+1
			if d > worst/outlying/outlying {
				differing++
			}
		}
	}
	rms := math.Sqrt(squares / counted)
	if differing < max(leastElements, counted/2) || worst > outlying*rms {
		return nil
	}
	suspects := f.narrower()
	if own := f.format(); own.bits < formats[tensor.Float32].bits { // a half type should be summed in float32
		suspects = append(suspects, own)
	}
	for _, narrow := range slices.Backward(suspects) {
		if size := rms / narrow.epsilon(); size >= 1.0/16 && size <= f.growth()/2 {
			return patternf(LowPrecision, "it seems to be accumulated in lower precision: errors are everywhere, with a root mean square of %.2g, as about %d terms summed in %s would leave them",
				rms, f.Terms, narrow.name)
		}
	}
	return nil
}

const (
	maxPairs = 4096 // distinct differences are enough to see a bias
	lastBits = 4    // epsilons are what a few roundings add up to
)

// Bias looks for biased rounding in a result that is within its thresholds, or returns nil. As that alone fails a
// case, it asks for more than Patterns does: longer odds, and errors in far more elements than a slightly
// one-sided approximation would tip over.
func (f *Failure) Bias() *Pattern {
	const odds, leastShare = 1e-6, 1.0 / 8
	return f.biasedRounding(f.format().epsilon(), odds, leastShare)
}

// biasedRounding tells if the errors are no more than roundings to that epsilon, and nearly all go one way.
// At least the given share of the elements that are not 0 must have one.
func (f *Failure) biasedRounding(epsilon, odds, leastShare float64) *Pattern {
	type pair struct{ b, r float64 }
	pairs, exact, inexact := map[pair]bool{}, 0, 0
	least := math.Ldexp(epsilon, f.format().minExponent)
	if !f.isFloat() {
		least = 1
	}
	for i := range f.n {
		b, r := f.expected(i), f.got(i)
		d := distance(b, r)
		switch {
		case d == 0 && b != 0:
			exact++
		case d == 0:
		case math.IsInf(d, 1) || d > max(least, lastBits*epsilon*f.growth()*max(magnitude(b), f.tolerance.typical)):
			return nil
		default:
			if inexact++; len(pairs) < maxPairs {
				pairs[pair{real(b), real(r)}], pairs[pair{imag(b), imag(r)}] = true, true
			}
		}
	}
	if exact == 0 && !f.isFloat() { // every index is off by one
		return nil
	}
	if float64(inexact) < leastShare*float64(exact+inexact) {
		return nil
	}
	n, below, inward := 0, 0, 0
	for p := range pairs {
		if p.r != p.b {
			n++
		}
		if p.r < p.b {
			below++
		}
		if math.Abs(p.r) < math.Abs(p.b) {
			inward++
		}
	}
	counts := []int{inward, n - inward, below, n - below}
	most := slices.Max(counts)
	if 10*most < 9*n || float64(len(counts))*math.Exp(logChoose(n, most)-float64(n)*math.Ln2) > odds {
		return nil
	}
	direction := [...]string{"toward zero", "away from zero", "downward", "upward"}[slices.Index(counts, most)]
	return patternf(BiasedRounding, "rounding is biased %s: the errors are in the last bits, and %d of %d distinct ones go that way", direction, most, n)
}
