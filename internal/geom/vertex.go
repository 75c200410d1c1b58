package geom

import "github.com/opkiln/opkiln/internal/fmath"

// A Vertex is a point of the plane, ready to be ordered by its angle about the origin.
type Vertex[T Float] struct {
	X, Y T
	key  T // cos·|cos| of the angle
}

const vertexEpsilon = 1e-8

// NewVertex returns the vertex at (x, y).
func NewVertex[T Float](x, y T) Vertex[T] {
	return Vertex[T]{x, y, x * fmath.Abs(x) / (T(x*x) + T(y*y) + vertexEpsilon)}
}

// LastVertex returns the vertex just short of a full turn.
func LastVertex[T Float]() Vertex[T] { return Vertex[T]{1, -vertexEpsilon, 1} }

// Before reports whether p comes before q, counter-clockwise from +x. Vertices within 1e-8 of
// each other have no order, nor has one on the x axis.
func (p Vertex[T]) Before(q Vertex[T]) bool {
	lead := p.key - q.key
	ordered := p.Y > 0 && (q.Y < 0 || q.Y > 0 && lead > vertexEpsilon) || p.Y < 0 && q.Y < 0 && lead < vertexEpsilon
	return ordered && (fmath.Abs(p.Y-q.Y) >= vertexEpsilon || fmath.Abs(p.X-q.X) >= vertexEpsilon)
}
