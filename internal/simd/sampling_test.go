package simd

import (
	"math"
	"slices"
	"testing"
)

func TestPaddedTaps(t *testing.T) {
	eachTable(t, testPaddedTaps[float32])
	eachTable(t, testPaddedTaps[float64])
}

func testPaddedTaps[T Float](tr trial) {
	const count = 5
	k, plain := kernelsOf[T](tr.table), kernelsOf[T](tr.plain)
	for width := 1; width < 4*longest; width += 1 + width/longest*6 {
		stride := width + tr.IntN(3)
		rows := draw(tr, SharedResults*count, func() int32 { return tr.Int32N(sourceRows+1) - 1 })
		got := [4][]T{
			wholes[T](tr, (SharedResults-1)*stride+width), wholes[T](tr, (sourceRows-1)*stride+width), wholes[T](tr, width), wholes[T](tr, len(rows)),
		}
		shared := func(k *Kernels[T]) PaddedKernel[T] {
			at := &[2 * SharedResults]int{stride, 0, 3 * stride, 2 * stride, 3 * count, 0, 1, count}
			return func(results, source []T, stride int, padding []T, count int, rows []int32, weights []T) {
				k.GatherShared(results, source, stride, padding, at, rows[len(rows)-count:], weights)
			}
		}
		for i, pair := range [][2]PaddedKernel[T]{
			{k.ScatterPadded, plain.ScatterPadded}, {k.DotPadded, plain.DotPadded}, {shared(k), shared(plain)},
		} {
			var want [4][]T
			for j, values := range got {
				for at := range values {
					values[at] = T(tr.IntN(17) - 8)
				}
				want[j] = slices.Clone(values)
			}
			pair[0](got[0], got[1], stride, got[2], count, rows, got[3])
			pair[1](want[0], want[1], stride, want[2], count, rows, want[3])
			expectClose(tr, slices.Concat(got[:]...), slices.Concat(want[:]...), 0, "kernel", i, "width", width)
		}
	}
}

func TestPrefetchReadsNothing(t *testing.T) {
	eachTable(t, func(tr trial) {
		values := wholes[float32](tr, 40)
		want := slices.Clone(values)
		tr.table.prefetchRows(RowsOf(values).Bytes, 4000, 133, 9) // into the unreadable page
		tr.table.prefetchRows(nil, 1000, 33, 9)
		expectClose(tr, values, want, 0, "values")
	})
}

// awkward draws eighths in a range, which often tie, and now and then what is hardly a coordinate.
func awkward[T Float](tr trial, n, lo, hi int) []T {
	odd := []float64{math.NaN(), math.Inf(1), math.Inf(-1), 1e30, -1e30, math.Copysign(0, -1)}
	return draw(tr, n, func() T {
		switch kind := tr.IntN(20); {
		case kind == 0:
			return T(odd[tr.IntN(len(odd))])
		case kind < 6:
			return T(float64(lo) + tr.Float64()*float64(hi-lo))
		}
		return T(8*lo+tr.IntN(8*(hi-lo))) / 8
	})
}

func TestLocateAndSlopes(t *testing.T) {
	eachTable(t, func(tr trial) {
		const results = 3
		k, plain := &tr.table.F32, &tr.plain.F32
		for n := 1; n < longest; n++ {
			levels := draw(tr, 3*n, func() int32 { return tr.Int32N(9) })
			levels[0], levels[n], levels[2*n] = 1024, 2048, MaxLocated/2
			xs, ys, attention := awkward[float32](tr, results*n, -1, 2), awkward[float32](tr, results*n, -1, 2), normals[float32](tr, results*n)
			rows, weights := draw(tr, 4*results*n, tr.Int32), normals[float32](tr, 4*results*n)
			wantRows, want := slices.Clone(rows), [4][]float32{slices.Clone(weights), slices.Clone(xs), slices.Clone(ys), slices.Clone(attention)}
			k.Locate(rows, weights, xs, ys, attention, levels, n)
			plain.Locate(wantRows, want[0], want[1], want[2], want[3], levels, n)
			if !slices.Equal(rows, wantRows) {
				tr.Fatalf("%d samples have the rows %v, want %v", n, rows, wantRows)
			}
			expectClose(tr, slices.Concat(weights, xs, ys, attention), slices.Concat(want[:]...), 0, "taps of", n)
			corners := normals[float32](tr, len(weights))
			k.Slopes(corners, xs, ys, attention, levels, n)
			plain.Slopes(corners, want[1], want[2], want[3], levels, n)
			expectClose(tr, slices.Concat(xs, ys, attention), slices.Concat(want[1:]...), 1e-4, "slopes of", n)
		}
	})
}

func TestNeighbours(t *testing.T) {
	eachTable(t, testNeighbours[float32])
	eachTable(t, testNeighbours[float64])
}

func testNeighbours[T Float](tr trial) {
	k, plain := kernelsOf[T](tr.table), kernelsOf[T](tr.plain)
	for n := range longest {
		group := (*Group[T])(awkward[T](tr, len(Group[T]{}), 0, 1))
		for i := GroupSquared; i < GroupTags; i++ {
			group[i], group[i-GroupSquared+GroupTags] = T(math.Inf(1)), Tag[T](0)
		}
		points, boxes, want := awkward[T](tr, 3*n, 0, 1), awkward[T](tr, 6*n, 0, 1), *group
		for i := range boxes {
			if i%6 >= 3 && math.IsNaN(float64(boxes[i])) {
				boxes[i] = 1
			}
		}
		tags := draw(tr, n, func() T { return Tag[T](tr.Int32N(1 << 30)) })
		k.KeepNearest(group, points, tags)
		plain.KeepNearest(&want, points, tags)
		expectClose(tr, group[:], want[:], 0, "nearest of", n)

		masks, wantMasks := guarded(tr.T, tr.atEnd, make([]uint16, 2*n)), make([]uint16, 2*n)
		k.InBall(masks[n:], group, points, 0.0625, 0.25)
		plain.InBall(wantMasks[n:], group, points, 0.0625, 0.25)
		k.Reaches(masks[:n], group, boxes)
		plain.Reaches(wantMasks[:n], group, boxes)
		if !slices.Equal(masks, wantMasks) {
			tr.Fatalf("%d boxes and points give %x, want %x", n, masks, wantMasks)
		}
	}
}
