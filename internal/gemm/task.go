package gemm

import (
	"github.com/opkiln/opkiln/internal/scratch"
	"github.com/opkiln/opkiln/internal/simd"
	"github.com/opkiln/opkiln/internal/work"
)

// stagedRows is how many rows of a are converted or transposed at a time.
const stagedRows = 8 * simd.TileRows

// A task computes one region of one item's result.
type task[T simd.Float] struct {
	*run[T]
	region
	a, b, c, d Matrix

	sums   block[T] // d itself, if it can hold them
	staged bool
	packed []T
}

func (t *task[T]) compute() {
	frame := work.Frame(t.cx)
	defer frame.Close()
	if t.staged = !holds[T](&t.d) || (t.d.ColStride != 1 && t.cols > 1); t.staged {
		t.sums = block[T]{scratch.Take[T](&frame, t.rows*t.cols), t.cols, 1}
	} else {
		t.sums = read[T](&frame, &t.d, t.region)
	}
	panels := work.Chunks(t.cols, t.kernels.Panel)
	if t.inPlace {
		panels = 1
	}
	t.packed = scratch.Take[T](&frame, panels*t.kernels.Panel*t.depth)

	for k := 0; t.cx.Err() == nil; k += t.depth {
		if t.slice(k, min(t.depth, t.K-k)); k+t.depth >= t.K {
			return
		}
	}
}

// slice adds the products of one slice of the depth, which is empty only if K is 0.
func (t *task[T]) slice(k, depth int) {
	frame := work.Frame(t.cx)
	var b sliceOfB[T]
	if depth > 0 {
		b = t.prepareB(&frame, k, depth)
		frame.Close()
	}
	for row := 0; row < t.rows; row += stagedRows {
		rows := min(stagedRows, t.rows-row)
		if k == 0 && (t.Beta != 0 || depth == 0) {
			t.start(&frame, row, rows)
		}
		if depth > 0 {
			add := 0
			if k > 0 || t.Beta != 0 {
				add = 1
			}
			t.multiply(readRows[T](&frame, &t.a, region{t.row + row, k, rows, depth}), &b, row, rows, add)
		}
		if k+depth == t.K {
			t.finish(&frame, row, rows)
		}
		frame.Close()
	}
}

// A sliceOfB is read in place up to a column, and packed from there on.
type sliceOfB[T simd.Float] struct {
	block[T]
	depth, packedFrom int
}

func (t *task[T]) prepareB(frame *scratch.Frame, k, depth int) sliceOfB[T] {
	b := sliceOfB[T]{block: read[T](frame, &t.b, region{k, t.col, depth, t.cols}), depth: depth}
	if t.inPlace {
		// Tiles read whole vectors, so a ragged last panel needs its padding.
		if b.packedFrom = t.cols; t.cols%t.kernels.Lanes != 0 {
			b.packedFrom -= t.cols % t.kernels.Panel
		}
	}
	if b.packedFrom < t.cols {
		rest := block[T]{b.values[b.packedFrom*b.colStride:], b.rowStride, b.colStride}
		pack(&t.kernels.GEMMKernels, t.packed, rest, depth, t.cols-b.packedFrom)
	}
	return b
}

func (t *task[T]) multiply(a block[T], b *sliceOfB[T], row, rows, add int) {
	k, lda, ldc := &t.kernels.GEMMKernels, a.rowStride, t.sums.rowStride
	tile := func(i, height, col int) {
		values, ldb, aheadB := t.packed[max(0, col-b.packedFrom)*b.depth:], k.Panel, aheadPacked*k.Panel
		if col < b.packedFrom {
			values, ldb, aheadB = b.values[col:], b.rowStride, aheadStreamed
		}
		// Each panel fetches one of the next tile's rows of a.
		width, aheadA := min(k.Panel, t.cols-col), (simd.TileRows+col/k.Panel%simd.TileRows)*lda
		k.Tile[height-1][(width-1)/k.Lanes](t.sums.values[(row+i)*ldc+col:], ldc, a.values[i*lda:], lda,
			values, ldb, b.depth, width, t.Alpha, add, aheadA, aheadB)
	}
	if t.inPlace && t.rows <= streamedRows { // use each piece of b for all rows while it is in L1
		tiles := work.Chunks(rows, simd.TileRows)
		for col := 0; col < t.cols; col += k.Panel {
			for n, i := tiles, 0; n > 0; n-- {
				height := (rows - i + n - 1) / n
				tile(i, height, col)
				i += height
			}
		}
		return
	}
	for i := 0; i < rows; i += simd.TileRows {
		for col := 0; col < t.cols; col += k.Panel {
			tile(i, min(simd.TileRows, rows-i), col)
		}
	}
}

func (t *task[T]) rowOfSums(row int) []T { return t.sums.values[row*t.sums.rowStride:][:t.cols] }

// start sets rows of the sums to Beta·c.
func (t *task[T]) start(frame *scratch.Frame, row, rows int) {
	if t.Beta == 0 {
		for i := range rows {
			clear(t.rowOfSums(row + i))
		}
		return
	}
	c := readRows[T](frame, &t.c, region{t.row + row, t.col, rows, t.cols})
	for i := range rows {
		t.kernels.Map[simd.Affine](t.rowOfSums(row+i), c.values[i*c.rowStride:], nil, nil, &t.scaleC)
	}
}

func (t *task[T]) finish(frame *scratch.Frame, row, rows int) {
	if t.Finish != nil {
		for i := range rows {
			t.Finish(t.rowOfSums(row+i), t.col)
		}
	}
	if t.staged {
		write(frame, &t.d, region{t.row + row, t.col, rows, t.cols}, t.sums.values[row*t.cols:])
	}
}
