package geom

import "math"

// A Blend is a position between two pixels of one axis: the value there is
// (1 − Weight)·pixel[Low] + Weight·pixel[High].
type Blend[T Float] struct {
	Low, High int
	Weight    T
}

// OnMap reports whether the clamping sampler reads anything at a coordinate of an
// axis whose pixel centres are 0 to size−1. Elsewhere a sample is 0.
func OnMap[T Float](at T, size int) bool { return at >= -1 && at <= T(size) && size > 0 }

// ClampedBlend returns the blend at a coordinate that is OnMap. Coordinates
// beyond the outermost centres read those pixels alone.
func ClampedBlend[T Float](at T, size int) Blend[T] {
	at = max(at, 0)
	if at >= T(size-1) {
		return Blend[T]{size - 1, size - 1, 0}
	}
	low := int(at)
	return Blend[T]{low, low + 1, at - T(low)}
}

// Bins cuts one axis of a region into equal bins, each with evenly spaced samples.
type Bins[T Float] struct {
	Start, Size T // of the region; of a bin
	Samples     int
}

// MaxSamples bounds the samples along one side of an upright bin.
const MaxSamples = 1 << 16

// CutSpan cuts the span between two coordinates of an upright box into bins. Each has
// ratio samples or, for 0 or less, its length rounded up. It is not valid with a number
// that is not finite, or with more than MaxSamples.
func CutSpan[T Float](from, to, scale T, bins, ratio int, aligned bool) (b Bins[T], valid bool) {
	start, length := T(from*scale), (to-from)*scale
	if aligned {
		start -= 0.5
	} else {
		length = max(length, 1)
	}
	size, samples := length/T(max(bins, 1)), float64(ratio)
	if ratio <= 0 {
		samples = max(math.Ceil(float64(size)), 0)
	}
	if to*0+start*0+size*0 != 0 || samples > MaxSamples { // NaN unless all are finite
		return b, false
	}
	return Bins[T]{start, size, int(samples)}, true
}

// ImageNumber truncates the first value of a box, and reports whether it names one of so many images.
func ImageNumber[T Float](value T, images int) (int, bool) {
	if value > -1 && max(float64(value), 0) < float64(images) {
		return int(value), true
	}
	return 0, false
}

// Sample returns the coordinate of sample k of a bin.
func (b Bins[T]) Sample(bin, k int) T {
	return b.Start + T(T(bin)*b.Size) + T((T(k)+0.5)*b.Size)/T(b.Samples)
}

// Bilinear returns the four pixels of a sample, numbered row by row in a plane of
// the given width, and their weights.
func Bilinear[T Float](y, x Blend[T], width int) (pixels [4]int, weights [4]T) {
	top, bottom := y.Low*width, y.High*width
	return [4]int{top + x.Low, top + x.High, bottom + x.Low, bottom + x.High}, cornerWeights(y.Weight, x.Weight)
}

// cornerWeights returns the shares of four pixels, row by row, in a point u below and v to the right of the first.
func cornerWeights[T Float](u, v T) [4]T {
	return [4]T{(1 - u) * (1 - v), (1 - u) * v, u * (1 - v), u * v}
}
