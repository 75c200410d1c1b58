package fft

import (
	"github.com/opkiln/opkiln/compute"
	"github.com/opkiln/opkiln/internal/memory"
	"github.com/opkiln/opkiln/internal/scratch"
	"github.com/opkiln/opkiln/internal/simd"
	"github.com/opkiln/opkiln/internal/work"
)

// A rowTransform is a one-dimensional transform of rows that lie end to end.
type rowTransform[T simd.Float] interface {
	size() rowSize
	// run transforms a few rows, with size().spare values of spare for each. From complex to complex, dst may be src.
	run(t task, dst, src, spare []T, rows int)
}

// A rowSize counts the values that go with one row. If together is set, a multiple of so many rows is the fastest.
type rowSize struct{ src, dst, spare, together int }

func (s rowSize) size() rowSize { return s }

// A task is the setting of a run. It names the memory that the next one will read and write, so that fetching
// it overlaps the arithmetic of this one.
type task struct {
	cx               *compute.Context
	nextSrc, nextDst uintptr
	nextBytes        int
}

// divide shares the fetching among so many calls of kernels.
func (t *task) divide(calls int) { t.nextBytes /= calls }

// fetch returns the walks of the next such call, which takes so many steps.
func (t *task) fetch(steps int) (dst, src, step uintptr) {
	dst, src = t.nextDst, t.nextSrc
	t.nextDst, t.nextSrc = dst+uintptr(t.nextBytes), src+uintptr(t.nextBytes)
	return dst, src, uintptr(t.nextBytes / steps)
}

func newComplexRows[T simd.Float](n int, inverse bool, scale float64) rowTransform[T] {
	switch {
	case n == 1:
		return scaling[T]{rowSize{src: 2, dst: 2}, T(scale)}
	case !isSmooth[T](n):
		return newChirp[T](n, inverse, scale)
	case n > fitting[T](cacheBytes, 2):
		return newSplit[T](n, inverse, scale)
	case prefersAbreast[T](n, complexRegrouping):
		return newAbreast(newStockhamRows[T](n, inverse, scale), n, inverse, scale)
	default:
		return newStockhamRows[T](n, inverse, scale)
	}
}

// transformRows runs a transform on all rows, on all threads.
func transformRows[T simd.Float](cx *compute.Context, transform rowTransform[T], dst, src []T) {
	size := transform.size()
	together := max(size.together, 1)
	b := rowBatch[T]{cx, transform, dst, src, len(src) / size.src, together * fitting[T](groupBytes, together*size.src)}
	_ = work.RunRanges(cx, b.rows, b.group*fitting[T](chunkBytes, b.group*size.src), b)
}

// A rowBatch is rows that go through their transform a group at a time.
type rowBatch[T simd.Float] struct {
	cx          *compute.Context
	transform   rowTransform[T]
	dst, src    []T
	rows, group int
}

// Range transforms some whole groups.
func (b rowBatch[T]) Range(lo, hi int) {
	frame, size := work.Frame(b.cx), b.transform.size()
	defer frame.Close()
	spare := scratch.Take[T](&frame, min(b.group, hi-lo)*size.spare)
	for ; lo < hi; lo += b.group {
		end := min(lo+b.group, hi)
		t := task{cx: b.cx}
		if end < b.rows { // a thread mostly takes the next chunk too
			t.nextSrc, t.nextDst = memory.Address(b.src[end*size.src:]), memory.Address(b.dst[end*size.dst:])
			t.nextBytes = min(b.group, b.rows-end) * max(size.src, size.dst) * memory.SizeOf[T]()
		}
		b.transform.run(t, b.dst[lo*size.dst:], b.src[lo*size.src:], spare, end-lo)
	}
}

// scaling is the transform of length 1.
type scaling[T simd.Float] struct {
	rowSize
	scale T
}

func (s scaling[T]) run(_ task, dst, src, _ []T, rows int) {
	for i, v := range src[:2*rows] {
		dst[i] = v * s.scale
	}
}

// wholeLines rounds a number of values up so that what follows them starts on a cache line.
func wholeLines(values int) int {
	const line = memory.CacheLine / 4
	return (values + line - 1) / line * line
}

// multiply sets dst to the products of complex numbers, on all threads if they are many.
func multiply[T simd.Float](cx *compute.Context, dst, a, b []T) {
	kernel, piece := simd.For[T]().MulComplex, fitting[T](cacheBytes, 1)
	if len(dst) <= piece {
		kernel(dst, a, b)
		return
	}
	spread(cx, len(dst), piece, func(lo, hi int) { kernel(dst[lo:hi], a[lo:hi], b[lo:hi]) })
}

// transpose is simd's TransposeComplex for any rows and cols.
func transpose[T simd.Float](dst []T, dstStride int, src []T, srcStride, rows, cols int) {
	const strip = 1 << 10 // numbers along each side for one call of the kernel
	k := simd.For[T]()
	wholeRows, wholeCols := rows-rows%(k.Lanes/2), cols-cols%(k.Lanes/2)
	for r := 0; r < wholeRows; r += strip {
		for c := 0; c < wholeCols; c += strip {
			k.TransposeComplex(dst[c*dstStride+2*r:], dstStride, src[r*srcStride+2*c:], srcStride, min(strip, wholeRows-r), min(strip, wholeCols-c))
		}
	}
	if wholeRows < rows {
		simd.TransposeComplexGo(dst[2*wholeRows:], dstStride, src[wholeRows*srcStride:], srcStride, rows-wholeRows, wholeCols)
	}
	if wholeCols < cols {
		simd.TransposeComplexGo(dst[wholeCols*dstStride:], dstStride, src[2*wholeCols:], srcStride, rows, cols-wholeCols)
	}
}
