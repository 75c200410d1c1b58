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
		if x[from] == x[to] { // nothing lies under it
			q.edges[i].left = math.Inf(1)
		}
	}
	return q
}

// Intersection returns the area that a and b share.
//
// A polygon is the signed sum of the regions under its edges. So two share the signed sum,
// over pairs of edges, of the area under the lower one: that under a's edge, less the part of it
// above b's. The first terms cancel, so concave corners are nothing special.
func (a *Quad) Intersection(b *Quad) float64 {
	const noise = 5e-14 // the sum cancels only to rounding error for quads that are apart
	sum, magnitude := 0.0, 0.0
	var crossings [16]struct{ first, last, width float64 }
	count := 0
	for i := range 4 {
		for j := range 4 {
			if e, f := &a.edges[i], &b.edges[j]; e.left < f.right && f.left < e.right {
				first, last, width := e.over(f)
				heights, signed := math.Abs(first)+math.Abs(last), -e.side*f.side*width
				if magnitude += heights * width / 2; first*last < 0 {
					crossings[count].first, crossings[count].last, crossings[count].width = first, last, signed
					count++
				} else {
					sum += float64((first + last + heights) / 4 * signed) // all or nothing
				}
			}
		}
	}
	for _, c := range crossings[:count] { // apart from the branches above, these overlap in time
		rise := c.last - c.first
		sum += float64(c.width * clippedArea(Rect[float64]{0, 0, 1, math.Abs(rise)}, 0, c.first, 1, rise, 1/rise))
	}
	if sum <= noise*magnitude {
		return 0
	}
	return min(sum, a.Area, b.Area)
}

// over returns how far e lies above f at both ends of the x that they share, and the width of that.
func (e *edge) over(f *edge) (first, last, width float64) {
	left, right := max(e.left, f.left), min(e.right, f.right)
	gap := e.y - f.y
	first = gap + float64((left-e.left)*e.slope) - float64((left-f.left)*f.slope)
	last = gap + float64((right-e.left)*e.slope) - float64((right-f.left)*f.slope)
	return first, last, right - left
}

// IoU returns the intersection over the union, or 1 if neither quad has an area.
func (a *Quad) IoU(b *Quad) float64 {
	if a.Area+b.Area == 0 {
		return 1
	}
	return Overlap(a.Intersection(b), a.Area, b.Area, 0, false)
}
