package draw

import (
	"sync"

	"github.com/opkiln/opkiln/internal/simd"
)

const (
	modulus    = 1<<31 - 1
	multiplier = 16807
)

// An engine is the state of the "minimal standard" generator, C++'s minstd_rand0.
// Each step multiplies it, so a product of states skips ahead.
type engine uint64

func newEngine(seed int32) engine { return max(engine(seed)%modulus, 1) }

func (e engine) times(f engine) engine {
	p := e * f
	p = p&modulus + p>>31
	return p&modulus + p>>31 // never the modulus itself, which is prime
}

// after returns the state that many steps later.
func (e engine) after(steps uint64) engine {
	for power := engine(multiplier); steps > 0; steps >>= 1 {
		if steps&1 == 1 {
			e = e.times(power)
		}
		power = power.times(power)
	}
	return e
}

// leaps has the factors that take a state 1, 2, 3, … steps on. With them, no value of a chunk waits for the one before.
var leaps = sync.OnceValue(func() []float64 {
	table := make([]float64, chunk)
	e := engine(1)
	for i := range table {
		table[i] = float64(e.next())
	}
	return table
})

func (e *engine) next() engine {
	*e = e.times(multiplier)
	return *e
}

func (e *engine) float32() float32 { return simd.Unit32(uint64(e.next())) }

func (e *engine) float64() float64 {
	const count = modulus - 1
	low := float64(int64(e.next() - 1))
	high := float64(int64(e.next() - 1))
	return min((low+float64(high*count))/(count*count), 1-0x1p-53)
}

// pick returns an integer of [0, m).
func (e *engine) pick(m int64) int64 { return min(int64(e.float64()*float64(m)), m-1) }

// distinct fills dst with different integers of [0, m): the first steps of a Fisher-Yates shuffle.
func (e *engine) distinct(dst []int64, m int64) {
	for i := range dst {
		dst[i] = int64(i)
	}
	moved := map[int64]int64{} // beyond dst, only what a swap has touched takes up memory
	for i := range dst {
		j := int64(i) + e.pick(m-int64(i))
		if j < int64(len(dst)) {
			dst[i], dst[j] = dst[j], dst[i]
			continue
		}
		v, ok := moved[j]
		if !ok {
			v = j
		}
		dst[i], moved[j] = v, dst[i]
	}
}
