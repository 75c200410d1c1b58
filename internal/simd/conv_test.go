package simd

import (
	"math"
	"slices"
	"testing"
)

func TestConvKernels(t *testing.T) {
	eachTable(t, func(tr trial) {
		checkIndirect[float32](tr)
		checkIndirect[float64](tr)
		checkStrips[float32](tr)
		checkStrips[float64](tr)
		checkOuter[float32](tr)
		checkOuter[float64](tr)
		checkDepthwise[float32](tr)
		checkDepthwise[float64](tr)
		checkWinograd[float32](tr, 1e-4)
		checkWinograd[float64](tr, 1e-12)
	})
}

// offsetsUpTo draws offsets that are often the last possible, or Outside.
func offsetsUpTo(tr trial, n, last int) []int {
	return draw(tr, n, func() int { return []int{Outside, last, tr.IntN(last + 1), tr.IntN(last + 1)}[tr.IntN(4)] })
}

func checkIndirect[T Float](tr trial) {
	k := kernelsOf[T](tr.table)
	for cols := 1; cols <= k.Panel; cols++ {
		for rows := 1; rows <= TileRows; rows++ {
			pieces, run, vectors := 1+tr.IntN(3), 1+tr.IntN(11), (cols+k.Lanes-1)/k.Lanes
			ldb, ldc, ldInit := vectors*k.Lanes, cols+tr.IntN(3), tr.IntN(2)*cols
			a, b, offsets := wholes[T](tr, 20+run), wholes[T](tr, pieces*run*ldb), offsetsUpTo(tr, pieces*TileRows, 20)
			c, init := wholes[T](tr, (rows-1)*ldc+cols), wholes[T](tr, (rows-1)*ldInit+cols)
			offsets[tr.IntN(len(offsets))] = ^tr.IntN(6)
			zeros, bounds, want := wholes[T](tr, 5+run), []*[2]T{nil, {-90, 60}}[tr.IntN(2)], slices.Clone(c)
			for i := range rows {
				for j := range cols {
					sum := init[i*ldInit+j]
					for term := range pieces * run {
						sum += 2 * pieceAt(a, zeros, offsets[term/run*TileRows+i])[term%run] * b[term*ldb+j]
					}
					want[i*ldc+j] = bounded(sum, bounds)
				}
			}
			k.Indirect[rows-1][vectors-1](c, ldc, a, zeros, offsets, run, b, cols, 2, init, ldInit, bounds, &[4]uintptr{0, 500, 64, 100})
			expectClose(tr, c, want, 0, "indirect", rows, cols)
		}
	}
}

func checkStrips[T Float](tr trial) {
	k := kernelsOf[T](tr.table)
	for cols := 1; cols <= k.Panel; cols++ {
		strips, pieces, run, vectors := 1+tr.IntN(3), 1+tr.IntN(3), 1+tr.IntN(30), (cols+k.Lanes-1)/k.Lanes
		rows, lda, ldb, ldc := strips*TileRows, tr.IntN(40), vectors*k.Lanes, cols+tr.IntN(3)
		a, b, offsets := wholes[T](tr, 20+(rows-1)*lda+run), wholes[T](tr, pieces*run*ldb), draw(tr, pieces, func() int { return min(20, tr.IntN(40)) })
		c, bias, bounds := wholes[T](tr, (rows-1)*ldc+cols), wholes[T](tr, cols), []*[2]T{nil, {-90, 60}}[tr.IntN(2)]
		want := slices.Clone(c)
		for i := range rows {
			for j, sum := range bias {
				for term := range pieces * run {
					sum += 2 * a[offsets[term/run]+i*lda+term%run] * b[term*ldb+j]
				}
				want[i*ldc+j] = bounded(sum, bounds)
			}
		}
		k.Strips[vectors-1](c, ldc, a, lda, offsets, run, b, cols, strips, 2, bias, bounds, 0, 100)
		expectClose(tr, c, want, 0, "strips", strips, cols)
	}
}

