package simd

import (
	"math"
	"slices"
	"testing"
)

func TestLargestRows(t *testing.T) {
	eachTable(t, func(tr trial) {
		const sourceRows = 5
		counts := guarded(tr.T, tr.atEnd, []int32{3, 0, 1, 6})
		for width := 1; width < 2*longest; width++ {
			src, best := awkward[float32](tr, sourceRows*width, -1, 1), wholes[float32](tr, len(counts)*width)
			rows, names := draw(tr, 10, func() int32 { return tr.Int32N(sourceRows) }), draw(tr, 10, tr.Int32)
			winners := draw(tr, len(best), tr.Int32)
			wantBest, wantWinners := slices.Clone(best), slices.Clone(winners)
			tr.table.F32.LargestRows(best, winners, src, width, counts, rows, names)
			tr.plain.F32.LargestRows(wantBest, wantWinners, src, width, counts, rows, names)
			if expectClose(tr, best, wantBest, 0, "width", width); !slices.Equal(winners, wantWinners) {
				tr.Fatalf("width %d: the winners are %v, want %v", width, winners, wantWinners)
			}
		}
	})
}

func TestLargestSampleAndItsAdjoint(t *testing.T) {
	eachTable(t, func(tr trial) {
		const sourceRows = 5
		for width := 1; width < 2*longest; width++ {
			stride, taps := width+tr.IntN(3), 4*(1+tr.IntN(6))
			source, results, winners := wholes[float32](tr, (sourceRows-1)*stride+width), wholes[float32](tr, width), draw(tr, width, tr.Int32)
			rows, weights := draw(tr, taps, func() int32 { return tr.Int32N(sourceRows) }), wholes[float32](tr, taps)
			rows[4*tr.IntN(taps/4)] -= tr.Int32N(2) * sourceRows
			for i, row := range rows {
				rows[i] = max(row, -1)
			}
			source[tr.IntN(len(source))] = float32(math.NaN())
			wantSource, wantResults, wantWinners := slices.Clone(source), slices.Clone(results), slices.Clone(winners)
			tr.table.F32.LargestSample(results, winners, source, stride, rows, weights)
			tr.plain.F32.LargestSample(wantResults, wantWinners, source, stride, rows, weights)
			if expectClose(tr, results, wantResults, 0, "width", width); !slices.Equal(winners, wantWinners) {
				tr.Fatalf("width %d: the winners are %v, want %v", width, winners, wantWinners)
			}
			tr.table.F32.SpreadWinners(results, winners, source, stride, rows, weights)
			tr.plain.F32.SpreadWinners(results, winners, wantSource, stride, rows, weights)
			expectClose(tr, source, wantSource, 0, "spread, width", width)
		}
	})
}

func TestAllWithin(t *testing.T) {
	eachTable(t, func(tr trial) {
		for n := 1; n < longest; n++ {
			bounds := [2]int32{-tr.Int32N(2), []int32{1, 9, math.MaxInt32}[n%3]}
			winners := draw(tr, n, func() int32 { return []int32{bounds[0], 0, bounds[1] - 1}[tr.IntN(3)] })
			at := tr.IntN(n)
			for i, value := range []int32{0, bounds[0] - 1, bounds[1], math.MinInt32, math.MaxInt32} {
				var verdict float32
				winners[at] = value
				if tr.table.F32.AllWithin(&verdict, winners, &bounds); verdict != []float32{1, -1}[min(i, 1)] {
					tr.Fatalf("%d of %d values, within %v: the verdict is %v", value, n, bounds, verdict)
				}
			}
		}
	})
}
