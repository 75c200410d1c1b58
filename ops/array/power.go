package array

import (
	"math"

	"github.com/opkiln/opkiln/tensor"
)

// powerReader gives |v|^p for each value v.
func powerReader(p float64) reader[float64] {
	const mostMultiplied = 32
	return reader[float64]{decode: func(dst []float64, dtype tensor.DType, raw []byte) {
		tensor.Decode(dst, dtype, raw)
		if halves := 2 * p; p > 0 && p <= mostMultiplied && halves == math.Trunc(halves) {
			raiseByHalves(dst, int(halves))
			return
		}
		for i, v := range dst {
			dst[i] = math.Exp(p * math.Log(math.Abs(v)))
		}
	}}
}

// raiseByHalves replaces each v by |v|^(halves/2).
func raiseByHalves(values []float64, halves int) {
	for i, v := range values {
		base, power := math.Abs(v), 1.0
		if halves%2 == 1 {
			power = math.Sqrt(base)
		}
		for n := halves >> 1; n > 0; n, base = n>>1, base*base {
			if n&1 == 1 {
				power *= base
			}
		}
		values[i] = power
	}
}
