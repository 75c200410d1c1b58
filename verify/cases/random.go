package cases

import (
	"fmt"
	"math"

	"github.com/opkiln/opkiln/compute"
	"github.com/opkiln/opkiln/internal/memory"
	"github.com/opkiln/opkiln/tensor"
	"github.com/opkiln/opkiln/verify/cases/internal/draw"
	"github.com/opkiln/opkiln/verify/cases/schema"
)

// draw hands emit the values of random_data, one for each part of each element of the span.
func (t *Tensor) draw(cx *compute.Context, emit draw.Emit) error {
	part := t.DType.Part()
	if err := draw.Values(cx, t.Message.GetRandomData(), part == tensor.Float64, t.SpanBytes()/part.Size(), emit); err != nil {
		return fmt.Errorf("random_data: %w", err)
	}
	return nil
}

// drawValues draws data of any type but those of fixed-point codes.
func (t *Tensor) drawValues(cx *compute.Context, dst []byte) error {
	part, recipe := t.DType.Part(), t.Message.GetRandomData()
	var prepare func(float64) float64 // for the floor
	switch {
	case part.IsFloat():
		return t.draw(cx, func(first int, values []float64) { tensor.Encode(dst[first*part.Size():], part, values) })
	case part == tensor.Uint64:
		prepare = math.Abs
	case part == tensor.Bool && recipe.GetDistribution() != schema.RandomDistribution_GAUSSIAN:
		prepare = math.Trunc
		if lo, hi := draw.Bounds(recipe); recipe.GetDistribution() == schema.RandomDistribution_UNIFORM && lo == 0 && hi == 1 {
			t.warnf("booleans drawn from [0, 1) are all false; an upper bound of 2 gives both values")
		}
	case !part.IsInteger():
		return fmt.Errorf("random_data: %s cannot be drawn as %s", t.Message.GetDtype(), recipe.GetDistribution())
	}
	return t.draw(cx, func(first int, values []float64) {
		if prepare != nil {
			apply(values, prepare)
		}
		words := memory.Cast[uint64](values)
		for i, v := range values {
			if words[i] = uint64(int64(math.Floor(v))); !(math.Abs(v) < 0x1p63) {
				words[i] = wrapHuge(v)
			}
		}
		storeWords(dst[first*part.Size():], part.Size(), words)
	})
}

// wrapHuge returns a whole number modulo 2^64, and 0 for NaN and infinities.
func wrapHuge(v float64) uint64 {
	switch {
	case math.IsNaN(v) || math.IsInf(v, 0):
		return 0
	case v < 0:
		return -uint64(math.Mod(-v, 0x1p64))
	default:
		return uint64(math.Mod(v, 0x1p64))
	}
}

func apply(values []float64, f func(float64) float64) {
	for i, v := range values {
		values[i] = f(v)
	}
}
