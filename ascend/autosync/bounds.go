package autosync

import (
	"maps"
	"slices"

	"github.com/opkiln/opkiln/ascend/ir"
	"github.com/opkiln/opkiln/tensor"
)

// A sum is a number plus multiples of values that are computed once in the kernel. nil is unknown.
type sum struct {
	number int64
	terms  map[*ir.Value]int64
}

const (
	maxNumber = 1 << 30 // so that no product overflows
	maxTerms  = 16
)

func number(n int64) *sum {
	if n < -maxNumber || n > maxNumber {
		return nil
	}
	return &sum{number: n}
}

func (a *sum) isNumber() bool { return a != nil && len(a.terms) == 0 }

// plus returns a + factor * b.
func (a *sum) plus(factor int64, b *sum) *sum {
	if a == nil || b == nil {
		return nil
	}
	c := number(a.number + factor*b.number)
	if c == nil || len(a.terms)+len(b.terms) == 0 {
		return c
	}
	c.terms = map[*ir.Value]int64{}
	maps.Copy(c.terms, a.terms)
	for v, n := range b.terms {
		if c.terms[v] += factor * n; number(c.terms[v]) == nil || len(c.terms) > maxTerms {
			return nil
		}
	}
	maps.DeleteFunc(c.terms, func(_ *ir.Value, n int64) bool { return n == 0 })
	return c
}

func (a *sum) times(factor int64) *sum { return number(0).plus(factor, a) }

// bounds are the least and the greatest that an integer can be.
type bounds struct{ lo, hi *sum }

func between(lo, hi int64) bounds { return bounds{number(lo), number(hi)} }

func (b bounds) exact() (int64, bool) {
	if !b.lo.isNumber() || !b.hi.isNumber() {
		return 0, false
	}
	return b.lo.number, b.lo.number == b.hi.number
}

// A choice supposes that a selector has one of its values. The zero choice supposes nothing.
type choice struct {
	selector *ir.Value
	slot     int
}

type supposed struct {
	value *ir.Value
	choice
}

// isNatural reports whether a is sure not to be negative, given that the counts are not.
func (f *facts) isNatural(a *sum, counts ...*sum) bool {
	if a == nil || a.number < 0 {
		return false
	}
	for v, n := range a.terms {
		isCount := slices.ContainsFunc(counts, func(c *sum) bool { return c != nil && c.number == 0 && len(c.terms) == 1 && c.terms[v] > 0 })
		if n < 0 || !isCount && !f.naturals[v] {
			return false
		}
	}
	return true
}

// boundsOf takes no signed integer to overflow, which C leaves undefined.
func (f *facts) boundsOf(v *ir.Value, c choice) bounds {
	switch v = f.canonical(v); {
	case v.IsConstant() && (int64(v.Bits) >= 0 || ir.IsSigned(v.Type.Elem)):
		return between(int64(v.Bits), int64(v.Bits))
	case v == c.selector:
		return between(int64(c.slot), int64(c.slot))
	case v.IsConstant() || !v.Type.IsInteger() && v.Type.Elem != tensor.Bool:
		return bounds{}
	}
	b, ok := f.bounds[supposed{v, c}]
	if ok {
		return b
	}
	if v.Def != nil {
		b = f.compute(v.Def, c)
	}
	if !ir.IsSigned(v.Type.Elem) && !f.isNatural(b.lo) { // it may have wrapped
		b = bounds{lo: number(0)}
	}
	if v.Region == f.body && b.hi == nil {
		f.naturals[v] = f.naturals[v] || f.isNatural(b.lo)
		itself := &sum{terms: map[*ir.Value]int64{v: 1}}
		b = bounds{itself, itself}
	}
	f.bounds[supposed{v, c}] = b
	return b
}

func (f *facts) compute(op *ir.Op, c choice) bounds {
	switch {
	case op.Call == ir.GetBlockIdx || op.Call == ir.GetBlockNum || op.Call == ir.GetSubBlockIdx:
		return bounds{lo: number(0)}
	case op.Code == ir.Load && f.isToggle(op.Args[0]):
		return between(0, 1)
	case op.Code == ir.For:
		return bounds{f.boundsOf(op.Args[0], c).lo, f.boundsOf(op.Args[1], c).hi.plus(-1, number(1))}
	case op.Code == ir.Convert:
		x, to := f.boundsOf(op.Args[0], c), op.Result.Type.Elem
		small := f.isNatural(x.lo) && x.hi.isNumber() && ir.Fits(to, tensor.Int64, uint64(x.hi.number))
		if small || to.Size() >= 4 && op.Args[0].Type.Elem.Size() <= to.Size() || to.Size() >= 4 && x.hi.isNumber() {
			return x
		}
	case op.Code == ir.Choose:
		if truth, ok := f.boundsOf(op.Args[0], c).exact(); ok {
			return f.boundsOf(op.Args[2-truth], c)
		}
		x, y := f.boundsOf(op.Args[1], c), f.boundsOf(op.Args[2], c)
		return bounds{extreme(x.lo, y.lo, -1), extreme(x.hi, y.hi, 1)}
	case op.Code.IsBinary() && (op.Result.Type.Elem.Size() >= 4 || op.Code.IsComparison()):
		return f.binary(op.Code, f.boundsOf(op.Args[0], c), f.boundsOf(op.Args[1], c))
	}
	return bounds{}
}

// extreme returns the greater of two sums, or with a sign of -1 the lesser, if that is known.
func extreme(a, b *sum, sign int64) *sum {
	switch d := a.plus(-1, b); {
	case !d.isNumber():
		return nil
	case d.number*sign >= 0:
		return a
	}
	return b
}

// either is extreme for when each sum alone is a bound. It prefers a number.
func either(a, b *sum, sign int64) *sum {
	if best := extreme(a, b, sign); best != nil {
		return best
	}
	if a == nil || b.isNumber() {
		return b
	}
	return a
}

func (f *facts) binary(code ir.Code, x, y bounds) bounds {
	m, xExact := x.exact()
	n, yExact := y.exact()
	natural := f.isNatural(x.lo)
	switch {
	case code == ir.Plus:
		return bounds{x.lo.plus(1, y.lo), x.hi.plus(1, y.hi)}
	case code == ir.Minus:
		return bounds{x.lo.plus(-1, y.hi), x.hi.plus(-1, y.lo)}
	case code == ir.Times && yExact && n >= 0:
		return bounds{x.lo.times(n), x.hi.times(n)}
	case code == ir.Times && xExact && m >= 0:
		return bounds{y.lo.times(m), y.hi.times(m)}
	case code == ir.Times && natural && f.isNatural(y.lo):
		return bounds{lo: number(0)}
	case code == ir.Least:
		return bounds{extreme(x.lo, y.lo, -1), either(x.hi, y.hi, -1)}
	case code == ir.Greatest:
		return bounds{either(x.lo, y.lo, 1), extreme(x.hi, y.hi, 1)}
	case !yExact || n < 0:
	case xExact && (code == ir.Equal || code == ir.NotEqual):
		truth := int64(ir.Truth((m == n) == (code == ir.Equal)))
		return between(truth, truth)
	case code == ir.And:
		return between(0, n)
	case code == ir.Xor && xExact:
		return between(m^n, m^n)
	case code == ir.Remainder && natural && n > 0:
		return between(0, n-1)
	case code == ir.Quotient && natural && n > 0 && x.lo.isNumber() && x.hi.isNumber():
		return between(x.lo.number/n, x.hi.number/n)
	case code == ir.Quotient && natural:
		return bounds{lo: number(0)}
	}
	return bounds{}
}
