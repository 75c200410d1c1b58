package simd

import (
	"math"
	"slices"
	"testing"
)

func TestCorners(t *testing.T) {
	eachTable(t, func(tr trial) {
		for n := range longest {
			plane := &Plane{tr.Int32N(5), tr.Int32N(7), tr.Int32N(1 << 30)}
			ys, xs := awkward[float32](tr, n, -2, 6), awkward[float32](tr, n, -2, 8)
			if n%8 == 1 {
				plane[0], ys[0] = MaxClamped, MaxClamped-1
			}
			rows, weights := draw(tr, 4*n, tr.Int32), normals[float32](tr, 4*n)
			wantRows, want := slices.Clone(rows), slices.Clone(weights)
			tr.table.F32.Corners(rows, weights, ys, xs, 0.3, plane)
			tr.plain.F32.Corners(wantRows, want, ys, xs, 0.3, plane)
			if expectClose(tr, weights, want, 0, "samples", n); !slices.Equal(rows, wantRows) {
				tr.Fatalf("%d samples on %v have the rows %v, want %v", n, plane, rows, wantRows)
			}
		}
	})
}

func TestNameWinners(t *testing.T) {
	eachTable(t, func(tr trial) {
		for n := range longest {
			places := func() float32 { return []float32{0, 1, float32(math.NaN())}[tr.IntN(3)] }
			winners, ys, xs, name := draw(tr, n, tr.Int32), draw(tr, n, places), draw(tr, n, places), tr.Int32()
			want := slices.Clone(winners)
			tr.table.F32.NameWinners(winners, ys, xs, 0, 1, &name)
			if tr.plain.F32.NameWinners(want, ys, xs, 0, 1, &name); !slices.Equal(winners, want) {
				tr.Fatalf("the winners are %v, want %v", winners, want)
			}
		}
	})
}

func TestSpreadWinners(t *testing.T) {
	eachTable(t, func(tr trial) {
		for width := 1; width < 2*longest; width++ {
			stride, samples := width+tr.IntN(3), 1+tr.IntN(6)
			source, results := wholes[float32](tr, (sourceRows-1)*stride+width), wholes[float32](tr, width)
			rows, weights, want := sampleRows(tr, samples), wholes[float32](tr, 4*samples), slices.Clone(source)
			winners := draw(tr, width, func() int32 { return int32(tr.IntN(samples)) })
			tr.table.F32.SpreadWinners(results, winners, source, stride, rows, weights)
			tr.plain.F32.SpreadWinners(results, winners, want, stride, rows, weights)
			expectClose(tr, source, want, 0, "width", width)
		}
	})
}

func TestSpreadRectangles(t *testing.T) {
	eachTable(t, testSpreadRectangles[float32])
	eachTable(t, testSpreadRectangles[float64])
}

func testSpreadRectangles[T Float](tr trial) {
	for width := 1; width < longest; width++ {
		rectangles, stride := someRectangles(tr, width), width+1
		source, results, weights := wholes[T](tr, sourceRows*width), wholes[T](tr, len(rectangles)*stride-1), wholes[T](tr, len(rectangles))
		want := slices.Clone(source)
		kernelsOf[T](tr.table).SpreadRectangles(results, source, width, stride, width, 3*width, rectangles, weights)
		kernelsOf[T](tr.plain).SpreadRectangles(results, want, width, stride, width, 3*width, rectangles, weights)
		expectClose(tr, source, want, 0, "width", width)
	}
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
