package machine

import (
	"math"
	"testing"
)

func TestPeaksAreMeasuredOnce(t *testing.T) {
	r := NewRoofline(1)
	for _, bytes := range []float64{0, 100, 1e6} {
		flops, bandwidth := r.Peaks(bytes)
		if both := flops * bandwidth; !(both > 0) || math.IsInf(both, 0) {
			t.Errorf("%g bytes: got %g FLOP/s and %g B/s", bytes, flops, bandwidth)
		}
		if f, b := r.Peaks(bytes); f != flops || b != bandwidth {
			t.Errorf("%g bytes: measured again, as %g and %g after %g and %g", bytes, f, b, flops, bandwidth)
		}
	}
}
