package geom

// clippedArea integrates y dx along an edge from (x, y) to endX, with both clamped into a window.
// slope is dy/dx and run is dx/dy. All polygon clipping is sums of this.
//
// Clipping an outline against the window's four half-planes encloses the same area as clamping
// each of its points. The clamped height is level, then linear, then level again; that equals a
// step halfway along the linear part. No crossing is classified, so the result is continuous in
// every input, and shared, collinear and nearly parallel edges are nothing special.
func clippedArea[T Float](window Rect[T], x, y, endX, slope, run T) T {
	from, to := clamp(x, window.X1, window.X2), clamp(endX, window.X1, window.X2)
	lo, hi := min(from, to), max(from, to)
	middle := (clamp(x+T((window.Y2-y)*run), lo, hi) + clamp(x+T((window.Y1-y)*run), lo, hi)) / 2
	first, last := clamp(y+T((from-x)*slope), window.Y1, window.Y2), clamp(y+T((to-x)*slope), window.Y1, window.Y2)
	return T(first*(middle-from)) + T(last*(to-middle))
}
