package simd

import "github.com/opkiln/opkiln/internal/geom"

// PoolingKernels are the primitives of region pooling that are not RowKernels.
type PoolingKernels[T Float] struct {
	// Corners is the function of that name, for a plane with sides up to MaxClamped.
	Corners func(rows []int32, weights, ys, xs []T, share T, plane *Plane)

	// NameWinners sets winners[i] to *name wherever (ys[i], xs[i]) is (y, x).
	NameWinners func(winners []int32, ys, xs []T, y, x T, name *int32)

	// SpreadWinners is the adjoint of LargestSample: it adds each result, weighted, to the rows of the
	// sample that winners names. There are fewer than 2^22 samples.
	SpreadWinners func(results []T, winners []int32, source []T, stride int, rows []int32, weights []T)

	// SpreadRectangles is the adjoint of GatherRectangles: it adds each result, weighted, to its rectangle's rows.
	SpreadRectangles func(results, source []T, width, stride, across, down int, rectangles []Rectangle, weights []T)

	// AllWithin sets verdict to 1 if all winners lie in [bounds[0], bounds[1]), and else to −1.
	// That range holds 0.
	AllWithin func(verdict *T, winners []int32, bounds *[2]int32)
}

// A Plane is the height and the width of an image, and the number of its first pixel.
type Plane = [3]int32

// MaxClamped keeps the coordinates of pixels exact in float32.
const MaxClamped = 1 << 24

func plainPooling[T Float]() PoolingKernels[T] {
	return PoolingKernels[T]{Corners[T], nameWinnersGo[T], spreadWinnersGo[T], spreadRectanglesGo[T], allWithinGo[T]}
}

// Corners lists four taps for each of len(rows)/4 clamped bilinear samples, whose weights it multiplies
// by share. A sample that is off the plane has −1 for its rows, and counts as 0 whatever its weights.
func Corners[T Float](rows []int32, weights, ys, xs []T, share T, plane *Plane) {
	height, width := int(plane[0]), int(plane[1])
	for i, y := range ys[:len(rows)/4] {
		rows, weights := (*[4]int32)(rows[4*i:]), (*[4]T)(weights[4*i:])
		if !geom.OnMap(y, height) || !geom.OnMap(xs[i], width) {
			*rows, *weights = [4]int32{-1, -1, -1, -1}, [4]T{}
			continue
		}
		pixels, shares := geom.Bilinear(geom.ClampedBlend(y, height), geom.ClampedBlend(xs[i], width), width)
		for corner, pixel := range pixels {
			rows[corner], weights[corner] = plane[2]+int32(pixel), share*shares[corner]
		}
	}
}

func nameWinnersGo[T Float](winners []int32, ys, xs []T, y, x T, name *int32) {
	for i := range winners {
		if ys[i] == y && xs[i] == x {
			winners[i] = *name
		}
	}
}

func spreadWinnersGo[T Float](results []T, winners []int32, source []T, stride int, rows []int32, weights []T) {
	for j, v := range results {
		first := 4 * int(winners[j])
		for k := first; k < first+4 && rows[first] >= 0; k++ {
			source[int(rows[k])*stride+j] += weights[k] * v
		}
	}
}

func spreadRectanglesGo[T Float](results, source []T, width, stride, across, down int, rectangles []Rectangle, weights []T) {
	for i, r := range rectangles {
		eachRowOf(r, across, down, func(start int) { addScaled(source[start:][:width], results[i*stride:], weights[i]) })
	}
}

func allWithinGo[T Float](verdict *T, winners []int32, bounds *[2]int32) {
	*verdict = 1
	for _, v := range winners {
		if v < bounds[0] || v >= bounds[1] {
			*verdict = -1
		}
	}
}
