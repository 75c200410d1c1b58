package numfmt

import "math/bits"

// A rule is a Rounding with its defaults and synonyms resolved.
type rule struct {
	mode                        RoundMode // CastRint to CastOdd
	saturate, keepNaN, integral bool

	// Under CastHybrid, dither comes from the source's low bits and replaces the mode's bound.
	stochastic bool
	dither     uint64
}

func (r Rounding) rule(to Format) rule {
	out := rule{mode: r.Mode, integral: r.Integral && !to.IsInteger(), keepNaN: r.Overflow == SaturateKeepNaN}
	switch {
	case r.Mode == CastZero, r.Mode == CastNone && to == E8M0:
		out.mode = CastTrunc
	case r.Mode == CastHybrid:
		out.mode, out.stochastic = CastRound, true
	case r.Mode == CastNone, r.Mode > CastHybrid:
		out.mode = CastRint
	}
	out.saturate = r.Overflow == Saturate || out.keepNaN ||
		(r.Overflow == DefaultOverflow && (to.IsInteger() || to == E8M0 && r.Mode == CastNone)) || to == E2M1 || to == E1M2
	return out
}

// wholeStep is the distance between neighbours on a grid, in the units of a remainder.
const wholeStep = 1 << 63

// bound returns the least remainder that moves a magnitude up from an odd or even step.
func (m RoundMode) bound(negative, odd bool) uint64 {
	switch {
	case m == CastRound, m == CastRint && odd:
		return wholeStep / 2
	case m == CastRint:
		return wholeStep/2 + 1
	case m == CastFloor && negative, m == CastCeil && !negative, m == CastOdd && !odd:
		return 1
	}
	return wholeStep
}

// overflows reports whether a value beyond the largest finite one leaves the finite range.
// As in IEEE 754, it does not under a mode that points toward zero.
func (r rule) overflows(negative bool) bool {
	return !r.saturate && r.mode.bound(negative, true) < wholeStep
}

// steps rounds |x| to a multiple of 2^step, and returns the low 64 bits of the multiplier.
// All rounding in this package is done here, or equals what is.
func (r rule) steps(x number, step int) uint64 {
	var whole, rest uint64
	switch lost := step - x.exponent; {
	case lost <= 0:
		whole = x.mantissa << -lost
	case lost < 64:
		whole, rest = x.mantissa>>lost, x.mantissa<<(64-lost)>>1
	default: // what falls off the remainder still sets its last bit
		rest = x.mantissa >> (lost - 63)
		rest |= min(x.mantissa-rest<<(lost-63), 1)
	}
	bound := r.dither
	if !r.stochastic {
		bound = r.mode.bound(x.negative, whole&1 == 1)
	}
	if rest >= bound {
		whole++
	}
	return whole
}

// convert defines every cast.
func convert(code uint64, to, from Format, r rule) uint64 {
	switch {
	case !r.stochastic:
	case from == F32 && to == HiF8:
		r.dither = code % (1 << 14) * (wholeStep >> 14)
	case from == F16 && to == HiF8:
		r.dither = (code%2*2 + 1) * (wholeStep / 4)
	default:
		r.stochastic = false
	}
	x := formats[from].decode(code)
	if r.integral && x.class == finite && x.exponent < 0 {
		x.mantissa, x.exponent = r.steps(x, 0), 0
	}
	return formats[to].encode(x, r)
}

func (d *description) encode(x number, r rule) uint64 {
	if d.family >= signed {
		return d.encodeInteger(x, r)
	}
	var sign uint64
	if d.family == powers {
		x.negative, r.keepNaN = false, true
	} else if x.negative {
		sign = d.signBit()
	}
	if x.class == notANumber {
		switch {
		case d.nan == 0, r.saturate && !r.keepNaN:
			return 0
		case d.family != binary:
			return d.nan
		}
		return sign | d.nan | x.mantissa>>(64-d.fraction)
	}
	if x.class == finite {
		switch code, fits := d.roundFloat(x, r); {
		case fits && code == 0 && d.family == tapered: // its −0 would be NaN
			return 0
		case fits:
			return sign | code
		case !r.overflows(x.negative):
			return sign | d.largest
		}
	}
	if r.saturate {
		return sign | d.largest
	}
	return sign | (d.largest + 1) // infinity, or NaN if there is none
}

// roundFloat returns the code of |x|, and whether the format reaches that far.
func (d *description) roundFloat(x number, r rule) (code uint64, fits bool) {
	switch d.family {
	case tapered:
		return roundTapered(x, r)
	case powers:
		e := max(x.log2(), -d.bias)
		code = uint64(e+d.bias) + r.steps(x, e)/2
	default:
		e := max(x.log2(), 1-d.bias)
		code = uint64(e+d.bias-1)<<d.fraction + r.steps(x, e-d.fraction)
	}
	return code, code <= d.largest
}

func (d *description) encodeInteger(x number, r rule) uint64 {
	if x.class == notANumber {
		return 0
	}
	limit := d.mask() // of the magnitude
	switch {
	case d.family == signed && x.negative:
		limit = d.signBit()
	case d.family == signed:
		limit = d.signBit() - 1
	case x.negative:
		limit = 0
	}
	magnitude := r.steps(x, 0)
	if x.class == infinite || (r.saturate && (magnitude > limit || bits.Len64(x.mantissa)+x.exponent > 64)) {
		magnitude = limit
	}
	if x.negative {
		magnitude = -magnitude
	}
	return magnitude & d.mask()
}
