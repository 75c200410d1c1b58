package simd

import "testing"

func TestHalfDots(t *testing.T) {
	eachTable(t, func(tr trial) {
		for format, narrow := range []func([]uint16, []float32){tr.plain.F16.Narrow, tr.plain.BF16.Narrow} {
			checkHalfDots[float32](tr, format, narrow)
			checkHalfDots[float64](tr, format, narrow)
		}
	})
}

func checkHalfDots[T Float](tr trial, format int, narrow func([]uint16, []float32)) {
	k := kernelsOf[T](tr.table)
	for depth := 1; depth < 40; depth++ {
		rows, group := 1+depth%TileRows, k.Panel/k.Lanes
		a, b, got := wholes[T](tr, rows*(depth+1)-1), wholes[float32](tr, group*(depth+2)-2), wholes[T](tr, rows*group)
		halves, want := guarded(tr.T, tr.atEnd, make([]uint16, len(b))), make([]T, len(got))
		narrow(halves, b)
		for i := range len(want) * depth {
			pair, term := i/depth, i%depth
			want[pair] += a[pair/group*(depth+1)+term] * T(b[pair%group*(depth+2)+term])
		}
		[...]Dots[T, uint16]{k.DotsF16, k.DotsBF16}[format][rows-1](got, a, depth+1, halves, depth+2, depth)
		expectClose(tr, got, want, 0, "format", format, "at a depth of", depth)
	}
}
