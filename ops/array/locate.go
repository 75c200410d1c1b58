package array

import (
	"math"
	"slices"

	"github.com/opkiln/opkiln/compute"
	"github.com/opkiln/opkiln/internal/scratch"
	"github.com/opkiln/opkiln/internal/simd"
	"github.com/opkiln/opkiln/internal/work"
	"github.com/opkiln/opkiln/tensor"
)

// A search finds known values along the middle axis of an [outer, n, inner] array.
type search[S tensor.Working] struct {
	cx *compute.Context
	reader[S]
	n, inner int
	last     bool
}

// absent is the index of a value that has not been found.
const absent = -1

// locate sets indices to where the extremes lie, or to 0 for one that lies nowhere.
// The first of them is result number at.
func locate[S tensor.Working, A simd.Total](s *search[S], indices []int32, at int, extremes []A) {
	const strip = 256
	size := max(unitLen/s.n, min(s.inner, strip))
	// The pass that found the extremes reports a cancellation.
	_ = work.Ranges(s.cx, len(indices), size, func(lo, hi int) {
		frame := work.Frame(s.cx)
		defer frame.Close()
		buffer, wanted := s.buffer(&frame, blockLen), scratch.Take[S](&frame, hi-lo)
		simd.Convert(wanted, extremes[lo:hi])
		for i := lo; i < hi; {
			plane, column := (at+i)/s.inner, (at+i)%s.inner
			width := min(hi-i, s.inner-column)
			s.columns(indices[i:][:width], wanted[i-lo:][:width], buffer, plane*s.n*s.inner+column)
			i += width
		}
	})
}

// columns goes through blocks of rows from the preferred end, until it has found everything.
func (s *search[S]) columns(indices []int32, wanted, buffer []S, at int) {
	for i := range indices {
		indices[i] = absent
	}
	missing, step := len(indices), blockLen/len(indices)
	for done := 0; done < s.n && missing > 0; done += step {
		rows, first := min(step, s.n-done), done
		if s.last {
			first = s.n - done - rows
		}
		values, stride := s.block(buffer, at+first*s.inner, s.inner, rows, len(indices))
		for i, index := range indices {
			if index == absent {
				if row := find(values[i:], stride, rows, wanted[i], s.last); row != absent {
					indices[i] = int32(first + row)
					missing--
				}
			}
		}
	}
	for i, index := range indices {
		indices[i] = max(index, 0)
	}
}

// find returns the first or the last of n values, a stride apart, that equals want. NaN equals NaN.
func find[S tensor.Working](values []S, stride, n int, want S, last bool) int {
	nan := math.IsNaN(float64(want))
	if stride == 1 && !last && !nan {
		return slices.Index(values[:n], want)
	}
	i, step := 0, 1
	if last {
		i, step = n-1, -1
	}
	for ; uint(i) < uint(n); i += step {
		if v := values[i*stride]; v == want || nan && math.IsNaN(float64(v)) {
			return i
		}
	}
	return absent
}
