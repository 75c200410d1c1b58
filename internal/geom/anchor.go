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
