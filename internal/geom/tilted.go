package geom

import "math"

// MaxTiltedSamples bounds the samples of one bin of a Tilted region.
const MaxTiltedSamples = 1 << 20

// A Tilting says how rotated boxes become regions of a map.
type Tilting[T Float] struct {
	Scale              T
	BinRows, BinCols   int
	Ratio              int // samples along a bin; with 0, its length rounded up
	Aligned, Clockwise bool
}

// A Tilted region is a rotated box on a map, cut into bins.
type Tilted[T Float] struct {
	Y, X, Cos, Sin T
	Rows, Cols     Bins[T] // along the box's own axes, from its centre
}

// Region places a box, given by its centre, size and angle in radians. It is not
// valid with a number that is not finite, with a negative size when Aligned, or
// with more than MaxTiltedSamples in a bin.
func (t Tilting[T]) Region(x, y, w, h, angle T) (region Tilted[T], valid bool) {
	x, y, w, h = T(x*t.Scale), T(y*t.Scale), T(w*t.Scale), T(h*t.Scale)
	valid = x*0+y*0+w*0+h*0+angle*0 == 0 // NaN unless all are finite
	if t.Aligned {
		x, y, valid = x-0.5, y-0.5, valid && w >= 0 && h >= 0
	} else {
		w, h = max(w, 1), max(h, 1)
	}
	if t.Clockwise {
		angle = -angle
	}
	sin, cos := math.Sincos(float64(angle))
	region = Tilted[T]{y, x, T(cos), T(sin), t.cut(h, t.BinRows), t.cut(w, t.BinCols)}
	return region, valid && float64(region.Rows.Samples)*float64(region.Cols.Samples) <= MaxTiltedSamples &&
		max(region.Rows.Samples, region.Cols.Samples) <= MaxTiltedSamples
}

func (t Tilting[T]) cut(length T, bins int) Bins[T] {
	size, samples := length/T(max(bins, 1)), t.Ratio
	if samples <= 0 && size > 0 {
		samples = int(math.Ceil(float64(min(size, 2*MaxTiltedSamples))))
	}
	return Bins[T]{Start: -length / 2, Size: size, Samples: samples}
}

// At returns the place on the map of a point in the box's own axes, such as
// Rows.Sample and Cols.Sample give.
func (r Tilted[T]) At(row, col T) (y, x T) {
	return r.Y + (T(row*r.Cos) - T(col*r.Sin)), r.X + (T(row*r.Sin) + T(col*r.Cos))
}

// Share returns the weight of each sample in its bin's mean.
func (r Tilted[T]) Share() T { return 1 / T(max(r.Rows.Samples*r.Cols.Samples, 1)) }
