package fft

import (
	"math"

	"github.com/opkiln/opkiln/internal/scratch"
	"github.com/opkiln/opkiln/internal/simd"
	"github.com/opkiln/opkiln/internal/work"
)

// A split transforms a row too long for the cache as a matrix, in two passes over memory and on all threads. The first
// transforms the columns. The second twiddles and transforms a few lines at a time, and writes them as columns.
type split[T simd.Float] struct {
	rowSize
	height, width int
	columns       *columns[T]
	lines         rowTransform[T]
	twiddles      []T
}

func newSplit[T simd.Float](n int, inverse bool, scale float64) *split[T] {
	height := int(math.Sqrt(float64(n)))
	for n%height != 0 {
		height--
	}
	width := n / height
	return &split[T]{
		rowSize: rowSize{src: 2 * n, dst: 2 * n, spare: wholeLines(2 * n)},
		height:  height, width: width,
		columns: newColumns[T](height, width, inverse), lines: newComplexRows[T](width, inverse, scale),
		twiddles: table[T](n, func(i int) complex128 { return root(i/width*(i%width), n, inverse) }),
	}
}

func (s *split[T]) run(t task, dst, src, spare []T, rows int) {
	line := 2 * s.width
	for row := range rows {
		s.columns.run(t.cx, spare, src[row*s.src:][:s.src])
		spread(t.cx, s.height, fitting[T](stripBytes, 2), func(lo, hi int) {
			frame := work.Frame(t.cx)
			defer frame.Close()
			block, lineSpare := scratch.Take[T](&frame, (hi-lo)*line), scratch.Take[T](&frame, s.lines.size().spare)
			for i := lo; i < hi; i++ {
				values := block[(i-lo)*line:][:line]
				multiply(t.cx, values, spare[i*line:], s.twiddles[i*line:])
				s.lines.run(task{cx: t.cx}, values, values, lineSpare, 1)
			}
			transpose(dst[row*s.dst+2*lo:], 2*s.height, block, line, hi-lo, s.width)
		})
	}
}
