package main

import (
	"math/big"

	"github.com/opkiln/opkiln/internal/simd/gen/vec"
)

// A term is a vector of complex numbers whose parts are yet to be multiplied by two constants. The
// addition that next takes it in does that for free.
type term struct {
	vec.Vec
	by [2]float64
}

func (t term) scaled(factor float64) term {
	return term{t.Vec, [2]float64{t.by[0] * factor, t.by[1] * factor}}
}

// turned returns −i times t.
func (t term) turned() term { return term{t.Swap(), [2]float64{t.by[1], -t.by[0]}} }

// butterflies describes short transforms. If kept is set, it loads each constant once.
type butterflies struct {
	k    *vec.Kernel
	kept map[[2]float64]vec.Vec
}

// butterfly returns the forward Fourier transform of the vectors x, pair of lanes by pair. It overwrites them.
func butterfly(k *vec.Kernel, x []vec.Vec) []vec.Vec {
	b, terms := butterflies{k: k}, make([]term, len(x))
	if k.Registers() >= 32 && len(x) != 11 && len(x) != 13 { // those two have too many
		b.kept = map[[2]float64]vec.Vec{}
	}
	for i, v := range x {
		terms[i] = term{v, [2]float64{1, 1}}
	}
	for i, t := range b.transform(terms) {
		x[i] = t.Vec
	}
	return x
}

// ratio returns what to multiply the vector of y by, in a sum that keeps the constants of x.
func (b butterflies) ratio(x, y term) vec.Vec {
	pair := [2]float64{y.by[0] / x.by[0], y.by[1] / x.by[1]}
	v, known := b.kept[pair]
	if !known {
		v = b.k.ConstPair(pair[0], pair[1])
	}
	if b.kept != nil {
		b.kept[pair] = v
	}
	return v
}

func (b butterflies) sum(x, y term) term {
	if x.by == y.by {
		return term{x.Add(y.Vec), x.by}
	}
	return term{y.MulAdd(b.ratio(x, y), x.Vec), x.by}
}

// sumAndDifference overwrites x.
func (b butterflies) sumAndDifference(x, y term) (sum, difference term) {
	if x.by == y.by {
		return b.sum(x, y), term{x.Sub(y.Vec), x.by}
	}
	ratio := b.ratio(x, y)
	difference = term{x.SubProduct(y.Vec, ratio), x.by}
	x.AddProduct(y.Vec, ratio)
	return x, difference
}

// transform gives all its results the constants of x[0].
func (b butterflies) transform(x []term) []term {
	n := len(x)
	prime := 2
	for n%prime != 0 {
		prime++
	}
	power := prime
	for n/power%prime == 0 {
		power *= prime
	}
	switch {
	case n == 2:
		sum, difference := b.sumAndDifference(x[0], x[1])
		return []term{sum, difference}
	case n == prime:
		return b.odd(x)
	case n != power:
		return b.composite(x, power, true)
	case prime == 2 && n > 4:
		return b.composite(x, 4, false)
	default:
		return b.composite(x, prime, false)
	}
}

// odd works on the sums and differences of inputs j and n−j. Outputs m and n−m then share their products.
func (b butterflies) odd(x []term) []term {
	n := len(x)
	for j := 1; j <= n/2; j++ {
		x[j], x[n-j] = b.sumAndDifference(x[j], x[n-j])
		x[n-j] = x[n-j].turned()
	}
	y := make([]term, n)
	y[0] = x[0]
	for m := 1; m <= n/2; m++ {
		w := unitRoot(m, n)
		cosines, sines := b.sum(x[0], x[1].scaled(real(w))), x[n-1].scaled(-imag(w))
		for j := 2; j <= n/2; j++ {
			w = unitRoot(j*m, n)
			cosines, sines = b.sum(cosines, x[j].scaled(real(w))), b.sum(sines, x[n-j].scaled(-imag(w)))
		}
		y[m], y[n-m] = b.sumAndDifference(cosines, sines)
	}
	for _, sum := range x[1 : n/2+1] {
		y[0] = b.sum(y[0], sum)
	}
	return y
}

// composite takes x for a matrix, and transforms its columns of the given height, then its rows. If height and
// width are coprime, Good's order of the elements does without twiddles between the two.
func (b butterflies) composite(x []term, height int, coprime bool) []term {
	n, width := len(x), len(x)/height
	rows := make([][]term, height)
	for c := range width {
		column := make([]term, height)
		for r := range column {
			if column[r] = x[r*width+c]; coprime {
				column[r] = x[(r*width+c*height)%n]
			}
		}
		for r, t := range b.transform(column) {
			switch w := unitRoot(r*c, n); {
			case coprime || r*c == 0:
			case 4*r*c == n:
				t = t.turned()
			default:
				sine := t.turned().scaled(-imag(w))
				t = t.scaled(real(w))
				t.AddProduct(sine.Vec, b.ratio(t, sine))
			}
			rows[r] = append(rows[r], t)
		}
	}
	for r := range rows {
		rows[r] = b.transform(rows[r])
	}
	y := make([]term, n)
	for m := range y {
		if y[m] = rows[m%height][m/height]; coprime {
			y[m] = rows[m%height][m%width]
		}
	}
	return y
}

// unitRoot returns e^(−2πi·j/n). It sums the series in many bits, so that the parts are rounded
// correctly, and the assembly is the same whichever processor generates it.
func unitRoot(j, n int) complex128 {
	const bits, terms = 128, 80
	number := func(v float64) *big.Float { return big.NewFloat(v).SetPrec(bits) }
	angle, _ := number(0).SetString("3.14159265358979323846264338327950288")
	angle.Mul(angle, number(float64(-2*(j%n)))).Quo(angle, number(float64(n)))
	parts, term := [2]*big.Float{number(0), number(0)}, number(1)
	for i := range terms {
		parts[i%2].Add(parts[i%2], term)
		if term.Mul(term, angle).Quo(term, number(float64(i+1))); i%2 == 1 {
			term.Neg(term)
		}
	}
	re, _ := parts[0].Float64()
	im, _ := parts[1].Float64()
	return complex(re, im)
}
