package main

import (
	"math"

	"github.com/opkiln/opkiln/internal/simd/gen/vec"
)

// A gammaFit holds what lgamma needs for one lane type. The comments give each polynomial's largest error.
type gammaFit struct {
	greatest float64
	logParts func(mantissa, exponent vec.Vec) (k, l vec.Vec)
	sine     []float64 // sin(πr)/π = r + r³·P(r²) on [0, ½]
	stirling []float64 // the series' tail is v·P(v²) for v = 1/a, on a ≥ 3; its error is absolute
	middle   []float64 // g in v = (d − ¼)/(d + 7/4), on −½ ≤ d ≤ 2
}

var narrowGamma = gammaFit{
	greatest: math.MaxFloat32,
	logParts: logParts,
	sine:     []float64{-1.6449333, 0.81171584, -0.19044311, 0.024715358}, // 6.3e-9
	stirling: []float64{0.08333327, -0.0027728083, 0.00069723144},         // 3.2e-9
	middle: []float64{ // 3.1e-8
		0.52411646, -0.3691167, 0.009148187, -0.06278364, -0.0064140656, -0.020828959, -0.005995893, -0.009841861, -0.008232291, -0.006579208,
	},
}

// wideGamma's polynomials interpolate at Chebyshev's nodes.
var wideGamma = gammaFit{
	greatest: math.MaxFloat64,
	logParts: wideLogParts,
	sine: []float64{ // 2.3e-18
		-1.6449340668482264, 0.8117424252833519, -0.19075182412194128, 0.026147847813078808, -0.0023460809634923995,
		0.00014842817816693618, -6.972960555564221e-06, 2.459180384815939e-07,
	},
	stirling: []float64{ // 4e-18
		0.08333333333333333, -0.002777777777767353, 0.0007936507891020488, -0.0005952373063227016, 0.000841678862598761,
		-0.0019135564194573535, 0.006266355072207451, -0.02591763548428459, 0.11229667461420963, -0.41302940091672014,
		1.0364376287210755, -1.2591741378706647,
	},
	middle: []float64{ // 8.2e-18
		0.5241164609163369, -0.36911676887363226, 0.009146183258409584, -0.06277812279983098, -0.006348919441581924,
		-0.02090720040487507, -0.006704259533360259, -0.009624706570187129, -0.005173912855586854, -0.005491767389667229,
		-0.003820391833332624, -0.003602178191342081, -0.002849570427130552, -0.00257801740504461, -0.00218188859453882,
		-0.0019622655032371246, -0.0016865492178240987, -0.0014679398988205147, -0.00143659956236653, -0.0015529918537638002,
		-0.0011000970059100008, -0.00019391459808344928, -0.00047364223870662985, -0.0019096468842921212, -0.002044732143344137,
		-0.0007279563721732189,
	},
}

// lgamma first finds ln Γ as h·t + rest, for a = |x|:
//
//	a ≥ 3:      Stirling's series, with h = a − ½
//	½ ≤ a < 3:  d·(d−1)·g(d) for d = a − 1, which is exact at the zeros 1 and 2
//	a < ½:      the same for d = a, which is ln Γ(a) + ln a
//
// One more logarithm then removes that ln a and, for x < 0, applies the reflection
// formula ln |Γ(x)| = −ln Γ(a) − ln(a·|sin πa|/π).
//
// The steps keep few values alive, so that two vectors fit in 16 registers.
func (f gammaFit) lgamma(o operands) vec.Vec {
	k := o.k
	x := vec.Cheap(k, o.a)
	// With the clamp, an infinity is a pole or overflows.
	magnitude := vec.Cheap(k, func() vec.Vec { return x().Clamp(-math.Ldexp(1, k.Lane.FractionBits()), f.greatest).Abs() })
	a := magnitude()
	small := vec.Cheap(k, func() vec.Mask { return a.Less(0.5) })
	large := vec.Cheap(k, func() vec.Mask { return a.AtLeast(3) })

	r := a.Sub(a.Round()).Abs()
	square := r.Mul(r)
	sine := square.Poly(f.sine...).MulAdd(square.Mul(r), r)
	positive, negative := small().Select(a, 1), small().Select(sine, sine.Mul(a))
	power, rest := f.logParts(x().Less(0).Select(negative, positive).Frexp())

	a = magnitude()
	a = large().Or(small()).Select(a, a.Sub(1)) // now d, unless large
	variable := vec.Cheap(k, func() vec.Vec { return large().Select(1, a.Sub(0.25)).Div(large().Select(a, a.Add(1.75))) })
	v := variable()
	tail := v.Mul(v).Poly(f.stirling...).MulAdd(v, math.Log(2*math.Pi)/2-0.5)
	exponent, l := f.logParts(a.FrexpNormal())
	tail.AddProduct(l, a.Sub(0.5))
	rest = power.MulAdd(math.Ln2, large().Select(tail.Add(rest), rest))
	t := large().Select(exponent.MulAdd(math.Ln2, -1), variable().Poly(f.middle...))
	h := large().Select(a.Sub(0.5), a.MulSub(a, a))

	// The large terms, which cancel near the negative zeros, meet in the last fused step.
	return h.Xor(x().Sign()).MulSub(t, x().AtLeast(3).Select(rest.Neg(), rest))
}
