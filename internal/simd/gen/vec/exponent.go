package vec

import "math"

// Ldexp returns v·2^n for a whole n. |n| may reach twice the largest exponent,
// less 2, so results can overflow or be subnormal.
func (v Vec) Ldexp(n Vec) Vec {
	if native, ok := v.k.Machine.(Exponents); ok {
		out := Vec{k: v.k}
		for i := range max(len(v.regs), len(n.regs)) {
			out.regs = append(out.regs, native.Ldexp(v.reg(i), n.reg(i)))
		}
		return out
	}
	half := n.Mul(0.5).Round()
	return v.Mul(half.Exp2()).Mul(n.Sub(half).Exp2())
}

// Exp2 returns 2^v for a whole v in the range of normal exponents.
func (v Vec) Exp2() Vec {
	// Adding 2^fraction moves the biased exponent into the lowest bits.
	fraction := v.k.Lane.FractionBits()
	return v.Add(math.Ldexp(1, fraction) + float64(v.k.Lane.Bias())).Shift(fraction)
}

// Frexp splits v into mantissa·2^exponent with ¾ ≤ mantissa < 3/2. Values without
// such a form come out as a logarithm needs them: the exponent is −∞ for 0 and +∞
// for +∞, and one part is NaN if v is NaN or negative.
func (v Vec) Frexp() (mantissa, exponent Vec) {
	k := v.k
	mantissa, exponent = v.FrexpNormal()
	if _, native := k.Machine.(Exponents); native {
		return mantissa, exponent
	}
	fraction, bias := k.Lane.FractionBits(), k.Lane.Bias()
	least, greatest := math.Ldexp(1, 1-bias), math.Ldexp(2-math.Ldexp(1, -fraction), bias)
	k.If(v.Clamp(least, greatest).NotEqual(v).Any(), func() {
		for i := range v.regs { // rare, so it spares registers and not time
			v := v.Part(i)
			tiny := v.Less(least)
			m, e := tiny.Select(v.Mul(math.Ldexp(1, fraction)), v).FrexpNormal()
			mantissa.Part(i).Set(m)
			e = e.Sub(tiny.Select(fraction, 0))
			e = v.LessEqual(greatest).Select(e, v)
			e = v.Equal(0).Select(math.Inf(-1), e)
			exponent.Part(i).Set(v.Less(0).Select(k.Bits(k.signBit()-1), e)) // a NaN
		}
	})
	return mantissa, exponent
}

// FrexpNormal is Frexp, unspecified unless v is a positive normal number.
func (v Vec) FrexpNormal() (mantissa, exponent Vec) {
	k := v.k
	if native, ok := k.Machine.(Exponents); ok {
		mantissa.k, exponent.k = k, k
		for _, r := range v.regs {
			m, e := native.Frexp(r)
			mantissa.regs, exponent.regs = append(mantissa.regs, m), append(exponent.regs, e)
		}
		return mantissa, exponent
	}
	fraction := k.Lane.FractionBits()
	// This carries into the exponent field exactly where the mantissa reaches 3/2.
	v = v.AddInt(k.Bits(k.BitsOf(1) - k.BitsOf(0.75)))
	whole := math.Ldexp(1, fraction)
	return v.And(k.Bits(1<<fraction - 1)).AddInt(0.75), v.Shift(-fraction).Or(whole).Sub(whole + float64(k.Lane.Bias()))
}