func checkOuter[T Float](tr trial) {
	k := kernelsOf[T](tr.table)
	for width := k.Lanes; width <= k.Panel; width += k.Lanes {
		for rows := 1; rows <= 3*TileRows; rows++ {
			offsets := offsetsUpTo(tr, 1+tr.IntN(9), 20)
			offsets[tr.IntN(len(offsets))] = ^tr.IntN(6)
			a, zeros, b, c := wholes[T](tr, 20+rows), wholes[T](tr, 5+rows), wholes[T](tr, (len(offsets)-1)*k.Panel+width), wholes[T](tr, rows*width)
			want := slices.Clone(c)
			for at := range want {
				for term, offset := range offsets {
					want[at] += 2 * pieceAt(a, zeros, offset)[at/width] * b[term*k.Panel+at%width]
				}
			}
			k.Outer[width/k.Lanes-1](c, a, zeros, offsets, b, rows, 2, 1000)
			expectClose(tr, c, want, 0, "outer", rows, width)
		}
	}
}

func checkDepthwise[T Float](tr trial) {
	for cols := 1; cols <= longest; cols++ {
		rows, taps, step, ld := 1+tr.IntN(9), 1+tr.IntN(5), tr.IntN(cols+2), cols+tr.IntN(3)
		window, ldc := 1+2*tr.IntN(WidestWindow/2+1), cols+tr.IntN(5)
		a, b, offsets := wholes[T](tr, 20+(rows+window-2)*step+cols), wholes[T](tr, (taps*window-1)*ld+cols), offsetsUpTo(tr, taps, 20)
		c, init := wholes[T](tr, (rows-1)*ldc+cols), wholes[T](tr, cols)
		b[tr.IntN(len(b))] = T(math.Inf(1))
		want := slices.Clone(c)
		kernelsOf[T](tr.plain).Depthwise[window/2](want, ldc, a, offsets, step, b, ld, rows, cols, 2, init, &[2]T{-90, 60}, nil)
		kernelsOf[T](tr.table).Depthwise[window/2](c, ldc, a, offsets, step, b, ld, rows, cols, 2, init, &[2]T{-90, 60}, &[4]uintptr{0, 30, 64, 100})
		expectClose(tr, c, want, 0, "depthwise", window, rows, cols)
	}
}

func checkWinograd[T Float](tr trial, tolerance float64) {
	for i, m := range Winograd {
		k, plain, side := &kernelsOf[T](tr.table).Winograd[i], &kernelsOf[T](tr.plain).Winograd[i], len(m.Input)
		spare, plainSpare := normals[T](tr, WinogradSpare), make([]T, WinogradSpare)
		for n := 1; n <= WinogradWidth; n += 1 + n/16 {
			places := func(count int) []int {
				offsets := tr.Perm(count)
				for e := range offsets {
					offsets[e] *= n
				}
				return offsets
			}
			src, zeros, all := normals[T](tr, side*side*n), draw(tr, n, func() T { return 0 }), places(side*side)
			got, want := normals[T](tr, side*side*n), make([]T, side*side*n)

			from := offsetsUpTo(tr, side*side, len(src)-n)
			k.Input(got, all, src, from, zeros, spare, n, 5, 7)
			plain.Input(want, all, src, from, zeros, plainSpare, n, 5, 7)
			expectClose(tr, got, want, tolerance, "input", side, n)

			from = offsetsUpTo(tr, 9, len(src)-n)
			k.Filter(got, all, src, from, zeros, spare, n, 5, 7)
			plain.Filter(want, all, src, from, zeros, plainSpare, n, 5, 7)
			expectClose(tr, got, want, tolerance, "filter", side, n)

			to, bias := places(side * side)[:(side-2)*(side-2)], normals[T](tr, n)
			to[tr.IntN(len(to))] = Outside
			k.Output(got, to, src, all, bias, spare, n, 5, 7, 0.5, &[2]T{-20, 30})
			plain.Output(want, to, src, all, bias, plainSpare, n, 5, 7, 0.5, &[2]T{-20, 30})
			expectClose(tr, got, want, tolerance, "output", side, n)
			expectClose(tr, spare[:2], plainSpare[:2], tolerance, "squares", side, n)
		}
	}
}
