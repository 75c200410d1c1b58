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
	size := c.n * c.pitch
	s := strips[T]{columns: c, cx: cx, dst: dst, src: src, matrices: len(src) / size, group: 1, across: work.Chunks(c.pitch, c.strip)}
	if c.direct != nil { // small matrices go several at a time
		s.group = min(fitting[T](groupBytes, size), s.matrices)
	}
	_ = work.RunRanges(cx, work.Chunks(s.matrices, s.group)*s.across, fitting[T](chunkBytes, s.group*c.n*c.strip), s)
}

// strips are those of groups of matrices, so many across each.
type strips[T simd.Float] struct {
	*columns[T]
	cx                      *compute.Context
	dst, src                []T
	matrices, group, across int
}

// Range transforms some strips.
func (s strips[T]) Range(lo, hi int) {
	frame, room := work.Frame(s.cx), s.n*s.strip
	defer frame.Close()
	if s.direct != nil {
		room = s.group * 2 * s.direct.buffer
	}
	spare := scratch.Take[T](&frame, room)
	for i := lo; i < hi; i++ {
		matrix, column := i/s.across*s.group, i%s.across*s.strip
		at, width := matrix*s.n*s.pitch+column, min(s.strip, s.pitch-column)
		if passes := s.direct; passes != nil {
			if width < s.strip {
				passes = s.last
			}
			passes.run(task{cx: s.cx}, s.dst[at:], s.src[at:], spare, min(s.group, s.matrices-matrix))
			continue
		}
		turned := spare[:s.n*width]
		transpose(turned, 2*s.n, s.src[at:], s.pitch, s.n, width/2)
		transformRows(s.cx, s.rows, turned, turned)
		transpose(s.dst[at:], s.pitch, turned, 2*s.n, width/2, s.n)
	}
}
