package simd

import (
	"math"

	"github.com/opkiln/opkiln/internal/memory"
)

// RowKernels combine rows from anywhere in a source, whose values they widen as they load them.
// Strides and widths count values. Except for GatherRectangles, a row of halves is a multiple of HalfUnit long.
type RowKernels[T Float] struct {
	// Gather treats dst and src as rows of width values. Row i of dst becomes the
	// sum of weights[k]·src[rows[k]] over the next counts[i] taps k, added to its
	// old values unless add is 0.
	Gather func(dst []T, src []byte, width int, counts, rows []int32, weights []T, add int)

	// GatherPadded is the PaddedKernel that sets each result to the sum of its taps' weights times
	// their rows. It reads the padding in the source's format.
	GatherPadded func(results []T, source []byte, stride int, padding []T, count int, rows []int32, weights []T)

	// GatherRectangles sets result i to the sum of weights[i] times each row of rectangle i. Results
	// start stride values apart; a rectangle's rows lie across apart, in lines that lie down apart.
	GatherRectangles func(results []T, source []byte, width, stride, across, down int, rectangles []Rectangle, weights []T)

	// GroupMax sets row i of dst to the greatest values of the next counts[i] rows of src that rows
	// names, or −Inf. NaN never wins.
	GroupMax func(dst []T, src []byte, width int, counts, rows []int32)
	// GroupSum is the same with their sum, over divisors[i].
	GroupSum func(dst []T, src []byte, width int, counts, rows []int32, divisors []T)

	// In the next three, each column has its own winner, which a later rival replaces only if it is greater.

	// LargestRows treats best, winners and src as rows of width values. Row i of best becomes
	// the largest of src[rows[k]] over the next counts[i] rivals k, and row i of winners has
	// names[k] there. With no rivals they are 0 and −1.
	LargestRows func(best []T, winners []int32, src []byte, width int, counts, rows, names []int32)
	// LargestSample sets results to the largest of one sample or more, and winners to its number.
	// The samples are as Corners lists them, and rows of the source start stride values apart.
	LargestSample func(results []T, winners []int32, source []byte, stride int, rows []int32, weights []T)
	// LargestPlace is LargestSample for any number of samples, whose places it keeps. They challenge
	// what the results hold or, if resume is 0, −math.MaxFloat32 at (−1, −1).
	LargestPlace func(results, bestYs, bestXs []T, source []byte, stride int, rows []int32, weights, ys, xs []T, resume int)
}

// GatherValues is GatherPadded as a PaddedKernel, for the kernels that read T.
func (k *RowKernels[T]) GatherValues(results, source []T, stride int, padding []T, count int, rows []int32, weights []T) {
	k.GatherPadded(results, memory.Cast[byte](source), stride, padding, count, rows, weights)
}

// HalfUnit spares the kernels the parts of vectors, which not every processor can load as halves.
const HalfUnit = 8

// A Rectangle is where its first row starts, how many lines it has, and how many rows a line has.
type Rectangle = [3]int

// Rows are a source and the kernels that read its format.
type Rows[T Float] struct {
	*RowKernels[T]
	Bytes []byte
	Size  int // of a value
}

// RowsOf returns the source that needs no widening.
func RowsOf[T Float](values []T) Rows[T] {
	return Rows[T]{&For[T]().RowKernels, memory.Cast[byte](values), memory.SizeOf[T]()}
}

// From returns the source from a value on. One without rows may end before that.
func (r Rows[T]) From(value int) []byte { return r.Bytes[min(value*r.Size, len(r.Bytes)):] }

func plainRows[T Float]() RowKernels[T] {
	return RowKernels[T]{
		gatherGo[T], gatherPaddedGo[T], gatherRectanglesGo[T], groupMaxGo[T], groupSumGo[T], largestRowsGo[T], largestSampleGo[T], largestPlaceGo[T],
	}
}

func gatherGo[T Float](dst []T, src []byte, width int, counts, rows []int32, weights []T, add int) {
	values := memory.Cast[T](src)
	for i, count := range counts {
		sum := dst[i*width:][:width]
		if add == 0 {
			clear(sum)
		}
		for k, row := range rows[:count] {
			addScaled(sum, values[int(row)*width:], weights[k])
		}
		rows, weights = rows[count:], weights[count:]
	}
}

