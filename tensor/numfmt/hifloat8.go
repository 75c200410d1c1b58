package numfmt

import "math/bits"

// Below its sign, a HiFloat8 holds a prefix, an exponent e in sign and magnitude without the
// leading 1, and a fraction. The prefix tells the bit length of |e|, which indexes this table.
var tapers = [...]struct {
	prefix   uint64
	fraction int
}{{0b0001_000, 3}, {0b001_0000, 3}, {0b01_00000, 3}, {0b10_00000, 2}, {0b11_00000, 1}}

// Codes 1 to 7, below all prefixes, are the powers of two from taperedLeast up.
const (
	taperedLeast = -22
	taperedLimit = 15 // the greatest |e| that has a prefix
)

func decodeTapered(magnitude uint64, negative bool) number {
	if magnitude < tapers[0].prefix {
		return number{mantissa: min(magnitude, 1), exponent: int(magnitude) - 1 + taperedLeast, negative: negative}
	}
	length := len(tapers) - 1
	for magnitude < tapers[length].prefix {
		length--
	}
	taper, lead := tapers[length], 1<<length>>1
	e := int(magnitude-taper.prefix) >> taper.fraction
	if e < lead {
		e += lead
	} else {
		e = -e
	}
	one := uint64(1) << taper.fraction
	return number{mantissa: one | magnitude&(one-1), exponent: e - taper.fraction, negative: negative}
}

// roundTapered returns the code of |x|, and whether the format reaches that far.
func roundTapered(x number, r rule) (code uint64, fits bool) {
	e := x.log2()
	if e > taperedLimit {
		return 0, false
	}
	if e < taperedLeast-1 || (-4 < e && e < 4) {
		r.stochastic = false
	}
	step := max(e, taperedLeast)
	if e >= -taperedLimit {
		step -= tapers[bits.Len(uint(max(e, -e)))].fraction
	}
	x.mantissa, x.exponent = r.steps(x, step), step
	switch e = x.log2(); {
	case x.mantissa == 0:
		return 0, true
	case e < -taperedLimit:
		return uint64(e - taperedLeast + 1), true
	case e > taperedLimit:
		return 0, false
	}
	length := bits.Len(uint(max(e, -e)))
	taper, field := tapers[length], -e
	if e > 0 {
		field = e - 1<<length>>1
	}
	fraction := x.mantissa << (65 - bits.Len64(x.mantissa)) >> (64 - taper.fraction)
	code = taper.prefix | uint64(field)<<taper.fraction | fraction
	return code, code != formats[HiF8].infinity
}
