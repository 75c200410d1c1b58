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

// butterfly describes a forward Fourier transform of n vectors, pair of lanes by pair. It asks for each input when it is needed
// and may overwrite it. After the last, it hands over each output as soon as that is ready, which spreads out loads and stores.
func butterfly(k *vec.Kernel, n int, input func(j int) vec.Vec, output func(m int, v vec.Vec)) {
	b := butterflies{k: k}
	if k.Registers() >= 32 && n != 11 && n != 13 { // those two have too many
		b.kept = map[[2]float64]vec.Vec{}
	}
	b.transform(n, func(j int) term { return term{input(j), [2]float64{1, 1}} }, func(m int, t term) { output(m, t.Vec) })
}

// The inputs and outputs of a transform, by their indices.
type (
	inputs  func(j int) term
	outputs func(m int, t term)
)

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

// transform gives all its outputs the constants of input 0.
func (b butterflies) transform(n int, x inputs, y outputs) {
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
		sum, difference := b.sumAndDifference(x(0), x(1))
		y(0, sum)
		y(1, difference)
	case n == prime:
		b.odd(n, x, y)
	case n != power:
		b.composite(power, n/power, true, x, y)
	case prime == 2 && n > 4:
		b.composite(4, n/4, false, x, y)
	default:
		b.composite(prime, n/prime, false, x, y)
	}
}

// odd works on the sums and differences of inputs j and n−j. Outputs m and n−m then share their products.
func (b butterflies) odd(n int, input inputs, y outputs) {
	x := make([]term, n)
	x[0] = input(0)
	for j := 1; j <= n/2; j++ {
		x[j], x[n-j] = b.sumAndDifference(input(j), input(n-j))
		x[n-j] = x[n-j].turned()
	}
	total := x[0]
	for _, sum := range x[1 : n/2+1] {
		total = b.sum(total, sum)
	}
	y(0, total)
	for m := 1; m <= n/2; m++ {
		w := unitRoot(m, n)
		cosines, sines := b.sum(x[0], x[1].scaled(real(w))), x[n-1].scaled(-imag(w))
		for j := 2; j <= n/2; j++ {
			w = unitRoot(j*m, n)
			cosines, sines = b.sum(cosines, x[j].scaled(real(w))), b.sum(sines, x[n-j].scaled(-imag(w)))
		}
		sum, difference := b.sumAndDifference(cosines, sines)
		y(m, sum)
		y(n-m, difference)
	}
}

// composite takes the inputs for a matrix, and transforms its columns, then its rows. If height and
// width are coprime, Good's order of the elements does without twiddles between the two.
func (b butterflies) composite(height, width int, coprime bool, x inputs, y outputs) {
	n, matrix := height*width, make([]term, height*width)
	for c := range width {
		b.transform(height, func(r int) term {
			if coprime {
				return x((r*width + c*height) % n)
			}
			return x(r*width + c)
		}, func(r int, t term) {
			if !coprime {
				t = b.twiddled(t, r*c, n)
			}
			matrix[r*width+c] = t
		})
	}
	for r := range height {
		b.transform(width, func(c int) term { return matrix[r*width+c] }, func(c int, t term) {
			m := c*height + r
			for coprime && m%width != c {
				m = (m + height) % n
			}
			y(m, t)
		})
	}
}

// twiddled returns t times unitRoot(j, n), and overwrites t.
func (b butterflies) twiddled(t term, j, n int) term {
	switch {
	case j == 0:
		return t
	case 4*j == n:
		return t.turned()
	}
	w := unitRoot(j, n)
	sine := t.turned().scaled(-imag(w))
	t = t.scaled(real(w))
	t.AddProduct(sine.Vec, b.ratio(t, sine))
	return t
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
