package strided

import (
	"unsafe"

	"github.com/opkiln/opkiln/internal/memory"
	"github.com/opkiln/opkiln/internal/simd"
)

const (
	mostFew    = 4  // up to here, the side of a transposition is unrolled rather than widened to a block
	fewStreams = 30 // the processor follows so many by itself
	fewStrip   = 32 // the steps between two requests for memory
)

// fewest returns the axis of a transposition that has only a few elements, such as the colours of a pixel, or -1.
func (t *transfer) fewest() int {
	last, few := t.Rank-1, fastest(t.Shape[:t.Rank], &t.views[1])
	if t.Ordered || few == last {
		return -1
	}
	if t.Shape[last] < t.Shape[few] {
		few = last
	}
	if t.Shape[few] > mostFew {
		return -1
	}
	return few
}

// copyFew walks the longest axis in strips. Each is finished along all other axes before
// the next, so that a cache line is visited once.
func copyFew[E any](t *transfer, few int) {
	dst, src, last := &t.views[0], &t.views[1], t.Rank-1
	t.swap(few, last, t.views[:])
	t.swap(t.longest(last, last), last-1, t.views[:])
	p, outer := t.plane(last)
	to, from, rows := memory.Cast[E](dst.Bytes), memory.Cast[E](src.Bytes), p.rows
	if outer == 1 && t.Shape[0] <= fewStreams && p.srcCol == 1 && src.Strides[0] > p.srcRow {
		// Reading all the streams abreast keeps more memory in flight than any one can.
		p.srcStart = src.origin
		along := p
		p.rows, p.dstRow, p.srcRow = t.Shape[0], dst.Strides[0], src.Strides[0]
		moveFew(to, from, &p, &along)
		return
	}
	var index Dims
	for done := 0; done < rows; done += fewStrip {
		p.rows = min(fewStrip, rows-done)
		for more := true; more; more = Next(index[:outer], t.Shape[:outer]) {
			dstStart := dst.offset(index[:outer]) + done*p.dstRow
			p.srcStart = src.offset(index[:outer]) + done*p.srcRow
			if p.srcCol == 1 {
				fetchAhead(from[p.srcStart:], p.srcRow)
			} else {
				fetchAhead(to[dstStart:], p.dstRow)
			}
			moveFew(to[dstStart:], from, &p, &plane{rows: 1})
		}
	}
}

// fetchAhead asks for the strip after the next, if its rows lie close together.
func fetchAhead[E any](s []E, step int) {
	if size := fewStrip * step * memory.SizeOf[E](); size > 0 && size <= 2*fewStrip*memory.CacheLine {
		bytes := memory.Cast[byte](s)
		simd.Best.Prefetch(bytes[:min(size, len(bytes))], 2*size)
	}
}

// moveFew is copyRows for 2 to mostFew columns, repeated for each row of along.
func moveFew[E any](dst, src []E, p, along *plane) {
	down, across, far := (p.rows-1)*p.srcRow, (p.cols-1)*p.srcCol, (along.rows-1)*along.srcRow
	_ = &dst[(p.rows-1)*p.dstRow+(p.cols-1)*p.dstCol+(along.rows-1)*along.dstRow] // the moves check no bounds
	_, _ = &src[p.srcStart+min(down, 0)+min(across, 0)+min(far, 0)], &src[p.srcStart+max(down, 0)+max(across, 0)+max(far, 0)]
	for i := range along.rows {
		moveColumns(&dst[i*along.dstRow], &src[p.srcStart+i*along.srcRow], p)
	}
}

//go:noinline
func moveColumns[E any](dst, src *E, p *plane) {
	d, s, width := unsafe.Pointer(dst), unsafe.Pointer(src), int(unsafe.Sizeof(*dst))
	dstRow, dstCol, srcRow, srcCol, cols := p.dstRow*width, p.dstCol*width, p.srcRow*width, p.srcCol*width, p.cols
	for n := p.rows; ; d, s = unsafe.Add(d, dstRow), unsafe.Add(s, srcRow) {
		*(*E)(d) = *(*E)(s)
		*(*E)(unsafe.Add(d, dstCol)) = *(*E)(unsafe.Add(s, srcCol))
		if cols > 2 {
			*(*E)(unsafe.Add(d, 2*dstCol)) = *(*E)(unsafe.Add(s, 2*srcCol))
			if cols > 3 {
				*(*E)(unsafe.Add(d, 3*dstCol)) = *(*E)(unsafe.Add(s, 3*srcCol))
			}
		}
		if n--; n == 0 {
			return
		}
	}
}
