package simd

// PoolingKernels are the primitives of region pooling. Each column has its own winner. The
// first rival starts as that, and a later one replaces it only if it is greater.
type PoolingKernels[T Float] struct {
	// LargestRows treats best, winners and src as rows of width values. Row i of best becomes
	// the largest of src[rows[k]] over the next counts[i] rivals k, and row i of winners has
	// names[k] there. With no rivals they are 0 and −1.
	LargestRows func(best []T, winners []int32, src []T, width int, counts, rows, names []int32)

	// LargestSample sets results to the largest of one sample or more, and winners to its number.
	LargestSample SampleKernel[T]
	// SpreadWinners is the adjoint: it adds each result, weighted, to the rows of the sample
	// that winners names. There are fewer than 2^22 samples.
	SpreadWinners SampleKernel[T]

	// AllWithin sets verdict to 1 if all winners lie in [bounds[0], bounds[1]), and else to −1.
	// That range holds 0.
	AllWithin func(verdict *T, winners []int32, bounds *[2]int32)
}

// A SampleKernel works on samples of four taps. Rows of the source are as long as results and
// start stride values apart. A sample whose first row is −1 is 0.
type SampleKernel[T Float] func(results []T, winners []int32, source []T, stride int, rows []int32, weights []T)

func plainPooling[T Float]() PoolingKernels[T] {
	return PoolingKernels[T]{LargestRows: largestRowsGo[T], LargestSample: largestSampleGo[T], SpreadWinners: spreadWinnersGo[T], AllWithin: allWithinGo[T]}
}

func largestRowsGo[T Float](best []T, winners []int32, src []T, width int, counts, rows, names []int32) {
	for i, count := range counts {
		best, winners := best[i*width:][:width], winners[i*width:][:width]
		for j := range best {
			best[j], winners[j] = 0, -1
		}
		for k, row := range rows[:count] {
			for j, v := range src[int(row)*width:][:width] {
				if k == 0 || v > best[j] {
					best[j], winners[j] = v, names[k]
				}
			}
		}
		rows, names = rows[count:], names[count:]
	}
}

func largestSampleGo[T Float](results []T, winners []int32, source []T, stride int, rows []int32, weights []T) {
	for sample := range len(rows) / 4 {
		rows, weights := rows[4*sample:][:4], weights[4*sample:][:4]
		for j := range results {
			var v T
			for k := 0; k < 4 && rows[0] >= 0; k++ {
				v += weights[k] * source[int(rows[k])*stride+j]
			}
			if sample == 0 || v > results[j] {
				results[j], winners[j] = v, int32(sample)
			}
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

func allWithinGo[T Float](verdict *T, winners []int32, bounds *[2]int32) {
	*verdict = 1
	for _, v := range winners {
		if v < bounds[0] || v >= bounds[1] {
			*verdict = -1
		}
	}
}
