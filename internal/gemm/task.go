package gemm

import (
	"github.com/opkiln/opkiln/internal/memory"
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
	tiles  tiling[T]
}

func (t *task[T]) compute() {
	frame := work.Frame(t.cx)
	defer frame.Close()
	if t.staged = !holds[T](&t.d) || (t.d.ColStride != 1 && t.cols > 1); t.staged {
		t.sums = block[T]{scratch.Take[T](&frame, t.rows*t.cols), t.cols, 1}
	} else {
		t.sums = read[T](&frame, &t.d, t.region)
	}
	if t.method != dotProducts {
		t.tiles = t.newTiling(&frame, t.cols)
	}
	for k := 0; k < max(t.K, 1) && t.cx.Err() == nil; k += max(t.depth, 1) {
		if depth := min(t.depth, t.K-k); t.method == dotProducts {
			t.byDots(k, depth)
		} else {
			t.byTiles(k, depth)
		}
	}
}

// byTiles adds the products of one slice of the depth, which is empty only if K is 0.
func (t *task[T]) byTiles(k, depth int) {
	frame := work.Frame(t.cx)
	tiles := &t.tiles
	tiles.depth, tiles.add = depth, 0
	if k > 0 || t.Beta != 0 {
		tiles.add = 1
	}
	held := work.Frame(t.cx)
	defer held.Close()
	if depth > 0 {
		b := read[T](&held, &t.b, region{k, t.col, depth, t.cols})
		if tiles.prepare(b.values, b.rowStride, b.colStride, t.inPlace); !t.inPlace {
			held.Close()
		}
	}
	band := stagedRows
	if tiles.columns && holds[T](&t.a) && t.cols <= t.kernels.Panel {
		band = columnRows
	}
	for row := 0; row < t.rows; row += band {
		rows := min(band, t.rows-row)
		if k == 0 && (t.Beta != 0 || depth == 0) {
			t.start(&frame, row, rows)
		}
		if depth > 0 {
			if part := (region{t.row + row, k, rows, depth}); tiles.columns {
				tiles.a = read[T](&frame, &t.a, part)
			} else {
				tiles.a = readRows[T](&frame, &t.a, part)
			}
			tiles.c, tiles.rows = block[T]{t.sums.values[row*t.sums.rowStride:], t.sums.rowStride, 1}, rows
			if t.method == streamedTiles {
				tiles.streaming(t.upcoming(k))
			} else {
				tiles.aim()
				tiles.byRows()
			}
		}
		if k+depth == t.K {
			t.finish(&frame, row, rows)
		}
		frame.Close()
	}
}

// upcoming returns what to fetch of a streamed b while the slice at k is used: later columns of
// the same rows, or the next slice if b is converted, since that is read all at once.
func (t *task[T]) upcoming(k int) stream {
	const distance = 384 // bytes
	size := t.b.DType.Size()
	s := stream{start: memory.Address(t.b.from(k, t.col)), stride: uintptr(t.b.RowStride * size), size: size, pace: simd.Far}
	if !holds[T](&t.b) {
		s.start += uintptr(t.depth) * s.stride
		return s
	}
	s.start, s.pace = s.start+distance, simd.Near
	return s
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
