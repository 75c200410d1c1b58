package simd

import (
	"flag"
	"math"
	"testing"
)

var stride = flag.Int("stride", 4099, "test every n-th float32 for accuracy; 1 tests all")

// ulps returns the error of got in units of the last place of a float32.
func ulps(got float32, want float64) float64 {
	switch {
	case got == float32(want) && math.IsInf(float64(got), 0), math.IsNaN(want) && got != got:
		return 0
	case math.IsNaN(want) || got != got || math.IsInf(want, 0):
		return math.Inf(1)
	}
	exponent := max(int(math.Float64bits(want)>>52&0x7ff)-1023, -126)
	return math.Abs(float64(got)-want) * math.Float64frombits(uint64(1023+23-exponent)<<52)
}

// nearZero reports whether lgamma is within an absolute bound, where that applies.
func nearZero(x, got float32, want, bound float64) bool {
	return x < -2 && math.Abs(want) < 2 && math.Abs(float64(got)-want) < bound
}

func TestFloat32Accuracy(t *testing.T) {
	cases := []struct {
		name     string
		formula  Formula
		params   [3]float32
		absolute float64
	}{
		{name: "Sqrt", formula: Sqrt},
		{name: "Log", formula: Log},
		{name: "Log2", formula: Log2},
		{name: "Log10", formula: Log10},
		{name: "Lgamma", formula: Lgamma, absolute: 6e-7},
		{name: "Sigmoid", formula: Sigmoid},
		{name: "LogSigmoid", formula: LogSigmoid},
		{name: "SiLU", formula: SiLU},
		{name: "Tanh", formula: Tanh},
		{name: "GELU", formula: GELU},
		{name: "GELUTanh", formula: GELUTanh},
		{name: "Gate", formula: Gate},
		{name: "ELU", formula: ELU, params: [3]float32{1, 1, 1}},
		{name: "SELU", formula: ELU, params: [3]float32{1.050701, 1.7580993, 1}},
		{name: "ELUv2", formula: ELU, params: [3]float32{2, 0.7, 0.3}},
		{name: "HardSwish", formula: HardSwish},
	}
	tables := allTables()
	for _, c := range cases {
		t.Run(c.name, func(t *testing.T) {
			t.Parallel()
			p := [3]float64{float64(c.params[0]), float64(c.params[1]), float64(c.params[2])}
			worst, worstAt := make([]float64, len(tables)), make([]float32, len(tables))
			var got, gated [4096]float32
			var want [len(got)]float64
			eachFloat32(len(got), func(x []float32) {
				a := x
				if c.formula == Gate {
					a = gated[:]
					for i, v := range x {
						a[i] = 3.7 - float32(math.Float32bits(v)%251)
					}
				}
				for i := range x {
					want[i] = Evaluate(c.formula, float64(a[i]), float64(x[i]), 0, p)
				}
				for level, table := range tables[:max(1, len(tables)-1)] {
					table.F32.Map[c.formula](got[:len(x)], a, x, nil, &c.params)
					for i := range x {
						if e := ulps(got[i], want[i]); e > worst[level] && !nearZero(x[i], got[i], want[i], c.absolute) {
							worst[level], worstAt[level] = e, x[i]
						}
					}
				}
			})
			for level, table := range tables[:max(1, len(tables)-1)] {
				t.Logf("%s: %.2f ULP at %v", table.Level, worst[level], worstAt[level])
				if worst[level] > 4 {
					t.Errorf("%s is over 4 ULP", table.Level)
				}
			}
		})
	}
}

// eachFloat32 visits the special values, then every stride-th bit pattern.
func eachFloat32(batch int, visit func([]float32)) {
	x := make([]float32, 0, batch)
	for _, v := range []float64{0, 0x1p-149, 0x1p-126, 0.5, 1, 2, 3, 88.8, 104, 0x1p23, math.MaxFloat32, math.Inf(1), math.NaN()} {
		x = append(x, float32(v), float32(-v))
	}
	for bits := uint64(0); bits <= math.MaxUint32; bits += uint64(*stride) {
		if x = append(x, math.Float32frombits(uint32(bits))); len(x) == batch {
			visit(x)
			x = x[:0]
		}
	}
	visit(x)
}
