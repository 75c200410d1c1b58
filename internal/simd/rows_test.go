package simd

import (
	"math"
	"slices"
	"testing"

	"github.com/opkiln/opkiln/internal/memory"
)

const sourceRows = 6

// sampleRows draws the rows of some samples, of which one may be off the plane.
func sampleRows(tr trial, samples int) []int32 {
	rows := draw(tr, 4*samples, func() int32 { return tr.Int32N(sourceRows) })
	if tr.IntN(2) == 0 {
		rows[4*tr.IntN(samples)] = -1
	}
	return rows
}

// someRectangles lie in two lines of three rows.
func someRectangles(tr trial, width int) []Rectangle {
	return guarded(tr.T, tr.atEnd, []Rectangle{{0, 2, 3}, {4 * width, 1, 2}, {width, 0, 2}, {2 * width, 2, 0}, {2 * width, 2, 1}})
}

func TestRowKernels(t *testing.T) {
	eachTable(t, func(tr trial) {
		testRows(tr, &tr.table.F32.RowKernels, 1, memory.Cast[byte, float32])
		testRows(tr, &tr.table.F64.RowKernels, 1, memory.Cast[byte, float64])
		for k, half := range map[*RowKernels[float32]]*HalfKernels{&tr.table.F16Rows: &tr.plain.F16, &tr.table.BF16Rows: &tr.plain.BF16} {
			if k.Gather != nil {
				testRows(tr, k, HalfUnit, func(values []float32) []byte {
					halves := guarded(tr.T, tr.atEnd, make([]uint16, len(values)))
					half.Narrow(halves, values)
					return memory.Cast[byte](halves)
				})
			}
		}
	})
}

// testRows compares kernels that read what store makes of a source with the plain ones, on the source itself.
func testRows[T Float](tr trial, kernels *RowKernels[T], unit int, store func([]T) []byte) {
	counts := guarded(tr.T, tr.atEnd, []int32{2, 0, 13, 1})
	for n := 1; n*unit < 2*longest; n += 1 + n/40*2 {
		width, taps := n*unit, 1+tr.IntN(4)
		rows, names, weights := draw(tr, 16, func() int32 { return tr.Int32N(sourceRows) }), draw(tr, 16, tr.Int32), wholes[T](tr, 16)
		padded, samples := draw(tr, 15, func() int32 { return tr.Int32N(sourceRows+1) - 1 }), sampleRows(tr, taps)
		rectangles, zeros, source := someRectangles(tr, width), guarded(tr.T, tr.atEnd, make([]T, width)), wholes[T](tr, sourceRows*width)
		source[tr.IntN(len(source))], source[tr.IntN(len(source))] = T(math.NaN()), T(math.Inf(-1))
		stored, got, winners := store(source), wholes[T](tr, len(rectangles)*width), draw(tr, len(counts)*width, tr.Int32)
		for name, run := range map[string]func(k *RowKernels[T], dst []T, winners []int32, src []byte){
			"Gather": func(k *RowKernels[T], dst []T, _ []int32, src []byte) {
				k.Gather(dst[width:], src, width, counts, rows, weights, n%2)
			},
			"GatherPadded": func(k *RowKernels[T], dst []T, _ []int32, src []byte) {
				k.GatherPadded(dst[2*width:], src, width, zeros, 5, padded, weights)
			},
			"GatherRectangles": func(k *RowKernels[T], dst []T, _ []int32, src []byte) {
				k.GatherRectangles(dst, src, n, width, width, 3*width, rectangles, weights)
			},
			"GroupMax": func(k *RowKernels[T], dst []T, _ []int32, src []byte) {
				k.GroupMax(dst[width:], src, width, counts, rows)
			},
			"GroupSum": func(k *RowKernels[T], dst []T, _ []int32, src []byte) {
				k.GroupSum(dst[width:], src, width, counts, rows, weights)
			},
			"LargestRows": func(k *RowKernels[T], dst []T, winners []int32, src []byte) {
				k.LargestRows(dst[width:], winners, src, width, counts, rows, names)
			},
			"LargestSample": func(k *RowKernels[T], dst []T, winners []int32, src []byte) {
				k.LargestSample(dst[4*width:], winners[3*width:], src, width, samples, weights)
			},
			"LargestPlace": func(k *RowKernels[T], dst []T, _ []int32, src []byte) {
				k.LargestPlace(dst[:width], dst[2*width:], dst[4*width:], src, width, samples, weights, weights[8:], weights[16-taps:], n%2)
			},
		} {
			copy(got, slices.Repeat(weights, len(got)/len(weights)+1))
			want, wantWinners := slices.Clone(got), slices.Clone(winners)
			run(kernels, got, winners, stored)
			run(&kernelsOf[T](tr.plain).RowKernels, want, wantWinners, memory.Cast[byte](source))
			if expectClose(tr, got, want, 0, name, "width", width); !slices.Equal(winners, wantWinners) {
				tr.Fatalf("%s, width %d: the winners are %v, want %v", name, width, winners, wantWinners)
			}
		}
	}
}
