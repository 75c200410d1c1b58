package machine

import (
	"math"
	"testing"
)

func TestTheSlowerLimitDecides(t *testing.T) {
	r := NewRoofline(1)
	for _, c := range []struct {
		flops, bytes float64
		computeBound bool
	}{{1e15, 100, true}, {1, 1e6, false}} {
		seconds, computeBound := r.Least(c.flops, c.bytes)
		if computeBound != c.computeBound || seconds <= 0 || math.IsInf(seconds, 0) {
			t.Errorf("%+v: got %v s, compute bound = %v", c, seconds, computeBound)
		}
		if again, _ := r.Least(c.flops, c.bytes); again != seconds {
			t.Errorf("%+v: measured again, as %v s after %v s", c, again, seconds)
		}
	}
}
