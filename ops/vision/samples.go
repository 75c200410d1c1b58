package vision

import (
	"math"

	"github.com/opkiln/opkiln/internal/geom"
	"github.com/opkiln/opkiln/internal/memory"
	"github.com/opkiln/opkiln/internal/scratch"
	"github.com/opkiln/opkiln/internal/simd"
)

// samples turns the places of clamped bilinear samples into taps, many at a time. Whether one is on the
// map is decided in I, so that instances of different T agree.
type samples[I, T simd.Float] struct {
	ys, xs           []T
	roughYs, roughXs []I // nil if I is T

	plane   *simd.Plane
	corners func(rows []int32, weights, ys, xs []T, share T, plane *simd.Plane)
	rows    []int32
	weights []T
}

// newSamples has room for n.
func newSamples[I, T simd.Float](frame *scratch.Frame, g *grid, n int) samples[I, T] {
	s := samples[I, T]{
		ys: scratch.Take[T](frame, n), xs: scratch.Take[T](frame, n), plane: &scratch.Take[simd.Plane](frame, 1)[0],
		corners: simd.For[T]().Corners, rows: scratch.Take[int32](frame, 4*n), weights: scratch.Take[T](frame, 4*n),
	}
	if memory.SizeOf[I]() != memory.SizeOf[T]() {
		s.roughYs, s.roughXs = scratch.Take[I](frame, n), scratch.Take[I](frame, n)
	}
	if max(g.height, g.width) > simd.MaxClamped {
		s.corners = simd.Corners[T]
	}
	*s.plane = simd.Plane{int32(min(g.height, math.MaxInt32)), int32(min(g.width, math.MaxInt32))} // a side is longer only if the other is 0
	return s
}

// list returns the taps of the first n samples as simd.Corners does, in the image that starts at the given pixel.
func (s *samples[I, T]) list(n, image int, share T) (rows []int32, weights []T) {
	const callSamples = 1 << 13
	if s.roughYs != nil {
		follow(s.ys[:n], s.roughYs, int(s.plane[0]))
		follow(s.xs[:n], s.roughXs, int(s.plane[1]))
	}
	s.plane[2] = int32(image)
	for lo := 0; lo < n; lo += callSamples {
		s.corners(s.rows[4*lo:4*min(n, lo+callSamples)], s.weights[4*lo:], s.ys[lo:], s.xs[lo:], share, s.plane)
	}
	return s.rows[:4*n], s.weights[:4*n]
}

// follow puts coordinates on an axis, or off it, where their rough values are.
func follow[I, T simd.Float](exact []T, rough []I, size int) {
	for i, at := range exact {
		if exact[i] = min(max(at, 0), T(size)); !geom.OnMap(rough[i], size) {
			exact[i] = offMap
		}
	}
}

// offMap is a coordinate at which a sample is 0.
const offMap = -2
