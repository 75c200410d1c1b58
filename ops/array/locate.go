package array

import (
	"math"

	"github.com/opkiln/opkiln/compute"
	"github.com/opkiln/opkiln/internal/scratch"
	"github.com/opkiln/opkiln/internal/simd"
	"github.com/opkiln/opkiln/internal/strided"
	"github.com/opkiln/opkiln/internal/work"
)

// A search finds known extremes along the middle axis of an [outer, n, inner] array. It folds
// the lines again in short pieces, and looks element by element only at one that has the extreme.
type search[S simd.Foldable, A simd.Total] struct {
	cx *compute.Context
	*simd.Folder[S, A]
	reader[S]
	n, inner int
	last     bool
	indices  []int32
}

const (
	absent    = -1  // the index of a value that has not been found
	linePiece = 64  // elements of one line in a piece
	strip     = 512 // lines that are searched together
)

// locate sets the indices, from result number at on, to where the extremes lie, or to 0 for one that lies nowhere.
func (s *search[S, A]) locate(at int, extremes []A) {
	// The pass that found the extremes reports a cancellation.
	_ = work.RunRanges(s.cx, len(extremes), max(unitLen/s.n, min(s.inner, strip)), searching[S, A]{s, at, extremes})
}

// searching is a call of locate.
type searching[S simd.Foldable, A simd.Total] struct {
	*search[S, A]
	at       int
	extremes []A
}

// Range finds some of the extremes.
func (s searching[S, A]) Range(lo, hi int) {
	frame := work.Frame(s.cx)
	defer frame.Close()
	indices, buffer, pieces := s.indices[s.at:], s.buffer(&frame, blockLen), scratch.Take[A](&frame, strip)
	strided.Fill(indices[lo:hi], absent)
	for i := lo; i < hi; {
		plane, column := (s.at+i)/s.inner, (s.at+i)%s.inner
		width := min(hi-i, s.inner-column, strip)
		s.lines(indices[i:][:width], s.extremes[i:][:width], pieces, buffer, plane*s.n*s.inner+column)
		i += width
	}
	for i, index := range indices[lo:hi] {
		indices[lo+i] = max(index, 0)
	}
}

// lines goes through blocks of rows from the preferred end, until it has found everything.
func (s *search[S, A]) lines(indices []int32, extremes, pieces []A, buffer []S, at int) {
	missing, step := len(indices), blockLen/len(indices)
	for done := 0; done < s.n && missing > 0; done += step {
		rows, first := min(step, s.n-done), done
		if s.last {
			first = s.n - done - rows
		}
		values, stride := s.block(buffer, at+first*s.inner, s.inner, rows, len(indices))
		if stride == 1 {
			if row := s.inLine(values, extremes[0], pieces); row != absent {
				indices[0], missing = int32(first+row), 0
			}
			continue
		}
		totals := pieces[:len(indices)]
		strided.Fill(totals, s.Identity)
		s.Columns(totals, values, stride, rows)
		for i, total := range totals {
			if same(total, extremes[i]) && indices[i] == absent {
				if row := find(values[i:], stride, rows, total, s.last); row != absent {
					indices[i] = int32(first + row)
					missing--
				}
			}
		}
	}
}

// inLine is find for adjacent values, with room for the totals of their pieces.
func (s *search[S, A]) inLine(values []S, want A, pieces []A) int {
	whole := len(values) / linePiece
	s.Rows(pieces[:whole], values, linePiece)
	pieces[whole] = want // the rest is simply looked at
	for done := range whole + 1 {
		piece := done
		if s.last {
			piece = whole - done
		}
		if first := piece * linePiece; same(pieces[piece], want) {
			if i := find(values[first:], 1, min(linePiece, len(values)-first), want, s.last); i != absent {
				return first + i
			}
		}
	}
	return absent
}

// find returns the first or the last of n values, a stride apart, that is the same as want.
func find[S simd.Foldable, A simd.Total](values []S, stride, n int, want A, last bool) int {
	i, step := 0, 1
	if last {
		i, step = n-1, -1
	}
	for ; uint(i) < uint(n); i += step {
		if same(A(values[i*stride]), want) {
			return i
		}
	}
	return absent
}

// same is ==, but that NaN is the same as NaN.
func same[A simd.Total](v, want A) bool {
	return v == want || math.IsNaN(float64(want)) && math.IsNaN(float64(v))
}
