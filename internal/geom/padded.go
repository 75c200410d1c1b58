package geom

import "math"

// A Padded sample is bilinear, in a plane that is 0 beyond its edges. It lies U
// below and V to the right of the pixel (Top, Left). Its four corners go row by row.
type Padded[T Float] struct {
	Top, Left int
	U, V      T
}

// PaddedAt returns the sample at (y, x), and whether it is less than a pixel off
// the plane. If not, or with a NaN, it has no pixels.
func PaddedAt[T Float](y, x T, height, width int) (Padded[T], bool) {
	if y > -1 && y < T(height) && x > -1 && x < T(width) {
		top, left := T(math.Floor(float64(y))), T(math.Floor(float64(x)))
		return Padded[T]{int(top), int(left), y - top, x - left}, true
	}
	return Padded[T]{-2, -2, 0, 0}, false
}

// Pixel returns the number in the plane of corner 0 to 3, or −1 if it is outside.
func (p Padded[T]) Pixel(corner, height, width int) int {
	return PixelAt(p.Top+corner/2, p.Left+corner%2, height, width)
}

// PixelAt returns the number of a pixel, counted row by row, or −1 if it is outside the plane.
func PixelAt(row, col, height, width int) int {
	if row < 0 || row >= height || col < 0 || col >= width {
		return -1
	}
	return row*width + col
}

// Weights returns the share of each corner.
func (p Padded[T]) Weights() [4]T { return cornerWeights(p.U, p.V) }

// Slopes returns the sample and its derivatives, given the values of its corners.
// On a whole number, a derivative is that towards greater coordinates.
func (p Padded[T]) Slopes(corners [4]T) (value, dy, dx T) {
	upper, lower := (1-p.V)*corners[0]+p.V*corners[1], (1-p.V)*corners[2]+p.V*corners[3]
	return (1-p.U)*upper + p.U*lower, lower - upper, (1-p.U)*(corners[1]-corners[0]) + p.U*(corners[3]-corners[2])
}

// Located returns the coordinate of a location, which runs from 0 to 1 between the
// outer edges of an axis of so many pixels.
func Located[T Float](location T, size int) T { return T(location*T(size)) - 0.5 }

// A Level is one plane among several that are stored one after another.
type Level struct{ Height, Width, Start int }

// Follows reports whether l starts at the given pixel, and ends within so many pixels in all.
func (l Level) Follows(start, pixels int) bool {
	return l.Height >= 0 && l.Width >= 0 && l.Start == start && int64(l.Height)*int64(l.Width) <= int64(pixels-start)
}
