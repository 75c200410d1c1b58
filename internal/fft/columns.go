package fft

import (
	"github.com/opkiln/opkiln/compute"
	"github.com/opkiln/opkiln/internal/memory"
	"github.com/opkiln/opkiln/internal/scratch"
	"github.com/opkiln/opkiln/internal/simd"
	"github.com/opkiln/opkiln/internal/work"
)

// stripBytes is the least width of a strip of columns: caches fetch lines in pairs.
const stripBytes = 2 * memory.CacheLine

// columns transforms the columns of matrices, strip by strip. The lanes of a vector are neighbouring columns where
// Stockham passes can do the job; otherwise a strip is transposed into rows and back.
type columns[T simd.Float] struct {
	n, pitch     int          // lines in a matrix, and values in a line
	strip        int          // values across
	direct, last *stockham[T] // the last strip may be narrower
	rows         rowTransform[T]
}

func newColumns[T simd.Float](n, width int, inverse bool) *columns[T] {
	least := fitting[T](stripBytes, 1)
	c := &columns[T]{n: n, pitch: 2 * width, strip: min(least*fitting[T](groupBytes, n*least), 2*width)}
	if isSmooth[T](n) && n <= fitting[T](cacheBytes, c.strip) {
		c.direct = newStockham[T](n, c.strip, c.pitch, inverse, 1)
		if rest := c.pitch % c.strip; rest > 0 {
			c.last = newStockham[T](n, rest, c.pitch, inverse, 1)
		}
	} else {
		c.rows = newComplexRows[T](n, inverse, 1)
	}
	return c
}

// run transforms all the matrices of src. dst may be src.
func (c *columns[T]) run(cx *compute.Context, dst, src []T) {
	size, across := c.n*c.pitch, work.Chunks(c.pitch, c.strip)
	matrices, group := len(src)/size, 1
	if c.direct != nil { // small matrices go several at a time
		group = min(fitting[T](groupBytes, size), matrices)
	}
	spread(cx, work.Chunks(matrices, group)*across, fitting[T](chunkBytes, group*c.n*c.strip), func(lo, hi int) {
		frame := work.Frame(cx)
		defer frame.Close()
		var spare []T
		if c.direct != nil {
			spare = scratch.Take[T](&frame, group*2*c.direct.buffer)
		} else {
			spare = scratch.Take[T](&frame, c.n*c.strip)
		}
		for i := lo; i < hi; i++ {
			matrix, column := i/across*group, i%across*c.strip
			at, width := matrix*size+column, min(c.strip, c.pitch-column)
			if passes := c.direct; passes != nil {
				if width < c.strip {
					passes = c.last
				}
				passes.run(task{cx: cx}, dst[at:], src[at:], spare, min(group, matrices-matrix))
				continue
			}
			turned := spare[:c.n*width]
			transpose(turned, 2*c.n, src[at:], c.pitch, c.n, width/2)
			transformRows(cx, c.rows, turned, turned)
			transpose(dst[at:], c.pitch, turned, 2*c.n, width/2, c.n)
		}
	})
}
