package array

import (
	"github.com/opkiln/opkiln/compute"
	"github.com/opkiln/opkiln/internal/memory"
	"github.com/opkiln/opkiln/internal/scratch"
	"github.com/opkiln/opkiln/internal/simd"
	"github.com/opkiln/opkiln/internal/strided"
	"github.com/opkiln/opkiln/internal/work"
	"github.com/opkiln/opkiln/ops/internal/call"
	"github.com/opkiln/opkiln/tensor"
)

const (
	blockLen   = 1 << 13 // about how many values a kernel takes at a time
	unitLen    = 1 << 16 // and a thread
	widest     = 1 << 11 // how many totals advance together; they stay in L1
	leastDepth = 256     // rows to a partial total, which keeps those few beside the input
	leastRows  = 8       // rows that a kernel folds between loading totals and storing them
	narrow     = 32      // a row shorter than this leaves vectors or their pipelines part empty
)

// A reader gives blocks of a row-major array as values of type S.
type reader[S simd.Foldable] struct {
	src    []byte
	dtype  tensor.DType
	decode func(dst []S, dtype tensor.DType, raw []byte) // nil if src holds such values
}

// buffer returns room for blocks of n values, or nil if they can be read in place.
func (r *reader[S]) buffer(frame *scratch.Frame, n int) []S {
	if r.decode == nil {
		return nil
	}
	return scratch.Take[S](frame, n)
}

// block returns so many rows of width values, the first at position at, and their new stride.
func (r *reader[S]) block(buffer []S, at, stride, rows, width int) ([]S, int) {
	if buffer == nil {
		return memory.Cast[S](r.src)[at:][:(rows-1)*stride+width], stride
	}
	buffer = buffer[:rows*width]
	if stride == width {
		r.decode(buffer, r.dtype, r.src[at*r.dtype.Size():])
	} else {
		for row := range rows {
			r.decode(buffer[row*width:][:width], r.dtype, r.src[(at+row*stride)*r.dtype.Size():])
		}
	}
	return buffer, width
}

// A folding folds the middle axis of an [outer, n, inner] array, depth rows to a total.
// That leaves [outer, parts, inner].
type folding[S simd.Foldable, A simd.Total] struct {
	*simd.Folder[S, A]
	merge *simd.Folder[A, A]
	reader[S]

	cx              *compute.Context
	outer, n, inner int
	depth, parts    int
	planes, strips  int // to a unit of work, and across a plane

	partial []A // where the totals go, unless this is the last pass
	end     ending[A]
}

// foldAxes folds the reduced axes of an array that is not empty, and hands runs of the totals to f.end,
// from any thread. Each pass shortens the longest axis, so sums form a tree that the shape decides.
func foldAxes[S simd.Foldable, A simd.Total](c *call.Call, f folding[S, A], shape []int, reduced []bool) {
	var sizes strided.Dims
	var folded [tensor.MaxRank]bool
	rank, longest, total := 0, -1, 1
	for axis, size := range shape {
		if size == 1 {
			continue
		}
		if rank == 0 || folded[rank-1] != reduced[axis] {
			sizes[rank], folded[rank] = 1, reduced[axis]
			rank++
		}
		if sizes[rank-1] *= size; reduced[axis] {
			if total *= size; longest < 0 || sizes[rank-1] > sizes[longest] {
				longest = rank - 1
			}
		}
	}
	f.outer, f.n, f.inner = 1, 1, strided.Count(sizes[longest+1:rank])
	if longest >= 0 {
		f.outer, f.n = strided.Count(sizes[:longest]), sizes[longest]
	}
	f.depth = min(f.n, max(unitLen/f.inner, leastDepth))
	f.parts = work.Chunks(f.n, f.depth)
	if f.parts > 1 || f.n < total {
		f.partial = scratch.Take[A](&c.Frame, f.outer*f.parts*f.inner)
	}
	if c.Note(f.run(c.Context)); f.partial != nil && !c.Failed() {
		next := folding[A, A]{Folder: f.merge, merge: f.merge, reader: reader[A]{src: memory.Cast[byte](f.partial)}, end: f.end}
		sizes[longest] = f.parts
		foldAxes(c, next, sizes[:rank], folded[:rank])
	}
}

