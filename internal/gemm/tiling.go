package gemm

import (
	"math/bits"

	"github.com/opkiln/opkiln/internal/memory"
	"github.com/opkiln/opkiln/internal/simd"
	"github.com/opkiln/opkiln/internal/work"
)

const (
	// columnRows bounds the rows of one call of a simd.Column.
	columnRows = 8 * stagedRows
	// nearBytes is how far ahead of a small or shallow a is prefetched.
	nearBytes = 2 << 10
)

// A tiling covers c = alpha·a·b, or its addition to c, with calls of the tile
// kernels, and tells each what to prefetch.
type tiling[T simd.Float] struct {
	kernels           *simd.GEMMKernels[T]
	rows, cols, depth int
	a, b, c           block[T]
	alpha             T
	add               int
	columns           bool // the method is columnsOfTiles

	// b is read where it lies up to this column, and packed from there on.
	packedFrom int
	packed     []T

	ahead        *simd.Ahead
	nextA, nextC lookahead
	lead, stride int // of a simd.Column
}

// prepare sets b, and packs as much of it as is not read in place.
func (t *tiling[T]) prepare(b []T, rowStride, colStride int, inPlace bool) {
	if t.b.values, t.b.rowStride = b, rowStride; inPlace {
		// Tiles read whole vectors, so a ragged last panel needs its padding.
		if t.packedFrom = t.cols; !t.columns && t.cols&(t.kernels.Lanes-1) != 0 {
			t.packedFrom &^= t.kernels.Panel - 1
		}
	}
	if t.packedFrom < t.cols {
		pack(t.kernels, t.packed, block[T]{b[t.packedFrom*colStride:], rowStride, colStride}, t.depth, t.cols-t.packedFrom)
	}
}

// panel returns that of b which starts at a column. Its kernels have the index given.
func (t *tiling[T]) panel(col int) (b []T, ldb, width, index int) {
	k := t.kernels
	width = min(k.Panel, t.cols-col)
	if index = (width - 1) >> bits.TrailingZeros(uint(k.Lanes)); col < t.packedFrom {
		return t.b.values[col:], t.b.rowStride, width, index
	}
	return t.packed[(col-t.packedFrom)*t.depth:], k.Panel, width, index
}

func (t *tiling[T]) tile(row, height, col int) {
	b, ldb, width, index := t.panel(col)
	t.kernels.Tile[height-1][index](t.c.values[row*t.c.rowStride+col:], t.c.rowStride,
		t.a.values[row*t.a.rowStride:], t.a.rowStride, b, ldb, t.depth, width, t.alpha, t.add, (*[5]uintptr)(t.ahead))
}

// aim prepares byRows for the present sizes and strides.
func (t *tiling[T]) aim() {
	if size := memory.SizeOf[T](); t.columns {
		if t.lead, t.stride = simd.AheadBytes, t.a.colStride*size; t.a.colStride == 1 || t.rows*t.depth*size <= nearBytes {
			tile := min(t.rows, simd.TileRows) * max(t.a.rowStride, t.depth) * size
			t.lead, t.stride = max(nearBytes, 2*tile), min(memory.CacheLine, work.Chunks(2*tile, t.depth))
		}
		return
	}
	panels := work.Chunks(t.cols, t.kernels.Panel)
	t.nextA, t.nextC = newLookahead(t.a, t.depth, panels, t.depth), newLookahead(t.c, t.cols, panels, t.depth)
}

// byRows keeps a tile's rows of a in L1 while all of b passes. Meanwhile the tiles
// fetch the next rows of a and of c.
func (t *tiling[T]) byRows() {
	if t.columns {
		t.byBands()
		return
	}
	a, c := memory.Address(t.a.values), memory.Address(t.c.values)
	pace := simd.Far
	if t.packedFrom == 0 && max(t.nextA.step, t.nextC.step) <= simd.SlowBytes {
		pace = simd.Slow
	}
	for row := 0; row < t.rows; row += simd.TileRows {
		for col, n := 0, 0; col < t.cols; col, n = col+t.kernels.Panel, n+1 {
			t.ahead.Set(a+t.nextA.offset(row, n), t.nextA.step, c+t.nextC.offset(row, n), t.nextC.step, pace)
			t.tile(row, min(simd.TileRows, t.rows-row), col)
		}
	}
}

// byBands gives each call a column of tiles. A band's rows of a stay in L1 for its other columns.
func (t *tiling[T]) byBands() {
	band := stagedRows
	if t.cols <= t.kernels.Panel {
		band = columnRows
	}
	for row := 0; row < t.rows; row += band {
		for col := 0; col < t.cols; col += t.kernels.Panel {
			b, ldb, width, index := t.panel(col)
			t.kernels.Column[index](t.c.values[row*t.c.rowStride+col:], t.c.rowStride, t.a.values[row*t.a.rowStride:], t.a.rowStride, t.a.colStride,
				b, ldb, min(band, t.rows-row), t.depth, width, t.alpha, t.add, t.lead, t.stride)
		}
	}
}

// A stream is rows of memory to be prefetched, with elements of so many bytes.
type stream struct {
	start, stride uintptr
	size          int
	pace          simd.Pace
}

// streaming keeps a panel of b in L1 while all of a passes. Meanwhile the tiles
// fetch a panel of next, each a part of it, so that memory is never left idle.
func (t *tiling[T]) streaming(next stream) {
	const strips = 2 // cover the widest panel
	tiles := work.Chunks(t.rows, simd.TileRows)
	for col := 0; col < t.cols; col += t.kernels.Panel {
		for i, row := 0, 0; i < tiles; i++ {
			even := next.start + uintptr(col*next.size+i%strips*simd.AheadBytes)
			odd := even + next.stride
			switch {
			case tiles < 2*strips:
			case i < strips:
				odd = even
			default:
				even = odd
			}
			height := work.Chunks(t.rows-row, tiles-i)
			t.ahead.Set(even, 2*next.stride, odd, 2*next.stride, next.pace)
			t.tile(row, height, col)
			row += height
		}
	}
}

// A lookahead shares the next simd.TileRows rows of a block among a row of tiles.
type lookahead struct {
	stride, share, step uintptr
	adjacent            bool // the rows are one stretch of memory
}

func newLookahead[T simd.Float](b block[T], cols, tiles, depth int) lookahead {
	stride, length := b.rowStride*memory.SizeOf[T](), cols*memory.SizeOf[T]()
	adjacent, share := stride <= length+length/4, work.Chunks(length, max(1, tiles/simd.TileRows))
	if adjacent {
		share = work.Chunks(simd.TileRows*stride, tiles)
	}
	return lookahead{
		uintptr(stride), uintptr(share),
		uintptr(min(simd.AheadBytes, work.Chunks(share, max(1, depth/2)))), adjacent,
	}
}

// offset returns where a tile of the given row starts to fetch, in bytes from the block's start.
func (l *lookahead) offset(row, tile int) uintptr {
	row += simd.TileRows
	if l.adjacent {
		return uintptr(row)*l.stride + uintptr(tile)*l.share
	}
	return uintptr(row+tile%simd.TileRows)*l.stride + uintptr(tile/simd.TileRows)*l.share
}
