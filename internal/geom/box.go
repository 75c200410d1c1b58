// Package geom holds scalar geometry as plain functions over fixed-size values,
// in the subset of Go that GPU kernels may call.
//
// A product written T(a*b) must not be fused with the addition that follows it.
package geom

import "math"

// Float is a type in which geometry is computed.
type Float interface{ float32 | float64 }

// A Rect is upright. It is taken as given, even if X2 < X1.
type Rect[T Float] struct{ X1, Y1, X2, Y2 T }

// A Box is a Rect and its area. Nested like this, the compiler keeps it in registers.
type Box[T Float] struct {
	Rect[T]
	Area T
}

// NewBox returns the box with the given corners. Each side counts as longer by
// offset, which is 1 for boxes whose coordinates are inclusive pixel numbers.
func NewBox[T Float](x1, y1, x2, y2, offset T) Box[T] {
	return Box[T]{Rect[T]{x1, y1, x2, y2}, T((x2 - x1 + offset) * (y2 - y1 + offset))}
}

// OrderedBox is NewBox for two opposite corners in any order or, if centered, for a centre and a size.
func OrderedBox[T Float](x1, y1, x2, y2, offset T, centered bool) Box[T] {
	if centered {
		x1, y1, x2, y2 = x1-x2/2, y1-y2/2, x1+x2/2, y1+y2/2
	}
	if x1 > x2 {
		x1, x2 = x2, x1
	}
	if y1 > y2 {
		y1, y2 = y2, y1
	}
	return NewBox(x1, y1, x2, y2, offset)
}

// Intersection returns the area that a and b share.
func (a Box[T]) Intersection(b Box[T], offset T) T {
	width := max(min(a.X2, b.X2)-max(a.X1, b.X1)+offset, 0)
	height := max(min(a.Y2, b.Y2)-max(a.Y1, b.Y1)+offset, 0)
	return T(width * height)
}

// IoU returns the intersection over the union.
func (a Box[T]) IoU(b Box[T], offset T) T {
	common := a.Intersection(b, offset)
	return common / (a.Area + b.Area - common)
}

// Overlap divides a common area by the union of two boxes or, if byFirst, by the first, but by floor at least.
func Overlap[T Float](common, first, second, floor T, byFirst bool) T {
	if !byFirst {
		first = first + second - common
	}
	return common / max(first, floor)
}

// Decay returns the factor by which soft suppression lowers a score: linear above a
// threshold if sigma is 0, or else Gaussian. An IoU of NaN changes nothing.
func Decay[T Float](iou, threshold, sigma T) T {
	switch {
	case sigma > 0 && iou > 0:
		return T(math.Exp(float64(-iou * iou / (2 * sigma))))
	case sigma == 0 && iou > threshold:
		return 1 - iou
	default:
		return 1
	}
}

// Touches reports whether a and b have a point in common, borders included.
func (a Box[T]) Touches(b Box[T]) bool {
	return b.X1 <= a.X2 && a.X1 <= b.X2 && b.Y1 <= a.Y2 && a.Y1 <= b.Y2
}

// Core returns a box that touches every upright box whose IoU with a exceeds a
// threshold of 0 or more. Such a box covers that share of each of a's sides, so it
// reaches that far in from both ends. The core is inverted above a threshold of ½.
func (a Box[T]) Core(offset, threshold T) Box[T] {
	const slack = 0.01 // for rounding, which is relative only while areas are normal numbers
	dx, dy := -offset*(1+slack), -offset*(1+slack)
	if share := threshold - slack; share > 0 && share < 1 && a.Area > 1e-30 && a.Area < 1e30 {
		dx, dy = dx+share*(a.X2-a.X1+offset), dy+share*(a.Y2-a.Y1+offset)
	}
	return Box[T]{Rect[T]{a.X1 + dx, a.Y1 + dy, a.X2 - dx, a.Y2 - dy}, a.Area}
}

func abs[T Float](v T) T { return max(v, -v) }

func clamp[T Float](v, lo, hi T) T { return min(max(v, lo), hi) }
