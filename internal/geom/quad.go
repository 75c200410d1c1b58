package geom

import "math"

// A Quad is a polygon of four corners that does not cross itself. It may be concave.
type Quad struct {
	edges [4]edge
	Area  float64 // NaN if a corner is not finite, and then the quad overlaps nothing
}

// An edge is a side of a polygon, from left to right.
type edge struct {
	left, right float64
	y, slope    float64 // y is at left
	side        float64 // 1 if the polygon lies below, −1 if above
}

// NewQuad returns the polygon through the corners, in either winding.
func NewQuad(x, y [4]float64) Quad {
	const steepest = 1e100
	clockwise := float64((y[2]-y[0])*(x[3]-x[1])) - float64((x[2]-x[0])*(y[3]-y[1]))
	q := Quad{Area: math.Abs(clockwise)/2 + 0*clockwise}
	for i := range 4 {
		from, to, side := i, (i+1)%4, math.Copysign(1, clockwise)
		if x[from] > x[to] {
			from, to, side = to, from, -side
		}
		q.edges[i] = edge{x[from], x[to], y[from], clamp((y[to]-y[from])/(x[to]-x[from]), -steepest, steepest), side}
	}
	return q
}

// Intersection returns the area that a and b share.
//
// A polygon is the signed sum of the regions under its edges. So two share the signed sum,
// over pairs of edges, of the area under the lower one: their mean less half of their gap.
// The means cancel, and the gaps are continuous in every corner. Hence concave corners, and
// shared or collinear edges, are nothing special.
func (a *Quad) Intersection(b *Quad) float64 {
	const noise = 1e-13 // the sum cancels only to rounding error for quads that are apart
	sum, magnitude := 0.0, 0.0
	for i := range 4 {
		for j := range 4 {
			if e, f := &a.edges[i], &b.edges[j]; e.left < f.right && f.left < e.right && e.left < e.right && f.left < f.right {
				gap := e.gap(f)
				sum, magnitude = sum-e.side*f.side*gap, magnitude+gap
			}
		}
	}
	if sum <= noise*magnitude {
		return 0
	}
	return min(sum/2, a.Area, b.Area)
}

// gap returns the area between two edges, where both lie over the same x.
func (e *edge) gap(f *edge) float64 {
	left, right := max(e.left, f.left), min(e.right, f.right)
	first := e.y - f.y + (left-e.left)*e.slope - (left-f.left)*f.slope
	last := e.y - f.y + (right-e.left)*e.slope - (right-f.left)*f.slope
	heights := math.Abs(first) + math.Abs(last)
	if first*last < 0 { // they cross
		heights += 2 * first * last / heights
	}
	return heights * (right - left) / 2
}

// IoU returns the intersection over the union, or 1 if neither quad has an area.
func (a *Quad) IoU(b *Quad) float64 {
	if a.Area+b.Area == 0 {
		return 1
	}
	return Overlap(a.Intersection(b), a.Area, b.Area, 0, false)
}
