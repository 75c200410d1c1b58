package geom

import "math"

// Cells cuts one axis of a box into bins of whole pixels. Neighbouring bins may share one.
type Cells[T Float] struct {
	Origin      T // a whole number, added once an edge is rounded
	Start, Size T // of the box, from Origin; of a bin
}

// SnappedCells cuts the span between two coordinates as RoIPool does: it scales them, and
// rounds them to the first and the last pixel. It is not valid with a number that is not finite.
func SnappedCells[T Float](from, to, scale T, bins int) (cells Cells[T], valid bool) {
	first, last := math.Round(float64(T(from*scale))), math.Round(float64(T(to*scale)))
	size := T(max(last-first+1, 1)) / T(max(bins, 1))
	return Cells[T]{Origin: T(first), Size: size}, first*0+last*0 == 0 && size*0 == 0
}

// ScaledCells is SnappedCells for position-sensitive pooling, which rounds and then scales.
func ScaledCells[T Float](from, to, scale T, bins int) (cells Cells[T], valid bool) {
	start, end := T(T(math.Round(float64(from)))*scale), T((T(math.Round(float64(to)))+1)*scale)
	size := max(end-start, 0.1) / T(max(bins, 1))
	return Cells[T]{Start: start, Size: size}, start*0+end*0+size*0 == 0
}

// Pixels returns the pixels [lo, hi) of a bin, on an axis of the given size.
func (c Cells[T]) Pixels(bin, size int) (lo, hi int) {
	from := float64(c.Origin) + math.Floor(float64(T(T(bin)*c.Size)+c.Start))
	to := float64(c.Origin) + math.Ceil(float64(T(T(bin+1)*c.Size)+c.Start))
	return int(min(max(from, 0), float64(size))), int(min(max(to, 0), float64(size)))
}

// Gridded returns the coordinate of a grid value, which runs from −1 to 1 between the
// outermost centres of an axis of so many pixels.
func Gridded[T Float](value T, size int) T { return T((value + 1) * T(size-1) / 2) }

// BorderPoint returns point t of 0 to steps along a side of a box. Sides 0 and 1 are the top
// and the left, from (X1, Y1); sides 2 and 3 are the bottom and the right, from (X2, Y2).
func BorderPoint[T Float](box Rect[T], side, t, steps int) (y, x T) {
	switch side {
	case 0:
		return box.Y1, box.X1 + T(T(t)*(box.X2-box.X1))/T(steps)
	case 1:
		return box.Y1 + T(T(t)*(box.Y2-box.Y1))/T(steps), box.X1
	case 2:
		return box.Y2, box.X2 - T(T(t)*(box.X2-box.X1))/T(steps)
	}
	return box.Y2 - T(T(t)*(box.Y2-box.Y1))/T(steps), box.X2
}

// KeyPoint returns the centre of a rotated box, for point 0, or a corner, for 1 to 4.
func KeyPoint[T Float](box Rotated[T], point int) (y, x T) {
	if point == 0 {
		return box.Y, box.X
	}
	along, across := box.HalfW, box.HalfH
	if point == 2 || point == 3 {
		along = -along
	}
	if point > 2 {
		across = -across
	}
	return box.Y + T(along*box.Sin) + T(across*box.Cos), box.X + T(along*box.Cos) - T(across*box.Sin)
}
