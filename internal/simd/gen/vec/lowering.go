package vec

import "math"

// This file holds the steps that are the same for every Machine.

// RoundToBFloat16 leaves the results in the low halves of F32 lanes. It rounds to nearest, ties to even, and makes NaNs quiet.
func RoundToBFloat16(m Machine, v Reg) Reg {
	with := func(o Op, args ...Reg) Reg {
		dst := m.NewVector()
		m.Do(o, dst, args...)
		return dst
	}
	odd := with(And, m.Shift(v, -16), m.Splat(1))
	rounded := with(AddInt, with(AddInt, v, odd), m.Splat(math.MaxInt16))
	nan := m.NewMask()
	m.Do(NotEqual, nan, v, v)
	return m.Shift(with(Select, nan, with(Or, v, m.Splat(1<<22)), rounded), -16)
}

// MergeRows is Machine.Totals, given a step that halves the number of partial sums in two vectors and packs both
// into one. Each of the two holds the sums of so many rows.
func MergeRows(m Machine, n int, row func(i int) Reg, merge func(a, b Reg, rows int) Reg) Reg {
	if n > m.Lanes() {
		panic("vec: more totals than lanes")
	}
	var sums func(first, rows int) Reg
	sums = func(first, rows int) Reg {
		if rows == 1 {
			return row(first)
		}
		a := sums(first, rows/2)
		b := a
		if first+rows/2 < n {
			b = sums(first+rows/2, rows/2)
		}
		return merge(a, b, rows/2)
	}
	return sums(0, m.Lanes())
}
