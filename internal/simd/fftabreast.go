package simd

// An FFTGroups lays out Groups × Lanes/2 rows of Length complex numbers, which start Pitch values apart. The rows of
// a group also lie abreast, as Length vectors: vector j holds number j of each. Those groups follow with no gap.
type FFTGroups = struct{ Groups, Length, Pitch int }

// A Regrouping moves groups of rows to their place abreast, or back.
type Regrouping[T Float] func(dst, src, twiddles []T, scale T, layout FFTGroups)

// AbreastKernels let short rows fill whole vectors.
type AbreastKernels[T Float] struct {
	// Abreast reads rows, and Apart writes them. Both ignore twiddles and scale, and
	// may touch Lanes/2 vectors beyond the last that lies abreast.
	Abreast, Apart Regrouping[T]

	// MirrorAbreast and MirrorApart apply Mirror on the way, to the numbers j and Length − j, with twiddle j−1. They
	// skip number 0. Length is above Lanes/2, and the twiddles go on to the end of the vector that has j = Length/2.
	// Near the middle a kernel may take a pair in both orders, so twiddle Length−j−1 must be the conjugate of j−1.
	MirrorAbreast, MirrorApart Regrouping[T]
}

func plainAbreast[T Float](lanes int) AbreastKernels[T] {
	return AbreastKernels[T]{
		Abreast: regroupGo[T](lanes, true, false), Apart: regroupGo[T](lanes, false, false),
		MirrorAbreast: regroupGo[T](lanes, true, true), MirrorApart: regroupGo[T](lanes, false, true),
	}
}

func regroupGo[T Float](lanes int, gathers, mirrors bool) Regrouping[T] {
	return func(dst, src, twiddles []T, scale T, layout FFTGroups) {
		n, together := layout.Length, lanes/2
		for row := range layout.Groups * together {
			to, toStep, from, fromStep := row*layout.Pitch, 2, row/together*n*lanes+row%together*2, lanes
			if gathers {
				to, toStep, from, fromStep = from, fromStep, to, toStep
			}
			for j := 0; j < n && !mirrors; j++ {
				*(*[2]T)(dst[to+j*toStep:]) = [2]T(src[from+j*fromStep:])
			}
			for j := 1; j <= n/2 && mirrors; j++ {
				near, far := mirrored(Complex(src, from+j*fromStep), Complex(src, from+(n-j)*fromStep), Complex(twiddles, 2*j-2), scale)
				SetComplex(dst, to+j*toStep, near)
				SetComplex(dst, to+(n-j)*toStep, far)
			}
		}
	}
}
