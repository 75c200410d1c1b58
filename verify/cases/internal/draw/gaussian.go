package draw

import (
	"math"
	"slices"

	"github.com/opkiln/opkiln/internal/work"
)

// gaussian is Marsaglia's polar method, on a unit that takes so many steps of the engine.
//
// A batch of throws can skip ahead to its own state, but where its values belong depends on how many throws
// missed before it. So each wave of batches is drawn, and then emitted.
func gaussian[T float32 | float64](s stream, unit func(*engine) T, steps int, mu, sigma T) error {
	const longestWave = 64
	throws := min(s.n, chunk/2)
	var wave [longestWave][]float64
	var firsts [longestWave]int
	for done, thrown := 0, 0; done < s.n; {
		batches := min(work.Chunks(s.n-done, 2*throws), longestWave)
		err := work.For(s.cx, batches, func(i int) {
			e := s.start.after(uint64(thrown+i*throws) * uint64(2*steps))
			wave[i] = pointsInDisc(slices.Grow(wave[i][:0], 2*throws)[:2*throws], e, unit)
			normalize(wave[i], mu, sigma)
		})
		if err != nil {
			return err
		}
		for i := range batches {
			firsts[i], wave[i] = done, wave[i][:min(len(wave[i]), s.n-done)]
			done, thrown = done+len(wave[i]), thrown+throws
		}
		if err := work.For(s.cx, batches, func(i int) { s.emit(firsts[i], wave[i]) }); err != nil {
			return err
		}
	}
	return nil
}

// pointsInDisc throws as many points at a square as have room, and returns those that hit its disc, each as y and x.
func pointsInDisc[T float32 | float64](room []float64, e engine, unit func(*engine) T) []float64 {
	n := 0
	for range len(room) / 2 {
		x := T(2*unit(&e)) - 1
		y := T(2*unit(&e)) - 1
		room[n], room[n+1] = float64(y), float64(x)
		// As 0 < r <= 1, but without a branch, which would be mispredicted.
		if r := T(x*x) + T(y*y); math.Float64bits(float64(r))-1 < math.Float64bits(1) {
			n += 2
		}
	}
	return room[:n]
}

// normalize turns each point into two normally distributed values.
func normalize[T float32 | float64](points []float64, mu, sigma T) {
	for i := 0; i+1 < len(points); i += 2 {
		y, x := T(points[i]), T(points[i+1])
		r := T(x*x) + T(y*y)
		m := T(math.Sqrt(float64(T(-2*T(ln(float64(r)))) / r)))
		points[i], points[i+1] = float64(T(T(y*m)*sigma)+mu), float64(T(T(x*m)*sigma)+mu)
	}
}

// ln is the logarithm of a positive number, almost always correctly rounded, as glibc's is.
// math.Log is often a bit off, and not the same bit on every processor.
func ln(x float64) float64 {
	m, exponent := math.Frexp(x)
	if m < math.Sqrt2/2 {
		m, exponent = 2*m, exponent-1
	}
	// ln m = 2·atanh(z), where z = (m-1)/(m+1) is held as a sum of two floats.
	f := m - 1
	z := f / (2 + f)
	zLow := math.FMA(-z, f, math.FMA(-z, 2, f)) / (2 + f)
	square, series := float64(z*z), 0.0
	for _, c := range [...]float64{1. / 25, 1. / 23, 1. / 21, 1. / 19, 1. / 17, 1. / 15, 1. / 13, 1. / 11, 1. / 9, 1. / 7, 1. / 5, 1. / 3} {
		series = math.FMA(series, square, c)
	}
	tail := math.FMA(float64(z*square), series, math.FMA(zLow, square, zLow))

	const ln2High = 0x1.62e42feep-1 // short enough for an exact product
	k := float64(exponent)
	whole, head := float64(k*ln2High), z+z
	sum := whole + head
	return sum + math.FMA(k, math.Ln2-ln2High, whole-sum+head+(tail+tail))
}
