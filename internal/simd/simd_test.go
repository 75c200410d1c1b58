package simd

import (
	"math"
	"slices"
	"testing"

	"github.com/opkiln/opkiln/internal/geom"
	"github.com/opkiln/opkiln/internal/memory"
)

func TestConversions(t *testing.T) {
	eachTable(t, func(tr trial) {
		for n := range longest {
			floats := draw(tr, n, func() float32 { return math.Float32frombits(tr.Uint32()) })
			doubles := normals[float64](tr, n)
			sameBits(tr, tr.table.WidenF32, tr.plain.WidenF32, floats)
			sameBits(tr, tr.table.NarrowF64, tr.plain.NarrowF64, doubles)
			halves := draw(tr, n, func() uint16 { return uint16(tr.Uint32()) })
			for _, k := range [][2]*HalfKernels{{&tr.table.F16, &tr.plain.F16}, {&tr.table.BF16, &tr.plain.BF16}} {
				sameBits(tr, k[0].Widen, k[1].Widen, halves)
				sameBits(tr, k[0].Narrow, k[1].Narrow, floats)
			}
		}
	})
}

// Every half value, and the float32 values around each of them and each tie.
func TestHalfConversionsEverywhere(t *testing.T) {
	var halves []uint16
	var floats []float32
	for i := range 1 << 16 {
		halves = append(halves, uint16(i))
	}
	for i := range uint32(1 << 20) {
		floats = append(floats, math.Float32frombits(i<<12-1), math.Float32frombits(i<<12), math.Float32frombits(i<<12+1))
	}
	eachTable(t, func(tr trial) {
		for _, k := range [][2]*HalfKernels{{&tr.table.F16, &tr.plain.F16}, {&tr.table.BF16, &tr.plain.BF16}} {
			sameBits(tr, k[0].Widen, k[1].Widen, halves)
			sameBits(tr, k[0].Narrow, k[1].Narrow, floats)
		}
	})
}

func sameBits[To, From any](tr trial, kernel, plain func([]To, []From), src []From) {
	tr.Helper()
	got, want := guarded(tr.T, tr.atEnd, make([]To, len(src))), make([]To, len(src))
	kernel(got, src)
	plain(want, src)
	if !slices.Equal(memory.Cast[byte](got), memory.Cast[byte](want)) {
		tr.Fatalf("%d values of %T to %T differ", len(src), src, got)
	}
}

func TestMaps(t *testing.T) {
	eachTable(t, func(tr trial) {
		p := &[3]float32{0.5, 1.5, 0.75}
		for n := range longest {
			a, b, c, got := normals[float32](tr, n), normals[float32](tr, n), normals[float32](tr, n), normals[float32](tr, n)
			want := make([]float32, n)
			for f := range formulaCount {
				tr.table.F32.Map[f](got, a, b, c, p)
				tr.plain.F32.Map[f](want, a, b, c, p)
				expectClose(tr, got, want, 2e-6, "formula", f)
			}
		}
	})
}

func TestHalfMapsEqualTheirThreeSteps(t *testing.T) {
	eachTable(t, func(tr trial) {
		p := &[3]float32{0.5, 1.5, 0.75}
		for n := range longest {
			bits := func() uint16 { return uint16(tr.Uint32()) }
			a, b, c, dst := draw(tr, n, bits), draw(tr, n, bits), draw(tr, n, bits), draw(tr, n, bits)
			for _, k := range []*HalfKernels{&tr.table.F16, &tr.table.BF16} {
				wide := func(s []uint16) []float32 {
					values := make([]float32, n)
					k.Widen(values, s)
					return values
				}
				for f, fused := range k.Map {
					if fused != nil {
						steps, want := make([]float32, n), make([]uint16, n)
						tr.table.F32.Map[f](steps, wide(a), wide(b), wide(c), p)
						k.Narrow(want, steps)
						fused(dst, a, b, c, p)
						expectClose(tr, wide(dst), wide(want), 0, "formula", f)
					}
				}
			}
		}
	})
}

