package vision

import (
	"math"
	"sort"

	"github.com/opkiln/opkiln/internal/geom"
	"github.com/opkiln/opkiln/internal/scratch"
	"github.com/opkiln/opkiln/internal/simd"
	"github.com/opkiln/opkiln/internal/taps"
)

// This file merges the samples along one side of a region into a tap for each pixel.

// maxPixels bounds the taps that means lists.
func (s *side[I, T]) maxPixels(bins, size int) int {
	// Samples move one way, so bins share at most the two pixels at their border. A
	// pixel has a second tap if it also has a weight of 0.
	return min(2*bins*s.exact.Samples, 2*(size+2*bins))
}

// means lists, for each bin, the pixels of one axis with their mean weights.
func (s *side[I, T]) means(frame *scratch.Frame, bins, size int) taps.List[T] {
	list := taps.NewList[T](frame, bins, s.maxPixels(bins, size))
	for bin := range bins {
		s.addMean(&list, bin, size)
	}
	return list
}

// addMean adds the row of one bin to the list of means.
func (s *side[I, T]) addMean(list *taps.List[T], bin, size int) {
	first, share := len(list.Rows), 1/T(s.exact.Samples)
	add := func(pixel int, weight T) {
		for i := len(list.Rows) - 1; i >= max(first, len(list.Rows)-4); i-- {
			// A weight of 0 stays apart, so that an infinite pixel gives NaN as in the formula.
			if list.Rows[i] == int32(pixel) && (list.Weights[i] == 0) == (weight == 0) {
				list.Weights[i] += weight
				return
			}
		}
		list.Rows, list.Weights = append(list.Rows, int32(pixel)), append(list.Weights, weight)
	}
	for k, count, dense := 0, 1, s.isDense(); k < s.exact.Samples; k += count {
		rough, exact := s.rough.Sample(bin, s.upwards(k)), s.exact.Sample(bin, s.upwards(k))
		if dense {
			count, exact = s.runFrom(bin, k, size)
		}
		if geom.OnMap(rough, size) {
			blend, share := geom.ClampedBlend(exact, size), T(count)*share
			add(blend.Low, (1-blend.Weight)*share)
			add(blend.High, blend.Weight*share)
		}
	}
	list.Counts = append(list.Counts, int32(len(list.Rows)-first))
}

// upwards returns the sample of a bin that has k below it.
func (s *side[I, T]) upwards(k int) int {
	if s.exact.Size < 0 {
		return s.exact.Samples - 1 - k
	}
	return k
}

// isDense reports whether so many samples lie between two pixels that it pays to take them in runs.
func (s *side[I, T]) isDense() bool {
	const leastRun = 32
	return I(s.rough.Samples) > leastRun*(1+max(s.rough.Size, -s.rough.Size))
}

// runFrom counts the samples of a bin, from the one that has k below it, that read the same pixels. They
// are evenly spaced and their weights linear, so they weigh as much as that many at their mean place.
func (s *side[I, T]) runFrom(bin, k, size int) (count int, mean T) {
	at := func(i int) T { return s.exact.Sample(bin, s.upwards(k+i)) }
	zones := func(i int) [2]int {
		return [2]int{zone(s.rough.Sample(bin, s.upwards(k+i)), size), zone(at(i), size)}
	}
	first := zones(0)
	count = sort.Search(s.exact.Samples-k, func(i int) bool { return zones(i) != first })
	return count, (at(0) + at(count-1)) / 2
}

// zone numbers the parts of an axis in which a clamped sample has the same taps, in ascending order.
func zone[T simd.Float](at T, size int) int {
	switch {
	case geom.OnMap(at, size):
		blend := geom.ClampedBlend(at, size)
		return 2*blend.Low + int(math.Ceil(float64(blend.Weight)))
	case at < 0:
		return -1
	}
	return 2 * size
}
