package vision

import (
	"github.com/opkiln/opkiln/compute"
	"github.com/opkiln/opkiln/internal/simd"
	"github.com/opkiln/opkiln/internal/strided"
	"github.com/opkiln/opkiln/internal/work"
)

// clearAll is clear on all threads.
func clearAll[T simd.Float](cx *compute.Context, values []T) error {
	const chunkValues = 1 << 16
	return work.RunRanges(cx, len(values), chunkValues, clearing[T](values))
}

type clearing[T simd.Float] []T

func (c clearing[T]) Range(lo, hi int) { strided.Fill(c[lo:hi], 0) }