// run cuts the pass into units of some whole [n, inner] planes, or of one part and strip of a plane.
func (f *folding[S, A]) run(cx *compute.Context) error {
	f.cx, f.planes, f.strips = cx, 1, work.Chunks(f.inner, widest)
	if f.parts == 1 && f.strips == 1 {
		f.planes = max(min(unitLen/f.n, 2*widest)/f.inner, 1)
	}
	return work.Stream(cx, work.Chunks(f.outer, f.planes)*f.parts*f.strips, *f)
}

// Chunk folds one unit.
func (f folding[S, A]) Chunk(unit int) {
	frame := work.Frame(f.cx)
	defer frame.Close()
	plane, part, column := unit/f.strips/f.parts*f.planes, unit/f.strips%f.parts, unit%f.strips*widest
	rows, width := min(f.depth, f.n-part*f.depth), min(widest, f.inner-column)
	totals := scratch.Take[A](&frame, min(f.planes, f.outer-plane)*width)
	f.fold(&frame, totals, (plane*f.n+part*f.depth)*f.inner+column, rows, width)
	if at := (plane*f.parts+part)*f.inner + column; f.partial != nil {
		copy(f.partial[at:], totals)
	} else {
		f.end.emit(at, totals)
	}
}

// fold sets width totals for each plane from so many of its rows. The first starts at position at.
func (f *folding[S, A]) fold(frame *scratch.Frame, totals []A, at, rows, width int) {
	buffer := f.buffer(frame, max(blockLen, leastRows*width))
	switch {
	case f.inner == 1 && rows <= blockLen:
		f.shortRows(totals, buffer, at, rows)
	case f.inner == 1:
		pieces := scratch.Take[A](frame, work.Chunks(rows, blockLen))
		for i := range totals {
			f.longRow(totals[i:i+1], pieces, buffer, at+i*rows, rows)
		}
	default:
		strided.Fill(totals, f.Identity)
		lanes := scratch.Take[A](frame, 2*narrow)
		for i := 0; i < len(totals); i += width {
			if f.inner < narrow && rows*width >= 8*len(lanes) {
				f.narrowColumns(totals[i:][:width], lanes, buffer, at+i*f.n, rows)
			} else {
				f.columns(totals[i:][:width], buffer, at+i*f.n, f.inner, rows)
			}
		}
	}
}

func (f *folding[S, A]) shortRows(totals []A, buffer []S, at, n int) {
	for i, step := 0, blockLen/n; i < len(totals); i += step {
		count := min(step, len(totals)-i)
		values, _ := f.block(buffer, at+i*n, n, count, n)
		f.Rows(totals[i:][:count], values, n)
	}
}

func (f *folding[S, A]) longRow(total, pieces []A, buffer []S, at, n int) {
	for i := range pieces {
		f.shortRows(pieces[i:i+1], buffer, at+i*blockLen, min(blockLen, n-i*blockLen))
	}
	f.merge.Rows(total, pieces, len(pieces))
}

func (f *folding[S, A]) columns(totals []A, buffer []S, at, stride, rows int) {
	for row, step := 0, max(widest/len(totals), leastRows); row < rows; row += step {
		count := min(step, rows-row)
		values, stride := f.block(buffer, at+row*stride, stride, count, len(totals))
		f.Columns(totals, values, stride, count)
	}
}

// narrowColumns takes several adjacent rows for one, to fill the vectors.
func (f *folding[S, A]) narrowColumns(totals, lanes []A, buffer []S, at, rows int) {
	width := len(totals)
	group := len(lanes) / width
	lanes = lanes[:group*width]
	strided.Fill(lanes, f.Identity)
	f.columns(lanes, buffer, at, len(lanes), rows/group)
	if rest := rows % group; rest > 0 {
		f.columns(lanes[:rest*width], buffer, at+(rows-rest)*width, rest*width, 1)
	}
	f.merge.Columns(totals, lanes, width, group)
}
