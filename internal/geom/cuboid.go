package geom

import "math"

// A Cuboid is a box in space that is turned about the vertical through its centre.
type Cuboid[T Float] struct {
	Centre, Half Point[T] // Half is how far it reaches along its own axes
	Cos, Sin     T
}

// NewCuboid returns the box with the given centre, size, and heading in radians.
// Its four walls stand margin further out.
func NewCuboid[T Float](centre, size Point[T], heading, margin T) Cuboid[T] {
	sin, cos := math.Sincos(float64(heading))
	return Cuboid[T]{centre, Point[T]{size.X/2 + margin, size.Y/2 + margin, size.Z / 2}, T(cos), T(sin)}
}

// Local returns p in the box's own frame.
func (c Cuboid[T]) Local(p Point[T]) Point[T] {
	dx, dy := p.X-c.Centre.X, p.Y-c.Centre.Y
	return Point[T]{T(dx*c.Cos) + T(dy*c.Sin), T(dy*c.Cos) - T(dx*c.Sin), p.Z - c.Centre.Z}
}

// Holds reports whether p is inside. The floor and the roof belong to the box, and the walls do not.
func (c Cuboid[T]) Holds(p Point[T]) bool {
	q := c.Local(p)
	return abs(q.Z) <= c.Half.Z && abs(q.X) < c.Half.X && abs(q.Y) < c.Half.Y
}

// CellAlong returns in which of so many equal cells of a side an offset from its start lies.
// An offset beyond the side is in the nearest cell, and NaN in the first.
func CellAlong[T Float](offset, side T, cells int) int {
	cell := offset / (side / T(cells))
	if cell >= T(cells) {
		return cells - 1
	}
	if cell > 0 {
		return int(cell)
	}
	return 0
}