func TestTranspose(t *testing.T) {
	eachTable(t, func(tr trial) {
		for _, size := range [][2]int{{16, 16}, {16, 48}, {32, 16}, {48, 32}} {
			rows, cols := size[0], size[1]
			src, got := draw(tr, (rows-1)*(cols+3)+cols, tr.Uint32), draw(tr, (cols-1)*(rows+5)+rows, tr.Uint32)
			want := slices.Clone(got)
			tr.table.Transpose32(got, rows+5, src, cols+3, rows, cols)
			transposeGo(want, rows+5, src, cols+3, rows, cols)
			if !slices.Equal(got, want) || got[1] != src[cols+3] {
				tr.Fatalf("%d×%d differs", rows, cols)
			}
		}
	})
}

func TestWords(t *testing.T) {
	eachTable(t, func(tr trial) {
		for n := range 3 * longest {
			octet := func() byte { return byte(tr.Uint32()) }
			a, b, got := draw(tr, n, octet), draw(tr, n, octet), draw(tr, n, octet)
			want := slices.Clone(got)
			for i := range n &^ 7 {
				want[i] = a[i] + b[i]
			}
			if tr.table.AddPacked(got, a, b, Repeat(0x80, 1)); !slices.Equal(got, want) {
				tr.Fatalf("the sums of %d bytes differ", n)
			}
			copy(want, slices.Repeat([]byte{1, 2}, n/8*4))
			if tr.table.Fill(got, Repeat(0xff0201, 2)); !slices.Equal(got, want) {
				tr.Fatalf("filling %d bytes gave %v", n, got)
			}
			got, want = draw(tr, 2*n+SpreadSlack, octet), slices.Concat(slices.Repeat([]byte{3}, n), slices.Repeat([]byte{4}, n))
			if tr.table.Spread(got, []uint64{Repeat(3, 1), Repeat(4, 1)}, n); !slices.Equal(got[:2*n], want) {
				tr.Fatalf("spreading over rows of %d bytes gave %v", n, got)
			}
		}
	})
}

func TestRooflineProbes(t *testing.T) {
	eachTable(t, func(tr trial) {
		var got, want float32
		for n := range 2 * longest {
			src := wholes[float32](tr, n)
			tr.table.Sum(&got, src)
			tr.plain.Sum(&want, src)
			expectClose(tr, []float32{got}, []float32{want}, 0, "sum of", n)
		}
		if tr.table.MulAdds(&got, 1920); got != 1920 {
			tr.Fatalf("did %v multiply-adds, want 1920", got)
		}
	})
}

func TestGEMM(t *testing.T) {
	eachTable(t, testGEMM[float32])
	eachTable(t, testGEMM[float64])
}

func testGEMM[T Float](tr trial) {
	k := kernelsOf[T](tr.table)
	padded := func(cols, unit int) int { return (cols + unit - 1) / unit * unit }
	for rows := 1; rows <= TileRows; rows++ {
		for cols := 1; cols <= k.Panel; cols++ {
			depth, add := 1+tr.IntN(13), tr.IntN(2)
			lda, ldb, ldc := depth+2, padded(cols, k.Lanes)+1, cols+3
			a, b, got := wholes[T](tr, rows*lda-2), wholes[T](tr, depth*ldb-1), wholes[T](tr, rows*ldc-3)
			want := slices.Clone(got)
			for i := range rows * cols {
				at, sum := i/cols*ldc+i%cols, T(0)
				for d := range depth {
					sum += a[i/cols*lda+d] * b[d*ldb+i%cols]
				}
				want[at] = want[at]*T(add) + sum/2
			}
			k.Tile[rows-1][(cols-1)/k.Lanes](got, ldc, a, lda, b, ldb, depth, cols, 0.5, add, &[5]uintptr{0, 64, 1 << 20, 8, uintptr(cols % 3)})
			expectClose(tr, got, want, 0, rows, "rows of", cols)
		}
	}
	for depth := 1; depth < longest; depth++ {
		rows, group := 1+depth%TileRows, k.Panel/k.Lanes
		a, b, got := wholes[T](tr, rows*(depth+1)-1), wholes[T](tr, group*(depth+2)-2), wholes[T](tr, rows*group)
		want := make([]T, len(got))
		for i := range len(want) * depth {
			pair, d := i/depth, i%depth
			want[pair] += a[pair/group*(depth+1)+d] * b[pair%group*(depth+2)+d]
		}
		k.Dots[rows-1](got, a, depth+1, b, depth+2, depth)
		expectClose(tr, got, want, 0, "dots of depth", depth)
	}
	for cols := 1; cols < longest; cols++ {
		const depth = 3
		src, got := wholes[T](tr, depth*(cols+1)-1), wholes[T](tr, depth*padded(cols, k.Panel))
		want := slices.Clone(got)
		k.Pack(got, src, cols+1, depth, cols)
		packGo(want, src, cols+1, depth, cols, k.Lanes, k.Panel)
		expectClose(tr, got, want, 0, "packing", cols)
	}
}

