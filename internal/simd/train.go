package simd

import (
	"math"

	"github.com/opkiln/opkiln/internal/fmath"
)

// TrainKernels are the primitives of training. Each works on as many values as its first slice has.
type TrainKernels[T Float] struct {
	// AdamW makes one step in place. AdamWFinite leaves an element alone if its
	// parameter and both its moments would all be NaN or beyond step[AdamLimit].
	AdamW, AdamWFinite func(param, momentum, velocity, grad []T, step *[AdamFactors]T)

	// Focal is scale·σ(x)^gamma·min(−ln σ(−x), ceiling), the loss of a class that is
	// absent. FocalSlope is its derivative, below the ceiling.
	Focal, FocalSlope func(dst, x []T, scale, gamma, ceiling T)

	// Scale is x·factor.
	Scale func(dst, x []T, factor T)

	// Moments adds d = x − centre to sums, and d² to products. CrossMoments adds dy to sums,
	// and dy·d to products. Both prefetch their inputs so many values ahead.
	Moments      func(sums, products, centre []float64, x []T, ahead int)
	CrossMoments func(sums, products, centre []float64, x, dy []T, ahead int)
	// Normalize is (x − mean)·scale + bias.
	Normalize func(dst, x, mean, scale, bias []T, ahead int)
	// NormalizeBack is (dy − shift − (x − mean)·slope)·scale.
	NormalizeBack func(dst, x, dy, mean, scale, shift, slope []T, ahead int)

	// LogAdd is ln(e^a + e^b).
	LogAdd func(dst, a, b []T)
	// Transition is e^z for z = from + step − to, or 0 unless z ≤ limit. from and
	// to count as at least LogFloor.
	Transition func(dst, from, step, to []T, limit T)
}

// The factors of one step of AdamW:
//
//	g = grad·Unscale
//	m = Beta1·m + Rest1·g
//	v = Beta2·v + Rest2·g²
//	p = Decay·p − Rate·m / (√(v·Unbias2) + Epsilon)
const (
	AdamUnscale = iota
	AdamBeta1
	AdamRest1
	AdamBeta2
	AdamRest2
	AdamDecay
	AdamRate
	AdamUnbias2
	AdamEpsilon
	AdamLimit
	AdamFactors
)

// LogFloor stands for the logarithm of 0 where two such are subtracted.
const LogFloor = float64(float32(-1e30))

func plainTrain[T Float]() TrainKernels[T] {
	return TrainKernels[T]{
		AdamW: adamWGo[T](false), AdamWFinite: adamWGo[T](true), Focal: focalGo[T](false), FocalSlope: focalGo[T](true),
		Moments: momentsGo[T], CrossMoments: crossMomentsGo[T], Normalize: normalizeGo[T], NormalizeBack: normalizeBackGo[T],
		Scale: scaleGo[T], LogAdd: logAddGo[T], Transition: transitionGo[T],
	}
}

func adamWGo[T Float](finite bool) func(param, momentum, velocity, grad []T, s *[AdamFactors]T) {
	return func(param, momentum, velocity, grad []T, s *[AdamFactors]T) {
		for i := range param {
			g := grad[i] * s[AdamUnscale]
			m, v := s[AdamBeta1]*momentum[i]+s[AdamRest1]*g, s[AdamBeta2]*velocity[i]+s[AdamRest2]*g*g
			p := s[AdamDecay]*param[i] - s[AdamRate]*m/(fmath.Sqrt(v*s[AdamUnbias2])+s[AdamEpsilon])
			if !finite || fmath.Abs(p) <= s[AdamLimit] || fmath.Abs(m) <= s[AdamLimit] || fmath.Abs(v) <= s[AdamLimit] {
				param[i], momentum[i], velocity[i] = p, m, v
			}
		}
	}
}

// focalGo takes a few values through each library function in turn, so that the processor overlaps the calls.
func focalGo[T Float](slope bool) func(dst, x []T, scale, gamma, ceiling T) {
	return func(dst, logits []T, scale, gamma, ceiling T) {
		var exps, tails [64]float64
		for at := 0; at < len(dst); at += len(exps) {
			batch := logits[at:min(at+len(exps), len(dst))]
			for i, x := range batch {
				exps[i] = math.Exp(-math.Abs(float64(x)))
			}
			for i, e := range exps[:len(batch)] {
				sum := 1 + e // its logarithm, mended by its rounding error, is quicker than Log1p
				tails[i] = math.Log(sum) + (e-(sum-1))/sum
			}
			for i, logit := range batch {
				x, e := float64(logit), exps[i]
				p := pick(x < 0, e, 1) / (1 + e)
				term, focus := min(max(x, 0)+tails[i], float64(ceiling)), p*p
				if gamma != 2 {
					focus = math.Exp(float64(gamma) * (finiteBelow(min(x, 0)) - tails[i]))
				}
				if slope {
					term = float64(gamma)*pick(x < 0, 1, e)/(1+e)*term + p
				}
				dst[at+i] = T(float64(scale) * focus * term)
			}
		}
	}
}

func scaleGo[T Float](dst, x []T, factor T) {
	for i, v := range x[:len(dst)] {
		dst[i] = v * factor
	}
}

func momentsGo[T Float](sums, products, centre []float64, x []T, _ int) {
	for i := range sums {
		d := float64(x[i]) - centre[i]
		sums[i] += d
		products[i] += d * d
	}
}

func crossMomentsGo[T Float](sums, products, centre []float64, x, dy []T, _ int) {
	for i := range sums {
		sums[i] += float64(dy[i])
		products[i] += float64(dy[i]) * (float64(x[i]) - centre[i])
	}
}

func normalizeGo[T Float](dst, x, mean, scale, bias []T, _ int) {
	for i := range dst {
		dst[i] = (x[i]-mean[i])*scale[i] + bias[i]
	}
}

func normalizeBackGo[T Float](dst, x, dy, mean, scale, shift, slope []T, _ int) {
	for i := range dst {
		dst[i] = (dy[i] - shift[i] - (x[i]-mean[i])*slope[i]) * scale[i]
	}
}

func logAddGo[T Float](dst, a, b []T) {
	for i := range dst {
		gap := pick(a[i] == b[i], 0, fmath.Abs(a[i]-b[i])) // equal infinities have no difference
		dst[i] = max(a[i], b[i]) + fmath.Log1p(fmath.Exp(-gap))
	}
}

func transitionGo[T Float](dst, from, step, to []T, limit T) {
	for i := range dst {
		z := max(float64(from[i]), LogFloor) + float64(step[i]) - max(float64(to[i]), LogFloor)
		dst[i] = T(pick(z <= float64(limit), math.Exp(z), 0))
	}
}