func gatherPaddedGo[T Float](results []T, source []byte, stride int, padding []T, count int, rows []int32, weights []T) {
	values := memory.Cast[T](source)
	for i := range len(rows) / count {
		result := results[i*stride:][:len(padding)]
		clear(result)
		for k := i * count; k < (i+1)*count; k++ {
			addScaled(result, paddedRow(values, stride, padding, rows[k]), weights[k])
		}
	}
}

func gatherRectanglesGo[T Float](results []T, source []byte, width, stride, across, down int, rectangles []Rectangle, weights []T) {
	values := memory.Cast[T](source)
	for i, r := range rectangles {
		result := results[i*stride:][:width]
		clear(result)
		eachRowOf(r, across, down, func(start int) { addScaled(result, values[start:], weights[i]) })
	}
}

func eachRowOf(r Rectangle, across, down int, visit func(start int)) {
	for line := range r[1] {
		for row := range r[2] {
			visit(r[0] + line*down + row*across)
		}
	}
}

func groupMaxGo[T Float](dst []T, src []byte, width int, counts, rows []int32) {
	values := memory.Cast[T](src)
	for i, count := range counts {
		for j := range width {
			best := T(math.Inf(-1))
			for _, row := range rows[:count] {
				v := values[int(row)*width+j]
				best = pick(v > best, v, best)
			}
			dst[i*width+j] = best
		}
		rows = rows[count:]
	}
}

func groupSumGo[T Float](dst []T, src []byte, width int, counts, rows []int32, divisors []T) {
	values := memory.Cast[T](src)
	for i, count := range counts {
		sums := dst[i*width:][:width]
		clear(sums)
		for _, row := range rows[:count] {
			addScaled(sums, values[int(row)*width:], 1)
		}
		for j := range sums {
			sums[j] /= divisors[i]
		}
		rows = rows[count:]
	}
}

func largestRowsGo[T Float](best []T, winners []int32, src []byte, width int, counts, rows, names []int32) {
	values := memory.Cast[T](src)
	for i, count := range counts {
		best, winners := best[i*width:][:width], winners[i*width:][:width]
		for j := range best {
			best[j], winners[j] = 0, -1
		}
		for k, row := range rows[:count] {
			for j, v := range values[int(row)*width:][:width] {
				if k == 0 || v > best[j] {
					best[j], winners[j] = v, names[k]
				}
			}
		}
		rows, names = rows[count:], names[count:]
	}
}

// eachSampleValue visits the first width columns of each sample.
func eachSampleValue[T Float](source []byte, width, stride int, rows []int32, weights []T, visit func(sample, column int, value T)) {
	values := memory.Cast[T](source)
	for sample := range len(rows) / 4 {
		rows, weights := rows[4*sample:][:4], weights[4*sample:][:4]
		for j := range width {
			var v T
			for k := 0; k < 4 && rows[0] >= 0; k++ {
				v += weights[k] * values[int(rows[k])*stride+j]
			}
			visit(sample, j, v)
		}
	}
}

func largestSampleGo[T Float](results []T, winners []int32, source []byte, stride int, rows []int32, weights []T) {
	eachSampleValue(source, len(results), stride, rows, weights, func(sample, j int, v T) {
		if sample == 0 || v > results[j] {
			results[j], winners[j] = v, int32(sample)
		}
	})
}

func largestPlaceGo[T Float](results, bestYs, bestXs []T, source []byte, stride int, rows []int32, weights, ys, xs []T, resume int) {
	for j := 0; j < len(results) && resume == 0; j++ {
		results[j], bestYs[j], bestXs[j] = -math.MaxFloat32, -1, -1
	}
	eachSampleValue(source, len(results), stride, rows, weights, func(sample, j int, v T) {
		if v > results[j] {
			results[j], bestYs[j], bestXs[j] = v, ys[sample], xs[sample]
		}
	})
}
