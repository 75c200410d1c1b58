package vision

import (
	"github.com/opkiln/opkiln/compute"
	"github.com/opkiln/opkiln/internal/gemm"
	"github.com/opkiln/opkiln/internal/simd"
	"github.com/opkiln/opkiln/internal/strided"
	"github.com/opkiln/opkiln/internal/work"
)

// A stretch is so many consecutive pixels, taps or channels.
type stretch struct{ first, count int }

func (s stretch) end() int { return s.first + s.count }

// evenPart returns piece i of n things.
func evenPart(n, unit, pieces, i int) (s stretch) {
	s.first, s.count = gemm.Share(n, unit, pieces, i)
	return s
}

// fromChannel returns a map from where a channel starts. It may have no pixels.
func fromChannel[E any](values []E, start int) []E { return values[min(start, len(values)):] }

// clearAll is clear on all threads.
func clearAll[T simd.Float](cx *compute.Context, values []T) error {
	const chunkValues = 1 << 16
	return work.RunRanges(cx, len(values), chunkValues, clearing[T](values))
}

type clearing[T simd.Float] []T

func (c clearing[T]) Range(lo, hi int) { strided.Fill(c[lo:hi], 0) }
