package main

import (
	"math/big"

	"github.com/opkiln/opkiln/internal/simd/gen/vec"
)

// butterfly returns the forward Fourier transform of the vectors x, pair of lanes by pair. It overwrites them.
func butterfly(k *vec.Kernel, x []vec.Vec) []vec.Vec {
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
		return []vec.Vec{x[0].Add(x[1]), x[0].Sub(x[1])}
	case n == 4:
		evens, odds := butterfly(k, []vec.Vec{x[0], x[2]}), butterfly(k, []vec.Vec{x[1], x[3]})
		y := butterfly(k, []vec.Vec{evens[0], odds[0]})
		swapped, signs := odds[1].Swap(), k.ConstPair(1, -1) // their product is −i times the number
		last := evens[1].SubProduct(swapped, signs)
		evens[1].AddProduct(swapped, signs)
		return []vec.Vec{y[0], evens[1], y[1], last}
	case n == prime:
		return oddButterfly(k, x)
	case n != power:
		return compositeButterfly(k, x, power, true)
	case prime == 2:
		return compositeButterfly(k, x, 4, false)
	default:
		return compositeButterfly(k, x, prime, false)
	}
}

// oddButterfly works on the sums and differences of inputs j and n−j. Outputs m and n−m then share their products.
func oddButterfly(k *vec.Kernel, x []vec.Vec) []vec.Vec {
	n := len(x)
	for j := 1; j <= n/2; j++ {
		x[j], x[n-j] = x[j].Add(x[n-j]), x[j].Sub(x[n-j]).Swap()
	}
	y := make([]vec.Vec, n)
	for m := 1; m <= n/2; m++ {
		var cosines, sines vec.Vec
		for j := 1; j <= n/2; j++ {
			w := unitRoot(j*m, n)
			if j == 1 {
				cosines, sines = x[j].MulAdd(real(w), x[0]), x[n-j].Mul(k.ConstPair(-imag(w), imag(w)))
			} else {
				cosines.AddProduct(x[j], real(w))
				sines.AddProduct(x[n-j], k.ConstPair(-imag(w), imag(w)))
			}
		}
		y[m], y[n-m] = cosines.Add(sines), cosines.Sub(sines)
	}
	y[0] = x[0]
	for _, sum := range x[1 : n/2+1] {
		y[0] = y[0].Add(sum)
	}
	return y
}

// compositeButterfly takes x for a matrix, and transforms its columns of the given height, then its rows. If height and
// width are coprime, Good's order of the elements does without twiddles between the two.
func compositeButterfly(k *vec.Kernel, x []vec.Vec, height int, coprime bool) []vec.Vec {
	n, width := len(x), len(x)/height
	rows := make([][]vec.Vec, height)
	for c := range width {
		column := make([]vec.Vec, height)
		for r := range column {
			if column[r] = x[r*width+c]; coprime {
				column[r] = x[(r*width+c*height)%n]
			}
		}
		for r, v := range butterfly(k, column) {
			switch {
			case coprime || r*c == 0:
			case 4*r*c == n:
				v = v.Swap().Mul(k.ConstPair(1, -1))
			default:
				v.Times(k.ConstFactor(unitRoot(r*c, n)))
			}
			rows[r] = append(rows[r], v)
		}
	}
	for r := range rows {
		rows[r] = butterfly(k, rows[r])
	}
	y := make([]vec.Vec, n)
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
