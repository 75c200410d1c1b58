package geom

import "math"

// Regress moves the side of an anchor from lo to hi by shift of its length, and scales it by
// e^growth, but by 62.5 at most. The side counts as longer by offset, and ends within an image's extent.
func Regress(lo, hi, shift, growth, offset, extent float64) (from, to float64) {
	const mostGrowth = 4.135166556742356 // ln(1000/16)
	length := hi - lo + offset
	centre, half := lo+length/2+float64(shift*length), length*math.Exp(min(growth, mostGrowth))/2
	return max(min(centre-half, extent-offset), 0), max(min(centre+half-offset, extent-offset), 0)
}

// A Vertex is a point of the plane, ready to be ordered by its angle about the origin.
type Vertex[T Float] struct {
	X, Y T
	key  T // cos·|cos| of the angle
}

const vertexEpsilon = 1e-8

// NewVertex returns the vertex at (x, y).
func NewVertex[T Float](x, y T) Vertex[T] {
	return Vertex[T]{x, y, x * abs(x) / (T(x*x) + T(y*y) + vertexEpsilon)}
}

// LastVertex returns the vertex just short of a full turn.
func LastVertex[T Float]() Vertex[T] { return Vertex[T]{1, -vertexEpsilon, 1} }

// Before reports whether p comes before q, counter-clockwise from +x. Vertices within 1e-8 of
// each other have no order, nor has one on the x axis.
func (p Vertex[T]) Before(q Vertex[T]) bool {
	if p.Y > 0 {
		if !(q.Y < 0 || q.Y > 0 && p.key-q.key > vertexEpsilon) {
			return false
		}
	} else if !(p.Y < 0 && q.Y < 0 && p.key-q.key < vertexEpsilon) {
		return false
	}
	return abs(p.Y-q.Y) >= vertexEpsilon || abs(p.X-q.X) >= vertexEpsilon
}
