package geom

import "math"

// A Point is a place in space.
type Point[T Float] struct{ X, Y, Z T }

// SquaredDistance rounds each difference, product and sum, in a fixed order.
func (p Point[T]) SquaredDistance(q Point[T]) T {
	dx, dy, dz := p.X-q.X, p.Y-q.Y, p.Z-q.Z
	return T(T(dx*dx)+T(dy*dy)) + T(dz*dz)
}

// A Ball is the squares of two radii.
type Ball[T Float] struct{ Inner, Outer T }

// NewBall returns the ball that is hollow within minRadius.
func NewBall[T Float](minRadius, maxRadius T) Ball[T] {
	return Ball[T]{minRadius * minRadius, maxRadius * maxRadius}
}

// Holds reports whether a point at a squared distance from the centre is in the
// ball. The centre itself always is.
func (b Ball[T]) Holds(squared T) bool {
	return squared == 0 || b.Inner <= squared && squared < b.Outer
}

// Nearest holds the three nearest points so far, the nearest first.
type Nearest[T Float] struct {
	Squared [3]T // distances
	Index   [3]int32
}

// NoneNearest returns three vacant places, each with index 0 at an infinite distance.
func NoneNearest[T Float]() Nearest[T] {
	far := T(math.Inf(1))
	return Nearest[T]{Squared: [3]T{far, far, far}}
}

// Admits reports whether a point comes before the one at a place from 0 to 2: it is
// nearer, or as near with a lower index. None at an infinite or NaN distance does.
func (n Nearest[T]) Admits(place int, squared T, index int32) bool {
	return squared < n.Squared[place] || squared == n.Squared[place] && index < n.Index[place]
}

// With returns the three nearest among n and one more point. The order in which
// points arrive does not matter.
func (n Nearest[T]) With(squared T, index int32) Nearest[T] {
	if !n.Admits(2, squared, index) {
		return n
	}
	if !n.Admits(1, squared, index) {
		return Nearest[T]{[3]T{n.Squared[0], n.Squared[1], squared}, [3]int32{n.Index[0], n.Index[1], index}}
	}
	if !n.Admits(0, squared, index) {
		return Nearest[T]{[3]T{n.Squared[0], squared, n.Squared[1]}, [3]int32{n.Index[0], index, n.Index[1]}}
	}
	return Nearest[T]{[3]T{squared, n.Squared[0], n.Squared[1]}, [3]int32{index, n.Index[0], n.Index[1]}}
}
