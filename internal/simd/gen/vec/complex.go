package vec

// This file takes an even lane and the next for the real and imaginary part of a complex number.

// Pairs returns how many complex numbers a vector holds.
func (k *Kernel) Pairs() int { return k.Lanes() / 2 }

// ConstPair returns two numbers, in the even and in the odd lanes.
func (k *Kernel) ConstPair(even, odd float64) Vec {
	return Vec{k, []Reg{k.SplatPair(k.BitsOf(even), k.BitsOf(odd))}}
}

// Swap exchanges the parts of each number.
func (v Vec) Swap() Vec { return v.each(v.k.SwapInPairs) }

// Reverse reverses the order of the numbers in each register.
func (v Vec) Reverse() Vec { return v.each(v.k.ReversePairs) }

// A Factor is a vector of complex numbers made ready to multiply by: each part fills both lanes of its pair.
type Factor struct{ re, im Vec }

func (k *Kernel) factor(part func(lane int) Reg) Factor {
	return Factor{Vec{k, []Reg{part(0)}}, Vec{k, []Reg{part(1)}}}
}

// Factor returns the numbers of a value of one register.
func (v Vec) Factor() Factor {
	return v.k.factor(func(lane int) Reg { return v.k.SpreadInPairs(v.regs[0], lane) })
}

// LoadFactor reads a vector of numbers.
func (k *Kernel) LoadFactor(from Addr) Factor {
	return k.factor(func(lane int) Reg { return k.SpreadInPairs(from, lane) })
}

// BroadcastFactor reads one number for all pairs.
func (k *Kernel) BroadcastFactor(from Addr) Factor {
	return k.factor(func(lane int) Reg { return k.Machine.Broadcast(from.Plus(lane * k.Lane.Size())) })
}

// Times multiplies v by f in place, and returns it.
func (v Vec) Times(f Factor) Vec { return v.MulSubAdd(f.re, v.Swap().Mul(f.im)) }

// MulSubAdd changes v in place to v·x − y in the real parts and v·x + y in the imaginary ones, and returns it.
func (v Vec) MulSubAdd(x, y Vec) Vec { return v.into(MulSubAdd, v, x, y) }

// TransposeComplex turns Pairs vectors of numbers about their diagonal.
func (k *Kernel) TransposeComplex(rows Vec) Vec { return Vec{k, k.TransposePairs(rows.regs)} }
