package geom

import "math"

// A Rotated box has the corners (X + u·Cos − v·Sin, Y + u·Sin + v·Cos) for
// u = ±HalfW and v = ±HalfH.
type Rotated[T Float] struct{ X, Y, HalfW, HalfH, Area, Cos, Sin T }

const (
	// leastArea is the area under which a box overlaps nothing.
	leastArea = 1e-14
	// greatest bounds coordinates and sizes, so that products stay finite in float32.
	greatest = 1e18
)

// NewRotated returns the box with the given centre, size, and angle in radians.
// It overlaps nothing if its area is below 1e-14, if it has a NaN or an infinity,
// or if a coordinate or size exceeds 1e18.
func NewRotated[T Float](x, y, w, h, angle T) Rotated[T] {
	sin, cos := math.Sincos(float64(angle))
	if w*h >= leastArea && max(abs(x), abs(y), abs(w), abs(h), T(math.Abs(cos))) <= greatest {
		return Rotated[T]{x, y, abs(w) / 2, abs(h) / 2, T(w * h), T(cos), T(sin)}
	}
	return Rotated[T]{Area: leastArea, Cos: 1}
}

// Bounds returns an upright box around a, with room for rounding errors.
func (a Rotated[T]) Bounds() Box[T] {
	const margin = 1 + 1e-4
	reachX := (a.HalfW*abs(a.Cos) + a.HalfH*abs(a.Sin)) * margin
	reachY := (a.HalfW*abs(a.Sin) + a.HalfH*abs(a.Cos)) * margin
	return Box[T]{Rect[T]{a.X - reachX, a.Y - reachY, a.X + reachX, a.Y + reachY}, a.Area}
}

// Intersection returns the area that a and b share. In a's own frame, it clips b's four edges to a.
func (a Rotated[T]) Intersection(b Rotated[T]) T {
	dx, dy := b.X-a.X, b.Y-a.Y
	x, y := T(dx*a.Cos)+T(dy*a.Sin), T(dy*a.Cos)-T(dx*a.Sin)
	cos := T(a.Cos*b.Cos) + T(a.Sin*b.Sin)
	sin := T(a.Cos*b.Sin) - T(a.Sin*b.Cos) // exactly 0 for equal angles

	// The sum cancels only to rounding error for boxes that are apart.
	c, s := abs(cos), abs(sin)
	if abs(x) >= a.HalfW+T(b.HalfW*c)+T(b.HalfH*s) || abs(y) >= a.HalfH+T(b.HalfH*c)+T(b.HalfW*s) ||
		abs(T(x*cos)+T(y*sin)) >= b.HalfW+T(a.HalfW*c)+T(a.HalfH*s) || abs(T(y*cos)-T(x*sin)) >= b.HalfH+T(a.HalfH*c)+T(a.HalfW*s) {
		return 0
	}

	const leastSlope = 1e-18
	tan := max(s, leastSlope) / max(c, leastSlope)
	if (sin < 0) != (cos < 0) {
		tan = -tan
	}
	cot := 1 / tan
	ux, uy, vx, vy := T(b.HalfW*cos), T(b.HalfW*sin), T(-b.HalfH*sin), T(b.HalfH*cos)
	x0, x1, x2, x3 := x-ux-vx, x-ux+vx, x+ux+vx, x+ux-vx
	w := Rect[T]{-a.HalfW, -a.HalfH, a.HalfW, a.HalfH}
	area := clippedArea(w, x0, y-uy-vy, x1, -cot, -tan) + clippedArea(w, x1, y-uy+vy, x2, tan, cot) +
		clippedArea(w, x2, y+uy+vy, x3, -cot, -tan) + clippedArea(w, x3, y+uy-vy, x0, tan, cot)
	return clamp(area, 0, min(a.Area, b.Area))
}
