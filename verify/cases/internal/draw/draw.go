// Package draw turns a case's random_data into numbers: the same bits on every processor and any
// number of threads. UNIFORM and GAUSSIAN follow libstdc++, which MLU-OPS draws them with.
//
// Conversions around products keep compilers from fusing them into a following sum.
package draw

import (
	"fmt"
	"math"

	"github.com/opkiln/opkiln/compute"
	"github.com/opkiln/opkiln/internal/scratch"
	"github.com/opkiln/opkiln/internal/simd"
	"github.com/opkiln/opkiln/internal/work"
	"github.com/opkiln/opkiln/verify/cases/schema"
)

const (
	defaultSeed = 23
	chunk       = 4096 // values per call of an Emit
)

// Emit receives the values from index first on, and may overwrite them. Calls may be concurrent.
type Emit func(first int, values []float64)

// A stream is one request for values.
type stream struct {
	cx    *compute.Context
	start engine
	n     int
	emit  Emit
}

// Values hands emit the first n values of a recipe. UNIFORM and GAUSSIAN compute in float64 if double
// is set, and otherwise in float32.
func Values(cx *compute.Context, recipe *schema.RandomData, double bool, n int, emit Emit) error {
	s := stream{cx, newEngine(defaultSeed), n, emit}
	if recipe.Seed != nil {
		s.start = newEngine(recipe.GetSeed())
	}
	lo, hi := Bounds(recipe)
	switch d := recipe.GetDistribution(); d {
	case schema.RandomDistribution_UNIFORM:
		if double {
			return s.uniform64(lo, hi)
		}
		return s.uniform32(float32(lo), float32(hi))
	case schema.RandomDistribution_GAUSSIAN:
		mu, sigma := float64(recipe.GetMu()), float64(recipe.GetSigma())
		if recipe.MuDouble != nil {
			mu, sigma = recipe.GetMuDouble(), recipe.GetSigmaDouble()
		}
		if double {
			return gaussian(s, (*engine).float64, 2, mu, sigma)
		}
		return gaussian(s, (*engine).float32, 1, float32(mu), float32(sigma))
	case schema.RandomDistribution_SAMPLE:
		return s.sample(lo, hi)
	case schema.RandomDistribution_BINOMIAL:
		return s.binomial(lo, hi)
	case schema.RandomDistribution_DISCRETE_UNIFORM:
		return s.discreteUniform(lo, hi)
	case schema.RandomDistribution_CERTAIN:
		return s.certain(int(recipe.GetTrueNumber()))
	case schema.RandomDistribution_UNIQUE_INDEX:
		return s.uniqueIndex(recipe)
	default:
		return fmt.Errorf("distribution %s is not in the schema", d)
	}
}

// Bounds returns the pair of bounds that a recipe means. They may be in either order.
func Bounds(recipe *schema.RandomData) (lo, hi float64) {
	if recipe.LowerBoundDouble != nil {
		return recipe.GetLowerBoundDouble(), recipe.GetUpperBoundDouble()
	}
	return float64(recipe.GetLowerBound()), float64(recipe.GetUpperBound())
}

// chunks fills and emits all values: in parallel, or else in order.
func (s stream) chunks(inOrder bool, fill func(first int, values []float64)) error {
	return work.Ranges(work.SerialIf(s.cx, inOrder), s.n, chunk, func(lo, hi int) {
		frame := work.Frame(s.cx)
		defer frame.Close()
		values := scratch.Take[float64](&frame, hi-lo)
		fill(lo, values)
		s.emit(lo, values)
	})
}

// independent emits values that each take the same number of steps, so that chunks can skip ahead.
func (s stream) independent(steps int, fill func(e engine, values []float64)) error {
	return s.chunks(false, func(first int, values []float64) {
		fill(s.start.after(uint64(first)*uint64(steps)), values)
	})
}

func (s stream) constant(v float64) error {
	return s.chunks(false, func(_ int, values []float64) {
		for i := range values {
			values[i] = v
		}
	})
}

func (s stream) uniform32(lo, hi float32) error {
	if lo == hi {
		return s.constant(float64(lo))
	}
	width := math.Nextafter32(hi, float32(math.Inf(-1))) - lo
	return s.independent(1, func(e engine, values []float64) {
		simd.Best.Uniforms(values, leaps(), float64(e), float64(width), float64(lo))
	})
}

func (s stream) uniform64(lo, hi float64) error {
	if lo == hi {
		return s.constant(lo)
	}
	width := math.Nextafter(hi, math.Inf(-1)) - lo
	return s.independent(2, func(e engine, values []float64) {
		for i := range values {
			values[i] = float64(e.float64()*width) + lo
		}
	})
}