func TestBoxes(t *testing.T) {
	eachTable(t, testOverlaps[float32])
	eachTable(t, testOverlaps[float64])
	eachTable(t, testSearches[float32])
	eachTable(t, testSearches[float64])
}

// randomBox is now and then inverted, empty or NaN.
func randomBox[T Float](tr trial, offset T) geom.Box[T] {
	var v [4]T
	for i := range v {
		if v[i] = T(tr.IntN(40))/3 + T(i/2*4); tr.IntN(50) == 0 {
			v[i] = T(math.NaN())
		}
	}
	return geom.NewBox(v[0], v[1], v[2], v[3], offset)
}

func testOverlaps[T Float](tr trial) {
	k, plain := kernelsOf[T](tr.table), kernelsOf[T](tr.plain)
	for n := 1; n < 70; n++ {
		offset := T(n / 2 % 2)
		panels := func(fields int, put func(columns []T)) (a, b []T) {
			a, b = wholes[T](tr, (fields-1)*PanelStride+n), wholes[T](tr, (fields-1)*PanelStride+n)
			for i := range n {
				put(a[i:])
				put(b[i:])
			}
			return a, b
		}
		a, b := panels(BoxFields, func(columns []T) { PutBox(columns, PanelStride, randomBox(tr, offset)) })
		ra, rb := panels(RotatedFields, func(columns []T) {
			v := func(scale float64) T { return T(scale * tr.Float64()) }
			PutRotated(columns, geom.NewRotated(v(12), v(12), 1+v(9), T(tr.IntN(9)), v(7)*T(tr.IntN(2))))
		})
		got, want := wholes[T](tr, n), make([]T, n)
		upright, rotated := BoxParams[T]{Offset: offset, Floor: offset, ByFirst: T(n % 2)}.Array(), BoxParams[T]{ByFirst: T(n % 2)}.Array()
		for pairing := range Pairwise + 1 {
			k.Upright[pairing](got, a, b, &upright)
			plain.Upright[pairing](want, a, b, &upright)
			expectClose(tr, got, want, 0, "upright", pairing)
			k.Rotated[pairing](got, ra, rb, &rotated)
			plain.Rotated[pairing](want, ra, rb, &rotated)
			expectClose(tr, got, want, 2e-6, "rotated", pairing)
		}
	}
}

func testSearches[T Float](tr trial) {
	const count = 4
	k, plain := kernelsOf[T](tr.table), kernelsOf[T](tr.plain)
	for n := range 40 {
		block, bounds := wholes[T](tr, 4*BlockLen), wholes[T](tr, 3*BlockLen+1)
		block[tr.IntN(len(block))] *= 10
		want := slices.Clone(bounds)
		k.Bounds(bounds, block)
		plain.Bounds(want, block)
		expectClose(tr, bounds, want, 0, "bounds")

		offset, blocks := T(n%2), wholes[T](tr, count*BlockSize)
		for i := range count * BlockLen {
			PutBox(blocks[i/BlockLen*BlockSize+i%BlockLen:], BlockLen, randomBox(tr, offset))
		}
		var box [BoxFields]T
		PutBox(box[:], 1, randomBox(tr, offset))
		ids, params := draw(tr, n, func() int32 { return tr.Int32N(count) }), BoxParams[T]{Offset: offset, Threshold: 0.25}.Array()
		for _, search := range [][2]Search[T]{{k.Touches, plain.Touches}, {k.Suppresses, plain.Suppresses}, {k.MayShare, plain.MayShare}} {
			got, want := guarded(tr.T, tr.atEnd, make([]uint16, n)), make([]uint16, n)
			search[0](got, blocks, ids, &box, &params)
			search[1](want, blocks, ids, &box, &params)
			if !slices.Equal(got, want) {
				tr.Fatalf("masks are %x, want %x", got, want)
			}
		}
	}
}
