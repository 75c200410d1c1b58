package simd

import "github.com/opkiln/opkiln/internal/geom"

// SamplingKernels are the primitives of sampling and neighbour search.
type SamplingKernels[T Float] struct {
	// ScatterPadded is the adjoint of GatherPadded: it adds each result, weighted, to its taps' rows.
	ScatterPadded PaddedKernel[T]
	// DotPadded sets each tap's weight to the dot product of its result and its row,
	// which are not empty.
	DotPadded PaddedKernel[T]

	// These are the padded kernels for SharedResults results with the same rows.
	GatherShared, ScatterShared, DotShared SharedKernel[T]

	// Locate is the function of that name, for levels that end within MaxLocated pixels.
	Locate func(rows []int32, weights, xs, ys, attention []T, levels []int32, n int)
	// Slopes follows Locate. From the values at the corners, it replaces xs, ys and
	// attention by the derivatives of the weighted samples in each.
	Slopes func(corners, xs, ys, attention []T, levels []int32, n int)

	NeighbourKernels[T]
}

// A PaddedKernel works on results that have count ≥ 1 taps each. Results, and rows of
// the source, are as long as padding and start stride values apart. The row −1 is padding.
type PaddedKernel[T Float] func(results, source []T, stride int, padding []T, count int, rows []int32, weights []T)

// A SharedKernel is a PaddedKernel for results that each have all the rows, one or more.
// at holds where each starts in results, and then where its weights start.
type SharedKernel[T Float] func(results, source []T, stride int, padding []T, at *[2 * SharedResults]int, rows []int32, weights []T)

const (
	// SharedResults is how many results a SharedKernel has.
	SharedResults = 4
	// MaxLocated keeps the numbers of pixels exact in float32.
	MaxLocated = 1 << 22
)

func plainSampling[T Float]() SamplingKernels[T] {
	rows := plainRows[T]()
	return SamplingKernels[T]{
		ScatterPadded: scatterPaddedGo[T], DotPadded: dotPaddedGo[T],
		GatherShared: sharedGo(rows.GatherValues), ScatterShared: sharedGo(scatterPaddedGo[T]), DotShared: sharedGo(dotPaddedGo[T]),
		Locate: Locate[T, T], Slopes: slopesGo[T],
		NeighbourKernels: plainNeighbours[T](),
	}
}

func paddedRow[T Float](source []T, stride int, padding []T, row int32) []T {
	if row < 0 {
		return padding
	}
	return source[int(row)*stride:][:len(padding)]
}

func addScaled[T Float](dst, src []T, weight T) {
	for i, v := range src[:len(dst)] {
		dst[i] += weight * v
	}
}

func scatterPaddedGo[T Float](results, source []T, stride int, padding []T, count int, rows []int32, weights []T) {
	for k, row := range rows {
		addScaled(paddedRow(source, stride, padding, row), results[k/count*stride:], weights[k])
	}
}

func dotPaddedGo[T Float](results, source []T, stride int, padding []T, count int, rows []int32, weights []T) {
	for k, row := range rows {
		var sum T
		result := results[k/count*stride:]
		for i, v := range paddedRow(source, stride, padding, row) {
			sum += result[i] * v
		}
		weights[k] = sum
	}
}

func sharedGo[T Float](single PaddedKernel[T]) SharedKernel[T] {
	return func(results, source []T, stride int, padding []T, at *[2 * SharedResults]int, rows []int32, weights []T) {
		for i := range SharedResults {
			single(results[at[i]:], source, stride, padding, len(rows), rows, weights[at[SharedResults+i]:])
		}
	}
}

// Locate lists the taps of results that each sum n ≥ 1 zero-padded samples, at the
// locations xs and ys and weighted by attention. levels holds the n heights, the n
// widths and the n starts of the samples' planes. A result's 4n taps go corner by corner.
//
// It picks the corners in I, and leaves each sample's V and U in xs and ys.
func Locate[I, T Float](rows []int32, weights, xs, ys, attention []T, levels []int32, n int) {
	for first := 0; first < len(xs); first += n {
		for k := range n {
			i, height, width := first+k, int(levels[k]), int(levels[n+k])
			rough, near := geom.PaddedAt(geom.Located(I(ys[i]), height), geom.Located(I(xs[i]), width), height, width)
			sample := geom.Padded[T]{Top: rough.Top, Left: rough.Left}
			if near {
				sample.U, sample.V = geom.Located(ys[i], height)-T(rough.Top), geom.Located(xs[i], width)-T(rough.Left)
			}
			xs[i], ys[i] = sample.V, sample.U
			for corner, weight := range sample.Weights() {
				row := int32(sample.Pixel(corner, height, width))
				if row >= 0 {
					row += levels[2*n+k]
				}
				rows[4*first+corner*n+k], weights[4*first+corner*n+k] = row, weight*attention[i]
			}
		}
	}
}

func slopesGo[T Float](corners, xs, ys, attention []T, levels []int32, n int) {
	for first := 0; first < len(xs); first += n {
		for k := range n {
			i, at := first+k, corners[4*first+k:]
			value, dy, dx := geom.Padded[T]{U: ys[i], V: xs[i]}.Slopes([4]T{at[0], at[n], at[2*n], at[3*n]})
			xs[i], ys[i], attention[i] = dx*attention[i]*T(levels[n+k]), dy*attention[i]*T(levels[k]), value
		}
	}
}
