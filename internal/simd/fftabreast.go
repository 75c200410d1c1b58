package simd

// An FFTGroups lays out Groups × Lanes/2 rows of Length complex numbers, which start Pitch values apart. The rows of
// a group also lie abreast, as Length vectors: vector j holds number j of each. Those groups follow with no gap.
type FFTGroups = struct{ Groups, Length, Pitch int }

// A Regrouping moves groups of rows to their place abreast, or back. On the way back, it finds
// the vector of number j at order[j] values into its group. order goes on to a multiple of Lanes/2.
// Meanwhile it may prefetch as Butterflies do, a step for each Lanes/2 numbers of a group, or twice as many if it mirrors.
type Regrouping[T Float] func(dst, src, twiddles []T, order []int32, scale T, layout FFTGroups, nextDst, nextSrc, step uintptr)

// InPlace is a pass of one radix r over blocks of r·count vectors. Butterfly p of a block replaces the vectors p + k·count with their
// forward transform, times twiddle p·(r−1) + k−1 unless p or k is 0. Meanwhile it may prefetch as Butterflies do.
type InPlace[T Float] func(values, twiddles []T, blocks, count int, nextDst, nextSrc, step uintptr)

// AbreastKernels let short rows fill whole vectors.
type AbreastKernels[T Float] struct {
	// Abreast reads rows, and may write Lanes/2 vectors too many. Apart writes rows, times scale. Both ignore twiddles.
	Abreast, Apart Regrouping[T]

	// MirrorAbreast and MirrorApart apply Mirror on the way, to the numbers j and Length − j, with twiddle j−1. They
	// skip number 0. Length is above Lanes/2, and the twiddles go on to the end of the vector that has j = Length/2.
	// Near the middle a kernel may take a pair in both orders, so twiddle Length−j−1 must be the conjugate of j−1.
	MirrorAbreast, MirrorApart Regrouping[T]

	// RadixInPlace has the same radices as Radix.
	RadixInPlace [MaxRadix + 1]InPlace[T]
}

func plainAbreast[T Float](lanes int) AbreastKernels[T] {
	return AbreastKernels[T]{
		Abreast: regroupGo[T](lanes, true, false), Apart: regroupGo[T](lanes, false, false),
		MirrorAbreast: regroupGo[T](lanes, true, true), MirrorApart: regroupGo[T](lanes, false, true),
	}
}

func regroupGo[T Float](lanes int, gathers, mirrors bool) Regrouping[T] {
	return func(dst, src, twiddles []T, order []int32, scale T, layout FFTGroups, _, _, _ uintptr) {
		n, together := layout.Length, lanes/2
		for row := range layout.Groups * together {
			inRow, abreast := row*layout.Pitch, row/together*n*lanes+row%together*2
			places := func(j int) (to, from int) {
				if gathers {
					return abreast + j*lanes, inRow + 2*j
				}
				return inRow + 2*j, abreast + int(order[j])
			}
			for j := 0; j < n && !mirrors; j++ {
				to, from := places(j)
				if dst[to], dst[to+1] = src[from], src[from+1]; !gathers {
					dst[to], dst[to+1] = dst[to]*scale, dst[to+1]*scale
				}
			}
			for j := 1; j <= n/2 && mirrors; j++ {
				toNear, fromNear := places(j)
				toFar, fromFar := places(n - j)
				near, far := mirrored(Complex(src, fromNear), Complex(src, fromFar), Complex(twiddles, 2*j-2), scale)
				SetComplex(dst, toNear, near)
				SetComplex(dst, toFar, far)
			}
		}
	}
}

func radixInPlaceGo[T Float](r, lanes int) InPlace[T] {
	radix := radixGo[T](r)
	return func(values, twiddles []T, blocks, count int, _, _, _ uintptr) {
		stride := count * lanes
		pass := FFTPass{Count: 1, Width: lanes, SrcRow: r * stride, SrcStep: lanes, SrcStride: stride, DstRow: r * stride, DstStep: lanes, DstStride: stride}
		radix(values, values, nil, 1, &pass, blocks, 0, 0, 0)
		if pass.Count = count - 1; count > 1 {
			radix(values[lanes:], values[lanes:], twiddles[2*(r-1):], 1, &pass, blocks, 0, 0, 0)
		}
	}
}
