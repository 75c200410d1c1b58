package diagnose

import (
	"math"
	"math/bits"
	"slices"

	"github.com/opkiln/opkiln/tensor"
)

// minTerms is the shortest sum whose accumulator can be told from the size of its errors.
const minTerms = 8

// lastBits epsilons are what a few roundings add up to.
const lastBits = 4

// narrower lists the formats with fewer bits than the result's, the coarsest first.
func (f *Failure) narrower() []format {
	return slices.DeleteFunc([]format{formats[tensor.BFloat16], formats[tensor.Float16], formats[tensor.Float32]},
		func(narrow format) bool { return narrow.bits >= f.format.bits })
}

// growth is how many times one rounding's error a sum may gather.
func (f *Failure) growth() float64 { return math.Sqrt(float64(max(f.Terms, 1))) }

// lowPrecision looks for a step in too narrow a format. unit is the epsilon at which the result seems to be rounded.
func (f *Failure) lowPrecision() (found *Pattern, unit float64) {
	own, worst := f.format, f.worst
	if f.wrongs == 0 || math.IsInf(worst, 1) {
		return nil, own.epsilon()
	}
	for _, narrow := range f.narrower() {
		if worst > lastBits*narrow.epsilon()*f.growth() || !f.allWrong(func(r complex128) bool { return bitsIn(r) <= narrow.bits }) {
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
	return f.narrowSums(), own.epsilon()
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
	if exponent := int(math.Float64bits(x)>>52&0x7ff) - 1022; -900 < exponent && exponent < 900 { // much quicker
		return round(x*powerOfTwo(bits-exponent)) * powerOfTwo(exponent-bits)
	}
	fraction, exponent := math.Frexp(x)
	return math.Ldexp(round(math.Ldexp(fraction, bits)), exponent-bits)
}

// narrowSums tells if errors are everywhere, and as large as the roundings of a narrow accumulator would leave them.
func (f *Failure) narrowSums() *Pattern {
	const leastElements, outlying = 4, 12
	if f.Terms < minTerms || !f.format.isFloat {
		return nil
	}
	type sums struct{ squares, counted, differing float64 }
	var all sums
	for _, part := range sweep(f, func(part *sums, k block) {
		s := *part
		for i, size := range k.sizes {
			if size != 0 && size <= math.MaxFloat64 {
				d := k.distances[i] / f.tolerance.scale(size)
				s = sums{s.squares + d*d, s.counted + 1, s.differing + float64(int(bit(d > f.worst/outlying/outlying)))}
			}
		}
		*part = s
	}) {
		all = sums{all.squares + part.squares, all.counted + part.counted, all.differing + part.differing}
	}
	rms := math.Sqrt(all.squares / all.counted)
	if all.differing < max(leastElements, all.counted/2) || f.worst > outlying*rms {
		return nil
	}
	suspects := f.narrower()
	if own := f.format; own.bits < formats[tensor.Float32].bits { // a half type should be summed in float32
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
