package fmath

import "math"

// Powers is a series whose exponents are evenly spaced from Start to End.
type Powers struct {
	Base, Start, End float64
	Steps            int
}

// At returns term i.
func (s Powers) At(i int) float64 {
	if i == 0 {
		return Pow(s.Base, s.Start)
	}
	return Pow(s.Base, s.Start+float64(i)*(s.End-s.Start)/float64(s.Steps-1))
}

// Pow is math.Pow, rounded correctly in all but the closest calls. math.Pow can be
// several ULP off, and makes 511.99999999999994 of 64^1.5, which truncates to 511.
func Pow(x, y float64) float64 {
	r := math.Pow(x, y)
	if size := math.Abs(r); size == 1 || size < 0x1p-960 || math.IsInf(r, 0) || math.IsNaN(r) {
		return r
	}
	// The true power is r·e^δ, and δ is tiny.
	delta := logWide(math.Abs(x)).mul(wide{y, 0}).add(logWide(math.Abs(r)).mul(wide{-1, 0}))
	return math.FMA(r, delta.head, r)
}

// A wide is a number of about 100 bits, as a float64 and what that leaves.
type wide struct{ head, tail float64 }

func exactSum(a, b float64) wide {
	sum := a + b
	part := sum - a
	return wide{sum, (a - (sum - part)) + (b - part)}
}

func (a wide) add(b wide) wide {
	sum := exactSum(a.head, b.head)
	return exactSum(sum.head, sum.tail+a.tail+b.tail)
}

func (a wide) mul(b wide) wide {
	product := float64(a.head * b.head)
	return exactSum(product, math.FMA(a.head, b.head, -product)+a.head*b.tail+a.tail*b.head)
}

func quotient(a float64, b wide) wide {
	q := a / b.head
	return wide{q, (math.FMA(-q, b.head, a) - q*b.tail) / b.head}
}

// logWide returns ln x to about 1e-22, as k·ln 2 + 2·atanh s with |s| < 0.172.
func logWide(x float64) wide {
	const ln2Head = 0x1.62e42fefa39efp-1
	m, k := math.Frexp(x)
	if m < math.Sqrt2/2 {
		m, k = 2*m, k-1
	}
	s := quotient(m-1, exactSum(m, 1))
	square, series := s.mul(s), wide{}
	for n := 27.0; n > 7; n -= 2 { // these terms are small enough for plain float64
		series.head = series.head*square.head + 2/n
	}
	for n := 7.0; n > 0; n -= 2 {
		series = series.mul(square).add(quotient(2, wide{n, 0}))
	}
	return series.mul(s).add(wide{ln2Head, math.Ln2 - ln2Head}.mul(wide{float64(k), 0}))
}
