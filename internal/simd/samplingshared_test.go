package simd

import (
	"slices"
	"testing"
)

func TestSharedTapsAndLongDots(t *testing.T) {
	eachTable(t, testSharedTaps[float32])
	eachTable(t, testSharedTaps[float64])
}

func testSharedTaps[T Float](tr trial) {
	k, plain := kernelsOf[T](tr.table), kernelsOf[T](tr.plain)
	each := func(single PaddedKernel[T]) SharedKernel[T] {
		return func(results, source []T, stride int, padding []T, _ *[2 * SharedResults]int, rows []int32, weights []T) {
			single(results, source, stride, padding, len(rows), slices.Repeat(rows, SharedResults), weights)
		}
	}
	for width := 1; width < 4*longest; width += 1 + width/longest*6 {
		stride, count := width+tr.IntN(3), 1+tr.IntN(40)
		rows := draw(tr, count, func() int32 { return tr.Int32N(sourceRows+1) - 1 })
		at := &[2 * SharedResults]int{stride, 0, 3 * stride, 2 * stride, 3 * count, 0, 2 * count, count}
		got := [4][]T{
			wholes[T](tr, (SharedResults-1)*stride+width), wholes[T](tr, (sourceRows-1)*stride+width), wholes[T](tr, width), wholes[T](tr, SharedResults*count),
		}
		for i, pair := range [][2]SharedKernel[T]{
			{k.ScatterShared, plain.ScatterShared}, {k.DotShared, plain.DotShared},
			{each(k.DotPadded), each(plain.DotPadded)},
		} {
			var want [4][]T
			for j, values := range got {
				for at := range values {
					values[at] = T(tr.IntN(17) - 8)
				}
				want[j] = slices.Clone(values)
			}
			pair[0](got[0], got[1], stride, got[2], at, rows, got[3])
			pair[1](want[0], want[1], stride, want[2], at, rows, want[3])
			expectClose(tr, slices.Concat(got[:]...), slices.Concat(want[:]...), 0, "kernel", i, "width", width, "taps", count)
		}
	}
}
