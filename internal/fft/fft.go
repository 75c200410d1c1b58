// Package fft computes discrete Fourier transforms of dense row-major arrays, of any lengths, in O(n log n).
//
// A complex number is two values of type T side by side. Lengths count numbers, and distances count values.
//
// A plan is a transform of rows, and one of columns for each outer dimension. Rows that fit the cache and have small
// factors take a few Stockham passes, alone or abreast. All other transforms are built on those: long ones from two shorter
// ones, those with a large prime factor as a convolution, and real ones from a complex one of half the length.
package fft

import (
	"fmt"

	"github.com/opkiln/opkiln/compute"
	"github.com/opkiln/opkiln/internal/memory"
	"github.com/opkiln/opkiln/internal/scratch"
	"github.com/opkiln/opkiln/internal/simd"
	"github.com/opkiln/opkiln/internal/work"
)

// MaxRank is the most dimensions that a transform covers.
const MaxRank = 3

// A Kind says what a transform takes and gives.
type Kind int

// The kinds. The spectrum of a real array has n/2+1 numbers along the last dimension.
const (
	Forward       Kind = iota // complex to complex, with a negative exponent
	Inverse                   // the same with a positive one
	RealToComplex             // forward
	ComplexToReal             // inverse
)

// IsInverse reports whether the exponent is positive.
func (k Kind) IsInverse() bool { return k == Inverse || k == ComplexToReal }

// A Problem is all that a plan depends on.
type Problem struct {
	Kind    Kind
	Rank    int
	Lengths [MaxRank]int // outermost first, each 1 or more
	Scale   float64
}

// RowLengths returns how many elements a row of the source has, and one of the result.
func (p Problem) RowLengths() (src, dst int) {
	switch n := p.Lengths[p.Rank-1]; p.Kind {
	case RealToComplex:
		return n, n/2 + 1
	case ComplexToReal:
		return n/2 + 1, n
	default:
		return n, n
	}
}

// A Plan solves a Problem for any number of arrays. It is safe for concurrent use.
type Plan[T simd.Float] struct {
	Problem
	rows    rowTransform[T]
	columns []*columns[T] // innermost first
	height  int           // rows in an array
}

// NewPlan computes the tables of a problem.
func NewPlan[T simd.Float](problem Problem) (*Plan[T], error) {
	const copies = 6 // of the longest row: tables, and buffers for one run
	for _, n := range problem.Lengths[:problem.Rank] {
		if !memory.Fits(copies * 2 * memory.SizeOf[T]() * paddedLength[T](n)) {
			return nil, fmt.Errorf("a transform of length %d needs more memory than there is", n)
		}
	}
	p, inverse := &Plan[T]{Problem: problem, height: 1}, problem.Kind.IsInverse()
	if n := p.Lengths[p.Rank-1]; p.Kind == Forward || p.Kind == Inverse {
		p.rows = newComplexRows[T](n, inverse, p.Scale)
	} else {
		p.rows = newRealRows[T](n, inverse, p.Scale)
	}
	width := min(p.RowLengths())
	for axis := p.Rank - 2; axis >= 0; axis-- {
		if n := p.Lengths[axis]; n > 1 {
			p.columns = append(p.columns, newColumns[T](n, width*p.height, inverse))
			p.height *= n
		}
	}
	return p, nil
}

// Run transforms all the arrays of src into dst, which shares no memory with it.
func (p *Plan[T]) Run(cx *compute.Context, dst, src []T) error {
	if len(p.columns) == 0 {
		transformRows(cx, p.rows, dst, src)
		return cx.Err()
	}
	in := p.rows.size().src * p.height
	return work.RunRanges(cx, len(src)/in, fitting[T](chunkBytes, in), arrays[T]{p, cx, dst, src})
}

// arrays is a batch with outer dimensions.
type arrays[T simd.Float] struct {
	*Plan[T]
	cx       *compute.Context
	dst, src []T
}

// Range takes some arrays through all their dimensions while they are in the cache.
func (a arrays[T]) Range(lo, hi int) {
	size := a.rows.size()
	in, out := size.src*a.height, size.dst*a.height
	dst, src := a.dst[lo*out:hi*out], a.src[lo*in:hi*in]
	if a.Kind != ComplexToReal {
		transformRows(a.cx, a.rows, dst, src)
		a.transformColumns(a.cx, dst, dst)
		return
	}
	frame := work.Frame(a.cx)
	defer frame.Close()
	transformRows(a.cx, a.rows, dst, a.transformColumns(a.cx, scratch.Take[T](&frame, len(src)), src))
}

func (p *Plan[T]) transformColumns(cx *compute.Context, dst, src []T) []T {
	for _, c := range p.columns {
		c.run(cx, dst, src)
		src = dst
	}
	return dst
}

// Sizes of pieces of work.
const (
	fetchBytes   = 2 << 10   // is how far ahead of a row L1 is filled
	groupBytes   = 8 << 10   // goes through all its passes together, and stays in L1 with its buffers
	abreastBytes = 32 << 10  // is the most that rows abreast may take, as they must stay in L1
	chunkBytes   = 128 << 10 // is worth a thread
	cacheBytes   = 256 << 10 // stays in L2 with its buffers and tables
)

// fitting returns how many pieces of so many values fit in a size, or 1.
func fitting[T simd.Float](bytes, values int) int { return max(bytes/(values*memory.SizeOf[T]()), 1) }

// spread is work.Ranges without its error: a context stays cancelled, so Run asks it once, at the end.
func spread(cx *compute.Context, n, size int, chunk func(lo, hi int)) {
	_ = work.Ranges(cx, n, size, chunk)
}
