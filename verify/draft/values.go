package draft

import (
	"hash/fnv"
	"math"
	"math/rand/v2"
	"slices"

	"github.com/opkiln/opkiln/tensor"
)

// A Rand is a stream of numbers that is the same on every platform.
type Rand struct{ source *rand.Rand }

// NewRand returns the stream that a seed has under a name.
func NewRand(seed uint64, name string) *Rand {
	h := fnv.New64a()
	_, _ = h.Write([]byte(name))
	mixer := rand.NewPCG(seed, h.Sum64()) // neighbouring seeds start too alike to be used as they are
	return &Rand{rand.New(rand.NewPCG(mixer.Uint64(), mixer.Uint64()))}
}

// Uint64 draws 64 bits.
func (r *Rand) Uint64() uint64 { return r.source.Uint64() }

// Int draws from lo to hi, both included.
func (r *Rand) Int(lo, hi int) int { return lo + r.source.IntN(max(hi-lo, 0)+1) }

// Chance is true with probability p.
func (r *Rand) Chance(p float64) bool { return r.source.Float64() < p }

// Uniform draws from [lo, hi).
func (r *Rand) Uniform(lo, hi float64) float64 { return lo + float64(r.source.Float64()*(hi-lo)) }

// Perm draws an order of the numbers below n.
func (r *Rand) Perm(n int) []int { return r.source.Perm(n) }

// Values say what a tensor is filled with. Integer dtypes truncate them.
type Values struct {
	draw     func(r *Rand) float64
	specials []float64
	few      bool
}

// Specials are the values that most formulas of elements must take.
var Specials = []float64{0, math.Copysign(0, -1), 1, -1, math.Inf(1), math.Inf(-1), math.NaN()}

// Each draws every value with a function.
func Each(draw func(r *Rand) float64) Values { return Values{draw: draw} }

// Uniform values lie in [lo, hi).
func Uniform(lo, hi float64) Values { return Each(func(r *Rand) float64 { return r.Uniform(lo, hi) }) }

// Integers are whole numbers from lo to hi, both included.
func Integers(lo, hi int) Values {
	return Each(func(r *Rand) float64 { return float64(r.Int(lo, hi)) })
}

// Magnitudes are positive, and spread evenly over the octaves from 2^lo to 2^hi.
func Magnitudes(lo, hi int) Values {
	return Each(func(r *Rand) float64 { return math.Ldexp(r.Uniform(1, 2), r.Int(lo, hi-1)) })
}

// Any values suit a dtype when nothing else matters: floats of ordinary size and either sign,
// or integers of every width up to the dtype's. They have special values.
func Any(dtype tensor.DType) Values {
	switch {
	case dtype == tensor.Bool:
		return Integers(0, 1)
	case !dtype.IsInteger():
		return Uniform(-4, 4).Or(Specials...)
	case dtype >= tensor.Uint8:
		return Magnitudes(0, 8*dtype.Size()).Or(0, math.Inf(1)) // infinities saturate
	}
	return Magnitudes(0, 8*dtype.Size()-1).Signed().Or(0, math.Inf(1), math.Inf(-1))
}

// Signed negates half of the values.
func (v Values) Signed() Values {
	unsigned := v.draw
	v.draw = func(r *Rand) float64 { return math.Copysign(unsigned(r), r.Uniform(-1, 1)) }
	return v
}

// Or adds special values. One case in five has them, sprinkled among the others.
func (v Values) Or(specials ...float64) Values {
	v.specials = slices.Concat(v.specials, specials)
	return v
}

// OrAFew is Or for a tensor whose elements are summed, where one NaN spoils many results: it gets about one.
func (v Values) OrAFew(specials ...float64) Values {
	v.few = true
	return v.Or(specials...)
}

// Draw returns n values, rounded to dtype, without adding a tensor to the case.
func (g *Case) Draw(name string, dtype tensor.DType, n int, v Values) []float64 {
	r, values := g.Rand(name), make([]float64, n)
	specials, share := g.chooseSpecials(name, v.specials)
	if v.few {
		share = min(share, 1/float64(n))
	}
	for i := range values {
		if values[i] = v.draw(r); specials != nil && r.Chance(share) {
			values[i] = specials[r.Int(0, len(specials)-1)]
		}
	}
	return Round(dtype, values)
}

// chooseSpecials returns those that a tensor gets, and their share of it. Mostly it gets all; but that
// shrinks to one of them, so frequent that a tiny tensor has it too, and then to none.
func (g *Case) chooseSpecials(name string, all []float64) (specials []float64, share float64) {
	if !g.specials || len(all) == 0 {
		return nil, 0
	}
	switch kind := g.choose(name+" specials", len(all)+2, func(r *Rand) int { return r.Int(1, 4*len(all)) }); {
	case kind == 0:
		return nil, 0
	case kind <= len(all):
		return all[kind-1 : kind], 0.3
	}
	return all, 0.125
}

// Rows returns n rows, such as boxes, end to end. Each is drawn, rounded to dtype, and drawn again until
// accept, if there is one, takes it. The case is rejected if that does not happen soon.
func (g *Case) Rows(name string, dtype tensor.DType, n int, draw func(r *Rand) []float64, accept func(row []float64) bool) (values []float64) {
	const patience = 200
	r := g.Rand(name)
	for range n {
		row := Round(dtype, draw(r))
		for tries := 0; g.err == nil && accept != nil && g.recipe.Timed == nil && !accept(row); tries++ {
			g.Require(tries < patience)
			row = Round(dtype, draw(r))
		}
		values = append(values, row...)
	}
	return values
}

// Round rounds values to a dtype in place, and returns them.
func Round(dtype tensor.DType, values []float64) []float64 {
	tensor.Read(values, Dense(dtype.Part(), []int{len(values)}, values), 0)
	return values
}

// Dense returns a row-major tensor of the values, for a library call such as a forward run.
// A complex element takes two values.
func Dense(dtype tensor.DType, shape []int, values []float64) *tensor.Tensor {
	t := tensor.Must(tensor.New(dtype, shape...))
	tensor.Encode(t.Bytes(), dtype, values)
	return t
}

// Margin is how far a quantity should stay from a value at which a result jumps.
const Margin = 1e-3

// Clear reports whether x is at least Margin from each of the boundaries.
func Clear(x float64, boundaries ...float64) bool {
	for _, boundary := range boundaries {
		if math.Abs(x-boundary) < Margin {
			return false
		}
	}
	return true
}

// Fractional reports whether x is at least Margin from every whole number.
func Fractional(x float64) bool { return Clear(x, math.Round(x)) }
