package strided

import (
	"github.com/opkiln/opkiln/internal/memory"
	"github.com/opkiln/opkiln/internal/simd"
)

// Copy moves the elements of one tile, of a shape that is not empty, between two
// views of the same width that share no memory.
func Copy(shape []int, dst, src View) { copyTile(shape, dst, src, true) }

// A transfer is a copy in a joined space.
type transfer struct {
	Space
	views [2]View // the destination and the source
}

func copyTile(shape []int, dst, src View, mayRelay bool) {
	t := transfer{views: [2]View{dst, src}}
	t.Space = Join(shape, t.views[:])
	if t.hasShortRuns() {
		t.copyRuns()
		return
	}
	if mayRelay && t.relay() {
		return
	}
	switch dst.Width {
	case 1:
		copyAs[uint8](&t)
	case 2:
		copyAs[uint16](&t)
	case 4:
		copyAs[uint32](&t)
	case 8:
		copyAs[[2]uint32](&t) // complex64 is aligned to 4 bytes only
	default:
		copyAs[[2]uint64](&t)
	}
}

// A plane is the two innermost loops of a copy.
type plane struct {
	rows, cols     int
	dstRow, dstCol int
	srcRow, srcCol int
	srcStart       int // the source's steps may be negative, so its slice cannot start there
}

// plane returns the loops over an axis and the one before it, and how many lie outside them.
func (t *transfer) plane(axis int) (p plane, outer int) {
	dst, src := &t.views[0], &t.views[1]
	p = plane{rows: 1, cols: t.Shape[axis], dstCol: dst.Strides[axis], srcCol: src.Strides[axis]}
	if axis > 0 {
		outer = axis - 1
		p.rows, p.dstRow, p.srcRow = t.Shape[outer], dst.Strides[outer], src.Strides[outer]
	}
	return p, outer
}

// turned returns p with its loops exchanged.
func (p plane) turned() plane {
	return plane{p.cols, p.rows, p.dstCol, p.dstRow, p.srcCol, p.srcRow, p.srcStart}
}

// chooseRows moves the best axis for the rows of a plane next to that of its columns.
func (t *transfer) chooseRows(cols int) {
	if cols == 0 || t.Ordered {
		return
	}
	// With the source's fastest dimension as its rows, a plane is a transposition.
	rows := fastest(t.Shape[:cols+1], &t.views[1])
	if rows == cols {
		rows--
	}
	if max(t.Shape[rows], t.Shape[cols]) < 2*shortRow {
		rows = t.longest(cols, cols)
	}
	t.swap(rows, cols-1, t.views[:])
}

// longest returns the longest axis before end, other than except, or except if there is none.
func (t *transfer) longest(end, except int) int {
	best := except
	for axis := range end {
		if axis != except && (best == except || t.Shape[axis] >= t.Shape[best]) {
			best = axis
		}
	}
	return best
}

func copyAs[E any](t *transfer) {
	dst, src := &t.views[0], &t.views[1]
	if few := t.fewest(); few >= 0 {
		copyFew[E](t, few)
		return
	}
	t.chooseRows(t.Rank - 1)
	p, outer := t.plane(t.Rank - 1)
	var index Dims
	from := memory.Cast[E](src.Bytes)
	for more := true; more; {
		to := memory.Cast[E](dst.From(index[:outer]))
		p.srcStart = src.offset(index[:outer])
		more = Next(index[:outer], t.Shape[:outer])
		if t.Ordered {
			copyRows(to, from, p)
			continue
		}
		if more && p.srcRow == 1 && p.dstCol == 1 {
			fetchPlane(src, index[:outer], p.rows, p.cols, p.srcCol)
			fetchPlane(dst, index[:outer], p.cols, p.rows, p.dstRow)
		}
		copyPlane(to, from, p)
	}
}

// fetchPlane asks for a small, dense plane that the processor cannot foresee: it lies apart from the last, or is visited out of order.
func fetchPlane(v *View, index []int, length, lines, step int) {
	if n := length * lines; step == length && n*v.Width <= smallPlane && (v.Strides[len(index)-1] != n || length*v.Width > memory.CacheLine) {
		simd.Best.Prefetch(v.From(index)[:n*v.Width], 0)
	}
}

const (
	shortRow   = 8       // the length under which a row costs more to start than to move
	smallPlane = 8 << 10 // bytes
	strip      = 256     // so many short rows stay in the cache while each column is moved
)

func copyPlane[E any](dst, src []E, p plane) {
	width := memory.SizeOf[E]()
	turns := width <= 8 && p.dstCol == 1 && p.srcRow == 1 && p.srcCol > 1
	side, thin, long := simd.TransposeSide(width), min(p.rows, p.cols), max(p.rows, p.cols)
	switch {
	case turns && thin >= side:
		transpose(dst, src[p.srcStart:], p)
	case turns && thin > mostFew && long >= 2*side:
		transposeThin(dst, src[p.srcStart:], p)
	case p.cols < shortRow && p.rows > p.cols:
		copyStrips(dst, src, p.turned())
	case p.rows < shortRow && p.srcCol > 1:
		copyStrips(dst, src, p)
	default:
		copyRows(dst, src, p)
	}
}

// copyStrips is copyRows for a few rows that share their cache lines.
func copyStrips[E any](dst, src []E, p plane) {
	for done, cols, start := 0, p.cols, p.srcStart; done < cols; done += strip {
		p.cols, p.srcStart = min(strip, cols-done), start+done*p.srcCol
		copyRows(dst[done*p.dstCol:], src, p)
	}
}

func copyRows[E any](dst, src []E, p plane) {
	for r := range p.rows {
		to, from := dst[r*p.dstRow:], p.srcStart+r*p.srcRow
		switch {
		case p.dstCol == 1 && p.srcCol == 1:
			copy(to[:p.cols], src[from:])
		case p.dstCol == 1 && p.srcCol == 0:
			Fill(to[:p.cols], src[from])
		case p.dstCol == 1 && p.srcCol == 2 && p.cols > simd.EveryOtherBlock && memory.SizeOf[E]() <= 4:
			simd.EveryOther(to[:p.cols], src[from:])
		default:
			copyLine(to, src, p.cols, p.dstCol, from, p.srcCol)
		}
	}
}

// copyLine stays apart from its caller, whose variables would crowd its own out of the registers.
//
//go:noinline
func copyLine[E any](dst, src []E, n, dstStep, from, srcStep int) {
	for to := 0; n > 0; n, to, from = n-1, to+dstStep, from+srcStep {
		dst[to] = src[from]
	}
}
